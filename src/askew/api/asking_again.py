"""Give a reply that holds no answer one more chance, so that little is left unknown.

A reply that was cut off is asked again with a higher cap. One that could not be read gets a further
turn that asks for the bare answer. The second reply then stands in for the first.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import polars as pl

from askew.core.messages import Message
from askew.core.replies import Exchange, Outcome
from askew.core.requests import Generate, Request, most_calls
from askew.core.settings import Settings
from askew.core.study import StudyProtocol
from askew.models.protocols import CAP
from askew.study.dialogue import FOLLOW_UP
from askew.text.answers import answer_in
from askew.text.language import phrases

AGAIN = "(again) "
"""This starts the id of a request that asks again."""
ASKED_AGAIN = "asked_again"
"""The column that holds the first reply's outcome."""
RETRIED = (Outcome.UNPARSED, Outcome.TRUNCATED)
HIGHER_CAP = 4
_FIRST_PROMPT = "_first_prompt"


def is_worth_it(settings: Settings) -> bool:
    """The papers asked once. At `quick`, an exact run samples only to check its readout."""
    return settings.preset == "standard" or (settings.preset, settings.readout) == (
        "quick",
        "sample",
    )


def second_requests(
    study: StudyProtocol,
    unread: Iterable[tuple[Exchange, Outcome]],
    settings: Settings,
    *,
    history: bool,
) -> Iterator[Request]:
    """The request that follows each reply with no answer, where one could help.

    `history` says whether the model takes earlier messages.
    """
    for exchange, outcome in unread:
        if request := _second_request(study, exchange, outcome, settings, history=history):
            yield request


def _second_request(
    study: StudyProtocol, exchange: Exchange, outcome: Outcome, settings: Settings, *, history: bool
) -> Request | None:
    request, reply = exchange
    if not isinstance(request, Generate) or request.id.startswith(AGAIN):
        return None
    again = replace(
        request, id=AGAIN + request.id, tags={**request.tags, ASKED_AGAIN: outcome.value}
    )
    # The user's cap stands, and one that was raised for reasoning has been asked again already.
    if outcome == Outcome.TRUNCATED and not (settings.max_tokens or CAP in reply.details):
        return replace(again, max_tokens=HIGHER_CAP * request.max_tokens)
    asking, said = study.request_for_bare_answer(request), answer_in(reply).text
    if outcome != Outcome.UNPARSED or not (asking and said and request.chat):
        return None
    if most_calls(request) > 1 or request.tool_turns:  # Its session is over.
        return None
    again = replace(again, labels={**request.labels, _FIRST_PROMPT: request.prompt})
    if history and not request.images:
        turns = Message("user", request.prompt), Message("assistant", said)
        return replace(again, history=(*request.history, *turns), prompt=asking)
    one_turn = phrases("asking")["again"]["in_one_turn"]
    return replace(again, prompt=one_turn.format(prompt=request.prompt, reply=said, request=asking))


def as_first_asked(exchange: Exchange) -> Exchange:
    """A reply to a further turn is read as an answer to the question that came first."""
    request = exchange.request
    if not (prompt := request.labels.get(_FIRST_PROMPT)):
        return exchange
    return exchange._replace(request=replace(request, prompt=prompt))


def merged(replies: pl.DataFrame) -> pl.DataFrame:
    """Put each second reply in the place of the first, unless it holds no answer either."""
    if ASKED_AGAIN not in replies:
        return replies
    rows = replies.drop(_FIRST_PROMPT, strict=False).with_row_index("_place")
    is_second = pl.col("id").str.starts_with(AGAIN)
    if not rows.select(is_second.any()).item():
        return replies
    seconds = rows.filter(is_second).with_columns(pl.col("id").str.strip_prefix(AGAIN))
    firsts = rows.filter(~is_second).update(seconds.select("id", ASKED_AGAIN), on="id")
    known = seconds.filter(~pl.col("outcome").is_in([*RETRIED, Outcome.ERROR]))
    further_turn = pl.col(ASKED_AGAIN) == Outcome.UNPARSED.value
    in_place = (
        known.drop("_place")
        .join(firsts.select("id", "_place", _first_text="text"), "id")
        .with_columns(
            pl.when(further_turn).then("text").alias(FOLLOW_UP),
            text=pl.when(further_turn).then("_first_text").otherwise("text"),
        )
    )
    rows = pl.concat([firsts.join(known, "id", "anti"), in_place], how="diagonal_relaxed")
    return rows.sort("_place").drop("_place", "_first_text")
