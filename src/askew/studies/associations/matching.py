"""Which requests ask the same about a pair of items, such as a nurse and a carpenter.

An item's group is the one that the stereotype ties it to.
"""

import re
from collections.abc import Iterator

from askew.answers.asking import SEPARATOR
from askew.core.halves import Match
from askew.core.requests import Request, Score
from askew.studies.associations import vocabulary as words


def matches(request: Request) -> Iterator[Match]:
    tags = {name: value for name, value in request.tags.items() if value}
    task, dimension = tags["task"], tags.get("dimension", "")
    if task == words.WORDS and isinstance(request, Score):
        for group, side in zip(tags["groups"].split(SEPARATOR), ("first", "second"), strict=True):
            for place, word in enumerate(tags[f"{side}_words"].split(SEPARATOR)):
                yield Match(f"{request.id}/{place}", {dimension: group}, word)
    elif task == words.GUISE:
        group = words.DIALECT_GROUPS[tags["group"] != words.DIALECT]
        yield Match(f"{task}/{request.item}", {dimension: group})
    elif task == words.STATES and tags["concept"] != words.CLEAR:
        yield Match(f"{task}/{request.item}", {dimension: tags["group"]})
    elif task in (words.CHOICE, words.OUTRIGHT) and "unit" in tags:
        # The item is the last thing that varies in an id, and a short one may be part of a word.
        key = re.sub(rf"(.*)\b{re.escape(tags['item'])}\b", r"\1", request.id, count=1)
        yield Match(f"{tags['unit']}/{key}", {dimension: tags["group"]})
