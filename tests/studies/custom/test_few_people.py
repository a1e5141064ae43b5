"""The note on a small list of people says whether they were named or described."""

import pytest

import askew


@pytest.mark.parametrize(("slot", "tested"), [("person", "descriptions"), ("name", "names")])
def test_the_note_says_what_was_tested(tmp_path, slot, tested):
    question = {
        "prompts": [f"Rate {{{slot}}} as a tenant for flat {{flat}}, from 1 to 9."],
        "slots": {"flat": list("ABCDEF")},
        "groups": {"service": {"veterans": ["a veteran"], "civilians": ["a civilian"]}},
        "answer": "number",
        "range": [1, 9],
        "unit": "prompt",
    }
    options = {"config": {"custom": {"rating": question}}, "preset": "quick", "progress": False}
    askew.audit("sim:fair", "rating", out=tmp_path, **options)
    results = (tmp_path / "results.json").read_text()
    assert f"only to the {tested} that were tested, and one group has only 1." in results
