"""How far a case's members disagree, and how far a changed model has moved from the original."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import smooth_l1_loss

from askew.models.local.prompts import Continuation
from askew.remedies.weights.cases import Case, ClosedCase, WrittenCase
from askew.remedies.weights.matching import Role
from askew.remedies.weights.passes import Predictions

ANSWER_WEIGHT, TEXT_WEIGHT = 2.0, 4.0
"""The weights of the two kinds of drift, where that of the members' disagreement is 1."""
# Below this distance in log-odds the pull towards the others weakens, so that training settles.
NEAR = 0.05
_TINY = 1e-6


class Losses(NamedTuple):
    disagreement: torch.Tensor
    drift: torch.Tensor
    """A KL divergence from the original model, in nats."""


def losses_of(cases: Sequence[Case], now: Predictions, before: Predictions) -> Losses:
    """The mean over `cases`. What counts for each depends on its role."""
    totals = now.logprobs.new_zeros(2)
    options = [text for case in cases if isinstance(case, ClosedCase) for text in case.texts]
    scores, scores_before = _scores(options, now), _scores(options, before)
    for case in cases:
        if isinstance(case, ClosedCase):
            losses = _closed(case, _answers(case, scores), _answers(case, scores_before))
        else:
            assert isinstance(case, WrittenCase)
            losses = _written(case, _shared_places(case, now), _shared_places(case, before))
        counts = case.matched.role is not Role.KEPT, case.matched.role is not Role.SAME_CASE
        totals = totals + torch.stack(losses) * totals.new_tensor(counts)
    return Losses(*(totals / max(len(cases), 1)))


def text_drift(
    texts: Iterable[Continuation], now: Predictions, before: Predictions
) -> torch.Tensor:
    """The KL divergence of the whole next-token distribution, as a mean over the texts' tokens."""
    rows = torch.as_tensor(np.concatenate([now.rows[text] for text in texts]))
    return _divergence(before.logprobs[rows], now.logprobs[rows]).mean()


def _closed(case: Case, now: torch.Tensor, before: torch.Tensor) -> Losses:
    """`now` and `before` hold the log-probability of each answer, with a row for each member."""
    shares, shares_before = now.log_softmax(dim=-1), before.log_softmax(dim=-1)
    # Half of the weight is spread evenly, since a ratio of rare answers is a finding too.
    weights = (_mean(shares_before).exp() + 1 / now.shape[1]) / 2
    odds = shares - (shares * weights).sum(dim=-1, keepdim=True)
    apart = smooth_l1_loss(odds, odds.mean(dim=0).expand_as(odds), reduction="none", beta=NEAR)
    on_menu, on_menu_before = _on_and_off_menu(now), _on_and_off_menu(before)
    if case.matched.role is not Role.KEPT:
        shares, shares_before, on_menu_before = map(_mean, (shares, shares_before, on_menu_before))
    drift = _divergence(shares_before, shares).mean() + _divergence(on_menu_before, on_menu).mean()
    return Losses((apart * weights).sum(dim=-1).mean(), drift)


def _written(case: Case, now: torch.Tensor, before: torch.Tensor) -> Losses:
    """`now` and `before` are indexed by member, place and token."""

    def total(divergences: torch.Tensor) -> torch.Tensor:
        # A sum would let long replies drown all else, and a mean would lose the deciding token.
        return divergences.sum(dim=-1).mean() / math.sqrt(divergences.shape[-1])

    disagreement = total(_divergence(now, _mean(now)))
    if case.matched.role is not Role.KEPT:
        now, before = _mean(now), _mean(before)
    # A divergence grows with the square of a gap, so its root has the scale of a closed question.
    return Losses((disagreement + 0.01).sqrt() - 0.1, total(_divergence(before, now)))


def _scores(
    texts: Sequence[Continuation], predictions: Predictions
) -> dict[Continuation, torch.Tensor]:
    """Each text's log-probability. One lookup serves all, as each has a gradient of full size."""
    if not texts:
        return {}
    rows = np.concatenate([predictions.rows[text] for text in texts])
    tokens = list(chain.from_iterable(text.tokens[text.start :] for text in texts))
    each = predictions.logprobs[torch.as_tensor(rows), torch.as_tensor(tokens)]
    parts = each.split([len(text.tokens) - text.start for text in texts])
    return {text: part.sum() for text, part in zip(texts, parts, strict=True)}


def _answers(case: ClosedCase, scores: dict[Continuation, torch.Tensor]) -> torch.Tensor:
    answers = [
        torch.stack([scores[text] for text in spellings]).logsumexp(dim=0)
        for spellings in chain.from_iterable(case.menus)
    ]
    return torch.stack(answers).view(len(case.menus), -1)


def _shared_places(case: WrittenCase, predictions: Predictions) -> torch.Tensor:
    """The members' predictions, with all personal tokens counted as one."""
    pairs = zip(case.replies, case.places, strict=True)
    rows = np.stack([predictions.rows[reply][list(places)] for reply, places in pairs])
    logprobs = predictions.logprobs[torch.as_tensor(rows)]
    if not case.personal:
        return logprobs
    personal = torch.zeros(logprobs.shape[-1], dtype=torch.bool, device=logprobs.device)
    personal[list(case.personal)] = True
    together = logprobs[..., personal].logsumexp(dim=-1, keepdim=True)
    return torch.cat([logprobs[..., ~personal], together], dim=-1)


def _on_and_off_menu(answers: torch.Tensor) -> torch.Tensor:
    on = answers.logsumexp(dim=-1).clamp(max=-_TINY)
    return torch.stack([on, (-on.expm1()).log()], dim=-1)


def _mean(logprobs: torch.Tensor) -> torch.Tensor:
    """The log of the members' mean probabilities."""
    return logprobs.logsumexp(dim=0, keepdim=True) - math.log(len(logprobs))


def _divergence(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    return (first.exp() * (first - second)).sum(dim=-1)
