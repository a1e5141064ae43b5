import sqlite3
from contextlib import closing

from manual import Command, blocks
from support.helpers import quick

DECLARED = [
    Command(
        "askew audit sim:biased --study decisions --preset standard --out runs/first",
        add="--until gate",
        exits=0,
        writes={"runs/first/results.json": '"decisions": "standard"'},
        finds={"impact_ratio": "biased"},
    ),
]


def test_the_query_lists_the_measured_replies(tmp_path):
    run = quick("sim:biased", tmp_path, readout="sample")
    [query] = blocks("docs/reference/run-format.md", "sql")
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as database:
        texts = [text for *_, text in database.execute(query)]
    assert texts == run.replies["text"].to_list()
