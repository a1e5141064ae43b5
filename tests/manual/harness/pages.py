"""Read a page of the manual into the steps that a reader would take."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[3]
_TITLE = re.compile(r'title="([^"]+)"')
_WORKFLOW_COMMAND = re.compile(r"^\s*(?:- )?(?:run: +)?(askew [a-z].*)")


@dataclass(frozen=True)
class Block:
    language: str
    """Empty for an indented or unlabelled block."""
    title: str | None
    text: str
    line: int
    """The index in the page of the text's first line."""


@dataclass
class Shown:
    """A command of a console block, and the output that the page shows for it."""

    command: str
    line: int
    """The index in the page of the line after the command."""
    output: list[str] = field(default_factory=list)
    exits: int | None = None
    """The code shown after `echo $?`, if there is one."""


@dataclass(frozen=True)
class Written:
    """A shell command or a Python block, which needs a declaration."""

    text: str
    is_python: bool = False


class Page:
    def __init__(self, path: Path):
        self.path = path
        self.text = path.read_text(encoding="utf-8")
        self._tokens = MarkdownIt("commonmark").enable("table").parse(self.text)

    @cached_property
    def blocks(self) -> list[Block]:
        found = []
        for token in self._tokens:
            if token.type in ("fence", "code_block"):
                title = _TITLE.search(token.info)
                language = token.info.strip().partition(" ")[0]
                line = token.map[0] + (token.type == "fence")
                found.append(Block(language, title and title[1], token.content, line))
        return found

    @property
    def inline_code(self) -> list[str]:
        children = (child for token in self._tokens for child in token.children or ())
        return [child.content for child in children if child.type == "code_inline"]

    @cached_property
    def steps(self) -> list[Block | Shown | Written]:
        """What to do, in order. A `Block` is a file to save."""
        steps = []
        for block in self.blocks:
            if block.title:
                steps.append(block)
            if block.language == "console":
                steps += _console(block)
            elif block.language == "yaml":
                matches = map(_WORKFLOW_COMMAND.match, _lines(block))
                steps += [Written(plain(match[1])) for match in matches if match]
            elif block.language == "sh" and not block.title:
                steps += [Written(command) for command in map(plain, _lines(block)) if command]
            elif block.language == "python" and not block.title:
                steps.append(Written(block.text, is_python=True))
        return steps


def all_pages() -> list[Path]:
    return [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page: str, language: str) -> list[str]:
    """The text of each block in this language, on a page such as "docs/reference/gate.md"."""
    return [block.text for block in Page(ROOT / page).blocks if block.language == language]


def plain(command: str) -> str:
    """Drop a command's comment and its spare spaces, except within quotes."""
    quoted = r"""('[^']*'|"(?:\\.|[^"\\])*")"""
    return re.sub(rf"{quoted}|(?:^|\s+)#.*|\s+", lambda match: match[1] or " ", command).strip()


def _lines(block: Block) -> list[str]:
    return block.text.replace("\\\n", " ").splitlines()


def _console(block: Block) -> list[Shown]:
    shown = []
    lines = enumerate(block.text.splitlines(), block.line)
    for index, line in lines:
        if not line.startswith("$ "):
            assert shown, f"line {index + 1}: a console block must start with `$ command`"
            shown[-1].output.append(line)
            continue
        while line.endswith("\\"):
            index, more = next(lines)
            line = line[:-1] + more
        shown.append(Shown(plain(line[2:]), index + 1))
    commands = []
    for step in shown:
        while step.output and not step.output[-1].strip():
            step.output.pop()
        if step.command == "echo $?":
            code = "".join(step.output).strip()
            assert commands, f"line {step.line}: `echo $?` must follow a command"
            assert code.isdigit(), f"line {step.line}: show only the exit code after `echo $?`"
            commands[-1].exits = int(code)
        else:
            commands.append(step)
    return commands
