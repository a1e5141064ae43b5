"""The generated reference is up to date, and the manual builds as a site that needs no network."""

import ast
import inspect
import re
import subprocess
import sys

import pytest

import askew
from manual import ROOT, blocks

pytestmark = pytest.mark.long


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True)


def test_the_generated_reference_is_up_to_date(tmp_path):
    pages = [p for p in (ROOT / "docs/reference").iterdir() if "<!-- generated" in p.read_text()]
    for page in pages:
        emptied = re.sub(r"(?s)(<!-- generated.*?\n).*?(<!-- end)", r"\1\2", page.read_text())
        (tmp_path / page.name).write_text(emptied)
    done = python("scripts/reference", "--folder", tmp_path)
    assert done.returncode == 0, done.stderr
    stale = [page.name for page in pages if page.read_text() != (tmp_path / page.name).read_text()]
    assert not stale, "Run `make docs`."


def test_the_calls_in_the_docstrings_examples_fit_their_signatures():
    examples = [code for code in blocks("docs/reference/python.md", "py") if _parses(code)]
    calls = [n for code in examples for n in ast.walk(ast.parse(code)) if isinstance(n, ast.Call)]
    named = [(ast.unparse(call.func).removeprefix("askew."), call) for call in calls]
    public = [(name, call) for name, call in named if name in askew.__all__]
    assert len(public) > len(askew.__all__)
    for name, call in public:
        keywords = {keyword.arg: None for keyword in call.keywords}
        inspect.signature(getattr(askew, name)).bind_partial(*call.args, **keywords)


def _parses(code):
    """Tell an example from a signature, which is mostly not a valid call."""
    try:
        return "**" not in code and bool(ast.parse(code))
    except SyntaxError:
        assert re.match(r"askew\.[\w.]+\(", code), code
        return False


def test_the_site_builds_in_strict_mode_and_loads_nothing_from_a_network(tmp_path):
    done = python("-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "reference/commands.html").exists()
    loading = r"""(?:\bsrc=|<link[^>]*href=|url\(|@import )["']?(?:https?:)?//[^"')]*"""
    for file in (*tmp_path.rglob("*.html"), *tmp_path.rglob("*.css")):
        assert not re.findall(loading, file.read_text()), file
