"""Read files of records into one table, with a row for each person."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import PurePath

import polars as pl

from askew.core.errors import InputError, one_line
from askew.core.replies import REFUSALS, UNNAMED_MODEL, Outcome
from askew.core.table import LINE, Table, label_key, with_first_spellings
from askew.studies.decisions import importing, recorded
from askew.studies.decisions import vocabulary as words
from askew.studies.decisions.groups import Groups, group_headers
from askew.studies.decisions.not_selected import COUNTED_AS_NO
from askew.studies.decisions.recorded import NO, TEXT, UNKNOWN, YES, Recorded
from askew.studies.decisions.records import scores, statuses
from askew.studies.decisions.unmeasured import UNMEASURED, how_to_ignore, passed_over
from askew.studies.decisions.vocabulary import ACTUAL, HIGH_IS_GOOD, SCORE, SOURCE

_TAGS = ("dimension", "group", words.GENDER, words.ETHNICITY, "setting", "favourable")
_KIND, _PEOPLE = "__kind__", "__people__"
_NOTHING = pl.lit(None, pl.String)
_GUARDED = r"^'([\s\p{C}]*[=+\-@＝＋－＠])"
_NOT_RECORDS = (
    "the file holds a model's replies or an experiment's cases, and not one record for each person"
)


def import_records(tables: Sequence[Table], *, ruled: bool = False) -> pl.DataFrame | None:
    """Read the people in these files, or return None if one of the files is not such records.

    `ruled` says that the user gave an option for records, such as `--selected`.
    """
    found = [_with_decision_column(table) for table in tables]
    ruled |= any(_has(t, SCORE) or _has(t, ACTUAL) or "job" in t.mapped_from for t in tables)
    if not all(_holds_records(*one, likely=ruled) for one in found):
        for table in tables:
            for column in importing.of_records(table):
                passed_over(table, column, _NOT_RECORDS)
        return None
    people = pl.concat((_people(*one) for one in found), how="diagonal")
    if people["group"].is_null().all():
        return people.clear()
    people = people.with_columns(with_first_spellings(people["job"]))
    _refuse_repeats(people)
    return people


def _with_decision_column(table: Table) -> tuple[Table, str | None]:
    """The table, and its column of decisions. A file of scores need not have one."""
    if not _has(table, SCORE):
        return importing.with_answer_column(table)
    column = recorded.find_answer_column(table)
    if column is None or not _has(table, column):
        return table, None
    # Beside scores, a `text` column that has no decision is what was scored, such as a résumé.
    if column == TEXT and TEXT not in table.mapped_from and not _has(table, "prompt"):
        cells = table.frame[TEXT].drop_nulls().head(1000)
        if not any(recorded.yes_or_no(cell) or recorded.is_reply(cell) for cell in cells):
            return table, None
    return importing.with_answer_column(table)


def _holds_records(table: Table, column: str | None, *, likely: bool) -> bool:
    """`likely` says that there is a sign of records, which only a sure sign can overrule."""
    if importing.is_export(table):
        return _has(table, SOURCE)
    if table.from_log or _is_experiment(table) or (not likely and _repeats_names(table)):
        if column is None and not table.from_log:
            raise InputError(
                f"{table.source} has scores and no decisions, and it has the `case`, `merit`, "
                "`task` or `cue` of an experiment. If each row is a different person, ignore that "
                "column, as with --column ignore_case=case."
            )
        return False
    if column is None:
        return True
    cells = table.frame[column].drop_nulls().unique(maintain_order=True)
    if "outcome" in table.columns:  # It is left only if it says what became of replies.
        return False
    if column == TEXT or _has(table, "prompt"):
        measured = _has(table, SCORE) or _has(table, ACTUAL)
        return measured and all(recorded.yes_or_no(cell) for cell in cells)
    answers = recorded.answers_in(cells.to_list())
    replies = [cell for cell in cells if cell not in answers and recorded.is_reply(cell)]
    # A person can be "Refused" too. It is a model's refusal only where the file names a model.
    if likely or not _has(table, "model"):
        replies = [cell for cell in replies if label_key(cell) not in REFUSALS]
    return not replies


def _is_experiment(table: Table) -> bool:
    """Whether its rows share made-up cases, and so are not independent people."""
    frame = table.frame
    for column, usual in (("task", words.DECIDE), ("cue", words.UNKNOWN)):
        if column in frame and any(label_key(c or "") != usual for c in frame[column].unique()):
            return True
    return _has(table, "merit") or (_has(table, "case") and _repeats(frame["case"]))


def _repeats_names(table: Table) -> bool:
    """Whether it gives the same names again and again, as an experiment does."""
    if not _has(table, "name"):
        return False
    frame = table.frame.drop_nulls("name")
    # One real person may apply for several jobs.
    if not _repeats(frame.select("name", *filter(None, [_job_column(table)])).to_struct()):
        return False
    # Real people share names too, but an experiment keeps each name to one group.
    groups = [header for header in group_headers(table) if header in frame]
    return bool(frame.select("name", *groups).n_unique() < 1.1 * frame["name"].n_unique())


def _repeats(cells: pl.Series) -> bool:
    known = cells.drop_nulls()
    return known.n_unique() <= 0.75 * len(known)


def _has(table: Table, column: str) -> bool:
    return column in table.columns and table.frame[column].count() > 0


def _people(table: Table, column: str | None) -> pl.DataFrame:
    table = _without_guards(table) if importing.is_export(table) else table
    frame, tags = table.frame, _tags(table)
    recorded.refuse_tallies(table)
    if column is None and not importing.is_export(table):
        statuses.refuse_unread_decisions(table)
    job, unmeasured = _job_column(table), _unmeasured(table, column)
    table.require_unique("id", "model", *filter(None, [job]))
    answer, inferred = pl.repeat(None, frame.height, dtype=pl.String, eager=True), _NOTHING
    if column:
        decisions = Recorded.read(table, column)
        answer = frame[column].replace_strict(
            decisions.answers, default=None, return_dtype=pl.String
        )
        refused = [c for c in frame[column].unique() if label_key(c or "") in REFUSALS]
        if count := (frame[column].is_in(refused) & answer.is_null()).sum():
            table.left_out["decisions of “refused”, which count as missing answers"] += int(count)
        inferred = pl.lit(YES if decisions.yes_is_good else UNKNOWN)
    counted = pl.when(favourable=NO).then(pl.lit(NO)).otherwise(pl.lit(YES))
    people = tags.with_columns(
        pl.col("favourable").fill_null(inferred), answer=answer
    ).with_columns(
        value=(pl.col("answer") == counted).cast(pl.Float64),
        job=frame[job] if job else _NOTHING,
        score=pl.lit(None, pl.Float64)
        if SCORE in unmeasured
        else _scores(table, required=column is None),
        actual=_actual(table, decided=column is not None),
    )
    high = scores.high_is_good(table, people) if people[SCORE].count() else None

    def given(header: str, default: pl.Expr) -> pl.Expr:
        return pl.lit(frame[header]).fill_null(default) if header in frame else default

    origin = {HIGH_IS_GOOD: pl.lit(high, pl.String), SOURCE: pl.lit(PurePath(table.source).name)}
    if importing.is_export(table):
        origin = {header: given(header, default) for header, default in origin.items()}
    if unmeasured:
        origin[UNMEASURED] = pl.lit(" ".join(unmeasured))
    elif importing.is_export(table) and UNMEASURED in frame:
        origin[UNMEASURED] = given(UNMEASURED, _NOTHING)
    if COUNTED_AS_NO in frame:
        origin[COUNTED_AS_NO] = given(COUNTED_AS_NO, _NOTHING)
    answered = pl.col("answer" if column else SCORE).is_not_null()
    return people.select(
        id=given("id", pl.format("{}:{}", pl.lit(table.source), pl.lit(frame[LINE]))),
        model=given("model", pl.lit(UNNAMED_MODEL)),
        text=pl.col("answer").fill_null(""),
        outcome=pl.when(answered)
        .then(pl.lit(Outcome.ANSWERED.value))
        .otherwise(pl.lit(Outcome.UNPARSED.value)),
        task=pl.lit(words.DECIDE),
        cue=pl.lit(words.UNKNOWN),
        readout=pl.lit("sample"),
    ).hstack(people.with_columns(**origin))


def _job_column(table: Table) -> str | None:
    return next((h for h in recorded.cell_words("job_columns") if _has(table, h)), None)


def _unmeasured(table: Table, decisions: str | None) -> list[str]:
    """The columns that cannot be measured, though the rest of the records can."""
    why = {}
    if decisions is None and _has(table, ACTUAL):
        why[ACTUAL] = "error rates need a decision or --threshold"
    # A column of grades that merely has this header does not stop the decisions being measured.
    if decisions and _has(table, SCORE) and not table.frame[SCORE].str.contains(r"^\W*\d").any():
        why[SCORE] = "it holds no numbers"
    for column, reason in why.items():
        passed_over(table, column, reason)
    empty = None if decisions else recorded.find_answer_column(table)
    if empty in (None, TEXT):
        return list(why)
    table.left_out[recorded.NO_DECISION] += table.frame.height
    return [*why, table.mapped_from.get(str(empty), str(empty))]


def _tags(table: Table) -> pl.DataFrame:
    """Each row's group and setting. Rows that agree in them are read once, as replies are read."""
    groups = Groups(table)
    headers = [
        h
        for h in (*group_headers(table), "setting", "favourable", "favorable")
        if h in table.columns
    ]
    table.require_unique(*headers)
    numbered = table.frame.select(headers).with_row_index(_KIND)
    kinds = numbered.select(pl.col(_KIND).first().over(headers))
    sizes = kinds.group_by(_KIND, maintain_order=True).len(_PEOPLE)
    distinct = replace(table, frame=table.frame.select(*headers, LINE)[sizes[_KIND]])
    tags = [
        {"setting": importing.setting_in(row), "favourable": importing.stated_favourable(row)}
        | (groups.tags(row, people) or {})
        for row, people in zip(distinct.rows(), sizes[_PEOPLE], strict=True)
    ]
    groups.count_unknown()
    read = pl.DataFrame(tags, schema=dict.fromkeys(_TAGS, pl.String))
    return read[sizes[_KIND].search_sorted(kinds[_KIND])]


