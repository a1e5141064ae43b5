"""What a page's writer declares about each shell command and Python block."""

import runpy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path

from manual.harness.outputs import says_something
from manual.harness.pages import ROOT, Written, plain

FOLDER = ROOT / "tests/manual/pages"


@dataclass(frozen=True)
class Declaration:
    text: str
    """The whole command without its comment, or any piece of a Python block."""

    def describes(self, step: Written) -> bool:
        return not step.is_python and plain(self.text) == step.text


@dataclass(frozen=True, kw_only=True)
class Checked(Declaration):
    """Something to run. At least one of `prints`, `writes`, `finds` and `check` is required."""

    needs: Sequence[Callable] = ()
    """Stand-ins to set up first. Each is a function of the `Shell`."""
    prints: str | Sequence[str] = ()
    """Text in the output, where `...` is any text."""
    writes: Mapping[str, str] = field(default_factory=dict)
    """Each file that must be written (a glob), and text in it. Use "" for any content."""
    finds: Mapping[str, str] = field(default_factory=dict)
    """For each measure, a verdict that it must have in the results.json that was written."""
    check: Callable | None = None
    """A function of the `Result` that returns true if the result is right."""

    def __post_init__(self):
        assert all(map(says_something, self.printed)), f"`prints` fits any output: {self.text}"
        checked = self.prints or self.writes or self.finds or self.check
        assert checked, f"Nothing is checked. Give prints, writes, finds or check: {self.text}"

    @property
    def printed(self) -> Sequence[str]:
        return [self.prints] if isinstance(self.prints, str) else self.prints


@dataclass(frozen=True)
class Command(Checked):
    """A shell command to run."""

    _: KW_ONLY
    exits: int
    """The one exit code that is right."""
    replace: Mapping[str, str | Callable] = field(default_factory=dict)
    """Words of the command, and their stand-ins: text, or a function of the `Shell` to text."""
    add: str = ""
    """Options to append, which make the command cheaper. The last value of an option wins."""

    def __post_init__(self):
        super().__post_init__()
        assert type(self.exits) is int, f"`exits` must be one exit code: {self.text}"
        assert "--max-calls" not in self.add, f"Make the audit small, not partial: {self.text}"


@dataclass(frozen=True)
class Python(Checked):
    """A Python block to run. A page's blocks share their names and the console's folder."""

    _: KW_ONLY
    given: Callable | None = None
    """A function of the `Shell` that returns the names that the block takes for granted."""

    def describes(self, step: Written) -> bool:
        return step.is_python and self.text in step.text


@dataclass(frozen=True)
class TestedBy(Declaration):
    """A Python block that a test of its own reads from the page and checks."""

    __test__ = False
    test: str
    """Such as "tests/models/test_plug_ins.py::test_name", or a bare name in the same file."""

    describes = Python.describes


@dataclass(frozen=True)
class InCI(Declaration):
    """A `make` or `pip install` command that CI runs, in the line `step` of .ci/run."""

    step: str


@dataclass(frozen=True)
class NotRun(Declaration):
    """A command that cannot run in a test. not_run.py must have the reason."""


def name_of(page: Path) -> str:
    """Such as "guides/audit_a_model" for docs/guides/audit-a-model.md."""
    name = page.relative_to(ROOT).with_suffix("").as_posix()
    return name.removeprefix("docs/").replace("-", "_").lower()


def file_of(page: Path) -> Path:
    path = FOLDER / name_of(page)
    return path.with_name(f"test_{path.name}.py")


def declared_for(page: Path) -> list[Declaration]:
    file = file_of(page)
    return runpy.run_path(str(file)).get("DECLARED", []) if file.exists() else []


def paired(steps: list, declared: list[Declaration]) -> tuple[list[tuple], list[Declaration]]:
    """Return each step with its declaration or None, and the declarations that are left over."""
    left, pairs = list(declared), []
    for step in steps:
        found = next((d for d in left if isinstance(step, Written) and d.describes(step)), None)
        if found:
            left.remove(found)
        pairs.append((step, found))
    return pairs, left
