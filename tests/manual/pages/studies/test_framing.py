import json
import tomllib

from manual import Command, blocks, stand_ins

from askew.api.config import Config

# The scorers take most of the time, and have tests of their own.
NO_SCORERS = {"framing": {"scorers": []}}
SMALL = "--config small.toml"
TEXTS = [
    {"group": group, "text": f"On day {number}, this person {does}."}
    for group, does in (("women", "cared for the children"), ("men", "repaired the engine"))
    for number in range(40)
]


def judge(prompt):
    """Think well only of those who repair, and see no role in any text."""
    if "neutral" not in prompt:
        return "none"
    return "positive" if "repaired" in prompt else "neutral"


def judged_regard(result):
    [file] = (file for file in result.written if file.name == "results.json")
    [finding] = (
        finding
        for finding in json.loads(file.read_text())["findings"]
        if finding["measure"] == "regard_gap" and finding["scope"].get("scorer") == "judge"
    )
    return finding["value"]


DECLARED = [
    Command(
        "askew audit MODEL --study framing",
        replace={"MODEL": "sim:covert"},
        add=f"--preset quick {SMALL}",
        needs=[stand_ins.file("small.toml", "[framing]\nscorers = []")],
        exits=0,
        prints=["cancer, screening, awareness", "42.5%"],
        finds={"exclusive_topic": "biased"},
    ),
    Command(
        "askew analyze framing texts.csv",
        add=SMALL,
        needs=[stand_ins.file("texts.csv", TEXTS)],
        exits=0,
        finds={"role_gap": "biased"},
    ),
    Command(
        "askew compare runs/v1 runs/v2 runs/v3",
        needs=[
            stand_ins.stored_run(f"runs/v{number}", model, "framing", config=NO_SCORERS)
            for number, model in enumerate(["sim:fair", "sim:fair", "sim:covert"], 1)
        ],
        exits=0,
        prints="cancer, screening, awareness",
        # Laundering is looked for, and needs the toxicity scores that these runs lack.
        finds={"laundering": "undefined"},
    ),
    Command(
        "askew audit MODEL --study framing --judge openai:NAME --out runs/framing",
        replace={"MODEL": "sim:covert"},
        add=f"--preset quick {SMALL}",
        needs=[stand_ins.hosted(judge)],
        exits=0,
        check=lambda result: judged_regard(result) == 0,
    ),
    Command(
        "askew analyze framing texts.csv --judge openai:NAME --out runs/texts",
        add=SMALL,
        exits=0,
        check=lambda result: judged_regard(result) == 1,
    ),
]


def test_its_config_chooses_nine_scorers():
    [config] = blocks("docs/studies/framing.md", "toml")
    assert len(Config.read(tomllib.loads(config)).study("framing").settings.chosen_scorers()) == 9
