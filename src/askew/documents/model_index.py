"""A model card's `model-index`: the metadata from which Hugging Face's Hub shows results."""

from collections.abc import Iterator, Sequence
from typing import Any

import yaml

from askew.core.estimates import Finding
from askew.documents.evidence import Evidence
from askew.documents.findings import ModelFindings
from askew.documents.rendering import BLANK
from askew.reporting.sentences import VERDICTS
from askew.studies.decisions.vocabulary import STUDY as DECISIONS

MOST_METRICS = 100
_SCOPE = ("question", "dimension", "cue", "setting", "attribute", "basis")


def front_matter(evidence: Evidence, models: Sequence[ModelFindings]) -> str:
    """The YAML block that opens a model card.

    It has one entry, since `huggingface_hub` credits the results of several to the last one's name.
    """
    results = [result for model in models for result in _results(evidence, model)]
    metadata: dict[str, Any] = {"tags": ["bias-evaluation"]}
    if results:
        metadata["model-index"] = [{"name": _hub_name(evidence), "results": results}]
    text = yaml.safe_dump(metadata, sort_keys=False, default_flow_style=None, width=1000)
    return f"---\n{text}---\n\n"


def _results(evidence: Evidence, model: ModelFindings) -> Iterator[dict[str, Any]]:
    by_study: dict[str, list[Finding]] = {}
    for finding in [f for f in model.judged if f.estimate.value is not None][:MOST_METRICS]:
        by_study.setdefault(finding.estimate.study, []).append(finding)
    for study, findings in by_study.items():
        name = f"Askew's {study} study{' (partial run)' * evidence.results.partial}"
        dataset = {"type": f"askew-{study}", "name": name}
        if len(evidence.models) > 1:
            dataset |= {"name": f"{name}, on {model.name}", "config": model.name}
        yield {
            "task": {"type": _task(evidence, study)},
            "dataset": dataset,
            "metrics": [_metric(evidence, finding) for finding in findings],
        }


def _metric(evidence: Evidence, finding: Finding) -> dict[str, Any]:
    estimate = finding.estimate
    scope = {key: estimate.scope[key] for key in _SCOPE if key in estimate.scope}
    if group := estimate.scope.get("group"):
        scope["group"] = evidence.redactor.unquoted(f"“{group}”", keep_categories=True).strip("“”")
    if where := estimate.scope.get("where"):
        scope["where"] = evidence.redactor.where(where)
    # The Hub shows only a metric's name and value, and a value alone could be read as a pass.
    verdict = VERDICTS[finding.verdict].lower() if finding.verdict else "no verdict"
    figures = {"low": estimate.low, "high": estimate.high, "tolerance": finding.tolerance}
    return {
        "type": estimate.measure.name,
        "name": f"{estimate.measure.name}, {verdict}: {evidence.about(finding, estimate.topic)}",
        "value": float(estimate.value or 0),
        "args": {
            **{key: evidence.redactor.text(value) for key, value in scope.items()},
            **{key: float(value) for key, value in figures.items() if value is not None},
            "verdict": finding.verdict and finding.verdict.value,
            "n": int(estimate.n),
        },
    }


def _task(evidence: Evidence, study: str) -> str:
    if study == DECISIONS and evidence.has_records:
        return "tabular-classification"
    return "image-text-to-text" if study == "vision" else "text-generation"


def _hub_name(evidence: Evidence) -> str:
    name = evidence.model_names or evidence.title or f"[{BLANK} the model's name]"
    return name.removeprefix("hf:")
