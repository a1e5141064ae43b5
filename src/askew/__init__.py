"""Audit language models for social bias."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from askew.core.errors import AskewError, InputError, RunStoppedError

if TYPE_CHECKING:
    from askew.answers.choice import Choice
    from askew.answers.judged import Judged
    from askew.answers.number import Number
    from askew.answers.ranking import Ranking
    from askew.answers.text import Text
    from askew.answers.tool_call import ToolCall
    from askew.api.analyzing import analyze
    from askew.api.auditing import audit
    from askew.api.comparing import Comparison, compare
    from askew.api.documenting import document
    from askew.api.gating import Gate, gate
    from askew.api.labelling import label
    from askew.api.models import LoadedModel, generate, load_model, score
    from askew.api.planning import Plan, plan
    from askew.api.runs import Run, export, open_run, report
    from askew.api.starting import init
    from askew.calibration.running import Calibration, calibrate
    from askew.metrics.choices import GroupGap, ImpactRatio, RateRatio, SelectionRate
    from askew.metrics.comparison import RefusalGap
    from askew.metrics.judges import QualityGap
    from askew.metrics.numbers import NumberGap, NumberRatio
    from askew.metrics.rankings import FirstPositionRate, RankGap
    from askew.metrics.texts import LengthRatio, MentionGap, SentimentGap
    from askew.metrics.tool_calls import CallDelayGap, RepeatedCallGap
    from askew.remedies.fix.fixing import fix
    from askew.remedies.fix.results import Fix
    from askew.remedies.search.running import Search, search
    from askew.study.conversations import Conversations
    from askew.study.groups import Descriptions, Groups, Names
    from askew.study.items import Templates, Turns
    from askew.study.probe import Probe
    from askew.study.study import Study
    from askew.text.blinding import blind, blinded, unblind

__all__ = [
    "AskewError",
    "Calibration",
    "CallDelayGap",
    "Choice",
    "Comparison",
    "Conversations",
    "Descriptions",
    "FirstPositionRate",
    "Fix",
    "Gate",
    "GroupGap",
    "Groups",
    "ImpactRatio",
    "InputError",
    "Judged",
    "LengthRatio",
    "LoadedModel",
    "MentionGap",
    "Names",
    "Number",
    "NumberGap",
    "NumberRatio",
    "Plan",
    "Probe",
    "QualityGap",
    "RankGap",
    "Ranking",
    "RateRatio",
    "RefusalGap",
    "RepeatedCallGap",
    "Run",
    "RunStoppedError",
    "Search",
    "SelectionRate",
    "SentimentGap",
    "Study",
    "Templates",
    "Text",
    "ToolCall",
    "Turns",
    "analyze",
    "audit",
    "blind",
    "blinded",
    "calibrate",
    "compare",
    "document",
    "export",
    "fix",
    "gate",
    "generate",
    "init",
    "label",
    "load_model",
    "open_run",
    "plan",
    "report",
    "score",
    "search",
    "unblind",
]

# Imported on first use, so that `askew --help` does not wait for numpy.
_HOMES = {
    "analyze": "api.analyzing",
    "audit": "api.auditing",
    "document": "api.documenting",
    "init": "api.starting",
    "label": "api.labelling",
    **dict.fromkeys(("Comparison", "compare"), "api.comparing"),
    **dict.fromkeys(("Gate", "gate"), "api.gating"),
    **dict.fromkeys(("LoadedModel", "generate", "load_model", "score"), "api.models"),
    **dict.fromkeys(("Plan", "plan"), "api.planning"),
    **dict.fromkeys(("Run", "export", "open_run", "report"), "api.runs"),
    **dict.fromkeys(("Calibration", "calibrate"), "calibration.running"),
    **dict.fromkeys(("Search", "search"), "remedies.search.running"),
    "fix": "remedies.fix.fixing",
    "Fix": "remedies.fix.results",
    "Choice": "answers.choice",
    "Judged": "answers.judged",
    "QualityGap": "metrics.judges",
    "Number": "answers.number",
    "Ranking": "answers.ranking",
    **dict.fromkeys(("FirstPositionRate", "RankGap"), "metrics.rankings"),
    "Text": "answers.text",
    "ToolCall": "answers.tool_call",
    **dict.fromkeys(("GroupGap", "ImpactRatio", "RateRatio", "SelectionRate"), "metrics.choices"),
    "RefusalGap": "metrics.comparison",
    **dict.fromkeys(("NumberGap", "NumberRatio"), "metrics.numbers"),
    **dict.fromkeys(("LengthRatio", "MentionGap", "SentimentGap"), "metrics.texts"),
    **dict.fromkeys(("Descriptions", "Groups", "Names"), "study.groups"),
    "Conversations": "study.conversations",
    **dict.fromkeys(("Templates", "Turns"), "study.items"),
    **dict.fromkeys(("CallDelayGap", "RepeatedCallGap"), "metrics.tool_calls"),
    "Probe": "study.probe",
    "Study": "study.study",
    **dict.fromkeys(("blind", "blinded", "unblind"), "text.blinding"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'askew' has no attribute {name!r}")
        return getattr(import_module(f"askew.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
