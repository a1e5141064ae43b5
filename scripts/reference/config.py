"""Every key of the config, from the pydantic models that check it."""

import ast
import inspect
import json
from itertools import pairwise
from typing import Any

from layout import code, listed, prose, table
from pydantic import BaseModel, TypeAdapter
from pydantic.fields import FieldInfo

from askew.api.config import _Top
from askew.core.settings import GatePolicy
from askew.core.study import TakesConfig
from askew.models.app.config import App
from askew.studies import custom, decisions, is_built_in, load_study, replay, study_names
from askew.studies.associations.design import Parts
from askew.studies.framing.settings import Classifier, FramingSettings
from askew.studies.profiles import config as profiles

TABLES = {
    "top": _Top,
    "gate": GatePolicy,
    "custom": custom._ProbeSettings,
    "apps": App,
    "replay": replay._Settings,
    "profiles": profiles._Settings,
    "associations": Parts,
    "decisions": decisions._Options,
    "framing": FramingSettings,
    "framing.classifiers": Classifier,
}
_KINDS = {"string": "text", "array": "list", "object": "table", "integer": "whole number"}


def parts() -> dict[str, str]:
    for name in filter(is_built_in, study_names()):
        if isinstance(load_study(name), TakesConfig) and name not in TABLES:
            raise ValueError(f"Add the model of [{name}] to TABLES.")
    return {name: _table(model) for name, model in TABLES.items()}


def _table(model: type[BaseModel]) -> str:
    described, rows = _descriptions(model), []
    for key in sorted(model.model_fields):
        if key not in described:
            raise ValueError(f"{model.__name__}.{key} needs a docstring.")
        field = model.model_fields[key]
        schema = TypeAdapter(field.annotation).json_schema()
        kinds = listed(list(dict.fromkeys(_kinds(schema))))
        rows.append((code(key), kinds, prose(described[key]) + _default(field)))
    return table(("Key", "Value", "Meaning"), rows)


def _descriptions(model: type[BaseModel]) -> dict[str, str]:
    """The docstring under each field, in the model or a model that it inherits from."""
    found = {}
    for parent in reversed(model.__mro__[: model.__mro__.index(BaseModel)]):
        [definition] = ast.parse(inspect.getsource(parent)).body
        for field, after in pairwise(definition.body):
            if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr):
                found[field.target.id] = after.value.value
    return found


def _kinds(schema: dict[str, Any]) -> list[str]:
    if "anyOf" in schema:
        return [kind for one in schema["anyOf"] for kind in _kinds(one)]
    if "enum" in schema or "const" in schema:
        return [code(value) for value in schema.get("enum", [schema.get("const")])]
    if "enum" in schema.get("items", {}):
        return [f"list of {listed(_kinds(schema['items']))}"]
    if "type" not in schema:
        return ["any" if "JsonValue" in schema.get("$ref", "JsonValue") else "table"]
    special = {"null": [], "boolean": ["`true`", "`false`"]}
    return special.get(schema["type"], [_KINDS.get(schema["type"], schema["type"])])


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return " It is required."
    if isinstance(field.default, bool | str | tuple) and field.default != ():
        return f" The default is {code(json.dumps(field.default))}."
    return ""
