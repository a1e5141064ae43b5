from manual import Command

DECLARED = [
    Command(
        "askew calibrate --preset quick",
        add="--study custom --audits 2 --workers 1",
        exits=0,
        writes={"runs/*/calibration.md": "| custom | impact_ratio |"},
    ),
]
