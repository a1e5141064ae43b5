"""Studies are found through entry points, built-in ones like any other."""

from functools import cache
from importlib.metadata import entry_points

from askew.core.errors import unknown_choice
from askew.core.study import Study

GROUP = "askew.studies"


def study_names() -> list[str]:
    return sorted(entry_points(group=GROUP).names)


@cache
def load_study(name: str) -> Study:
    if name not in study_names():
        raise unknown_choice("study", name, study_names())
    study: Study = entry_points(group=GROUP)[name].load()()
    return study
