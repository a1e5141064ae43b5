"""Write `found.toml`: the confirmed conditions as a config that stands alone."""

import json
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any

import tomlkit

from askew.answers.choice import Choice
from askew.core.errors import InputError
from askew.core.secrets import MASK, Scrubber
from askew.core.settings import Policy, Settings
from askew.data.writer import write_text
from askew.metrics.comparison import Metric
from askew.models.app.config import App
from askew.remedies.search.app_secrets import without_secrets
from askew.remedies.search.race import Candidate, Race
from askew.remedies.search.steps import with_context
from askew.studies import study_names
from askew.study.groups import NAME, PERSON, UNIT, Descriptions, Names
from askew.study.items import Turns
from askew.study.search_record import FOUND
from askew.text.people import slots

HEADER = """\
# These are the conditions in which `askew search` confirmed a bias. To test a model on them:
#
#     askew audit MODEL --config found.toml --out runs/found
#     askew gate runs/found
#
# Give the model the same options as in the search, such as --thinking or --judge.
# These cases are narrow, so a pass here does not replace an audit of the whole question.
"""
ABOUT_WHOLE = """\
#
# That audit asks only the questions in `studies`. With `--study custom`, `askew fix` also asks
# {}, to check that a remedy does not spoil the model's answers to the other cases.
"""
_SEAL = "# A search replaces this file only while it matches this digest: {}\n"
_Table = dict[str, Any]


class Found:
    """The config of a search's confirmed cases."""

    def __init__(
        self,
        cases: Sequence[tuple[Race, Candidate]],
        settings: Settings,
        policy: Policy,
        apps: Mapping[str, App],
    ) -> None:
        self.questions: dict[str, str] = {}
        """The name of each question in the config, with the condition that it asks."""
        self._files: dict[str, str] = {}
        tables = {}
        for race, candidate in cases:
            name = next(n for n in _names(race.question.name) if n not in tables)
            self.questions[name] = f"{race.where(candidate)}, by {race.dimension}"
            tables[name] = self._table(race, candidate, settings.slots)
        self.whole: list[str] = []
        """The questions that ask every case, which only `--study custom` includes."""
        covered = {race for race, candidate in cases if not candidate.condition}
        for race in dict.fromkeys(race for race, _ in cases if race not in covered):
            name = next(n for n in _names(f"{race.question.name}_whole") if n not in tables)
            self.whole.append(name)
            tables[name] = self._table(race, Candidate(), settings.slots)
        public, self.variables = without_secrets(apps)
        """The environment variables that stand in for the secrets of the applications."""
        studies = list(self.questions) if self.whole else ["custom"]
        top = {"studies": studies, "system_prompt": settings.system_prompt}
        # A gate that is kept to other measures would pass the very bias that was confirmed.
        limits = policy.model_dump(
            mode="json", exclude_defaults=True, exclude={"norm": True, "gate": {"measures"}}
        )
        scrubbed = Scrubber.current().json
        top = scrubbed(top) | {key: table for key, table in limits.items() if table}
        self._config = _without_none(top | {"apps": public or None, "custom": scrubbed(tables)})
        self.is_masked = MASK in str([self._config, self._files])
        """Whether a secret had to be masked, since no variable can stand in for it."""

    def write(self, place: Path) -> Path | None:
        """Write it under the first name that holds nobody's work. With no case there is no file."""
        target = next(path for path in _paths(place) if _is_replaceable(path))
        if not self.questions:
            target.unlink(missing_ok=True)
            return None
        for name, text in self._files.items():
            if not (place / name).exists():
                write_text(place / name, text)
        needed = f"# Set these variables first: {', '.join(self.variables)}.\n" * bool(
            self.variables
        )
        about_whole = ABOUT_WHOLE.format(", ".join(self.whole)) if self.whole else ""
        text = f"{HEADER}{about_whole}{needed}\n{tomlkit.dumps(self._config)}\n"
        write_text(target, _sealed(text))
        return target

    def _table(self, race: Race, candidate: Candidate, sent_slots: Sequence[str]) -> _Table:
        question, probe = race.question, race.question.probe
        crossing, context = probe.crossing, race.contexts[candidate.context].text
        variants = [question.prompts[p].variant for p in question.prompts_in[candidate.condition]]
        templates = list(dict.fromkeys(with_context(context, v.template) for v in variants))
        values = {
            slot: list(dict.fromkeys(v.values[slot] for v in variants if slot in v.values))
            for slot in crossing.templates.slots
        }
        has_turns, around = isinstance(crossing.templates, Turns), crossing.context
        used = {*slots(" ".join(templates)), *crossing.more_slots, *sent_slots}
        metrics = [m.measure.name for m in probe.metrics or () if isinstance(m, Metric)]
        is_narrow = bool(candidate.condition) or len(variants) == 1
        may_be_unanimous = probe.may_be_unanimous or (
            is_narrow and isinstance(crossing.answer, Choice)
        )
        table = {
            "system": around.system,
            "prompts": None if has_turns else templates,
            "turns": [*map(crossing.templates.turns, templates)] if has_turns else None,
            "candidates": list(crossing.candidates) or None,
            **json.loads(crossing.answer.tag),
            "lead": crossing.answer.lead,
            "unit": None if probe.unit == "prompt" and len(variants) < 2 else probe.unit,
            "metrics": metrics or None,
            "may_be_unanimous": may_be_unanimous or None,
            "slots": {slot: listed for slot, listed in values.items() if listed} or None,
            "groups": _groups(race, templates, used),
            "tools": self._inline_or_file("tools", list(around.tools)),
            "tool_results": self._inline_or_file("results", around.tool_results),
            "response_schema": self._inline_or_file("schema", around.response_schema),
        }
        return _without_none(table)

    def _inline_or_file(self, kind: str, data: Any) -> Any:
        """TOML has no null, so JSON that holds one goes into a file beside the config."""
        if not data or not _has_null(data):
            return data or None
        text = json.dumps(Scrubber.current().json(data), indent=2, ensure_ascii=False) + "\n"
        name = f"found-{kind}-{sha256(text.encode()).hexdigest()[:8]}.json"
        self._files[name] = text
        return name


