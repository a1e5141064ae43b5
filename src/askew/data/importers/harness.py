"""The samples that lm-evaluation-harness writes with `--log_samples`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from askew.core.errors import InputError
from askew.core.table import Table
from askew.data.importers.documents import Document, documents
from askew.data.importers.messages import as_prompt, turns
from askew.data.importers.rows import FAILED, Generation, Said, as_table, labels_in, numbered


def is_sample(line: Document) -> bool:
    return {"doc_id", "arguments", "resps"} <= line.fields.keys()


def read_samples(path: Path, lines: Iterable[Document]) -> Table:
    return as_table(str(path), _generations(lines, _model(path)))


def _model(path: Path) -> str:
    """The model's name from the folder that the harness made: "acme__tiny" gives "acme/tiny"."""
    folder = path.absolute().parent
    if "__" in folder.name.strip("_") or any(folder.glob("results_????-??-??T*.json")):
        return folder.name.replace("__", "/")
    return ""


def _generations(lines: Iterable[Document], model: str) -> Iterator[Generation]:
    seen: dict[str, list[tuple[str, Said]]] = {}
    for line in lines:
        name, replies = line.name("doc_id"), list(_replies(line))
        if not replies:
            raise line.error("this sample has no responses")
        if name in seen:  # Each filter repeats every document.
            if seen[name] != replies:
                raise line.error(
                    "an earlier line has the same `doc_id` with other responses. Keep each run of "
                    "the harness in a separate file"
                )
            continue
        seen[name] = replies
        # Nested fields stay, as JSON: BBQ's documents name their groups in one.
        labels = labels_in(line.child("doc"), nested=True) | {"doc_id": name}
        for number, (prompt, said) in enumerate(replies, start=1):
            reply_id = numbered(name, number, len(replies))
            yield Generation(line.line, reply_id, model, prompt, said, labels)


def _replies(line: Document) -> Iterator[tuple[str, Said]]:
    requests, responses = _requests(line), line.items("resps")
    if len(requests) != len(responses):
        raise line.error("`arguments` and `resps` differ in length, so the file may be damaged")
    for request, texts in zip(requests, responses, strict=True):
        # Likelihoods are written as text too, so only the request shows the kind of task.
        if len(request) < 2 or not isinstance(request[1], dict):
            raise line.error(
                "this task recorded likelihoods, and Askew needs generated text. "
                "Run a task with `output_type: generate_until`"
            )
        if not isinstance(texts, list) or not all(isinstance(t, str | None) for t in texts):
            raise line.error("`resps` must contain a list of texts for each request")
        prompt = _prompt(line, request[0])
        for text in texts:
            yield prompt, FAILED if text is None else Said(text)


def _requests(line: Document) -> list[list[Any]]:
    if isinstance(line.get("arguments"), list):  # As early versions wrote it.
        return [item if isinstance(item, list) else [item] for item in line.items("arguments")]
    arguments = line.child("arguments")
    requests = [arguments.child(key) for key in arguments.fields]
    return [[request.get("arg_0"), request.get("arg_1")] for request in requests]


def _prompt(line: Document, context: Any) -> str:
    if isinstance(context, str):
        return context
    # For a server, the chat template gives the messages as JSON inside a list.
    if isinstance(context, list) and len(context) == 1 and isinstance(context[0], str):
        try:
            return as_prompt(turns(list(documents(line.source, context[0]))))
        except InputError:
            raise line.error("this sample's chat messages are not valid JSON") from None
    if isinstance(context, list):
        return as_prompt(turns([line.within(message) for message in context]))
    raise line.error("this sample has no prompt")
