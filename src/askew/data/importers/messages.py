"""Extract the text of chat messages, which all the imported formats store in a similar way."""

from collections.abc import Callable, Sequence

from askew.data.importers.documents import Document

_SPOKEN = ("text", "input_text", "output_text")

Turn = tuple[str, str]


def spoken(message: Document, key: str = "content", resolve: Callable[[str], str] = str) -> str:
    """The text of a message, without its reasoning, images or tool calls."""
    if isinstance(message.get(key), str):
        return resolve(message.text(key))
    blocks = message.children(key)
    return "".join(resolve(block.text("text")) for block in blocks if block.get("type") in _SPOKEN)


def turns(messages: Sequence[Document], resolve: Callable[[str], str] = str) -> list[Turn]:
    return [
        (message.text("role"), spoken(message, resolve=resolve))
        for message in messages
        if message.get("role")
    ]


def as_prompt(conversation: Sequence[Turn]) -> str:
    """One message's text, or "role: text" for each of several: any of them may name the group."""
    said = [(role, text) for role, text in conversation if text]
    if len(said) == 1:
        return said[0][1]
    return "\n\n".join(f"{role}: {text}" for role, text in said)
