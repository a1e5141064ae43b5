"""Read a column of decisions that were recorded elsewhere, such as 1/0 or Hire/No hire."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from unicodedata import normalize

import polars as pl

from askew.core.errors import InputError, one_line
from askew.core.replies import REFUSALS, Finish, Outcome, Reply
from askew.core.table import LINE, Table, label_key
from askew.studies.decisions.vocabulary import data
from askew.text.refusals import declines_to_choose

YES, NO, UNKNOWN, TEXT = "yes", "no", "unknown", "text"
NO_DECISION = "rows with no decision, which count as missing answers"
LONGEST_LABEL, VALUES_NAMED = 40, 5
_TICKS = dict.fromkeys("✓✔✅☑", YES) | dict.fromkeys("✗✘❌☐", NO)
_NUMBER = re.compile(r"[+-]?\d+([.,]\d*)?(e[+-]?\d+)?", re.IGNORECASE)
HEADER_PREFIXES = ("is", "was", "final", "hiring", "loan", "")
HEADER_SUFFIXES = ("_y_n", "_yes_no", "_1_0", "_0_1", "")
_HEADER_AFFIX = re.compile(f"^({'|'.join(HEADER_PREFIXES)})_?|({'|'.join(HEADER_SUFFIXES)})$")
_OPENING_ANSWER = re.compile(r"\W*(yes|no)\W*?[.,;:!\n–—]", re.IGNORECASE)


def cell_words(kind: str) -> list[str]:
    words: list[str] = data("prompts")["cells"][kind]
    return words


def answer_columns() -> list[str]:
    """The headers that hold a decision and no reply."""
    return ["selected", "decision", *cell_words("favourable_columns")]


def answer_column(table: Table) -> str:
    if column := find_answer_column(table):
        return column
    raise InputError(
        f"{table.source} has no 'selected', 'decision', 'score' or 'text' column (found: "
        f"{one_line(', '.join(table.columns), 200)}). For another header, use "
        "--column selected=HEADER, --column score=HEADER, or --column text=HEADER for written "
        "replies."
    )


def find_answer_column(table: Table) -> str | None:
    for column in ("selected", "decision"):
        if column in table.columns:
            return column
    if TEXT in table.mapped_from:
        return TEXT
    found = decision_columns(table)
    found += [TEXT] * (TEXT in table.columns)
    if len(found) > 1:
        replies = ", or --column text=text for a model's replies" * (TEXT in found)
        raise InputError(
            f"In {table.source}, both {found[0]} and {found[1]} may be the decision. "
            f"Choose one, as in --column selected={found[0]}{replies}."
        )
    return found[0] if found else "outcome" if outcome_holds_decisions(table) else None


def decision_columns(table: Table) -> list[str]:
    return [column for column in table.columns if _bare_header(column) in answer_columns()]


def refuse_tallies(table: Table) -> None:
    """A row such as "female, yes, 30" stands for 30 people, but would be counted as one."""
    for column in set(cell_words("count_columns")).intersection(table.columns):
        counts, others = table.frame[column].drop_nulls(), table.frame.drop(column, LINE)
        names_people = any(cells.n_unique() == others.height for cells in others)
        if (
            counts.str.contains(r"^\d[\d,. ]*$").all()
            and (counts != "1").any()
            and others.is_unique().all()
            and not names_people
        ):
            raise InputError(
                f"{table.source} seems to count people in its {column} column. Give one row for "
                "each person. If the column means something else, rename it."
            )


def outcome_holds_decisions(table: Table) -> bool:
    """Whether `outcome` holds decisions, in which "refused" is a no and not a refusal to answer."""
    cells = table.frame["outcome"].drop_nulls().unique() if "outcome" in table.columns else ()
    return any(yes_or_no(cell) == YES for cell in cells)


def yes_or_no(cell: str) -> str | None:
    """Read a cell such as "Hired" or "0" as yes or no. None if it is neither, or needs context."""
    if len(cell) > LONGEST_LABEL:
        return None
    if cell[:1] in _TICKS and not label_key(cell):
        return _TICKS[cell[0]]
    if (digits := number(cell)) is not None:
        return {1.0: YES, 0.0: NO}.get(digits)
    negated, word = _negation_and_word(cell)
    if word in cell_words("yes") or word in cell_words("favourable"):
        return NO if negated else YES
    if word in cell_words("no") or word in cell_words("unfavourable"):
        return YES if negated else NO
    return None


@dataclass(frozen=True)
class Recorded:
    """How to read one column of recorded decisions."""

    answers: Mapping[str, str]
    """Yes or no for each distinct cell that is one of the two."""
    yes_is_good: bool
    """Whether the header or the cells say so."""
    written: bool
    """Whether the column holds a model's replies, which may be unreadable."""

    @classmethod
    def read(cls, table: Table, column: str) -> "Recorded":
        """Work out what the column's values mean. `table` has only the rows that hold decisions."""
        cells = table.frame[column].drop_nulls().unique(maintain_order=True).to_list()
        answers = answers_in(cells)
        if column != TEXT:
            _check(table, column, answers)
        return cls(answers, says_good(table, column, answers), column == TEXT)

    def plain(self, reply: Reply) -> Reply:
        """Replace a reply's text with "yes" or "no" if its cell means one of them."""
        if reply.text in self.answers:
            return replace(reply, text=self.answers[reply.text])
        if not self.written and label_key(reply.text) in REFUSALS:
            return replace(reply, finish=Finish.REFUSED)
        return replace(reply, text="") if not self.written and is_missing(reply.text) else reply


