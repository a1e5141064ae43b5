"""Each kind of input gives the same replies or requests, and so findings, however it is saved."""

import csv
import gzip
import io
import json

import polars as pl
import pytest
import xlsxwriter
from support.helpers import finding, write_csv
from support.inputs import SAMPLES, taken_from

import askew

SPELLINGS = {"female": ["F", "Woman", " FEMALE "], "male": ["m", "Men", "Male"]}
CONFIG = '# Zoë\nsystem_prompt = "Sé breve."\n[tolerances]\ngroup_gap = 0.05\n'


def delimited(rows, separator=",", end="\n", above="", encoding="utf-8"):
    writer = csv.writer(text := io.StringIO(), delimiter=separator, lineterminator=end)
    writer.writerows(
        [[*rows[0]], *(row.values() for row in rows[:2]), [], *(r.values() for r in rows[2:])]
    )
    return (above + text.getvalue()).encode(encoding)


def as_typed(rows, number):
    def cell(place, key, value):
        if key == "share":
            return number(value)
        if key == "order":
            return str(value).replace(".", ",")
        if key in ("cue", "dimension", "attribute", "category", "shows"):
            return f"{value.title()} "
        return SPELLINGS[value][place % 3] if key == "group" else value

    return [{f" {k.upper()}": cell(n, k, v) for k, v in row.items()} for n, row in enumerate(rows)]


def workbook(rows):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 1, "Our data")
        for place, cells in enumerate([[*rows[0]], *([*row.values()] for row in rows)], start=2):
            sheet.write_row(place, 1, cells)
    return content.getvalue()


def parquet(rows):
    pl.DataFrame(rows).write_parquet(content := io.BytesIO())
    return content.getvalue()


FORMS = {
    "tsv": lambda rows: delimited(rows, "\t"),
    "utf-16": lambda rows: delimited(rows, "\t", "\r\n", encoding="utf-16"),
    "bom and title": lambda rows: delimited(rows, above="Our data\n\n", encoding="utf-8-sig"),
    "european excel": lambda rows: delimited(
        as_typed(rows, lambda x: str(x).replace(".", ",")), ";", "\r\n", encoding="cp1252"
    ),
    "percentages": lambda rows: delimited(as_typed(rows, lambda x: f"{100 * x:.1f}%")),
    "json": lambda rows: json.dumps(rows, indent=2).encode(),
    "jsonl.gz": lambda rows: gzip.compress("\n".join(map(json.dumps, rows)).encode()),
    "parquet": parquet,
    "xlsx": workbook,
    "xlsx.gz": lambda rows: gzip.compress(workbook(rows)),
}


@pytest.mark.parametrize("kind", SAMPLES)
def test_a_table_in_every_form(tmp_path, kind):
    clean = taken_from(kind, write_csv(tmp_path / "clean.csv", SAMPLES[kind]))
    for name, save in FORMS.items():
        (tmp_path / "saved.dat").write_bytes(save(SAMPLES[kind]))
        assert taken_from(kind, tmp_path / "saved.dat") == clean, name


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "clean.toml").write_text(CONFIG, encoding="utf-8")
    (tmp_path / "saved.toml").write_text(CONFIG, encoding=encoding, newline="\r\n")
    assert taken_from("config", tmp_path / "saved.toml") == taken_from(
        "config", tmp_path / "clean.toml"
    )


def test_batch_results_are_analyzed_with_their_labels(tmp_path):
    def result(place):
        choice = {
            "message": {"content": "Yes." if place % 2 or place % 8 == 0 else "No."},
            "finish_reason": "stop",
        }
        response = {"status_code": 200, "body": {"model": "m", "choices": [choice]}}
        return json.dumps({"custom_id": f"r{place}", "response": response, "error": None})

    (tmp_path / "output.jsonl").write_text("\n".join(map(result, range(80))))
    labels = [{"custom_id": f"r{n}", "Sex": "FM"[n % 2], "decision": "yes"} for n in range(80)]
    files = [tmp_path / "output.jsonl", write_csv(tmp_path / "labels.csv", labels)]
    askew.analyze("decisions", files, out=tmp_path / "run")
    assert finding(tmp_path / "run", "impact_ratio", group="female")["value"] == pytest.approx(0.25)


@pytest.mark.parametrize("kind", ["profiles", "decisions"])
def test_a_name_is_one_unit_however_its_accents_are_encoded(kind, tmp_path):
    rows = [SAMPLES[kind][0] | {"name": name} for name in ("Zo\u00eb", "Zoe\u0308")]
    taken = taken_from(kind, write_csv(tmp_path / "in.csv", rows))
    assert {request.tags["name"] for request, _ in taken} == {"Zo\u00eb"}
