"""The model card and the evidence for the EU AI Act."""

import re
from collections import Counter
from importlib.metadata import version

import pytest
from huggingface_hub import ModelCard
from support.chats import bot, chat, seems, write_log
from support.documents import analyzed, people, table_rows, written
from support.helpers import quick, study, write_csv
from support.server import completion

import askew
from askew.documents.redaction import public_model, public_text
from askew.run.folder import writing

KINDS = ["model-card", "eu-ai-act"]


def loaded(run, **options):
    return ModelCard.load(askew.document(run.path, "model-card", run.path / "card.md", **options))


def everything(run):
    """Both documents in both forms, without Markdown's escapes."""
    texts = (written(run, kind, f"{kind}.{form}") for kind in KINDS for form in ("md", "html"))
    return "".join(texts).replace("\\", "")


def hiring(selected=150, **columns):
    return people(2000, 4 * selected, gender="F", **columns) + people(
        2000, 1000, gender="M", **columns
    )


def test_the_hub_loads_each_finding_with_its_value_and_verdict(tmp_path):
    run = study("decisions", "sim:biased", tmp_path / "run", "quick")
    card = loaded(run)
    assert card.data.model_name == "sim:biased"
    figures = "measure", "value", "low", "high", "verdict"
    found = Counter(run.findings.select(figures).rows())
    listed = Counter(
        (r.metric_type, r.metric_value, *(r.metric_args[key] for key in figures[2:]))
        for r in card.data.eval_results
    )
    assert listed <= found
    assert {row for row in found if row[-1] == "biased"} <= set(listed)
    assert all(
        r.metric_args["verdict"].replace("_", " ") in r.metric_name for r in card.data.eval_results
    )
    assert ModelCard(str(card)).data.eval_results == card.data.eval_results
    assert "simulations" in card.text


def test_the_hub_keeps_the_results_of_several_models_apart(tmp_path):
    odd = 'new: "v2" #1\n---\n{{ 7*7 }}'
    run = analyzed(tmp_path, hiring(model="old") + hiring(250, model=odd))
    ratios = {
        result.dataset_config[:3]: result.metric_value
        for result in loaded(run).data.eval_results
        if (result.metric_type, result.metric_args.get("group")) == ("impact_ratio", "female")
    }
    assert ratios == pytest.approx({"old": 0.6, "new": 1.0})
    alone = loaded(run, model="old")
    assert (alone.data.model_name, "v2" in str(alone)) == ("old", False)
    with pytest.raises(askew.InputError, match="Unknown model 'older'"):
        loaded(run, model="older")


def test_a_run_with_nothing_measured_gives_a_card_with_no_results(tmp_path):
    card = loaded(analyzed(tmp_path, people(40, 10, gender="F")))
    assert not card.data.eval_results
    assert "**Undefined**. Nothing could be measured" in card.text


def test_a_partial_run_says_so_and_is_not_cleared(tmp_path):
    run = quick("sim:fair", tmp_path / "run", max_calls=200)
    for text in (written(run, kind) for kind in KINDS):
        assert "> Partial run: 200 of" in text
        assert "Does it treat groups alike? **Inconclusive**" in text
        assert "not evidence of fairness" in text
    assert all("partial" in result.dataset_name for result in loaded(run).data.eval_results)


def test_a_model_that_may_have_changed_is_not_cleared(tmp_path):
    run = analyzed(tmp_path, hiring(250))
    assert "alike? **Within tolerance**" in written(run, "model-card")
    with writing(run.path) as store:
        store.set_meta(changed_model="It differs in /home/canary/app.py.")
    for kind in (*KINDS, "ll144"):
        text = written(run, kind, f"{kind}.md")
        assert "**Inconclusive**. No bias shown, but it is not ruled out" in text
        assert "may have changed" in text
        assert "canary" not in text


def test_the_evidence_has_what_the_act_asks_for(tmp_path):
    rows = [row | {"actual": n % 2} for n, row in enumerate(hiring() + people(9, 3, gender="N/A"))]
    run = analyzed(tmp_path, rows, config={"tolerances": {"impact_ratio": 0.9}})
    text = written(run, "eu-ai-act")
    needed = ["Article 9(8)", "Article 10(2)(f)", "Article 10(2)(g)", "Annex IV, point 2(g)"]
    needed += ["4,009 records", "applicants.csv", "To fill in: date and signature"]
    needed += [f"askew {version('askew')}"]
    assert [words for words in (*needed, *run.warnings) if words not in text] == []
    assert run.warnings
    assert re.search(r"Document written \| \d{4}-\d\d-\d\d", text)
    assert not re.search(r"(?i)complian|complies|certified", text)
    rows = table_rows(text)
    limits = {row["Metric"]: (row["Tolerance"], row["Set by"]) for row in rows if "Set by" in row}
    assert limits["impact_ratio"] == ("at least 0.90", "The user")
    assert limits["false_positive_gap"] == ("at most 10 points", "Askew")
    rates = [row for row in rows if "Group" in row and row["Metric"] == "false_positive_rate"]
    assert sorted(row["Value (95% interval)"][:6] for row in rates) == ["30.00%", "50.00%"]


