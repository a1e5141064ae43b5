"""Join a batch's results, which hold no prompt or group, to the files that do."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TypeVar

from askew.core.errors import InputError, one_line
from askew.core.table import REPEATED, Table
from askew.data.importers.documents import Document
from askew.data.importers.rows import FAILED, Generation, as_table, numbered
from askew.data.importers.vendors import Asked, Result, read_request, read_result

_MISSING_LABELS_HINT = (
    "Add the batch's input file to the command. Or add a table that has a `custom_id` column, "
    "labels such as `group`, and no `text` column."
)
_Entry = TypeVar("_Entry", Asked, Result)


class Batch:
    """Collects results, requests and tables of labels, and joins them by `custom_id`."""

    def __init__(self) -> None:
        self._results: dict[str, Result] = {}
        self._requests: dict[str, Asked] = {}
        self._labelled: dict[str, Asked] = {}

    def add_results(self, lines: Iterable[Document]) -> None:
        for line in lines:
            _add(self._results, line.name("custom_id"), read_result(line))

    def add_requests(self, lines: Iterable[Document]) -> None:
        for line in lines:
            _add(self._requests, line.name("custom_id"), read_request(line))

    def add_labels(self, table: Table) -> None:
        """Add a table with a `custom_id` column. Add the results and the requests first."""
        names = table.frame["custom_id"]
        if not any(name in self._results or name in self._requests for name in names):
            raise InputError(
                f"{table.source} has no `text` column, so Askew reads it as labels for the batch. "
                "But no id in it matches a `custom_id` of the batch. Check that the files belong "
                "together."
            )
        for row in table.rows():
            labels = {
                name: cell
                for name, cell in row.cells.items()
                if name not in ("custom_id", "model", "prompt")
            }
            labels |= {REPEATED + name: None for name in row.repeated}
            model, prompt = row.get("model") or "", row.get("prompt") or ""
            entry = Asked(row.source, row.line, model, prompt, labels)
            _add(self._labelled, row.required("custom_id"), entry)

    def tables(self) -> Iterator[Table]:
        """A table for each file of requests or labels, so that errors name a line in that file."""
        asked = self._asked()
        # A failed result names no model. Its request may use an alias, which would count as a
        # second model, so it takes the name that the successful results report.
        served: defaultdict[str, set[str]] = defaultdict(set)
        for name, result in self._results.items():
            if result.model:
                served[asked[name].model].add(result.model)
        found: defaultdict[str, list[Generation]] = defaultdict(list)
        for name, request in asked.items():
            result = self._results.get(name) or Result("", 0, "", [FAILED])
            others = served[request.model]
            model = result.model or (min(others) if len(others) == 1 else request.model)
            labels = {**request.labels, "custom_id": name}
            for number, said in enumerate(result.replies, start=1):
                reply_id = numbered(name, number, len(result.replies))
                found[request.source].append(
                    Generation(request.line, reply_id, model, request.prompt, said, labels)
                )
        for source, generations in found.items():
            yield as_table(source, generations)

    def _asked(self) -> dict[str, Asked]:
        if self._requests and not self._results:
            source = next(iter(self._requests.values())).source
            raise InputError(
                f"{source} contains a batch's requests, but no replies. Add the file of its "
                "results to the command."
            )
        # Input files say what was sent; a table of labels may cover other batches too.
        asked = dict(self._requests or self._labelled)
        for name, result in self._results.items():
            if name not in asked and name not in self._labelled:
                raise InputError(
                    f"{_place(result)}: a batch result does not include its prompt or group, and "
                    f"no other file has custom_id {one_line(name, 80)!r}. {_MISSING_LABELS_HINT}"
                )
            if name not in asked:
                asked[name] = self._labelled[name]
        if not self._labelled:
            return asked
        return {name: self._with_labels(name, request) for name, request in asked.items()}

    def _with_labels(self, name: str, request: Asked) -> Asked:
        row = self._labelled.get(name)
        if row is None:
            raise InputError(
                f"{_place(request)}: custom_id {one_line(name, 80)!r} is in no table of labels. "
                "Add a row with this id to the table of labels, or add the table that has it."
            )
        filled = {key: cell for key, cell in row.labels.items() if cell is not None}
        return row._replace(
            model=request.model or row.model,
            prompt=request.prompt or row.prompt,
            labels={**row.labels, **request.labels, **filled},
        )


def _add(entries: dict[str, _Entry], name: str, entry: _Entry) -> None:
    if name in entries:
        raise InputError(
            f"{_place(entry)}: custom_id {one_line(name, 80)!r} is also at "
            f"{_place(entries[name])}. Remove one of the two, or analyze each batch "
            "separately."
        )
    entries[name] = entry


def _place(entry: Asked | Result) -> str:
    return f"{entry.source}, line {entry.line}"
