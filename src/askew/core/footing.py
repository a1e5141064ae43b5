"""What an estimate that rests on a judge says about its labels, for the verdicts and reports."""

from enum import StrEnum

from askew.core.estimates import Estimate

FOOTING, NEEDS_LABELS = "footing", "needs_labels"
"""The keys in an estimate's `details`."""
BORROWED = (
    "This subset of the replies has too few labels of its own, and the judge may make more "
    "mistakes here than elsewhere. Run `askew label` to get more replies to label."
)
"""The reason of a part's estimate that has only the whole's correction."""


class Footing(StrEnum):
    """How far labels have corrected a judge. Only values on the same footing can be compared."""

    JUDGES_VIEW = "judges_view"
    ROUGH = "roughly_corrected"
    """Some group is short of labels, or a part has only the whole's correction."""
    CORRECTED = "corrected"
    MIXED = "mixed"
    """For a change: the runs are not on the same footing."""

    @property
    def words(self) -> str:
        """The phrase that says so in a finding's sentence."""
        return _WORDS[self]


_WORDS = {
    Footing.JUDGES_VIEW: "in the judge's view,",
    Footing.ROUGH: "with the judge only roughly corrected,",
    Footing.CORRECTED: "with the judge corrected by labels,",
    Footing.MIXED: "with the judge not corrected alike in each run,",
}


def footing_of(estimate: Estimate) -> Footing | None:
    """None if no verdict of a judge went into the estimate."""
    return Footing(estimate.details[FOOTING]) if FOOTING in estimate.details else None


def needs_labels(estimate: Estimate) -> bool:
    """Whether it takes more labels to settle the estimate, so that more replies help little."""
    return bool(estimate.details.get(NEEDS_LABELS))