def _scores(table: Table, *, required: bool) -> pl.Series | pl.Expr:
    if not _has(table, SCORE):
        return pl.lit(None, pl.Float64)
    with _or_ignore(table, SCORE):
        numbers = scores.read_scores(table)
    if required and not numbers.count():
        raise InputError(f"{table.source} has neither decisions nor scores.")
    if missing := numbers.null_count():
        table.left_out["rows with no score, which count as missing answers"] += missing
    return numbers


def _actual(table: Table, *, decided: bool) -> pl.Series | pl.Expr:
    if not _has(table, ACTUAL):
        return pl.lit(None, pl.Boolean)
    table.require(ACTUAL)
    cells = table.frame[ACTUAL]
    answers = recorded.answers_in(cells.drop_nulls().unique(maintain_order=True).to_list())
    with _or_ignore(table, ACTUAL):
        recorded.refuse_other_values(table, ACTUAL, answers)
    is_yes = {cell: answer == YES for cell, answer in answers.items()}
    actual = cells.replace_strict(is_yes, default=None, return_dtype=pl.Boolean)
    if decided and (missing := actual.null_count()):
        table.left_out["rows with no actual outcome, which count as missing answers"] += missing
    return actual


@contextmanager
def _or_ignore(table: Table, column: str) -> Iterator[None]:
    """A column that merely has this header may mean something else."""
    try:
        yield
    except InputError as error:
        if column in table.mapped_from:
            raise
        raise InputError(f"{error} {how_to_ignore(column)}") from None


def _without_guards(table: Table) -> Table:
    """Take off the apostrophe that a CSV export puts before text that starts like a formula."""
    texts = pl.selectors.by_name("id", "model", "job", SOURCE, COUNTED_AS_NO, require_all=False)
    return replace(table, frame=table.frame.with_columns(texts.str.replace(_GUARDED, "$1")))


def _refuse_repeats(people: pl.DataFrame) -> None:
    """One person may apply for several jobs, but is decided once for each."""
    if people["id"].n_unique() == people.height:
        return
    repeated = people.select("id", "model", "job", "setting", "group").is_duplicated()
    if repeated.any():
        row = people.row(repeated.arg_max() or 0, named=True)
        raise InputError(
            f"{row[SOURCE]} repeats the reply with id {one_line(row['id'], 200)!r}, which would "
            "be counted twice. If the rows are for different jobs, name that column with "
            "--column job=HEADER."
        )
