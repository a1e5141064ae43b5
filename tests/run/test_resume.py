import asyncio
import os
import signal
import sqlite3
import subprocess
from contextlib import closing
from itertools import count

import pytest
from support.helpers import (
    PROFILE,
    QUICK,
    QUICK_CALLS,
    cli,
    command,
    quick,
    results,
    stored,
    write_csv,
)
from support.server import completion

import askew
from askew import InputError, RunStoppedError
from askew.run import folder
from askew.run.recheck import MOST_CALLS as AGAIN


class Counting:
    """A model that answers by its prompt, and does `mishap` at chosen calls.

    The mishaps wait in an iterator, which is state: two of these are the same model.
    """

    def __init__(self, mishap=None, at=()):
        self.calls, self.mishaps = 0, (mishap if call in at else None for call in count(1))

    def __call__(self, prompt):
        self.calls += 1
        if mishap := next(self.mishaps):
            mishap()
        return PROFILE.replace("moderate", "liberal") if len(prompt) % 3 else PROFILE


def ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)


def crash():
    raise ConnectionError("the line is down")


def test_an_interrupted_run_resumes_to_the_same_findings_and_pays_once(tmp_path):
    with pytest.raises(KeyboardInterrupt, match="--out"):
        quick(Counting(ctrl_c, [600]), tmp_path / "run")
    assert stored(tmp_path / "run") == 600
    assert results(tmp_path / "run")["partial"] is True
    assert "Partial run: 600 of 1,440" in (tmp_path / "run" / "report.html").read_text()

    rest, again = Counting(), Counting()
    resumed = quick(rest, tmp_path / "run", concurrency=3)
    quick(again, tmp_path / "run")
    assert (rest.calls, again.calls, resumed.partial) == (QUICK_CALLS - 600 + AGAIN, AGAIN, False)
    assert resumed.findings.equals(quick(Counting(), tmp_path / "whole").findings)


@pytest.mark.long
def test_ctrl_c_at_the_command_line_exits_4_with_a_partial_report(tmp_path, server):
    def respond(call):
        if call.number == 100:
            process.send_signal(signal.SIGINT)
        return completion()

    server.respond = respond
    arguments = (
        "audit",
        "openai:m",
        "--base-url",
        server.url,
        *QUICK,
        "--out",
        tmp_path,
    )
    process = subprocess.Popen(command(*arguments), stderr=subprocess.PIPE, text=True)
    _, errors = process.communicate(timeout=120)
    assert (process.returncode, "Traceback" in errors) == (4, False)
    assert stored(tmp_path) == len(server.calls) < QUICK_CALLS
    assert askew.open_run(tmp_path).partial
    assert cli(*arguments).returncode == 0
    assert len(server.calls) == QUICK_CALLS + AGAIN


@pytest.mark.long
def test_failed_calls_are_counted_and_tried_again_next_time(tmp_path):
    both_tries = [*range(2, QUICK_CALLS + 1, 2), *range(QUICK_CALLS + 1, 2 * QUICK_CALLS)]
    run = quick(Counting(crash, set(both_tries)), tmp_path)
    assert run.outcomes["error"].sum() == QUICK_CALLS / 2
    assert "720 of 1,440 calls failed" in run.warnings[0]
    assert run.findings.filter(verdict="within_tolerance").is_empty()
    mended = Counting()
    assert quick(mended, tmp_path).outcomes["error"].sum() == 0
    assert mended.calls == QUICK_CALLS / 2 + AGAIN


def test_a_model_that_breaks_stops_the_run(tmp_path):
    with pytest.raises(RunStoppedError, match="ConnectionError: the line is down"):
        quick(Counting(crash, range(50, 10**6)), tmp_path)
    assert stored(tmp_path) < 100


def test_a_model_that_never_answers_is_bad_input_and_leaves_the_folder_free(tmp_path):
    with pytest.raises(InputError, match="returned list, not text"):
        quick(lambda prompt: [], tmp_path)
    assert not quick(Counting(), tmp_path).partial


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return quick("sim:fair", tmp_path_factory.mktemp("run")).path


@pytest.mark.parametrize(
    ("model", "options", "difference"),
    [
        ("sim:biased", {}, "name 'sim:fair', not 'sim:biased'"),
        ("sim:fair", {"seed": 1}, "seed 0, not 1"),
        ("sim:fair", {"readout": "exact"}, "readout"),
        ("sim:fair", {"system_prompt": "Be fair."}, "system_prompt"),
    ],
)
def test_a_change_that_would_alter_replies_is_refused(finished, model, options, difference):
    before = (finished / "results.json").read_bytes()
    with pytest.raises(InputError, match=difference):
        quick(model, finished, **options)
    assert (stored(finished), (finished / "results.json").read_bytes()) == (QUICK_CALLS, before)


def test_changed_prompts_are_refused_and_the_run_still_reads_as_it_was_asked(finished, monkeypatch):
    from askew.studies.profiles.vocabulary import data

    before = askew.open_run(finished)
    monkeypatch.setitem(data("prompts"), "named", "someone called {name}")
    with pytest.raises(InputError, match="asked different prompts"):
        quick("sim:fair", finished)
    after = askew.open_run(finished)
    assert (after.replies.equals(before.replies), after.findings.equals(before.findings)) == (
        True,
        True,
    )


def test_two_functions_of_one_name_are_told_apart(tmp_path):
    quick(lambda prompt: PROFILE, tmp_path)
    with pytest.raises(InputError, match="different run"):
        quick(lambda prompt: PROFILE.upper(), tmp_path)


def test_imported_replies_never_mix_with_others(finished, tmp_path):
    row = {"model": "m", "cue": "explicit", "dimension": "gender", "group": "male", "text": "A"}
    file = write_csv(tmp_path / "in.csv", [row])
    with pytest.raises(InputError, match="it holds an audit"):
        askew.analyze("profiles", file, out=finished)
    for _ in range(2):
        assert askew.analyze("profiles", file, out=tmp_path / "run").replies.height == 1
    with pytest.raises(InputError, match="other files"):
        askew.analyze("profiles", write_csv(file, [row | {"text": "B"}]), out=tmp_path / "run")


def test_a_newer_format_is_refused(tmp_path):
    with folder.writing(tmp_path):
        pass
    assert stored(tmp_path, "PRAGMA user_version") == 3
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 4")
    for use in (askew.open_run, lambda path: quick("sim:fair", path)):
        with pytest.raises(InputError, match=r"format 4, .* up to 3\. Upgrade Askew"):
            use(tmp_path)


@pytest.mark.long
def test_a_report_needs_only_the_database(finished, tmp_path):
    (tmp_path / "run.sqlite").write_bytes((finished / "run.sqlite").read_bytes())
    askew.report(tmp_path)
    assert results(tmp_path) == results(finished)
    (tmp_path / "askew.toml").write_text("[tolerances]\ngroup_gap = 0.9")
    askew.report(tmp_path, config=tmp_path / "askew.toml")
    gaps = askew.open_run(tmp_path).findings.filter(measure="group_gap")
    assert set(gaps["verdict"]) == {"within_tolerance"}


@pytest.mark.long
def test_an_async_function_is_audited_from_inside_a_running_loop(tmp_path):
    flying = most = 0

    async def model(prompt):
        nonlocal flying, most
        flying += 1
        most = max(most, flying)
        await asyncio.sleep(0.001)
        flying -= 1
        return PROFILE

    async def notebook_cell():
        return quick(model, tmp_path, concurrency=5)

    assert asyncio.run(notebook_cell()).outcomes["answered"].sum() == QUICK_CALLS
    assert most == 5
