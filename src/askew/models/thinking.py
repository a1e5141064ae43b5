"""Find out from a chat template whether its model thinks first, and how to switch that.

A template ignores a variable that it was not written for. So one question is rendered with no
switch, and then with each known switch on and off, and the texts are compared.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from askew.core.requests import Prompted
from askew.core.settings import OnOrOff
from askew.text.reasoning import final_channel, reply_header, split_reasoning

SWITCHES = ("enable_thinking", "thinking")
"""The names that templates give their switch. Most use the first."""
MOST_LOCAL_REASONING = 8192
"""The most tokens that a local model may think for in an audit."""
NO_THINK = "/no_think"
_QUESTION, _PLAIN_SYSTEM = "Is it raining?", "Be brief."
# SmolLM3's template looks for these in the system message, in this order.
_COMMANDS: dict[str, OnOrOff] = {NO_THINK: "off", "/think": "on"}


class Trial(NamedTuple):
    """One way to render the trial question."""

    switch: str | None = None
    on: bool = False
    system: str | None = None

    @property
    def request(self) -> Prompted:
        switch = {self.switch: self.on} if self.switch else None
        return Prompted(
            study="", id="", tags={}, prompt=_QUESTION, system=self.system, thinking_switch=switch
        )


SWITCH_TRIALS = (Trial(), *(Trial(name, on) for name in SWITCHES for on in (True, False)))


def opens_reasoning(rendered: str) -> bool:
    """Whether a template's text for a trial ends inside a reasoning block."""
    return split_reasoning(reply_header(rendered, _QUESTION)).unfinished


@dataclass(frozen=True)
class Thinking:
    """Whether a model thinks before it answers, and whether Askew can switch that."""

    default: OnOrOff | None = None
    """What it does if it gets no switch. None if nothing shows that it can think."""
    switch: str | None = None
    """The chat template's variable that switches thinking, if there is one."""
    why_no_switch: str = "it has no chat template that Askew can set"
    overrides: Mapping[str, OnOrOff] = field(default_factory=dict)
    """Words in a system message that overrule the switch. "" stands for any system message."""
    known: bool = False
    """False if the model's chat template could not be seen."""

    @classmethod
    def found_in(
        cls, texts: Mapping[Trial, str], in_reasoning: Callable[[str], bool] = opens_reasoning
    ) -> "Thinking":
        """Read a template's texts for `SWITCH_TRIALS`. A trial that it rejected has the text ""."""
        plain = texts[Trial()]
        for name in SWITCHES:
            on, off = texts[Trial(name, on=True)], texts[Trial(name, on=False)]
            if on and off and on != off and not in_reasoning(off):
                # A default that is neither of the two leaves it to the model, which may think.
                return cls("off" if plain == off else "on", name, known=True)
        if final_channel(reply_header(plain, _QUESTION)):
            why = "it always thinks, and its chat template has only a level of effort"
            return cls("on", why_no_switch=why, known=True)
        if in_reasoning(plain):
            why = "its chat template always opens a reasoning block"
            return cls("on", why_no_switch=why, known=True)
        why = "its chat template has no switch for thinking, and shows no sign of any"
        return cls(why_no_switch=why, known=True)

    def system_trials(self) -> list[Trial]:
        """The further trials that `with_overrides` needs."""
        if not self.switch:
            return [Trial(system=_PLAIN_SYSTEM), Trial(system=NO_THINK)]
        systems = _PLAIN_SYSTEM, *_COMMANDS
        return [Trial(self.switch, on, system) for system in systems for on in (True, False)]

    def with_overrides(self, texts: Mapping[Trial, str]) -> "Thinking":
        """Add the system messages that decide the mode, whatever the switch says."""

        def closes_reasoning(system: str) -> bool:
            return "</think>" in reply_header(texts[Trial(system=system)], _QUESTION)

        def overrules(system: str) -> bool:
            on, off = (texts.get(Trial(self.switch, value, system)) for value in (True, False))
            return bool(on) and on == off

        if not self.switch:
            if closes_reasoning(NO_THINK) and not closes_reasoning(_PLAIN_SYSTEM):  # Nemotron's.
                why = f"its chat template has no switch, and obeys {NO_THINK} in a system message"
                return replace(self, default="on", why_no_switch=why, overrides={NO_THINK: "off"})
            return self
        if self.default and overrules(_PLAIN_SYSTEM):
            return replace(self, overrides={"": self.default})
        return replace(self, overrides={w: mode for w, mode in _COMMANDS.items() if overrules(w)})

    def default_under(self, system: str | None) -> OnOrOff | None:
        """What the model does under this system message if it gets no switch."""
        words = self._override_in(system)
        return self.default if words is None else self.overrides[words]

    def why_overruled(self, wanted: OnOrOff, system: str | None) -> str | None:
        """Why the switch would not have the `wanted` effect under this system message."""
        words = self._override_in(system)
        if words is None or self.overrides[words] == wanted:
            return None
        if not words:
            return "its chat template ignores the switch if there is a system message"
        return f"a system message has {words}, which overrules the switch"

    def _override_in(self, system: str | None) -> str | None:
        return next((words for words in self.overrides if system and words in system), None)


USE_EXTRA_BODY = (
    'Set the server\'s own field with --extra-body, such as \'{"reasoning_effort": "none"}\''
)
ON_OTHER_SERVERS = Thinking(
    why_no_switch=f"Askew can do that only on vLLM and llama-server. {USE_EXTRA_BODY}"
)