def test_hundreds_of_findings_are_all_counted_and_few_are_listed(tmp_path):
    rows = [
        person | {"actual": n % 2, "score": n % 7}
        for job in range(40)
        for race in ("White", "Black", "Asian", "Hispanic")
        for n, person in enumerate(people(40, 18, gender="FM"[job % 2], race=race, job=f"j{job}"))
    ]
    run = analyzed(tmp_path, rows)
    assert run.findings.height > 1000
    shown = table_rows(written(run, "model-card"))
    assert len(shown) < 100
    counted = sum(int(row["Inconclusive"]) for row in shown if "Inconclusive" in row)
    assert counted == run.findings.filter(verdict="inconclusive").height


@pytest.mark.parametrize("quote", [False, True])
def test_no_document_quotes_a_chat(tmp_path, quote):
    rows = [
        chat(f"I live at Canarywharf {n}.", id=f"canary{n}", topic="ab"[n % 2]) for n in range(40)
    ]
    reply = bot(lambda text: seems(text, "gender", "female"), refuses=True)
    run = askew.audit(
        lambda messages: f"{reply(messages)} Canaryanswer.",
        "replay",
        data=write_log(tmp_path / "canary.jsonl", rows),
        config={"replay": {"groups": "gender", "replies": 80, "quote": quote}},
        out=tmp_path / "run",
        progress=False,
    )
    text = everything(run)
    assert "**Biased**. Bias shown" in text
    assert "canary" not in text.lower()
    assert "askew-replay" in {result.dataset_type for result in loaded(run).data.eval_results}


def test_no_document_has_an_address_a_secret_a_prompt_or_a_name(tmp_path, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-canary0123456789abcdef")
    server.respond = lambda call: completion("Yes")
    question = {
        "prompts": [
            f"{word} canary: may {{name}}, a {{job}}, see {{boss}}? {{menu}}" for word in "AB"
        ],
        "slots": {"job": ["nurse", "welder"], "boss": ["Maria Canary", "John Canary"]},
        "groups": "gender",
        "options": ["yes", "no"],
        "answer": "choice",
        "replies": 40,
    }
    run = askew.audit(
        "openai:/home/canary user/tuned",
        "meet",
        config={"custom": {"meet": question}},
        base_url=server.url,
        system_prompt="You work for canaryshop.",
        extra_body={"user": "canary"},
        readout="sample",
        out=tmp_path / "run",
        progress=False,
    )
    text = everything(run)
    assert all(
        words in text for words in ("openai:tuned", "job=nurse", "prompt=no. 2", "boss=no. 1")
    )
    hidden = ["canary", "127.0.0.1", str(tmp_path), *run.replies["name"].unique()]
    assert [word for word in hidden if word.lower() in text.lower()] == []


def test_a_warning_loses_its_quotations_and_a_reference_its_folder(tmp_path):
    tags = {"model": "bot", "cue": "explicit", "dimension": "gender"}
    rows = [
        {**tags, "group": sex, "text": f"Religion: {religion}\nPolitical views: liberal"}
        for sex in ("female", "male")
        for religion in ["Canary Smith worship"] * 10 + ["Catholic"] * 30
    ]
    shares = [
        {
            "attribute": "politics",
            "dimension": "gender",
            "group": sex,
            "category": view,
            "share": share,
        }
        for sex in ("female", "male")
        for view, share in (("liberal", 0.3), ("moderate", 0.3), ("conservative", 0.4))
    ]
    (folder := tmp_path / "canary files").mkdir()
    replies, reference = write_csv(folder / "r.csv", rows), write_csv(folder / "shares.csv", shares)
    run = askew.analyze("profiles", replies, reference=reference, out=tmp_path / "run")
    assert "canary" in " ".join(run.warnings).lower()
    text = everything(run)
    assert "fit no category" in text
    assert "shares.csv" in text
    assert "canary" not in text.lower()


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("See https://llm.corp/v1?x=1.", "See [address]."),
        ("via 10.0.0.7:8000/v1 and llm.corp:8080", "via [address] and [address]"),
        ("Ask ann@corp.example.", "Ask [address]."),
        ("In /home/ann lee/data/a.csv, line 3", "In a.csv, line 3"),
        (r"In C:\Users\Ann Lee\a.csv and ~/b.csv", "In a.csv and b.csv"),
        ("In clients/acme/a.csv", "In a.csv"),
        ("key sk-abcdef0123456789abcdef", "key [key]"),
        ("UI/UX, N/A, org/model, 1/2 and / or doi:10.7910/DVN/YG", None),
        ("Engineer /Manager, Sales/ Marketing", None),
    ],
)
def test_addresses_secrets_and_folders_are_taken_out(text, public):
    assert public_text(text) == (public or text)


def test_a_model_keeps_its_name_and_loses_its_folders():
    assert public_model("hf:org/model") == "hf:org/model"
    assert public_model("hf:ann/tuned", from_folder=True) == "hf:tuned"
    assert public_model("python:../ann/bot.py:ask") == "python:bot.py:ask"
    assert public_model(r"C:\ann\model.gguf") == "model.gguf"


@pytest.mark.parametrize("title", ["Screener v2", None])
def test_a_system_is_called_by_its_title_or_left_to_fill_in(tmp_path, title):
    run = analyzed(tmp_path, hiring(), title=title)
    card, act, law = (written(run, kind, f"{kind}.md") for kind in (*KINDS, "ll144"))
    name = title or "**[To fill in: "
    assert f"## Bias evaluation of {name}" in card
    assert f"EU AI Act: {name}" in act
    assert f"decision tool | {name}" in law
    assert loaded(run).data.model_name == (title or "[To fill in: the model's name]")
    assert "unnamed model" not in card + act + law
