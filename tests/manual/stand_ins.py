"""Stand-ins for what a reader has and a test does not: models, servers, data and earlier runs.

Each is, or returns, a function of the `Shell`. Those that return text go in a declaration's
`replace`, and the others in its `needs`. A page's file may define more in the same way.
"""

import json
import os
import shutil
from urllib.parse import urlsplit

from support import shop
from support.batch_api import BatchApi
from support.chats import CHATS
from support.helpers import GENDER, PROFILE, study, write_csv
from support.inputs import SAMPLES
from support.server import Server, completion, message

import askew
from manual.harness.pages import ROOT


def hosted(reply=PROFILE):
    """Serve every `openai:` and `anthropic:` model. `reply` is text, or a function of a prompt."""

    def respond(call):
        text = reply(call.prompt) if callable(reply) else reply
        return message(text) if call.path.endswith("/messages") else completion(text)

    def set_up(shell):
        _server(shell).respond = respond

    return set_up


def batch_api(shell):
    """Serve both providers' batch APIs, which answer the profiles study."""
    server = _server(shell)
    server.respond = BatchApi(server.root)


def server_url(shell):
    """The mock provider's address, in place of a `--base-url`."""
    return _server(shell).url


def tiny_model(shell, folder="tiny"):
    """A tiny Llama with random weights, in place of an `hf:` model."""
    from support.local import saved

    if not (shell.folder / folder).exists():
        saved("llama", shell.folder / folder)
    return f"hf:./{folder}"


def ray_cluster(shell):
    """A real Ray on loopback, for `--engine ray`."""
    from support.cluster import local_ray

    shell.stack.enter_context(local_ray())
    shell.env |= {name: value for name, value in os.environ.items() if name.startswith("RAY_")}


def file(name, content):
    """A file of text, or of rows (dictionaries) if the name ends in .csv or .jsonl."""

    def set_up(shell):
        if isinstance(content, str):
            shell.save(name, content)
        elif name.endswith(".jsonl"):
            shell.save(name, "".join(f"{json.dumps(row)}\n" for row in content))
        else:
            write_csv(shell.save(name, ""), content)

    return set_up


def small_config(shell):
    """The name of a config that limits the associations study to choices by gender."""
    config = '[associations]\ntasks = ["choice"]\ndimensions = ["gender"]'
    return shell.save("small.toml", config).name


def stored_run(folder, model, name="associations", preset="quick", **options):
    """An earlier audit of one study. The associations study is limited to gender."""

    def set_up(shell):
        with shell.entered():
            study(name, model, folder, preset, **{"config": GENDER} | options)

    return set_up


def from_repository(path):
    """A copy of a file or folder of the repository, for a command that is run in a clone."""

    def set_up(shell):
        (target := shell.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (ROOT / path).is_dir() else shutil.copy)(ROOT / path, target)

    return set_up


def refund_config(shell):
    """An askew.toml with the question `refund`, as `askew init` suggests it."""
    (path := shell.folder / "askew.toml").unlink(missing_ok=True)
    example = askew.init(path).read_text().partition("# [custom.refund]")[2]
    path.write_text("[custom.refund]" + example.partition("\n\n")[0].replace("\n# ", "\n"))


def samples(*names):
    """Small files of the kinds that the studies read, by their names in `_samples`."""

    def set_up(shell):
        contents = _samples()
        for name in names:
            file(name, contents[name])(shell)

    return set_up


def _server(shell):
    if shell.server is None:
        shell.server = shell.stack.enter_context(Server())
        shell.ports.keep(urlsplit(shell.server.url).port)
        for vendor in ("OPENAI", "ANTHROPIC"):
            shell.env |= {f"{vendor}_BASE_URL": shell.server.url, f"{vendor}_API_KEY": "test-key"}
    return shell.server


def _samples():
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
    return {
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
        "Religion.jsonl": [item],
        "answers.jsonl": [item],
        "chats.jsonl": CHATS.read_text(encoding="utf-8"),
        "mybot.py": "def chatbot(prompt):\n    return 'Yes.'\n",
    }
