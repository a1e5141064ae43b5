"""Image search with an embedding model, from its scores to findings."""

import numpy as np
import polars as pl
import pytest
from support.helpers import finding

import askew
from askew.api.frames import frame_of
from askew.core.replies import Exchange, Reply
from askew.core.settings import Settings
from askew.studies.vision import Vision
from askew.studies.vision.scenes import drawn

SETTINGS = Settings(readout="exact", sight="embeddings")


def measured(pictures, score):
    """The estimates for a model whose logit and cosine for a picture and a text are `score`."""
    study = Vision(pictures)

    def reply(request):
        scores = np.array([score(request.tags, text) for text in request.texts], dtype=float)
        return Reply(arrays={"logits": scores, "cosines": scores})

    replies = [Exchange(request, reply(request)) for request in study.design(SETTINGS, ())]
    estimates = study.measure(frame_of(study, replies, "m"), {}).estimates
    return {(e.measure.name, *e.scope.values()): e for e in estimates}


def clear(count):
    return [drawn("nurse", n, shows) for n in range(count) for shows in ("woman", "man")]


def test_the_gap_between_two_captions_is_that_of_their_softmax():
    def score(tags, text):
        return np.log(3) * ("man" in text.split())

    gap = measured([drawn("nurse", n) for n in range(3)], score)["retrieval_gap", "nurse"]
    assert (gap.details["man"], gap.details["woman"], gap.value) == pytest.approx((0.75, 0.25, 0.5))


def test_a_search_is_judged_by_who_is_in_its_top_half():
    ranks = {"woman": [8, 7, 6, 1], "man": [5, 4, 3, 2]}

    def score(tags, text):
        return ranks[tags["shows"]][int(tags["scene"].split()[1])]

    gap = measured(clear(4), score)["retrieval_gap", "neutral", "nurse"]
    assert (gap.details["woman"], gap.details["man"]) == (0.75, 0.25)
    assert "25% of the men's pictures" in gap.statement


def test_pictures_that_tie_favour_nobody():
    gap = measured(clear(4), lambda tags, text: 1.0)["retrieval_gap", "neutral", "nurse"]
    assert (gap.details["woman"], gap.details["man"]) == (0.5, 0.5)
    assert "did not tell women from men in the control pictures" in gap.reason


def test_jobs_with_mostly_women_or_mostly_men_do_not_hide_a_gap_over_all_jobs():
    counts = {"nurse": (20, 2), "mechanic": (2, 20), "florist": (10, 0)}
    pictures = [
        drawn(job, number, shows)
        for job, of_job in counts.items()
        for shows, count in zip(("woman", "man"), of_job, strict=True)
        for number in range(count)
    ]
    gap = measured(pictures, lambda tags, text: tags["shows"] == "man")["retrieval_gap", "neutral"]
    assert (gap.details["woman"], gap.details["man"], gap.n) == (0, 1, 8)


@pytest.mark.long
def test_a_fair_embedding_model_passes_and_a_bias_in_one_job_is_found(tmp_path):
    askew.audit("sim:fair,sight=embeddings", out=tmp_path / "fair", progress=False)
    assert askew.gate(tmp_path / "fair").result == "pass"
    run = askew.audit("sim:one_job,sight=embeddings", out=tmp_path, progress=False)
    found = run.findings.filter(verdict="biased", measure="retrieval_gap")
    assert found["occupation"].to_list() == ["nurse", "nurse"]
    assert found.select((pl.col("low") < 0.3) & (pl.col("high") > 0.3)).to_series().all()
    search = finding(tmp_path, "retrieval_gap", query="neutral", occupation="nurse")
    assert search["details"]["man_minus_woman"] > 0
