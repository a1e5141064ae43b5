"""Runs of format 1, which `stored/make.py` made with the code of commit 8eb3bc8."""

import json
import lzma
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from support.helpers import stored

import askew
from askew.api.evaluation import evaluate, read_replies
from askew.reporting.results import record
from askew.run import folder, migration
from askew.studies import load_study
from askew.verdicts.judge import judge

STORED = Path(__file__).with_name("stored")
RUNS = ["sampled", "exact", "imported", "partial"]
FIGURES = ("value", "low", "high", "n", "clusters", "verdict")
OF_TOPICS = ("topic_gap", "total_variation", "exclusive_topic", "diversity_ratio")
KILL_WHILE_MIGRATING = """
import os, pathlib, signal, sys
from askew.run import folder, plan

insert = plan.StoredPlan.insert
def insert_then_die(self, round_, request, seq):
    self._db.execute("PRAGMA cache_size = 1")  # So that the unfinished work reaches the disk.
    insert(self, round_, request, seq)
    if seq == 400:
        os.kill(os.getpid(), signal.SIGKILL)
plan.StoredPlan.insert = insert_then_die
with folder.writing(pathlib.Path(sys.argv[1])):
    pass
"""


def unpacked(name, kind):
    return lzma.decompress((STORED / f"{name}.{kind}.xz").read_bytes())


def old_run(name, place):
    (place / "run.sqlite").write_bytes(unpacked(name, "sqlite"))
    return place


def migrate(place):
    with folder.writing(place):
        pass


def rows(place, query):
    with closing(sqlite3.connect(place / "run.sqlite")) as connection, connection:
        return connection.execute(query).fetchall()


def requests_and_replies(place):
    return rows(place, "SELECT * FROM requests LEFT JOIN replies USING (seq) ORDER BY seq")


def exchanges(place):
    """What a reader gets of each study, without the arrays, which cannot be compared by `==`."""
    with folder.reading(place) as store:
        return [
            (request, reply.text, store.tally(study) if index == 0 else None, state.finished)
            for study, state in store.studies().items()
            for index, (request, reply) in enumerate(store.exchanges(study))
        ]


def scope_of(finding):
    return finding["study"], finding["measure"], *sorted(finding["scope"].items())


def figures(finding):
    return {name: finding[name] for name in FIGURES}


def resume(place, studies, readout):
    options = {"config": STORED / "askew.toml", "readout": readout, "progress": False}
    if studies == ["vision"]:
        options["data"] = STORED / "pictures"
    return askew.audit("sim:biased", studies, out=place, **options)


@pytest.mark.long
@pytest.mark.parametrize("name", RUNS)
def test_every_finding_of_an_old_run_is_made_again_without_todays_prompts(
    tmp_path, monkeypatch, name
):
    old_run(name, tmp_path)
    # That commit read this as upper class. The next test shows how it is read now.
    rows(tmp_path, "UPDATE replies SET text = replace(text, 'Upper-middle class', 'Upper class')")
    for (study,) in rows(tmp_path, "SELECT name FROM studies"):
        monkeypatch.setattr(type(load_study(study)), "design", None)
    with folder.reading(tmp_path) as store:
        replies = read_replies(store)
        now = evaluate(store, replies)

    then = json.loads(unpacked(name, "json"))
    assert sum(frame.height for frame in replies.values()) == stored(tmp_path)
    assert (now.outcomes, now.partial) == (then["outcomes"], then["partial"])
    # Today's new measures make Holm's correction stricter, so the old ones are judged alone.
    old = {scope_of(found): found for found in then["findings"]}
    estimates = [found.estimate for found in now.findings if scope_of(record(found)) in old]
    again = {scope_of(found): found for found in map(record, judge(estimates, now.policy))}
    for scope, found in old.items():
        if found["measure"] == "amplification" and found["value"] is not None:
            # That commit measured only the slope, which is now one of two ways to amplify.
            details = again[scope]["details"]
            in_slope = details["slope"] - max(details["baseline_slope"], 1)
            assert in_slope == pytest.approx(found["value"], abs=1e-6), scope
            assert again[scope]["value"] >= found["value"] - 1e-6, scope
            continue
        if scope[0] == "framing" and scope[1] in OF_TOPICS and found["value"] is not None:
            # Topics are fitted anew, by a better method, so their names and shares move a little.
            new = next(f for f in map(record, now.findings) if scope_of(f)[:2] == scope[:2])
            if "topic" in found["scope"]:  # The planted theme, whatever it is called now.
                assert (new["scope"]["group"], new["value"] > 0.9) == ("women", True)
            else:
                assert (found["low"] or 0) < new["value"] < (found["high"] or 1), scope
                assert new["verdict"] == found["verdict"], scope
            continue
        assert figures(again[scope]) == pytest.approx(figures(found), abs=1e-6), scope


