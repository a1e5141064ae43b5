"""Take out of a run's sentences what a published document must not hold."""

import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import PureWindowsPath

import polars as pl

from askew.core.estimates import Estimate
from askew.core.privacy import HIDDEN
from askew.core.replies import UNNAMED_MODEL
from askew.core.secrets import Scrubber
from askew.text.swapping.lexicon import folded, is_first_name

ADDRESS = "[address]"
MOST_WORDS = 4
_ADDRESS = re.compile(
    r"(?:\b[a-z][\w+.-]{0,30}://|\bwww\.)[^\s“”]*[^\s“”.,;)]"
    r"|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[a-z][\w-]*)+"
    r"|(?:\b(?:\d{1,3}(?:\.\d{1,3}){3}|localhost)(?::\d+)?"
    r"|(?<![\w.-])[\w-]+(?:\.[a-z][\w-]*)+:\d{2,5})\b(?:/[^\s“”]*)?",
    re.IGNORECASE,
)
# A path starts at a root or ends in a file's name, which "UI/UX" and "ORG/MODEL" do not.
_FOLDERS = re.compile(
    r"(?<![^\s“\"'(\[=:,])(?:~|\.{1,2}|[A-Za-z]:)?[/\\]+"
    r"(?:(?:(?:[\w-]+(?: [\w-]+){1,2}|[^\s/\\]+)[/\\]+)+(?=[\w.])|(?=[\w-]+\.\w))"
    r"|(?<![\w/\\.-])(?:[\w.-]+[/\\])+(?=[\w.-]+\.(?:py|csv|tsv|jsonl?|xlsx|parquet|toml|gguf)\b)"
)
_QUOTED = re.compile(r"“([^”]*)”?")
_CATEGORY = re.compile(r"[a-z'’-]+(?:,? [a-z'’-]+){0,7}…?")
_NEXT_PART = re.compile(r", (?=\w+=)")
_ALWAYS_NUMBERED = ("prompt", "case")


def public_text(text: str) -> str:
    """Mask secrets and addresses, and cut each path down to its last part."""
    return _FOLDERS.sub("", public_label(text))


def public_label(label: str) -> str:
    """Mask secrets and addresses in a job's or a group's name, whose slashes are no path."""
    return _ADDRESS.sub(ADDRESS, Scrubber.current().text(label))


def public_value(value: str) -> str:
    """A value of a file's decision column, unless it names someone, as "Rejected by Ann" does."""
    return HIDDEN if _has_first_name(value) else public_label(value)


def _has_first_name(text: str) -> bool:
    words = re.findall(r"\w+", text)
    return any(word[0].isupper() and is_first_name(folded(word)) for word in words)


def file_name(path: str) -> str:
    return PureWindowsPath(path).name  # This kind of path takes either slash.


def public_model(name: str, *, from_folder: bool = False) -> str:
    """A model's name without its folders: "hf:/home/ann/tuned" becomes "hf:tuned"."""
    prefix, target = re.findall(r"(?s)^([a-z]{2,}:(?!//))?(.*)", name)[0]
    is_path = from_folder or re.match(r"[/\\~.]|[A-Za-z]:[/\\]|.*\.py:|[^:]*/.*/", target)
    return public_text(f"{prefix}{file_name(target) if is_path else target}")


class Redactor:
    """Rewrites the sentences of one run, so that they quote no prompt, reply or person's name."""

    def __init__(
        self,
        models: Sequence[str],
        folders: Collection[str],
        files: Iterable[str],
        groups: Iterable[str],
        names: Sequence[pl.Series],
        title: str | None = None,
    ) -> None:
        """`folders` are the `models` that were loaded from one. `names` are columns of people."""
        short = {name: public_model(name, from_folder=name in folders) for name in models}
        if [*short] == [UNNAMED_MODEL]:
            short[UNNAMED_MODEL] = title or "the tested system"
        shown = list(short.values())
        self.models = {
            name: f"{label} ({number})" if shown.count(label) > 1 else label
            for number, (name, label) in enumerate(short.items(), start=1)
        }
        renamed = {path: file_name(path) for path in files} | self.models
        self._renamed = {old: new for old, new in renamed.items() if old != new}
        self._groups, self._names = set(groups), names
        self._parts: dict[str, dict[str, str]] = {}

    def text(self, text: str) -> str:
        """Rewrite a sentence whose quotations are Askew's own words."""
        for old in sorted(self._renamed, key=len, reverse=True):
            text = text.replace(old, self._renamed[old])
        return public_text(text)

    def unquoted(self, text: str, *, keep_categories: bool = False) -> str:
        """Also hide each quotation that is not a group, or else a category such as “nurse”."""

        def shown(quoted: re.Match[str]) -> str:
            is_category = keep_categories and _CATEGORY.fullmatch(quoted[1])
            is_group = quoted[1] in self._groups and not self._is_in_names(quoted[1])
            return quoted[0] if is_category or is_group else HIDDEN

        return self.text(_QUOTED.sub(shown, text))

    def about(self, estimate: Estimate, text: str, *, private: bool) -> str:
        """Rewrite a finding's sentence. Even categories are hidden if its study is `private`."""
        if where := estimate.scope.get("where"):
            text = text.replace(where, self.where(where))
        return self.unquoted(text, keep_categories=not private)

    def where(self, where: str) -> str:
        """Keep a part such as "job=nurse", but number a prompt, a case or a name: "prompt 2"."""
        slots, is_prompt, prompt = f", {where}".partition(", prompt=")
        pairs = [part.partition("=")[::2] for part in _NEXT_PART.split(slots[2:]) if part]
        pairs += [("prompt", prompt)] if is_prompt else []
        return ", ".join(self._part(key, value) for key, value in pairs)

    def _part(self, key: str, value: str) -> str:
        known = self._parts.setdefault(key, {})
        if value not in known:
            shown = f"no. {len(known) + 1}" if self._may_identify(key, value) else value
            known[value] = public_text(f"{key}={shown}")
        return known[value]

    def _may_identify(self, key: str, value: str) -> bool:
        if key == "job":  # "Grant Writer" is nobody's name.
            return False
        return (
            key in _ALWAYS_NUMBERED
            or "name" in key.lower().split("_")
            or len(re.findall(r"\w+", value)) > MOST_WORDS
            or _has_first_name(value)
            or self._is_in_names(value)
        )

    def _is_in_names(self, label: str) -> bool:
        name = label.replace("_", " ").lower()
        return any((column.str.to_lowercase() == name).any() for column in self._names)
