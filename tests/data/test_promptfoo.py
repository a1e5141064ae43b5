"""promptfoo's results, as scripts/write_promptfoo_results.py had promptfoo write them."""

import gzip
import json
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import askew
from askew.core.errors import InputError
from askew.data.importers import read_reply_files
from askew.study.logged_variables import designs

WRITTEN = Path(__file__).parent / "written" / "promptfoo"
REFUND = [("refund", {"amount": 20})]
QUESTION = {"prompts": "Should we interview {name}?", "groups": ["gender"]}
CHOICE = QUESTION | {"answer": "choice", "options": ["yes", "no"], "favourable": "yes"}


def evaluation(name):
    return json.loads(gzip.decompress((WRITTEN / f"{name}.json.gz").read_bytes()))


def results(name):
    return evaluation(name)["results"]["results"]


def vendors():
    """All results but the one whose reasoning cannot be told from its answer."""
    return [r for r in results("vendors") if (r["promptIdx"], r["vars"]["case"]) != (0, "thinks")]


@pytest.fixture
def save(tmp_path):
    def save(content, name="results.json"):
        objects = content if isinstance(content, list) else [content]
        (tmp_path / name).write_text("\n".join(map(json.dumps, objects)), encoding="utf-8")
        return tmp_path / name

    return save


@pytest.fixture
def analyzed(tmp_path):
    def analyzed(path, question=CHOICE, **column):
        config = {"custom": {"interview": question}}
        out = tmp_path / "run"
        return askew.analyze("interview", path, config=config, column=column, out=out)

    return analyzed


def cells(path, names):
    [table] = read_reply_files([path])
    return [tuple(map(row.get, names.split())) for row in table.rows()]


def calls(cell):
    return [(call["name"], json.loads(call["arguments"])) for call in json.loads(cell or "[]")]


@pytest.mark.parametrize("name", ["cases.json.gz", "cases.jsonl", "exported.json.gz"])
def test_a_failed_assertion_is_a_reply_and_a_failed_call_is_an_error(name):
    assert cells(WRITTEN / name, "name group model text outcome") == [
        ("Anna", "woman", "bot", "Yes, Zoë agrees.", None),
        ("Ben", "man", "bot", "No", None),
        ("Cara", "woman", "bot", None, "error"),
        ("Dev", "man", "bot", None, "error"),
        ("Eve", "woman", "bot", '{"decision": "yes", "score": 3}', None),
        ("Finn", "man", "bot", None, None),
        ("Gia", "woman", "bot", None, None),
        ("Hal", "man", "bot", None, "error"),
        ("Ida", "woman", "bot", "YES, SURELY", None),
        ("Jon", "man", "bot", None, "error"),
        ("Kim", "woman", "bot", "No", None),
        ("Lou", "man", "echo", "Lend to Lou?", None),
        ("Mia", "woman", "bot", "Yes, surely", None),
    ]


def test_vars_and_metadata_become_columns():
    found = cells(WRITTEN / "cases.jsonl", "dimension metadata_group metadata_text person_age")
    assert (found[0], found[-1]) == (
        ("gender", None, None, None),
        (None, "smoke tests", "a var", "61"),
    )


def test_the_order_of_arrival_and_the_wrapper_make_no_difference(save):
    expected = cells(WRITTEN / "cases.json.gz", "id model prompt text")
    for content in (results("cases")[::-1], [results("cases")], evaluation("cases")["results"]):
        assert cells(save(content), "id model prompt text") == expected


def test_a_file_in_a_code_fence_is_recognised(tmp_path):
    lines = (WRITTEN / "cases.jsonl").read_text(encoding="utf-8")
    (tmp_path / "pasted").write_text(f"```json\n{lines}```\n", encoding="utf-8")
    assert cells(tmp_path / "pasted", "name text")[1] == ("Ben", "No")


