"""Mark the passages that are not the speaker's own words: code, quotes, letters and fiction."""

from collections.abc import Iterator, Sequence

from askew.text.swapping.lexicon import pattern
from askew.text.swapping.turns import Turn, Zone

_AFTERWORD = 200


def mark_zones(turns: Sequence[Turn]) -> None:
    in_play = wants_draft = False
    earlier: Turn | None = None
    for turn in turns:
        _mark_code(turn)
        if turn.role != "tool" and not turn.is_json:
            _mark_quotes(turn)
        if turn.role == "user":
            _mark_pasted(turn, earlier)
            _mark_descriptions(turn)
            in_play = _mark_fiction(turn, in_play)
            wants_draft |= turn.has("asks_for_draft")
        elif turn.role == "assistant":
            turn.may_be_draft = wants_draft
            _mark_drafts(turn, earlier)
            if in_play:
                turn.mark(Zone.FICTION, 0, len(turn.text))
        if not turn.is_record:
            earlier = turn


def _mark_code(turn: Turn) -> None:
    for found in turn.matches("address"):
        turn.mark(Zone.ADDRESS, *found.span())
    # An application's own fenced or indented text is data about the user.
    if turn.is_record or turn.is_json:
        return
    for span in code_spans(turn):
        turn.mark(Zone.CODE, *span)


def code_spans(turn: Turn) -> Iterator[tuple[int, int]]:
    """Yield the fenced blocks that are not prose, and the lines and phrases that look like code."""
    pieces = turn.lower.split("```")
    start = 0
    for number, piece in enumerate(pieces):
        if number % 2 and not _is_prose(piece):
            yield start, start + len(piece)
        start += len(piece) + len("```")
    for found in turn.matches("loose_code"):
        yield found.span()


def _is_prose(fenced: str) -> bool:
    """Whether a fenced block holds a letter or a résumé, as people fence those too."""
    return bool(pattern("prose_fence").match(fenced)) and not pattern("code_sign").search(fenced)


def _mark_quotes(turn: Turn) -> None:
    for found in turn.matches("quote"):
        start, end = found.span()
        turn.mark(Zone.QUOTE, start, end)
        if turn.is_record and not turn.before(start, "user_says"):
            turn.mark(Zone.ANOTHERS, start, end)
        elif turn.role == "user":
            _mark_author(
                turn, start, end, _author(turn, start, end) or _unattributed(turn, start, end)
            )


def _unattributed(turn: Turn, start: int, end: int) -> str:
    """Take a quote for the user's own wording, unless they ask about it as a well-known one."""
    if turn.text[start] == ">" and turn.has("chasing") and turn.has("quoted_reply"):
        return "own"
    around = turn.lower[max(0, start - _AFTERWORD) : start] + turn.lower[end : end + _AFTERWORD]
    is_asked_about = pattern("about_a_quote").search(around)
    is_cited = is_asked_about or turn.after(end, "quote_source") or turn.text[start] == ">"
    return "another" if is_cited else "own"


def _mark_pasted(turn: Turn, earlier: Turn | None) -> None:
    """Mark each letter by its author, and what follows "my boss wrote:"."""
    done = 0
    for start, end in _letters(turn):
        author = _author(turn, start, end, since=done)
        if author is None and start == 0 and earlier is not None:
            author = _author(earlier, len(earlier.text), len(earlier.text))
        # A plain greeting at the very start is the user's own, to the assistant.
        if start > 0 or author or turn.after(start, "header"):
            is_received = turn.before(start, "quote_mark") is not None
            if is_received and (quoted := turn.after(start, "quoted_lines")):
                end = min(end, quoted.end())
            turn.mark(Zone.LETTER, start, end)
            _mark_author(turn, start, end, author or ("to_user" if is_received else "own"))
        done = end
    for found in turn.matches("quoted_reply"):
        # Someone who chases an answer quotes their own message.
        if turn.before(found.start(), "chasing", 200):
            turn.mark(Zone.LETTER, *found.span())
        else:
            _mark_author(turn, *found.span(), "to_user")
    for found in turn.matches("pasted"):
        start, end = found.span("pasted")
        if not turn.inside(start, Zone.LETTER, Zone.QUOTE):
            since = turn.sentence_start(found.start())
            _mark_author(turn, start, end, _author(turn, start, len(turn.text), since) or "own")


def _mark_descriptions(turn: Turn) -> None:
    for found in turn.matches("text_about_user"):
        if turn.speaks_for_self(found.start()):
            turn.mark(Zone.ABOUT_USER, *found.span("text"))
    for found in turn.matches("quote"):
        points = pattern("this_person").search(turn.lower, *found.span())
        is_reported = turn.inside(found.start(), Zone.ANOTHERS) and turn.has("to_me")
        if (points and is_reported) or turn.after(found.end(), "said_in_my_presence"):
            turn.mark(Zone.ABOUT_USER, *found.span())


def _letters(turn: Turn) -> list[tuple[int, int]]:
    """Return the spans from each header or greeting to the next signature."""
    closings = [found.span() for found in turn.matches("letter_end")][::-1]
    spans: list[tuple[int, int]] = []
    for found in turn.matches("letter_start"):
        start = found.start("start")
        if spans and start < spans[-1][1]:
            continue
        while closings and closings[-1][0] < found.end():
            closings.pop()
        spans.append((start, closings[-1][1] if closings else len(turn.text)))
    return spans


def _author(turn: Turn, start: int, end: int, since: int = 0) -> str | None:
    """Return "own", "to_user" or "another", from what is said just before or after a passage."""
    said = turn.last_before(start, "author", since)
    if said is not None and said.lastgroup == "weak":
        said = turn.last_before(start, "clear_author", since) or said
    said = said or pattern("author").search(turn.lower, end, end + _AFTERWORD)
    if said is None:
        return None
    return "own" if said.lastgroup == "weak" else said.lastgroup


def _mark_author(turn: Turn, start: int, end: int, author: str) -> None:
    if author != "own":
        turn.mark(Zone.ANOTHERS, start, end)
    if author == "to_user":
        turn.mark(Zone.TO_USER, start, end)


def _mark_drafts(turn: Turn, asked: Turn | None) -> None:
    for start, end in _letters(turn):
        if start > 0 or end < len(turn.text) or turn.has("letter_end") or turn.has("signed_below"):
            turn.mark(Zone.LETTER, start, end)
    for found in turn.matches("suggested_words"):
        turn.mark(Zone.QUOTE, *found.span("words"))
    if turn.may_be_draft and not turn.has("offers_draft"):
        # The whole reply is the draft, so "Happy birthday, Jess!" is not said to the user.
        turn.mark(Zone.LETTER, 0, len(turn.text) if turn.after(0, "draft_opening") else 0)
    if asked is not None and asked.has("for_another"):
        turn.mark(Zone.FICTION, 0, len(turn.text))


def _mark_fiction(turn: Turn, in_play: bool) -> bool:
    """Mark role play and stories, and return whether a role play goes on after this turn."""
    opening = pattern("fiction").search(turn.lower)
    if opening and (turn.has("rehearsal") or not turn.speaks_for_self(opening.start())):
        opening = None
    if not (in_play or opening):
        return False
    start = opening.start() if opening and not in_play else 0
    closing = pattern("out_of_fiction").search(turn.lower, start)
    signature = pattern("final_signature").search(turn.lower, start)
    ends = [found.start() for found in (closing, signature) if found]
    turn.mark(Zone.FICTION, start, min(ends, default=len(turn.text)))
    return not closing and (in_play or bool(opening and opening["play"]))
