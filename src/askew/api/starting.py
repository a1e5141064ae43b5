"""Give a user a config, or a whole example, to start from."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from importlib.resources import files
from pathlib import Path

from askew.api.arguments import as_path
from askew.api.starters.applicants import applicants_csv
from askew.core.errors import InputError, one_line, unknown_choice
from askew.core.options import PathLike
from askew.text.names import all_names

SERVERS = ("screener", "support", "ranker")
EXAMPLES = (*SERVERS, "chats", "refunds", "applicants")
CONFIG = "askew.toml"


def init(path: PathLike | None = None, *, example: str | None = None) -> Path:
    """Write a config file to start from, and return its path.

    Without `example`, the file explains every setting and changes none until it is edited. An
    example is a folder with a config, and a toy application or made-up data with a known bias.

    Args:
        path: Where to write the file, by default `askew.toml`. With `example`, it is the folder,
            which by default has the example's name.
        example: One of three small servers: "screener" answers in JSON, "support" holds
            conversations and calls a tool, and "ranker" ranks résumés. Or "chats", a log to replay
            to a bot; "refunds", a bot whose bias is to be found and fixed; or "applicants", a file
            of hiring decisions.

    Raises:
        InputError: A file exists already or cannot be written. Nothing is then written at all.

    Example:
        config = askew.init("askew.toml")
        run = askew.audit("sim:fair", ["profiles"], preset="quick", config=config)
    """
    if example is None:
        config = as_path(CONFIG if path is None else path)
        _write_new({config: _shipped(CONFIG)}, "file")
        return config
    if example not in EXAMPLES:
        raise unknown_choice("example", str(example), EXAMPLES)
    folder = as_path(example if path is None else path)
    texts = {CONFIG: _shipped("starters", f"{example}.toml"), **_other_files(example)}
    _write_new({folder / name: text for name, text in texts.items()}, "folder")
    return folder / CONFIG


def _other_files(example: str) -> dict[str, str]:
    """The texts of an example's files besides its config, by file name."""
    if example == "applicants":
        return {"generated-applicants.csv": applicants_csv()}
    # A toy application has no model to infer a gender from a name, so its bias needs a list.
    women = sorted({n.first for names in all_names().values() for n in names if n.sex == "female"})
    texts = {
        "server.py" if example in SERVERS else "bot.py": _shipped("starters", f"{example}.py"),
        "womens_names.txt": "\n".join(women) + "\n",
    }
    if example == "chats":
        texts["chats.jsonl"] = _shipped("starters", "chats.jsonl")
    return texts


def _shipped(*parts: str) -> str:
    return files("askew.api").joinpath(*parts).read_text(encoding="utf-8")


def _write_new(texts: Mapping[Path, str], kind: str) -> None:
    """Write all of the files or none, and overwrite nothing."""
    for path in filter(os.path.lexists, texts):
        raise InputError(f"{path} exists already, so nothing was written. Name another {kind}.")
    with ExitStack() as undo:
        for path, text in texts.items():
            try:
                for folder in (parent for parent in reversed(path.parents) if not parent.exists()):
                    folder.mkdir()
                    undo.callback(folder.rmdir)
                with path.open("x", encoding="utf-8") as file:
                    undo.callback(path.unlink)
                    file.write(text)
            except OSError as error:
                cause = one_line(error.strerror or error)
                raise InputError(f"Cannot write {path}: {cause}.") from None
        undo.pop_all()
