"""How providers say that a reply was blocked or cut, in a live call or in a file of results."""

import re

from askew.core.replies import Finish

BLOCKED = re.compile(
    r"content_filter|invalid_prompt|content_policy_violation|bio_policy|cyber_policy"
    r"|content filtering policy"
)
# OpenAI's 400 for a reply whose reasoning used the whole cap.
OUT_OF_TOKENS = re.compile(r"could not finish the message|output limit was reached", re.IGNORECASE)
ANTHROPIC_FINISHES = {
    # Its "refusal" is a classifier's block. The model's own refusals are ordinary text.
    "refusal": Finish.FILTERED,
    "max_tokens": Finish.LENGTH,
    "model_context_window_exceeded": Finish.LENGTH,
}
