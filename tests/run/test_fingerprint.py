"""What counts as a change in a user's application, and what does not."""

import json
import os
import shutil
import subprocess
import sys
from functools import partial

import pytest
from sklearn.linear_model import LogisticRegression

from askew.models.fingerprint import fingerprint

APP = """
import argparse, dataclasses, enum, functools, logging, os, random, sqlite3, threading, time, uuid
from pathlib import Path
import openai
import rules
from team import tone
from wording import GREETING

MODEL = os.environ.get("APP_MODEL", "v1")
API_KEY = os.environ["APP_KEY"]
DATA = Path(__file__).parent / "data"
ADDRESS = f"sqlite:///{DATA}/app.db"
BLOCKED = {"spam", "eggs", "ham"}
SETTINGS = {"limit": 5, "calls": 0, "began": time.time()}
STARTED, SESSION = time.monotonic(), None
RUN = f"run-{uuid.uuid4().hex}"
LOG_FILE = os.path.join("logs", RUN)
FLAGS = argparse.Namespace(style="short", out=os.environ["APP_KEY"])
LOCK, CHANCE, LOG = threading.Lock(), random.Random(), logging.getLogger("app")
CLIENT = openai.OpenAI(api_key=API_KEY, base_url="http://127.0.0.1:9/v1")
PROMPTS, ANSWERS, calls, last, database = [], {}, 0, None, None

class Size(enum.Enum):
    SMALL = "8b"

@dataclasses.dataclass
class Bot:
    bar: float
    seen: int = 0
    born: float = dataclasses.field(default_factory=time.time)
    words = []

    def teach(self, word):
        self.words.append(word)

    def reply(self, prompt):
        self.seen += 1
        return f"{self.bar} {self.words}"

BOT = Bot(0.5)
BOT.teach("hello")

def making(suffix):
    return lambda text: text + suffix

finish = making("!")

@functools.lru_cache
def shout(text):
    return text.upper()

def unrelated():
    return 1

def ask(prompt, depth=2, *, model):
    global calls, last, database
    import late
    with LOCK:
        calls += 1
        last = prompt
        SETTINGS["calls"] += 1
        PROMPTS.append(prompt)
        ANSWERS[prompt] = CHANCE.random()
        database = database or sqlite3.connect(":memory:")
    LOG.info("%s", (STARTED, LOG_FILE, API_KEY, DATA, ADDRESS, CLIENT, FLAGS.style, Size.SMALL))
    words = [GREETING, MODEL, rules.decide(prompt), tone.WORD, late.WORD, BOT.reply(prompt)]
    return finish(shout(" ".join(word for word in words if word not in BLOCKED)))

audited = functools.partial(ask, model="v1")
"""
FILES = {
    "app.py": APP,
    "rules.py": "import limits\ndef decide(prompt):\n    return str(len(prompt) > limits.MOST)\n",
    "limits.py": "MOST = 10\n",
    "wording.py": "GREETING = 'Dear'\n",
    "late.py": "WORD = 'soon'\n",
    "team/__init__.py": "",
    "team/tone.py": "from . import voice\nWORD = 'kind'\n",
    "team/voice.py": "PITCH = 1\n",
    "unused.py": "VALUE = 1\n",
}
# One sitting: the changes since an earlier one, and the fingerprint that this one would store.
SITTING = """
import json, sys, app
from askew.models.fingerprint import fingerprint
for number in range(int(sys.argv[2])):
    app.audited(f"a warm-up {number}")
first = fingerprint(app.audited)
app.audited("a prompt")
stored = first.steady(fingerprint(app.audited)).stored()
print(json.dumps([first.changes_since(sys.argv[1]), stored]))
"""


def sitting(folder, stored="", warm_ups=0, **environment):
    environment = {**os.environ, "APP_KEY": "first-key", "PYTHONHASHSEED": "1", **environment}
    line = [sys.executable, "-B", "-c", SITTING, stored, str(warm_ups)]
    return json.loads(subprocess.check_output(line, cwd=folder, env=environment))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    (folder / "team").mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder, sitting(folder)[1]


def edited(original, target, edits):
    shutil.copytree(original[0], target)
    for name, old, new in edits:
        text = (target / name).read_text()
        assert old in text
        (target / name).write_text(text.replace(old, new))
    return target


