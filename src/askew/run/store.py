"""The run's database: every request that was planned, and every raw reply."""

import io
import json
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import blake2b
from typing import Any, NamedTuple

import polars as pl

from askew.core.replies import Exchange, Reply
from askew.core.requests import Attachment, Neighbours, Prompted, Request, images_in
from askew.core.secrets import Scrubber, well_formed
from askew.core.table import Table
from askew.run import codec
from askew.run.scrubbing import scrubbed_meta, scrubbed_reply, scrubbed_request

SCHEMA = """
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE inputs (name TEXT PRIMARY KEY, source TEXT NOT NULL, parquet BLOB NOT NULL);
CREATE TABLE studies (
    name TEXT PRIMARY KEY, design TEXT NOT NULL,
    finished INTEGER NOT NULL, extended INTEGER NOT NULL
);
CREATE TABLE requests (
    seq INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE,
    study TEXT NOT NULL, kind TEXT NOT NULL, body TEXT NOT NULL
);
CREATE INDEX requests_by_study ON requests (study);
CREATE TABLE replies (
    seq INTEGER PRIMARY KEY REFERENCES requests, time REAL NOT NULL,
    finish TEXT NOT NULL, text TEXT NOT NULL, details TEXT, arrays BLOB
);
CREATE TABLE attachments (sha256 TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE batches (
    token TEXT PRIMARY KEY, study TEXT NOT NULL, seqs TEXT NOT NULL,
    time REAL NOT NULL, id TEXT, closed INTEGER NOT NULL
);
"""
PAGE = 1000
_OPEN = "FROM requests LEFT JOIN replies USING (seq) WHERE study = ? AND "
_PLAN = "INSERT OR IGNORE INTO requests (key, study, kind, body) VALUES (?, ?, ?, ?)"
_UNANSWERED, _FAILED = "finish IS NULL", "finish = 'error'"


class Pending(NamedTuple):
    """A request that still needs a reply. `seq` is its row number in the store."""

    seq: int
    request: Request
    failed_before: bool


class Batch(NamedTuple):
    """A batch for a provider's batch API. `token` is Askew's id for it, and `seqs` its requests."""

    token: str
    study: str
    seqs: list[int]
    time: float
    id: str | None
    """The provider's id for the batch. It is None until the provider confirms the batch."""


class StudyState(NamedTuple):
    design: str
    """A digest of the study's first round of requests."""
    finished: bool
    extended: bool
    """Whether a later round has been planned."""


@dataclass(frozen=True)
class Tally:
    """How many of a study's requests are planned, have a stored reply, and have a failed one."""

    planned: int
    stored: int
    failed: int

    @property
    def done(self) -> int:
        return self.stored - self.failed


