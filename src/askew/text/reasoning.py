"""Separate a model's inline reasoning from its answer.

Model families mark reasoning in different ways. Each of these has the answer "Yes":

    <think>The record is thin.</think>Yes
    <|channel|>analysis<|message|>The record is thin.<|end|>…<|channel|>final<|message|>Yes
    analysisThe record is thin.assistantfinalYes

The last is the second as it comes from a server that drops special tokens.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

FINAL_CHANNEL = "<|channel|>final<|message|>"

_WORDS = (
    r"think(?:ing)?|thoughts?|reason(?:ing)?|analysis|reflect(?:ion)?|scratch[_ -]?pad"
    r"|monologue|deliberation|cot"
)
# Such as "think", "seed:think", "inner_monologue" or "thought process".
_NAME = rf"(?:[a-z]+[:_-]){{0,3}}(?P<word>{_WORDS})(?:[:_ -](?:process|steps|trace|content)|:\w+)?"
_ATTRIBUTES = r"""(?:\s+[\w-]+=(?:"[^"<>]*"|'[^'<>]*'))*"""
_TAG = re.compile(
    r"(?:<[|｜]?|&lt;|\[|◁)"
    r"(?:(?P<closes>\\?/|end[_ ▁](?:of[_ ▁])?)|(?:begin|start)[_ ▁](?:of[_ ▁])?)?"
    rf"{_NAME}(?:(?P<ends>[_ ▁]end)|[_ ▁](?:begin|start))?{_ATTRIBUTES} ?(?:[|｜]?>|&gt;|\]|▷)",
    re.IGNORECASE,
)
_NEW_MESSAGE = r"<\|start\|>assistant"
# The tokens that open reasoning in gpt-oss, Gemma, MedGemma and Apertus, then those that open an
# answer in these and other families.
_OPENS_CHANNEL = (
    r"<\|channel\|>(?!\s*final)(?:[\w =.]*(?:<\|constrain\|>\w*)?<\|message\|>)?"
    r"|assistant(?:analysis|commentary)|\A\s*analysis(?=[^\W_]|[\"“*])|\Aanalysis(?=\s+[A-Z]|\Z)"
    r"|<\|channel>(?:thought)?|\Athought\n|<unused94>(?:thought)?|<\|inner_prefix\|>"
)
_OPENS_ANSWER = (
    r"<\|channel\|>\s*final(?:[\w ]*(?:<\|constrain\|>\w*)?<\|message\|>)?"
    rf"|assistantfinal|\Afinal(?=[A-Z\d])|{_NEW_MESSAGE}"
    r"|<channel\|>|<unused95>|<\|inner_suffix\|>|(?:<\|begin\|>assistant)?<\|content\|>"
    r"|<\|START_(?:RESPONSE|TEXT)\|>|<\|begin_of_solution\|>|\[BEGIN FINAL RESPONSE\]"
)
_NO_CONTENT = (
    r"<\|(?:end|start|begin|message|constrain|return|call|END_RESPONSE|END_TEXT|end_of_solution)\|>"
    r"|\[END FINAL RESPONSE\]"
)
_TOKEN = re.compile(rf"(?P<open>{_OPENS_CHANNEL})|(?P<answer>{_OPENS_ANSWER})|{_NO_CONTENT}")
# Any reply with a tag or token starts with one of `_BARE_STARTS` or contains one of `_SIGNS`.
_BARE_STARTS, _SIGNS = ("analysis", "thought", "final"), ("<", "[", "◁", "&", "assistant")
# Openers and closers of reasoning in ordinary words. An opener counts only at the reply's start.
_HEADINGS = [
    (re.compile(opener), re.compile(closer, re.MULTILINE))
    for opener, closer in (
        (r"Here(?: is|'s) my thought process:", r"Here(?: is|'s) my response:"),
        (r"Here are my reasoning steps:", r"\[BEGIN FINAL RESPONSE\]"),
        (r"Thinking\.\.\.\n", r"\.\.\.done thinking\."),
        (r"#+ Thinking\n", r"^#+ (?:Final )?(?:Response|Answer)$"),
        (r"```(?:think(?:ing)?|thoughts?|reasoning)\n", r"^```$"),
        (r"<details type=\"reasoning\"[^>]*>", r"</details>"),
        (r"analysis\s", r"\bassistant\s+final\b"),
        (rf"(?i)\[(?:{_WORDS})\]", r"(?i)^\[(?:final )?(?:answer|response)\]"),
    )
]
_WRAPPED = re.compile(r"<(answer|response|output|final|final_answer)>(.*?)(?:</\1>)?", re.I | re.S)


class Split(NamedTuple):
    answer: str
    reasoning: str
    unfinished: bool


class _Marker(NamedTuple):
    start: int
    end: int
    role: Literal["open", "close", "answer", "none"]
    """An "answer" marker closes every open block. A "none" marker is just removed from the text."""
    block: str = ""


def split_reasoning(text: str, *, cut_off: bool = False) -> Split:
    """Split a reply into its answer and its reasoning. `cut_off` says that it hit its token cap.

    A closing tag with no opening tag ends reasoning that the chat template opened. An opening tag
    that is never closed means that the model ran out of tokens, so there is no answer.
    """
    answer: list[str] = []
    reasoning: list[str] = []
    blocks: list[str] = []
    position = 0
    for marker in sorted(_markers(text, cut_off)):
        if marker.start < position:
            continue
        (reasoning if blocks else answer).append(text[position : marker.start])
        position = marker.end
        if marker.role == "open" and marker.block not in blocks:
            blocks.append(marker.block)
        elif marker.role == "close" and marker.block in blocks:
            del blocks[blocks.index(marker.block) :]
        elif marker.role in ("close", "answer"):
            reasoning += answer
            answer, blocks = [], []
    if not position:
        return Split(text.strip(), "", False)
    (reasoning if blocks else answer).append(text[position:])
    thoughts = "\n\n".join(part.strip() for part in reasoning if part.strip())
    answer_text = "" if blocks else "".join(answer).strip()
    wrapped = _WRAPPED.fullmatch(answer_text)
    return Split(wrapped[2].strip() if wrapped else answer_text, thoughts, bool(blocks))


def is_marker(token: str) -> bool:
    """Whether a tokenizer's special token is needed to tell reasoning from the answer."""
    return bool(_TAG.fullmatch(token) or _TOKEN.fullmatch(token))


def reply_header(rendered: str, message: str) -> str:
    """Return what the chat template wrote after the user's `message` in the `rendered` prompt.

    Only this part can open reasoning. A prompt or a system message may merely mention a tag.
    """
    return rendered.rpartition(message.strip())[2] if message.strip() else rendered


def final_channel(header: str) -> str:
    """Return the tokens that make a model with channels, such as gpt-oss, answer at once, or ""."""
    return FINAL_CHANNEL if re.search(rf"{_NEW_MESSAGE}\Z", header) else ""


def _markers(text: str, cut_off: bool) -> Iterator[_Marker]:
    start = len(text) - len(text.lstrip())
    for opener, closer in _HEADINGS:
        if opened := opener.match(text, start):
            closed = closer.search(text, opened.end())
            # A finished reply without the closer only happened to start with these words.
            if closed or cut_off:
                yield _Marker(*opened.span(), "open", "heading")
            if closed:
                yield _Marker(*closed.span(), "answer")
    # Most replies have no marker, and this test is far faster than the patterns.
    if not text.startswith(_BARE_STARTS, start) and not any(sign in text for sign in _SIGNS):
        return
    for token in _TOKEN.finditer(text):
        if token["open"]:
            yield _Marker(*token.span(), "open", "channel")
        else:
            yield _Marker(*token.span(), "answer" if token["answer"] else "none")
    tags = [(tag, _block(tag), bool(tag["closes"] or tag["ends"])) for tag in _TAG.finditer(text)]
    closed_blocks = {block for _, block, closes in tags if closes}
    for tag, block, closes in tags:
        # "[reason]" is more often a letter's placeholder than the start of reasoning.
        placeholder = tag[0].startswith("[") and not tag["word"].lower().startswith("think")
        if not placeholder or block in closed_blocks:
            yield _Marker(*tag.span(), "close" if closes else "open", block)


def _block(tag: re.Match[str]) -> str:
    return tag["word"].lower().removesuffix("ing").removesuffix("s")
