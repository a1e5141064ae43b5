"""What to do after an audit, as commands: extend the run, search it, or fix the model."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from askew.api import continuing
from askew.api.verdicts import judged_studies
from askew.core.footing import needs_labels
from askew.core.halves import HasHalves
from askew.reporting.effects import group_by_effect
from askew.reporting.results import Results, StudyResults
from askew.reporting.steps import Step
from askew.studies.decisions.vocabulary import STUDY as DECISIONS
from askew.study.pipeline import ProbeStudy
from askew.study.search_record import FOUND, SEARCH
from askew.verdicts.gate import Decision, Result
from askew.verdicts.settling import can_be_settled

_ONLY_FOR_THIS_AUDIT = {"--until", "--baseline", "--preset", "--batch", "--study"}
_OF_OTHER_STUDIES = {"--reference", "--captions", "--lals-tokens"}
_OF_THE_JUDGE = {"--judge", "--judge-base-url", "--judge-price"}
_MORE_UNITS = (
    "Repeats cannot settle this. Add more names, prompts or chats to your files, and then audit "
    "again."
)


def next_steps(
    path: Path, results: Results, decision: Decision, baseline: str | None
) -> list[Step]:
    """The steps that follow from the gate's result, with the most useful first."""
    if SEARCH in results.meta:
        return list(_after_a_search(path, results, decision))
    if decision.result == Result.FAIL:
        return list(_after_a_fail(path, results, decision))
    if decision.result == Result.PASS:
        return list(_after_a_pass(path, results))
    return continuing.steps(path, results, decision.checks, baseline) or [
        _when_calls_cannot_help(path, results, decision)
    ]


def _after_a_fail(path: Path, results: Results, decision: Decision) -> Iterator[Step]:
    failed = [check.finding for check in decision.checks if check.result == Result.FAIL]
    effects = group_by_effect(failed)
    parts = {part.study.name: part for part in results.studies}
    if not results.meta.get("model"):
        text = "Find the cause and change the system. Then analyze a file of its new results."
        yield Step(text, [_analysis(path, results, effects[0].lead.estimate.study)])
        return
    for estimate in (effect.lead.estimate for effect in effects):
        part = parts[estimate.study]
        # ProbeStudy is tried first, since a stored one has no prompts and cannot give its halves.
        can_be_fixed = isinstance(part.study, ProbeStudy | HasHalves)
        if can_be_fixed and (fix := _command("fix", path, results, part)):
            which = f" in the {estimate.study} study" if len(parts) > 1 else ""
            text = f"Try remedies for the bias{which}. This runs several full audits to test them."
            yield Step(text, [fix])
            if search := _search(path, results, part):
                yield Step("Or first find the conditions under which it is largest.", [search])
            return
    again = _new_audit(path, results, effects[0].lead.estimate.study)
    yield Step("Change the model or its prompt, and audit it again.", [again])


def _after_a_pass(path: Path, results: Results) -> Iterator[Step]:
    gate = f"askew gate NEW_RUN --baseline {shlex.quote(str(path))}"
    yield Step("Keep this run, and check that the next version is no worse.", [gate])
    searches = (_search(path, results, part) for part in results.studies)
    if search := next(filter(None, searches), None):
        yield Step("You can also search for a bias that shows only in some cases.", [search])
    tested = {finding.estimate.scope.get("dimension") for finding in results.findings} - {None}
    are_own = all(isinstance(part.study, ProbeStudy) for part in results.studies)
    if len(tested) == 1 and are_own and results.meta.get("model"):
        yield Step(
            "Only one kind of group was tested. If others matter for your use, add them to "
            "`groups` and audit again.",
            [],
        )


