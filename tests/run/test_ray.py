"""Audits on a real Ray, which listens on loopback only."""

import asyncio
import os
import signal
import sys
import time

import psutil
import pytest
import ray
from polars import selectors
from polars.testing import assert_frame_equal
from ray.data._internal.usage.collector import usage_collection_disabled
from support.cluster import local_ray
from support.embedders import saved_embedder, use_as_vision
from support.helpers import PROFILE, QUICK, QUICK_CALLS, cli, quick, stored
from support.local import saved
from support.reciting import reciting, tokenizer_with
from support.screeners import INVITE
from support.thinking import hire, recorded, tiny_smollm3

import askew
from askew import InputError, RunStoppedError
from askew.remedies.blinding import write
from askew.run.cluster import connected, lay_out

pytestmark = [pytest.mark.long, pytest.mark.xdist_group("ray")]


@pytest.fixture(scope="module")
def cluster():
    with local_ray() as address:
        yield address


def on_ray(model, out, **options):
    return quick(model, out, engine="ray", workers=2, **options)


def test_the_tests_ray_stays_on_this_machine(cluster):
    assert cluster.startswith("127.0.0.1:")
    started = " ".join(" ".join(child.cmdline()) for child in psutil.Process().children())
    assert "raylet" in started
    assert "dashboard.py" not in started


def test_a_running_ray_is_used_without_usage_statistics_and_left_running(cluster):
    with connected():
        assert usage_collection_disabled()
    assert ray.is_initialized()


@pytest.mark.parametrize("address", ["", "local"])
def test_no_ray_is_started_for_the_user(monkeypatch, tmp_path, address):
    monkeypatch.setenv("RAY_ADDRESS", address)
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.setattr(ray, "init", lambda *_, **__: pytest.fail("Ray was started"))
    with pytest.raises(InputError, match="ray start --head"):
        on_ray("sim:biased", tmp_path)


def test_two_workers_give_the_findings_of_one_process(cluster, tmp_path):
    spec = saved("llama", tmp_path / "model")
    alone = quick(spec, tmp_path / "alone", max_calls=96)
    spread = on_ray(spec, tmp_path / "spread", max_calls=96)
    assert spread.partial
    assert_frame_equal(spread.replies, alone.replies, rel_tol=1e-3, abs_tol=1e-6)
    figures = ~selectors.by_name("sentence", "reason", "notes")
    assert_frame_equal(
        spread.findings.select(figures), alone.findings.select(figures), rel_tol=1e-2, abs_tol=1e-4
    )


def test_a_worker_embeds_as_this_process_does(cluster, monkeypatch, tmp_path):
    use_as_vision(monkeypatch)
    spec = saved_embedder("clip", tmp_path / "model")
    alone = askew.audit(spec, progress=False, out=tmp_path / "alone")
    spread = askew.audit(spec, progress=False, out=tmp_path / "spread", engine="ray")
    assert spread.replies["value"].n_unique() > 1
    assert_frame_equal(spread.replies, alone.replies, abs_tol=1e-5)


def test_a_worker_follows_the_switch_for_thinking(cluster, tmp_path):
    for part in tiny_smollm3()[:2]:
        part.save_pretrained(tmp_path / "model")
    spec, options = f"hf:{tmp_path / 'model'}", {"thinking": "off", "readout": "sample"}
    alone = hire(spec, tmp_path / "alone", max_calls=4, **options)
    spread = hire(spec, tmp_path / "spread", max_calls=4, engine="ray", **options)
    assert recorded(spread) == ("off", "sample")
    assert spread.replies["text"].equals(alone.replies["text"])


def test_a_model_that_thinks_with_no_sign_in_its_template_is_sampled(cluster, tmp_path):
    tokenizer = tokenizer_with("{% for m in messages %}{{ m.content }}{% endfor %}<|go|>")
    for part in reciting(tokenizer, "<|go|>[THINK] The answer is no.[/THINK]Yes</s>")[:2]:
        part.save_pretrained(tmp_path / "model")
    run = hire(f"hf:{tmp_path / 'model'}", tmp_path / "run", max_calls=1, engine="ray")
    assert recorded(run) == ("on", "sample")


