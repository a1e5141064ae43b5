"""`benchmarks/gpu.py` at a toy size on the CPU. Its speeds mean nothing here, but its counts do."""

import socket
from importlib import import_module
from pathlib import Path

import pytest
from support.local import CHAT
from transformers import AutoTokenizer

import askew

ROOT = Path(__file__).parents[1]


@pytest.fixture
def gpu(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return import_module("gpu")


@pytest.fixture(scope="module")
def tokenizer_folder(tmp_path_factory):
    """A small vocabulary makes sampling quick."""
    folder, text = tmp_path_factory.mktemp("tokenizer"), (ROOT / "README.md").read_text("utf-8")
    AutoTokenizer.from_pretrained(CHAT).train_new_from_iterator([text], 1000).save_pretrained(
        folder
    )
    return folder


@pytest.fixture
def toy(tokenizer_folder, monkeypatch):
    """The arguments of a toy run, in which any look-up of a host fails the test."""
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *_, **__: pytest.fail(f"Asked {host}"))
    return ["--toy", "--device", "cpu", "--tokenizer", str(tokenizer_folder)]


@pytest.mark.long
def test_one_command_measures_the_three_rows_with_no_network(gpu, toy, capsys):
    results, lines = gpu.main(toy), capsys.readouterr().out.splitlines()

    scored = results["scoring"]
    assert 0 < scored.needed <= scored.fed
    assert 0 < scored.error <= 2 * scored.ordinary_error < 1

    runs = {(run.tool, run.batch): run for run in results["sampling"]}
    assert {tool for tool, _ in runs} == {"Askew", "generate", "generate_batch"}
    assert [run.failure for run in runs.values() if not run.rate] == []

    [calls] = results["audit"].calls.values()
    assert calls.made == calls.planned > 0
    assert calls.written > 0
    assert not results["audit"].partial

    assert sum(line.endswith((": met", ": MISSED")) for line in lines) == 5


def test_wrong_scores_miss_the_target(gpu, toy, capsys, monkeypatch):
    score = askew.score
    monkeypatch.setattr(askew, "score", lambda model, pairs: score(model, pairs)[::-1])
    gpu.main([*toy, "--only", "scoring"])
    [line] = (line for line in capsys.readouterr().out.splitlines() if "in float32" in line)
    assert line.endswith("MISSED")


def test_a_shared_opening_counts_once_and_a_last_token_not_at_all(gpu):
    texts = [([1, 2, 3, 4], 2), ([1, 2, 3, 5], 2), ([1, 2, 6], 2), ([7, 2, 3], 2)]
    # Fed: 1, 1 2, 1 2 3, 7 and 7 2. Read after: 1 2, 1 2 3 and 7 2.
    assert gpu.gpu_scoring.least_work(texts) == (5, 3)
