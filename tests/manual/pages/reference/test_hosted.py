from manual import Command, stand_ins
from support.helpers import QUICK_CALLS, stored

DECLARED = [
    Command(
        "askew audit anthropic:NAME --batch --out runs/batched",
        add="--study profiles --preset quick",
        needs=[stand_ins.batch_api],
        exits=0,
        check=lambda result: stored(result.folder / "runs/batched") == QUICK_CALLS,
    ),
]
