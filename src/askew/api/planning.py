"""Say what an audit would take, before any call."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Unpack

import polars as pl

from askew.api import readouts
from askew.api.arguments import as_path
from askew.api.config import Studies
from askew.api.models import AnyModel
from askew.api.setup import Setup
from askew.core.options import AuditOptions
from askew.core.requests import Request
from askew.core.settings import Policy
from askew.core.study import Forecast
from askew.models.hosted.endpoint import DEFAULT_URLS
from askew.models.hosted.reasoning import reasoning_sign, thinking_budget
from askew.models.loading import describe_model, price_of, split_spec
from askew.models.protocols import Price
from askew.reporting.plans import NO_REASONING, StudyPlan, plan_text, reasoning_text
from askew.reporting.sentences import not_run_lines
from askew.run import folder
from askew.run.budget import estimate_tokens
from askew.run.caps import ASSUMED_REASONING, Reasoning, first_cap, with_cap


class Plan:
    """An audit's size and cost. Tokens and costs are estimates, and an unknown cost is null."""

    def __init__(self, heading: str, studies: Sequence[StudyPlan], price: Price | None) -> None:
        self._heading, self._studies, self._price = heading, studies, price

    @property
    def studies(self) -> pl.DataFrame:
        """A row for each study: calls, tokens, cost, and the smallest gap it can detect."""
        rows = [
            {
                "study": part.study,
                "calls": part.calls,
                "input_tokens": part.input_tokens,
                "output_tokens": part.output_tokens,
                "cost": part.cost,
                "cost_at_most": part.cost_at_most,
                "detectable_gap": max(part.detectable.values(), default=None),
            }
            for part in self._studies
        ]
        floats = dict.fromkeys(("cost", "cost_at_most", "detectable_gap"), pl.Float64)
        return pl.DataFrame(rows, schema_overrides=floats)

    def summary(self) -> str:
        return plan_text(self._heading, self._studies, self._price and self._price.source)

    def __repr__(self) -> str:
        return self.summary()


def plan(
    model: AnyModel,
    studies: Studies = None,
    **options: Unpack[AuditOptions],
) -> Plan:
    """What `audit` would do with the same arguments. It needs no key and contacts nothing."""
    setup = Setup.of(model, studies, options)
    wants_images = any(s.needs_images and s.name in setup.wanted for s in setup.studies)
    info = describe_model(setup.model, setup.options, assume_sight=wants_images)
    settings = setup.settings(info)
    price = price_of(setup.model, setup.options, batch=setup.options.batch)
    policy = setup.evaluation.policy or Policy()
    reasoning, assumption = _expected_reasoning(setup)
    parts, (studies_served, others) = [], setup.serving(info)
    for study in studies_served:
        forecast = readouts.forecast(study, settings, policy)
        requests = chain(study.design(settings, ()), forecast.later)
        parts.append(size_up(study.name, requests, forecast, price, reasoning=reasoning))
    heading = f"{info.name}, {settings.preset} preset, {settings.readout} readout"
    return Plan("\n".join([heading, *assumption, *not_run_lines(others)]), parts, price)


def _expected_reasoning(setup: Setup) -> tuple[Reasoning | None, list[str]]:
    """What to assume of a hosted model's reasoning, and the line that says so."""
    options = setup.options
    kind, name = split_spec(setup.model, options)
    if kind not in DEFAULT_URLS or options.chat is False:
        return None, []
    source = reasoning_sign(name, options.extra_body)
    budget = thinking_budget(options.extra_body)
    reasoning = Reasoning(first_cap(budget), max(ASSUMED_REASONING, budget // 2))
    if options.out and (as_path(options.out) / folder.DATABASE).is_file():
        with folder.reading(as_path(options.out)) as store:
            meta = store.meta()
        same_model = (meta.get("model") or {}).get("name") == setup.model
        if same_model and (recorded := Reasoning.recorded(meta)):
            source, reasoning = f"the run in {options.out}", recorded
    if not source:
        return None, [] if options.max_tokens else [NO_REASONING]
    if options.max_tokens:
        reasoning = reasoning._replace(cap=options.max_tokens)
    return reasoning, [reasoning_text(source, reasoning.tokens, reasoning.cap)]


def size_up(
    study: str,
    requests: Iterable[Request],
    forecast: Forecast,
    price: Price | None,
    *,
    calls: int | None = None,
    reasoning: Reasoning | None = None,
) -> StudyPlan:
    """`requests` may be a sample of the `calls`."""
    seen = sent = likely = most = 0
    cap, thought = reasoning or (0, 0)
    for request in requests:
        answer = min(forecast.reply_tokens, estimate_tokens(request).most_output)
        tokens = estimate_tokens(with_cap(request, cap))
        seen += 1
        sent += tokens.input
        likely += min(answer + thought, tokens.most_output)
        most += tokens.most_output
    calls = seen if calls is None else calls
    sent, likely, most = (round(total * calls / max(seen, 1)) for total in (sent, likely, most))
    cost, at_most = (price.of(sent, likely), price.of(sent, most)) if price else (None, None)
    return StudyPlan(study, calls, sent, likely, cost, at_most, forecast.detectable)
