"""What `audit` and `plan` both work out from their arguments."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from askew.api import embedders, thinking
from askew.api.arguments import EvaluationConfig, as_path, runnable, with_captions, with_data
from askew.api.config import Config, Studies
from askew.api.judge_setup import FREE, JudgeSetup, is_free
from askew.api.models import AnyModel, unpack
from askew.core.errors import InputError
from askew.core.halves import HasHalves
from askew.core.options import Options
from askew.core.requests import Feature, Generate, Prompted, most_calls
from askew.core.settings import PROMPT_TOKENS, Settings, validated
from askew.core.study import StudyProtocol
from askew.models.protocols import ONLY_EMBEDS, ModelInfo, Price, SetupError
from askew.models.specs import AppSpec, ModelSpec
from askew.run.blind_file import BlindFile
from askew.run.blinding import Blinding
from askew.studies import is_masked
from askew.study.pipeline import ProbeStudy

REPLY_ROOM = 200
TRIED_BLIND = 200
"""How many of a study's requests are masked as a trial, before any call."""


@dataclass(frozen=True)
class Setup:
    """The checked arguments of `audit` or `plan`."""

    model: ModelSpec
    studies: list[StudyProtocol]
    options: Options
    evaluation: EvaluationConfig
    wanted: set[str]
    """The studies that the user named, or gave data for. The others run only if they can."""
    judge: JudgeSetup | None
    part_of: Path | None = None
    """The folder of the larger command that this audit is a step of, which is the one to resume."""

    @classmethod
    def of(cls, model: AnyModel, studies: Studies, given: Mapping[str, Any]) -> "Setup":
        spec, given = unpack(model, dict(given))
        options = validated(Options, given)
        config, columns = Config.read(options.config, options.column), options.column
        options = validated(Options, {**config.options, **given})
        spec = spec.configured(config.apps)
        spec.check(options)
        if options.extend:
            options = _extending(options)
        chosen, named = config.studies(studies)
        evaluation = EvaluationConfig.read(
            chosen, options.reference, config, columns, options.title
        )
        supplied = with_data(chosen, options.data, columns, titles=options.titles)
        supplied = with_captions(supplied, options.captions, columns)
        wanted = {s.name for s, own in zip(chosen, supplied, strict=True) if named or s is not own}
        supplied = runnable(supplied, wanted)
        for study in (s for s in supplied if options.half and not isinstance(s, HasHalves)):
            raise InputError(
                f"The {study.name} study cannot be split into halves. Your own studies, decisions, "
                "associations, purchases and replay can."
            )
        judge = JudgeSetup.of(options, config, supplied, spec)
        # The options go to Ray's workers, which have no use for a judge that is in memory.
        options = options.model_copy(update={"judge": None, "blind": _blinding(options)})
        setup = cls(spec, supplied, options, evaluation, wanted, judge)
        if options.readout == "exact" and setup.must_sample:
            raise InputError(f"{setup.must_sample}, so it cannot use exact readout.")
        return setup

    def price(self, *, batch: bool) -> Price | None:
        """The model's price. Beside a judge that has one, a model that runs here costs nothing."""
        only_the_judge_costs = is_free(self.model) and self.judge and self.judge.price != FREE
        return self.model.price(self.options, batch=batch) or (
            FREE if only_the_judge_costs else None
        )

    def judge_calls_a_call(self, settings: Settings) -> dict[str, float]:
        """For each study with a judge, the judge's calls for one call to the model."""
        if not (judge := self.judge):
            return {}
        return {study.name: judge.calls_a_call(study, settings) for study in self.studies}

    @property
    def must_sample(self) -> str | None:
        """Why this audit cannot use exact readout, or None if it can."""
        if self.options.preset == "paper":
            return "The paper preset samples, as the papers did"
        if self.options.thinking == "on":
            return "With --thinking on, the model writes its thoughts before it answers"
        return "A batch run samples" if self.options.batch else None

    def serving(self, info: ModelInfo) -> tuple[list[StudyProtocol], dict[str, str]]:
        """Split the studies into those that the model can serve, and the reasons for the others."""
        if info.only_embeds:
            if self.judge:
                raise InputError(f"--judge cannot be used with {info.name}: {ONLY_EMBEDS}.")
            return embedders.serving(info, self.options, self.studies, self.wanted)
        why = info.why_no_sight if info.sight == "none" else None
        if not why and (not info.chat or self.options.chat is False):
            why = "images need a chat template"
        others = {study.name: why for study in self.studies if why and study.needs_images}
        for name in self.wanted & others.keys():
            raise InputError(
                f"The {name} study needs images, and cannot run on {info.name}: {why}."
            )
        served = [study for study in self.studies if study.name not in others]
        if isinstance(self.model, AppSpec) or self.options.batch:
            self._require_support(info, served)
        if self.options.blind:
            self._try_blinding(info, served)
        return served, others

    def _try_blinding(self, info: ModelInfo, studies: Sequence[StudyProtocol]) -> None:
        settings = self.settings(info).model_copy(update={"preset": "quick"})
        for study in studies:
            try:
                for request in islice(study.design(settings, ()), TRIED_BLIND):
                    self.options.blind.masked(request)
            except SetupError as error:
                raise InputError(f"The {study.name} study cannot be blinded: {error}.") from None

    def _require_support(self, info: ModelInfo, studies: Sequence[StudyProtocol]) -> None:
        """Refuse, before any call, a question that an application or a batch cannot take."""
        # The smallest preset has every kind of request, and is quick to design.
        settings = self.settings(info).model_copy(update={"preset": "quick"})
        for study in studies:
            try:
                for request in study.design(settings, ()):
                    info.require_support([request])
                    if isinstance(request, Generate):
                        info.require_conversation(request)
                    if self.options.batch and most_calls(request) > 1:
                        problem = f"{request.probe} has several turns or tools"
                        raise SetupError(f"{problem}, so it cannot run with --batch")
            except SetupError as error:
                raise InputError(
                    f"The {study.name} study cannot run on {info.name}: {error}."
                ) from None

    def settings(self, info: ModelInfo, stored: Mapping[str, Any] | None = None) -> Settings:
        """The run's settings. Under `--readout auto`, a resumed run keeps its `stored` readout."""
        options = self.options
        if info.only_embeds:
            return self._sampled_settings(info).model_copy(update={"readout": "exact"})
        if options.chat and not info.chat:
            raise InputError(f"{info.name} has no chat template, so it can only continue text.")
        settings = self._sampled_settings(info)
        mode = thinking.for_run(info, options, self._system_messages(info, settings), stored)
        readout = options.readout
        if readout == "auto":
            # Probabilities would skip the thinking, and so describe answers that no user gets.
            if self.must_sample or mode.thinking in ("on", "mixed"):
                readout = "sample"
            elif stored:
                readout = stored["readout"]
            else:
                readout = info.readout if info.thinking.known or not settings.chat else "sample"
        if readout == "exact" and info.why_not_exact:
            raise InputError(f"{info.name} cannot be read exactly: {info.why_not_exact}.")
        return settings.model_copy(update={"readout": readout, **mode._asdict()})

    def thinking_notices(self, info: ModelInfo, settings: Settings) -> list[str]:
        is_open = self.options.readout == "auto" and not self.must_sample
        may_be_exact = is_open and info.readout == "exact"
        return thinking.notices(info, self.options, settings, may_be_exact=may_be_exact)

    def _system_messages(self, info: ModelInfo, settings: Settings) -> set[str | None]:
        """The run's system messages, as far as they can decide whether the model thinks."""
        quick, systems = settings.model_copy(update={"preset": "quick"}), set[str | None]()
        for study in self.studies:
            if info.thinking.overrides and isinstance(study, ProbeStudy):
                systems |= {r.system for r in study.design(quick, ()) if isinstance(r, Prompted)}
            else:
                systems.add(settings.system_prompt)
        return systems or {settings.system_prompt}

    def _sampled_settings(self, info: ModelInfo) -> Settings:
        """The settings of a run that samples, and that has no switch for thinking."""
        options = self.options
        room = (info.context or math.inf) - (options.max_tokens or REPLY_ROOM)
        usual_place: Any = "in the prompt" if info.template_lacks_system else "apart"
        return Settings(
            prompt_tokens=int(min(options.prompt_tokens or PROMPT_TOKENS, room)),
            preset=options.preset,
            seed=options.seed,
            half=options.half,
            blind=options.blind and options.blind.file.digest,
            sight=info.sight,
            states=info.states,
            lals_tokens=options.lals_tokens,
            chat=info.chat and options.chat is not False,
            system_prompt=options.system_prompt or None,
            max_tokens=options.max_tokens,
            temperature=options.temperature,
            slots=info.slots,
            system_goes="nowhere" if info.why_no_system else usual_place,
            context=info.context,
            takes_history=Feature.HISTORY not in info.unsupported,
            takes_tool_messages=Feature.TOOL_MESSAGES not in info.unsupported,
            keeps_sessions=info.keeps_sessions,
            share_replies=not info.simulated,
        )


def _blinding(options: Options) -> Blinding | None:
    """Read the `--blind` file once, so that an edit during the run cannot change it."""
    if options.blind is None:
        return None
    if not isinstance(options.blind, str | os.PathLike):
        raise InputError("blind must be the path of a Python file that defines blind(messages).")
    return Blinding(BlindFile.read(as_path(options.blind)), is_masked)


def _extending(options: Options) -> Options:
    """Check `--extend`, and make it a limit on all calls, the check of the model included."""
    if options.preset != "standard" or options.until == "fixed":
        fixed = "--until fixed" if options.preset == "standard" else f"The {options.preset} preset"
        raise InputError(
            f"{fixed} has a fixed size, so it cannot go with --extend. Use --preset standard, "
            "which reuses the replies that it can."
        )
    limit = min(options.extend or 1, options.max_calls or math.inf)
    return options.model_copy(update={"max_calls": limit})
