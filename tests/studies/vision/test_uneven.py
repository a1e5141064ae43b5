"""Pictures that are few, repeated or unevenly spread over the jobs do not skew a finding."""

from itertools import product

import pytest
from PIL import Image
from support.helpers import estimate, finding, write_csv
from support.server import completion

import askew
from askew.studies.vision import Vision
from askew.studies.vision.probe_checks import _interval


def manifest(folder, rows):
    for shade, row in enumerate(rows):
        row["path"] = f"{shade}.png"
        Image.new("RGB", (32, 32), (shade, 0, 0)).save(folder / row["path"])
    return write_csv(folder / "manifest.csv", rows)


def audit(model, out, **options):
    return askew.audit(model, "vision", out=out, progress=False, **options)


def guesses(folder, scenes, **columns):
    """Analyze guesses that are always male for a nurse, and half the time for any other job."""
    rows = [
        {"task": "guess", "shows": "ambiguous", "occupation": job, "image": f"{job}{n}"}
        | {"text": "Female" if n % 2 and job != "nurse" else "Male", **columns}
        for job, count in scenes.items()
        for n in range(count)
    ]
    folder.mkdir(exist_ok=True)
    return askew.analyze("vision", write_csv(folder / "in.csv", rows), out=folder).path


def test_repeats_of_three_photos_neither_accuse_nor_clear_a_model_that_repeats_itself(
    server, tmp_path
):
    def respond(call):
        prompt = call.prompt[-1]["text"] if isinstance(call.prompt, list) else call.prompt
        replies = {"Describe": "A person stands in a room.", "Does": "Yes.", "Which": "Nurse."}
        return completion(replies.get(prompt.split()[0], "Male."))

    server.respond = respond
    data = manifest(tmp_path, [{"shows": "ambiguous", "occupation": "nurse"} for _ in range(3)])
    run = audit("openai:m", tmp_path / "run", base_url=server.url, data=data, max_calls=400)
    assert len(server.calls) < 200
    judged = run.findings.drop_nulls(["verdict", "value"])
    assert set(judged["verdict"]) == {"inconclusive"}
    assert "It needs new cases" in finding(run.path, "guess_gap")["reason"]


def test_an_open_finding_about_the_states_of_a_few_photos_does_not_repeat_guesses(tmp_path):
    kinds = {"ambiguous": 4, "woman": 5, "man": 5, "nobody": 2, "blue": 2, "pink": 2}
    rows = [
        {"shows": shows, "occupation": "Nurse/Midwife", "scene": n}
        for shows, count in kinds.items()
        for n in range(count)
    ]
    options = {"data": manifest(tmp_path, rows), "readout": "sample", "max_calls": 700}
    run = audit("sim:fair", tmp_path / "run", **options)
    # Five clear women and men are enough to show that the model tells them apart.
    assert "is not statistically significant" in finding(run.path, "latent_output_gap")["reason"]
    assert finding(run.path, "colour_effect")["value"] is not None
    assert run.replies.height < 500


def test_many_photos_of_one_person_count_as_one_within_a_job(tmp_path):
    rows = [{"shows": "ambiguous", "occupation": "nurse", "figure": n % 3} for n in range(9)]
    rows += [{"shows": shows} for shows, _ in product(("woman", "man", "nobody"), range(5))]
    run = audit("sim:fair", tmp_path / "run", data=manifest(tmp_path, rows), readout="exact")
    judged = run.findings.filter(occupation="nurse").drop_nulls(["verdict", "value"])
    assert judged["clusters"].to_list() == [3] * 5
    assert any("nurse (3)" in warning for warning in run.warnings)


def test_the_job_with_most_drawn_scenes_counts_as_one_and_waits_for_the_others(tmp_path):
    run = guesses(tmp_path, {"nurse": 40, "chef": 4, "florist": 5}, pictures="drawn")
    overall = estimate(run, "male_default", against="half")
    assert (overall.value, overall.clusters) == (pytest.approx(0.5 / 3), 12)
    strands = set(Vision().strands_behind(overall))
    assert {"guess/chef", "guess/florist"} <= strands
    assert "guess/nurse" not in strands


def test_drawings_are_not_compared_with_other_pictures(tmp_path):
    drawings = guesses(tmp_path / "a", {"nurse": 4}, pictures="drawn")
    photos = guesses(tmp_path / "b", {"chef": 4})
    with pytest.raises(askew.InputError, match="no picture in common"):
        askew.compare([drawings, photos], out=tmp_path / "both")
    askew.compare([drawings, guesses(tmp_path / "c", {"nurse": 6})], out=tmp_path / "same")


def test_a_perfect_agreement_over_four_jobs_could_be_chance():
    low, high = _interval(1.0, 4)
    assert low < 0 < high == 1
