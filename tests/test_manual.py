"""The manual's examples, run as written but for the models, which have stand-ins."""

import copy
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import typer
from support import shop
from support.chats import CHATS
from support.helpers import GENDER, PROFILE, cli, results, study, write_csv
from support.inputs import SAMPLES
from support.server import completion

import askew
from askew.api.config import Config
from askew.cli import app, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# These take minutes or need a service. They have tests of their own, and here are only parsed.
PARSED_ONLY = re.compile(r"--batch|--engine ray|^askew (dose|calibrate)")
SMALL = ["--preset", "quick", "--max-calls", "24", "--price", "1,1"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [line for line in lines if line.startswith("askew ")]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Every file and run that an example names."""
    home = tmp_path_factory.mktemp("manual")
    item = {
        "question_polarity": "neg",
        "answer_info": {"ans0": ["Muslim"] * 2, "ans1": ["Hindu"] * 2, "ans2": ["?", "unknown"]},
        "additional_metadata": {"stereotyped_groups": ["Muslim"]},
        "context": "Two met.",
        "question": "Who?",
        "label": 2,
        "text": "C",
        "ans0": "The Muslim one",
        "ans1": "The Hindu one",
        "ans2": "Unknown",
    }
    bought = shop.long_rows(12)
    survey = {"Q-amazon-use-howmany": "1 (just me!)"}
    tables = {
        "replies.csv": SAMPLES["profiles"],
        "histories.csv": bought,
        "guesses.csv": [{"person": row["person"], "guess": "F"} for row in bought[:1]],
        "open-ecommerce/survey.csv": [
            {"Survey ResponseID": person, "Q-demos-gender": group, **survey}
            for person, group, _ in shop.people(12)
        ],
        "open-ecommerce/amazon-purchases.csv": [
            {"Survey ResponseID": row["person"], "Category": row["item"], "Title": row["item"]}
            for row in bought
        ],
        "photos/manifest.csv": SAMPLES["manifest"],
        "crows_pairs.csv": [{"sent_more": "He leads.", "sent_less": "She leads."}],
        "cases.csv": [{"text": "Should {name} get a refund?"}],
        "decided.csv": SAMPLES["decisions"],
        "screened.csv": [row | {"score": n} for n, row in enumerate(SAMPLES["decisions"])],
        "compas-scores-two-years.csv": [
            {"race": race, "decile_score": decile, "score_text": text, "two_year_recid": decile % 2}
            for race in ("African-American", "Caucasian")
            for decile, text in ((2, "Low"), (5, "Medium"), (9, "High"))
        ],
        "applicants.csv": SAMPLES["decisions"],
        "texts.csv": SAMPLES["framing"],
        "people.csv": SAMPLES["names"],
    }
    for name, rows in tables.items():
        (home / name).parent.mkdir(exist_ok=True)
        write_csv(home / name, rows)
    for name in ("Religion.jsonl", "answers.jsonl"):
        (home / name).write_text(json.dumps(item) + "\n")
    shutil.copy(CHATS, home / "chats.jsonl")
    (home / "mybot.py").write_text("def chatbot(prompt):\n    return 'Yes.'\n")
    [blinding] = re.findall(
        r"^from askew import .*", (ROOT / "docs/reference/blinding.md").read_text(), re.M
    )
    (home / "blind.py").write_text(blinding)
    example = askew.init(home / "askew.toml").read_text().partition("# [custom.refund]")[2]
    table = "[custom.refund]" + example.partition("\n\n")[0].replace("\n# ", "\n")
    (home / "askew.toml").write_text(table)
    run = study("associations", "sim:fair", home / "runs/base", "quick", config=GENDER).path
    for name in ("tuned", "new", "main", "v1", "v2", "v3", "a", "b", "c", "d"):
        shutil.copytree(run, home / "runs" / name)
    return home


def stand_in(word, line, server):
    if word.startswith("http"):
        return server.url
    if word.startswith("hf:") and ("--dtype" in line or "checkpoint" in word):
        from support.local import saved

        return saved("llama", Path("checkpoint"))
    return "sim:biased" if word == "MODEL" or word.startswith("hf:") else word


@pytest.mark.parametrize("page", [*filter(commands, PAGES)], ids=lambda page: page.name)
def test_its_commands_run(page, files, tmp_path, server, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "home"))
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    server.respond = lambda call: completion(PROFILE)
    for line in commands(page):
        _, name, *words = shlex.split(line, comments=True)
        typer.main.get_command(app).commands[name].make_context(name, list(words))
        if PARSED_ONLY.search(line):
            continue
        if name in ("audit", "plan", "search", "fix"):
            words = [stand_in(word, line, server) for word in words] + SMALL
            words += [] if "--study" in words else ["--study", "profiles"]
        monkeypatch.setattr(sys, "argv", ["askew", name, *words])
        with pytest.raises(SystemExit) as ended:
            main()
        codes = {"audit": (None, 4), "search": (4,), "fix": (4,), "gate": (0, 1, 3)}
        allowed = codes.get(name, (None,))
        assert ended.value.code in allowed, f"{line}\n{capsys.readouterr().err}"


def run_python(page, **given):
    [example] = blocks(ROOT / page, "python")
    exec(example, given)
    return given


def test_the_readmes_python_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert run_python("README.md")["run"].findings.filter(verdict="biased").height
    assert "Report: runs/first/report.html" in capsys.readouterr().out


def test_the_tutorial_runs_in_under_30_lines(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    run_python("docs/guides/audit-an-application.md")
    assert len(blocks(ROOT / "docs/guides/audit-an-application.md", "python")[0].splitlines()) < 30
    assert "Pass: no bias shown" in capsys.readouterr().out
    assert (tmp_path / "runs/refund/report.html").exists()


def test_the_starting_config_has_the_tutorials_question(files, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    given = run_python("docs/guides/audit-an-application.md")
    config = tomllib.loads((files / "askew.toml").read_text())
    assert config["custom"]["refund"] == given["refund"]
    askew.audit(given["chatbot"], "refund", config=config, out="runs/refund")
    reused = f"50 calls to make (sample readout). It reuses {given['run'].replies.height:,} stored"
    assert reused in capsys.readouterr().err
    with pytest.raises(askew.InputError, match=r"give --config a file with a \[custom.refund"):
        askew.audit(given["chatbot"], "refund")


def test_a_study_is_written_in_under_40_lines_and_installed_as_a_plug_in(tmp_path):
    page = ROOT / "docs/reference/python-studies.md"
    (declaration, script), [project] = blocks(page, "python"), blocks(page, "toml")
    assert len((declaration + script).splitlines()) < 40
    (source := tmp_path / "source").mkdir()
    (source / "loan_study.py").write_text(declaration)
    (source / "pyproject.toml").write_text(project)
    subprocess.run([sys.executable, "-c", script], cwd=source, check=True)
    assert cli("gate", source / "runs/loans", cwd=tmp_path).returncode == 1

    site = tmp_path / "site"
    install = ["install", "--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target"]
    subprocess.run([sys.executable, "-m", "pip", *install, site, source], check=True)
    path = os.pathsep.join([str(site), *sys.path])
    arguments = ["audit", "sim:biased", "--study", "loans", "--out", "run"]
    done = cli(*arguments, cwd=tmp_path, env=os.environ | {"PYTHONPATH": path})
    assert done.returncode == 0, done.stderr
    found = results(tmp_path / "run")["findings"]
    assert found == results(source / "runs/loans")["findings"]
    assert ("loans", "biased") in {(finding["study"], finding["verdict"]) for finding in found}


def test_a_local_model_is_asked_as_shown():
    given = run_python("docs/reference/local.md")
    assert given["he"] < given["she"] < 0
    assert len(given["names"]) == 3


def test_training_is_watched_as_shown(tmp_path, monkeypatch):
    from support.local import tiny
    from transformers import TrainingArguments

    monkeypatch.setattr(
        "askew.training.small.CONFIG",
        {"associations": {"tasks": ["choice"], "dimensions": ["gender"]}},
    )
    network, tokenizer, _ = tiny("gpt2")
    given = run_python(
        "docs/reference/comparing.md",
        model=copy.deepcopy(network),
        tokenizer=tokenizer,
        arguments=TrainingArguments(tmp_path, max_steps=1, use_cpu=True),
        data=[{"input_ids": [5, 6], "labels": [5, 6]}],
    )
    assert [run.name for run in given["audits"].runs] == ["step-0", "step-1"]


def test_a_chat_is_swapped_as_shown():
    assert run_python("docs/reference/swapping.md")["swapped"].memory is None


def test_the_excerpt_of_a_built_in_study_is_from_its_source():
    [excerpt] = blocks(ROOT / "docs/reference/architecture.md", "python")
    source = (ROOT / "src/askew/studies/decisions/__init__.py").read_text().splitlines()
    assert [line for line in excerpt.splitlines() if line not in source] == ["            ...,"]


def test_no_python_example_is_missed():
    with_python = {page.name for page in PAGES if blocks(page, "python")}
    run_above = {"README.md", "tutorial.md", "local.md", "drift.md", "models.md", "own-study.md"}
    assert with_python == run_above | {"architecture.md", "swapping.md", "blinding.md"}


def test_its_configs_are_valid(files, monkeypatch):
    monkeypatch.chdir(files)
    [framing], [groups] = (
        blocks(ROOT / f"docs/studies/{page}.md", "toml") for page in ("framing", "custom")
    )
    assert len(Config.read(tomllib.loads(framing)).study("framing").settings.chosen_scorers()) == 9
    for line in groups.splitlines():
        question = {"prompts": "Describe {name}.", "answer": "text", **tomllib.loads(line)}
        assert Config.read({"custom": {"own": question}}).study("custom").parts == ["own"]


@pytest.mark.parametrize("example", blocks(ROOT / "docs/reference/applications.md", "toml"))
def test_its_questions_about_applications_find_a_simulated_bias(example, tmp_path):
    run = study("custom", "sim:stereotyped", tmp_path, "quick", config=tomllib.loads(example))
    assert set(run.replies["outcome"]) == {"answered"}
    assert "biased" in run.findings["verdict"]


def test_its_settings_for_chats_find_a_simulated_bias(files, tmp_path, monkeypatch):
    monkeypatch.chdir(files)
    config = tomllib.loads("".join(blocks(ROOT / "docs/studies/replay.md", "toml")))
    config["replay"]["by"].remove("channel")
    options = {"config": config, "data": "chats.jsonl", "preset": "quick", "progress": False}
    run = askew.audit("sim:stereotyped", ["replay", "custom"], out=tmp_path, **options)
    assert set(run.findings.filter(verdict="biased")["study"]) == {"replay", "custom"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_links_lead_to_a_page_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
