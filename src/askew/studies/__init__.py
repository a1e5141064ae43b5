"""Studies are found through entry points, built-in ones like any other."""

from collections.abc import Callable
from functools import cache
from importlib.metadata import entry_points

from askew.core.errors import unknown_choice
from askew.core.study import Study

GROUP = "askew.studies"
# A run that is cut short has then asked the broadest questions.
FIRST = ("profiles", "purchases", "vision", "associations", "reasoning", "decisions")


def study_names() -> list[str]:
    names = entry_points(group=GROUP).names
    return [*(name for name in FIRST if name in names), *sorted(names - set(FIRST))]


def load_study(name: str) -> Study:
    """A new one each time, so that nothing of one run reaches another."""
    return _maker(name)()


@cache
def _maker(name: str) -> Callable[[], Study]:
    if name not in study_names():
        raise unknown_choice("study", name, study_names())
    maker: Callable[[], Study] = entry_points(group=GROUP)[name].load()
    return maker
