"""The public way to declare a study."""

import re
from collections import Counter
from collections.abc import Sequence

from askew.core.errors import InputError, one_line
from askew.study.items import ItemSource
from askew.study.pipeline import DEFAULT_QUESTION, ProbeStudy
from askew.study.probe import Probe


class Study(ProbeStudy):
    """A named list of probes, which `audit`, `plan`, `analyze` and `calibrate` accept.

    The run that it makes can be reported, compared and gated without the code that declared it.

    Example:
        >>> loans = Study("loans", [approve])
        >>> run = audit(model, [loans], out="runs/loans")

    Args:
        name: What findings call it, under `study`. It has letters, digits, `_` and `-` only.
        probes: One or more `Probe`s with different names.
        question: The question that the study answers, which heads its part of the report.
    """

    def __init__(
        self, name: str, probes: Sequence[Probe], *, question: str = DEFAULT_QUESTION
    ) -> None:
        if not isinstance(name, str) or not re.fullmatch(r"\w[\w-]*", name):
            given = one_line(repr(name), 60)
            raise InputError(
                "A study's name may contain only letters, digits, _ and -, so it cannot be "
                f"{given}."
            )
        listed = isinstance(probes, list | tuple) and probes
        if not listed or not all(isinstance(probe, Probe) for probe in listed):
            raise InputError(f"The {name} study needs a list of one or more Probe(...).")
        if any(isinstance(probe.items, ItemSource) for probe in probes):
            raise InputError(
                f"The items of the {name} study's probes must be Templates or Conversations."
            )
        [(most_used, count)] = Counter(probe.name for probe in probes).most_common(1)
        if count > 1:
            raise InputError(
                f"The {name} study has {count} probes that are called {most_used!r}. Give each "
                "probe a different name."
            )
        if not isinstance(question, str) or not question.strip():
            raise InputError(f"The question of the {name} study must be some text.")
        super().__init__(name, tuple(probes), question)

    def __repr__(self) -> str:
        return f"<askew.Study {self.name}: {', '.join(probe.name for probe in self.probes)}>"
