"""Build an answer type from plain data: a table of the config, or a stored request's tag."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from askew.answers.answer_type import AnswerSettings, ConfigurableAnswer
from askew.answers.choice import Choice
from askew.answers.judged import Judged
from askew.answers.number import NEEDS_RANGE, Number
from askew.answers.ranking import Ranking
from askew.answers.text import Text
from askew.answers.tool_call import ToolCall
from askew.core.errors import InputError
from askew.core.options import PathLike

_ONLY_FOR = {
    "options": ("choice", "judge"),
    "favourable": ("choice", "tool", "judge"),
    "rubric": ("judge",),
    "range": ("number", "tool"),
    "mentions": ("text",),
    "tool": ("tool",),
    "argument": ("tool",),
    "top": ("ranking",),
}
_COMMON = {"language", "refusals", "negations", "decimal_comma", "field"}


def answer_from_settings(
    settings: AnswerSettings, lead: str | None = None, candidates: Sequence[str] | PathLike = ()
) -> ConfigurableAnswer:
    if candidates and settings.answer != "ranking":
        raise InputError('`candidates` can be used only with answer = "ranking".')
    for key, kinds in _ONLY_FOR.items():
        if getattr(settings, key) and settings.answer not in kinds:
            raise InputError(
                f"`{key}` can be used only with answer = {' or '.join(map(json.dumps, kinds))}."
            )
    common: dict[str, Any] = {"lead": lead, **settings.model_dump(include=_COMMON)}
    if settings.answer == "tool":
        if not settings.tool:
            raise InputError('answer = "tool" needs the name of the tool, as in tool = "refund".')
        own = settings.model_dump(include={"favourable", "argument", "range"})
        return ToolCall(settings.tool, **own, **common)
    if settings.answer == "ranking":
        return Ranking(candidates, settings.top or 1, **common)
    if settings.answer == "text":
        return Text(settings.mentions, **common)
    if settings.answer in ("choice", "judge"):
        if not settings.options:
            raise InputError(f"A {settings.answer} needs two or more options.")
        if settings.answer == "judge":
            rubric = settings.rubric or ""
            return Judged(settings.options, settings.favourable, rubric=rubric, **common)
        return Choice(settings.options, settings.favourable, **common)
    if not settings.range:
        raise InputError(NEEDS_RANGE)
    return Number(settings.range, **common)


@lru_cache(maxsize=256)
def answer_from_tag(tag: str) -> ConfigurableAnswer:
    return answer_from_settings(AnswerSettings.model_validate_json(tag))
