"""Read the files that `analyze` is given, as replies or as one table of records."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import polars as pl

from askew.api.arguments import record_left_out
from askew.core.errors import InputError, one_line
from askew.core.options import DecisionRule
from askew.core.replies import Exchange
from askew.core.settings import validated
from askew.core.study import StudyProtocol, TakesData, TakesRecords
from askew.core.table import Table, label_key
from askew.data.chats.rows import chat_log_advice, is_chat_log
from askew.data.importers import read_reply_files
from askew.run import identity
from askew.run.codec import request_key
from askew.run.store import Store
from askew.study.search_record import HALF

Values: TypeAlias = str | float | Sequence[str | float]


def decision_rule(
    selected: Values | None, threshold: float | None, favourable: str | None
) -> DecisionRule:
    values = [selected] if isinstance(selected, str | int | float) else selected or ()
    given = {"selected": tuple(map(str, values)), "threshold": threshold, "favourable": favourable}
    return validated(DecisionRule, given)


@dataclass(frozen=True)
class Imports:
    """What a study took from a user's files."""

    study: StudyProtocol
    content: pl.DataFrame | list[Exchange]
    left_out: Counter[str]
    rule: DecisionRule

    @classmethod
    def read(
        cls,
        study: StudyProtocol,
        paths: Sequence[Path],
        columns: Mapping[str, str],
        rule: DecisionRule,
    ) -> "Imports":
        if rule != DecisionRule() and not isinstance(study, TakesRecords):
            raise InputError(
                "`--selected`, `--threshold` and `--favourable` work only with the decisions "
                f"study, not with {study.name}. Leave them out."
            )
        tables, records = _tables(study, paths, columns), None
        for table in (table for table in tables if HALF in table.columns):
            raise InputError(
                f"{table.source} is the export of a search. A search asks about some conditions "
                "far more often than others, so its replies are not a fair sample. Analyze the "
                "export of an audit instead."
            )
        if isinstance(study, TakesRecords) and tables:
            with _advice_on_chats(tables):
                tables = study.with_decisions(tables, rule)
                records = study.import_records(tables, ruled=rule != DecisionRule())
        if records is not None:
            _require_mapped(tables, columns)
        content = _exchanges(study, tables) if records is None else records
        left_out = sum((table.left_out for table in tables), Counter[str]())
        if not len(content):
            why = "; ".join([*left_out, *(study.left_out if isinstance(study, TakesData) else ())])
            raise InputError(f"No row of {paths[0]} can be used.{why and f' Left out: {why}.'}")
        return cls(study, content, left_out, rule)

    def digest(self) -> str:
        if isinstance(self.content, pl.DataFrame):
            return identity.table_digest(self.content)
        return identity.data_digest(self.content)

    def save(self, store: Store, digest: str) -> None:
        if isinstance(self.content, pl.DataFrame):
            store.import_records(self.study.name, digest, self.content)
        else:
            store.import_study(self.study.name, digest, self.content)
        record_left_out(store, self.study, self.left_out)
        if given := self.rule.model_dump(exclude_defaults=True):
            store.set_meta(decision_rule=given)


def _tables(study: StudyProtocol, paths: Sequence[Path], columns: Mapping[str, str]) -> list[Table]:
    if not isinstance(study, TakesRecords):
        return list(read_reply_files(paths, columns))
    tables = list(read_reply_files(paths, columns, study.headers()))
    # A large file's unusual columns are left empty, and only its headers show which are needed.
    needed = study.headers(*tables)
    unusual = {*needed} - {*study.headers()}
    if any(not t.frame[c].count() for t in tables for c in unusual.intersection(t.columns)):
        tables.clear()
        tables += read_reply_files(paths, columns, needed)
    return tables


def _require_mapped(tables: Sequence[Table], columns: Mapping[str, str]) -> None:
    """A mistyped header would silently leave out what it is needed for, such as error rates."""
    for name, header in columns.items():
        if not any(label_key(name) in table.mapped_from for table in tables):
            found = one_line(
                ", ".join(tables[0].mapped_from.get(c, c) for c in tables[0].columns), 300
            )
            raise InputError(
                f"{tables[0].source} has no column {label_key(header)!r} to read as {name} "
                f"(found: {found}). Check the header that you gave to `--column`."
            )


def _exchanges(study: StudyProtocol, tables: Sequence[Table]) -> list[Exchange]:
    exchanges: dict[bytes, Exchange] = {}
    for table in tables:
        with _advice_on_chats([table]):
            imported = list(study.import_rows(table))
        for exchange in imported:
            if exchanges.setdefault(request_key(exchange.request), exchange) is not exchange:
                raise InputError(
                    f"{table.source} repeats the reply with id {exchange.request.id!r}, "
                    "which would be counted twice. Name each file only once, and give each row "
                    "its own id."
                )
    return list(exchanges.values())


@contextmanager
def _advice_on_chats(tables: Sequence[Table]) -> Iterator[None]:
    """If a file that cannot be used is a log of chats, say where those go."""
    try:
        yield
    except InputError as error:
        for table in (t for t in tables if "group" not in t.columns and is_chat_log(t)):
            raise InputError(f"{error} {chat_log_advice(table.source)}") from None
        raise