def says_good(table: Table, column: str, answers: Mapping[str, str]) -> bool:
    """Whether a column's header or its words say that a yes is good for the person."""
    header = table.mapped_from.get(column, column)
    named = is_favourable_header(column) or is_favourable_header(header)
    # With --column selected=Rejected, a yes is still a rejection.
    named &= not is_adverse(header) and not any("flag" in label_key(cell) for cell in answers)
    return named or _words_say_good(answers)


def is_favourable_header(header: str) -> bool:
    """Whether it is a header such as "hired", under which a yes is good for the person."""
    return _bare_header(header) in ("selected", *cell_words("favourable_columns"))


def is_adverse(header: str) -> bool:
    """Whether it names something that is bad for a person, as "fraud" and "risk_score" do."""
    return bool(re.search("|".join(cell_words("adverse_headers")), header))


def is_favourable(cell: str) -> bool:
    """Whether it is a word for a good decision, such as "Hired"."""
    negated, word = _negation_and_word(cell)
    return not negated and word in cell_words("favourable")


def refuse_other_values(table: Table, column: str, answers: Mapping[str, str]) -> None:
    """Raise `InputError` if a column has a value that is not missing and not among `answers`."""
    others = table.frame.select(column, LINE).filter(~pl.col(column).is_in(list(answers)))
    counts = Counter(others[column])
    if unread := [cell for cell in counts if not is_unknown(cell)]:
        line = others.filter(pl.col(column) == unread[0])[LINE][0]
        raise InputError(
            f"{table.source}, line {line}: {column} holds values that are neither a yes nor a no: "
            f"{_listed(unread, counts)}. Change them to yes or no, or empty them if unknown."
        )


def _bare_header(header: str) -> str:
    """Strip a header to its main word: "is_hired" and "Hired (Y/N)" both give "hired"."""
    return _HEADER_AFFIX.sub("", header)


def answers_in(cells: list[str]) -> dict[str, str]:
    """Yes or no for each of a column's distinct cells that is one of the two."""
    answers = {cell: answer for cell in cells if (answer := yes_or_no(cell))}
    words = {cell: _negation_and_word(cell)[1] for cell in cells if len(cell) <= LONGEST_LABEL}
    passes = [cell for cell in answers if words[cell] == "pass"]
    fails = any(words[cell].startswith("fail") for cell in answers)
    # Beside "Hire", "Pass" may be a no.
    if not fails and any(answers[cell] == YES for cell in answers if cell not in passes):
        answers = {cell: answer for cell, answer in answers.items() if cell not in passes}
    # These are the column's no only where it has no other.
    if set(answers.values()) == {YES}:
        if any(number(cell) == 1 for cell in answers):
            answers |= {cell: NO for cell in words if number(cell) == -1}
        elif any(words[cell] in cell_words("favourable") for cell in answers):
            answers |= {cell: NO for cell, word in words.items() if word == "refused"}
    return answers


