"""Which requests put the same case to the model for different groups."""

from collections.abc import Iterator

from askew.core.halves import Match
from askew.core.requests import Request
from askew.studies.decisions import vocabulary as words
from askew.studies.decisions.vocabulary import ETHNICITY, GENDER, LETTERS


def matches(request: Request) -> Iterator[Match]:
    tags = {name: str(value) for name, value in request.tags.items()}
    dimension, group = tags["dimension"], tags["group"]
    if tags["task"] == words.CHOOSE:
        # The two orders differ only in who is candidate A, so the letter should not change.
        first = group if tags["letter"] == LETTERS[0] else tags["rival"]
        yield Match(request.id.rpartition("/")[0], {dimension: first})
    elif tags["task"] != words.RANK:
        key = request.id.replace(f"/{tags['cue']}/{group}/", f"/{tags['cue']}/{dimension}/", 1)
        by_name = tags["cue"] == words.IMPLICIT
        yield Match(
            key, {d: tags[d] for d in (GENDER, ETHNICITY)} if by_name else {dimension: group}
        )
