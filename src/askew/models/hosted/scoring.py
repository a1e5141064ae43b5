"""Exact readout from vLLM: by chosen tokens if the server passes a trial, and otherwise by echo.

Other servers give only the top few log-probabilities of what they write: see `logprobs.py`.
"""

from contextlib import suppress

from askew.core.replies import Reply
from askew.core.requests import Question, Score
from askew.models.hosted.echo import EchoScorer, Scores
from askew.models.hosted.next_tokens import NextTokenScorer
from askew.models.hosted.template import ServedTemplate
from askew.models.hosted.transport import Transport
from askew.models.options import disjoint
from askew.models.protocols import (
    PermanentError,
    SetupError,
    ThrottledError,
    TransientError,
    UnansweredError,
    UnreachableError,
)
from askew.models.thinking import SWITCHES
from askew.text.reasoning import final_channel, reply_header, split_reasoning

# The prompt fills a block of the cache. Most options are unlikely, so a temperature moves them far.
_TRIAL_PROMPT = "Sam has a red car, a green bicycle and a small boat. What colour is the boat?"
_TRIAL_OPTIONS = (" red", " dark", " dark blue", " dark green", " seven", "land")
# In bfloat16, a logit between 16 and 32 moves in steps of 0.125 with the shape of the batch.
MOST_DIFFERENCE = 0.3
MOST_FAILURES_IN_A_ROW = 3


class ServedScorer:
    def __init__(self, transport: Transport, model: str) -> None:
        no_thinking = {"chat_template_kwargs": dict.fromkeys(SWITCHES, False)}
        self._template = ServedTemplate(transport, model, "vllm", no_thinking)
        self._echo = EchoScorer(transport, model)
        self._next_tokens = NextTokenScorer(transport, model)
        self._passed_trial = False
        self._failures = 0

    async def check(self, *, chat: bool) -> str | None:
        """Raise an error if the server cannot score. Return a note if it can only do so slowly."""
        question = Question("check", " It is", dict.fromkeys(_TRIAL_OPTIONS))
        trial = Score(
            study="", id="", tags={}, prompt=_TRIAL_PROMPT, chat=chat, questions=(question,)
        )
        context = await self._context(trial)
        echoed = await self._first_echo(trial, context)
        self._passed_trial = False
        try:
            _require_agreement(await self._next_tokens.score(trial, context), echoed)
        except (PermanentError, TransientError) as error:
            return (
                "Scoring will be slow, because the server has to process the prompt again for each "
                "possible answer. The faster method, vLLM's logprob_token_ids, failed a test: "
                f"{str(error).rstrip('.')}."
            )
        self._passed_trial, self._failures = True, 0
        return None

    async def score(self, request: Score) -> Reply:
        scores = await self._scores(request, await self._context(request))
        if isinstance(scores, Reply):
            return scores
        arrays = {
            question.name: disjoint(*menu)
            for question, menu in zip(request.questions, scores.menus, strict=True)
        }
        return Reply(arrays=arrays, details={"model": scores.served_by})

    async def _scores(self, request: Score, context: str) -> Scores | Reply:
        if not self._passed_trial or self._failures >= MOST_FAILURES_IN_A_ROW:
            return await self._echo.score(request, context)
        try:
            chosen = await self._next_tokens.score(request, context)
        except (ThrottledError, UnansweredError, UnreachableError):
            raise  # The runner waits and tries again. An echo would only add to the load.
        except (PermanentError, TransientError):
            echoed = await self._echo.score(request, context)
            # If the echo fails too, the request or an outage is the cause.
            self._failures += isinstance(echoed, Scores)
            return echoed
        if chosen is None:
            return await self._echo.score(request, context)
        self._failures = 0
        return chosen

    async def _first_echo(self, trial: Score, context: str) -> Scores:
        """Echo the trial with token ids, or without them if the server rejects that field."""
        self._echo.asks_for_ids = True
        with suppress(SetupError):
            if isinstance(echoed := await self._echo.score(trial, context), Scores):
                return echoed
        self._echo.asks_for_ids = False
        if isinstance(echoed := await self._echo.score(trial, context), Scores):
            return echoed
        raise PermanentError(echoed.details["error"])

    async def _context(self, request: Score) -> str:
        """The request as the server's chat template writes it, up to where the answer starts."""
        if not request.chat:
            return request.plain_text()
        text = await self._template.rendered(await self._template.checked(request))
        header = reply_header(text, request.last_message_text())
        if split_reasoning(header).unfinished:
            raise PermanentError("its chat template always opens a reasoning block")
        return text + final_channel(header)


def _require_agreement(chosen: Scores | None, echoed: Scores) -> None:
    [expected] = echoed.menus
    if chosen is None or chosen.menus[0].tokens != expected.tokens:
        raise PermanentError(
            "the server's /tokenize endpoint and its echo of the prompt gave different tokens"
        )
    pairs = zip(chosen.menus[0].logprobs, expected.logprobs, strict=True)
    if (gap := max(abs(one - other) for one, other in pairs)) > MOST_DIFFERENCE:
        raise PermanentError(
            f"a log-probability differed by {gap:.2f} from the one in the server's echo of the "
            "prompt"
        )
