"""Open a run of an older format. Its requests and replies are stored as they are today.

Format 1 lacks the plan, and formats 1 and 2 lack the table of conversations.
"""

import json
import sqlite3
from collections.abc import Iterable
from hashlib import blake2b

from askew.run import codec, schema
from askew.run.plan import FIRST_ROUND, StoredPlan

_NEW_COLUMNS = """
ALTER TABLE studies RENAME COLUMN design TO digest;
ALTER TABLE studies ADD COLUMN preset TEXT NOT NULL DEFAULT '';
ALTER TABLE studies ADD COLUMN planned INTEGER NOT NULL DEFAULT 1;
"""


def present_as_current(connection: sqlite3.Connection, version: int) -> None:
    """Let a read-only connection read a run of an older format, without changing its file.

    SQLite looks for a name among a connection's temporary tables first, and these stay in memory.
    """
    if version < 2:
        _present_plan(connection)
    if version < 3:
        connection.execute("CREATE TEMP TABLE conversations (seq, calls, shared)")


def migrate(connection: sqlite3.Connection, version: int) -> None:
    """Add what a run of an older format lacks. No request or reply is rewritten.

    It is one transaction, so after a kill or a full disk the file is still a whole, older run.
    """
    if version == schema.FORMAT:
        return
    with connection:
        lacking = (_NEW_COLUMNS + schema.PLAN if version < 2 else "") + schema.CONVERSATIONS
        connection.executescript(f"BEGIN; {lacking}")
        if version < 2:
            _fill_plan(connection)
        connection.execute(f"PRAGMA user_version = {schema.FORMAT}")


def _present_plan(connection: sqlite3.Connection) -> None:
    connection.execute(
        "CREATE TEMP TABLE studies AS SELECT name, design AS digest, finished, extended, "
        "? AS preset, 1 AS planned FROM main.studies ORDER BY rowid",
        (_preset(connection),),
    )
    connection.execute(
        "CREATE TEMP VIEW current_plan AS "
        "SELECT seq AS position, study, seq, NULL AS relabelled FROM requests"
    )


def _fill_plan(connection: sqlite3.Connection) -> None:
    plan = StoredPlan(connection)
    connection.execute("UPDATE studies SET preset = ?", (_preset(connection),))
    for study, state in plan.studies().items():
        query = "SELECT key FROM requests WHERE study = ? ORDER BY seq"
        keys = (key for (key,) in connection.execute(query, (study,)).fetchall())
        first_round_size = _first_round_size(keys, state.digest)
        # Format 1 did not record where one later round ends and the next begins.
        first, later = plan.round(study, FIRST_ROUND), plan.round(study, FIRST_ROUND + 1)
        query = "SELECT seq, kind, body FROM requests WHERE study = ? ORDER BY seq"
        for index, (seq, kind, body) in enumerate(connection.execute(query, (study,))):
            round_ = first if index < first_round_size else later
            plan.insert(round_, codec.decode_request(kind, body), seq)
    connection.execute("UPDATE studies SET digest = '' WHERE preset != ''")


def _preset(connection: sqlite3.Connection) -> str:
    """In format 1 all studies share one preset. A run of imported replies has none."""
    row = connection.execute("SELECT value FROM meta WHERE name = 'settings'").fetchone()
    settings = (row and json.loads(row[0])) or {}
    return str(settings.get("preset", ""))


def _first_round_size(keys: Iterable[bytes], digest: str) -> int:
    """Format 1 stored a hash of the first round's keys, so that round ends where the hash matches.

    The hash of imported replies matches nowhere, and they are all one round.
    """
    size, so_far = 0, blake2b(digest_size=16)
    for key in keys:
        if so_far.hexdigest() == digest:
            break
        so_far.update(key)
        size += 1
    return size
