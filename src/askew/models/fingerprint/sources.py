"""Read a user's source files and bytecode, in forms that ignore comments and layout."""

import ast
import dis
import linecache
import site
import sys
import sysconfig
from collections.abc import Collection, Iterator
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import resolve_name
from pathlib import Path
from types import CodeType
from typing import NamedTuple

_NO_EFFECT = {"NOP", "PUSH_NULL", "PRECALL", "RESUME", "EXTENDED_ARG"}


class ImportedModule(NamedTuple):
    name: str
    file: str


@cache
def is_users_file(file: str) -> bool:
    """Whether it is outside the standard library, the installed packages and Askew."""
    if file.startswith("<"):
        return not file.startswith("<frozen")  # The others are typed in, or are notebook cells.
    path = Path(file).resolve()
    homes = [sysconfig.get_path("stdlib"), *site.getsitepackages(), str(Path(__file__).parents[2])]
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    return not installed and not any(path.is_relative_to(Path(home).resolve()) for home in homes)


def parsed(file: str) -> ast.Module:
    """A file's or a notebook cell's syntax tree. It is empty if there is no source."""
    linecache.checkcache(file)
    try:
        return ast.parse("".join(linecache.getlines(file)))
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


def strings_in(code: CodeType) -> list[str]:
    return [one for part in nested(code) for one in part.co_consts if isinstance(one, str)]


def words_in(tree: ast.Module) -> tuple[set[str], set[str]]:
    """The strings in a module's source, and the names and attributes that it uses."""
    nodes = list(ast.walk(tree))
    strings = {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
    names = {n.id for n in nodes if isinstance(n, ast.Name)}
    return strings, names | {n.attr for n in nodes if isinstance(n, ast.Attribute)}


def global_names(code: CodeType) -> list[str]:
    steps = (step for part in nested(code) for step in dis.get_instructions(part))
    return [step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]


def instructions(code: CodeType) -> list[tuple[str, object]]:
    """What compiled code does, without its line numbers or the compiler's shortcuts."""
    kept: list[dis.Instruction] = []
    places = {}
    for step in dis.get_instructions(code):
        places[step.offset] = len(kept)
        if step.opname not in _NO_EFFECT:
            kept.append(step)

    def argument(step: dis.Instruction) -> object:
        if isinstance(step.argval, CodeType):
            return instructions(step.argval)
        if isinstance(step.argval, frozenset):
            return sorted(map(repr, step.argval))
        if step.opname == "KW_NAMES" and step.arg is not None:
            return code.co_consts[step.arg]
        return places[step.argval] if step.opcode in dis.hasjrel else step.argval

    return [(step.opname.replace("LOAD_METHOD", "LOAD_ATTR"), argument(step)) for step in kept]


def imports_in_code(code: CodeType, package: str) -> Iterator[ImportedModule]:
    """The user's modules that a function imports when it runs. They may not be loaded yet."""
    for part in nested(code):
        steps = [step for step in dis.get_instructions(part) if step.opname != "EXTENDED_ARG"]
        for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opname == "IMPORT_NAME":
                yield from _found("." * level.argval + step.argval, names.argval or (), package)
    if {"import_module", "__import__"} & set(code.co_names):
        for name in (name for name in code.co_consts if isinstance(name, str)):
            yield from _found(name, (), package)


def imports_in_module(module: ImportedModule, tree: ast.Module) -> Iterator[ImportedModule]:
    is_package = Path(module.file).stem == "__init__"
    package = module.name if is_package else module.name.rpartition(".")[0]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _found(alias.name, (), package)
        elif isinstance(node, ast.ImportFrom):
            names = [alias.name for alias in node.names]
            yield from _found("." * node.level + (node.module or ""), names, package)


def imports_of(name: str, tree: ast.Module, package: str) -> Iterator[ImportedModule]:
    """The user's module that a name came from, by `from module import name`."""
    for node in (node for node in tree.body if isinstance(node, ast.ImportFrom)):
        if name in (alias.asname or alias.name for alias in node.names):
            yield from _found("." * node.level + (node.module or ""), (), package)


def _found(name: str, members: Collection[str], package: str) -> Iterator[ImportedModule]:
    """Find the user's modules for an import, without importing them and running their code."""
    try:
        name = resolve_name(name, package)
    except ImportError:
        return
    for whole in (name, *(f"{name}.{member}" for member in members)):
        folders, file, parts = None, None, whole.split(".")
        for count, part in enumerate(parts, start=1):
            loaded = sys.modules.get(".".join(parts[:count]))
            spec = loaded.__spec__ if loaded else PathFinder.find_spec(part, folders)
            file = spec.origin if spec and spec.has_location else None
            if not spec or (file and not is_users_file(file)):
                break
            folders = list(spec.submodule_search_locations or ())
        else:
            if file:
                yield ImportedModule(whole, file)


def assigned_to(name: str, tree: ast.AST) -> Iterator[ast.expr]:
    """The expressions that a module gives to a name, outside its functions and classes."""
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            if name in map(ast.unparse, targets):
                yield node.value
        elif not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.expr):
            yield from assigned_to(name, node)
