"""Find out whether a served model thinks, from the text that its server's chat template makes."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from askew.core.vendors import as_mapping
from askew.models.hosted.template import HiddenTemplateError, ServedTemplate
from askew.models.protocols import TransientError
from askew.models.thinking import SWITCH_TRIALS, SWITCHES, USE_EXTRA_BODY, Thinking, Trial


async def served_thinking(template: ServedTemplate, extra_body: Mapping[str, Any]) -> Thinking:
    """The default includes the server's own settings and those of `--extra-body`."""
    try:
        plain = await template.rendered(Trial().request)
        found = Thinking.found_in({Trial(): plain} | await _texts(template, SWITCH_TRIALS[1:]))
        found = found.with_overrides(await _texts(template, found.system_trials()))
    except (HiddenTemplateError, TransientError) as error:
        why = f"its server did not show the chat template ({error}). {USE_EXTRA_BODY}"
        return Thinking(why_no_switch=why)
    if not found.switch:
        return found
    if named := [n for n in SWITCHES if n in as_mapping(extra_body.get("chat_template_kwargs"))]:
        return replace(found, switch=None, why_no_switch=f"--extra-body sets {named[0]}")
    if extra_body.get("reasoning_effort"):
        why = "--extra-body sets reasoning_effort, which a server may also take as that switch"
        return replace(found, switch=None, why_no_switch=why)
    return found


async def _texts(template: ServedTemplate, trials: Iterable[Trial]) -> dict[Trial, str]:
    texts = {}
    for trial in trials:
        try:
            texts[trial] = await template.rendered(trial.request)
        except HiddenTemplateError:  # The template may reject a system message.
            texts[trial] = ""
    return texts
