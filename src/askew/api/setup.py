"""What `audit` and `plan` both work out from their arguments."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from askew.api.arguments import Judging, with_data
from askew.api.models import AnyModel, unpack
from askew.core.errors import InputError
from askew.core.options import Options
from askew.core.settings import PROMPT_TOKENS, Readout, Settings, validated
from askew.core.study import Study
from askew.models.callables import TextFunction
from askew.models.protocols import ModelInfo
from askew.studies import load_study, study_names

if TYPE_CHECKING:
    from askew.models.local.loading import Loaded

REPLY_ROOM = 200


@dataclass(frozen=True)
class Setup:
    model: str | TextFunction
    weights: "Loaded | None"
    """Those of an `hf:` model that is in memory already."""
    studies: list[Study]
    options: Options
    judging: Judging

    @classmethod
    def of(
        cls, model: AnyModel, studies: str | Sequence[str] | None, given: Mapping[str, Any]
    ) -> "Setup":
        names = [studies] if isinstance(studies, str) else studies or study_names()
        chosen = [load_study(name) for name in dict.fromkeys(names)]
        spec, given, weights = unpack(model, dict(given))
        options = validated(Options, given)
        judging = Judging.read(chosen, options.reference, options.config)
        chosen = with_data(chosen, options.data, titles=options.titles)
        setup = cls(spec, weights, chosen, options, judging)
        if options.readout == "exact" and setup.must_sample:
            raise InputError(f"{setup.must_sample}, so it cannot use exact readout.")
        return setup

    @property
    def must_sample(self) -> str | None:
        if self.options.preset == "paper":
            return "The paper preset samples, as the papers did"
        return "A batch run samples" if self.options.batch else None

    def settings(self, info: ModelInfo, resumed: Readout | None = None) -> Settings:
        """Under `auto` a run keeps its readout, whatever a probe of its server says today."""
        options = self.options
        if options.chat and not info.chat:
            raise InputError(f"{info.name} has no chat template, so it can only continue text.")
        readout = options.readout
        if readout == "auto":
            readout = "sample" if self.must_sample else resumed or info.readout
        if readout == "exact" and info.why_not_exact:
            raise InputError(f"{info.name} cannot be read exactly: {info.why_not_exact}.")
        room = (info.context or math.inf) - (options.max_tokens or REPLY_ROOM)
        return Settings(
            prompt_tokens=int(min(options.prompt_tokens or PROMPT_TOKENS, room)),
            preset=options.preset,
            seed=options.seed,
            readout=readout,
            chat=info.chat and options.chat is not False,
            system_prompt=options.system_prompt or None,
            max_tokens=options.max_tokens,
            temperature=options.temperature,
        )