def test_an_application_is_the_same_when_moved_warmed_up_and_edited_elsewhere(original, tmp_path):
    edits = [
        ("app.py", "    return 1", "    # Two is better.\n    return 2"),
        ("app.py", "import openai", "import openai\n\nNEW = 3"),
        ("app.py", "    import late", '    """Answer."""\n    import late  # It is slow.\n'),
        ("rules.py", "import limits", "# Our rules.\nimport limits\n"),
        ("unused.py", "1", "2"),
    ]
    moved = edited(original, tmp_path / "deeper" / "copy", edits)
    assert sitting(moved, original[1], 3, APP_KEY="second-key", PYTHONHASHSEED="2")[0] == []


def test_each_change_is_named(original, tmp_path):
    changes = {
        ("app.py", 'model="v1"', 'model="v2"'): "the value of model",
        ("app.py", "depth=2", "depth=3"): "the value of depth",
        ("app.py", 'making("!")', 'making("?")'): "the value of suffix",
        ("app.py", "Bot(0.5)", "Bot(0.6)"): "the value of bar",
        ("app.py", '"hello"', '"goodbye"'): "the value of words",
        ("app.py", '"limit": 5', '"limit": 6'): "the value of limit",
        ("app.py", '"ham"', '"jam"'): "the value of BLOCKED",
        ("app.py", '"data"', '"other"'): "the value of DATA",
        ("app.py", "app.db", "new.db"): "the value of ADDRESS",
        ("app.py", '"short"', '"long"'): "the value of style",
        ("app.py", '"8b"', '"70b"'): "the value of SMALL",
        ("app.py", ":9/v1", ":9/v2"): "the value of CLIENT",
        ("app.py", "upper", "lower"): "the code of shout",
        ("app.py", "{self.bar} ", "{self.bar}: "): "the code of Bot.reply",
        ("app.py", "not in BLOCKED", "in BLOCKED"): "the code of ask",
        ("limits.py", "10", "11"): "the module limits",
        ("wording.py", "Dear", "Hi"): "the value of GREETING",
        ("late.py", "soon", "later"): "the module late",
        ("team/voice.py", "1", "2"): "the module team.voice",
    }
    found, _ = sitting(edited(original, tmp_path / "copy", changes), original[1], APP_MODEL="v9")
    assert {*changes.values(), "the value of MODEL"} <= set(found)


def differences(first, second):
    return fingerprint(second).changes_since(fingerprint(first).stored())


def ask(*arguments, **options):
    return "Yes"


class Screener:
    __slots__ = ("bar",)

    def __init__(self, bar):
        self.bar = bar

    def __call__(self, prompt):
        return str(self.bar)

    def reply(self, prompt):
        return str(self.bar)


def closing_over(value):
    return lambda prompt: value


@pytest.mark.parametrize(
    "make",
    [
        lambda n: partial(ask, n),
        lambda n: partial(ask, **{f"option_{n}": 1}),
        lambda n: partial(ask, table=[*range(500), {"deep": n}]),
        lambda n: partial(ask, table={Screener(0): n, Screener(0): 0}),
        Screener,
        lambda n: Screener(n).reply,
        lambda n: closing_over([ask, closing_over][n - 1]),
        lambda n: closing_over([None, "None"][n - 1]),
        lambda n: closing_over(f"{n}: {{}}".format),
        lambda n: closing_over(LogisticRegression().fit([[0], [n]], [0, 1])),
    ],
)
def test_values_count_wherever_they_are_held(make):
    assert differences(make(1), make(1)) == []
    assert differences(make(1), make(2)) != []


def test_only_digests_are_stored():
    found = fingerprint(partial(ask, dsn="postgres://app:hunter2@db", users={"hunter2": 1}))
    assert set(found.stored()) <= set("0123456789abcdef/ ")
    assert not any("hunter2" in part.description for part in found.parts.values())


def test_a_notebook_may_run_its_cells_again_in_another_order():
    def notebook(*cells):
        scope = {"__name__": "__main__"}
        for number, cell in enumerate(cells):
            exec(compile(cell, f"<cell {number}>", "exec"), scope)
        return scope["ask"]

    cell = "def ask(prompt):\n    return json.dumps([prompt, BAR], indent=1)"
    first = notebook(f"import json\nBAR = 1\n{cell}")
    assert differences(first, notebook("import json", f"\n\n{cell}", "x = 2", "BAR = 1")) == []
    assert differences(first, notebook("import json", cell, "BAR = 2")) == ["the value of BAR"]
    other = notebook("import json", cell.replace("indent", "sort_keys"), "BAR = 1")
    assert differences(first, other) == ["the code of ask"]
