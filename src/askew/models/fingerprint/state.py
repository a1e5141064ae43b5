"""Tell an application's state from its settings, by reading its source.

State that this misses is found when it changes during a run.
"""

import ast
from collections.abc import Collection, Iterator, Sequence
from types import FunctionType
from typing import NamedTuple, TypeGuard

from askew.models.fingerprint.sources import nested

# Calls that give another value in each process.
_VOLATILE_CALLS = {
    *("time", "time_ns", "monotonic", "perf_counter", "now", "utcnow", "today", "strftime"),
    *("uuid1", "uuid4", "getpid", "gethostname", "getuser", "id", "hash", "getsockname"),
    *("urandom", "token_hex", "token_bytes", "token_urlsafe", "getrandbits", "randint", "random"),
    *("mkdtemp", "mkstemp", "TemporaryDirectory", "NamedTemporaryFile"),
}
_GROWING = {"append", "appendleft", "add", "extend", "setdefault"}
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


def names_in_use(
    functions: Sequence[FunctionType], methods: Collection[FunctionType]
) -> tuple[set[str], set[str]]:
    """The names that a call of the application can use, and the functions that it can run.

    A method that no reachable code calls, such as `add_rule`, is taken for setup code and left out.
    """
    used, called = {"__call__"}, set[str]()
    while now := {f for f in functions if f not in methods or f.__name__ in used}:
        functions = [function for function in functions if function not in now]
        for code in (code for function in now for code in nested(function.__code__)):
            used.update(code.co_names, code.co_freevars)
            called.add(code.co_name)
    return used, called


def volatile_names(tree: ast.Module) -> Iterator[str]:
    """Variables and attributes that are set from the clock, the process or a random source."""
    known: set[str] = set()
    for statement in tree.body:  # Globals that are built from such globals count too.
        if isinstance(statement, ast.Assign) and _is_volatile(statement.value, known):
            known.update(_targets(statement))
    yield from known
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            if _is_volatile(node.value):
                yield from _targets(node)
        elif isinstance(node, ast.keyword) and node.arg and _is_volatile(node.value):
            yield node.arg
        elif isinstance(node, ast.Dict):
            for key, value in zip(node.keys, node.values, strict=True):
                if isinstance(key, ast.Constant) and _is_volatile(value):
                    yield str(key.value)


def _is_volatile(node: ast.AST, known: Collection[str] = ()) -> bool:
    """Whether an expression gives a different value in each process, as `time()` does.

    An object that merely receives such a value, as in `App(started=time())`, does not count.
    """
    name = _last_name(node.func if isinstance(node, ast.Call) else node)
    if isinstance(node, ast.Name | ast.Dict | ast.Lambda):
        return name in known
    if isinstance(node, ast.Call):
        if name in _VOLATILE_CALLS:
            return True
        if name not in ("str", "int", "round", "Path", "join", "format", "field", "Field"):
            return _is_volatile(node.func, known)
    if isinstance(node, ast.keyword) and node.arg == "default_factory":
        factory = node.value.body if isinstance(node.value, ast.Lambda) else node.value
        return _last_name(factory) in _VOLATILE_CALLS or _is_volatile(factory)
    return any(_is_volatile(child, known) for child in ast.iter_child_nodes(node))


class Written(NamedTuple):
    name: str
    is_cache: bool


def written_names(tree: ast.Module, functions: Collection[str]) -> Iterator[Written]:
    """The counters, logs and caches outside these functions that they write to."""
    for function in ast.walk(tree):
        if not isinstance(function, _FUNCTIONS):
            continue
        if getattr(function, "name", "<lambda>") not in functions:
            continue
        nodes = list(ast.walk(function))
        shared = {
            name for n in nodes if isinstance(n, ast.Global | ast.Nonlocal) for name in n.names
        }
        local = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        read = {_last_name(n.value) for n in nodes if _looks_up(n)}
        for node in nodes:
            target = _written(node)
            if isinstance(target, ast.Name) and target.id in local - shared:
                continue
            if target and (name := _last_name(target)) and name not in ("self", "cls"):
                keyed = isinstance(node, ast.Subscript) and name in read
                yield Written(name, keyed or _last_name(node) == "setdefault")


def _written(node: ast.AST) -> ast.expr | None:
    if isinstance(node, ast.AugAssign):
        return node.target
    if isinstance(node, ast.Attribute) and node.attr in _GROWING:
        return node.value
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
        return None if isinstance(node.slice, ast.Constant) else node.value
    return None


def _looks_up(node: ast.AST) -> TypeGuard[ast.Subscript | ast.Attribute]:
    if isinstance(node, ast.Subscript):
        return isinstance(node.ctx, ast.Load)
    return isinstance(node, ast.Attribute) and node.attr == "get"


def _targets(node: ast.Assign | ast.AnnAssign) -> Iterator[str]:
    for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
        parts = target.elts if isinstance(target, ast.Tuple) else [target]
        yield from filter(None, map(_last_name, parts))


def _last_name(node: ast.AST) -> str | None:
    """The last name in an expression: `calls` for `calls`, `self.calls` and `stats["calls"]`."""
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
        return node.slice.value if isinstance(node.slice.value, str) else None
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else None
