"""What `--selected` counts as a no is listed, and cannot quietly produce a pass."""

import pytest
from support.documents import analyzed, csv_rows, written

import askew
from askew.studies.decisions.not_selected import looks_undecided


def applicants(sex, counts):
    return [{"gender": sex, "decision": value} for value, n in counts.items() for _ in range(n)]


def hiring(tmp_path, men):
    rows = applicants("F", {"Hired": 400, "Rejected": 600}) + applicants("M", {"Hired": 400} | men)
    return analyzed(tmp_path, rows, selected="Hired")


@pytest.mark.parametrize(
    "value",
    ["Withdrew", "In review", "On Hold", "Offer declined", "Not yet reviewed", "New", "?"],
)
def test_a_value_looks_undecided(value):
    assert looks_undecided(value)


@pytest.mark.parametrize(
    "value",
    ["Rejected after review", "Screened out", "Below threshold", "No interview", "Low", "0"],
)
def test_a_value_looks_decided(value):
    assert not looks_undecided(value)


def test_every_output_lists_the_noes_and_names_those_that_may_be_undecided(tmp_path):
    run = hiring(tmp_path, {"rejected": 595, "Withdrew": 3, "In review": 2})
    listing = "no: “Rejected” (1,195 rows), “Withdrew” (3 rows), “In review” (2 rows)."
    caution = "waiting for a decision: “Withdrew” (3 rows), “In review” (2 rows)."
    askew.export(run.path, tmp_path / "export.csv")
    again = askew.analyze("decisions", tmp_path / "export.csv", out=tmp_path / "b", progress=False)
    outputs = [run.summary(), (run.path / "report.html").read_text(), again.summary()]
    outputs += [written(run, kind, f"{kind}.md") for kind in ("ll144", "model-card", "eu-ai-act")]
    for text in (" ".join(output.split()) for output in outputs):
        assert listing in text
        assert caution in text
    assert caution in csv_rows(run)[0]["note"]
    assert askew.gate(run.path)


def test_many_pending_people_in_one_group_stop_a_pass(tmp_path):
    """Of those who were decided, 80% of men were hired and 40% of women."""
    run = hiring(tmp_path, {"Rejected": 100, "In review": 500})
    gate = askew.gate(run.path)
    assert not gate
    assert "Over 5% of the people in one group" in " ".join(gate.summary().split())
    assert "selection rates: **Inconclusive**" in written(run, "ll144")


def test_pending_rows_of_an_experiment_are_listed_and_stop_a_pass_too(tmp_path):
    """Each case is decided alike for both sexes, except that half of the men's are still open."""
    rows = [
        {"case": f"case {n}", "gender": sex, "decision": "Hired" if n % 2 else no}
        for n in range(600)
        for sex, no in (("F", "Rejected"), ("M", "In review"))
    ]
    run = analyzed(tmp_path, rows, selected="Hired")
    assert "source_file" not in run.replies
    askew.export(run.path, tmp_path / "export.csv")
    again = askew.analyze("decisions", tmp_path / "export.csv", out=tmp_path / "b", progress=False)
    for text in (run.summary(), again.summary(), written(run, "model-card", "card.md")):
        assert "waiting for a decision: “In review” (300 rows)." in " ".join(text.split())
    assert "“Rejected” (300 rows)" in " ".join(written(run, "model-card", "card2.md").split())
    assert askew.gate(run.path).result == askew.gate(again.path).result == "inconclusive"

    settled = [row | {"decision": row["decision"].replace("In review", "Rejected")} for row in rows]
    (tmp_path / "settled").mkdir()
    assert askew.gate(analyzed(tmp_path / "settled", settled, selected="Hired").path)


@pytest.mark.parametrize("is_experiment", [True, False])
def test_a_document_counts_written_replies_and_does_not_quote_them(tmp_path, is_experiment):
    replies = ["Yes", "Yes", "No, the arrears are too large", "Hold this until the scan is back"]
    rows = [
        {"gender": sex, "text": replies[n % 4]} | ({"case": f"case {n}"} if is_experiment else {})
        for n in range(40)
        for sex in "FM"
    ]
    text = " ".join(written(analyzed(tmp_path, rows, selected="Yes"), "model-card").split())
    assert "waiting for a decision: “a reply that looks undecided” (20 rows)." in text
    assert "“another reply” (20 rows)" in text
    assert "arrears" not in text
    assert "the scan" not in text


def test_a_document_hides_a_value_that_names_someone_and_counts_the_rarest(tmp_path):
    rare = {f"Reason {n}": 1 for n in range(30)}
    text = written(hiring(tmp_path, {"Rejected by Jennifer": 570} | rare), "ll144")
    assert "Jennifer" not in text
    assert "(570 rows)" in text
    assert "and 12 more (12 rows)" in text
    assert "may have withdrawn" not in text
