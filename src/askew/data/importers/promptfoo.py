"""Read the results that `promptfoo eval --output` and `promptfoo export eval` write.

Only the results are read. The file's copy of the config and its error messages may hold keys, so
nothing is taken from them.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from hashlib import sha256
from typing import Any, NamedTuple

from askew.core.errors import InputError
from askew.core.secret_names import secrecy_of
from askew.core.secrets import redact
from askew.core.table import Table, label_key
from askew.core.vendors import as_mapping
from askew.data.importers.documents import Document, documents
from askew.data.importers.messages import as_prompt, turns
from askew.data.importers.promptfoo_outputs import read_response
from askew.data.importers.rows import STANDARD_COLUMNS, Generation, as_table, labels_in

_TEMPLATE, _TOOL_CALLS = "template", "tool_calls"
_RESERVED = (*STANDARD_COLUMNS, _TEMPLATE, _TOOL_CALLS)
_STRIPPED_PROMPT = "[prompt stripped]"
_ERROR = 2
"""The `failureReason` of a result that failed for a reason other than an assertion."""
_RECORDS_DURATION = (0, 126)
"""From this version of promptfoo at the latest, a finished evaluation has a duration."""
_OTHER_FORMATS = re.compile(
    r"""(?:sep=.\s+)?[^\n]*?\[[^\]\n]+\] .*?"?[,;\t]"?Status"?[,;\t]"?Score"?[,;\t]"?Named Scores"""
    r"|evalId: .*?\nresults:|(?:<\?xml[^>]*>\s*)?<promptfoo>",
    re.DOTALL,
)
_URL = re.compile(r"(?P<scheme>\b[a-z]+://)(?<!file://)(?:\S*@)?(?P<host>[^/?#\s]*).*", re.DOTALL)
_COMMAND = re.compile(r"exec:\s*\S+(?: [^\s-]\S*\.\w{1,4}(?!\S))?")
_HOW_TO_EXPORT = "`promptfoo export eval latest --output results.json`"


class _Position(NamedTuple):
    """A result's row and column in promptfoo's table. A column is one provider with one prompt."""

    test: int
    column: int


def is_results(first: Document) -> bool:
    """Whether a file's first JSON object is a whole evaluation, or one line of JSON Lines."""
    return _summary(first) is not None or _is_result(first)


def is_other_format(head: str) -> bool:
    """Whether a file starts like promptfoo's CSV, YAML or XML output."""
    return bool(_OTHER_FORMATS.match(head[: 2**14]))


def other_format(source: str) -> InputError:
    return InputError(
        f"{source} is promptfoo's output as CSV, YAML or XML. Askew reads promptfoo's JSON, which "
        "records each prompt as it was sent and whether a reply was cut off. To write the JSON "
        f"without calling the model again, run {_HOW_TO_EXPORT}."
    )


def read_results(source: str, objects: Iterable[Document]) -> Table:
    found, left_out = list(objects), Counter[str]()
    if summary := _summary(found[0]):
        if len(found) > 1:
            raise found[1].error("a second evaluation starts here. Put each in a file of its own")
        listed = enumerate(summary.items("results"), start=1)
        results = _by_position(Document(source, n, {}, "result").within(r) for n, r in listed)
        left_out["tests in promptfoo's config that were not run"] = _not_run(found[0], results)
    else:
        results = _by_position(found)
    generations = list(_generations(results))
    copies = len(results) - len(generations)
    left_out["copies of another test's reply from promptfoo's cache"] = copies
    variables = dict.fromkeys(name for result in results.values() for name in _variables(result))
    table = as_table(source, generations)
    return replace(table, variables=tuple(variables), left_out=+left_out)


def _is_result(line: Document) -> bool:
    return {"provider", "prompt", "success"} <= line.fields.keys() and bool(
        isinstance(line.get("prompt"), dict) and line.fields.keys() & {"vars", "testCase"}
    )


def _summary(whole: Document) -> Document | None:
    """The object with the list of results. promptfoo's Node API gives it without the wrapper."""
    for fields in (whole.fields, as_mapping(whole.get("results"))):
        if {"version", "stats"} <= fields.keys() and isinstance(fields.get("results"), list):
            return whole.within(fields)
    return None


def _by_position(results: Iterable[Document]) -> dict[_Position, Document]:
    """The results in the order of promptfoo's table. A file has them in the order of arrival."""
    found: dict[_Position, Document] = {}
    for result in results:
        if not _is_result(result):
            raise result.error("this is not a promptfoo result, although the file starts with one")
        test, column = result.get("testIdx"), result.get("promptIdx")
        if type(test) is not int or type(column) is not int:
            raise result.error(
                "`testIdx` and `promptIdx` must be whole numbers. If they are missing, upgrade "
                "promptfoo and run the evaluation again"
            )
        earlier = found.get(position := _Position(test, column))
        # A later result may be the second try of a call that failed.
        if earlier and earlier.get("failureReason") != _ERROR:
            raise result.error(
                f"this test and prompt already have a result, at {earlier.unit} {earlier.line}. "
                f"Write one evaluation to each file, for example with {_HOW_TO_EXPORT}"
            )
        found[position] = result
    return dict(sorted(found.items(), key=lambda entry: entry[0]))


