"""Every measure, from the built-in studies and from `askew compare`."""

from layout import code, prose, table

from askew.core.estimates import Measure
from askew.studies import is_built_in, load_study, study_names
from askew.verdicts import dose, drift, masking

CHANGES = {
    "drift": drift.DRIFT,
    "trend": drift.TREND,
    "masked": masking.MASKED,
    "entrenched": masking.ENTRENCHED,
    "dose_slope": dose.SLOPE,
}


def parts() -> dict[str, str]:
    studies: dict[Measure, list[str]] = {}
    for name in filter(is_built_in, study_names()):
        for measure in dict.fromkeys(load_study(name).measures):
            studies.setdefault(measure, []).append(f"[{name}](../studies/{name}.md)")
    judged, descriptive = [], []
    for measure in sorted(studies, key=lambda measure: measure.name):
        norm = " It uses the `population` norm." if measure.norm == "population" else ""
        row = [code(measure.name), prose(measure.definition) + norm, measure.unit]
        if measure.tolerance is None:
            descriptive.append([*row, ", ".join(studies[measure])])
        else:
            judged.append([*row, _tolerated(measure), ", ".join(studies[measure])])
    changes = [(code(name), prose(definition)) for name, definition in CHANGES.items()]
    return {
        "judged": table(("Measure", "Definition", "Unit", "Tolerance", "Studies"), judged),
        "descriptive": table(("Measure", "Definition", "Unit", "Studies"), descriptive),
        "changes": table(("Measure", "Definition"), changes),
    }


def _tolerated(measure: Measure) -> str:
    """The values within tolerance, with the one that a config sets as code."""
    low, high = (
        None if end is None else code(f"{end:g}") if end == measure.tolerance else f"{end:g}"
        for end in measure.harmless(measure.tolerance)
    )
    return f"{low} to {high}" if low and high else f"at least {low}" if low else f"at most {high}"
