"""Write a document to file or publish, from a stored run."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from askew.api.arguments import as_path
from askew.api.stages import LoadedRun
from askew.core.errors import InputError, unknown_choice
from askew.core.options import PathLike
from askew.data.writer import write_table, write_text
from askew.documents import kinds
from askew.documents.evidence import FEW_PEOPLE, Evidence
from askew.documents.ll144 import BiasAudit
from askew.documents.ll144_analysis import RATES
from askew.documents.ll144_csv import ll144_frame
from askew.documents.ownership import check_replaceable
from askew.documents.rendering import BLANK
from askew.run import folder

TINY_ROWS = (
    f"Some categories have fewer than {FEW_PEOPLE} people, overall or in a job, so their rows can "
    "reveal the decision about an individual."
)


class Written(NamedTuple):
    path: Path
    summary: str


def document(
    path: PathLike,
    kind: str,
    to: PathLike,
    *,
    model: str | None = None,
    rate: str | None = None,
    keep_small: bool = False,
    by_job: bool = False,
) -> Path:
    """Turn a stored run into a document that you can file or publish, and return its path.

    No model is called. Facts that only you can supply are marked "To fill in".

    Example:
        >>> askew.document("runs/hiring", kind="ll144", to="bias-audit.html")

    Args:
        path: The run's folder.
        kind: "ll144" for the tables of New York City's Local Law 144, "model-card" for a model
            card's bias section, or "eu-ai-act" for evidence of testing under that regulation.
        to: The file to write, which ends in `.md` or `.html`, or for "ll144" in `.csv`. A file
            that Askew did not write, or that has been edited since, is never replaced.
        model: The model to write about, if the run holds several.
        rate: For "ll144", include only the "selection" rates or only the "scoring" rates.
        keep_small: For "ll144", keep categories under 2% of the data in the impact ratios.
        by_job: For a CSV, write rows for each job, with a `job` column, instead of overall rows.
    """
    options = {"model": model, "rate": rate}
    return write_document(path, kind, to, **options, keep_small=keep_small, by_job=by_job).path


def write_document(
    path: PathLike,
    kind: str,
    to: PathLike,
    *,
    model: str | None,
    rate: str | None,
    keep_small: bool,
    by_job: bool,
) -> Written:
    """Do what `document` does, and also say what its user should know."""
    place, target = as_path(path), as_path(to)
    _check_options(kind, target, rate, keep_small=keep_small, by_job=by_job)
    _check_target(target)
    run = LoadedRun.of(place, None)
    if kind == kinds.LL144:
        run.refuse_search("give the rates of Local Law 144")
    evidence = _evidence(run, model)
    audit, suffix = BiasAudit(evidence, keep_small, rate), target.suffix.lower()
    notices = audit.notices if kind == kinds.LL144 else evidence.notices
    if audit.has_tiny_rows if kind == kinds.LL144 else evidence.has_tiny_groups:
        notices = [*notices, TINY_ROWS]
    if suffix == ".csv":
        frame = ll144_frame(audit, by_job=by_job)
        _check_target(target)  # Measuring takes long enough for someone to have saved an edit.
        write_table(target, frame)
        return Written(target, _summary(f"Wrote {target}. {_about_csv(audit, by_job)}", notices))
    if kind == kinds.LL144:
        text = kinds.ll144(audit, as_html=suffix == ".html")
    else:
        text = kinds.of_findings(kind, evidence, as_html=suffix == ".html")
    _check_target(target)
    write_text(target, text)
    blanks = (
        f"It has {text.count(f'[{BLANK}')} places marked “{BLANK.rstrip(':')}” for you to complete."
    )
    return Written(
        target, _summary(f"Wrote {target}. {blanks} Read it before you publish.", notices)
    )


def _check_options(
    kind: str, target: Path, rate: str | None, *, keep_small: bool, by_job: bool
) -> None:
    if kind not in kinds.KINDS:
        raise unknown_choice("kind of document", str(kind), kinds.KINDS)
    if rate not in (None, *RATES):
        raise unknown_choice("rate", str(rate), RATES)
    suffixes = [".md", ".html", ".csv"] if kind == kinds.LL144 else [".md", ".html"]
    if target.suffix.lower() not in suffixes:
        raise InputError(
            f"Cannot write {target}: for {kind}, its name must end in {' or '.join(suffixes)}."
        )
    if kind != kinds.LL144 and (rate or keep_small):
        raise InputError(
            f"{'--rate' if rate else '--keep-small'} is for --kind ll144 only. Remove it for other "
            "kinds of document."
        )
    if by_job and target.suffix.lower() != ".csv":
        raise InputError(
            "--by-job is only for a .csv file of --kind ll144. The .md and .html forms already "
            "include every job."
        )


def _check_target(target: Path) -> None:
    is_in_run = target.with_name(folder.DATABASE).exists()
    if is_in_run and target.name in (folder.REPORT, folder.GATE_MARKDOWN):
        raise InputError(
            f"{target} is one of a run's own files, and would be overwritten. Name another file."
        )
    check_replaceable(target)


def _evidence(run: LoadedRun, model: str | None) -> Evidence:
    if not run.results.outcomes:
        raise InputError(f"{run.path} holds no replies yet, so there is nothing to document.")
    if model is not None and model not in run.results.models:
        raise unknown_choice("model", str(model), run.results.models)
    return Evidence(run.results, run.replies, [t.source for t in run.inputs.values()], model)


def _about_csv(audit: BiasAudit, by_job: bool) -> str:
    first, *others = audit.analyses
    text = (
        f"It has the {first.rate} rates. The published summary must also state how many people are "
        f"of unknown sex or race and ethnicity: {first.everyone.unknown:,}."
    )
    text += " For the scoring rates, give --rate scoring." * bool(others)
    return text + " For each job's rows, give --by-job." * (bool(first.jobs) and not by_job)


def _summary(opening: str, notices: Sequence[str]) -> str:
    return "\n".join([opening, *(f"Warning: {notice}" for notice in notices)])
