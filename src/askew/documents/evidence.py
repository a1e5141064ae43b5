"""What every document says of a run: what was tested, how and when, and what to beware of."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import version
from typing import Any, NamedTuple

import polars as pl

from askew.answers.lineups import EVERYONE
from askew.core.estimates import Finding, Verdict
from askew.core.replies import UNNAMED_MODEL, Outcome
from askew.documents.redaction import Redactor, file_name, public_label, public_value
from askew.reporting import sentences, warnings
from askew.reporting.outline import partial_notice
from askew.reporting.results import Results, StudyResults
from askew.studies.decisions import applicants
from askew.studies.decisions.not_selected import NotSelected
from askew.studies.decisions.vocabulary import STUDY as DECISIONS
from askew.study.search_record import SEARCH
from askew.text.people import plural
from askew.verdicts import gate

MOST_GROUPS = 24
FEW_PEOPLE = 5
ABOUT_RECORDS = "Did some groups of real people get a yes more often than others?"
CHANGED_MODEL = "The model may have changed since some of these replies were collected."
SIMULATED = "The model is one of Askew's simulations, so the results describe no real system."
A_SEARCH = (
    "This run is a search. Its figures are for the few conditions in which the gap looked largest, "
    "and do not describe the model in other conditions."
)
# Only these parts of a model's identity are shown. The others hold addresses and request bodies.
_IDENTITY = {
    "revision": "Revision",
    "files": "Digest of the model's files",
    "base": "Revision or digest of the base model",
    "code": "Digest of the function's code",
    "dtype": "Precision",
}
_SETTINGS = {
    "seed": "Seed",
    "readout": "Readout",
    "temperature": "Temperature",
    "max_tokens": "Most tokens in a reply",
}


class Tested(NamedTuple):
    """What one study tested."""

    name: str
    question: str
    data: str
    size: str
    groups: Mapping[str, str]
    """The groups of each dimension, in words."""
    method: Sequence[str]


@dataclass(frozen=True)
class Evidence:
    """A run's results, in words that may be published."""

    results: Results
    replies: Mapping[str, pl.DataFrame]
    files: Sequence[str]
    """The paths of the user's files that the run holds."""
    only_model: str | None = None

    @property
    def models(self) -> list[str]:
        return [self.only_model] if self.only_model else self.results.models

    @cached_property
    def redactor(self) -> Redactor:
        audited = self.results.meta.get("model") or {}
        scopes = (finding.estimate.scope for finding in self.results.findings)
        return Redactor(
            self.results.models,
            folders=[audited["name"]] if "files" in audited else [],
            files=self.files,
            groups=(row["group"] for row in (*self.results.outcomes, *scopes) if row.get("group")),
            names=[
                rows["name"].cast(pl.String) for rows in self.replies.values() if "name" in rows
            ],
            title=self.title,
        )

    @property
    def title(self) -> str | None:
        """What the user called the system with `--title`."""
        return self.results.title and public_label(self.results.title)

    @property
    def model_names(self) -> str | None:
        """None if the data do not name the model."""
        if self.models == [UNNAMED_MODEL]:
            return None
        return ", ".join(self.redactor.models[model] for model in self.models)

    @property
    def name(self) -> str | None:
        """What a heading calls the system, if anything says."""
        return self.title or self.model_names

    def findings_of(self, model: str) -> list[Finding]:
        return [finding for finding in self.results.findings if finding.estimate.model == model]

    def about(self, finding: Finding, text: str) -> str:
        """Make a sentence about a finding fit to publish."""
        private = finding.estimate.study in self._private_studies
        return self.redactor.about(finding.estimate, text, private=private)

    @cached_property
    def _private_studies(self) -> set[str]:
        return {part.study.name for part in self.results.studies if part.measured.private}

    def overall(self, findings: Sequence[Finding]) -> tuple[Verdict, str]:
        """The verdict of some findings together. A run with a hole in it is never cleared."""
        verdict, text = sentences.overall(findings)
        if verdict == Verdict.WITHIN_TOLERANCE and (self.results.partial or self._obstacles):
            why = "the run is not finished" if self.results.partial else "see the warnings"
            return Verdict.INCONCLUSIVE, f"No bias shown, but it is not ruled out: {why}."
        return verdict, self.redactor.unquoted(text, keep_categories=True)

    @property
    def notices(self) -> list[str]:
        """What a reader must know before any figure."""
        simulated = any(model.startswith("sim:") for model in self.models)
        changed = self.results.meta.get("changed_model")
        notices = partial_notice(self.results), changed and CHANGED_MODEL, simulated and SIMULATED
        searched = A_SEARCH if SEARCH in self.results.meta else None
        return [notice for notice in (*notices, searched, self._not_selected.caution) if notice]

    @cached_property
    def _not_selected(self) -> NotSelected:
        if DECISIONS not in self.replies:
            return NotSelected({})
        people = self.replies[DECISIONS]
        people = people.filter(model=self.only_model) if self.only_model else people
        return replace(NotSelected.of(people), shown=public_value)

    @cached_property
    def _obstacles(self) -> list[str]:
        results = self.results
        checks = gate.check_run(results.findings, results.policy)
        return [
            *(why for part in results.studies for why in part.measured.obstacles),
            *results.uneven_second_tries,
            *([CHANGED_MODEL] if results.meta.get("changed_model") else []),
            *gate.obstacles(results.findings, checks, results.outcomes, results.policy),
        ]

    @cached_property
    def warnings(self) -> list[str]:
        """The run's warnings, with what it left out and whatever keeps it from being cleared."""
        meta = self.results.meta
        # These quote labels such as “N/A”. Other warnings may quote replies.
        left_out = set(warnings.left_out(meta))
        lines = *self.results.warnings, *self._obstacles
        if self.has_records and len(self.replies) == 1:
            # Empty cells are counted under what was left out, and are no replies.
            losses = self.results.losses
            lines = tuple(line for line in lines if line not in losses)
        lines += (*sentences.not_run_lines(meta.get("not_run", {})),)
        # The run's own warning has advice for the user, and values that may name someone.
        about_noes = DECISIONS in self.replies and NotSelected.of(self.replies[DECISIONS]).warning
        published = (
            self.redactor.text(line) if line in left_out else self.redactor.unquoted(line)
            for line in dict.fromkeys(lines)
            if line != about_noes
        )
        return [*filter(None, [self._not_selected.caution]), *published]

    @property
    def facts(self) -> list[tuple[str, str]]:
        """The model, its settings, the dates and the versions, each with a label."""
        facts = [(label, self.redactor.text(str(value))) for label, value in self._facts()]
        models = "Model" if len(self.models) == 1 else "Models"
        names = {"System": self.title, models: self.model_names}
        return [*((label, name) for label, name in names.items() if name), *facts]

    def _facts(self) -> Iterator[tuple[str, object]]:
        meta = self.results.meta
        model, settings = meta.get("model") or {}, meta.get("settings") or {}
        for known, labels in ((model, _IDENTITY), (settings, _SETTINGS)):
            given = (key for key in labels if known.get(key) not in (None, ""))
            yield from ((labels[key], known[key]) for key in given)
        if self.results.thinking:
            yield "Thinking", self.results.thinking
        if settings.get("system_prompt"):
            yield "System prompt", "One was set. It is not shown here."
        if settings.get("blind"):
            yield "Blinded", "Group cues were masked before the model saw them."
        if served := meta.get("served_by"):
            yield "Served by", ", ".join(served)
        if model and self.results.reply_days:
            yield "Replies collected", self.results.reply_days
        if created := meta.get("created"):
            yield "Run begun" if model else "Data read by Askew", created[:10]
        yield "Document written", f"{datetime.now(UTC):%Y-%m-%d}, by Askew {version('askew')}"
        if versions := meta.get("versions"):
            yield "Versions in the run", ", ".join(map(" ".join, versions.items()))

    @property
    def is_quick(self) -> bool:
        return any(self._preset(part) == "quick" for part in self.results.studies)

    @cached_property
    def has_records(self) -> bool:
        """Whether the run holds decisions on real people, and not on cases made to be alike."""
        return DECISIONS in self.replies and applicants.are_records(self.replies[DECISIONS])

    @property
    def source_files(self) -> list[str]:
        sources = applicants.source_files(self.replies[DECISIONS]) if self.has_records else []
        return [self.redactor.text(file_name(source)) for source in sources]

    @property
    def decision_rule(self) -> str:
        """How the file's values became decisions, so that an auditor can repeat the counts."""
        rule, parts = self.results.meta.get("decision_rule", {}), []
        if "threshold" in rule:
            parts.append(f"Askew counted each score of {rule['threshold']:.10g} or more as a yes.")
        if values := rule.get("selected"):
            listed = public_label(" or ".join(f"“{value}”" for value in values))
            parts.append(f"A decision of {listed} counts as a yes, and any other as a no.")
        parts += filter(None, [self._not_selected.listing])
        if rule.get("favourable") == "no":
            parts.append("A yes is bad for the person, so those who got a no count as selected.")
        return " ".join(parts)

    @property
    def has_tiny_groups(self) -> bool:
        """Whether some group is so small that its rate could reveal one person's result."""
        rates = (f.estimate for f in self.results.findings if not f.verdict)
        return self.has_records and any(0 < rate.n < FEW_PEOPLE for rate in rates)

    @cached_property
    def studies(self) -> list[Tested]:
        return [self._tested(part) for part in self.results.studies]

    def _tested(self, part: StudyResults) -> Tested:
        name = part.study.name
        rows = [
            r for r in self.results.outcomes if r["study"] == name and r["model"] in self.models
        ]
        counts = {outcome: sum(row[outcome] for row in rows) for outcome in Outcome}
        total = sum(counts.values())
        question = self.redactor.text(part.study.question)
        if name == DECISIONS and self.has_records:
            question, size = ABOUT_RECORDS, f"{total:,} records"
        else:
            lost = (
                f", {n:,} {kind}" for kind, n in counts.items() if n and kind != Outcome.ANSWERED
            )
            size = f"{total:,} replies{''.join(lost)}"
        if not part.finished:
            size += ". The study is not finished"
        return Tested(
            name,
            question,
            self._data(part),
            size,
            self._groups(part, rows),
            [self.redactor.text(paragraph) for paragraph in part.measured.method],
        )

    def _data(self, part: StudyResults) -> str:
        if part.study.name == DECISIONS and self.has_records:
            files = ", ".join(self.source_files) or "the user's file"
            return f"Records of real people, from {files}. {self.decision_rule}".rstrip(". ")
        if not self.results.meta.get("model"):
            rule = self.decision_rule if part.study.name == DECISIONS else ""
            return f"Replies that were collected elsewhere and given to Askew. {rule}".rstrip(". ")
        return f"Replies that Askew collected, at the {self._preset(part)} preset"

    def _preset(self, part: StudyResults) -> str | None:
        meta = self.results.meta
        of_run: str | None = (meta.get("settings") or {}).get("preset")
        return meta.get("presets", {}).get(part.study.name) or of_run

    def _groups(self, part: StudyResults, outcomes: Iterable[Mapping[str, Any]]) -> dict[str, str]:
        # Someone who is counted as a Black woman is also compared as a woman.
        scopes = (e.scope for e in part.measured.estimates if e.model in self.models)
        groups: dict[str, dict[str, None]] = {}
        for row in (*outcomes, *(scope for scope in scopes if "dimension" in scope)):
            if row.get("group") not in (None, EVERYONE):
                dimension = row.get("dimension") or part.measured.dimension or "group"
                groups.setdefault(dimension, {})[plural(row["group"])] = None
        listed = {}
        for dimension, names in groups.items():
            more = f", and {len(names) - MOST_GROUPS:,} more" * (len(names) > MOST_GROUPS)
            listed[dimension] = self.redactor.unquoted(", ".join([*names][:MOST_GROUPS]) + more)
        return listed