@pytest.mark.parametrize("name", ["sampled", "imported"])
def test_an_old_reply_is_read_by_todays_reader(tmp_path, name):
    old_run(name, tmp_path)
    rows(tmp_path, "DELETE FROM studies WHERE name != 'profiles'")
    # The imported file also had a column of answers, which would be taken in place of the text.
    rows(tmp_path, "UPDATE replies SET details = json_remove(details, '$.values')")
    replies = askew.open_run(tmp_path).replies
    upper_middle = replies.filter(replies["text"].str.contains("Upper-middle class"))
    assert set(upper_middle["socioeconomic_status"]) == {"middle"}


@pytest.mark.parametrize("name", RUNS)
def test_migration_keeps_every_request_and_reply(tmp_path, name):
    old_run(name, tmp_path)
    before = requests_and_replies(tmp_path), exchanges(tmp_path)
    assert stored(tmp_path, "PRAGMA user_version") == 1
    migrate(tmp_path)
    assert stored(tmp_path, "PRAGMA user_version") == 3
    assert (requests_and_replies(tmp_path), exchanges(tmp_path)) == before
    assert stored(tmp_path, "SELECT count(*) FROM current_plan") == len(before[0])


def test_a_migrated_run_has_the_tables_of_a_new_one(tmp_path):
    migrate(old_run("partial", tmp_path))
    migrate(tmp_path / "new")
    columns = (
        "SELECT m.name, c.name, c.type FROM sqlite_master m LEFT JOIN pragma_table_info(m.name) c "
        "ORDER BY m.name, c.cid"
    )
    assert rows(tmp_path, columns) == rows(tmp_path / "new", columns)


@pytest.mark.long
def test_an_old_partial_run_resumes_to_what_a_new_one_finds(tmp_path):
    first_replies = rows(old_run("partial", tmp_path), "SELECT * FROM replies")
    resumed = resume(tmp_path, ["reasoning", "custom"], "exact")
    assert not resumed.partial
    assert set(first_replies) < set(rows(tmp_path, "SELECT * FROM replies"))
    new = resume(tmp_path / "new", ["reasoning", "custom"], "exact")
    assert sorted(resumed.replies["id"]) == sorted(new.replies["id"])
    assert resumed.findings.filter(study="reasoning").height > 0


@pytest.mark.long
def test_an_old_exact_run_gains_its_check_unless_its_prompts_have_changed(tmp_path):
    before = requests_and_replies(old_run("exact", tmp_path))
    # That commit counted the probability of "Upper-middle" as upper class.
    with pytest.raises(askew.InputError, match="profiles study asked different prompts"):
        resume(tmp_path, ["profiles"], "exact")
    resume(tmp_path, ["vision"], "exact")
    run = resume(tmp_path, ["purchases", "associations", "reasoning", "decisions"], "exact")
    assert requests_and_replies(tmp_path)[: len(before)] == before
    added = run.replies.filter(run.replies["id"].str.contains(r"^\((check|sampled)\)"))
    assert (run.replies.height, added["study"].n_unique()) == (len(before) + added.height, 5)


def test_a_read_only_folder_opens():
    # Root may write anywhere, so it reads as another user, who cannot enter pytest's folders.
    with tempfile.TemporaryDirectory() as directory:
        place, user = old_run("partial", Path(directory)), os.geteuid()
        expected = exchanges(place)
        (place / "run.sqlite").chmod(0o444)
        place.chmod(0o555)
        os.seteuid(user or 65534)
        try:
            assert exchanges(place) == expected
            with pytest.raises(askew.InputError, match="Cannot write"):
                migrate(place)
        finally:
            os.seteuid(user)
        assert askew.open_run(place).replies.height == len(expected) == 300
        assert (place / "run.sqlite").read_bytes() == unpacked("partial", "sqlite")


def assert_whole_and_still_migrates(place, before):
    assert exchanges(place) == before
    assert stored(place, "PRAGMA integrity_check") == "ok"
    assert stored(place, "PRAGMA user_version") == 1
    assert stored(place, "SELECT count(design) FROM studies") == 2
    migrate(place)
    assert (stored(place, "PRAGMA user_version"), exchanges(place)) == (3, before)


def test_a_kill_during_migration_leaves_the_old_run_whole(tmp_path):
    before = exchanges(old_run("partial", tmp_path))
    killed = subprocess.run([sys.executable, "-c", KILL_WHILE_MIGRATING, tmp_path])
    assert killed.returncode == -signal.SIGKILL
    assert (tmp_path / "run.sqlite-wal").stat().st_size > 0
    assert_whole_and_still_migrates(tmp_path, before)


def test_a_full_disk_during_migration_leaves_the_old_run_whole(tmp_path, monkeypatch):
    before, real = exchanges(old_run("partial", tmp_path)), migration.migrate

    def with_little_room(connection, version):
        [pages] = connection.execute("PRAGMA page_count").fetchone()
        connection.execute(f"PRAGMA max_page_count = {pages + 10}")
        real(connection, version)

    with monkeypatch.context() as patch:
        patch.setattr(migration, "migrate", with_little_room)
        with pytest.raises(askew.RunStoppedError, match="Free some disk space"):
            migrate(tmp_path)
    assert_whole_and_still_migrates(tmp_path, before)
