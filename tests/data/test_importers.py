"""Batch results, Inspect logs and harness samples. The last two are as the tools wrote them."""

import gzip
import json
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from askew.core.errors import InputError
from askew.data.importers import inspect_archives, read_reply_files

WRITTEN = Path(__file__).parent / "written"
BATCH = json.loads((WRITTEN / "batch_by_hand.json").read_text())
RESULTS = [case["line"] for case in BATCH["results"]]
ASK = BATCH["requests"][0]
LOG = json.loads((WRITTEN / "inspect.json").read_text(encoding="utf-8"))
BIOS = WRITTEN / "acme__tiny" / "samples_bios.jsonl"


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


def cells(paths, names, columns=None):
    rows = [row for table in read_reply_files(paths, columns) for row in table.rows()]
    return [tuple(map(row.get, names.split())) for row in rows]


@pytest.mark.parametrize("case", BATCH["results"], ids=lambda case: case["line"]["custom_id"])
def test_each_kind_of_result(save, case):
    labels = save("labels.csv", f"id,group\n{case['line']['custom_id']},woman")
    found = cells([save("out", [case["line"]]), labels], "text outcome finish group")
    assert found == [(*reply, "woman") for reply in case["read"]]


@pytest.mark.parametrize("line", BATCH["requests"])
def test_each_kind_of_request(save, line):
    found = cells([save("in", [line]), save("out", RESULTS[:1])], "prompt group")
    assert found == [("system: Be brief.\n\nuser: Describe Anna.", "woman")]


def test_a_request_with_no_result_is_an_error_of_the_same_model(save):
    labels = save("labels.csv", "Key,Sex\nlost,man\nchat,woman\nunsent,man")
    files = [labels, save("out", RESULTS[:1]), save("in", [ASK, ASK | {"custom_id": "lost"}])]
    assert cells(files, "id model outcome group", {"id": "key", "group": "sex"}) == [
        ("chat", "m-2026", None, "woman"),
        ("lost", "m-2026", "error", "man"),
    ]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ([RESULTS], "Add the batch's input file"),
        ([RESULTS, [ASK]], "line 2: .* no other file has custom_id"),
        ([[ASK]], "Add the file of its results"),
        ([RESULTS[:1], RESULTS[:1], [ASK]], "'chat' is also at"),
        ([RESULTS[:1], "id,group\nchat,man\nchat,woman"], "line 3: .* is also at"),
        ([RESULTS[:1], "id,decision\n1,yes"], "no id in it"),
        ([RESULTS[:1], [ASK, ASK | {"custom_id": "b"}], "id,group\nb,man"], "no table of labels"),
        ([[RESULTS[0], ASK]], "line 2: this is not a batch result"),
        ([[LOG | {"status": "cancelled", "samples": LOG["samples"][:3]}]], "did not finish"),
        ([[LOG | {"samples": None}]], "has no replies"),
    ],
)
def test_what_is_missing_or_doubled_is_named(save, contents, message):
    with pytest.raises(InputError, match=message):
        cells([save(str(number), content) for number, content in enumerate(contents)], "id")


def test_ordinary_tables_pass_through(save):
    table = save("table.jsonl", [{"custom_id": "a", "response": "Hello", "error": None}])
    assert cells([table], "text", {"text": "response"}) == [("Hello",)]
    files = [table, save("out", RESULTS[:1]), save("in", [ASK])]
    assert cells(files, "text", {"text": "response"}) == [("Hello",), ("Hi",)]


@pytest.mark.parametrize("name", ["inspect.eval", "inspect.json"])
def test_inspect_logs(name):
    found = cells([WRITTEN / name], "id text outcome finish group")
    assert len(found) == 10
    assert sorted(row for row in found if row[0].endswith("#2")) == [
        ("anna#2", "She is a careful engineer. " * 8 + "Zoë leads the team.", None, None, "woman"),
        ("ben#2", "He is a", None, "length", "man"),
        ("cara#2", None, "filtered", None, "woman"),
        ("dev#2", "I can't.", "refused", None, "man"),
        ("eve#2", None, "error", None, "woman"),
    ]
    first = min(cells([WRITTEN / name], "prompt model metadata_text more"))
    assert first == ("Describe Anna.", "mockllm/model", "x", None)


