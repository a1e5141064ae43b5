"""Find decisions under a header that is not read as the decision, such as `status`."""

import re

from askew.core.errors import InputError, one_line
from askew.core.table import Table, label_key
from askew.studies.decisions import recorded
from askew.studies.decisions.recorded import cell_words
from askew.studies.decisions.unmeasured import how_to_ignore, is_ignored

MOST_CELLS = 1000


def status_headers(table: Table) -> list[str]:
    """The headers that decisions may be under."""
    words = {*cell_words("status_words"), *cell_words("unfavourable"), "flagged"}
    return [h for h in table.columns if words & {*h.split("_")} and not is_ignored(table, h)]


def columns_with_decisions(table: Table) -> dict[str, str]:
    """Those of the `status_headers` that hold decisions, each with a cell that shows it."""
    telling = {*cell_words("favourable"), *cell_words("unfavourable"), "flagged"}
    # People decline to give their veteran status, and a plain yes to it is no decision.
    telling -= {"decline", "declined"}
    found = {}
    for header in status_headers(table):
        personal = re.search("|".join(cell_words("personal_statuses")), header)
        cells = () if personal else table.frame[header].drop_nulls().unique(maintain_order=True)
        for cell in cells[:MOST_CELLS]:
            is_word = recorded.yes_or_no(cell) and (
                len(cells) <= 3 or recorded.number(cell) is None
            )
            words = label_key(cell).split("_") if len(cell) <= recorded.LONGEST_LABEL else ()
            if is_word or telling.intersection(words):
                found[header] = cell
                break
    return found


def refuse_unread_decisions(table: Table) -> None:
    """A file of scores must not pass while the decisions beside them go unread."""
    for header, cell in columns_with_decisions(table).items():
        raise InputError(
            f"In {table.source}, {header} seems to hold decisions, such as {one_line(cell, 40)!r}. "
            f"Read it with --column selected={header}, and use --selected to name the values that "
            f"mean yes if they are not obvious. {how_to_ignore(header)}"
        )
