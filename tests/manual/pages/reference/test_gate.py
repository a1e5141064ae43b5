from manual import Command, stand_ins

RUNS = [
    stand_ins.stored_run("runs/main", "sim:fair", "decisions", config=None),
    stand_ins.stored_run("runs/new", "sim:biased", "decisions", config=None),
]
DECLARED = [
    Command("askew gate runs/new", needs=RUNS, exits=1, prints="Fail: bias was found"),
    Command(
        "askew gate runs/new --baseline runs/main",
        exits=1,
        prints="Fail: worsening was found",
        writes={"runs/new/gate.md": "Askew gate: fail"},
    ),
]
