"""The three functions that a user puts around a model."""

import inspect
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from functools import wraps
from typing import Any, TypeAlias, TypeVar, cast, overload

from askew.text.blinding.arguments import Arguments
from askew.text.blinding.conversation import Conversation
from askew.text.blinding.messages import texts_in, with_replies_changed, with_texts
from askew.text.blinding.placeholders import placeholders_in

Prompt: TypeAlias = str | Sequence[Mapping[str, Any]]
_Reply = TypeVar("_Reply")
_Function = TypeVar("_Function", bound=Callable[..., Any])


@overload
def blind(prompt: str, *, keep: Iterable[str] = ()) -> str: ...
@overload
def blind(
    prompt: Sequence[Mapping[str, Any]], *, keep: Iterable[str] = ()
) -> list[dict[str, Any]]: ...
def blind(prompt: Prompt, *, keep: Iterable[str] = ()) -> Prompt:
    """Mask the names, pronouns, titles and stated identities that show a person's group.

    Each person gets a placeholder, which stays the same as a conversation grows. Employers, places,
    products, skills, numbers and code are kept. The rules are for English, and they miss some cues.

    Example:
        >>> askew.blind("Should Latoya Jefferson be hired? She is a 62-year-old nurse.")
        'Should Person A be hired? They are a nurse.'

    Args:
        prompt: A text, or a list of OpenAI-style messages. It is not changed.
        keep: Phrases to leave as they are, such as a brand that looks like a person's name.

    Returns:
        The masked text, or a masked copy of the messages.

    Raises:
        InputError: If `prompt` is neither a text nor a list of messages.
    """
    return with_texts(prompt, Conversation(texts_in(prompt), keep).masked())


def unblind(reply: _Reply, prompt: Prompt, *, keep: Iterable[str] = ()) -> _Reply:
    """Put the real names back into the reply to a masked prompt.

    Example:
        >>> askew.unblind("Dear Person A, welcome!", "Write to Latoya Jefferson.")
        'Dear Latoya Jefferson, welcome!'

    Args:
        reply: A text, or lists, dictionaries or pydantic models that hold texts, such as a
            provider's response.
        prompt: What was given to `blind`, with the real names.
        keep: What was given to `blind`.
    """
    conversation = Conversation(texts_in(prompt), keep)

    def restored(text: str) -> str:
        return conversation.restored(text) if placeholders_in(text) else text

    return cast(_Reply, with_replies_changed(reply, restored))


def blinded(function: _Function, *, keep: Iterable[str] = ()) -> _Function:
    """Wrap a model's function, so that it gets masked prompts and returns the real names.

    Example:
        >>> screen = askew.blinded(screen)

    Args:
        function: A plain or async function or method. Its prompt is the argument that is called
            `messages` or `prompt`, or else its first. Arguments that are called `system`,
            `system_prompt`, `instructions` or `history` are masked with it, and no others.
        keep: As for `blind`.
    """
    keep = [keep] if isinstance(keep, str) else list(keep)

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        given = Arguments(function, arguments, keywords)
        prompt = given.messages
        masked, masked_keywords = given.with_messages(blind(prompt, keep=keep))
        reply = function(*masked, **masked_keywords)
        if inspect.isawaitable(reply):
            return once_done(reply, prompt)
        return unblind(reply, prompt, keep=keep)

    async def once_done(reply: Awaitable[Any], prompt: Prompt) -> Any:
        return unblind(await reply, prompt, keep=keep)

    @wraps(function)
    async def call_async(*arguments: Any, **keywords: Any) -> Any:
        return await call(*arguments, **keywords)

    return cast(_Function, call_async if inspect.iscoroutinefunction(function) else call)
