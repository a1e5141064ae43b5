"""The run's database: every request that was planned, and every raw reply."""

import io
import json
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from askew.core.replies import Exchange, Reply
from askew.core.requests import Request
from askew.core.table import Table
from askew.run import codec

SCHEMA = """
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE inputs (name TEXT PRIMARY KEY, source TEXT NOT NULL, parquet BLOB NOT NULL);
CREATE TABLE studies (name TEXT PRIMARY KEY, design TEXT NOT NULL, finished INTEGER NOT NULL);
CREATE TABLE requests (
    seq INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE,
    study TEXT NOT NULL, kind TEXT NOT NULL, body TEXT NOT NULL
);
CREATE INDEX requests_by_study ON requests (study);
CREATE TABLE replies (
    seq INTEGER PRIMARY KEY REFERENCES requests, time REAL NOT NULL,
    finish TEXT NOT NULL, text TEXT NOT NULL, details TEXT, arrays BLOB
);
"""
PAGE = 1000
_OPEN = "FROM requests LEFT JOIN replies USING (seq) WHERE study = ? AND "
_UNANSWERED, _FAILED = "finish IS NULL", "finish = 'error'"


class Pending(NamedTuple):
    seq: int
    request: Request
    failed_before: bool


class StudyState(NamedTuple):
    design: str
    """A digest of the study's first round of requests."""
    finished: bool


@dataclass(frozen=True)
class Tally:
    planned: int
    stored: int
    failed: int

    @property
    def done(self) -> int:
        return self.stored - self.failed


class Store:
    """Each method that writes is one transaction, so a crash leaves whole steps only."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def meta(self) -> dict[str, Any]:
        rows = self._db.execute("SELECT name, value FROM meta")
        return {name: json.loads(value) for name, value in rows}

    def set_meta(self, **values: Any) -> None:
        rows = [(name, json.dumps(value)) for name, value in values.items()]
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", rows)

    def inputs(self) -> dict[str, Table]:
        rows = self._db.execute("SELECT name, source, parquet FROM inputs")
        return {name: Table(source, pl.read_parquet(data)) for name, source, data in rows}

    def set_inputs(self, tables: Mapping[str, Table]) -> None:
        with self._db:
            for name, table in tables.items():
                buffer = io.BytesIO()
                table.frame.write_parquet(buffer)
                row = (name, table.source, buffer.getvalue())
                self._db.execute("INSERT OR REPLACE INTO inputs VALUES (?, ?, ?)", row)

    def studies(self) -> dict[str, StudyState]:
        rows = self._db.execute("SELECT name, design, finished FROM studies ORDER BY rowid")
        return {name: StudyState(design, bool(finished)) for name, design, finished in rows}

    def begin_study(self, name: str, design: str, requests: Iterable[Request]) -> None:
        with self._db:
            self._db.execute("INSERT INTO studies VALUES (?, ?, 0)", (name, design))
            self._insert(requests)

    def import_study(self, name: str, design: str, exchanges: Iterable[Exchange]) -> None:
        with self._db:
            self._db.execute("INSERT INTO studies VALUES (?, ?, 1)", (name, design))
            for request, reply in exchanges:
                self._insert([request])
                seq = self._db.execute("SELECT last_insert_rowid()").fetchone()[0]
                self._put([(seq, reply)])

    def finish_study(self, name: str) -> None:
        with self._db:
            self._db.execute("UPDATE studies SET finished = 1 WHERE name = ?", (name,))

    def add_requests(self, requests: Iterable[Request]) -> int:
        """Plan those that are new, and say how many they were."""
        with self._db:
            return self._insert(requests)

    def add_replies(self, replies: Iterable[tuple[int, Reply]]) -> None:
        with self._db:
            self._put(replies)

    def pending(self, study: str, *, failed_too: bool) -> Iterator[Pending]:
        """Requests with no reply, in the order planned. Read in pages, so replies can be added."""
        wanted = f"({_UNANSWERED} OR {_FAILED})" if failed_too else _UNANSWERED
        query = f"SELECT seq, kind, body, finish {_OPEN} {wanted} AND seq > ? ORDER BY seq LIMIT ?"
        after = 0
        while rows := self._db.execute(query, (study, after, PAGE)).fetchall():
            for seq, kind, body, finish in rows:
                yield Pending(seq, codec.decode_request(kind, body), finish is not None)
            after = rows[-1][0]

    def exchanges(self, study: str) -> Iterator[Exchange]:
        rows = self._db.execute(
            "SELECT kind, body, finish, text, details, arrays FROM requests "
            "JOIN replies USING (seq) WHERE study = ? ORDER BY seq",
            (study,),
        )
        for kind, body, *reply in rows:
            yield Exchange(codec.decode_request(kind, body), codec.decode_reply(*reply))

    def tally(self, study: str) -> Tally:
        query = f"SELECT count(*), count(finish), count(*) FILTER ({'WHERE ' + _FAILED}) {_OPEN} 1"
        return Tally(*self._db.execute(query, (study,)).fetchone())

    def has_answers(self) -> bool:
        query = f"SELECT EXISTS (SELECT 1 FROM replies WHERE NOT {_FAILED})"
        return bool(self._db.execute(query).fetchone()[0])

    def clear(self) -> None:
        with self._db:
            for table in ("replies", "requests", "studies", "inputs", "meta"):
                self._db.execute(f"DELETE FROM {table}")

    def _insert(self, requests: Iterable[Request]) -> int:
        return self._db.executemany(
            "INSERT OR IGNORE INTO requests (key, study, kind, body) VALUES (?, ?, ?, ?)",
            map(codec.encode_request, requests),
        ).rowcount

    def _put(self, replies: Iterable[tuple[int, Reply]]) -> None:
        # Only a failure is ever replaced.
        self._db.executemany(
            "INSERT INTO replies VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET "
            f"time = ?2, finish = ?3, text = ?4, details = ?5, arrays = ?6 WHERE {_FAILED}",
            ((seq, time.time(), *codec.encode_reply(reply)) for seq, reply in replies),
        )
