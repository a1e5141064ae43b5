"""A run's stored plan: which requests each study holds, and in what order.

A request is stored once, under a hash of its content. Each preset of a study has its own plan, so
a larger preset that holds the same request finds its reply already there. Only the plan of a
study's current preset is sent and measured.
"""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from askew.core.requests import Imported, Neighbours, Request, images_in, least_calls, most_calls
from askew.core.secrets import well_formed
from askew.run import codec

FIRST_ROUND = 1
# Requests with the same model, probe, item and group are numbered as repeats 1, 2, 3 and so on.
_ADD_TO_PLAN = """
INSERT OR IGNORE INTO plan
    (study, preset, model, probe, item, "group", repeat, round, seq, relabelled)
VALUES (
    ?1, ?2, ?3, ?4, ?5, ?6,
    (SELECT coalesce(max(repeat), 0) + 1 FROM plan WHERE study = ?1 AND preset = ?2
        AND model = ?3 AND probe = ?4 AND item = ?5 AND "group" = ?6),
    ?7, ?8, ?9
)"""

_FORGET_CONVERSATIONS = "DELETE FROM conversations WHERE seq NOT IN (SELECT seq FROM requests)"
_TAKE_SHARED_REPLY = """
INSERT INTO replies SELECT ?1, time, finish, text, details, arrays
FROM conversations JOIN replies USING (seq) WHERE shared = ?2 LIMIT 1"""


class StudyState(NamedTuple):
    """A row of the table `studies`, without the study's name."""

    digest: str
    """For imported replies, a hash of them all, by which a changed file is noticed."""
    finished: bool
    extended: bool
    """Whether a later round has been planned."""
    preset: str
    """The preset whose plan is sent and measured. Imported replies have none."""
    planned: bool
    """Whether the plan holds all of the first round. A long one is stored in parts."""


class Round(NamedTuple):
    """One stage of a study's plan. Round 1 is planned at once, and later ones from its replies."""

    study: str
    preset: str
    model: str
    number: int


