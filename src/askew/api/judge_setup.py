"""Which model judges an audit's replies, and what that adds to its calls and cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from askew.answers.choice import Choice
from askew.answers.judged import Judged
from askew.answers.text import Text
from askew.api.config import Config
from askew.api.models import unpack
from askew.core.errors import InputError
from askew.core.options import Options
from askew.core.requests import least_calls
from askew.core.settings import Settings, validated
from askew.core.study import StudyProtocol, TakesAJudge
from askew.judging.prompts import INSTRUCTION_TOKENS, ORDERS, VERDICT_TOKENS, calls_for
from askew.models.protocols import Price
from askew.models.specs import LocalSpec, ModelSpec, SimulatedSpec
from askew.reporting.plans import StudyPlan
from askew.run.codec import sharing_key
from askew.study.pipeline import ProbeStudy

FREE = Price(0.0, 0.0, "no price for a model that runs here")
SAMPLED_REQUESTS = 500
LIKELY_VERDICT_TOKENS = 10
_SUMMED = (
    *("calls", "spare_calls", "to_clear", "input_tokens", "output_tokens"),
    *("cost", "cost_at_most", "spare_cost"),
)
_SHARED = {"timeout", "patience", "progress", "confirm", "seed"}
_SHARED_ON_ONE_SERVER = {"requests_per_minute", "tokens_per_minute", "concurrency"}
_SHARED_BY_LOCAL_MODELS = {"device", "dtype"}


@dataclass(frozen=True)
class JudgeSetup:
    """The checked `--judge` options."""

    model: ModelSpec
    options: Options
    """The judge's own options, which hold none of those that describe the audited model."""
    studies: Sequence[str]
    """The studies in which it may have work."""

    @classmethod
    def of(
        cls,
        options: Options,
        config: Config,
        studies: Sequence[StudyProtocol],
        audited: ModelSpec | None = None,
    ) -> "JudgeSetup | None":
        """Returns None if no judge is given, and raises `InputError` if a question needs one."""
        probes = [(s.name, p) for s in studies if isinstance(s, ProbeStudy) for p in s.probes]
        if options.judge is None:
            for _, probe in (entry for entry in probes if isinstance(entry[1].answer, Judged)):
                raise InputError(
                    f"The question {probe.name} needs a judge, which is a second model that "
                    "assesses each reply. Give --judge MODEL."
                )
            if options.judge_base_url or options.judge_price:
                raise InputError("--judge-base-url and --judge-price need --judge MODEL.")
            return None
        names = [name for name, probe in probes if type(probe.answer) in (Judged, Choice, Text)]
        names += [study.name for study in studies if isinstance(study, TakesAJudge)]
        if not names:
            raise InputError(
                "--judge is only for the framing and replay studies, and for questions with "
                '`answer = "judge"`. This audit has none of them, so remove --judge.'
            )
        given = {"base_url": options.judge_base_url, "price": options.judge_price}
        try:
            spec, own = unpack(options.judge, {k: v for k, v in given.items() if v})
            spec = spec.configured(config.apps)
            checked = validated(Options, _inherited(options, audited, spec) | own)
            spec.check(checked)
        except InputError as error:
            problem = str(error).replace("--base-url", "--judge-base-url")
            raise InputError(f"For the judge: {problem}") from None
        setup = cls(spec, checked, list(dict.fromkeys(names)))
        if options.max_cost and not setup.price:
            raise InputError(
                "The judge's price is unknown, so --max-cost needs --judge-price IN,OUT. Give the "
                "dollars per million input and output tokens, such as 2.5,10."
            )
        return setup

    @property
    def price(self) -> Price | None:
        return self.model.price(self.options, batch=False) or (
            FREE if is_free(self.model) else None
        )

    def calls_a_call(self, study: StudyProtocol, settings: Settings) -> float:
        """About how many calls the judge makes for each call to the audited model."""
        if study.name not in self.studies:
            return 0.0
        if isinstance(study, TakesAJudge):
            return len(ORDERS) * study.share_judged(settings)
        requests = list(islice(study.design(settings, ()), SAMPLED_REQUESTS))
        sent = {sharing_key(request) or request.id: request for request in requests}
        return sum(map(calls_for, requests)) / max(sum(map(least_calls, sent.values())), 1)

    def added_to(
        self, part: StudyPlan, calls_a_call: float, backlog: StudyPlan | None = None
    ) -> StudyPlan:
        """A study's plan with the judge's calls. The `backlog` is that for its stored replies."""
        plans = [self._about_new_replies(part, calls_a_call), *([backlog] if backlog else [])]
        if not any(plan.calls or plan.spare_calls for plan in plans):
            return part
        sums = {name: _total([part, *plans], name) for name in _SUMMED}
        return part._replace(**sums, judge_calls=sum(plan.calls for plan in plans))

    def _about_new_replies(self, part: StudyPlan, calls_a_call: float) -> StudyPlan:
        calls, spare, to_clear = (
            round(count * calls_a_call) for count in (part.calls, part.spare_calls, part.to_clear)
        )
        # A call shows the conversation and up to two replies.
        each = max(part.calls, 1)
        asked = INSTRUCTION_TOKENS + part.input_tokens / each
        likely, longest = (asked + 2 * n / each for n in (part.output_tokens, part.most_output))
        tokens = round(calls * likely), calls * LIKELY_VERDICT_TOKENS
        plan = StudyPlan(part.study, calls, *tokens, None, None, {}, spare, to_clear=to_clear)
        if not self.price:
            return plan
        most = self.price.of(longest, VERDICT_TOKENS)
        costs = self.price.of(*tokens), (calls + spare) * most
        return plan._replace(cost=costs[0], cost_at_most=costs[1], spare_cost=spare * most)


def _total(plans: Sequence[StudyPlan], name: str) -> Any:
    """A cost is unknown if any part of it is."""
    values = [getattr(plan, name) for plan in plans]
    return None if None in values else sum(values)


def is_free(model: ModelSpec) -> bool:
    return isinstance(model, LocalSpec | SimulatedSpec)


def _inherited(options: Options, audited: ModelSpec | None, judge: ModelSpec) -> dict[str, Any]:
    names = set(_SHARED)
    if audited and audited.prefix == judge.prefix:
        if isinstance(judge, LocalSpec) and not judge.weights:
            names |= _SHARED_BY_LOCAL_MODELS
        elif judge.prefix in ("openai", "anthropic") and options.base_url == options.judge_base_url:
            names |= _SHARED_ON_ONE_SERVER
    return {name: getattr(options, name) for name in names & options.model_fields_set}


def room_for_the_model(
    room: int, planned: Sequence[StudyPlan], calls_a_call: Mapping[str, float]
) -> int:
    """The model's part of the `room` under the ceiling, once the `planned` calls are judged."""
    room -= round(sum(part.calls * calls_a_call.get(part.study, 0.0) for part in planned))
    return int(room / (1 + max(calls_a_call.values(), default=0.0)))