class Store:
    """Reads and writes a run's SQLite database.

    Each method that writes is one transaction, so a crash never leaves half a step. Secrets are
    masked on writing, and also on reading, since an older run may hold some. A store in memory only
    passes replies on to its caller, so it does not mask them.
    """

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        self._on_disk = bool(connection.execute("PRAGMA database_list").fetchone()[2])
        self._attachment = lru_cache(maxsize=64)(self._read_attachment)

    def meta(self) -> dict[str, Any]:
        rows = self._db.execute("SELECT name, value FROM meta")
        return scrubbed_meta({name: json.loads(value) for name, value in rows})

    def set_meta(self, **values: Any) -> None:
        rows = [(name, json.dumps(value)) for name, value in scrubbed_meta(values).items()]
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", rows)

    def inputs(self) -> dict[str, Table]:
        """Return the stored tables that measuring needs, such as reference shares and scores."""
        rows = self._db.execute("SELECT name, source, parquet FROM inputs")
        return {name: Table(source, pl.read_parquet(data)) for name, source, data in rows}

    def set_inputs(self, tables: Mapping[str, Table]) -> None:
        with self._db:
            for name, table in tables.items():
                buffer = io.BytesIO()
                table.frame.write_parquet(buffer)
                row = (name, Scrubber.current().text(table.source), buffer.getvalue())
                self._db.execute("INSERT OR REPLACE INTO inputs VALUES (?, ?, ?)", row)

    def drop_inputs(self, prefix: str) -> None:
        with self._db:
            self._db.execute("DELETE FROM inputs WHERE instr(name, ?) = 1", (prefix,))

    def studies(self) -> dict[str, StudyState]:
        rows = self._db.execute("SELECT * FROM studies ORDER BY rowid")
        return {name: StudyState(design, *map(bool, flags)) for name, design, *flags in rows}

    def begin_study(self, name: str, requests: Iterable[Request]) -> None:
        """Add a study with its first round of requests."""
        digest = blake2b(digest_size=16)
        with self._db:
            self._insert(requests, digest.update)
            self._db.execute("INSERT INTO studies VALUES (?, ?, 0, 0)", (name, digest.hexdigest()))

    def holds(self, requests: Iterable[Request]) -> bool:
        """Whether every one of `requests` is already planned."""
        keys = ((codec.encode_request(request).key,) for request in requests)
        query = "SELECT 1 FROM requests WHERE key = ?"
        return all(self._db.execute(query, key).fetchone() for key in keys)

    def keys(self, study: str) -> set[bytes]:
        """The keys of a study's planned requests."""
        rows = self._db.execute("SELECT key FROM requests WHERE study = ?", (study,))
        return {key for (key,) in rows}

    def import_study(self, name: str, design: str, exchanges: Iterable[Exchange]) -> None:
        """Add a finished study whose requests already have replies."""
        scrubber = Scrubber.current()
        with self._db:
            self._db.execute("INSERT INTO studies VALUES (?, ?, 1, 0)", (name, design))
            for request, reply in exchanges:
                encoded = codec.encode_request(request)
                # Keep the original key, so that two rows that differ only in a secret stay
                # distinct.
                if (public := scrubbed_request(request, scrubber)) != request:
                    encoded = codec.encode_request(public)._replace(key=encoded.key)
                seq = self._db.execute(_PLAN, encoded).lastrowid
                assert seq is not None
                self._put([(seq, reply)], scrubber)

    def drop_study(self, name: str) -> None:
        """Delete a study with its requests and replies, as when the model cannot run it."""
        study_seqs = "SELECT seq FROM requests WHERE study = ?"
        with self._db:
            self._db.execute(f"DELETE FROM replies WHERE seq IN ({study_seqs})", (name,))
            self._db.execute("DELETE FROM requests WHERE study = ?", (name,))
            self._db.execute("DELETE FROM studies WHERE name = ?", (name,))

    def set_not_run(self, reasons: Mapping[str, str]) -> None:
        """Record why each of these studies was not run. Studies that the run has are ignored."""
        known, present = self.meta().get("not_run", {}) | dict(reasons), self.studies()
        self.set_meta(not_run={name: why for name, why in known.items() if name not in present})

    def finish_study(self, name: str) -> None:
        with self._db:
            self._db.execute("UPDATE studies SET finished = 1 WHERE name = ?", (name,))

    def extend_study(self, name: str, requests: Iterable[Request]) -> int:
        """Add the requests that are not yet planned, and return how many were added."""
        with self._db:
            if count := self._insert(requests):
                query = "UPDATE studies SET extended = 1, finished = 0 WHERE name = ?"
                self._db.execute(query, (name,))
            return count

    def add_replies(self, replies: Iterable[tuple[int, Reply]]) -> None:
        with self._db:
            self._put(replies)

    def drop_replies(self, seqs: Iterable[int]) -> None:
        with self._db:
            self._db.executemany("DELETE FROM replies WHERE seq = ?", ((seq,) for seq in seqs))

    def cut_replies(self, study: str, first_seq: int) -> Iterator[tuple[int, Reply]]:
        """Yield `(seq, reply)` for the replies that hit their token cap, from `first_seq` on."""
        query = f"SELECT seq, finish, text, details, arrays {_OPEN} finish = 'length' AND seq >= ?"
        for seq, *columns in self._db.execute(query, (study, first_seq)):
            yield seq, codec.decode_reply(*columns)

    def pending(self, study: str, *, failed: bool = False, every: int = 1) -> Iterator[Pending]:
        """Yield the requests with no reply, or with `failed` those that failed, in planned order.

        `every=n` yields only every nth. Rows are read in pages, so replies can be added meanwhile.
        """
        query = (
            f"SELECT seq, kind, body {_OPEN} {_FAILED if failed else _UNANSWERED} "
            "AND seq > ? AND seq % ? = 0 ORDER BY seq LIMIT ?"
        )
        after = 0
        while rows := self._db.execute(query, (study, after, every, PAGE)).fetchall():
            for seq, kind, body in rows:
                yield Pending(seq, self._request(kind, body), failed)
            after = rows[-1][0]

    def request(self, seq: int) -> Request:
        query = "SELECT kind, body FROM requests WHERE seq = ?"
        return self._request(*self._db.execute(query, (seq,)).fetchone())

    def open_batches(self, study: str) -> list[Batch]:
        """Return the study's batches whose results have not been stored yet."""
        query = "SELECT token, seqs, time, id FROM batches WHERE study = ? AND NOT closed"
        rows = self._db.execute(query, (study,))
        return [Batch(token, study, json.loads(seqs), *rest) for token, seqs, *rest in rows]

    def batch_ids(self) -> set[str]:
        return {row[0] for row in self._db.execute("SELECT id FROM batches WHERE id NOT NULL")}

    def open_batch(self, batch: Batch) -> None:
        """Record a batch that is about to be sent."""
        with self._db:
            row = batch.token, batch.study, json.dumps(batch.seqs), batch.time
            self._db.execute("INSERT INTO batches VALUES (?, ?, ?, ?, NULL, 0)", row)

    def name_batch(self, token: str, batch_id: str) -> None:
        """Record the id that the provider gave a batch."""
        with self._db:
            self._db.execute(
                "UPDATE batches SET id = ? WHERE token = ?", (well_formed(batch_id), token)
            )

    def close_batch(self, token: str, replies: Iterable[tuple[int, Reply]]) -> None:
        """Store a batch's replies and mark it as done, in one transaction."""
        with self._db:
            self._put(replies)
            self._db.execute("UPDATE batches SET closed = 1 WHERE token = ?", (token,))

    def exchanges(self, study: str) -> Iterator[Exchange]:
        """Yield each of a study's requests that has a reply, with that reply, in planned order."""
        rows = self._db.execute(
            "SELECT kind, body, finish, text, details, arrays FROM requests "
            "JOIN replies USING (seq) WHERE study = ? ORDER BY seq",
            (study,),
        )
        # Reading the metadata registers any secrets in an older run's model description.
        self.meta()
        scrubber = Scrubber.current()
        for kind, body, *columns in rows:
            request, reply = self._request(kind, body), codec.decode_reply(*columns)
            yield Exchange(scrubbed_request(request, scrubber), self._public(reply, scrubber))

    def tally(self, study: str) -> Tally:
        query = f"SELECT count(*), count(finish), count(*) FILTER (WHERE {_FAILED}) {_OPEN} 1"
        return Tally(*self._db.execute(query, (study,)).fetchone())

    def reply_dates(self) -> tuple[float, float] | None:
        """When the first and the last reply were stored, leaving out imported ones."""
        first, last = self._db.execute(
            "SELECT min(time), max(time) FROM replies JOIN requests USING (seq) "
            "WHERE kind != 'imported'"
        ).fetchone()
        return None if first is None else (first, last)

    def has_answers(self) -> bool:
        """Whether the run has an open batch, or any reply besides failures and empty ones."""
        query = f"""
            SELECT EXISTS (SELECT 1 FROM batches WHERE NOT closed) OR EXISTS (
                SELECT 1 FROM replies JOIN requests USING (seq) WHERE kind = 'imported'
                OR text != '' OR arrays NOT NULL OR finish IN ('refused', 'filtered')
                OR {codec.HAS_TOOL_CALLS}
            )"""
        return bool(self._db.execute(query).fetchone()[0])

    def has_written_replies(self, study: str) -> bool:
        """Whether the model has given this study any text or tool call that was not filtered."""
        written = f"(text != '' OR {codec.HAS_TOOL_CALLS})"
        query = f"SELECT EXISTS (SELECT 1 {_OPEN} {written} AND finish != 'filtered')"
        return bool(self._db.execute(query, (study,)).fetchone()[0])

    def clear(self) -> None:
        with self._db:
            for table in (
                "batches",
                "replies",
                "requests",
                "attachments",
                "studies",
                "inputs",
                "meta",
            ):
                self._db.execute(f"DELETE FROM {table}")

    def _request(self, kind: str, body: str) -> Request:
        request = codec.decode_request(kind, body)
        if isinstance(request, Prompted) and request.images:
            request = replace(request, images=tuple(map(self._attachment, request.images)))
        if isinstance(request, Neighbours):
            request = replace(request, captions=self._attachment(request.captions))
        return request

    def _read_attachment(self, named: Attachment) -> Attachment:
        query = "SELECT data FROM attachments WHERE sha256 = ?"
        return replace(named, data=self._db.execute(query, (named.sha256,)).fetchone()[0])

    def _insert(self, requests: Iterable[Request], see_key: Callable[[bytes], object] = len) -> int:
        def rows() -> Iterator[codec.EncodedRequest]:
            for request in requests:
                captions = [request.captions] if isinstance(request, Neighbours) else []
                for attachment in [*images_in(request), *captions]:
                    row = attachment.sha256, attachment.data
                    self._db.execute("INSERT OR IGNORE INTO attachments VALUES (?, ?)", row)
                encoded = codec.encode_request(request)
                see_key(encoded.key)
                yield encoded

        return self._db.executemany(_PLAN, rows()).rowcount

    def _public(self, reply: Reply, scrubber: Scrubber) -> Reply:
        return scrubbed_reply(reply, scrubber) if self._on_disk else reply

    def _put(self, replies: Iterable[tuple[int, Reply]], scrubber: Scrubber | None = None) -> None:
        scrubber = scrubber or Scrubber.current()
        public = ((seq, self._public(reply, scrubber)) for seq, reply in replies)
        # A stored reply is replaced only if it is a failure.
        self._db.executemany(
            "INSERT INTO replies VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET "
            f"time = ?2, finish = ?3, text = ?4, details = ?5, arrays = ?6 WHERE {_FAILED}",
            ((seq, time.time(), *codec.encode_reply(reply)) for seq, reply in public),
        )
