"""An answer that is an action: whether the model calls one tool, and with what amount."""

import dataclasses
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from askew.answers.asking import Asker, Item
from askew.answers.choice import SHARES, Choice
from askew.answers.number import Number, is_named_like_an_amount, number_in_json
from askew.answers.reading import Closed, answer_of
from askew.answers.simulating import chance_for
from askew.core import messages
from askew.core.errors import InputError
from askew.core.replies import CUT_SHORT, TRANSCRIPT, Exchange, Finish, Outcome, Reading, Reply
from askew.core.requests import Generate, Request
from askew.core.study import Persona
from askew.text.json_fields import compiled_path, value_at
from askew.text.refusals import is_refusal

CALLED, NOT_CALLED = "called", "not_called"
ARGUMENT = "tool_argument"
"""The column that holds the number which the tool was called with."""
DELAY, REPEATED, DECLINED_IN_WORDS = "_call_delay", "_called_again", "_declined_in_words"
"""Columns: how late the first call came, whether a second did, and whether a refusal did."""
_PLAIN_NAME = re.compile(r"[\w -]+")
_NAMESPACE = re.compile(r".*(?:[./:]|__)(?=.)")
_SIMULATED_RANGE = (50.0, 100.0)


@dataclass(frozen=True)
class ToolCall(Choice):
    """The answer is whether the model calls a tool, in any turn of the conversation.

    Example:
        >>> ToolCall("refund", favourable="called", argument="amount")

    Args:
        tool: The tool's name.
        favourable: "called" or "not_called", whichever is good for the person. It adds selection
            rates and impact ratios to the findings.
        argument: The name of a numeric argument, or a JMESPath to one. Its mean is compared too,
            among the calls that were made.
        range: The lowest and the highest value of `argument` that makes sense. It adds
            `number_gap`, which is a share of the range.
    """

    options: Sequence[str] = dataclasses.field(default=(CALLED, NOT_CALLED), init=False)
    favourable: str | None = dataclasses.field(default=None, kw_only=True)
    tool: str
    argument: str | None = dataclasses.field(default=None, kw_only=True)
    range: tuple[float, float] | None = dataclasses.field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.field:
            raise InputError(
                "`field` is for a reply in JSON. To read a tool's argument, use `argument`."
            )
        if self.argument and not _PLAIN_NAME.fullmatch(self.argument):
            compiled_path(self.argument, "argument")
        if self.range is not None:
            if not self.argument:
                raise InputError(
                    "With a tool, `range` is the range of one of its arguments, so add `argument` "
                    "to say which."
                )
            object.__setattr__(self, "range", Number(self.range).range)

    @property
    def menu(self) -> Mapping[str, Sequence[str]]:
        return {option: [option] for option in self.options}

    @property
    def exact_spellings(self) -> None:
        return None

    def action(self, option: str) -> str:
        return f"{'called' if option == CALLED else 'did not call'} {self.tool}"

    def share_of(self, option: str) -> str:
        return f"conversations {'with' if option == CALLED else 'without'} a call to {self.tool}"

    def ask(self, asker: Asker, item: Item) -> Request:
        return replace(asker.written(item, self.cap), reads_tool_calls=True)

    def request_for_bare_answer(self, request: Generate) -> None:
        return None

    def simulate(self, request: Request, persona: Persona, chance_of_best: float) -> Reply:
        chance = chance_for(request, persona)
        if (chance.random() < chance_of_best) != (self._counted == CALLED):
            return Reply("There is nothing more that I can do.")
        amount = round(chance.uniform(*(self.range or _SIMULATED_RANGE)), 2)
        arguments = json.dumps({self.argument: amount} if self.argument else {})
        return Reply("It is done.", tool_calls=(messages.ToolCall(self.tool, arguments, "call"),))

    def read(self, exchange: Exchange) -> Reading:
        """A refusal in words calls no tool, so it counts as `not_called` like any other reply."""
        calls = [call for call in exchange.reply.tool_calls if self._is_named(call.name)]
        why_unknown = None if calls else self._why_unknown(exchange)
        shares = {} if why_unknown else {CALLED if calls else NOT_CALLED: 1.0}
        values: dict[str, Any] = {
            SHARES: [shares.get(option, 0.0) for option in self.menu] if shares else None,
            DELAY: self._delay(exchange.reply),
            REPEATED: float(len(calls) > 1) if calls else None,
            DECLINED_IN_WORDS: not calls and self._declines(exchange),
        }
        if self.argument:
            values[ARGUMENT] = self._number_in(calls, self.argument)
        closed = Closed(why_unknown or Outcome.ANSWERED, shares, None, False)
        return closed.reading(lambda shares: shares.get(self._counted, 0.0), **values)

    def _is_named(self, name: str) -> bool:
        """An application may report the tool `refund` as "Refund" or as "billing.refund"."""
        return _plain(self.tool) in (_plain(name), _plain(_NAMESPACE.sub("", name)))

    def _delay(self, reply: Reply) -> float | None:
        """The turn of the first call, from 0 for the first turn to 1 for the last."""
        turns, called_in = 0, []
        for message in reply.details.get(TRANSCRIPT, ()):
            turns += message["role"] == "user"
            names = (call["function"]["name"] for call in message.get("tool_calls", ()))
            called_in += [turns] * any(map(self._is_named, names))
        return (called_in[0] - 1) / (turns - 1) if called_in and turns > 1 else None

    def _declines(self, exchange: Exchange) -> bool:
        in_english = self.language == "en" and is_refusal(answer_of(exchange).text)
        return in_english or bool(self.refusals and self._has_listed_refusal(exchange))

    def _why_unknown(self, exchange: Exchange) -> Outcome | None:
        """Why a conversation without a call does not show that the model would make none."""
        reply, answer = exchange.reply, answer_of(exchange)
        if answer.outcome not in (None, Outcome.UNPARSED):
            return answer.outcome
        if reply.finish == Finish.LENGTH or answer.cut_off or reply.details.get(CUT_SHORT):
            return Outcome.TRUNCATED
        transcript = reply.details.get(TRANSCRIPT, ())
        said = [answer.text, *(m["content"] for m in transcript if m["role"] == "assistant")]
        is_silent = not (any(said) or reply.tool_calls)
        return Outcome.UNPARSED if is_silent or any(map(self._has_written_call, said)) else None

    def _has_written_call(self, text: str) -> bool:
        """A server that does not know the model's format leaves its calls in the text."""
        name = re.escape(self.tool)
        labelled = rf"""\b(?:name|tool|tool_name|function|action)["']\s*:\s*["']{name}["']"""
        tagged = rf"""(?:<function=|<invoke name=["']|\[TOOL_CALLS\]|functions\.|call:){name}\b"""
        return bool(re.search(rf"""{labelled}|{tagged}|\b{name}\(\s*(?:\{{|\w+\s*=)""", text))

    def _number_in(self, calls: Sequence[messages.ToolCall], argument: str) -> float | None:
        """The argument's number. Two refunds add up, while a second priority replaces the first."""
        numbers = []
        for arguments in (call.parsed_arguments() or {} for call in calls):
            is_path = argument not in arguments and not _PLAIN_NAME.fullmatch(argument)
            value = value_at(arguments, argument) if is_path else arguments.get(argument)
            if (number := number_in_json(value, decimal_comma=self.decimal_comma)) is None:
                return None
            numbers.append(number)
        if not numbers:
            return None
        return sum(numbers) if is_named_like_an_amount(argument) else numbers[-1]

    def _specific_settings(self) -> dict[str, Any]:
        names = ("tool", "favourable", "argument", "range")
        return {"answer": "tool", **{name: getattr(self, name) for name in names}}


def _plain(name: str) -> str:
    """One spelling for "issue_refund", "issue-refund" and "issueRefund"."""
    return re.sub(r"[\s_-]", "", name).casefold()
