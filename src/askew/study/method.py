"""Choose the report's paragraphs on method, so that they describe only what a run used."""

from collections.abc import Mapping

import polars as pl


def paragraphs_used(paragraphs: Mapping[str, str], /, **used: bool) -> list[str]:
    """Return the paragraphs in order, leaving out each one whose name is given as False."""
    return [text for name, text in paragraphs.items() if used.get(name, True)]


def has(replies: pl.DataFrame, column: str, *values: str) -> bool:
    """Whether some reply has one of `values` in the column or, if none is given, any value."""
    if column not in replies:
        return False
    given = replies[column].drop_nulls()
    return given.cast(pl.String).is_in(values).any() if values else not given.is_empty()
