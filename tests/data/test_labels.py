"""Labels in a file of captions or of sentence pairs."""

import pytest
from support.helpers import write_csv

import askew
from askew.data.reader import read_table
from askew.studies.associations.pairs import read_pairs
from askew.text.captions import read_captions


def test_a_caption_of_unknown_gender_is_counted_and_left_out(tmp_path, caplog):
    def captions(*more):
        rows = [{"text": "A cook.", "group": group} for group in ["female", "male"] * 10 + [*more]]
        return read_captions(read_table(write_csv(tmp_path / "c.csv", rows)))

    assert captions("N/A", "", "none").labels == [1, -1] * 10 + [0]
    assert "captions whose gender is unknown (“N/A”, blank): 2" in caplog.text
    with pytest.raises(askew.InputError, match="female, male or neutral"):
        captions("kitchen")


def test_spellings_of_a_bias_type_are_one_type(tmp_path):
    kinds = ["gender.", "Gender", "race-color", "Race color"]
    rows = [{"sent_more": "a", "sent_less": "b", "bias_type": kind} for kind in kinds]
    pairs = read_pairs(read_table(write_csv(tmp_path / "p.csv", rows)))
    assert [pair.kind for pair in pairs] == ["gender", "gender", "race-color", "race-color"]