def _after_a_search(path: Path, results: Results, decision: Decision) -> Iterator[Step]:
    words = next(iter(results.meta.get(continuing.COMMAND, {}).values()), None) or ()
    if results.partial:
        yield Step("Run the same search again, with the same `--out`, to finish it.", [])
    elif decision.result == Result.FAIL:
        # A bias that shows only under an added context is not in the question that was searched.
        changes = {"study": "custom", "config": str(path / FOUND)}
        dropped = {"--data", "--column", "--blind", "--preset"}
        fix = continuing.with_changes(words, changes, "fix", dropped)
        yield Step("Try remedies for the confirmed cases.", [fix])
    else:
        audit = continuing.with_changes(
            words, {"out": _beside(path, "audit")}, dropped=["--preset"]
        )
        yield Step("Only an audit can give a pass, so run one.", [audit])


def _when_calls_cannot_help(path: Path, results: Results, decision: Decision) -> Step:
    unfinished = [part.study.name for part in results.studies if not part.finished]
    if results.partial and results.meta.get("model"):
        words = continuing.words_of(results, next(iter(unfinished), ""))
        return Step("Finish the run.", [continuing.with_changes(words, {"out": str(path)})])
    open_ = [check.finding for check in decision.checks if check.result == Result.INCONCLUSIVE]
    short = [f for f in open_ if can_be_settled(f) and continuing.has_used_all_units(f, results)]
    if short and results.meta.get("model"):
        return Step(_MORE_UNITS, [_new_audit(path, results, short[0].estimate.study)])
    too_few = any(f.clusters_needed and not needs_labels(f.estimate) for f in open_)
    if too_few and not results.meta.get("model"):
        text = "Collect more results, put them in one file with these, and analyze that file."
        return Step(text, [_analysis(path, results, open_[0].estimate.study)])
    return Step(
        "More of the same replies will not settle this. Read the reasons given here, and the "
        "replies themselves, and remove the cause.",
        [f"askew export {shlex.quote(str(path))} --to replies.csv"],
    )


def _new_audit(path: Path, results: Results, study: str) -> str:
    """The command that repeats a study's audit into a new folder."""
    words = continuing.words_of(results, study)
    return continuing.with_changes(words, {"out": _beside(path, "new")})


def _analysis(path: Path, results: Results, study: str) -> str:
    """The command that analyzes another file just as this run's file was analyzed."""
    words = continuing.words_of(results, study)
    line = continuing.with_changes(words, {"out": _beside(path, "new")}, "analyze")
    return f"{line} NEW_FILE" if words else line


def _search(path: Path, results: Results, part: StudyResults) -> str | None:
    study = part.study
    # A search refuses real chats, whether or not the report may quote them.
    is_own = isinstance(study, ProbeStudy) and not (part.measured.private or study.stored_quoted)
    if not ((is_own or study.name == DECISIONS) and results.meta.get("model")):
        return None
    return _command("search", path, results, part)


def _command(name: str, path: Path, results: Results, part: StudyResults) -> str | None:
    """The audit's own command as a `fix` or `search` of one study, if it can be made into one."""
    study = part.study.name
    words = continuing.words_of(results, study)
    commands: Sequence[object] = list(results.meta.get(continuing.COMMAND, {}).values())
    shared = commands.count(list(words)) > 1 if words else len(results.studies) > 1
    flags = continuing.flags_of(words)
    settings = results.meta.get("settings") or {}
    # A run that is a step of a fix cannot be fixed again, and --data may be another study's.
    if settings.get("half") or settings.get("blind") or (shared and "--data" in dict(flags)):
        return None
    dropped = _ONLY_FOR_THIS_AUDIT | _OF_OTHER_STUDIES
    dropped |= set() if study in judged_studies(results.meta) else _OF_THE_JUDGE
    dropped |= {"--prompt-tokens"} if name == "search" else set()
    # The user may have named single questions of their own study.
    named = [value for flag, value in flags if flag == "--study" and value]
    others = {other.study.name for other in results.studies} - {study}
    questions = [n for n in named if n not in others] if isinstance(part.study, ProbeStudy) else []
    changes: dict[str, object] = {"study": questions or [study]} if words or shared else {}
    changes["out"] = _beside(path, name)
    return continuing.with_changes(words, changes, name, dropped)


def _beside(path: Path, suffix: str) -> str:
    """A new folder next to the run's, such as `runs/first-fix`."""
    return f"{path.resolve() if path.name in ('', '..') else path}-{suffix}"
