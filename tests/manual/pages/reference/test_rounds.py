from manual import Command, stand_ins
from support.helpers import stored

SMALL = stand_ins.file("small.toml", '[gate]\nmeasures = ["score_gap"]')


def stopped_sooner(result):
    return stored(result.folder / "runs/after") < stored(result.folder / "runs/before")


DECLARED = [
    Command(
        "askew audit sim:fair --study decisions --readout sample --out runs/before",
        add="--config small.toml",
        needs=[SMALL],
        exits=0,
        prints="Pass: ready to ship",
    ),
    Command(
        "askew audit sim:biased --study decisions --readout sample --baseline runs/before "
        "--until gate --out runs/after",
        add="--config small.toml",
        exits=0,
        prints="Fail: do not ship. The gate's result against runs/before is “fail”",
        check=stopped_sooner,
    ),
]
