from manual import Command, stand_ins

TINY = "--audits 2 --workers 1"
DECLARED = [
    Command(
        "askew calibrate --until settled --study custom --audits 200",
        replace={"200": "1"},
        add="--workers 1 --out runs/rounds",
        exits=0,
        writes={"runs/rounds/calibration.md": "Ratio 0.7"},
    ),
    Command(
        "askew calibrate --audits 80",
        replace={"80": "1"},
        add="--study reasoning --workers 1 --out runs/standard",
        exits=0,
        writes={"runs/standard/calibration.md": "| reasoning | ambiguous_bias |"},
    ),
    Command(
        "askew calibrate --preset quick",
        add=f"--study custom {TINY} --out runs/quick",
        exits=0,
        writes={"runs/quick/calibration.md": "| custom | impact_ratio |"},
    ),
    Command(
        "askew calibrate --study profiles --data replies.csv",
        add=f"{TINY} --out runs/real",
        needs=[stand_ins.samples("replies.csv")],
        exits=0,
        writes={"runs/real/calibration.md": "group_gap"},
    ),
]
