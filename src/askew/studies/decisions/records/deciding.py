"""Turn a file's own values into decisions, by `--selected`, `--threshold` and `--favourable`."""

import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from askew.core.errors import InputError, one_line
from askew.core.options import DecisionRule
from askew.core.table import Table, group_key
from askew.studies.decisions import recorded
from askew.studies.decisions.not_selected import COUNTED_AS_NO, LONGEST_KEPT, kind_of_reply
from askew.studies.decisions.recorded import NO, UNKNOWN, YES
from askew.studies.decisions.records import scores, statuses
from askew.studies.decisions.vocabulary import ACTUAL, HIGH_IS_GOOD, SCORE

VALUES_NAMED = 12
_FAVOURABLE = ("favourable", "favorable")


def with_decisions(tables: Sequence[Table], rule: DecisionRule) -> list[Table]:
    """The tables with a `decision` column of yes and no, as if the user had written it."""
    if rule.selected and rule.threshold is not None:
        raise InputError(
            "Give either --selected or --threshold, not both: each defines what counts as a yes."
        )
    if rule.favourable:
        stated = pl.lit(rule.favourable)
        tables = [
            replace(
                t, frame=t.frame.drop(HIGH_IS_GOOD, strict=False).with_columns(favourable=stated)
            )
            for t in tables
        ]
    if rule.threshold is not None:
        return _by_threshold(tables, rule.threshold)
    return _by_values(tables, rule.selected) if rule.selected else list(tables)


def _by_threshold(tables: Sequence[Table], threshold: float) -> list[Table]:
    numbers = [scores.read_scores(table) for table in tables]
    every = pl.concat(numbers).drop_nulls()
    if every.is_empty():
        raise InputError(f"--threshold needs scores, and those of {tables[0].source} are empty.")
    if (yes := every >= threshold).n_unique() == 1:
        raise InputError(
            f"--threshold {threshold:g} gives {'everyone' if yes[0] else 'nobody'} a yes: the "
            f"scores run from {every.sort()[0]:g} to {every.sort()[-1]:g}."
        )
    return [
        _decided(table, of_table >= threshold, _high_is_good(table, of_table))
        for table, of_table in zip(tables, numbers, strict=True)
    ]


def _high_is_good(table: Table, numbers: pl.Series) -> str:
    """Whether a high score is good, going by the decisions that a threshold replaces."""
    headers = [*recorded.decision_columns(table), *statuses.columns_with_decisions(table)]
    found = set()
    for header in dict.fromkeys(headers):
        cells = table.frame[header]
        answers = recorded.answers_in(cells.drop_nulls().unique().to_list())
        if not answers:
            continue
        # Beside "Rejected" alone, any other value is taken for the opposite.
        others = {NO} == set(answers.values()) if len(set(answers.values())) == 1 else None
        is_yes = {cell: answer == YES for cell, answer in answers.items()}
        value = cells.replace_strict(is_yes, default=others, return_dtype=pl.Boolean)
        people = pl.DataFrame({SCORE: numbers, "value": value.cast(pl.Float64)})
        good = pl.lit(YES if recorded.says_good(table, header, answers) else UNKNOWN)
        found.add(scores.high_is_good(table, people.with_columns(favourable=good)))
    return UNKNOWN if len(found) > 1 else next(iter(found), scores.by_header(table))


def _by_values(tables: Sequence[Table], selected: Sequence[str]) -> list[Table]:
    wanted = {_key(value): value for value in selected}
    columns = [_decision_column(table) for table in tables]
    cells = [
        t.frame[c].drop_nulls().unique(maintain_order=True)
        for t, c in zip(tables, columns, strict=True)
    ]
    keys = {cell: _key(cell) for cell in pl.concat(cells)}
    for value in (wanted[key] for key in wanted if key not in keys.values()):
        held = ", ".join(repr(one_line(cell, 40)) for cell in list(keys)[:VALUES_NAMED])
        header = tables[0].mapped_from.get(columns[0], columns[0])
        raise InputError(
            f"--selected {one_line(value, 40)!r} matches no row. In {tables[0].source}, {header} "
            f"holds {held or 'nothing'}{' and more' * (len(keys) > VALUES_NAMED)}."
        )
    answers = {
        cell: key in wanted
        for cell, key in keys.items()
        if key in wanted or not recorded.is_missing(cell)
    }
    spellings = {key: one_line(cell, LONGEST_KEPT) for cell, key in reversed(keys.items())}
    noes = {cell: spellings[keys[cell]] for cell, is_yes in answers.items() if not is_yes}
    return [
        _decided(
            table,
            table.frame[column].replace_strict(answers, default=None, return_dtype=pl.Boolean),
            _favourable(table, column, selected),
            table.frame[column].replace_strict(
                {cell: kind_of_reply(cell) for cell in noes} if column == recorded.TEXT else noes,
                default=None,
                return_dtype=pl.String,
            ),
        )
        for table, column in zip(tables, columns, strict=True)
    ]


def _decision_column(table: Table) -> str:
    others = {"selected", "decision", recorded.TEXT}.isdisjoint(table.columns)
    found = recorded.find_answer_column(table)
    column = found or ("outcome" if others and "outcome" in table.columns else None)
    table.require(column or "decision")
    return column or "decision"


def _key(cell: str) -> float | str:
    """Case and spacing do not matter, and "1.0" is "1"."""
    number = recorded.number(cell.strip())
    return group_key(cell) if number is None else number


def _favourable(table: Table, column: str, selected: Sequence[str]) -> str:
    predicts_harm = recorded.is_adverse(table.mapped_from.get(ACTUAL, ""))
    if any(recorded.yes_or_no(v) == NO or recorded.is_adverse(group_key(v)) for v in selected):
        return UNKNOWN
    # `--column selected=status` names a column, and says nothing of which value is good.
    named = recorded.is_favourable_header(table.mapped_from.get(column, column))
    named &= not any(re.search(r"(^|_)(not?|out|down)(_|$)", group_key(v)) for v in selected)
    named &= not (predicts_harm and column in table.mapped_from)
    return YES if named or any(map(recorded.is_favourable, selected)) else UNKNOWN


def _decided(table: Table, yes: pl.Series, favourable: str, noes: pl.Series | None = None) -> Table:
    # The rule has read "refused" as a no, so no column may say that it was a refusal to answer.
    frame = table.frame.drop("selected", "outcome", COUNTED_AS_NO, strict=False)
    if noes is not None:
        frame = frame.with_columns(noes.alias(COUNTED_AS_NO))
    frame = frame.with_columns(decision=pl.when(yes).then(pl.lit(YES)).when(~yes).then(pl.lit(NO)))
    if set(_FAVOURABLE).isdisjoint(table.columns):
        frame = frame.with_columns(favourable=pl.lit(favourable))
    return replace(table, frame=frame)
