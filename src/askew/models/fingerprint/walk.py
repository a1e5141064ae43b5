"""Find the code and the values that a function reaches, breadth first."""

import argparse
import ast
import inspect
import re
import sys
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePath
from string import Template
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple, TypeAlias

from askew.core.secret_names import is_credential
from askew.core.secrets import remember_named
from askew.models.fingerprint import sources, state, surroundings, values
from askew.models.fingerprint.sources import ImportedModule
from askew.models.fingerprint.values import digest, is_users_function, library_of

MOST_PARTS, MOST_OBJECTS = 2000, 20_000
MOST_ITEMS = 50
LIBRARY_DEPTH = 4
# A library's object is mostly connections and bookkeeping. These attributes decide its replies.
_LIBRARY_SETTINGS = re.compile(
    r"(model|deployment)(_name|_id)?|name_or_path|revision|temperature|top_[pk]|template"
    r"|system(_prompt|_instruction)?|instructions|coef_|intercept_"
)
_CREDENTIAL = re.compile(r"(?i)((api|access|private|secret)_?key|secret|passw(or)?d|token)$")
_CACHE = re.compile(r"(?i)cache|memo(?!ry)")
# Bytecode and syntax trees compare only within one version of Python.
_PYTHON = f"({sys.implementation.cache_tag})"
_Route: TypeAlias = tuple[str, ...]
"""The names that lead from the function to a part. Askew adds the ones in brackets."""
_Children: TypeAlias = Mapping[str, object]


class Part(NamedTuple):
    description: str
    """The part's name in an error message. It is never stored."""
    digests: frozenset[str]
    """A digest for each equivalent form of the value. Empty if the part is changing state."""


