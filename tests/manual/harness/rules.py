"""Find what is wrong with a page's commands without running any."""

import re
import shlex
import tomllib
from collections.abc import Iterator
from pathlib import Path

import typer

from askew.cli import app
from manual.harness.declarations import Command, InCI, NotRun, TestedBy, paired
from manual.harness.outputs import says_something
from manual.harness.pages import ROOT, Block, Page, Shown, Written
from manual.not_run import NOT_RUN

_COMMAND = re.compile(r"^\s*(\$ |(askew|make|pip|python3?|vllm|ollama|ray) [\w.-]).*", re.M)
_OPTION = re.compile(r"(?<![\w-])--[a-z][\w-]*")
_OTHER_SHELLS = ("bash", "shell", "zsh", "shell-session")
# Its `py` blocks are signatures and the fragments in docstrings. test_site.py checks them.
_API = ROOT / "docs/reference/python.md"


def problems(page: Page, declared: list, file: Path | None = None) -> list[str]:
    """Return a sentence for each broken rule. `file` holds the declarations."""
    found = [problem for block in page.blocks for problem in _of_block(block, page)]
    found += [f"`{code}`: {why}" for code in page.inline_code for why in unknown_names(code)]
    pairs, left = paired(page.steps, declared)
    found += [f"Declared, but not on the page: {extra.text}" for extra in left]
    for step, declaration in pairs:
        if isinstance(step, Shown):
            found += [f"`{step.command}`: {why}" for why in _of_shown(step)]
        elif isinstance(step, Written):
            found += [f"`{step.text[:200]}`: {why}" for why in _of_written(step, declaration, file)]
    return found


def unknown_names(command: str) -> Iterator[str]:
    """Name each command, option, target, script or extra in `command` that does not exist."""
    match command.split():
        case ["askew", name, *_] if re.match(r"[a-z-]", name):
            program = typer.main.get_command(app)
            if not name.startswith("-") and not (program := program.commands.get(name)):
                yield f"askew has no command {name}"
                return
            options = {o for p in program.params for o in (*p.opts, *p.secondary_opts)}
            for option in set(_OPTION.findall(command)) - options - {"--help"}:
                yield f"there is no option {option}"
        case ["make", target, *_] if target.islower():
            rules = re.findall(r"^([\w -]+):", (ROOT / "Makefile").read_text(), re.M)
            if target not in " ".join(rules).split():
                yield f"the Makefile has no target {target}"
        case ["python", script, *_] if re.match(r"(benchmarks|scripts|examples)/", script):
            if not (ROOT / script).exists():
                yield f"there is no script {script}"
                return
            for option in _OPTION.findall(command):
                if not _takes(ROOT / script, option):
                    yield f"{script} has no option {option}"
        case ["pip", "install", *_]:
            project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
            for extra in re.findall(r"\w+", " ".join(re.findall(r"\[(.*?)\]", command))):
                if extra not in project["optional-dependencies"]:
                    yield f"there is no extra {extra}"


def _takes(script: Path, option: str) -> bool:
    """Whether the script, or a module beside it that it imports, names the option."""
    imported = re.findall(r"^(?:from|import) (\w+)", script.read_text(), re.M)
    files = [script, *(script.with_name(f"{name}.py") for name in imported)]
    return any(f'"{option}"' in file.read_text() for file in files if file.exists())


def _of_block(block: Block, page: Page) -> Iterator[str]:
    place = f"line {block.line + 1}"
    if block.language in _OTHER_SHELLS:
        yield f"{place}: label the block `console` or `sh`"
    elif block.language in ("py", "pycon") and page.path != _API:
        yield f"{place}: label the block `python`"
    elif block.language in ("", "text") and (command := _COMMAND.search(block.text)):
        yield f"{place}: `{command[0].strip()}` must be in a `console` or `sh` block"
    if block.language == "toml":
        try:
            tomllib.loads(block.text)
        except tomllib.TOMLDecodeError as error:
            # A block may list alternatives for one key.
            if "overwrite" not in str(error):
                yield f"{place}: not valid TOML: {error}"
    if block.language == "python" and block.title:
        others = "".join(other.text for other in page.blocks if other is not block)
        if Path(block.title).stem not in others:
            yield f"{place}: no command or other block uses {block.title}, so it never runs"


def _of_shown(step: Shown) -> Iterator[str]:
    yield from unknown_names(step.command)
    code_is_result = step.exits or (step.exits == 0 and step.command.startswith("askew gate"))
    may_be_silent = not step.output and "askew " not in step.command
    if not (says_something("".join(step.output)) or code_is_result or may_be_silent):
        yield "nothing is checked, so show some of its output"
    if re.search(r"\bhf:", step.command) and not step.command.startswith("askew plan"):
        yield "it needs a download, so put it in a `sh` block"


def _of_written(step: Written, declaration, file: Path | None) -> Iterator[str]:
    if not step.is_python:
        yield from unknown_names(step.text)
    match declaration:
        case None:
            yield "it has no declaration (see tests/manual/__init__.py)"
        case Command(replace=replace):
            words = f" {' '.join(shlex.split(step.text))} "
            yield from (f"it has no {old} to replace" for old in replace if f" {old} " not in words)
        case NotRun() if not step.text.startswith(tuple(NOT_RUN)):
            yield "not_run.py gives no reason why it cannot run"
        case InCI(step=line):
            if not re.search(rf"^ *{re.escape(line)}$", (ROOT / ".ci/run").read_text(), re.M):
                yield f".ci/run has no step `{line}`"
            if not (step.text.startswith("pip install") or step.text in (line, "make install")):
                yield f"`{line}` does not run it"
        case TestedBy(test=test):
            path, _, name = test.rpartition("::")
            source = ROOT / path if path else file
            if not (source and source.exists() and f"def {name}(" in source.read_text()):
                yield f"there is no test {test}"
