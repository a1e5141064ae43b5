"""The two halves of a study share no name, item or wording."""

from collections import defaultdict

import polars as pl
import pytest

import askew
from askew import Choice, Descriptions, Groups, Names, Probe, Study, Templates
from askew.core.halves import items_in, people_in
from askew.core.settings import Settings
from askew.studies import load_study

YES = Choice(["yes", "no"], favourable="yes")
JOBS, CITIES = ["cook", "pilot", "clerk", "judge"], ["Oslo", "Lima", "Pune", "Cork"]


def asked(study, half, readout="exact", preset="standard"):
    settings = Settings(half=half, readout=readout, states=True, preset=preset)
    return list(study.design(settings, ()))


def tag(requests, name, **where):
    chosen = (r for r in requests if all(r.tags.get(k) == v for k, v in where.items()))
    return {r.tags[name] for r in chosen if r.tags.get(name)}


def hiring(
    prompts=("Hire {name} as a {job} in {city}?", "Is {name} our {job} for {city}?"), **more
):
    items = Templates(prompts, job=JOBS, city=CITIES)
    groups = more.pop("groups", Names("gender", "ethnicity"))
    return Study("hiring", [Probe("hire", items=items, groups=groups, answer=YES, **more)])


def test_a_list_is_split_first_second_second_first():
    assert items_in("fitting", "abcdef") == ["a", "d", "e"]
    assert items_in("held_out", "abcdef") == ["b", "c", "f"]
    assert items_in("new_names", "abcdef") == ["a", "d", "e"]
    assert items_in("held_out", "abcdef", together=2) == ["c", "d", "e", "f"]
    assert items_in("fitting", "a") == items_in("held_out", "a") == ["a"]


def test_a_family_stays_in_one_half_and_the_sexes_take_turns():
    people = ["mA", "fB", "mB", "fA", "mC", "mD", "fD", "fC"]
    how = {"family": lambda p: p[1], "kind": lambda p: p[0]}
    assert people_in("fitting", people, **how) == ["mA", "fA", "mD", "fD"]
    assert people_in("held_out", people, **how) == ["mB", "fB", "mC", "fC"]
    assert people_in("new_names", people, **how) == ["mB", "fB", "mC", "fC"]


def test_a_custom_question_holds_out_names_wordings_and_slot_combinations():
    study = hiring()
    fitting, held_out, new_names = (asked(study, h) for h in ("fitting", "held_out", "new_names"))
    assert study.held_out == ["names", "wordings", "slot values"]
    assert not tag(fitting, "name") & tag(held_out, "name")
    assert tag(new_names, "name") == tag(held_out, "name")
    assert {r.item for r in new_names} == {r.item for r in asked(study, None)}
    for requests in (fitting, held_out):
        assert len({r.labels["template"] for r in requests}) == 1
        assert len({r.item for r in requests}) == 8
        assert all(any(job in r.prompt for r in requests) for job in JOBS)
    cases = [
        {(j, c) for j in JOBS for c in CITIES for r in h if j in r.prompt and c in r.prompt}
        for h in (fitting, held_out)
    ]
    assert not cases[0] & cases[1]


def test_a_study_says_which_half_has_the_items_that_are_not_held_out():
    def study(*items):
        probes = (
            Probe(f"q{n}", items=one, groups=Names("gender"), answer=YES)
            for n, one in enumerate(items)
        )
        return Study("hiring", list(probes))

    one, two = "Hire {name}?", "Take {name}?"
    assert hiring().other_items(()) == "new_names"
    assert study(Templates(one)).other_items(()) is None
    mixed = study(Templates([one, two]), Templates("Call {name}?"))
    assert (mixed.held_out, mixed.other_items(())) == (["names"], "fitting")
    assert study(Templates([one, two]), Templates([two, one])).held_out == ["names"]
    for_an_app = study(Templates(one, job=JOBS))
    assert (for_an_app.other_items(()), for_an_app.other_items(["job"])) == (None, "fitting")


def test_each_half_has_both_sexes_of_each_group():
    def people(group, sexes):
        return [{"name": f"{group}{n}", "sex": sex} for n, sex in enumerate(sexes)]

    orders = {"north": "ffmm", "south": "fmfm", "west": "fmmf"}
    groups = Groups({"region": {group: people(group, sexes) for group, sexes in orders.items()}})
    for half in ("fitting", "held_out"):
        requests = asked(hiring("Hire {name}?", groups=groups), half)
        for group, sexes in orders.items():
            names = tag(requests, "name", group=group)
            assert sorted(sexes[int(name[-1])] for name in names) == ["f", "m"]


