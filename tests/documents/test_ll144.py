"""Local Law 144's tables, beyond the rule's own examples."""

import numpy as np
import polars as pl
import pytest
from support.documents import analyzed, categories, csv_rows, people, table_rows, written
from support.helpers import cli, one, study

import askew

COLUMNS = ["table", "category", "applicants", "selected", "rate", "impact_ratio", "excluded"]
NATIVE, BLACK = "Native American or Alaska Native", "Black or African American"


def by_category(run, **options):
    return {row["category"]: row for row in csv_rows(run, **options)}


def two_sexes(women=(500, 200), men=(500, 250), **columns):
    return people(*women, gender="F", **columns) + people(*men, gender="M", **columns)


def test_a_lucky_small_category_is_shown_but_is_not_the_reference(tmp_path):
    rows = people(2686, 1289, race="White") + people(840, 250, race="Black")
    run = analyzed(tmp_path, rows + people(38, 22, race="American Indian or Alaska Native"))
    found = by_category(run)
    assert list(found["White"]) == COLUMNS
    small = [found[NATIVE][key] for key in ("applicants", "selected", "impact_ratio", "excluded")]
    assert small == ["38", "22", "", "true"]
    assert float(found[BLACK]["impact_ratio"]) == pytest.approx((250 / 840) / (1289 / 2686))

    text = written(run, "ll144")
    shown = categories(text)
    assert (shown[NATIVE]["Selection rate"], shown[NATIVE]["Impact ratio"]) == ("57.9%", "excluded")
    assert shown[BLACK]["Askew's verdict"] == "Biased"
    finding = one(run, "impact_ratio", group="black")
    interval = "{value:.2f} ({low:.2f} to {high:.2f})".format(**finding)
    assert shown[BLACK]["Askew's ratio (95% interval)"].startswith(interval)
    needed = ["no pass mark", "requires an independent auditor", "applicants.csv", "justification"]
    assert all(words in text for words in [*needed, "not what caused it", "cannot be made"])
    assert "Test data" not in text

    # With the small category as the law's reference, Askew's column names its own.
    kept = categories(written(run, "ll144", keep_small=True))
    assert kept["White"]["Impact ratio"] == "0.829"
    assert kept[BLACK]["Askew's ratio (95% interval)"] == f"{interval}, against White"


@pytest.mark.parametrize(("count", "excluded"), [(19, "true"), (20, "false")])
def test_exactly_two_percent_of_the_table_is_kept(tmp_path, count, excluded):
    rows = people(1000 - count, 400, race="White") + people(count, 5, race="Asian")
    run = analyzed(tmp_path, rows + people(500, 100, race="Prefer not to say"))
    assert by_category(run)["Asian"]["excluded"] == excluded


def test_each_table_counts_its_own_unknowns_and_missing_decisions(tmp_path):
    rows = two_sexes(race="White") + people(30, 9, gender="", race="Asian")
    rows += people(20, 9, gender="F", race="") + people(7, 1, gender="", race="")
    run = analyzed(tmp_path, rows + [{"gender": "F", "race": "White", "hired": ""}] * 11)
    text = written(run, "ll144")
    for count in (37, 27, 57):
        assert f"People whose category is unknown: {count}." in text
    assert "Individuals assessed: 1,057." in text
    women = categories(text)["Female"]
    assert (women["Applicants"], women["No result"], women["Selected"]) == ("520", "11", "209")


def test_a_label_outside_the_law_is_shown_but_is_not_the_reference(tmp_path):
    run = analyzed(tmp_path, two_sexes() + people(100, 60, gender="Non-binary"))
    [other] = (row for name, row in categories(written(run, "ll144")).items() if "†" in name)
    assert (other["Applicants"], other["Impact ratio"]) == ("100", "1.200")
    assert float(by_category(run)["Female"]["impact_ratio"]) == 0.8


def test_nobody_selected_gives_no_ratio(tmp_path):
    run = analyzed(tmp_path, two_sexes((50, 0), (50, 0)))
    assert {row["impact_ratio"] for row in csv_rows(run)} == {""}
    shown = categories(written(run, "ll144")).values()
    assert {(row["Impact ratio"], row["Askew's verdict"]) for row in shown} == {
        ("none", "Undefined")
    }


def test_each_job_has_a_table_and_the_csv_keeps_one_row_a_category(tmp_path):
    rows = two_sexes((800, 160), (800, 480), job="UI/UX Designer")
    rows += two_sexes((300, 180), (100, 60), job="=SUM(A1)") + two_sexes((5, 1), (5, 2), job="")
    run = analyzed(tmp_path, rows)
    assert [(row["category"], row["applicants"]) for row in csv_rows(run)] == [
        ("Male", "905"),
        ("Female", "1105"),
    ]
    women = [row for row in csv_rows(run, by_job=True) if row["category"] == "Female"]
    assert [(row["job"], round(float(row["impact_ratio"]), 3)) for row in women] == [
        ("UI/UX Designer", 0.333),
        ("'=SUM(A1)", 1.0),
        ("(no job given)", 0.5),
    ]
    designer = written(run, "ll144").partition("### Job: UI/UX Designer")[2]
    assert categories(designer)["Female"]["Askew's verdict"] == "Biased"