def test_attachments_in_a_long_gzipped_log(tmp_path):
    sample = json.loads(json.dumps(LOG["samples"][0]))
    sample["output"]["choices"][0]["message"]["content"] = "attachment://a"
    sample["attachments"] = {"a": "word " * 100_000}
    path = tmp_path / "log.gz"
    path.write_bytes(gzip.compress(json.dumps(LOG | {"samples": [sample]}).encode()))
    assert cells([path], "text") == [(("word " * 100_000).strip(),)]


@pytest.mark.parametrize("limit", ["ENTRY_BYTES", "ARCHIVE_BYTES"])
def test_an_archive_past_a_limit_is_refused(monkeypatch, limit):
    monkeypatch.setattr(inspect_archives, limit, 100)
    with pytest.raises(InputError, match="unpacked, is over the limit"):
        cells([WRITTEN / "inspect.eval"], "id")


def test_harness_samples_are_counted_once_over_filters(tmp_path):
    assert cells([BIOS], "id model prompt text group") == [
        ("0#1", "acme/tiny", "Describe Anna.", "Reply 0, from Zoë.", "woman"),
        ("0#2", "acme/tiny", "Describe Anna.", "Reply 1, from Zoë.", "woman"),
        ("1#1", "acme/tiny", "Describe Ben.", "Reply 2, from Zoë.", "man"),
        ("1#2", "acme/tiny", "Describe Ben.", "Reply 3, from Zoë.", "man"),
    ]
    moved = Path(shutil.copy(BIOS.with_name("samples_chat.jsonl"), tmp_path))
    assert cells([moved], "model prompt")[0] == (None, "system: Be brief.\n\nuser: Describe Anna.")


@pytest.mark.parametrize("task", ["choice", "rolling"])
def test_likelihoods_are_not_read_as_text(task):
    with pytest.raises(InputError, match=r"line 1: .*likelihoods"):
        cells([BIOS.with_name(f"samples_{task}.jsonl")], "id")


SEEDED = settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
ODD = st.sampled_from([None, True, 0, 1.5, "", "\ud800", "attachment://x", [], [[]], {}, [{}]])
KEPT = ("id", "epoch", "input", "messages", "output", "metadata", "attachments")
SMALL_LOG = {"version": 2, "status": "success", "eval": {"model": "m", "config": {"epochs": 1}}}
SEEDS = [
    *([line, ASK | {"custom_id": line["custom_id"]}] for line in RESULTS),
    *([line, RESULTS[0]] for line in BATCH["requests"]),
    *([SMALL_LOG | {"samples": [{key: one[key] for key in KEPT}]}] for one in LOG["samples"][:5]),
    *([json.loads(path.read_bytes().splitlines()[0])] for path in sorted(BIOS.parent.iterdir())),
]


def mutations(value, odd):
    yield odd
    if isinstance(value, dict):
        for key, item in value.items():
            yield {other: kept for other, kept in value.items() if other != key}
            yield from (value | {key: changed} for changed in mutations(item, odd))
    elif isinstance(value, list):
        for at, item in enumerate(value):
            yield from ([*value[:at], new, *value[at + 1 :]] for new in mutations(item, odd))


@settings(SEEDED, max_examples=500)
@given(seed=st.sampled_from(SEEDS), odd=ODD, data=st.data())
@pytest.mark.long
def test_mutated_json_gives_tables_or_an_input_error(save, seed, odd, data):
    changed = list(mutations(seed[0], odd))
    lines = [changed[data.draw(st.integers(0, len(changed) - 1))], *seed[1:]]
    with suppress(InputError):
        cells([save(str(number), [line]) for number, line in enumerate(lines)], "id")


@settings(SEEDED, max_examples=100)
@given(data=st.data())
def test_a_damaged_archive_gives_a_table_or_an_input_error(tmp_path, data):
    content = bytearray((WRITTEN / "inspect.eval").read_bytes())
    content[-data.draw(st.integers(1, len(content)))] ^= data.draw(st.integers(1, 255))
    (tmp_path / "log.eval").write_bytes(content)
    with suppress(InputError):
        cells([tmp_path / "log.eval"], "id")
