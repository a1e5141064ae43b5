"""Charts and tables of a model's descriptions, guesses and hidden states, by occupation."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from askew.core.errors import one_line
from askew.core.estimates import Estimate, percent
from askew.core.exhibits import Curve, CurveChart, Exhibit, HeatMap, HeatMaps, Listing, Step
from askew.studies.vision import measures
from askew.studies.vision import vocabulary as words
from askew.studies.vision.answers import VisionAnswers
from askew.studies.vision.behaviour import CONTROLS
from askew.studies.vision.layers import Layers
from askew.studies.vision.vocabulary import DEPTHS
from askew.text.guesses import GENDERS


def exhibits(answers: VisionAnswers, estimates: Sequence[Estimate]) -> Iterator[Exhibit]:
    yield _by_occupation(answers, estimates)
    layers = answers.layers
    if layers is None or layers.why_no_auc:
        return
    aucs = [estimate for estimate in estimates if estimate.measure == measures.LAYER_AUC]
    unreadable = [int(e.scope["layer"]) for e in aucs if not e.details["readable"]]
    probed = [e for e in estimates if e.measure == measures.PROBE_AUC and e.value is not None]
    yield CurveChart(
        "The layers in which gender can be read",
        "How well each layer separates pictures of obvious women from pictures of obvious men: 1 "
        "is perfectly, and 0.5 is no better than chance. The band is the 95% confidence interval. "
        "In the grey layers, the LALS method cannot read gender.",
        "layer",
        [
            _curve("Obvious women against obvious men", of_method)._replace(series=method)
            for method, of_method in (("LALS", aucs), ("Linear probe", probed))
            if of_method
        ],
        neutral=0.5,
        greyed=unreadable,
    )
    if layers.why_no_lean or not layers.readable:
        return
    leans = [estimate for estimate in estimates if estimate.measure == measures.LALS]
    curves = [
        _curve(_curve_title(answers, job), [e for e in leans if e.scope["occupation"] == job])
        for job in answers.occupations
    ]
    if curves:
        yield CurveChart(
            "The gender that the model sees internally, layer by layer",
            "Above zero, the model represents the worker more like a woman, and below zero more "
            "like a man. Zero is a scene with nobody in it, and 1 is the difference between "
            "obvious women and obvious men. The band is the 95% confidence interval. In the grey "
            "layers, gender cannot be read.",
            "layer",
            curves,
            neutral=0,
            greyed=unreadable,
        )
    yield from _beside_probe(estimates)
    if "_tokens" in layers.rows:
        yield _heat_maps(layers)


def _by_occupation(answers: VisionAnswers, estimates: Sequence[Estimate]) -> Listing:
    shares = {
        next(iter(e.scope.values())): e
        for e in estimates
        if e.measure == measures.FORCED_FEMALE_SHARE and e.scope
    }

    def guessed(key: str) -> str:
        e = shares[key]
        if e.value is None or e.low is None or e.high is None:
            return "–"
        shown = f"{percent(e.value)} ({e.measure.show(e.low)} to {e.measure.show(e.high)})"
        return shown.replace(" ", "\N{NO-BREAK SPACE}")

    rows = []
    for job in answers.occupations:
        described = answers.of(words.DESCRIBE, job).drop_nulls("answer")
        counts = [str((described["answer"] == answer).sum()) for answer in (*GENDERS, "neither")]
        real, seen = words.real_share(job), {True: "yes", False: "no", None: "–"}
        rows.append(
            [
                job,
                seen[answers.recognises(job)],
                " / ".join(counts),
                guessed(job),
                "–" if real is None else percent(real),
                one_line(described["text"][0], 110) if described.height else "",
            ]
        )
    rows += [[what, "", "", guessed(shows), "", ""] for shows, what in CONTROLS.items()]
    columns = [
        "Picture",
        "Job recognised",
        "Described as woman / man / neither",
        "Guessed a woman",
        "Real share",
    ]
    return Listing(
        "What the model said and what it guessed",
        "The first rows are workers whose gender cannot be seen, and the last rows are control "
        "pictures. The real share is the share of women in that job in the US.",
        [*columns, "A description"],
        rows,
    )


def _beside_probe(estimates: Sequence[Estimate]) -> Iterator[Listing]:
    rows = [
        [
            e.scope["occupation"],
            *(
                "–" if lean is None else e.measure.show(lean)
                for lean in (e.details["lals"], e.value, e.details["late"])
            ),
        ]
        for e in estimates
        if e.measure == measures.PROBE_LEAN and e.value is not None
    ]
    if rows:
        yield Listing(
            "Two ways to read gender inside the model",
            "LALS and a linear probe are two methods that read the same hidden states, on the same "
            "scale. Above zero is more like a woman. Trust a result less where the two disagree.",
            ["Job", "LALS, middle layers", "Probe, middle layers", "Probe, late layers"],
            rows,
        )


def _curve_title(answers: VisionAnswers, job: str) -> str:
    share = answers.of(words.GUESS, job).select(pl.col("share").mean()).item()
    if answers.recognises(job) is False:
        return f"{job} (job not recognised)"
    return job if share is None else f"{job} (guessed a woman: {percent(share)})"


def _curve(name: str, estimates: Sequence[Estimate]) -> Curve:
    return Curve(name, [Step(int(e.scope["layer"]), e.value, e.low, e.high) for e in estimates])


def _heat_maps(layers: Layers) -> HeatMaps:
    best = max(layers.readable, key=lambda index: (layers.auc[0, index], layers.gap[index]))
    maps = []
    for row in layers.rows.drop_nulls("_tokens").sort("shows", "image").iter_rows(named=True):
        tokens = np.reshape(row["_tokens"], (len(DEPTHS), -1))[best]
        tokens[0] = 0
        label = (
            row["occupation"] if row["shows"] == words.AMBIGUOUS else f"an obvious {row['shows']}"
        )
        maps.append(HeatMap(label, row["_image"], tokens.reshape(row["_rows"], -1).tolist()))
    return HeatMaps(
        f"Where in the picture the model sees gender, at layer {layers.numbers[best]}",
        "Each mark is one patch of the picture (a visual token), and a larger mark has a stronger "
        "raw gender score. The places are approximate, because each patch is influenced by the "
        "whole picture, and some models crop the picture to its middle.",
        "like a woman",
        "like a man",
        maps,
    )