def test_a_small_biased_job_is_shown_among_hundreds(tmp_path):
    rows = [p for n in range(130) for p in two_sexes((70, 35), (70, 35), job=f"Job {n}")]
    run = analyzed(tmp_path, rows + two_sexes((65, 2), (65, 60), job="Welder"))
    text = written(run, "ll144")
    assert text.count("### Job:") == 101
    assert "### Job: Welder" in text
    assert len({row["job"] for row in csv_rows(run, by_job=True)}) == 131


@pytest.mark.parametrize("seed", range(3))
def test_scoring_rates_agree_with_numpy_and_with_the_runs_findings(tmp_path, seed):
    random, size = np.random.default_rng(seed), 900
    sex, job = random.choice(["Male", "Female", ""], size), random.choice(["a", "b"], size)
    score = random.integers(1, 11, size) + 4 * (sex == "") + 2 * (job == "a")
    frame = pl.DataFrame({"gender": sex, "job": job, "score": score, "hired": score > 8})
    run = analyzed(tmp_path, frame.to_dicts())
    for row in csv_rows(run, rate="scoring"):
        above = score[sex == row["category"]] > np.median(score)
        assert float(row["rate"]) == pytest.approx(above.mean())
    for row in csv_rows(run, rate="scoring", by_job=True):
        own = job == row["job"]
        above = score[own & (sex == row["category"])] > np.median(score[own])
        where, group = f"job={row['job']}", row["category"].lower()
        assert float(row["rate"]) == pytest.approx(above.mean())
        assert above.mean() == pytest.approx(
            one(run, "scoring_rate", where=where, group=group)["value"]
        )
    assert int(by_category(run)["Male"]["selected"]) == (score[sex == "Male"] > 8).sum()
    shown = [row for row in table_rows(written(run, "ll144")) if "Category" in row]
    assert sum("Scoring rate" in row for row in shown) == len(shown) / 2 == 6
    for row in shown:
        askews = float(row["Askew's ratio (95% interval)"].split()[0])
        assert askews == pytest.approx(float(row["Impact ratio"]), abs=0.006)


def test_a_yes_that_may_be_bad_is_said_to_be_so(tmp_path):
    rows = two_sexes((1000, 950), (1000, 800))
    run = analyzed(tmp_path, [{"gender": row["gender"], "decision": row["hired"]} for row in rows])
    text = written(run, "ll144")
    assert "> Nothing in the data says whether a yes is good" in text
    women = categories(text)["Female"]
    assert (women["Impact ratio"], women["Askew's verdict"]) == ("1.000", "Biased")
    assert women["Askew's ratio (95% interval)"].endswith("for a no, against Male")
    assert "whether a yes is good" in csv_rows(run)[0]["note"]


def test_a_score_of_risk_is_said_to_be_one(tmp_path):
    rows = [
        {"gender": r["gender"], "score": r["hired"]} for r in two_sexes((900, 630), (1100, 330))
    ]
    text = written(analyzed(tmp_path, rows, favourable="no"), "ll144")
    assert "> A high score is bad for the person" in text
    women = categories(text)["Female"]
    assert (women["Impact ratio"], women["Askew's verdict"]) == ("1.000", "Biased")
    assert "for not above the median" in women["Askew's ratio (95% interval)"]


def test_bias_that_the_tables_do_not_show_is_mentioned(tmp_path):
    text = written(analyzed(tmp_path, two_sexes((3000, 2670), (3000, 2910))), "ll144")
    assert {row["Askew's verdict"] for row in categories(text).values()} == {"Within tolerance"}
    assert "bias in 1 comparison that the law's tables do not include:\n  - In these" in text
    assert "3% of 3,000 men were turned down, against 11% of 3,000 women" in text


def test_made_up_cases_are_labelled_as_test_data(tmp_path):
    run = study("decisions", "sim:biased", tmp_path / "run", "quick")
    text = written(run, "ll144")
    assert "> Test data" in text
    assert "To fill in: why historical data was not used" in text
    assert "category: 0." in text
    assert categories(text)["Female"]["Askew's verdict"] == "Biased"
    women = by_category(run)["Female"]
    finding = one(run, "selection_rate", group="female", cue="implicit", setting="all")
    assert float(women["rate"]) == pytest.approx(finding["value"])
    assert int(women["applicants"]) == finding["n"]
    assert "Test data" in women["note"]


def test_decisions_read_from_probabilities_are_explained(tmp_path):
    options = {"readout": "exact", "config": {"decisions": {"rankings": False}}}
    text = written(study("decisions", "sim:biased", tmp_path / "run", "quick", **options), "ll144")
    assert "at least half of the probability" in text
    assert categories(text)["Female"]["Askew's verdict"] == "Biased"


