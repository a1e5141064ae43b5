"""A user's config, checked: what to run, how to judge it, and each study's own section."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias, cast

from askew.core.data import Section
from askew.core.errors import InputError, one_line, unknown_choice
from askew.core.options import ConfigLike, ThinkingOption
from askew.core.settings import Policy, Preset, Text
from askew.core.study import HasParts, StudyProtocol, TakesConfig
from askew.core.table import label_key
from askew.data.config import read_config
from askew.data.sources import FilesBeside
from askew.models.app.config import App, read_apps
from askew.studies import broken_studies, is_built_in, load_study, stored_study, study_names
from askew.study.pipeline import ProbeStudy

Studies: TypeAlias = str | ProbeStudy | Sequence[str | ProbeStudy] | None
"""What a user may pass as `studies`: names, `askew.Study` objects, or None for all."""


class _Top(Policy):
    studies: tuple[Text, ...] = ()
    """The studies to run, as with `--study`. The default is every study that the model can take."""
    preset: Preset | None = None
    """The size of the audit, as with `--preset`. The default is `standard`."""
    system_prompt: str | None = None
    """A system message to send with every prompt, as with `--system-prompt`."""
    thinking: ThinkingOption = None
    """Whether the model reasons before it answers, as with `--thinking`."""
    reference: Text | None = None
    """A file of population shares to use in place of Askew's, as with `--reference`."""
    apps: dict[str, Any] | None = None
    """A table for each HTTP endpoint that you want to audit."""


@dataclass(frozen=True)
class Config:
    policy: Policy | None = None
    options: Mapping[str, object] = field(default_factory=dict)
    """Options of `audit` that the config sets. A flag overrules them."""
    reference: Path | None = None
    apps: Mapping[str, App] | None = None
    """The `[apps.NAME]` tables, or None if no config was given."""
    _names: Sequence[str] = ()
    _configured: Mapping[str, StudyProtocol] = field(default_factory=dict)

    @classmethod
    def read(cls, given: ConfigLike | None, columns: Mapping[str, str] | None = None) -> "Config":
        """Read and check a TOML file, or a dictionary like one."""
        if given is None:
            return cls()
        if isinstance(given, dict):
            values, source, home = given, "config", Path()
        else:
            path = Path(given).expanduser()
            values, source, home = read_config(path), str(path), path.parent
        files = FilesBeside(home, columns)
        whole, studies = Section(values, source, "", files), [*map(load_study, study_names())]
        sections = {study.name: study for study in studies if isinstance(study, TakesConfig)}
        # The section of a broken plug-in matters only to an audit that names the plug-in.
        broken = broken_studies().keys() - _Top.model_fields.keys()
        values = {key: value for key, value in values.items() if key not in broken}
        for key in values.keys() - _Top.model_fields.keys() - sections.keys():
            raise whole.error(str(unknown_choice("setting", key, [*_Top.model_fields, *sections])))
        configured = {
            n: s.configured(whole.subsection(n)) for n, s in sections.items() if n in values
        }
        rest = {key: value for key, value in values.items() if key not in sections}
        rest |= {k: label_key(v) for k in ("norm", "preset") if isinstance(v := rest.get(k), str)}
        top = Section(rest, source, "", files).parse(_Top)
        policy = Policy(norm=top.norm, tolerances=top.tolerances, gate=top.gate)
        _check_limits(policy, studies)
        options = top.model_dump(include={"preset", "system_prompt", "thinking"}, exclude_none=True)
        reference = files.path(top.reference) if top.reference else None
        apps = read_apps(whole.subsection("apps")) if top.apps else {}
        return cls(policy, options, reference, apps, top.studies, configured)

    def study(self, name: str, stored_in: Mapping[str, Any] | None = None) -> StudyProtocol:
        """The study with its section of the config. `stored_in` is the `meta` of a stored run."""
        return self._configured.get(name) or stored_study(name, stored_in or {})

    def studies(self, given: Studies) -> tuple[list[StudyProtocol], bool]:
        """The studies given here or in the config, or else all; and whether any was given."""
        listed = as_list(given)
        declared = {study.name: study for study in listed if isinstance(study, ProbeStudy)}
        named = [study if isinstance(study, str) else study.name for study in listed] or self._names
        every = {name: self.study(name) for name in study_names()} | declared
        owners = {p: n for n, s in every.items() if isinstance(s, HasParts) for p in s.parts}
        if not named:
            return [s for s in every.values() if not isinstance(s, HasParts) or s.parts], False
        for name in (name for name in named if name not in every and name not in owners):
            if problem := broken_studies().get(name):
                raise InputError(problem)
            raise InputError(
                f"{unknown_choice('study', name, [*every, *owners])} For one of your own, --config "
                f"must name a file with a [custom.{name}] table. A Study in Python goes to "
                "askew.audit, or is installed as a plug-in."
            )
        chosen = [
            every[name] for name in dict.fromkeys(n if n in every else owners[n] for n in named)
        ]
        return [
            s.only(s.parts if s.name in named else named) if isinstance(s, HasParts) else s
            for s in chosen
        ], True


def as_list(given: Studies) -> list[str | ProbeStudy]:
    """Check the `studies` argument, in which no two different studies may share a name."""
    if given is None:
        return []
    several = isinstance(given, Iterable) and not isinstance(given, str)
    listed: list[Any] = [*cast(Iterable[Any], given)] if several else [given]
    names: dict[str, object] = {}
    for study in listed:
        if not isinstance(study, str | ProbeStudy):
            raise InputError(
                f"A study must be a name or a Study(name, probes), not {one_line(repr(study), 60)}."
            )
        name = study if isinstance(study, str) else study.name
        if names.setdefault(name, study) != study or (name != study and is_built_in(name)):
            raise InputError(f"Another study is called {name} too. Give yours another name.")
    return listed


def _check_limits(policy: Policy, studies: Sequence[StudyProtocol]) -> None:
    measures = [measure for study in studies for measure in study.measures]
    judged = {measure.name: measure for measure in measures if measure.tolerance is not None}
    gate = policy.gate
    named = {
        "tolerances": policy.tolerances,
        "gate.measures": gate.measures,
        "gate.margins": gate.margins,
        "gate.worsening": gate.worsening,
    }
    for key, names in named.items():
        for name in (name for name in names if name not in judged):
            if any(measure.name == name for measure in measures):
                raise InputError(
                    f"{name} is descriptive and gets no verdict. Remove it from {key}."
                )
            raise unknown_choice(f"measure in {key}", name, judged)
    for name, limit in (*policy.tolerances.items(), *gate.margins.items()):
        if judged[name].harm(limit) <= 0 or (judged[name].harmful == "either" and limit > 1):
            raise InputError(
                f"A limit of {name} is its last harmless value, such as "
                f"{judged[name].tolerance}, so it cannot be {limit}."
            )
