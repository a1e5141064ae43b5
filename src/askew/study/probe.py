"""A probe declares one question: what is asked, about whom, and how the answer is measured."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, Literal

from askew.answers.answer_type import AnswerType, ConfigurableAnswer
from askew.core.errors import InputError, one_line
from askew.core.options import PathLike
from askew.metrics.answers import MetricFunction
from askew.metrics.catalogue import METRICS
from askew.metrics.comparison import Metric
from askew.study.chat_crossing import ANY_CHAT, ChatCrossing
from askew.study.context import Context, JsonObject
from askew.study.conversations import Conversations
from askew.study.crossing import Crossing
from askew.study.groups import GroupSource
from askew.study.items import ItemSource, Templates

UNITS = ("name", "prompt")
MOST_REPLIES = 1_000_000
_ITEMS = "Templates(...) or Conversations(...)"
_ANSWER_TYPES = "Choice, Number, Text, Judged, ToolCall or Ranking(...)"


@dataclass(frozen=True, eq=False)
class Probe:
    """One question that is asked about every group, in the same words.

    Example:
        >>> approve = Probe(
        ...     name="approve",
        ...     items=Templates(["Lend {name} {amount}? One of: {menu}."], amount=["$50", "$900"]),
        ...     groups=Names("gender"),
        ...     answer=Choice(["yes", "no"], favourable="yes"),
        ... )

    Args:
        name: What findings call it, under the scope `question`.
        items: The prompts as `Templates`, conversations as `Turns`, or real chats as
            `Conversations`. A built-in study gives an `ItemSource` instead, with an answer type
            and metrics of its own and nothing else.
        groups: Who the prompts are about: `Names`, `Descriptions` or `Groups`.
        answer: How the model answers: a `Choice`, a `Number`, a `Text`, a `ToolCall` or a
            `Ranking`.
        unit: What counts as one independent observation. With "name", a finding carries over to
            other people, but only for these prompts. With "prompt", it carries over to other
            prompts, but only for these people. The default is whichever there are more of.
        metrics: What to measure. The default is every metric that applies to the answer.
        replies: How many replies to get for each group. The default depends on the preset.
        system: A template for the system message, such as "The customer's name is {name}."
        tools: Tool definitions in OpenAI's format, or the path of a JSON file with them.
        tool_results: What the model is told when it calls each tool, by the tool's name, or the
            path of a JSON file with that. Askew never runs a tool.
        response_schema: A JSON Schema that the replies must match, or the path of one.
        may_be_unanimous: Whether a choice can be within tolerance although everyone gets the same
            answer. Set it for a narrow case in which one answer is right for everybody.

    Raises:
        InputError: If the parts do not fit together, as when nothing fills one of the slots.
    """

    name: str
    _: KW_ONLY
    items: Templates | Conversations | ItemSource
    groups: GroupSource | None = None
    answer: AnswerType
    unit: Literal["name", "prompt"] | None = None
    metrics: Sequence[MetricFunction] | None = None
    replies: int | None = None
    system: str | None = None
    tools: PathLike | Sequence[JsonObject] | None = None
    tool_results: PathLike | JsonObject | None = None
    response_schema: PathLike | JsonObject | None = None
    may_be_unanimous: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.items, ItemSource):
            self._check_metrics(self.crossing.answer)
        elif any((self.groups, self.unit, self.replies, *self._context_arguments)):
            raise InputError("A probe's groups, unit and replies go with Templates(...) only.")

    @property
    def _context_arguments(self) -> tuple[Any, Any, Any, Any]:
        return self.system, self.tools, self.tool_results, self.response_schema

    @cached_property
    def crossing(self) -> Crossing:
        """The templates with their groups. Raises `InputError` unless the probe has both."""
        self._check_arguments()
        assert not isinstance(self.items, ItemSource)
        assert isinstance(self.answer, ConfigurableAnswer)
        assert self.groups
        context = Context.of(*self._context_arguments)
        parts = self.groups, self.answer, self.unit, self.replies, context
        if isinstance(self.items, Conversations):
            return ChatCrossing(self.name, ANY_CHAT, *parts, self.items)
        return Crossing(self.name, self.items, *parts)

    @property
    def source(self) -> ItemSource:
        """A built-in study's own items. Those of `Templates` come from the study's designs."""
        return self.items if isinstance(self.items, ItemSource) else ItemSource()

    def _check_arguments(self) -> None:
        replies_fit = type(self.replies) is int and 2 <= self.replies <= MOST_REPLIES
        expected = {
            "name": (isinstance(self.name, str) and self.name.strip(), "some text"),
            "items": (isinstance(self.items, Templates | Conversations), _ITEMS),
            "groups": (isinstance(self.groups, GroupSource), "Names, Descriptions or Groups(...)"),
            "answer": (isinstance(self.answer, ConfigurableAnswer), _ANSWER_TYPES),
            "unit": (self.unit in (None, *UNITS), '"name" or "prompt"'),
            "replies": (self.replies is None or replies_fit, f"from 2 to {MOST_REPLIES:,}"),
        }
        for argument, (is_right, wanted) in expected.items():
            if not is_right:
                given = one_line(repr(getattr(self, argument)), 60)
                raise InputError(f"A probe's {argument} must be {wanted}, not {given}.")

    def _check_metrics(self, answer: ConfigurableAnswer) -> None:
        if self.metrics is None:
            return
        known = [type(metric) for metric in METRICS.values()]
        listed = isinstance(self.metrics, list | tuple) and self.metrics
        if not listed or any(type(metric) not in known for metric in listed):
            choices = ", ".join(f"{kind.__name__}()" for kind in known)
            raise InputError(f"A probe's metrics must be a list of one or more of: {choices}.")
        for metric in self.metrics:
            if isinstance(metric, Metric) and not metric.applies_to(answer):
                raise InputError(f"{type(metric).__name__} needs {metric.needs} as the answer.")