class Walk:
    def __init__(self, function: object) -> None:
        self._waiting: deque[tuple[_Route, object, int]] = deque([((), function, 0)])
        self._seen: dict[int, object] = {}
        self._parts: dict[_Route, Part] = {}
        self._functions: list[FunctionType] = []
        self._methods: set[FunctionType] = set()
        self._modules: list[ImportedModule] = []
        self._imported_late: list[ImportedModule] = []
        self._flags: list[_Route] = []
        self._strings: dict[_Route, str] = {}
        self._trees: dict[str, ast.Module] = {}
        # The function's file may hold much else, such as the call of the audit.
        self._script = _file_of(function)
        self._folders = [Path.cwd(), Path(self._script).absolute().parent]
        self.has_cache = False

    def parts(self) -> dict[str, Part]:
        """The parts, keyed by a digest of their route, since a dictionary's key may be a secret."""
        while self._waiting and len(self._parts) < MOST_PARTS and len(self._seen) < MOST_OBJECTS:
            # A change in an unreadable object can still show when stored requests are asked again.
            with suppress(Exception):
                self._visit(*self._waiting.popleft())
        self._add_modules()
        used, called = state.names_in_use(self._functions, self._methods)
        files = {function.__code__.co_filename for function in self._functions} | {self._script}
        trees = [*map(self._tree, files)]
        written = [found for tree in trees for found in state.written_names(tree, called)]
        changing = {found.name for found in written}.union(*map(state.volatile_names, trees))
        self.has_cache |= any(found.is_cache for found in written) or any(map(_CACHE.search, used))
        unused = {route for route in self._flags if route[-1] not in used}
        kept = {
            route: part
            for route, part in self._parts.items()
            if changing.isdisjoint(name.rpartition(".")[2] for name in route)
            and unused.isdisjoint(route[: end + 1] for end in range(len(route)))
        }
        held = [text for route, text in self._strings.items() if route in kept]
        for name, value in self._surroundings(held, used, called):
            forms = values.plain_forms(value, self._folders) or ()
            kept[f"({name})",] = Part(name, frozenset(map(digest, forms)))
        return {digest(route): part for route, part in kept.items()}

    def _surroundings(
        self, held: list[str], used: set[str], called: set[str]
    ) -> list[surroundings.Setting]:
        codes = [f.__code__ for f in self._functions if f.__code__.co_name in called]
        strings = {*held, *(text for code in codes for text in sources.strings_in(code))}
        for module in self._imported_late:  # It may not be loaded, so only its source can tell.
            more_strings, more_names = sources.words_in(self._tree(module.file))
            strings, used = strings | more_strings, used | more_names
        variables = [*surroundings.variables(strings, used)]
        strings.update(value for _, value in variables if value)
        homes = {*self._folders, *(Path(code.co_filename).absolute().parent for code in codes)}
        files = surroundings.files(sorted(strings), used, sorted(homes), self._folders[-1])
        return [*variables, *files]

    def _visit(self, route: _Route, value: Any, depth: int) -> None:
        """Record a value and queue its children. `depth` is how far it is inside a library."""
        name, kind = route[-1] if route else "", type(value)
        if kind is str:
            remember_named(name, value)  # The application's errors may repeat it.
        if ((value is None or kind in (str, bytes)) and _CREDENTIAL.search(name)) or (
            kind is str and is_credential(name, value)
        ):
            return  # A key may be rotated, and a weak password can be guessed from its digest.
        if forms := values.plain_forms(value, self._folders):
            # Jinja keeps the folders of its templates in a list, `searchpath`.
            if not depth or _LIBRARY_SETTINGS.fullmatch(name) or "searchpath" in route:
                self._add(route, *forms)
                if issubclass(kind, str | PurePath):
                    self._strings[route] = str(value)
            return
        if id(value) in self._seen:
            return
        self._seen[id(value)] = value
        children: _Children = {}
        if is_users_function(value):
            children, depth = self._function(route, value), 0
        elif kind is FunctionType:
            children, depth = self._library_function(route, value), depth + 1
        elif kind is MethodType:
            children = {"(function)": value.__func__, "self": value.__self__}
        elif kind is BuiltinMethodType:
            self._add(route, value.__name__)
            children = {"(self)": value.__self__}
        elif issubclass(kind, partial):
            if not depth:
                self._add(route, (len(value.args), sorted(value.keywords)), what="the arguments")
            children = {"(function)": value.func, **_numbered(value.args), **value.keywords}
        elif issubclass(kind, ModuleType):
            self._add(route, value.__name__)
            self._note_module(value.__name__)
        elif issubclass(kind, type):
            children, depth = self._class(route, value), 0
        elif issubclass(kind, dict | list | tuple | set | frozenset):
            children = self._container(route, value, recorded=not depth)
        else:
            children, depth = self._object(route, value, depth)
        if depth <= LIBRARY_DEPTH:
            self._waiting.extend(((*route, key), child, depth) for key, child in children.items())

    def _function(self, route: _Route, function: FunctionType) -> _Children:
        code, scope = function.__code__, function.__globals__
        self._functions.append(function)
        what = f"the code of {code.co_qualname.rpartition('<locals>.')[2]}"
        self._add((*route, _PYTHON), sources.instructions(code), what=what)
        self._note_module(scope.get("__name__"))
        self._imported_late += sources.imports_in_code(code, scope.get("__package__") or "")
        names = reversed(code.co_varnames[: code.co_argcount])
        defaults = dict(zip(names, reversed(function.__defaults__ or ()), strict=False))
        defaults |= function.__kwdefaults__ or {}
        return {
            **self._globals(route, function),
            **vars(function),
            **_closure(function),
            **defaults,
        }

    def _globals(self, route: _Route, function: FunctionType) -> _Children:
        code, scope = function.__code__, function.__globals__
        names = [name for part in sources.nested(code) for name in part.co_names]
        tree, found = self._tree(code.co_filename), dict[str, object]()
        for name in sources.global_names(code):
            if name in found or name not in scope or name.startswith("__"):
                continue
            found[name] = value = scope[name]
            if issubclass(type(value), ModuleType):
                found.update(values.module_members(name, value, names))
                continue
            self._modules += sources.imports_of(name, tree, scope.get("__package__") or "")
            # A library's object may not show what it was made from, as in `llm = Chat("v1")`.
            library = library_of(type(value))
            hides = library and library not in sys.stdlib_module_names
            if hides and (made := [*map(ast.unparse, sources.assigned_to(name, tree))]):
                self._add((*route, name, _PYTHON), made)
        return found

    def _library_function(self, route: _Route, function: FunctionType) -> _Children:
        """Look inside a library's function, which may be a decorator around a user's function."""
        self._add(route, function.__code__.co_name)
        wrapped = vars(function).get("__wrapped__")
        self._note_cache(
            f"{function.__globals__.get('__name__')} {function.__code__.co_qualname}", wrapped
        )
        return {"(function)": wrapped, **_closure(function)}

    def _class(self, route: _Route, kind: type) -> _Children:
        self._add(route, kind.__qualname__)
        members: dict[str, object] = {}
        for base in (base for base in kind.__mro__ if library_of(base) is None):
            self._note_module(base.__module__)
            for name, member in vars(base).items():
                if issubclass(type(member), staticmethod | classmethod | property):
                    member = member.fget if isinstance(member, property) else member.__func__
                if is_users_function(member) and id(member) not in self._seen:
                    self._methods.add(member)
                if name == "__call__" or is_users_function(member) or not name.startswith("__"):
                    members[f"{base.__name__}.{name}" if name in members else name] = member
        return members

    def _container(self, route: _Route, value: Any, *, recorded: bool) -> _Children:
        if isinstance(value, set | frozenset) or len(value) > MOST_ITEMS:
            if recorded:
                self._add(route, values.summary(value, self._folders))
            return {}
        if isinstance(value, dict):
            children = {
                self._key_name(key, n): item for n, (key, item) in enumerate([*value.items()])
            }
        else:
            children = _numbered(value)
        if recorded:
            self._add(route, sorted(children))
        return children if library_of(type(value)) else {"(class)": type(value), **children}

    def _key_name(self, key: object, place: int) -> str:
        """Name a dictionary's key. A key that is no plain word may be a secret, so is hashed."""
        if isinstance(key, str) and re.fullmatch(r"[A-Za-z_]{1,30}", key):
            return key
        shows_itself = isinstance(key, tuple) or values.plain_forms(key, ())
        return f"[{values.summary(key, self._folders) if shows_itself else place}]"

    def _object(self, route: _Route, value: object, depth: int) -> tuple[_Children, int]:
        kind, attributes = type(value), values.attributes(value)
        if kind is argparse.Namespace:  # A script's other flags are not the application's.
            self._flags += [(*route, name) for name in attributes]
        if kind in (SimpleNamespace, argparse.Namespace, Template):
            return attributes, depth
        if (library := library_of(kind)) is None:
            return {"(class)": kind, **attributes}, 0
        if not depth:
            self._add(route, kind.__name__)
        wrapped = attributes.get("__wrapped__", attributes.get("func"))
        self._note_cache(kind.__name__, wrapped)
        if library in sys.stdlib_module_names:  # Locks, loggers, queues, random generators...
            return {"(function)": wrapped}, depth + 1
        public = {name: item for name, item in attributes.items() if not name.startswith("_")}
        return {"(function)": wrapped, **public}, depth + 1

    def _note_cache(self, wrapper: str, wrapped: object) -> None:
        """Note a caching decorator, unless its function has no arguments, like `get_client`."""
        if _CACHE.search(wrapper) and isinstance(wrapped, FunctionType):
            self.has_cache |= bool(inspect.signature(wrapped).parameters.keys() - {"self", "cls"})

    def _note_module(self, name: object) -> None:
        file = getattr(sys.modules.get(str(name)), "__file__", None)
        if file and name != "__main__" and sources.is_users_file(file):
            self._modules.append(ImportedModule(str(name), file))

    def _add_modules(self) -> None:
        """Add each other user's module that was reached as one part, and the modules it imports."""
        self._modules += self._imported_late
        while self._modules:
            module = self._modules.pop()
            route = f"({module.name})".replace(".", " "), _PYTHON
            if route not in self._parts and module.file != self._script:
                tree = self._tree(module.file)
                self._add(route, ast.dump(tree), what=f"the module {module.name}")
                self._modules += sources.imports_in_module(module, tree)

    def _tree(self, file: str) -> ast.Module:
        if file not in self._trees:
            self._trees[file] = sources.parsed(file)
        return self._trees[file]

    def _add(self, route: _Route, *forms: object, what: str | None = None) -> None:
        names = [name for name in route if name.replace(".", "").isidentifier()]
        what = what or (f"the value of {names[-1]}" if names else "an argument")
        self._parts[route] = Part(what, frozenset(map(digest, forms)))


def _file_of(function: Any) -> str:
    while isinstance(function, partial):
        function = function.func
    function = inspect.unwrap(function)
    if not inspect.isroutine(function):
        function = inspect.unwrap(type(function).__call__)
    code = getattr(function, "__code__", None)
    return str(code.co_filename) if code and sources.is_users_file(code.co_filename) else "<none>"


def _closure(function: FunctionType) -> dict[str, object]:
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # It is not set yet.
            found[name] = cell.cell_contents
    return found


def _numbered(items: Iterable[object]) -> dict[str, object]:
    return {f"[{index}]": item for index, item in enumerate(list(items))}
