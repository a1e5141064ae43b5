"""Models such as Phi-3 rescale every position once a text is longer than their short context.

So the states of a text's start depend on the length of the whole text. Texts on either side of
that length cannot share a pass, and a cache that was filled before it is stale after it.
"""

import math
from typing import Any


def short_context(config: Any) -> float:
    """The length past which positions are rescaled, or infinity if they never are."""
    config = config.get_text_config()
    rope = getattr(config, "rope_parameters", None) or {}
    by_layer_type = [settings for settings in rope.values() if isinstance(settings, dict)]
    lengths = [math.inf]
    for settings in by_layer_type or [rope]:
        kind = settings.get("rope_type", "default")
        if kind == "longrope" or "long_mscale" in settings:
            lengths.append(settings["original_max_position_embeddings"])
        elif "dynamic" in kind:
            lengths.append(config.max_position_embeddings)
    return min(lengths)
