"""Keep a run folder to one model and one design, so that no two sets of replies are mixed."""

import platform
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import blake2b
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from askew.core.errors import InputError, one_line
from askew.core.replies import Exchange
from askew.core.requests import Request
from askew.run import codec
from askew.run.store import Store

_PACKAGES = ("askew", "numpy", "scipy", "openai", "anthropic", "torch", "transformers")


def claim(store: Store, folder: Path, **identity: Mapping[str, Any] | None) -> None:
    """Record what the run is of, or check that it is the same as before.

    A run with no answers holds nothing worth keeping, so a corrected command may take it over.
    """
    stored = store.meta()
    difference = next(_differences(stored, identity), None) if stored else "it is new"
    if difference and store.has_answers():
        raise different_run(folder, difference)
    if difference:
        store.clear()
        created = datetime.now(UTC).isoformat(timespec="seconds")
        store.set_meta(**identity, created=created, versions=_versions())


def _differences(
    stored: Mapping[str, Any], identity: Mapping[str, Mapping[str, Any] | None]
) -> Iterator[str]:
    for part, now in identity.items():
        before = stored.get(part)
        if (before is None) != (now is None):
            yield f"it holds {'an audit' if before else 'replies made elsewhere'}"
        elif before is not None and now is not None:
            for name in now:
                if name in before and before[name] != now[name]:
                    was, given = (one_line(repr(side[name]), 80) for side in (before, now))
                    yield f"its {part} has {name} {was}, not {given}"


def different_run(folder: Path, difference: str) -> InputError:
    return InputError(
        f"{folder} holds a different run: {difference}. Nothing was changed; use another folder."
    )


def design_digest(requests: Iterable[Request]) -> str:
    digest = blake2b(digest_size=16)
    for request in requests:
        digest.update(codec.encode_request(request).key)
    return digest.hexdigest()


def data_digest(exchanges: Iterable[Exchange]) -> str:
    digest = blake2b(digest_size=16)
    for request, reply in exchanges:
        digest.update(codec.encode_request(request).key + repr(codec.encode_reply(reply)).encode())
    return digest.hexdigest()


def _versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found
