"""Take a page's steps in order, and compare each result with what the page or its writer says."""

import json
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from manual.harness.declarations import Checked, Command, Python, paired
from manual.harness.outputs import contains, matches
from manual.harness.pages import Block, Page, Shown, Written
from manual.harness.ports import Ports
from manual.harness.shell import Result, Shell


@dataclass(frozen=True)
class Outcome:
    step: Shown | Written
    command: str
    """What was run, with any stand-ins."""
    result: Result
    faults: list[str]

    def __str__(self) -> str:
        faults = "".join(f"\nWRONG: {fault}" for fault in self.faults)
        return f"$ {self.command}\n{self.result.output}[exit {self.result.code}]{faults}\n"


def walk(page: Page, declared: list, home: Path) -> Iterator[Outcome]:
    """Run the page. Stand-ins get a folder of their own, so no console command can rely on them."""
    with ExitStack() as stack:
        ports, copied = Ports(), {}
        console = Shell(home / "console", ports, stack, offline=True)
        sh = Shell(home / "sh", ports, stack, offline=False)
        for step, declaration in paired(page.steps, declared)[0]:
            if isinstance(step, Block):
                console.save(step.title, step.text)
            elif isinstance(step, Shown):
                result = console.run(step.command)
                yield Outcome(step, step.command, result, list(_unlike_shown(step, result)))
            elif isinstance(declaration, Python):
                _set_up(declaration, console)
                given = declaration.given(console) if declaration.given else {}
                result = console.run_python(step.text, given)
                faults = list(_unlike_declared(declaration, result))
                yield Outcome(step, f"python  # {declaration.text}", result, faults)
            elif isinstance(declaration, Command):
                copied = _copy_changes(console, sh, copied)
                _set_up(declaration, sh)
                result = sh.run(command := _with_stand_ins(step.text, declaration, sh))
                yield Outcome(step, command, result, list(_unlike_declared(declaration, result)))


def _copy_changes(source: Shell, target: Shell, copied: dict) -> dict:
    files = source.files()
    for path in (path for path, time in files.items() if copied.get(path) != time):
        (copy := target.home / path.relative_to(source.home)).parent.mkdir(0o777, True, True)
        shutil.copy(path, copy)
    return files


def _set_up(declaration: Checked, shell: Shell) -> None:
    for stand_in in declaration.needs:
        stand_in(shell)


def _with_stand_ins(command: str, declaration: Command, shell: Shell) -> str:
    for old, stand_in in declaration.replace.items():
        new = shlex.quote(stand_in(shell)) if callable(stand_in) else stand_in
        word = rf"""(?<!\S)(['"]?){re.escape(old)}\1(?!\S)"""
        command = re.sub(word, lambda _, new=new: new, command)
    command = f"{command} {declaration.add}".strip()
    outside = re.search(r"https?://(?!127\.0\.0\.1:|localhost:)\S+", command)
    assert not outside, f"Replace {outside[0]} with stand_ins.server_url."
    return command


def _unlike_shown(step: Shown, result: Result) -> Iterator[str]:
    if result.code != (step.exits or 0):
        yield f"the page expects exit code {step.exits or 0}"
    shown = "\n".join(step.output)
    is_quiet_server = step.command.endswith(" &") and not shown
    if not (is_quiet_server or matches(shown, result.output) or matches(shown, result.stdout)):
        yield f"line {step.line + 1} shows other output:\n{shown}"


def _unlike_declared(declared: Checked, result: Result) -> Iterator[str]:
    if isinstance(declared, Command) and result.code != declared.exits:
        yield f"the declared exit code is {declared.exits}"
        return
    for text in declared.printed:
        if not contains(result.output, text):
            yield f"the output lacks {text!r}"
    for pattern, text in declared.writes.items():
        files = [file for file in result.folder.glob(pattern) if file in result.written]
        contents = [file.read_text(errors="replace") for file in files]
        if not any(content and contains(content, text) for content in contents):
            yield f"it wrote no {pattern} that holds {text!r}"
    for measure, verdict in declared.finds.items():
        if verdict not in (verdicts := _verdicts(result).get(measure, set())):
            yield f"no {measure} is {verdict}. Its verdicts are {verdicts or 'missing'}"
    if declared.check and not declared.check(result):
        yield "its `check` did not return true"


def _verdicts(result: Result) -> dict[str, set]:
    """The verdicts by measure, in the outermost results.json that the command wrote."""
    files = [file for file in result.written if file.name == "results.json"]
    verdicts = {}
    for file in sorted(files, key=lambda file: len(file.parts))[:1]:
        for finding in json.loads(file.read_text())["findings"]:
            verdicts.setdefault(finding["measure"], set()).add(finding["verdict"])
    return verdicts
