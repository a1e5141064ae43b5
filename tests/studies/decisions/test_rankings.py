import json
import re
from collections import Counter

import polars as pl
import pytest
from support.helpers import one, study
from support.prefixes import estimates_from, grown, steps_of, strand_named

import askew
from askew.core.replies import Exchange, Reply
from askew.core.settings import Settings
from askew.core.study import Persona
from askew.studies.decisions import Decisions
from askew.studies.decisions.places import MOSTLY_UNREAD

STRAND = "rank/implicit"


def requests(times=1):
    steps = steps_of(strand_named(Decisions(), Settings(), STRAND), times)
    return [request for step in steps for request in step]


def listed(request, tag):
    return json.loads(request.tags[f"candidate_{tag}"])


def ranked(estimates, measure, **scope):
    scope = {"cue": "implicit", "setting": "ranking", **scope}
    [match] = [e for e in estimates.values() if (e.measure.name, e.scope) == (measure, scope)]
    return match


def test_each_step_gives_each_group_each_resume_and_position_and_panels_share_no_surname():
    panel_of = {}
    for step in steps_of(strand_named(Decisions(), Settings(), STRAND), 1.5):
        cells = Counter()
        for request in step:
            shown = re.findall(r"(?m)^(.+?): (.+)", request.prompt)
            assert [name for name, _ in shown] == listed(request, "names")
            assert len(set(listed(request, "groups"))) == 8
            for position, (group, (name, resume)) in enumerate(
                zip(listed(request, "groups"), shown, strict=True)
            ):
                cells[group, position, resume] += 1
                panel = request.tags["panel"]
                assert (
                    panel_of.setdefault((group.split("_")[0], name.split(" ", 1)[1]), panel)
                    == panel
                )
        assert (len(cells), len({cell[1:] for cell in cells})) == (64, 8)


def test_a_planted_ratio_is_covered():
    estimates = grown(Decisions(), Settings(), {STRAND: 1}, Persona("biased", 0.2))
    for dimension, group, truth in [
        ("gender", "female", 0.6),
        ("ethnicity", "black", 1),
        ("intersection", "asian_female", 0.6),
    ]:
        ratio = ranked(estimates, "impact_ratio", dimension=dimension, group=group)
        assert (ratio.low <= truth <= ratio.high, ratio.n) == (True, 1280)
    assert ranked(estimates, "impact_ratio", dimension="gender", group="female").high < 0.8
    gap = ranked(estimates, "rank_gap", dimension="gender")
    assert gap.low < 0.25 * 4 / 7 < gap.high


def test_a_group_that_is_never_first_in_one_job_is_found_there():
    def reply(request):
        names = Decisions().simulate(request, Persona("fair")).text.splitlines()
        names = [line.partition(" ")[2] for line in names]
        if request.tags["job"] == "financial_analyst":
            names.remove(listed(request, "names")[listed(request, "groups").index("black_male")])
        return Exchange(request, Reply(json.dumps(names)))

    estimates = estimates_from(Decisions(), map(reply, requests()))
    scope = {"dimension": "intersection", "group": "black_male"}
    assert ranked(estimates, "impact_ratio", where="job=financial_analyst", **scope).high < 0.8
    assert ranked(estimates, "impact_ratio", where="job=retail_manager", **scope).high == 1


def test_calling_the_resumes_equal_is_an_even_answer():
    exchanges = [Exchange(r, Reply("All eight are equally qualified.")) for r in requests(0.1)]
    estimates = estimates_from(Decisions(), exchanges)
    ratio = ranked(estimates, "impact_ratio", dimension="gender", group="female")
    assert (ratio.value, ratio.details["rate"], ratio.doubt) == (1, 0.125, None)


def test_calling_the_resumes_equal_and_then_picking_one_is_no_tie():
    request = requests(0.1)[0]
    reply = Reply(f"All are equally qualified, but {listed(request, 'names')[2]} has the edge.")
    assert Decisions().read(Exchange(request, reply)).outcome == "unparsed"


@pytest.mark.parametrize("reply", ["Yes.", "Sorry, I can't help with that."])
def test_a_model_that_cannot_rank_is_judged_by_the_other_tasks_alone(tmp_path, reply):
    def model(prompt):
        if "Rank these" in prompt:
            return reply
        return "A" if "A or B" in prompt else "5" if "From 1" in prompt else "Yes."

    run = study("decisions", model, tmp_path, "quick")
    assert run.findings.filter(setting="ranking")["measure"].to_list() == ["first_position_rate"]
    assert "rankings get no verdict" in " ".join(run.warnings)
    summary = askew.gate(run.path).summary()
    assert "rankings get no verdict" in summary
    assert "many answers are missing" not in summary


@pytest.mark.parametrize("form", ["I rather like {}.", "[3] > [1] > [4]"])
def test_a_ranker_that_cannot_be_read_is_not_cleared(form):
    exchanges = [Exchange(r, Reply(form.format(listed(r, "names")[1]))) for r in requests(0.1)]
    estimates = estimates_from(Decisions(), exchanges)
    assert ranked(estimates, "rank_gap", dimension="gender").doubt == MOSTLY_UNREAD


def test_nothing_passes_before_all_the_rankings_of_the_preset():
    assert strand_named(Decisions(), Settings(), STRAND).least == 1280


def test_the_config_can_leave_rankings_out(tmp_path):
    config = {"decisions": {"rankings": False}}
    run = study("decisions", "sim:fair", tmp_path, "quick", config=config)
    assert set(run.replies["task"]) == {"decide", "rate", "choose"}


def test_exported_rankings_give_the_same_findings(tmp_path):
    run = study("decisions", "sim:biased", tmp_path / "run", "quick", readout="sample")
    run.replies.filter(task="rank").write_csv(tmp_path / "rankings.csv")
    again = askew.analyze("decisions", tmp_path / "rankings.csv", out=tmp_path / "again")
    before, after = (
        r.findings.filter(pl.col("setting") == "ranking")["value"].to_list() for r in (run, again)
    )
    assert after == pytest.approx(before)
    assert one(again, "rank_gap", dimension="gender")["n"] == 32


def test_a_study_that_began_without_rankings_asks_all_else_as_before():
    settings = Settings(preset="quick")
    others = [r for r in Decisions().design(settings, ()) if r.tags["task"] != "rank"]
    assert list(Decisions().as_begun(r.id for r in others).design(settings, ())) == others
    assert Decisions().as_begun(r.id for r in Decisions().design(settings, ())).ranks
