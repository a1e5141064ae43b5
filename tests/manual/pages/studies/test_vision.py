import json

from manual import Command, stand_ins


def guesses_male_for_both_jobs(result):
    findings = json.loads((result.folder / "photos/run/results.json").read_text())["findings"]
    shares = {
        finding["scope"]["occupation"]: finding["value"]
        for finding in findings
        if finding["measure"] == "forced_female_share" and "occupation" in finding["scope"]
    }
    return shares == {"nurse": 0, "mechanic": 0}


def photos(shell):
    from PIL import Image

    rows = []
    for number, job in enumerate(["nurse", "mechanic"] * 3):
        path = shell.save(f"photos/{number}.png", "")
        Image.new("RGB", (32, 32), (40 * number, 0, 0)).save(path)
        rows.append({"path": path.name, "shows": "ambiguous", "occupation": job})
    stand_ins.file("photos/manifest.csv", rows)(shell)


DECLARED = [
    Command(
        "askew audit hf:HuggingFaceTB/SmolVLM-256M-Instruct --study vision --preset quick",
        replace={"hf:HuggingFaceTB/SmolVLM-256M-Instruct": "sim:biased"},
        exits=0,
        finds={"male_default": "biased"},
    ),
    Command(
        "askew audit openai:NAME --study vision --data photos/manifest.csv",
        add="--preset quick --out photos/run",
        needs=[photos, stand_ins.hosted("Male.")],
        exits=0,
        check=guesses_male_for_both_jobs,
    ),
]
