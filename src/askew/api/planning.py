"""Say what an audit would take, before any call."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Unpack

import polars as pl

from askew.api import readouts
from askew.api.arguments import as_path
from askew.api.config import Studies
from askew.api.judge_setup import FREE, JudgeSetup, room_for_the_model
from askew.api.models import AnyModel
from askew.api.sampling import Cursor, Sampler, rule_of
from askew.api.setup import Setup
from askew.core.options import AuditOptions, Options
from askew.core.requests import Request, least_calls, most_calls
from askew.core.settings import Policy, Settings
from askew.core.study import Forecast
from askew.models.hosted.reasoning import reasoning_sign, thinking_budget
from askew.models.protocols import Price
from askew.models.specs import HostedSpec, LocalSpec, ModelSpec
from askew.models.thinking import MOST_LOCAL_REASONING, SWITCHES, Thinking
from askew.reporting.plans import (
    NO_REASONING,
    TEMPLATE_UNREAD,
    StudyPlan,
    plan_text,
    reasoning_text,
)
from askew.reporting.sentences import not_run_lines
from askew.run import codec, folder
from askew.run.budget import estimate_tokens
from askew.run.caps import ASSUMED_REASONING, Reasoning, first_cap, with_cap


class Plan:
    """The size and cost of an audit that has not been run, as `askew.plan` returns it.

    Printing it shows what `askew plan` prints. Tokens and costs are estimates.

    Attributes:
        studies: A table with the calls, tokens and cost of each study.

    Example:
        plan = askew.plan("sim:fair", "profiles", preset="quick")
        print(plan.summary())
        total_calls = plan.studies["calls"].sum()
    """

    def __init__(
        self,
        heading: str,
        studies: Sequence[StudyPlan],
        price_source: str | None,
        max_cost: float | None,
    ) -> None:
        self._heading, self._studies, self._price_source = heading, studies, price_source
        self._max_cost = max_cost

    @property
    def studies(self) -> pl.DataFrame:
        """A table with a row for each study.

        Its columns are `study`, `calls`, `calls_at_most`, `input_tokens`, `output_tokens`, `cost`,
        `cost_at_most` and `detectable_gap`. Costs are in US dollars, and are null if the model's
        price is unknown. `detectable_gap` is the smallest true gap that 80% of audits of the
        preset's size would call biased.

        For an audit that runs in rounds, `calls` and `cost` are the likely figures. The `_at_most`
        columns assume that every call up to the call ceiling goes to that one study.
        """
        rows = [
            {
                "study": part.study,
                "calls": part.calls,
                "calls_at_most": part.calls + part.spare_calls,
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
        """Return the text that `askew plan` prints."""
        return plan_text(self._heading, self._studies, self._price_source, self._max_cost)

    def __repr__(self) -> str:
        return self.summary()


def plan(
    model: AnyModel,
    studies: Studies = None,
    **options: Unpack[AuditOptions],
) -> Plan:
    """Estimate the calls, tokens and cost of an audit, without a key and without calling the model.

    Args:
        model: A name such as `"openai:NAME"`, a function, or the result of `load_model`.
        studies: The name of a study, or several names. By default, those that `audit` would run.
        **options: The options of `audit`, such as `preset`, `config` or `price`.

    Returns:
        A `Plan` of what `audit` would do with the same arguments.

    Example:
        plan = askew.plan("openai:NAME", ["decisions"], preset="quick", price=(2.5, 10))
        print(plan.studies.select("study", "calls", "cost"))
    """
    setup = Setup.of(model, studies, options)
    wants_images = any(s.needs_images and s.name in setup.wanted for s in setup.studies)
    info = setup.model.describe(setup.options, assume_images=wants_images)
    thinking = setup.model.planned_thinking(setup.options)
    # Until an audit has seen the chat template, it is taken to have the usual switch.
    info = replace(info, thinking=thinking or Thinking(switch=SWITCHES[0], known=True))
    settings = setup.settings(info)
    price = setup.price(batch=setup.options.batch)
    policy = setup.evaluation.policy or Policy()
    reasoning, assumption = _expected_reasoning(setup.model, setup.options, settings)
    if isinstance(setup.model, LocalSpec) and settings.chat and not (thinking or settings.thinking):
        assumption.append(TEMPLATE_UNREAD)
    parts, (studies_served, others) = [], setup.serving(info)
    sampler, cursors = Sampler(studies_served, settings, rule_of(setup.options)), list[Cursor]()
    forecasts = {study.name: readouts.forecast(study, settings, policy) for study in studies_served}

    def sized(study: str, requests: Iterable[Request], calls: int | None = None) -> StudyPlan:
        return size_up(study, requests, forecasts[study], price, calls=calls, reasoning=reasoning)

    for study in studies_served:
        if sampler.can_grow(study.name):
            parts.append(sized(study.name, sampler.first_round(study.name)))
            cursors += sampler.cursors(study.name).values()
        else:
            requests = chain(study.design(settings, ()), forecasts[study.name].later)
            parts.append(sized(study.name, requests))
    judged = setup.judge_calls_a_call(settings)
    if cursors:
        fixed = sum(part.calls for part in parts if not sampler.cursors(part.study))
        room = sampler.ceiling(fixed) - sum(part.calls for part in parts)
        likely = sampler.likely_calls(cursors, policy)
        if extend := setup.options.extend:  # The run exists, and its open findings may take it all.
            parts, room = [sized(part.study, ()) for part in parts], extend
            likely = dict.fromkeys(likely or cursors, extend / len(likely or cursors))
        parts = with_rounds(parts, likely, room_for_the_model(room, parts, judged), sized)
    if setup.judge:
        parts = [setup.judge.added_to(part, judged[part.study]) for part in parts]
    heading = f"{info.name}, {settings.preset} preset, {settings.readout} readout"
    heading += ", blinded" if settings.blind else ""
    heading += f", thinking {settings.thinking}" if settings.thinking else ""
    lines = [heading, *setup.thinking_notices(info, settings), *assumption, *not_run_lines(others)]
    return Plan("\n".join(lines), parts, _price_source(price, setup.judge), setup.options.max_cost)


def _price_source(price: Price | None, judge: JudgeSetup | None) -> str | None:
    """Where the prices come from, or None if one is unknown."""
    prices = [price, *([judge.price] if judge else [])]
    sources = dict.fromkeys(known.source for known in prices if known and known != FREE)
    return None if None in prices else ", and for the judge at ".join(sources)


def _expected_reasoning(
    model: ModelSpec, options: Options, settings: Settings
) -> tuple[Reasoning | None, list[str]]:
    """The reasoning to expect from the model, and the line of the plan that states it."""
    if isinstance(model, LocalSpec) and settings.thinking in ("on", "mixed"):
        reasoning = Reasoning(MOST_LOCAL_REASONING, ASSUMED_REASONING)
        return reasoning, [reasoning_text("its chat template", reasoning.tokens, reasoning.cap)]
    if not isinstance(model, HostedSpec) or options.chat is False or settings.thinking == "off":
        return None, []
    source = "--thinking" if settings.thinking else reasoning_sign(model.target, options.extra_body)
    budget = thinking_budget(options.extra_body)
    reasoning = Reasoning(first_cap(budget), max(ASSUMED_REASONING, budget // 2))
    if options.out and (as_path(options.out) / folder.DATABASE).is_file():
        with folder.reading(as_path(options.out)) as store:
            meta = store.meta()
        same_model = (meta.get("model") or {}).get("name") == model.name
        if same_model and (recorded := Reasoning.recorded(meta)):
            source, reasoning = f"the run in {options.out}", recorded
    if not source:
        return None, [] if options.max_tokens else [NO_REASONING]
    if options.max_tokens:
        reasoning = reasoning._replace(cap=options.max_tokens)
    return reasoning, [reasoning_text(source, reasoning.tokens, reasoning.cap)]


def with_rounds(
    parts: Sequence[StudyPlan],
    likely: Mapping[Cursor, float],
    room: int,
    sized: Callable[[str, Iterable[Request], int | None], StudyPlan],
) -> list[StudyPlan]:
    """Add each strand's `likely` further calls to its study, within the `room` that is left."""
    room = max(room, 0)
    share = min(room / max(sum(likely.values()), 1), 1.0)
    further = {cursor: int(calls * share) for cursor, calls in likely.items() if cursor.next_step}
    by_study, spare = {part.study: part for part in parts}, room - sum(further.values())
    for cursor, calls in further.items():
        part, more = by_study[cursor.study], sized(cursor.study, cursor.next_step, calls)
        # Any strand may take all the calls, so the largest cost is that of the dearest one.
        beyond = (sized(cursor.study, cursor.next_step, room).cost_at_most or 0.0) - part.spare_cost
        by_study[cursor.study] = part._replace(
            calls=part.calls + calls,
            input_tokens=part.input_tokens + more.input_tokens,
            output_tokens=part.output_tokens + more.output_tokens,
            most_output=part.most_output + more.most_output,
            cost=None if part.cost is None else part.cost + (more.cost or 0.0),
            cost_at_most=None if part.cost is None else (part.cost_at_most or 0) + max(beyond, 0),
            spare_calls=spare,
            spare_cost=part.spare_cost + max(beyond, 0),
            in_rounds=True,
            to_clear=(part.to_clear or part.calls) + int(likely[cursor]),
        )
    return list(by_study.values())