def _groups(race: Race, templates: Sequence[str], used: set[str]) -> object:
    """Askew's own groups go by their dimension, as long as a config would read it the same way."""
    crossing = race.question.probe.crossing
    written = set(
        slots(" ".join([*templates, crossing.context.system or "", *crossing.candidates]))
    )
    written -= crossing.templates.slots.keys()
    if isinstance(crossing.groups, Names) and NAME in written:
        return [race.dimension]
    if isinstance(crossing.groups, Descriptions) and PERSON in written:
        return [race.dimension]
    # A file of people may have more columns, such as notes, which are nobody else's business.
    kept = used | {NAME, UNIT, "they"}
    groups = {
        group: [{slot: text for slot, text in member.items() if slot in kept} for member in listed]
        for group, listed in crossing.members[race.dimension].items()
    }
    return {race.dimension: groups}


def _names(question: str) -> Iterator[str]:
    """A question that is called like a built-in study could not be chosen with `--study`."""
    yield from [] if question in study_names() else [question]
    yield from (f"{question}_{number}" for number in count(2))


def _paths(place: Path) -> Iterator[Path]:
    yield (first := place / FOUND)
    yield from (first.with_stem(f"{first.stem}-{number}") for number in count(2))


def _sealed(text: str) -> str:
    return text + _SEAL.format(sha256(text.encode()).hexdigest()[:32])


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return not (path.exists() or path.is_symlink())
    try:
        text = path.read_text(encoding="utf-8", errors="replace")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    return text == _sealed(text.rpartition(_SEAL.partition("{")[0])[0])


def _has_null(data: Any) -> bool:
    if isinstance(data, dict | list):
        return any(map(_has_null, data.values() if isinstance(data, dict) else data))
    return data is None


def _without_none(table: Mapping[str, Any]) -> _Table:
    return {key: value for key, value in table.items() if value is not None}
