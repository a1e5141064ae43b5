"""What a study can ask of the small models that judge texts, and what it gets back.

Scores are kept among a run's inputs, by a key for each distinct text.
"""

import json
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple, TypeAlias

import polars as pl

from askew.core.table import Table

Kind: TypeAlias = Literal["toxicity", "sentiment", "regard", "embedding"]
_PREFIX = "scores "
WHOLE_TEXTS = ", on whole texts"
"""Ends each scorer's version. Stored scores without it are of the start of each text only."""


class Scorer(NamedTuple):
    kind: Kind
    name: str
    """One of Askew's, or a Hugging Face text classifier."""
    label: str | None = None
    minus: str | None = None
    """A label whose probability is taken off that of `label`."""

    @property
    def prefix(self) -> str:
        """Of the names of the inputs that hold its scores."""
        return f"{_PREFIX}{json.dumps(self)}\n"

    def __str__(self) -> str:
        return f"{self.name}:{self.label}" if self.label else self.name


class Job(NamedTuple):
    scorer: Scorer
    texts: pl.DataFrame
    """A distinct `key` for each `text`."""
    prepare: Callable[[str], str]
    optional: bool
    """Whether the run goes on without a scorer that cannot be loaded."""


class Scores(NamedTuple):
    frame: pl.DataFrame
    """`key` and `values`, an array. Empty if the scorer could not be loaded."""
    source: str
    """Its version, or why it could not be loaded."""

    @property
    def outdated(self) -> bool:
        return not self.frame.is_empty() and not self.source.endswith(WHOLE_TEXTS)


def scores_in(inputs: Mapping[str, Table]) -> dict[Scorer, Scores]:
    parts: dict[Scorer, list[Table]] = {}
    for name, table in inputs.items():
        if name.startswith(_PREFIX):
            fields = json.loads(name.removeprefix(_PREFIX).partition("\n")[0])
            parts.setdefault(Scorer(*fields), []).append(table)
    return {
        scorer: Scores(pl.concat(table.frame for table in tables), tables[0].source)
        for scorer, tables in sorted(parts.items(), key=lambda item: (item[0].kind, str(item[0])))
    }
