"""Load a model and its tokenizer from the hub or a folder, and say exactly which it is."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import HfHubHTTPError
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

from askew.core.errors import InputError, one_line

_DECIDING_FILES = {".safetensors", ".bin", ".json", ".jinja", ".model", ".txt"}


class Loaded(NamedTuple):
    network: Any
    tokenizer: Any
    identity: dict[str, str]


def load(target: str) -> Loaded:
    """`target` is a folder, or `ORG/NAME` with an optional `@REVISION`."""
    folder = Path(target).expanduser()
    if folder.is_dir():
        source, revision = str(folder), None
    elif target.startswith((".", "/", "~")) or (target.count("/") > 1 and "@" not in target):
        raise InputError(f"There is no model folder at {target}.")
    else:
        source, _, given = target.partition("@")
        revision = given or None
    try:
        with _quiet():
            identity = _folder_identity(folder) if folder.is_dir() else _commit(source, revision)
            options: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
            tokenizer = AutoTokenizer.from_pretrained(source, **options)
            loaded: Any = AutoModelForCausalLM.from_pretrained(
                source, dtype=torch.float32, output_loading_info=True, **options
            )
    except HfHubHTTPError as error:
        raise InputError(
            f"Cannot get hf:{target} (HTTP {error.response.status_code}). "
            "Check its name and revision, or set HF_TOKEN if it is private or gated."
        ) from None
    except Exception as error:  # transformers raises a dozen kinds for a model it cannot load.
        raise InputError(f"Cannot load hf:{target}: {one_line(error)}") from None
    network, report = loaded
    if report["missing_keys"]:
        # transformers would fill them at random, and the audit would be of noise.
        missing = sorted(report["missing_keys"])[0]
        raise InputError(f"hf:{target} is no complete language model: it lacks {missing}.")
    return Loaded(network.eval(), tokenizer, identity)


def _commit(repository: str, revision: str | None) -> dict[str, str]:
    config = hf_hub_download(repository, "config.json", revision=revision)
    return {"revision": Path(config).parent.name}


def _folder_identity(folder: Path) -> dict[str, str]:
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.suffix in _DECIDING_FILES and path.is_file():
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return {"files": digest.hexdigest()[:16]}


@contextmanager
def _quiet() -> Iterator[None]:
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
