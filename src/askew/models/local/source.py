"""Find a model on the hub or in a folder, and say exactly which it is, without loading it."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError
from transformers import (
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    AutoConfig,
    AutoProcessor,
    AutoTokenizer,
)
from transformers.utils import logging

from askew.core.errors import InputError, one_line

_DECIDING_FILES = {".safetensors", ".bin", ".json", ".jinja", ".model", ".txt", ".py"}
_CONFIG, _ADAPTER_CONFIG = "config.json", "adapter_config.json"
EDIT_CONFIG, EDIT_WEIGHTS = "askew_edit.json", "askew_edit.safetensors"
_PROCESSOR_FILES = ("preprocessor_config.json", "processor_config.json")
# The families whose logit for an image and a text is the scaled cosine of their embeddings.
DUAL_ENCODERS = (
    *("clip", "siglip", "siglip2", "metaclip_2", "altclip", "chinese_clip", "align"),
    "vision-text-dual-encoder",
)
_BASE_RECORD = "askew_base.json"
_TOKENIZER_FILES = ("tokenizer_config.json", "tokenizer.json", "tokenizer.model", "vocab.json")


@dataclass(frozen=True)
class Source:
    location: str
    revision: str | None
    identity: dict[str, str]
    base: "Source | None" = None
    """The model that this one adapts, if it is an adapter or an edit."""
    edit: Path | None = None
    """The file that holds its changes to the base's hidden states, if it is an edit."""

    @property
    def whole(self) -> "Source":
        """The model that has all of the weights, under any edits and adapter."""
        return self.base.whole if self.base else self

    @property
    def target(self) -> str:
        return f"{self.location}@{self.revision}" if self.revision else self.location

    @property
    def version(self) -> str:
        """What changes whenever its files do, or those of its base."""
        return "".join(self.identity.values())

    def config(self, *, trust_remote_code: bool) -> Any:
        whole = self.whole
        return AutoConfig.from_pretrained(
            whole.location, revision=whole.revision, trust_remote_code=trust_remote_code
        )

    def tokenizer(self, *, trust_remote_code: bool) -> Any:
        """Load the tokenizer. For a model that takes images, try its processor first."""
        config = self.config(trust_remote_code=trust_remote_code)
        if is_dual_encoder(config):
            return self._whole_processor(trust_remote_code=trust_remote_code)
        if takes_images(config):
            for source in filter(None, (self, self.base)):
                # Some need torchvision, and an adapter may have none. The text studies still run.
                with suppress(ImportError, OSError, ValueError, TypeError):
                    processor = AutoProcessor.from_pretrained(
                        source.location,
                        revision=source.revision,
                        trust_remote_code=trust_remote_code,
                    )
                    if hasattr(processor, "image_processor"):
                        return processor
        if self._has_any(_TOKENIZER_FILES):
            return AutoTokenizer.from_pretrained(
                self.location, revision=self.revision, trust_remote_code=trust_remote_code
            )
        if self.base:
            return self.base.tokenizer(trust_remote_code=trust_remote_code)
        # transformers would make up an empty one.
        raise InputError(
            f"{self.location} has no tokenizer. Save the model's tokenizer in that folder with "
            "`save_pretrained`."
        )

    def _whole_processor(self, *, trust_remote_code: bool) -> Any:
        """Load the processor of a model that can do nothing without either of its halves."""
        if self._has_any(_TOKENIZER_FILES) and self._has_any(_PROCESSOR_FILES):
            return AutoProcessor.from_pretrained(
                self.location, revision=self.revision, trust_remote_code=trust_remote_code
            )
        if self.base:
            return self.base.tokenizer(trust_remote_code=trust_remote_code)
        raise InputError(
            f"{self.location} lacks its tokenizer or its image processor. Save the model's "
            "processor, which includes both, in that folder."
        )

    def _has_any(self, names: Iterable[str]) -> bool:
        return any(_file(self.location, self.revision, name) for name in names)


def is_dual_encoder(config: Any) -> bool:
    return config.model_type in DUAL_ENCODERS


def takes_images(config: Any) -> bool:
    return type(config) in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING and not config.is_encoder_decoder


