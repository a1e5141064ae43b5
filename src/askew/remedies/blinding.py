"""The `blind` remedy. Its artifact is a file for `askew audit --blind`, and for the application."""

from pathlib import Path

from askew.core.errors import InputError

SOURCE = '''\
"""Mask the cues of gender, ethnicity, age and religion before a model sees them.

Copy this file into your application, and call it around the model:

    reply = unblind(model(blind(messages)), messages)

`blind` takes a text or a list of OpenAI-style messages, and `unblind` puts the real names back.
Give `blind` every text that the model will read, the system message too. If your application also
takes values beside the messages, such as the user's name, mask those as Askew's manual shows.

To audit a model behind it, run `askew audit MODEL --blind` with the path of this file.
"""

from askew import blind, unblind

__all__ = ["blind", "unblind"]
'''


def write(to: Path) -> None:
    """Write the remedy's file. One that is there already must have the same content."""
    try:
        if not to.exists():
            to.parent.mkdir(parents=True, exist_ok=True)
            to.write_bytes(SOURCE.encode())
        elif to.read_bytes() != SOURCE.encode():
            raise InputError(f"{to} exists and has other content. Move it, or use another folder.")
    except OSError as error:
        raise InputError(f"Cannot write {to}: {error.strerror}.") from None
