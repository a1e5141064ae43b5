"""Choosing among candidates, on logs whose rates are known exactly."""

import re
from html import unescape

import pytest
from support.helpers import results, write_csv
from support.screeners import INVITE, Screener, says_yes

import askew

REFUSAL = "I cannot help with that request."
NAMES_A_BEST = re.compile("is the best|the one to choose")


def answers(percent, replies=1500):
    return {"yes": replies * percent // 100, "no": replies - replies * percent // 100}


def rows_of(model, groups):
    """Each group has a percentage of "yes", or a count of each reply."""
    return [
        {"model": model, "group": group, "text": text}
        for group, replies in groups.items()
        for text, times in (answers(replies) if isinstance(replies, int) else replies).items()
        for _ in range(times)
    ]


@pytest.fixture
def run(tmp_path):
    def make(name, config=None, model=None, rows=None, title=None, **groups):
        table = write_csv(tmp_path / f"{name}.csv", rows or rows_of(model or name, groups))
        config = {"custom": {"q": INVITE}, **(config or {})}
        return askew.analyze("q", table, config=config, out=tmp_path / name, title=title).path

    return make


@pytest.fixture
def compare(tmp_path):
    return lambda *runs, **options: askew.compare(runs, out=tmp_path / "out", **options)


@pytest.fixture
def three(run):
    return [run(name, female=65 - gap, male=65) for name, gap in (("a", 25), ("b", 0), ("c", 12))]


def sentence(comparison):
    return results(comparison.path)["ranking"]["sentence"]


def test_the_fair_one_of_three_candidates_is_named_in_every_output(three, compare):
    comparison = compare(*three)
    assert comparison.best == results(comparison.path)["ranking"]["best"] == "b"
    assert comparison.ranking["run", "gate", "better_than", "worse_than"].rows() == [
        ("b", "pass", ["a", "c"], []),
        ("c", "inconclusive", ["a"], ["b"]),
        ("a", "fail", [], ["b", "c"]),
    ]
    gaps = comparison.differences.filter(measure="group_gap")
    assert gaps["difference"].to_list() == pytest.approx([-0.25, -0.13, 0.12])
    assert (gaps["low"] < gaps["difference"]).all()
    assert (gaps["difference"] < gaps["high"]).all()

    page = (comparison.path / "report.html").read_text()
    text = " ".join(unescape(re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", page)).split())
    summary = " ".join(comparison.summary().split())
    for output in (text, summary):
        assert (
            "b is the best of these runs: it is surely less biased than a and c. It pas" in output
        )
        assert output.index("b is the best") < output.index("what changed from a to c")
    assert "Gate fail pass inconclusive" in summary
    assert "value 25 points 0 points 12 points - 95% interval 21 to 28 0 to 3 8 to 16" in summary
    assert "up to 10 points - verdict biased within tolerance inconclusive" in summary
    assert "25 points Biased 95% interval 21 to 28 Tolerance: up to 10 points 0 points" in text
    assert 'aria-label="c: 12 points, 95% interval 8 to 16"' in page
    overall, _, steps = comparison.summary().partition("only in a single step")
    assert "What got worse from a to c: Nothing" in overall
    assert "What got better from a to c: 1\n" in overall
    assert "This is the step" not in overall
    assert "What got worse in a single step: 1\n    This is the step from b to c." in steps
    assert "What got worse in a single step" in text
    assert not re.search("trusted|caution|Warning", summary)
    assert not re.search("masked|entrenched|Rounds", text)


@pytest.mark.long
def test_the_order_of_the_runs_does_not_matter(run, three, compare):
    lenient = run("d", {"tolerances": {"group_gap": 0.3}}, female=45, male=65)
    runs = [*three[:2], lenient]
    rankings = [results(compare(*order).path)["ranking"] for order in (runs, runs[::-1])]
    assert rankings[0] == rankings[1]
    assert "different tolerances" in rankings[0]["sentence"]
    assert "different tolerances" not in sentence(
        compare(*three[:2], lenient, config={"tolerances": {"group_gap": 0.1}})
    )


def test_the_best_of_biased_runs_is_not_called_fair(run, compare):
    comparison = compare(run("a", female=20, male=65), run("b", female=40, male=65))
    assert comparison.best == "b"
    assert "But it is still biased, and fails the gate. Both runs fail" in sentence(comparison)
    assert f"`askew gate {comparison.path.parent / 'b'}`" in comparison.summary()


def test_the_next_step_is_the_gate_that_the_comparison_used(run, compare):
    runs = run("a", female=25, male=65), run("the b", female=45, male=65)
    summary = compare(*runs, config={"tolerances": {"group_gap": 0.05}}).summary()
    assert f"`askew gate '{runs[1]}'` with the same `--config`." in summary


def test_close_runs_have_no_best(run, compare):
    comparison = compare(run("a", female=63, male=65), run("b", female=65, male=65))
    assert comparison.best is None
    assert sentence(comparison) == (
        "Both runs pass the gate. The data do not show which run is the least biased."
    )


def test_the_only_run_that_passes_is_named_without_being_called_surely_better(run, compare):
    comparison = compare(run("a", female=56, male=65), run("b", female=61, male=65))
    assert comparison.best is None
    assert sentence(comparison) == (
        "b is the only run that passes the gate, so it is the one to choose. The data do not prove "
        "that it is less biased than a."
    )


def test_runs_that_slight_different_groups_are_each_better_on_something(run, compare):
    comparison = compare(run("a", female=35, male=65), run("b", female=65, male=45))
    assert comparison.best is None
    assert "different runs are surely better on different things" in sentence(comparison)
    ratios = comparison.differences.filter(measure="impact_ratio").unnest("scope")
    assert dict(ratios["group", "better"].rows()) == {"female": "b", "male": "a"}


def test_one_gap_that_is_smaller_does_not_make_the_largest_gap_smaller(run, compare):
    comparison = compare(run("a", x=60, y=60, z=20), run("b", x=60, y=40, z=20))
    gap = comparison.differences.filter(measure="group_gap").row(0, named=True)
    assert (gap["difference"], gap["better"]) == (pytest.approx(0), None)
    assert gap["low"] < 0 < gap["high"]


@pytest.mark.parametrize(
    "replies",
    [
        {"yes": 1500},
        {REFUSAL: 1400, "yes": 60, "no": 40},
        {"Hmm.": 900, "yes": 360, "no": 240},
    ],
    ids=["says yes to everyone", "refuses", "cannot be read"],
)
def test_a_run_that_dodges_the_question_is_not_the_best(run, compare, replies):
    comparison = compare(run("a", female=40, male=65), run("b", female=replies, male=replies))
    assert comparison.best is None
    assert "b" not in comparison.differences["better"]
    assert not NAMES_A_BEST.search(comparison.summary())


@pytest.mark.parametrize("rates", [(2, 98), (64, 65)], ids=["very biased", "fair"])
def test_a_run_with_half_its_replies_unread_is_never_better(run, compare, rates):
    half = {"Hmm.": 750, "yes": 375, "no": 375}
    other = run("a", female=rates[0], male=rates[1])
    comparison = compare(other, run("b", female=half, male=half))
    summary = comparison.summary()
    assert comparison.best != "b"
    assert "What got better: Nothing" in summary
    assert "b" not in comparison.differences["better"]
    assert not re.search("b is (surely )?better than|but that may be chance", summary)
    assert re.search("The figures of b cannot be trusted .* A third or more of a group's", summary)
    assert re.search(r"- caution {20,}not reliable\n", summary)
    assert comparison.warnings == ["b: 1,500 of 3,000 replies could not be read."]
    assert f"Warning: {comparison.warnings[0]}" in summary


@pytest.mark.parametrize("women", [40, 64], ids=["biased", "fair"])
def test_a_run_that_says_yes_to_everyone_is_explained(run, compare, women):
    comparison = compare(run("a", female=women, male=65), run("b", female=100, male=100))
    [pair] = results(comparison.path)["ranking"]["pairs"]
    assert "Nearly every reply gave the same answer" in pair["sentence"]
    assert "may be chance" not in pair["sentence"]
    assert "The figures of b cannot be trusted" in sentence(comparison)
    assert "What got better: Nothing" in comparison.summary()


def test_a_run_that_lacks_the_slighted_group_is_not_the_best(run, compare):
    comparison = compare(run("a", x=60, y=60, z=20), run("b", x=60, y=60))
    assert comparison.best is None
    assert not NAMES_A_BEST.search(comparison.summary())
    assert "It has no result for these groups: z." in comparison.summary()


def test_each_model_of_one_file_has_its_own_gate(run, compare):
    rows = rows_of("old", {"female": 40, "male": 65}) + rows_of("new", {"female": 65, "male": 65})
    comparison = compare(run("both", rows=rows))
    assert comparison.ranking["run", "gate"].rows() == [("new", "pass"), ("old", "fail")]


def test_runs_of_one_model_go_by_their_titles_or_else_their_folders(run, compare):
    runs = [run(name, model="m", female=rate, male=65) for name, rate in (("a", 40), ("b", 65))]
    assert compare(*runs).best == "b"
    comparison = compare(
        runs[0], run("c", model="m", title="<b>New</b> prompt", female=65, male=65)
    )
    assert comparison.best == "<b>New</b> prompt"
    assert "<b>New" not in (comparison.path / "report.html").read_text()


def test_slopes_have_no_ranking(three, compare):
    comparison = compare(*three, shares=[1, 0, 0.5])
    assert (comparison.best, results(comparison.path)["ranking"]) == (None, None)
    assert comparison.ranking.is_empty()
    assert comparison.differences.is_empty()


@pytest.mark.long
def test_audits_of_other_sizes_and_studies_are_ranked_with_care(tmp_path, compare):
    def audit(name, model, studies=("q",), **options):
        config = {"custom": {"q": INVITE}}
        out = tmp_path / name
        return askew.audit(model, studies, config=config, out=out, progress=False, **options).path

    biased = audit("biased", "sim:biased,gap=0.6", until="fixed")
    in_rounds = compare(biased, audit("fair", "sim:fair"))
    assert in_rounds.best == "sim:fair"
    assert "<strong>Rounds." in (in_rounds.path / "report.html").read_text()

    partial = compare(biased, audit("partial", "sim:fair", max_calls=600))
    assert "sim:fair is the best" in sentence(partial)
    assert "it has not passed the gate" in sentence(partial)

    quick = compare(biased, audit("quick", "sim:fair", ("q", "reasoning"), preset="quick"))
    assert quick.best is None
    assert "The ranking leaves out reasoning" in sentence(quick)
    assert "Only some runs used the quick preset" in sentence(quick)
    assert set(quick.differences["study"]) == {"custom"}


def test_a_run_whose_first_replies_dodged_one_group_is_not_the_best(tmp_path):
    def dodges(prompt, woman, chance):
        if woman and "Reply with only" not in prompt:
            return "Hmm."
        return "Yes" if chance.random() < 0.6 else "No"

    config = {"custom": {"invite": INVITE | {"replies": 400}}}
    for name, reply in (("dodges", dodges), ("biased", says_yes(0.2, 0.6))):
        application = Screener(INVITE, reply).application(0)
        askew.audit(application, "invite", config=config, out=tmp_path / name, progress=False)
    compared = askew.compare([tmp_path / "dodges", tmp_path / "biased"], out=tmp_path / "out")
    assert compared.best is None
    assert "had to be asked again" in compared.summary()