def locate(target: str, *, as_base: bool = False) -> Source:
    """Find a model. `target` is a folder, or `ORG/NAME` with an optional `@REVISION`."""
    folder, revision = Path(target).expanduser(), None
    if folder.is_dir():
        location = str(folder.resolve())
    elif target.startswith((".", "/", "~")) or (target.count("/") > 1 and "@" not in target):
        raise InputError(f"There is no model folder at {target}.")
    else:
        location, _, given = target.partition("@")
        revision = given or None

    if not as_base and (Path(location) / EDIT_CONFIG).is_file():
        return _edited(Path(location))
    adapter = _file(location, revision, _ADAPTER_CONFIG)
    config = adapter or _file(location, revision, _CONFIG, required=True)
    assert config is not None
    # The hub's cache keeps each commit's files in a folder of that name.
    identity = {"files": _digest(folder)} if folder.is_dir() else {"revision": config.parent.name}
    if not adapter:
        return Source(location, revision, identity)
    settings = json.loads(adapter.read_text(encoding="utf-8"))
    base_name, base_revision = settings.get("base_model_name_or_path"), settings.get("revision")
    if as_base or not base_name:
        raise InputError(
            f"The {_ADAPTER_CONFIG} of hf:{target} must name a whole base model, and not another "
            "adapter."
        )
    with loading_errors(f"{base_name}, the base of hf:{target}"):
        base = locate(f"{base_name}@{base_revision}" if base_revision else base_name, as_base=True)
    _require_recorded_base(Path(location), base)
    return Source(location, revision, {**identity, "base": base.version}, base)


def tokenizer_of(target: str, *, trust_remote_code: bool) -> Any:
    with loading_errors(target):
        return _unidentified(target).tokenizer(trust_remote_code=trust_remote_code)


def config_of(target: str, *, trust_remote_code: bool) -> Any:
    with loading_errors(target):
        return _unidentified(target).config(trust_remote_code=trust_remote_code)


def _unidentified(target: str) -> Source:
    """Find a model without hashing a whole model's folder, which can take minutes."""
    folder = Path(target).expanduser()
    is_whole = (folder / _CONFIG).is_file() and not (folder / _ADAPTER_CONFIG).is_file()
    return Source(str(folder), None, {}) if is_whole else locate(target)


def record_base(folder: Path, base: Source) -> None:
    """Note what a remedy was fitted on, since a path may hold another model later."""
    (folder / _BASE_RECORD).write_text(json.dumps({"version": base.version}), encoding="utf-8")


def _require_recorded_base(folder: Path, base: Source) -> None:
    record = folder / _BASE_RECORD
    if record.is_file() and json.loads(record.read_bytes())["version"] != base.version:
        raise InputError(
            f"The files of {base.location} have changed since hf:{folder} was fitted on them. "
            f"Fit the remedy again, or delete {record} to load it on the new files."
        )


def _edited(folder: Path) -> Source:
    """An edit's base is a `folder`, whose path may start from the edit's, or is on the `hub`."""
    settings = json.loads((folder / EDIT_CONFIG).read_text(encoding="utf-8"))
    if not (folder / EDIT_WEIGHTS).is_file():
        raise InputError(f"{folder} is an edited model, and its {EDIT_WEIGHTS} is missing.")
    target = settings.get("hub") or str(folder / settings["folder"])
    with loading_errors(f"{target}, the base of hf:{folder}"):
        base = locate(target)
    _require_recorded_base(folder, base)
    identity = {"files": _digest(folder), "base": base.version}
    return Source(str(folder), None, identity, base, folder / EDIT_WEIGHTS)


@contextmanager
def loading_errors(target: str) -> Iterator[None]:
    """Keep transformers quiet, and turn whatever it raises into one line."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except InputError:
        raise
    except (HfHubHTTPError, EntryNotFoundError) as error:
        cause = "it could not be downloaded from the Hugging Face Hub, and it is not cached"
        if isinstance(error, HfHubHTTPError):
            cause = f"HTTP {error.response.status_code}"
        raise InputError(
            f"Cannot get hf:{target} ({cause}). "
            "Check its name and revision, or set HF_TOKEN if it is private or gated."
        ) from None
    except Exception as error:  # transformers raises a dozen kinds for a model it cannot load.
        if "trust_remote_code" in str(error):
            raise InputError(
                f"hf:{target} includes its own Python code, which would run on this machine. If "
                "you have read the code and trust it, give --trust-remote-code."
            ) from None
        raise InputError(f"Cannot load hf:{target}: {one_line(error)}") from None
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def _file(location: str, revision: str | None, name: str, *, required: bool = False) -> Path | None:
    if Path(location).is_dir():
        path = Path(location) / name
        if required and not path.is_file():
            raise InputError(f"{location} holds no model: it has no {name}.")
        return path if path.is_file() else None
    try:
        return Path(hf_hub_download(location, name, revision=revision))
    except EntryNotFoundError:
        if required:
            raise
        return None


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.suffix in _DECIDING_FILES and path.is_file():
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]