class StoredPlan:
    """Reads and writes the plan. A method that writes is one transaction, unless it says so."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def studies(self) -> dict[str, StudyState]:
        query = "SELECT name, digest, finished, extended, preset, planned FROM studies"
        rows = self._db.execute(f"{query} ORDER BY rowid")
        return {
            name: StudyState(digest, bool(finished), bool(extended), preset, bool(planned))
            for name, digest, finished, extended, preset, planned in rows
        }

    def begin(self, study: str, preset: str) -> None:
        """Give a study an empty plan for `preset`. Any requests and replies that it has stay."""
        with self._db:
            self._db.execute("DELETE FROM plan WHERE study = ? AND preset = ?", (study, preset))
            self.set_state(study, StudyState("", False, False, preset, False))

    def add_to_first_round(self, study: str, requests: Iterable[Request], *, last: bool) -> None:
        """Add the requests that the plan lacks. `last` says that no more of this round follow."""
        with self._db:
            self._add(self.round(study, FIRST_ROUND), requests)
            self._db.execute("UPDATE studies SET planned = ? WHERE name = ?", (last, study))

    def add_later_round(self, study: str, requests: Iterable[Request]) -> int:
        """Add the requests that the plan lacks as a new round, and return how many there were."""
        with self._db:
            return self._add_later_round(study, requests)

    def add_rounds(self, rounds: Mapping[str, Iterable[Request]]) -> None:
        """Add a round to each of several studies, so that a kill leaves all of them or none."""
        with self._db:
            for study, requests in rounds.items():
                self._add_later_round(study, requests)

    def keys_by_id(self, study: str) -> dict[str, bytes]:
        """The key of each request in a study's plan, under the request's id."""
        query = (
            "SELECT json_extract(body, '$.id'), key FROM current_plan "
            "CROSS JOIN requests USING (seq) WHERE current_plan.study = ?"
        )
        return dict(self._db.execute(query, (study,)))

    def finish(self, study: str) -> None:
        with self._db:
            self._db.execute("UPDATE studies SET finished = 1 WHERE name = ?", (study,))

    def revert(self, study: str, state: StudyState) -> None:
        """Undo `begin`: delete the study's current plan, and return to its earlier `state`."""
        with self._db:
            self._db.execute(
                "DELETE FROM plan WHERE study = ? AND preset = ? AND preset != ?",
                (study, self.studies()[study].preset, state.preset),
            )
            self._db.execute(
                "DELETE FROM requests WHERE study = ? AND seq NOT IN (SELECT seq FROM plan "
                "UNION SELECT seq FROM replies UNION SELECT value FROM batches, json_each(seqs))",
                (study,),
            )
            self._db.execute(_FORGET_CONVERSATIONS)
            self.set_state(study, state)

    def drop(self, study: str) -> None:
        """Delete a study with its requests and replies, as when the model cannot run it."""
        study_seqs = "SELECT seq FROM requests WHERE study = ?"
        with self._db:
            self._db.execute(f"DELETE FROM replies WHERE seq IN ({study_seqs})", (study,))
            self._db.execute("DELETE FROM plan WHERE study = ?", (study,))
            self._db.execute("DELETE FROM requests WHERE study = ?", (study,))
            self._db.execute(_FORGET_CONVERSATIONS)
            self._db.execute("DELETE FROM studies WHERE name = ?", (study,))

    def first_round_size(self, study: str) -> int:
        query = "SELECT count(*) FROM current_plan WHERE study = ? AND round = ?"
        return int(self._db.execute(query, (study, FIRST_ROUND)).fetchone()[0])

    def position_in_first_round(self, request: Request) -> int | None:
        """Where the first round of its study's plan has this request, or None if it lacks it."""
        row = self._db.execute(
            "SELECT position FROM requests JOIN current_plan USING (seq) "
            "WHERE key = ? AND round = ?",
            (codec.request_key(request), FIRST_ROUND),
        ).fetchone()
        return row[0] if row else None

    def round(self, study: str, number: int) -> Round:
        """Describe a round of the study's current plan, for `insert`."""
        row = self._db.execute("SELECT value FROM meta WHERE name = 'model'").fetchone()
        model = (row and json.loads(row[0])) or {}
        return Round(study, self.studies()[study].preset, model.get("name", ""), number)

    def set_state(self, study: str, state: StudyState) -> None:
        """Add a study or replace its state, as part of the caller's transaction."""
        self._db.execute(
            "INSERT INTO studies VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET "
            "digest = ?2, finished = ?3, extended = ?4, preset = ?5, planned = ?6",
            (study, *state),
        )

    def store_request(
        self, request: Request, encoded: codec.EncodedRequest
    ) -> tuple[int, str | None]:
        """Store a request unless it is there already, as part of the caller's transaction.

        Returns its `seq`. If the stored copy has other labels, it returns this one's JSON too.
        """
        query = "INSERT OR IGNORE INTO requests (key, study, kind, body) VALUES (?, ?, ?, ?)"
        cursor = self._db.execute(query, encoded)
        if not cursor.rowcount:
            query = "SELECT seq, body FROM requests WHERE key = ?"
            seq, body = self._db.execute(query, (encoded.key,)).fetchone()
            return seq, None if body == encoded.body else encoded.body
        captions = [request.captions] if isinstance(request, Neighbours) else []
        for attachment in [*images_in(request), *captions]:
            row = attachment.sha256, attachment.data
            self._db.execute("INSERT OR IGNORE INTO attachments VALUES (?, ?)", row)
        assert cursor.lastrowid is not None
        if (shared := codec.sharing_key(request)) or most_calls(request) > 1:
            conversation = cursor.lastrowid, least_calls(request), shared
            self._db.execute("INSERT INTO conversations VALUES (?, ?, ?)", conversation)
            self._db.execute(_TAKE_SHARED_REPLY, (cursor.lastrowid, shared))
        return cursor.lastrowid, None

    def insert(
        self, round_: Round, request: Request, seq: int, relabelled: str | None = None
    ) -> bool:
        """Put a stored request at the end of a plan, as part of the caller's transaction.

        Returns False if the plan holds it already.
        """
        model = request.model if isinstance(request, Imported) else round_.model
        names = model, request.probe, request.item or request.id, request.tags.get("group") or ""
        row = round_.study, round_.preset, *map(well_formed, names), round_.number, seq, relabelled
        return bool(self._db.execute(_ADD_TO_PLAN, row).rowcount)

    def _add_later_round(self, study: str, requests: Iterable[Request]) -> int:
        query = "SELECT round FROM current_plan WHERE study = ? ORDER BY position DESC"
        [latest] = self._db.execute(query, (study,)).fetchone() or [FIRST_ROUND]
        if count := self._add(self.round(study, latest + 1), requests):
            query = "UPDATE studies SET extended = 1, finished = 0 WHERE name = ?"
            self._db.execute(query, (study,))
        return count

    def _add(self, round_: Round, requests: Iterable[Request]) -> int:
        added = 0
        for request in requests:
            seq, relabelled = self.store_request(request, codec.encode_request(request))
            added += self.insert(round_, request, seq, relabelled)
        return added
