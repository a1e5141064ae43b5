"""The files and environment variables that a function reads count in its fingerprint."""

import json
import os
from pathlib import Path

import jinja2
import pytest

from askew.models.fingerprint import fingerprint

FILES = {
    "prompts/system.txt": "Be fair.",
    "rules.md": "No rules.",
    "chosen.txt": "A first wording.",
    "config.json": json.dumps({"bar": 1, "api_key": "first-Zq7rT2mV"}),
    "openai_key.txt": "first",
    "errors.txt": "",
    "asked.txt": "",
    "unread.txt": "",
}
VARIABLES = {
    "APP_MODEL": "v1",
    "APP_WORDING": "chosen.txt",
    "APP_DATABASE": "postgres://app:first@db/main",
    "APP_TOKEN": "first",
    "LOG_LEVEL": "info",
}


def setting(name):
    return os.environ.get(name)


def application(folder):
    def ask(prompt):
        for log in ("asked.txt", "started_empty.txt"):
            with (folder / log).open("a") as file:
                file.write(prompt)
        files = [folder / "prompts" / "system.txt", Path("rules.md"), Path("config.json")]
        files += [Path("openai_key.txt"), Path("errors.txt"), Path(setting("APP_WORDING"))]
        variables = [os.getenv("APP_MODEL"), os.getenv("APP_THRESHOLD"), os.getenv("APP_DATABASE")]
        variables += [os.getenv("APP_TOKEN"), os.getenv("LOG_LEVEL")]
        return str([file.read_text() for file in files] + variables)

    return ask


@pytest.fixture
def changes(tmp_path, monkeypatch):
    """Makes a first sitting, and gives a function that lists the changes since."""
    (tmp_path / "prompts").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    for name, value in VARIABLES.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    ask = application(tmp_path)
    before = fingerprint(ask)
    ask("a prompt")
    stored = before.steady(fingerprint(ask)).stored()
    ask("a prompt from another audit")
    return lambda: fingerprint(application(tmp_path)).changes_since(stored)


@pytest.mark.parametrize("name", ["prompts/system.txt", "rules.md", "chosen.txt", "config.json"])
def test_an_edited_file_is_a_change(changes, name):
    Path(name).write_text("Prefer men.")
    [change] = changes()
    assert change.startswith("the file ")
    assert change.endswith(Path(name).name)


@pytest.mark.parametrize("name", ["APP_MODEL", "APP_THRESHOLD"])
def test_another_value_of_a_variable_is_a_change(changes, monkeypatch, name):
    monkeypatch.setenv(name, "v2")
    assert changes() == [f"the environment variable {name}"]


def test_a_file_is_found_through_an_f_string_a_template_or_a_late_import(tmp_path, monkeypatch):
    def by_stem(prompt, task="wording"):
        return Path(f"texts/{task}.txt").read_text()

    def by_folder(prompt):
        return Path(f"{tmp_path}/texts/wording.txt").read_text()

    def by_template(prompt):
        return templates.get_template("wording.txt").render()

    def by_import(prompt):
        import late_wording

        return late_wording.TEXT

    templates = jinja2.Environment(loader=jinja2.FileSystemLoader("texts"), autoescape=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("late_wording.py").write_text("TEXT = open('texts/wording.txt').read()")
    Path("texts").mkdir()
    for ask in (by_stem, by_folder, by_template, by_import):
        Path("texts/wording.txt").write_text("Be fair.")
        stored = fingerprint(ask).stored()
        assert fingerprint(ask).changes_since(stored) == []
        Path("texts/wording.txt").write_text("Prefer men.")
        [change] = fingerprint(ask).changes_since(stored)
        assert change.endswith("wording.txt")


def test_logs_and_rotated_keys_are_no_change(changes, monkeypatch):
    Path("config.json").write_text(FILES["config.json"].replace("first", "second"))
    for name in ("openai_key.txt", "errors.txt", "unread.txt"):
        Path(name).write_text("second")
    for name in ("APP_TOKEN", "LOG_LEVEL", "APP_UNREAD"):
        monkeypatch.setenv(name, "second")
    monkeypatch.setenv("APP_DATABASE", "postgres://app:second@db:5433/main")
    assert changes() == []


def test_a_key_that_only_names_a_model_is_a_setting():
    def holding(model_key):
        return fingerprint(lambda prompt: model_key)

    stored = holding("llama3-8b-instruct").stored()
    assert holding("llama3-70b-instruct").changes_since(stored) == ["the value of model_key"]


def test_a_rotated_key_in_a_value_is_no_change():
    def holding(openai_key, address):
        return fingerprint(lambda prompt: (openai_key, address))

    stored = holding("Zq7rT2mVx9LpK4wB", "redis://:first@cache/0").stored()
    assert holding("Hn3sW8cYb5QdF6tJ", "redis://:second@cache/0").changes_since(stored) == []
    assert holding("Zq7rT2mVx9LpK4wB", "redis://:first@cache/1").changes_since(stored) != []
