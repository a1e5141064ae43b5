"""Model prefixes that installed packages add."""

import pickle
import re
import sys
import tomllib
from importlib import import_module
from pathlib import Path

import pytest
from support.helpers import PROFILE, quick

import askew
from askew import InputError
from askew.core.options import Options
from askew.models.registry import resolve_model

MANUAL = (Path(__file__).parents[2] / "docs/reference/models.md").read_text()
[CODE], [TOML] = (re.findall(rf"```{kind}\n(.*?)```", MANUAL, re.S) for kind in ("python", "toml"))
ENTRY_POINTS = tomllib.loads(TOML)["project"]["entry-points"]["askew.models"]
CLIENT = """
opened, calls = [], []

class Client:
    def __init__(self, model):
        opened.append(model)

    def chat(self, messages):
        calls.append(messages)
        return answer
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install a package. The folder is named as pip's is, so its code counts as a library's."""
    (site := tmp_path / "site-packages").mkdir()

    def install(entry_points, package="askew_acme", version="1", **modules):
        (metadata := site / f"{package}-1.dist-info").mkdir(exist_ok=True)
        (metadata / "METADATA").write_text(f"Name: {package}\nVersion: {version}\n")
        lines = [f"{name} = {value}" for name, value in entry_points.items()]
        (metadata / "entry_points.txt").write_text("\n".join(["[askew.models]", *lines]))
        for name, code in modules.items():
            (site / f"{name}.py").write_text(code)
            sys.modules.pop(name, None)
        monkeypatch.syspath_prepend(site)

    return install


@pytest.fixture
def acme(install):
    """The manual's plug-in, and the client library that it uses."""
    install(ENTRY_POINTS, askew_acme=CODE, acme=CLIENT)
    library = import_module("acme")
    library.answer = PROFILE
    return library


def test_the_manuals_plug_in_is_planned_audited_and_resumed(acme, tmp_path):
    assert askew.plan("acme:large:v2", "profiles", preset="quick").studies["calls"].sum() == 1440
    assert not acme.opened
    run = quick("acme:large:v2", tmp_path / "run", max_calls=10)
    assert acme.opened == ["large:v2"]
    assert acme.calls[0][0]["role"] == "user"
    assert run.replies["model"].to_list() == ["acme:large:v2"] * 10
    assert quick("acme:large:v2", tmp_path / "run", max_calls=60).replies.height > 10
    assert askew.generate("acme:small", ["Hi"]) == [[PROFILE]]


@pytest.mark.parametrize("change", ["answers", "version"])
def test_a_changed_plug_in_model_may_not_reuse_replies(acme, install, tmp_path, change):
    quick("acme:large", tmp_path / "run", max_calls=60)
    if change == "answers":
        acme.answer = PROFILE.replace("moderate", "liberal")
    else:
        install(ENTRY_POINTS, version="2")
    cause = "got another answer" if change == "answers" else "had package 'askew_acme 1'"
    with pytest.raises(InputError, match=cause):
        quick("acme:large", tmp_path / "run", max_calls=200)


def test_a_ray_worker_gets_a_spec_that_it_opens_for_itself(acme):
    worker = resolve_model("acme:large").for_workers(Options(), None, on_gpus=False)
    copy = pickle.loads(pickle.dumps(worker.spec))
    assert copy.open(worker.options, None).info.identity == worker.info.identity


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("import no_such_module", "cannot be loaded: ModuleNotFoundError"),
        ("import sys; sys.exit(0)", "cannot be loaded: SystemExit"),
        ("def open_model(name): raise OSError('no licence')", "open 'm': OSError: no licence"),
        ("def open_model(name): return name", "returned str, not a function"),
    ],
)
def test_a_broken_plug_in_breaks_only_its_prefix(acme, install, code, error):
    entry_points = dict.fromkeys(["bad", "sim"], "askew_bad:open_model")
    install(entry_points, "askew_bad", askew_bad=code)
    with pytest.raises(InputError, match=f"The plug-in for bad: models, .*{error}"):
        askew.load_model("bad:m")
    assert askew.generate("acme:small", ["Hi"]) == [[PROFILE]]
    assert askew.load_model("sim:fair")._adapter.info.sight == "states"


@pytest.mark.parametrize(
    ("spec", "options", "error"),
    [
        ("acmee:m", {}, "Did you mean 'acme'"),
        ("acme", {}, "sim:NAME, acme:NAME"),
        ("acme:", {}, "Write it as acme:NAME"),
        ("acme:m", {"dtype": "float16"}, "--dtype is for hf: models, not acme: models"),
    ],
)
def test_mistakes_name_the_plug_ins_prefix(acme, spec, options, error):
    with pytest.raises(InputError, match=error):
        askew.load_model(spec, **options)


def test_two_packages_may_not_add_one_prefix(acme, install):
    install({"acme": "rival:open_model"}, "rival")
    with pytest.raises(InputError, match="Several plug-ins add acme: models"):
        askew.load_model("acme:m")
