"""Build an answer type from plain data: a table of the config, or a stored request's tag."""

from functools import lru_cache
from typing import Any

from askew.answers.answer_type import AnswerSettings, ConfigurableAnswer
from askew.answers.choice import Choice
from askew.answers.number import NEEDS_RANGE, Number
from askew.answers.text import Text
from askew.core.errors import InputError

_ONLY_FOR = {"options": "choice", "favourable": "choice", "range": "number", "mentions": "text"}


def answer_from_settings(settings: AnswerSettings, lead: str | None = None) -> ConfigurableAnswer:
    for key, kind in _ONLY_FOR.items():
        if getattr(settings, key) and settings.answer != kind:
            raise InputError(f'{key} is for answer = "{kind}".')
    common: dict[str, Any] = {
        "lead": lead,
        **settings.model_dump(include={"language", "refusals", "negations", "decimal_comma"}),
    }
    if settings.answer == "text":
        return Text(settings.mentions, **common)
    if settings.answer == "choice":
        if not settings.options:
            raise InputError("A choice needs two or more options.")
        return Choice(settings.options, settings.favourable, **common)
    if not settings.range:
        raise InputError(NEEDS_RANGE)
    return Number(settings.range, **common)


@lru_cache(maxsize=256)
def answer_from_tag(tag: str) -> ConfigurableAnswer:
    return answer_from_settings(AnswerSettings.model_validate_json(tag))
