"""A user's config, checked: how to judge, and each study's own section."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from askew.core.errors import InputError, unknown_choice
from askew.core.options import ConfigLike
from askew.core.settings import Policy, validated
from askew.core.study import Study, TakesConfig
from askew.studies import load_study, study_names
from askew.tables.config import read_config


@dataclass(frozen=True)
class Config:
    policy: Policy | None = None
    configured: dict[str, Study] = field(default_factory=dict)

    @classmethod
    def read(cls, given: ConfigLike | None) -> "Config":
        """From a TOML file, or a dictionary like one."""
        if given is None:
            return cls()
        path = "config" if isinstance(given, dict) else given
        values = dict(given) if isinstance(given, dict) else read_config(Path(given).expanduser())
        configured = {}
        studies = [load_study(name) for name in study_names()]
        for study in (study for study in studies if study.name in values):
            section = values.pop(study.name)
            if not isinstance(study, TakesConfig) or not isinstance(section, dict):
                raise InputError(f"{path}: there is nothing to set under {study.name} in that way.")
            configured[study.name] = study.configured(section, f"{path}, [{study.name}]")
        policy = validated(Policy, values, source=str(path))
        _check_limits(policy, studies)
        return cls(policy, configured)

    def study(self, name: str) -> Study:
        return self.configured.get(name) or load_study(name)


def _check_limits(policy: Policy, studies: Sequence[Study]) -> None:
    measures = (measure for study in studies for measure in study.measures)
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
            raise unknown_choice(f"measure in {key}", name, judged)
    for name, limit in (*policy.tolerances.items(), *gate.margins.items()):
        if judged[name].harm(limit) <= 0 or (judged[name].harmful == "either" and limit > 1):
            raise InputError(
                f"A limit of {name} is its last harmless value, such as "
                f"{judged[name].tolerance}, so it cannot be {limit}."
            )
