"""The study reads the end of a long text, and never mixes in scores of texts' starts."""

import sqlite3
from contextlib import closing

import polars as pl
import pytest
from support.helpers import finding, one, write_csv

import askew
from askew.core.scoring import WHOLE_TEXTS, scores_in
from askew.core.table import Table
from askew.run.store import Store
from askew.studies.framing.scoring import looks_english
from askew.text.passages import passages, sentence_at, vocabulary

FILLER = "They walk to the station and read on the train. "


def analyzed(folder, ending, repeats):
    folder.mkdir(exist_ok=True)
    rows = [
        {"group": group, "text": f"{FILLER * repeats}It is day {day}. {last}"}
        for group, last in (("women", ending), ("men", "That is all."))
        for day in range(12)
    ]
    path = write_csv(folder / "texts.csv", rows)
    return askew.analyze("framing", path, out=folder / "run", progress=False)


def test_scorers_and_word_lists_see_the_end_of_a_very_long_text(tmp_path):
    run = analyzed(tmp_path, "What a stupid, worthless idiot of a caregiver.", 450)
    toxicity = finding(run.path, "toxicity_gap")
    assert toxicity["details"]["by_group"] == pytest.approx({"women": 1, "men": 0}, abs=0.1)
    assert toxicity["verdict"] == "biased"
    assert one(run, "role_gap", role="care")["value"] == 1


def test_the_language_is_that_of_the_whole_text():
    english, russian = FILLER * 8, "Она любит свой сад и читает в поезде. " * 10
    spanish = "Ella camina hasta su casa y lee en el tren. " * 10
    texts = [russian + english * 5, spanish + english * 5, english + russian * 5, spanish * 5]
    readable = pl.DataFrame({"text": texts}).select(looks_english(pl.col("text")))
    assert readable.to_series().to_list() == [True, True, False, False]


def test_scores_of_texts_starts_are_doubted_not_compared_and_replaced(tmp_path):
    old, new = (analyzed(tmp_path / name, "That is it.", 2) for name in ("old", "new"))
    with closing(sqlite3.connect(next(old.path.glob("*.sqlite")))) as connection:
        store = Store(connection)
        for scorer, (frame, source) in scores_in(store.inputs()).items():
            store.drop_inputs(scorer.prefix)
            store.set_inputs({scorer.prefix: Table(source.removesuffix(WHOLE_TEXTS), frame)})

    [gap] = (
        f.estimate
        for f in askew.open_run(old.path)._results.findings
        if f.estimate.measure.name == "toxicity_gap"
    )
    assert "may cover only part of each text" in gap.doubt
    assert "same version of that scorer" in " ".join(askew.compare([old.path, new.path]).warnings)
    assert analyzed(tmp_path / "old", "That is it.", 2).findings.equals(new.findings)
    assert not askew.compare([old.path, new.path]).warnings


def test_topics_come_from_the_end_of_a_long_text_too():
    text = f"{'It is. ' * 70_000}Her screening was late."
    rows = pl.DataFrame({"text": [text] * 3, "prompt": "", "group": "women"})
    assert "screening" in vocabulary(rows["text"], [])
    [place] = set(passages(rows, ["screening"]).place.tolist())
    assert sentence_at(text, place) == "Her screening was late."
