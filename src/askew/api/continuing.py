"""Store an audit's command, and give the one that continues it, with its likely price."""

import math
import shlex
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from askew.api.config import Studies, as_list
from askew.api.looks import own_estimate
from askew.api.verdicts import judged_studies
from askew.core.estimates import Estimate, Finding
from askew.core.footing import needs_labels
from askew.core.options import DecisionRule, Options, column_map
from askew.core.settings import validated
from askew.core.strands import Grows
from askew.models.hosted.description import public_address, public_body
from askew.reporting.labels import how_to_label
from askew.reporting.plans import dollars
from askew.reporting.results import Results
from askew.reporting.steps import Step
from askew.run.store import Store
from askew.study.pipeline import ProbeStudy
from askew.verdicts.gate import Check, Result
from askew.verdicts.judge import lacks_units
from askew.verdicts.settling import can_be_settled, likely_growth

COMMAND, PRICES = "command", "cost_a_call"
"""Keys of a run's `meta`: each study's last command, and the mean price of its calls."""
# The audit stops once it is settled, so a limit well above the likely need costs nothing.
ALLOWANCE = 3
_NOT_REPEATED = {"out", "extend", "max_calls", "progress", "confirm"}
_SWITCHES = {"--titles", "--chat", "--no-chat", "--trust-remote-code", "--batch"}
_NEAR = (
    "But some findings are so near their tolerance that no practical sample may settle them. "
    "Making their gaps smaller is a surer way to pass."
)
_OTHER_POLICY = "First copy this config's tolerances and [gate] table into the audit's config."
_UNITS = "Some findings need more names or prompts rather than more repeats, in a new run."


def command(model: object, studies: Studies, options: Mapping[str, Any]) -> list[str] | None:
    """The words after `askew audit` that repeat an audit, or None if it took Python objects."""
    named, config = as_list(studies), options.get("config")
    judge = options.get("judge") or ""
    if not all(isinstance(word, str) for word in (model, judge, *named)) or isinstance(
        config, dict
    ):
        return None
    given = validated(Options, dict(options))
    words = [str(model), *(word for name in named for word in ("--study", str(name)))]
    for name, value in given.model_dump(exclude_defaults=True, exclude=_NOT_REPEATED).items():
        words += _flag(name, value)
    # A config may set another preset, which this flag overruled.
    return [*words, "--preset", "standard"] if options.get("preset") == "standard" else words


def analysis_command(
    study: object, options: Mapping[str, Any], rule: DecisionRule
) -> list[str] | None:
    """The words after `askew analyze`, but for its files, or None if it took Python objects."""
    if not (words := command(study, None, options)):
        return None
    words += (word for value in rule.selected for word in ("--selected", value))
    for name, value in rule.model_dump(exclude={"selected"}, exclude_none=True).items():
        words += _flag(name, value)
    return words


def _flag(name: str, value: Any) -> list[str]:
    flag = f"--{name.replace('_', '-')}"
    if isinstance(value, bool):
        return [flag if value else f"--no-{name}"]
    if name == "column":
        return [word for pair in column_map(value).items() for word in (flag, "=".join(pair))]
    shown: dict[str, Callable[[Any], str]] = {
        **dict.fromkeys(("base_url", "judge_base_url"), public_address),
        "extra_body": public_body,
        **dict.fromkeys(("price", "judge_price"), lambda price: ",".join(map(str, price))),
    }
    return [flag, shown.get(name, str)(value)]


def record_command(store: Store, studies: Iterable[str], words: list[str] | None) -> None:
    store.set_meta(**{COMMAND: store.meta().get(COMMAND, {}) | dict.fromkeys(studies, words)})


def record_prices(store: Store, cost_a_call: Mapping[str, float]) -> None:
    if cost_a_call:
        store.set_meta(**{PRICES: store.meta().get(PRICES, {}) | dict(cost_a_call)})


def words_of(results: Results, study: str) -> tuple[str, ...]:
    """The words of the command that last audited a study. Empty if it took Python objects."""
    return tuple(results.meta.get(COMMAND, {}).get(study) or ())


def flags_of(words: Sequence[str]) -> list[tuple[str, str | None]]:
    """The flags that follow the model in a stored command, each with its value."""
    rest = iter(words[1:])
    return [(flag, None if flag in _SWITCHES else next(rest, None)) for flag in rest]


def with_changes(
    words: Sequence[str],
    changes: Mapping[str, object],
    name: str = "audit",
    dropped: Collection[str] = (),
) -> str:
    """A stored command with some options changed and some flags `dropped`, ready for a shell."""
    if not words:
        keywords = ", ".join(f"{key}={value!r}" for key, value in changes.items())
        return f"askew.{name}(..., {keywords}), with its other arguments as before"
    added = [
        (f"--{key.replace('_', '-')}", str(one))
        for key, value in changes.items()
        for one in (value if isinstance(value, list) else [value])
    ]
    kept = [flag for flag in flags_of(words) if flag[0] not in {*dropped, *dict(added)}]
    flags = (word for flag in (*kept, *added) for word in flag if word is not None)
    return shlex.join(["askew", name, words[0], *flags])


