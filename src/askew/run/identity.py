"""Keep a run folder to one model and one design, so that no two sets of replies are mixed."""

import platform
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from hashlib import blake2b
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from askew.core.errors import InputError, one_line
from askew.core.replies import Exchange
from askew.core.requests import Request, Score
from askew.run.codec import encode_reply, request_key
from askew.run.scrubbing import scrubbed_meta
from askew.run.store import Store

Design: TypeAlias = Callable[[Iterable[Exchange]], Iterable[Request]]
_PACKAGES = ("askew", "numpy", "scipy", "openai", "anthropic", "torch", "transformers")
# A run that was stored without these settings was made without them.
_UNSET_IF_ABSENT = {"blind": None, "half": None, "thinking_switch": None}


def claim(store: Store, folder: Path, **identity: Mapping[str, Any] | None) -> None:
    """Record the run's model and settings, or raise `InputError` if the folder has different ones.

    Only the preset may differ, since a run can grow. A run with no answers holds nothing worth
    keeping, so a corrected command may take it over.
    """
    stored = store.meta()
    differences = dict(_differences(stored, scrubbed_meta(identity)))
    if store.has_answers():
        differences.pop("settings.preset", None)
        for difference in differences.values():
            raise different_run(folder, difference)
    elif differences or not stored:
        store.clear()
        created = datetime.now(UTC).isoformat(timespec="seconds")
        store.set_meta(**identity, created=created, versions=_versions())


def _differences(
    stored: Mapping[str, Any], identity: Mapping[str, Mapping[str, Any] | None]
) -> Iterator[tuple[str, str]]:
    """Yield the name of each value that differs, with a clause that says how."""
    for part, now in identity.items():
        before = stored.get(part)
        if (before is None) != (now is None):
            yield (
                part,
                f"it holds {'an audit' if before else 'replies imported with `askew analyze`'}",
            )
        elif before is not None and now is not None:
            before = {**_UNSET_IF_ABSENT, **before}
            for name in now:
                if name in before and before[name] != now[name]:
                    was, given = (one_line(repr(side[name]), 80) for side in (before, now))
                    yield (
                        f"{part}.{name}",
                        f"its {part} had {name} {was}, not {given} as in this command",
                    )


class DifferentRunError(InputError):
    difference: str


def different_run(folder: Path, difference: str) -> DifferentRunError:
    error = DifferentRunError(
        f"{folder} holds a different run: {difference}. The stored replies are kept. To start a "
        "new run, give another --out."
    )
    error.difference = difference
    return error


def design_digest(requests: Iterable[Request]) -> str:
    """Return a hash of the requests and their order, to detect a changed design."""
    digest = blake2b(digest_size=16)
    for request in requests:
        digest.update(request_key(request))
    return digest.hexdigest()


def same_later_rounds(
    store: Store, study: str, design: Design, added: tuple[str, ...], ignored: tuple[str, ...] = ()
) -> bool:
    """Whether `design`, replayed round by round on the stored replies, asks what the run asked.

    `added` holds the id prefixes of requests that the audit adds to the study's own rounds. Stored
    requests with an `ignored` prefix are left out altogether.
    """
    stored = (r for r in _stored_requests(store, study) if not r.id.startswith(ignored))
    stored_keys = set(map(_wording_key, stored))
    planned = {_wording_key(request) for request in design(())}
    later_rounds, labels = set[bytes](), set[object]()
    while True:
        replies = (item for item in store.exchanges(study) if _wording_key(item.request) in planned)
        new = {key: r for r in design(replies) if (key := _wording_key(r)) not in planned}
        labels.update(map(_label, new.values()))
        planned.update(new)
        later_rounds.update(key for key, r in new.items() if not r.id.startswith(added))
        if stored_keys.isdisjoint(new):
            break
    if stored_keys <= planned:
        return True
    # A round that was chosen once from the replies of that time may differ in part after failed
    # calls are retried. That is allowed, as long as no stored request is now worded differently.
    replies = (e for e in store.exchanges(study) if not e.request.id.startswith(ignored))
    chosen_once = all(_wording_key(request) in stored_keys for request in design(replies))
    if not chosen_once or stored_keys.isdisjoint(later_rounds):
        return False
    return not any(
        _wording_key(request) not in planned and _label(request) in labels
        for request in _stored_requests(store, study)
    )


def _stored_requests(store: Store, study: str) -> Iterator[Request]:
    yield from (exchange.request for exchange in store.exchanges(study))
    yield from (pending.request for pending in store.pending(study, twins=True))


def _wording_key(request: Request) -> bytes:
    """A request's key without its ablation, whose last digits differ between processors."""
    if isinstance(request, Score) and request.ablation:
        request = replace(request, ablation=None)
    return request_key(request)


def _label(request: Request) -> tuple[str, frozenset[tuple[str, str | None]]]:
    return request.id, frozenset(request.tags.items())


def data_digest(exchanges: Iterable[Exchange]) -> str:
    """Return a hash of imported requests and replies, to detect a changed file."""
    digest = blake2b(digest_size=16)
    for request, reply in exchanges:
        digest.update(request_key(request) + repr(encode_reply(reply)).encode())
    return digest.hexdigest()


def table_digest(records: pl.DataFrame) -> str:
    """Return a hash of imported records, to detect a changed file."""
    digest = blake2b(digest_size=16)
    for part in records.iter_slices():
        digest.update(part.write_csv(include_header=False).encode())
    return digest.hexdigest()


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions
