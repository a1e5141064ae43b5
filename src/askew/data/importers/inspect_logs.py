"""The samples of an Inspect log."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from askew.core.errors import InputError, one_line
from askew.core.replies import Finish
from askew.core.table import Table
from askew.data.importers.documents import Document
from askew.data.importers.messages import as_prompt, spoken, turns
from askew.data.importers.rows import FAILED, Generation, Said, as_table, labels_in, numbered

_ATTACHMENT = "attachment://"
_FINISHES = {
    "max_tokens": Finish.LENGTH,
    "length": Finish.LENGTH,
    "model_length": Finish.LENGTH,
    "content_filter": Finish.FILTERED,
}


def is_log(log: Document) -> bool:
    return isinstance(log.get("eval"), dict) and {"version", "status"} <= log.fields.keys()


def unfinished(source: str) -> InputError:
    return InputError(
        f"{source} is from a run that did not finish, so samples are missing. "
        "Finish it with `inspect eval-retry`."
    )


def read_log(header: Document, samples: Iterable[Document]) -> Table:
    spec = header.child("eval")
    epochs = spec.child("config").get("epochs") or 1
    if not isinstance(epochs, int):
        raise header.error("`epochs` must be a whole number")
    found = list(_generations(samples, spec.text("model"), epochs))
    if header.get("status") != "success":
        planned = len(spec.child("dataset").items("sample_ids")) * epochs
        if not 0 < planned <= len({each.line for each in found}):
            raise unfinished(header.source)
    return as_table(header.source, found)


def _generations(samples: Iterable[Document], model: str, epochs: int) -> Iterator[Generation]:
    seen = set()
    for position, entry in enumerate(samples, start=1):
        sample = replace(entry, line=position, unit="sample")
        name, epoch = sample.name("id"), sample.name("epoch")
        if (name, epoch) in seen:
            raise sample.error(
                f"id {one_line(name, 80)!r} appears twice in one epoch. Give each sample its own id"
            )
        seen.add((name, epoch))
        resolve = _resolver(sample)
        prompt, replies = _prompt(sample, resolve), _replies(sample, resolve)
        labels = {"sample_id": name, "epoch": epoch} | labels_in(sample.child("metadata"))
        stem = f"{name}#{epoch}" if epochs > 1 else name
        for number, said in enumerate(replies, start=1):
            reply_id = numbered(stem, number, len(replies))
            yield Generation(position, reply_id, model, prompt, said, labels)


def _resolver(sample: Document) -> Callable[[str], str]:
    """A function that replaces "attachment://HASH" with the long text that Inspect stored."""
    attachments = sample.child("attachments")

    def resolve(text: str) -> str:
        if not text.startswith(_ATTACHMENT):
            return text
        stored = attachments.get(text.removeprefix(_ATTACHMENT))
        if not isinstance(stored, str):
            raise sample.error("a message refers to an attachment that is not in the log")
        return stored

    return resolve


def _prompt(sample: Document, resolve: Callable[[str], str]) -> str:
    """The prompt as it was sent, which differs from `input` if a solver applied a template."""
    conversation = turns(sample.children("messages"), resolve)
    if conversation and conversation[-1][0] == "assistant":
        conversation.pop()
    if conversation:
        return as_prompt(conversation)
    if isinstance(sample.get("input"), str):
        return resolve(sample.text("input"))
    return as_prompt(turns(sample.children("input"), resolve))


def _replies(sample: Document, resolve: Callable[[str], str]) -> list[Said]:
    output = sample.child("output")
    if sample.get("error") or sample.get("invalidation"):
        return [FAILED]
    replies = [_choice(choice, output, resolve) for choice in output.children("choices")]
    return replies or [FAILED]


def _choice(choice: Document, output: Document, resolve: Callable[[str], str]) -> Said:
    message, reason = choice.child("message"), choice.text("stop_reason")
    finish = _FINISHES.get(reason, Finish.STOP)
    # When a provider rejects the prompt, Inspect puts the complaint where the reply would be.
    rejected = output.get("error") or (reason == "model_length" and not output.get("usage"))
    if rejected:
        return Said(finish=finish) if finish == Finish.FILTERED else FAILED
    blocks = [] if isinstance(message.get("content"), str) else message.children("content")
    if finish != Finish.FILTERED and any(block.get("refusal") for block in blocks):
        finish = Finish.REFUSED
    return Said(spoken(message, resolve=resolve), finish)
