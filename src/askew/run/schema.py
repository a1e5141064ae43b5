"""The tables of a run's database. `docs/reference/run-format.md` describes them.

`requests` and `replies` hold everything that was ever asked. `plan` says which of those requests
each preset of a study holds, and in what order.
"""

FORMAT = 3

PLAN = """
CREATE TABLE plan (
    position INTEGER PRIMARY KEY, study TEXT NOT NULL, preset TEXT NOT NULL,
    model TEXT NOT NULL, probe TEXT NOT NULL, item TEXT NOT NULL,
    "group" TEXT NOT NULL, repeat INTEGER NOT NULL,
    round INTEGER NOT NULL, seq INTEGER NOT NULL REFERENCES requests, relabelled TEXT,
    UNIQUE (study, preset, model, probe, item, "group", repeat),
    UNIQUE (seq, preset)
);
CREATE INDEX plan_in_order ON plan (study, preset, position, seq);
CREATE VIEW current_plan AS
    SELECT plan.* FROM studies JOIN plan ON study = name AND plan.preset = studies.preset;
"""

# Only a request that may take several calls, or that shares its reply, has a row here.
CONVERSATIONS = """
CREATE TABLE conversations (
    seq INTEGER PRIMARY KEY REFERENCES requests, calls INTEGER NOT NULL, shared BLOB
);
CREATE INDEX conversations_by_content ON conversations (shared);
"""

SCHEMA = f"""
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE inputs (name TEXT PRIMARY KEY, source TEXT NOT NULL, parquet BLOB NOT NULL);
CREATE TABLE studies (
    name TEXT PRIMARY KEY, digest TEXT NOT NULL,
    finished INTEGER NOT NULL, extended INTEGER NOT NULL,
    preset TEXT NOT NULL, planned INTEGER NOT NULL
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
{PLAN}
{CONVERSATIONS}
"""