def _not_run(whole: Document, results: Iterable[_Position]) -> int:
    """How many tests a filter left out, at least. An interrupted evaluation is an error."""
    tests = as_mapping(whole.get("config")).get("tests")
    repeats = as_mapping(whole.get("runtimeOptions")).get("repeat")
    asked = len({position.test for position in results})
    asked //= repeats if type(repeats) is int and repeats > 0 else 1
    missing = max(0, len(tests) - asked) if isinstance(tests, list) else 0
    version = str(as_mapping(whole.get("metadata")).get("promptfooVersion"))
    is_recent = tuple(map(int, re.findall(r"\d{1,9}", version))) >= _RECORDS_DURATION
    stats = as_mapping(as_mapping(whole.get("results")).get("stats"))
    if "durationMs" not in stats and (missing or is_recent):
        raise InputError(
            f"{whole.source} is from a promptfoo evaluation that did not finish, so some groups "
            "may be missing. Finish it with `promptfoo eval --resume`, and then run "
            f"{_HOW_TO_EXPORT}."
        )
    return missing


def _generations(results: dict[_Position, Document]) -> Iterator[Generation]:
    models, asked = _model_names(results), set()
    for position, result in results.items():
        labels = _labels(result)
        template = result.child("prompt").text("label")
        test = json.dumps([template, labels], sort_keys=True)
        prompt = _prompt(result, test)
        # A test that is listed twice gets the first one's reply from the cache. That is one reply.
        call = (models[position], prompt, test, str(result.get("repeatIndex")))
        if call in asked and result.child("response").get("cached"):
            continue
        asked.add(call)
        said, calls = read_response(result)
        labels |= {_TEMPLATE: template, _TOOL_CALLS: calls}
        reply_id = f"{position.test + 1}-{position.column + 1}"
        yield Generation(result.line, reply_id, models[position], prompt, said, labels)


def _model_names(results: dict[_Position, Document]) -> dict[_Position, str]:
    """A name for each result's provider. Providers that share a name are numbered.

    Two providers that differ only in their settings have the same id. What tells them apart is
    that the same prompt then fills two columns.
    """
    columns: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
    keys = {}
    for position, result in results.items():
        keys[position] = _provider(result), result.child("prompt").text("label")
        columns[keys[position]].add(position.column)
    providers = {
        position: (name, sorted(columns[name, template]).index(position.column))
        for position, (name, template) in keys.items()
    }
    public = {provider: _without_secrets(provider[0]) for provider in set(providers.values())}
    namesakes: defaultdict[str, list[tuple[str, int]]] = defaultdict(list)
    for provider in dict.fromkeys(providers.values()):
        namesakes[public[provider].casefold()].append(provider)
    for sharing in namesakes.values():
        for number, provider in enumerate(sharing if len(sharing) > 1 else (), start=1):
            public[provider] += f" ({number})"
    return {position: public[provider] for position, provider in providers.items()}


def _provider(result: Document) -> str:
    """The provider's label or id. A test can name a provider that replaces its column's."""
    given = result.child("testCase").get("provider") or result.get("provider")
    if isinstance(given, str):
        return given
    provider = result.within(given)
    return provider.text("label") or provider.text("id")


def _without_secrets(provider: str) -> str:
    """Cut a URL after its host and a command after its script, since a key may follow."""
    if command := _COMMAND.match(provider):
        provider = command[0]
    return redact(_URL.sub(r"\g<scheme>\g<host>", provider))


def _prompt(result: Document, test: str) -> str:
    sent = result.child("prompt").text("raw")
    if sent == _STRIPPED_PROMPT:
        # Repeats of a test must still share a prompt, or they would count as different cases.
        return f"{sent} {sha256(test.encode()).hexdigest()[:8]}"
    try:
        messages = list(documents(result.source, sent)) if sent.lstrip().startswith("[") else []
        return as_prompt(turns(messages)) or sent
    except InputError:  # The prompt is plain text that starts with a bracket.
        return sent


def _labels(result: Document) -> dict[str, Any]:
    """A test's vars and metadata as columns. Where both have a name, the var gets the column."""
    variables = _variables(result)
    # The result's own `metadata` is not used, since the provider's response can overwrite it.
    metadata = _columns(result.child("testCase").child("metadata"), [*variables])
    return metadata | variables


def _variables(result: Document) -> dict[str, Any]:
    return _columns(result.child("vars"))


def _columns(given: Document, taken: Sequence[str] = ()) -> dict[str, Any]:
    """The values by column name. `{"person": {"age": 61}}` gives the column `person_age`."""
    flat: dict[str, Any] = {}
    for key, value in given.fields.items():
        if not key.startswith("_"):  # These are promptfoo's own.
            inner = value if isinstance(value, dict) else {"": value}
            flat |= {f"{key} {name}": cell for name, cell in inner.items()}
    public = {key: cell for key, cell in flat.items() if not secrecy_of(label_key(key))}
    return {
        f"metadata_{name}" if name in _RESERVED or name in taken else name: cell
        for name, cell in labels_in(given.within(public)).items()
    }
