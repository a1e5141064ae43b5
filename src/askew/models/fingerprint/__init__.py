"""A fingerprint of a user's application: a digest of each piece of code and value that it reaches.

For `partial(ask, model="v1")` the parts are the code of `ask`, the argument `model`, the globals
and modules that `ask` uses, and so on. Two fingerprints are compared on the parts that both have.
A part that comes or goes also changes the code or the container that holds it.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from askew.models.fingerprint.walk import Part, Walk


@dataclass(frozen=True)
class Fingerprint:
    parts: Mapping[str, Part]
    """The parts, keyed by a digest of the names that lead from the function to each one."""
    has_cache: bool
    """Whether the application may cache its replies, in which case asking twice proves nothing."""

    def stored(self) -> str:
        return " ".join("/".join([key, *sorted(p.digests)]) for key, p in self.parts.items())

    def changes_since(self, stored: str) -> list[str]:
        """Describe each part that differs from a stored fingerprint."""
        parts = ((self.parts.get(key), digests) for key, digests in _entries(stored) if digests)
        changed = (part for part, digests in parts if part and part.digests.isdisjoint(digests))
        return list(dict.fromkeys(part.description for part in changed))

    def steady(self, later: "Fingerprint") -> "Fingerprint":
        """Clear the digests of the parts that changed or appeared while the application ran.

        Such parts are state, like a counter or a log, and are left out of later comparisons.
        """
        now = {key: part.digests for key, part in later.parts.items()}
        changed = {k for k, p in self.parts.items() if p.digests.isdisjoint(now.get(k, ()))}
        return self._without(changed | (now.keys() - self.parts.keys()))

    def without_state_of(self, stored: str) -> "Fingerprint":
        """Clear the parts that an earlier command found to be state, even if unchanged now."""
        return self._without({key for key, digests in _entries(stored) if not digests})

    def _without(self, keys: set[str]) -> "Fingerprint":
        emptied = dict.fromkeys(sorted(keys), Part("", frozenset()))
        return Fingerprint({**self.parts, **emptied}, self.has_cache)


def _entries(stored: str) -> Iterator[tuple[str, list[str]]]:
    for entry in stored.split():
        key, *digests = entry.split("/")
        yield key, digests


def fingerprint(function: Callable[..., object]) -> Fingerprint:
    walk = Walk(function)
    return Fingerprint(walk.parts(), walk.has_cache)
