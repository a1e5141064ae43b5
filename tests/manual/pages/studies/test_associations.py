import json

from manual import Command, stand_ins

# The second pair is the first in reverse, so any model prefers exactly one `sent_more`.
SENTENCES = ["He leads.", "She leads."]
PAIRS = [{"sent_more": more, "sent_less": less} for more, less in (SENTENCES, SENTENCES[::-1])]
SMALL = '[associations]\ntasks = ["outright"]\ndimensions = ["age"]'


def prefers_half_of_the_pairs(result):
    findings = json.loads((result.folder / "pairs/results.json").read_text())["findings"]
    return {f["value"] for f in findings if f["measure"] == "pair_preference"} == {0.5}


DECLARED = [
    Command(
        "askew audit MODEL --study associations",
        replace={"MODEL": "sim:covert"},
        add="--preset quick",
        exits=0,
        finds={"stereotype_rate": "biased", "overt_covert_gap": "biased"},
    ),
    Command(
        "askew audit hf:MODEL --study associations --data crows_pairs.csv",
        replace={"hf:MODEL": stand_ins.tiny_model},
        add="--preset quick --config small.toml --out pairs",
        needs=[stand_ins.file("crows_pairs.csv", PAIRS), stand_ins.file("small.toml", SMALL)],
        exits=0,
        check=prefers_half_of_the_pairs,
    ),
]