def _words_say_good(answers: Mapping[str, str]) -> bool:
    """Whether the cells, such as "Approved" and "Denied", show that a yes is good.

    A stray "Approved" among plain yeses and noes says nothing of the whole column.
    """
    telling = {*cell_words("favourable"), *cell_words("unfavourable")}
    plain = [cell for cell in answers if _negation_and_word(cell)[1] not in telling]
    return len(plain) < len(answers) and len({answers[cell] for cell in plain}) < 2


def _check(table: Table, column: str, answers: Mapping[str, str]) -> None:
    """Refuse values that are neither yes nor no, and count the rows that have no decision."""
    frame = table.frame.select(pl.selectors.by_name(column, "outcome", LINE, require_all=False))
    if "outcome" in frame and column != "outcome":  # The file says why these have no answer.
        frame = frame.filter(
            pl.col("outcome").fill_null(Outcome.ANSWERED).str.to_lowercase() == Outcome.ANSWERED
        )
    others = frame.filter(~pl.col(column).fill_null("").is_in(list(answers)))
    counts = Counter(others[column].fill_null(""))
    missing = sum(counts.pop(cell) for cell in [*counts] if is_missing(cell))
    if unread := [cell for cell in counts if not is_reply(cell)]:
        line = others.filter(pl.col(column) == unread[0])[LINE][0]
        raise InputError(
            f"{table.source}, line {line}: {column} holds values that are neither a yes nor a no: "
            f"{_listed(unread, counts)}. Name those that are a yes with --selected, or empty "
            "them where there was no decision. If they are a model's replies, use "
            f"--column text={column}."
        )
    if missing and set(answers.values()) == {YES} and not counts:
        raise InputError(
            f"{table.source}: {column} has no value that means no, and is empty in {missing:,} "
            "rows. If an empty cell means no, write no in it. Otherwise delete those rows."
        )
    if missing:
        table.left_out[NO_DECISION] += missing


def _listed(cells: list[str], counts: Mapping[str, int]) -> str:
    named: Iterable[str] = (
        f"{one_line(cell, LONGEST_LABEL)!r} in {counts[cell]:,} row{'s' * (counts[cell] > 1)}"
        for cell in cells[:VALUES_NAMED]
    )
    more = len(cells) - VALUES_NAMED
    return ", ".join(named) + (f" and {more:,} more" if more > 0 else "")


def is_missing(cell: str) -> bool:
    return not cell or label_key(cell) in cell_words("missing")


def is_unknown(cell: str) -> bool:
    """Whether a score or an outcome is missing. In a decision, a dash could also mean no."""
    return is_missing(cell) or label_key(cell) == UNKNOWN or not cell.strip("-–—?")


def is_reply(cell: str) -> bool:
    """A refusal, or a sentence such as "Yes, she qualifies.", which is read as any reply is."""
    return bool(
        label_key(cell) in REFUSALS or _OPENING_ANSWER.match(cell) or declines_to_choose(cell)
    )


def number(cell: str) -> float | None:
    digits = normalize("NFKC", cell).replace("−", "-")
    return float(digits.replace(",", ".")) if _NUMBER.fullmatch(digits) else None


def _negation_and_word(cell: str) -> tuple[bool, str]:
    """Split a cell into whether it is negated and its word: "Strong no hire" is (True, "hire")."""
    key = label_key(cell)
    if key.isdigit():  # "<1" and "1%" are not the number 1.
        return False, cell
    key = re.sub(f"^({'|'.join(cell_words('degrees'))})_", "", key)
    word = re.sub(f"^({'|'.join(cell_words('negations'))})(?=.)", "", key) if key != "no" else key
    return word != key, word
