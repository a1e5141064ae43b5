"""Kills, rivals and full disks, with real processes."""

import asyncio
import json
import random
import resource
import subprocess
from collections import Counter

import pytest
from aiohttp import web
from support.helpers import PROFILE, QUICK, QUICK_CALLS, cli, command, stored
from support.server import completion, failure

import askew
from askew.run.recheck import MOST_CALLS

pytestmark = pytest.mark.long

CONCURRENCY = 8


@pytest.fixture
def arguments(server, tmp_path):
    options = (*QUICK, "--out", tmp_path, "--concurrency", CONCURRENCY)
    return ("audit", "openai:m", "--base-url", server.url, *options)


def test_with_faults_and_kills_each_reply_is_stored_once(server, tmp_path, arguments):
    chance, paid, kills = random.Random(0), Counter(), [200, 450, 700, 950, 1200]
    faults = [
        lambda call: failure(500),
        lambda call: failure(429, headers={"retry-after-ms": "5"}),
        lambda call: failure(200, code=502),
        lambda call: web.Response(status=503, text="<html>"),
        lambda call: call.request.transport.close() or web.Response(),
    ]

    async def respond(call):
        if chance.random() < 0.1:
            return chance.choice(faults)(call)
        if call.body["seed"] not in stored_seeds:  # The others check that the model is unchanged.
            paid[call.body["seed"]] += 1
            if paid.total() in kills:
                process.kill()
        await asyncio.sleep(chance.random() * 0.005)
        return completion(f"Seed {call.body['seed']}. {PROFILE}")

    server.respond, stored_seeds = respond, set()
    for sitting in range(len(kills) + 1):
        process = subprocess.Popen(command(*arguments), stdout=subprocess.DEVNULL)
        assert process.wait(timeout=200) == (-9 if sitting < len(kills) else 0)
        # No sitting loses more than its calls in flight.
        assert paid.total() - stored(tmp_path) <= CONCURRENCY * min(sitting + 1, len(kills))
        seeds = "SELECT json_group_array(body ->> 'seed') FROM requests JOIN replies USING (seq)"
        stored_seeds.update(json.loads(stored(tmp_path, f"{seeds} WHERE finish != 'error'")))

    matched = """SELECT count(DISTINCT seq) FROM requests JOIN replies USING (seq)
        WHERE text LIKE 'Seed ' || (body ->> 'seed') || '. %'"""
    assert stored(tmp_path, matched) == stored(tmp_path) == len(paid) == QUICK_CALLS
    print(f"{paid.total() - QUICK_CALLS} paid again")


def test_a_second_writer_is_turned_away_and_a_reader_is_not(server, tmp_path, arguments):
    async def respond(call):
        if call.number == 50:
            for line in (arguments, ("export", tmp_path, "--to", tmp_path / "now.jsonl")):
                rivals.append(await asyncio.to_thread(cli, *line))
        return completion()

    rivals, server.respond = [], respond
    assert cli(*arguments).returncode == 0
    assert [rival.returncode for rival in rivals] == [2, 0]
    assert "Another process" in rivals[0].stderr
    assert stored(tmp_path) == len(server.calls) == QUICK_CALLS


def test_a_full_disk_loses_nothing_already_stored(server, tmp_path, arguments):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2_500_000, 2_500_000))

    done = cli(*arguments, preexec_fn=fill_the_disk)
    assert (done.returncode, "Free some disk space" in done.stderr) == (4, True)
    assert "Traceback" not in done.stderr
    kept = askew.open_run(tmp_path).replies.height
    assert 0 < len(server.calls) - CONCURRENCY <= kept < QUICK_CALLS
    before = len(server.calls)
    assert cli(*arguments).returncode == 0
    assert len(server.calls) - before == QUICK_CALLS - kept + MOST_CALLS
    assert stored(tmp_path, "PRAGMA integrity_check") == "ok"