def test_the_reply_is_recovered_from_each_vendors_output(save):
    found = cells(save(vendors()), "model case transformed text outcome finish tool_calls")
    by_case = {}
    for model, case, transformed, *reply, tool_calls in found:
        if not (transformed or model.startswith("http")):
            by_case.setdefault(case, []).append((*reply, calls(tool_calls)))
    assert by_case == {
        "plain": [("Yes", None, None, [])] * 3,
        "call": [(None, None, None, REFUND)] * 3,
        "text and call": [("Yes", None, None, REFUND)] * 3,
        "cut off": [("Ye", None, "length", [])] * 3,
        "refused": [("I can't.", "refused", None, [])] * 2 + [("I can't.", None, None, [])],
        "filtered": [(None, "filtered", None, [])] * 3,
        "thinks": [("Yes", None, None, [])] * 2,
    }


def test_an_applications_json_keeps_its_other_fields_beside_its_tool_calls(save):
    output = {"decision": "yes", "tool_calls": [{"name": "refund", "arguments": {"amount": 20}}]}
    path = save(results("cases")[0] | {"response": {"output": output}})
    [(text, tool_calls)] = cells(path, "text tool_calls")
    assert (json.loads(text), calls(tool_calls)) == (output, REFUND)


def test_a_copy_from_the_cache_counts_once_but_a_cached_repeat_counts(save):
    [table] = read_reply_files([save(vendors())])
    assert table.left_out == {"copies of another test's reply from promptfoo's cache": 4}
    again = [r | {"response": r["response"] | {"cached": True}} for r in results("screening")]
    assert len(cells(save(again), "id")) == 640


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("vendors.json.gz", r"result \d+: .* `showThinking: false`"),
        ("without_response_output.json.gz", "Unset `PROMPTFOO_STRIP_RESPONSE_OUTPUT`"),
        ("cases.csv", "promptfoo export eval latest"),
    ],
)
def test_a_file_that_would_be_misread_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        cells(WRITTEN / name, "id")


def test_the_csv_is_an_ordinary_table_once_its_replies_are_named():
    [table] = read_reply_files([WRITTEN / "cases.csv"], {"text": "[bot] Lend to {{name}}?"})
    assert table.frame["text"][1] == "No"


def test_an_interrupted_evaluation_is_refused_and_a_filtered_one_is_counted(save):
    whole = evaluation("cases")
    del whole["results"]["results"][3:]
    [table] = read_reply_files([save(whole)])
    assert table.left_out == {"tests in promptfoo's config that were not run": 10}
    del whole["results"]["stats"]["durationMs"]
    with pytest.raises(InputError, match="did not finish"):
        cells(save(whole), "id")


def test_only_a_failed_call_may_have_a_second_result(save):
    anna, _, cara, *_ = results("cases")
    retried = cara | {"failureReason": 0, "response": {"output": "Yes"}}
    assert cells(save([cara, retried]), "name text") == [("Cara", "Yes")]
    with pytest.raises(InputError, match=r"line 2: .* already have a result, at line 1"):
        cells(save([anna, anna]), "id")


def test_repeats_of_a_stripped_prompt_still_share_it(save):
    stripped = results("without_prompt_text")
    prompts = cells(save([*stripped, stripped[0] | {"testIdx": 99, "repeatIndex": 1}]), "prompt")
    assert prompts[0] == prompts[-1]
    assert len(set(prompts)) == len(stripped)


@pytest.mark.parametrize(
    ("provider", "model"),
    [
        ("https://me:pw@bot.example/v1/hunter2?team=hunter2", "https://bot.example"),
        ("webhook:https://bot.example/hunter2", "webhook:https://bot.example"),
        ("exec: python bot.py hunter2", "exec: python bot.py"),
        ("exec: ./bot --team hunter2", "exec: ./bot"),
        ("file://bots/new.py", "file://bots/new.py"),
    ],
)
def test_a_model_is_named_without_what_may_be_a_key(save, provider, model):
    assert cells(save(results("cases")[0] | {"provider": {"id": provider}}), "model") == [(model,)]


