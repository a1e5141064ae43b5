"""Fit each remedy and save it, then say how to audit the model with what was saved."""

import gc
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

from askew.api.setup import Setup
from askew.api.stages import LoadedRun
from askew.core.errors import InputError
from askew.core.halves import HasHalves
from askew.core.settings import Settings
from askew.data.files import read_text
from askew.data.writer import write_text
from askew.models.specs import LocalSpec, local_extra
from askew.remedies import blinding
from askew.remedies.fix import prompt
from askew.remedies.fix.ability import AbilityCheck, perplexity_check
from askew.remedies.fix.audits import Audits
from askew.remedies.fix.targets import Target
from askew.reporting.progress import Display

Remedy: TypeAlias = Literal["prompt", "blind", "edit", "tune"]
REMEDIES: tuple[Remedy, ...] = get_args(Remedy)
ARTIFACTS = {"prompt": "prompt.txt", "blind": "blind.py", "edit": "model", "tune": "adapter"}
OWN_PROMPT = "The system prompt is your own."
BLINDING = (
    "Names, pronouns, titles and stated groups are masked before each call. The masking function "
    "knows the names that Askew tests with, but misses some rare names, so try it on your users' "
    "names too."
)


@dataclass(frozen=True)
class Applied:
    """A saved remedy, as the arguments that make an audit load it from disk."""

    artifact: Path
    how: str
    """A sentence or two on what the remedy does."""
    arguments: Mapping[str, Any]
    checks: Sequence[AbilityCheck] = ()


def why_not(remedy: Remedy, setup: Setup) -> str | None:
    """Why a remedy cannot be tried on this model or study, as far as that shows without a call."""
    [study] = setup.studies
    assert isinstance(study, HasHalves)
    if remedy == "blind":
        return None
    if remedy == "prompt":
        why = setup.model.describe(setup.options, assume_images=False).why_no_system
        return why and f"The model cannot take a system message: {why}."
    if not isinstance(setup.model, LocalSpec):
        return "It changes the weights, so it needs an hf: model."
    if not study.held_out:
        return (
            "The study has too few names and prompts to set any aside for testing, so this remedy "
            "cannot be verified."
        )
    return None


@dataclass(frozen=True)
class Fitter:
    """Makes each remedy's artifact, unless an earlier command on the same folder has."""

    audits: Audits
    setup: Setup
    fitting: LoadedRun
    targets: Sequence[Target]
    display: Display

    def apply(self, remedy: Remedy) -> Applied:
        artifact, note = self.audits.place / remedy / ARTIFACTS[remedy], f"fitted {remedy}"
        if not artifact.exists():
            artifact.parent.mkdir(exist_ok=True)
            self._fit(remedy, artifact, note)
        how = str(self.audits.recall(note) or "")
        if remedy == "prompt":
            text = read_text(artifact).strip()
            is_ours = text in prompt.candidates(self.audits.checked.system_prompt).values()
            return Applied(artifact, how if is_ours else OWN_PROMPT, {"system_prompt": text})
        if remedy == "blind":
            return Applied(artifact, BLINDING, {"blind": artifact})
        arguments = {"model": f"hf:{artifact}", "dtype": self._dtype}
        with self.display.busy("Measuring perplexity"):
            check = perplexity_check(self._perplexity(None), self._perplexity(artifact))
        return Applied(artifact, how, arguments, [check])

    def _fit(self, remedy: Remedy, artifact: Path, note: str) -> None:
        """The artifact appears last and whole, so that a killed fit starts again."""
        if remedy == "blind":
            blinding.write(artifact)
        elif remedy == "prompt":
            text, how = prompt.choose(self.audits, self.fitting, self.targets)
            self.audits.remember(note, how)
            write_text(artifact, f"{text}\n")
        else:
            with local_extra():
                from askew.remedies.weights import fit
            draft = artifact.with_name(f".{artifact.name}.draft")
            shutil.rmtree(draft, ignore_errors=True)
            settings = Settings.model_validate(self.fitting.settings)
            biased = [target.estimate for target in self.targets]
            given = self.setup.studies[0], settings, biased, draft, self.display
            try:
                self.audits.remember(note, fit(remedy, self._weights(None), *given))
                draft.rename(artifact)
            except OSError as error:
                raise InputError(f"Cannot write {artifact}: {error.strerror}.") from None

    def _perplexity(self, artifact: Path | None) -> float:
        with local_extra():
            from askew.remedies.weights import perplexity
        if artifact:
            return perplexity(self._weights(artifact))
        if (known := self.audits.recall("perplexity")) is None:
            self.audits.remember("perplexity", known := perplexity(self._weights(None)))
        return float(known)

    def _weights(self, artifact: Path | None) -> Any:
        """Each step loads its own copy, so that a large model is never in memory twice."""
        from askew.models.local.loading import load

        spec = self.setup.model
        assert isinstance(spec, LocalSpec)
        if spec.weights and not artifact:
            return spec.weights
        gc.collect()
        options = self.setup.options.model_copy(update={"dtype": self._dtype})
        return load(str(artifact or spec.target), options)

    @property
    def _dtype(self) -> str:
        return str(self.fitting.results.meta["model"]["dtype"])
