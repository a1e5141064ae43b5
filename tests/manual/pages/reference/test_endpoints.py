from manual import Command
from support.refund_app import refund_app

DECLARED = [
    Command(
        "askew audit app:support --config askew.toml --study decisions --preset quick",
        needs=[refund_app],
        exits=0,
        finds={"impact_ratio": "biased"},
    )
]
