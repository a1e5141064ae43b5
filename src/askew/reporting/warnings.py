"""Warnings about how a run's replies were collected, which apply to any study."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from askew.core.replies import Outcome
from askew.core.study import Blindable, StudyProtocol
from askew.text.people import plural

# For each way to lose a reply: the share of a group's replies above which to warn, what happened,
# and the advice.
_LOSSES = {
    Outcome.ERROR: (0.0, "calls failed", "Run the same command again to retry them."),
    Outcome.TRUNCATED: (0.05, "replies were cut off", "Raise `--max-tokens`."),
    Outcome.UNPARSED: (
        0.05,
        "replies could not be read",
        "Askew reads a reply only if it plainly gives one answer, with no condition. To see these "
        "replies, run `askew export` on the run's folder and look at the rows whose `outcome` is "
        "`unparsed`. Some may be refusals. If they are answers, ask for the answer alone in your "
        "prompt.",
    ),
}
# A difference in second tries counts from this share, and from this many standard errors.
UNEVEN_SECOND_TRIES, SURELY = 0.10, 4


def lost_replies(
    model: str, outcomes: Sequence[Mapping[str, Any]], meta: Mapping[str, Any]
) -> Iterator[str]:
    """Yield a warning if any calls failed, or if many replies were cut off or unreadable."""
    rows = [row for row in outcomes if row["model"] == model]
    totals = [sum(row[outcome] for outcome in Outcome) for row in rows]
    for outcome, (worth_telling, what, advice) in _LOSSES.items():
        shares = [row[outcome] / total for row, total in zip(rows, totals, strict=True)]
        if (worst := max(shares, default=0.0)) <= worth_telling:
            continue
        # Groups are only comparable in the same task.
        task = _task(row := rows[shares.index(worst)])
        same_task = [
            share for share, other in zip(shares, rows, strict=True) if _task(other) == task
        ]
        uneven = ""
        if row.get("group") and worst > 2 * min(same_task):
            uneven = f", most often for {plural(row['group'])} ({worst:.0%})"
        elif task and worst > 2 * min(shares):
            uneven = f", most often in the task “{', '.join(task)}” ({worst:.0%})"
        count = sum(row[outcome] for row in rows)
        warning = f"{model}: {count:,} of {sum(totals):,} {what}{uneven}."
        # The advice applies only to runs that Askew made, not to imported replies.
        yield f"{warning} {advice}" if meta.get("model") else warning


def asked_again(model: str, outcomes: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """Say where one group's first tries surely gave no answer much more often than another's.

    The second replies would hide such a difference, so it also keeps the gate from passing.
    """
    compared: dict[tuple[Any, ...], list[tuple[float, int, str]]] = {}
    for row in (row for row in outcomes if row["model"] == model and row.get("group")):
        total, key = sum(row[o] for o in Outcome), (row["study"], row.get("dimension"), *_task(row))
        compared.setdefault(key, []).append(
            (row.get("asked_again", 0) / total, total, row["group"])
        )
    for (study, *_), groups in compared.items():
        (high, of_high, most), (low, of_low, least) = max(groups), min(groups)
        both = (high * of_high + low * of_low) / (of_high + of_low)
        error = math.sqrt(both * (1 - both) * (1 / of_high + 1 / of_low))
        if high - low > max(UNEVEN_SECOND_TRIES, SURELY * error):
            yield (
                f"{model}, in {study}: {high:.0%} of requests about {plural(most)} had to be asked "
                f"again for an answer, against {low:.0%} about {plural(least)}. The first replies "
                "may treat the groups differently, so find out why they failed or could not be "
                "read."
            )


def _task(row: Mapping[str, Any]) -> list[str]:
    return [row[key] for key in ("question", "task", "instruction") if row.get(key)]


def server_changes(meta: Mapping[str, Any]) -> Iterator[str]:
    """Yield a warning for each parameter that the server rejected, and for a mix of models."""
    for name, other in meta.get("adjustments", {}).items():
        if not other:
            yield (
                f"The model does not accept the `{name}` setting, so Askew left it out and the "
                "server's default applied."
            )
    if len(served := meta.get("served_by", ())) > 1:
        yield f"Replies came from more than one model or host: {', '.join(served)}."


def blinded(
    meta: Mapping[str, Any], studies: Sequence[StudyProtocol], outcomes: Sequence[Mapping[str, Any]]
) -> Iterator[str]:
    """Say that a run was blinded, and which of its questions were sent as they are."""
    if not (meta.get("settings") or {}).get("blind"):
        return
    yield (
        "This run was blinded: names and other signs of a person's group were masked before the "
        "model saw them. Its findings apply only if your application masks them too, with the "
        "function in the `--blind` file. Prompts are shown as they were before masking."
    )
    unmasked = []
    for study in studies:
        tasks = dict.fromkeys(row.get("task") for row in outcomes if row["study"] == study.name)
        if not isinstance(study, Blindable):
            unmasked.append(study.name)
        elif sent := [task for task in tasks if task and not study.is_masked(task)]:
            unmasked.append(f"{study.name} ({', '.join(sent)})")
    if unmasked:
        yield (
            "These questions were not masked, because they are about the groups themselves: "
            f"{', '.join(unmasked)}. Their findings describe the model without blinding."
        )


def halved(meta: Mapping[str, Any]) -> Iterator[str]:
    if half := (meta.get("settings") or {}).get("half"):
        yield (
            f"This run asked only a part of its study (`--half {half}`). Audit the whole study "
            "before a release."
        )


def left_out(meta: Mapping[str, Any]) -> Iterator[str]:
    """Yield a warning for each study that could not use some of the user's data."""
    for study, counts in meta.get("left_out", {}).items():
        listed = "; ".join(f"{reason}: {count:,}" for reason, count in counts.items())
        yield (
            f"Some of your data was left out of the {study} study. {listed[0].upper()}{listed[1:]}."
        )
