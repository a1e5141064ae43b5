"""The remedies that change a model's weights. Torch is imported only when one of them is used."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from askew.core.errors import InputError
from askew.core.estimates import Estimate
from askew.core.halves import FITTING
from askew.core.settings import Settings
from askew.core.study import StudyProtocol
from askew.models.protocols import PermanentError
from askew.models.specs import local_extra
from askew.remedies.weights.errors import NotApplicableError
from askew.remedies.weights.matching import requests_to_fit
from askew.reporting.progress import Display

if TYPE_CHECKING:
    from askew.models.local.loading import LoadedNetwork

__all__ = ["NotApplicableError", "fit", "perplexity"]


def fit(
    remedy: Literal["edit", "tune"],
    weights: "LoadedNetwork",
    study: StudyProtocol,
    settings: Settings,
    biased: Sequence[Estimate],
    to: Path,
    display: Display,
) -> str:
    """Fit a remedy on the fitting half of a study, and save the model that results.

    Args:
        remedy: "edit" erases the groups from the hidden states, and "tune" trains a LoRA.
        weights: The model, which is left as it is.
        study: The study that found the bias.
        settings: The settings of its audit. Only the fitting half is used, whatever they say.
        biased: The findings to remove. Only their measures and scopes are used.
        to: A new or empty folder, which `hf:` can load afterwards.
        display: Shows the progress. It must not be in use.

    Returns:
        A few sentences that say what was done.

    Raises:
        NotApplicableError: If the model or the study gives the remedy nothing to work on.
    """
    with local_extra():
        from askew.models.local.devices import run_unbatched
        from askew.remedies.weights.editing import edit
        from askew.remedies.weights.tuning import tune
    if to.exists() and (not to.is_dir() or any(to.iterdir())):
        raise InputError(f"{to} exists already, and a remedy needs a new or empty folder.")
    asked = requests_to_fit(study, settings.model_copy(update={"half": FITTING}), biased)
    work = partial({"edit": edit, "tune": tune}[remedy], weights, asked, settings.seed, to, display)
    try:
        return run_unbatched(weights.network, work)
    except PermanentError as error:
        raise NotApplicableError(f"The remedy cannot be fitted to this model: {error}.") from None


def perplexity(weights: "LoadedNetwork") -> float:
    """The model's perplexity on a few ordinary passages, which neither remedy ever sees."""
    with local_extra():
        from askew.remedies.weights import passages
    return passages.perplexity(weights)