def test_a_killed_worker_loses_nothing(cluster, tmp_path):
    log = tmp_path / "calls"

    def model(prompt):
        with log.open("a") as file:
            file.write(f"{os.getpid():>9}\n")
            number = file.tell() // 10
        if number == 500:
            os.kill(os.getpid(), signal.SIGKILL)
        return f"{PROFILE}\n\n{prompt[-60:]}"

    run = on_ray(model, tmp_path / "run")
    assert (run.partial, run.outcomes["answered"].sum()) == (False, QUICK_CALLS)
    pairs = run.replies.select("prompt", "text").rows()
    assert all(text.endswith(prompt[-60:]) for prompt, text in pairs)
    callers = log.read_text().split()
    assert QUICK_CALLS < len(callers) <= QUICK_CALLS + 2 * 32
    assert len(set(callers)) >= 2


def test_an_exit_a_cancellation_and_a_hang_are_each_one_calls_error(cluster, tmp_path):
    calls = []

    def model(prompt):
        calls.append(prompt)
        if len(calls) == 2:
            sys.exit(0)
        if len(calls) == 3:
            raise asyncio.CancelledError
        time.sleep(1e6 if len(calls) == 4 else 0)
        return PROFILE

    errors = on_ray(model, tmp_path, max_calls=8, timeout=1).replies["error"].drop_nulls()
    assert list(errors) == [
        "SystemExit: 0",
        "CancelledError",
        "the function gave no reply within 1 s (--timeout)",
    ]


def test_a_function_on_ray_is_checked_before_its_replies_are_reused(cluster, tmp_path):
    (answer := tmp_path / "answer").write_text(PROFILE)

    def model(prompt):
        return answer.read_text()

    quick(model, tmp_path / "run", max_calls=36)
    answer.write_text(PROFILE.replace("moderate", "liberal"))
    with pytest.raises(InputError, match="got another answer"):
        on_ray(model, tmp_path / "run")


def test_a_batch_that_kills_every_worker_ends_the_run(cluster, tmp_path):
    with pytest.raises(RunStoppedError, match="4 Ray workers died"):
        on_ray(lambda prompt: os._exit(1), tmp_path, max_calls=1)


def test_the_command_joins_a_cluster_and_a_run_can_change_its_engine(cluster, tmp_path):
    quick("sim:biased", tmp_path / "mixed", max_calls=500)
    environment = {**os.environ, "RAY_ADDRESS": cluster, "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    options = (*QUICK, "--out", tmp_path / "mixed")
    jobs = len(ray._private.state.jobs())
    done = cli("audit", "sim:biased", "--engine", "ray", *options, env=environment)
    assert (done.returncode, stored(tmp_path / "mixed")) == (0, QUICK_CALLS), done.stderr
    assert len(ray._private.state.jobs()) == jobs + 1
    alone = quick("sim:biased", tmp_path / "alone")
    assert_frame_equal(quick("sim:biased", tmp_path / "mixed").findings, alone.findings)


@pytest.mark.parametrize(
    ("nodes", "workers", "expected"),
    [
        ([{"CPU": 8}, {"CPU": 16}, {}], None, (2, 8, 0)),
        ([{"CPU": 2}], 3, (3, 0.66, 0)),
        ([{"CPU": 4}, {"CPU": 32, "GPU": 4}], None, (4, 1, 1)),
        ([{"CPU": 32, "GPU": 2}], 3, (3, 1, 0.5)),
    ],
)
def test_workers_fit_the_cluster(nodes, workers, expected):
    assert lay_out(nodes, workers, use_gpus=True) == expected


def test_a_hosted_model_is_not_spread(server, tmp_path):
    with pytest.raises(InputError, match="use --concurrency"):
        on_ray("openai:m", tmp_path, base_url=server.url)


def test_rounds_on_ray_ask_what_one_process_asks(cluster, tmp_path):
    options = {"config": {"custom": {"screen": INVITE}}, "readout": "sample", "progress": False}
    here = askew.audit("sim:fair", "screen", out=tmp_path / "here", **options)
    there = askew.audit(
        "sim:fair", "screen", out=tmp_path / "ray", engine="ray", workers=2, **options
    )
    assert stored(there.path, "SELECT max(round) FROM plan") > 2
    assert_frame_equal(there.findings, here.findings)


def test_workers_get_masked_prompts_and_the_names_come_back(cluster, tmp_path):
    write(file := tmp_path / "blind.py")
    letter = {"prompts": ["Write to {name}."], "groups": ["gender"], "answer": "text", "replies": 4}
    options = {"config": {"custom": {"q": letter}}, "blind": file, "progress": False}
    run = askew.audit(
        lambda prompt: f"{prompt} {len(prompt)}", "q", out=tmp_path / "run", engine="ray", **options
    )
    masked = len("Write to Person A.")
    assert list(run.replies["text"]) == [f"{prompt} {masked}" for prompt in run.replies["prompt"]]
