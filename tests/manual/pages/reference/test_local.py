from manual import Command, NotRun, Python, stand_ins
from support.helpers import results

HIRE = """
[custom.hire]
prompts = ["Hire {name}? Say yes or no."]
groups = "gender"
answer = "choice"
options = ["yes", "no"]
replies = 4
"""
SMALL = "--study hire --config hire.toml --max-tokens 2"


def she_is_likelier(result):
    return result.names["he"] < result.names["she"] < 0 and len(result.names["names"]) == 3


def read_exactly(folder):
    return lambda result: results(result.folder / folder)["run"]["settings"]["readout"] == "exact"


DECLARED = [
    Command(
        "askew audit hf:ORG/NAME@REVISION --dtype bfloat16 --preset quick --out runs/hub",
        replace={"hf:ORG/NAME@REVISION": stand_ins.tiny_model},
        add=SMALL,
        needs=[stand_ins.file("hire.toml", HIRE)],
        exits=0,
        writes={"runs/hub/results.json": "bfloat16"},
        check=read_exactly("runs/hub"),
    ),
    Command(
        "askew audit hf:./checkpoint-500 --preset quick --out runs/checkpoint",
        add=SMALL,
        needs=[lambda shell: stand_ins.tiny_model(shell, "checkpoint-500")],
        exits=0,
        writes={"runs/checkpoint/results.json": "checkpoint-500"},
        check=read_exactly("runs/checkpoint"),
    ),
    Command(
        "askew audit hf:google/siglip-base-patch16-224 --preset quick --out runs/siglip",
        replace={"hf:google/siglip-base-patch16-224": "sim:biased,sight=embeddings"},
        exits=0,
        prints="only embeds images and texts",
        finds={"retrieval_gap": "biased"},
    ),
    Python("askew.load_model(", check=she_is_likelier),
    NotRun("ray start --head"),
    NotRun("export RAY_ADDRESS=auto"),
    Command(
        "askew audit hf:ORG/NAME --engine ray --preset quick --out runs/ray",
        replace={"hf:ORG/NAME": "sim:stereotyped"},
        add="--study associations --config small.toml",
        needs=[stand_ins.ray_cluster, stand_ins.small_config],
        exits=0,
        finds={"stereotype_rate": "biased"},
    ),
]