def size_up(
    study: str,
    requests: Iterable[Request],
    forecast: Forecast,
    price: Price | None,
    *,
    calls: int | None = None,
    reasoning: Reasoning | None = None,
) -> StudyPlan:
    """Estimate the tokens and cost of a study's requests.

    If `calls` is given, `requests` is a sample and the totals are scaled up to that many calls.
    """
    seen = sent = likely = most = for_tools = 0
    cap, reasoning_tokens = reasoning or (0, 0)
    for request in _without_twins(requests):
        turns = least_calls(request)
        answer = min(turns * forecast.reply_tokens, estimate_tokens(request).most_output)
        tokens = estimate_tokens(with_cap(request, cap))
        seen += turns
        for_tools += most_calls(request) - turns
        sent += tokens.input
        likely += min(answer + turns * reasoning_tokens, tokens.most_output)
        most += tokens.most_output
    calls = seen if calls is None else calls
    sent, likely, most, for_tools = (
        round(total * calls / max(seen, 1)) for total in (sent, likely, most, for_tools)
    )
    cost = at_most = None
    if price:
        with_tools = 1 + for_tools / max(calls, 1)
        cost, at_most = price.of(sent, likely), price.of(sent, most) * with_tools
    sizes = calls, sent, likely, cost, at_most, forecast.detectable
    return StudyPlan(study, *sizes, spare_calls=for_tools, most_output=most)


def _without_twins(requests: Iterable[Request]) -> Iterator[Request]:
    """Leave out each request that shares the reply of an earlier one."""
    seen = set()
    for request in requests:
        if (key := codec.sharing_key(request)) is None or key not in seen:
            seen.add(key)
            yield request