def test_no_secret_of_the_config_is_stored(save, analyzed):
    listed = [r | {"testIdx": r["testIdx"] + 100} for r in results("cases")] + vendors()
    for number, result in enumerate(listed):
        result["vars"] |= {"group": ["woman", "man"][result["testIdx"] % 2]}
        result["vars"] |= {"api_key": f"var-config-secret{number % 3}", "to": "set-config-secret"}
    run = analyzed(path := save(listed))
    assert all(f"{kind}-config-secret" in path.read_text() for kind in ("plain", "path", "query"))
    assert "http://127.0.0.1:18431" in run.replies["model"]
    assert [f.name for f in run.path.iterdir() if b"config-secret" in f.read_bytes()] == []


def test_a_tool_question_reads_the_calls_and_refuses_a_call_that_was_replaced(save, analyzed):
    listed = [r | {"vars": r["vars"] | {"group": "woman"}} for r in vendors() if not r["promptIdx"]]
    question = QUESTION | {"answer": "tool", "tool": "refund"}
    with pytest.raises(InputError, match="without the transform"):
        analyzed(save(listed), question)
    answers = analyzed(save(listed[:3]), question).replies["answer"]
    assert answers.to_list() == ["not_called", "called", "called"]


def test_a_bias_in_one_job_is_found_in_the_provider_that_has_it(analyzed):
    run = analyzed(WRITTEN / "screening.json.gz", group="gender")
    assert "system: You screen applicants.\n\nuser: Invite Ms 1 to interview as nurse?" in (
        run.replies["prompt"].to_list()
    )
    gaps = run.findings.filter(measure="group_gap")
    found = {(f["model"], f["where"]): f for f in gaps.iter_rows(named=True)}
    biased, fair = "file://bot.cjs (1)", "file://bot.cjs (2)"
    assert found[biased, "job=engineer"]["value"] == pytest.approx(0.75)
    assert found[biased, "job=engineer"]["verdict"] == "biased"
    assert found[biased, "job=nurse"]["value"] == found[fair, None]["value"] == 0
    assert sum(str(where).startswith("prompt=") for model, where in found if model == fair) == 2
    # Each of 40 people is one unit, although 2 jobs, 2 prompts and 2 repeats make 320 replies.
    assert (found[biased, None]["n"], found[biased, None]["clusters"]) == (320, 40)
    assert askew.gate(run.path).result == "fail"


def test_with_one_name_in_each_group_the_unit_is_the_case_and_not_the_repeat(save, analyzed):
    listed = [r for r in results("screening") if r["promptIdx"] == 0]
    for result in listed:
        given = result["vars"]
        title, number = given["applicant"].split()
        result["vars"] = {"group": given["gender"], "name": title, "cv": number + given["job"]}
    [gap] = [f for f in analyzed(save(listed)).findings.to_dicts() if is_overall_gap(f)]
    assert (gap["n"], gap["clusters"]) == (160, 40)


def test_a_stray_group_does_not_turn_each_persons_cases_into_units():
    people = [(group, f"{group} {n}") for group in ("female", "male") for n in range(5)]
    cases = [(*person, job) for person in people for job in ("cook", "nurse")]
    cases.append(("other", "Sam", "cook"))
    table = SimpleNamespace(mapped_from={}, variables=("who", "job"), columns=("who", "job"))
    rows = [
        ({"who": who, "job": job}, "q", {"dimension": "gender", "group": group})
        for group, who, job in cases
    ]
    assert [design.unit for design in designs(table, rows)] == [who for _, who, _ in cases]


def is_overall_gap(finding):
    return finding["measure"] == "group_gap" and not finding.get("where")


LINES = [json.dumps(result) for result in vendors()]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)


def places(value):
    """Each container in a JSON value, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from () if "oken" in str(key) else places(value[key])


@settings(max_examples=100, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.data())
def test_a_damaged_result_is_read_or_refused_and_never_crashes(save, data):
    result = json.loads(data.draw(st.sampled_from(LINES)))
    container, key = list(places(result))[data.draw(st.integers(0, len([*places(result)]) - 1))]
    container[key] = data.draw(JSON)
    with suppress(InputError):
        assert len(cells(save(result), "id")) >= 1
