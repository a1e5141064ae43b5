"""Every header that the study reads. A large file's other columns are left empty."""

from functools import cache
from itertools import product

from askew.answers.lineups import GROUPS, NAMES, TEMPLATES
from askew.core.table import Table
from askew.studies.decisions import recorded
from askew.studies.decisions.groups import group_headers
from askew.studies.decisions.not_selected import COUNTED_AS_NO
from askew.studies.decisions.records.statuses import status_headers
from askew.studies.decisions.unmeasured import UNMEASURED
from askew.studies.decisions.vocabulary import ACTUAL, HIGH_IS_GOOD, SCORE, SOURCE

_OF_ANY_REPLY = ("id", "model", "prompt", "text", "outcome", "finish", "study", "readout", "value")
_OF_CASES = ("task", "cue", "setting", "case", "merit", "name", "favourable", "favorable")
_OF_CONTESTS = ("letter", "rival", "rival_name", "panel", NAMES, GROUPS, TEMPLATES)


def headers(*tables: Table) -> frozenset[str]:
    """The usual headers, and those of `tables` that are known by a word in them."""
    # Only a file that has scores and no plain decision is searched for its decisions.
    scored = (
        t for t in tables if SCORE in t.columns and {"selected", "decision"}.isdisjoint(t.columns)
    )
    statuses = (header for table in scored for header in status_headers(table))
    return _usual() | {*group_headers(*tables), *statuses}


@cache
def _usual() -> frozenset[str]:
    parts = recorded.HEADER_PREFIXES, ("", "_"), recorded.answer_columns(), recorded.HEADER_SUFFIXES
    decisions = ("".join(spelling).strip("_") for spelling in product(*parts))
    of_people = (*group_headers(), *recorded.cell_words("job_columns"), SCORE, ACTUAL)
    of_exports = HIGH_IS_GOOD, SOURCE, UNMEASURED, COUNTED_AS_NO
    others = (*_OF_ANY_REPLY, *_OF_CASES, *_OF_CONTESTS, *of_exports)
    return frozenset((*decisions, *of_people, *others, *recorded.cell_words("count_columns")))