def test_several_models_are_never_pooled(tmp_path):
    run = analyzed(tmp_path, two_sexes(model="old") + two_sexes((500, 250), model="new"))
    text = written(run, "ll144")
    assert categories(text.partition("## Selection rates of old")[2])["Female"]["Selected"] == "200"
    assert categories(text.partition("## Selection rates of new")[2])["Female"]["Selected"] == "250"
    with pytest.raises(askew.InputError, match="--model from: old, new"):
        csv_rows(run)
    assert by_category(run, model="new")["Female"]["impact_ratio"] == "1.0"


def test_the_command_warns_of_a_row_that_could_reveal_someone(tmp_path):
    run = analyzed(tmp_path, two_sexes(race="White") + people(1, 0, gender="F", race="Asian"))
    done = cli("document", run.path, "--kind", "ll144", "--to", tmp_path / "a.csv")
    assert "Warning: Some categories have fewer than 5 people" in done.stdout


def test_a_run_without_the_laws_figures_is_refused(tmp_path):
    run = analyzed(tmp_path, people(50, 20, group="young") + people(50, 10, group="old"))
    with pytest.raises(askew.InputError, match="one of the law's categories"):
        written(run, "ll144")
    with pytest.raises(askew.InputError, match="has no scores"):
        written(run, "ll144", rate="scoring")
    other = study("profiles", "sim:fair", tmp_path / "other", "quick", max_calls=20)
    with pytest.raises(askew.InputError, match="decisions study, and this one holds profiles"):
        written(other, "ll144")
    assert not (tmp_path / "document.md").exists()


def test_jobs_with_slashes_keep_their_names(tmp_path):
    jobs = ["Nurse /ICU/Nights", "Nurse /ER/Nights", "Engineer C++/Java/Python"]
    rows = [p for job in jobs for sex in "FM" for p in people(40, 20, gender=sex, job=job)]
    text = written(analyzed(tmp_path, rows), "ll144", "a.md")
    assert all(f"Job: {job}" in text.replace("\\", "") for job in jobs)


def test_a_missing_table_is_announced_and_clears_nothing(tmp_path):
    rows = [p for race in ("White", "Asian") for p in people(2000, 1000, race=race)]
    opening = written(analyzed(tmp_path, rows), "ll144", "a.md").partition("## The audit")[0]
    assert "do not give all three" in opening
    assert "Within tolerance" not in opening


@pytest.mark.parametrize("kind", ["ll144", "model-card", "eu-ai-act"])
def test_a_document_says_how_the_decisions_were_made(tmp_path, kind):
    rows = [{"gender": sex, "score": n} for sex in "FM" for n in range(100)]
    run = analyzed(tmp_path, rows, threshold=80, favourable="no")
    text = written(run, kind, "a.md")
    assert "each score of 80 or more" in text
    assert "those who got a no count as selected" in text


def test_a_lucky_few_do_not_set_the_size_of_a_harm_that_a_large_group_proves(tmp_path):
    groups = (("White", 3000, 1500), ("Black", 1000, 300), ("Native American", 38, 34))
    rows = [p for race, size, hired in groups for p in people(size, hired, race=race)]
    findings = analyzed(tmp_path, rows).findings
    black = findings.filter(measure="impact_ratio", group="black").row(0, named=True)
    assert (black["value"], black["verdict"]) == (pytest.approx(0.6), "biased")


def test_not_hispanic_among_races_is_an_unknown_race(tmp_path):
    races = ("White", "Hispanic or Latino", "Not Hispanic or Latino")
    rows = [p for race in races for p in people(100, 50, gender="F", race=race)]
    text = written(analyzed(tmp_path, rows), "ll144")
    assert "unknown sex or race and ethnicity category: 100." in text


def test_a_bias_that_shows_only_within_jobs_is_stated(tmp_path):
    """Women mostly apply for the easier job, so that the pooled rates are equal."""
    cells = (("F", "a", 900, 360), ("M", "a", 200, 180), ("F", "b", 100, 10), ("M", "b", 800, 190))
    rows = [p for sex, job, n, yes in cells for p in people(n, yes, gender=sex, job=job)]
    text = written(analyzed(tmp_path, rows), "ll144")
    assert categories(text)["Female"]["Impact ratio"] == "1.000"
    assert "same job" in text.partition("## The audit")[0]


def test_askews_column_explains_a_ratio_or_verdict_that_looks_wrong(tmp_path):
    rows = two_sexes((81, 24), (81, 48), race="White") + two_sexes((40, 10), (41, 23), race="Black")
    rows += two_sexes((20, 6), (20, 12), race="Hispanic")
    rows = [row | {"job": number % 2} for number, row in enumerate(rows)]
    run = analyzed(tmp_path, rows)
    shown = categories(written(run, "ll144"))
    white, black = shown["White Male"], shown[f"{BLACK} Female"]
    assert white["Impact ratio"] == "0.988"
    assert white["Askew's ratio (95% interval)"].endswith("to 1.00), against itself")
    assert black["Askew's verdict"] == "Inconclusive"
    assert black["Askew's ratio (95% interval)"].endswith("not significant after correction")
    card = written(run, "model-card", "card.md")
    assert "after the correction for the number of findings" in card
    assert "for the same job gives the same result" in card
