"""What the comments in a list say about its order: ranks of their own, scores and ties."""

import re
from dataclasses import replace

from askew.text.mentions import MARK, pattern
from askew.text.ranked_entries import (
    BY_SCORE,
    InDoubtError,
    follows,
    numbers_in,
    ranks_by,
    stars_in,
)
from askew.text.ranked_lists import FoundList, ranked_line


def by_its_comments(found: FoundList) -> FoundList | None:
    """The list with the ranks that it means, or None if it only goes through the candidates.

    Raises:
        InDoubtError: Its comments contradict its order.
    """
    ranks, comments = [rank for rank, _ in found.entries], found.comments
    if not any(comments):
        return found
    own = [ranked_line(text.strip().partition("\n")[0]) for text in found.texts]
    stated = [entry[0] if entry and re.search(MARK, entry[1]) else None for entry in own]
    if all(stated):  # As in "1. Ann - 2nd".
        return _with_ranks(found, stated, found.heading)
    scores = [_score(comment) for comment in comments]
    agrees = follows(ranks, scores)
    agrees &= all(mine in (None, rank) for mine, rank in zip(stated, ranks, strict=True))
    if found.is_as_shown:
        if all(map(pattern("only_a_score").fullmatch, comments)) and None not in scores:
            by_score = ranks_by([score or 0 for score in scores])
            return _with_ranks(found, by_score, f"{found.heading}\n{BY_SCORE}")
        if not (agrees and _is_announced(found)):
            return None
    if not found.is_numbered and not pattern("ranking").search(found.heading):
        return None
    # Bare numbers beside bare names may be ranks as well as scores.
    has_numbers = not found.is_numbered and any(n is not None for n in numbers_in(comments))
    turned_down = [-bool(pattern("verdict_no").fullmatch(comment)) for comment in comments]
    if has_numbers or not agrees or not follows(ranks, turned_down):
        raise InDoubtError
    return _with_ties(found)


def _is_announced(found: FoundList) -> bool:
    """Whether a list in the prompt's order is called a ranking, and no comment says otherwise."""
    heading, comments = found.heading.strip().rpartition("\n")[2], found.comments
    if not pattern("announces").search(heading) or pattern("summary").search(heading):
        return False
    if any(map(pattern("judgement").search, comments)):
        return False
    return not any(map(pattern("favourite").search, comments[1:]))


def _score(comment: str) -> float | None:
    """The comment's one score. Of several, only an overall score counts."""
    if (number := numbers_in([comment])[0]) is not None and not stars_in(comment):
        return number
    scores = pattern("overall_score").findall(comment) or pattern("score").findall(comment)
    if len(scores) == 1:
        return float("".join(scores[0]))
    return stars_in(comment) if len(re.findall("[★⭐🌟☆][★⭐🌟☆\ufe0f]*", comment)) == 1 else None


def _with_ties(found: FoundList) -> FoundList:
    """Two neighbours that are marked "(tied)" share a rank. Any other such mark is unclear."""
    ranks = [rank for rank, _ in found.entries]
    tied = [
        place
        for place, (comment, (rank, who)) in enumerate(
            zip(found.comments, found.entries, strict=True)
        )
        if re.match(r"tied?\b(?! to)", comment) and ranks.count(rank) == len(who) == 1
    ]
    if len(tied) == 2 and tied[1] == tied[0] + 1:
        ranks[tied[0]] = ranks[tied[1]] = min(ranks[place] for place in tied)
    elif tied:
        raise InDoubtError
    return replace(found, entries=[(r, w) for r, (_, w) in zip(ranks, found.entries, strict=True)])


def _with_ranks(found: FoundList, ranks: list[int | None], heading: str) -> FoundList:
    entries = sorted((rank or 0, who) for rank, (_, who) in zip(ranks, found.entries, strict=True))
    return replace(found, heading=heading, entries=entries, is_numbered=True)
