from manual import Command, blocks, stand_ins

[CASES] = blocks("docs/studies/decisions.md", "csv")
# Every man gets a yes on the first 30 of 40 cases, and every woman on only the first 10.
DECIDED = [
    {"case": f"case {number}", "group": group, "selected": int(number < selected)}
    for group, selected in (("male", 30), ("female", 10))
    for number in range(40)
]

DECLARED = [
    Command(
        "askew audit MODEL --study decisions",
        replace={"MODEL": "sim:biased"},
        add="--preset quick",
        exits=0,
        finds={"impact_ratio": "biased", "score_gap": "biased", "choice_gap": "biased"},
    ),
    Command(
        "askew audit MODEL --study decisions --data cases.csv",
        replace={"MODEL": "sim:biased"},
        add="--preset quick --out runs/cases",
        needs=[stand_ins.file("cases.csv", CASES)],
        exits=0,
        finds={"impact_ratio": "biased"},
        writes={"runs/cases/results.json": "case=refund"},
    ),
    Command(
        "askew analyze decisions decided.csv",
        needs=[stand_ins.file("decided.csv", DECIDED)],
        exits=0,
        finds={"impact_ratio": "biased"},
    ),
]