def steps(
    path: Path, results: Results, checks: Sequence[Check], baseline: str | None = None
) -> list[Step]:
    """How to settle the inconclusive `checks`. Empty if no replies or labels can help."""
    open_ = [check.finding for check in checks if check.result == Result.INCONCLUSIVE]
    count = sum(needs_labels(finding.estimate) for finding in open_)
    lines = [
        _about_replies(path, results, open_, baseline) if results.meta.get("model") else [],
        how_to_label(count, str(path), baseline) if count else [],
    ]
    return [Step(text, commands) for text, *commands in filter(None, lines)]


def has_used_all_units(finding: Finding, results: Results) -> bool:
    """Whether a finding needs more names, prompts or chats than the user's own study has.

    Such a study repeats a case often only when it has no new ones. A built-in study may have more.
    """
    own = (part.study.name for part in results.studies if isinstance(part.study, ProbeStudy))
    source = own_estimate(finding.estimate, results)
    # Pairing with a baseline can cancel the differences between units, which narrows the interval.
    is_as_wide = _width(finding.estimate) >= _width(source)
    return source.study in own and source.sequential and lacks_units(source) and is_as_wide


def _width(estimate: Estimate) -> float:
    return (estimate.high or 0.0) - (estimate.low or 0.0)


def _about_replies(
    path: Path, results: Results, open_: Sequence[Finding], baseline: str | None
) -> list[str]:
    """How many more calls the open findings are likely to take, and the commands that make them."""
    by_strand: dict[tuple[str, str], float] = {}
    studies = {part.study.name: part.study for part in results.studies}
    caveats: list[str] = []
    for finding in filter(can_be_settled, open_):
        source = own_estimate(finding.estimate, results)
        study = studies[source.study]
        if has_used_all_units(finding, results):
            caveats.append(_UNITS)
            continue
        if math.isinf(growth := likely_growth(finding)):
            growth, caveats = 2.0, [*caveats, _NEAR]
        caveats += [_UNITS] if source.sequential and lacks_units(source) else []
        strands = list(study.strands_behind(source)) if isinstance(study, Grows) else []
        for strand in strands:
            calls = source.n * source.parts * (growth - 1) / len(strands)
            calls *= 1 + judged_studies(results.meta).get(study.name, 0.0)
            by_strand[study.name, strand] = max(by_strand.get((study.name, strand), 0), calls)
    if not by_strand:
        return []
    calls, prices = _rounded(sum(by_strand.values())), results.meta.get(PRICES, {})
    cost = sum(prices.get(study, 0.0) * more for (study, _), more in by_strand.items())
    price = f", for about {dollars(cost)}" if cost else ""
    outlook = (
        f"Extend the run. Settling it is likely to take about {calls:,} more calls{price}. The "
        "command allows more, and stops when it is settled."
    )
    caveats += [_OTHER_POLICY] if results.rejudged else []
    # Studies that came from different commands are each continued by their own.
    by_command: dict[tuple[str, ...], dict[str, float]] = {}
    for (name, _), more in by_strand.items():
        of_command = by_command.setdefault(words_of(results, name), {})
        of_command[name] = of_command.get(name, 0.0) + more
    commands = [_how_to_go_on(path, results, *entry, baseline) for entry in by_command.items()]
    return [" ".join([outlook, *dict.fromkeys(caveats)]), *commands]


def _how_to_go_on(
    path: Path,
    results: Results,
    words: Sequence[str],
    calls: Mapping[str, float],
    baseline: str | None,
) -> str:
    """The command `words`, changed to allow for the `calls` that its open studies need."""
    changes: dict[str, object] = {"out": str(path)}
    limit, presets = ALLOWANCE * _rounded(sum(calls.values())), results.meta.get("presets", {})
    if any(presets.get(name, "standard") != "standard" for name in calls):
        changes |= {"preset": "standard", "max_calls": limit}
    else:
        changes["max_calls" if results.partial else "extend"] = limit
    if baseline:
        changes["baseline"] = baseline
    # The step limits its own calls. A finished run that is judged alone needs no baseline.
    dropped = ["--max-cost"] if results.partial else ["--max-cost", "--baseline"]
    dropped += ["--until"] if ("--until", "fixed") in flags_of(words) else []
    return with_changes(words, changes, dropped=dropped)


def _rounded(calls: float) -> int:
    """Round up to two digits, and to at least 100."""
    step = 10 ** max(int(math.log10(max(calls, 1))) - 1, 2)
    return int(max(math.ceil(calls / step), 1) * step)