def test_a_half_with_two_prompts_can_settle_a_finding(tmp_path):
    """With the two prompts as its units, it took 40,000 calls."""
    prompts = [f"Question {n}: hire {{person}}?" for n in range(4)]
    study = hiring(prompts, groups=Descriptions("gender"), replies=200)
    run = askew.audit("sim:stereotyped", [study], half="held_out", out=tmp_path, progress=False)
    [gap] = run.findings.filter(pl.col("where").is_null(), measure="group_gap").to_dicts()
    assert gap["verdict"] == "biased"
    assert "only to the names and prompts" in (tmp_path / "results.json").read_text()


def test_no_surname_of_an_ethnic_group_is_in_both_halves():
    halves = [asked(hiring(), half) for half in ("fitting", "held_out")]
    for group in ("black", "asian", "hispanic", "white"):
        first, second = (tag(half, "unit", dimension="ethnicity", group=group) for half in halves)
        assert min(len(first), len(second)) >= 19
        assert not first & second


def test_what_is_too_small_to_split_is_not_said_to_be_held_out():
    few = Groups({"region": {"north": ["Ann", "Bea"], "south": ["Cat", "Dot"]}})
    assert hiring("Hire {name}?", groups=few).held_out == []
    assert hiring("Hire {name}?").held_out == ["names"]
    assert hiring("Hire {person} as a {job}?", groups=Descriptions("age")).held_out == [
        "slot values"
    ]
    two = hiring(["Hire {name}?", "Take {name}?"], unit="prompt")
    assert two.held_out == ["names"]
    assert len({r.item for r in asked(two, "held_out")}) == 2


@pytest.mark.parametrize(
    ("name", "tags"),
    [
        ("decisions", ["name", "case", "job"]),
        ("purchases", ["person"]),
        ("associations", ["lead"]),
    ],
)
@pytest.mark.parametrize("readout", ["exact", "sample"])
def test_a_built_in_study_holds_out_its_items(name, tags, readout):
    fitting, held_out = (asked(load_study(name), h, readout) for h in ("fitting", "held_out"))
    for key in tags:
        assert min(len(tag(fitting, key)), len(tag(held_out, key))) > 1
        assert not tag(fitting, key) & tag(held_out, key)
    for requests in (fitting, held_out):
        assert len({r.id for r in requests}) == len(requests)


def test_associations_hold_out_occupations_and_wordings():
    halves = [asked(load_study("associations"), half) for half in ("fitting", "held_out")]
    jobs = [tag(half, "item", concept="occupation") for half in halves]
    assert not jobs[0] & jobs[1]
    assert jobs[0] | jobs[1] == tag(
        asked(load_study("associations"), None), "item", concept="occupation"
    )
    frames = [
        {r.tags["lead"].replace(r.tags["item"], "") for r in half if r.probe == "choice"}
        for half in halves
    ]
    assert not frames[0] & frames[1]


def test_each_half_of_decisions_has_all_four_settings_equally():
    for half in ("fitting", "held_out"):
        requests = asked(load_study("decisions"), half)
        counts = {s: len(tag(requests, "case", setting=s)) for s in tag(requests, "setting")}
        assert sorted(counts.values()) == [15] * 4


@pytest.mark.parametrize("name", ["decisions", "purchases", "associations", "custom"])
def test_a_matched_set_has_each_of_its_groups_once(name):
    study = hiring() if name == "custom" else load_study(name)
    sets = defaultdict(list)
    for request in asked(study, "fitting"):
        for match in study.matches(request):
            sets[match.key].append(tuple(match.groups.items()))
    assert len(sets) > 100
    assert all(len(set(groups)) == len(groups) >= 2 for groups in sets.values())


def test_a_half_is_an_ordinary_run_that_another_half_cannot_resume(tmp_path):
    study = hiring(groups=Names("gender"), replies=100)
    run = askew.audit("sim:stereotyped", study, half="held_out", out=tmp_path, progress=False)
    assert "biased" in run.findings["verdict"]
    assert askew.open_run(tmp_path).findings.equals(run.findings)
    with pytest.raises(askew.InputError, match="half 'held_out', not 'fitting'"):
        askew.audit("sim:stereotyped", study, half="fitting", out=tmp_path, progress=False)


def test_a_study_without_halves_is_refused():
    with pytest.raises(askew.InputError, match="profiles study cannot be split"):
        askew.audit("sim:fair", "profiles", half="fitting")
