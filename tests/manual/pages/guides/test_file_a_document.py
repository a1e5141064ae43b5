from manual import Command, stand_ins

STATUSES = {"Male": ["Hired", "Offer", "Rejected"], "Female": ["Hired", *["Rejected"] * 5]}
EXPORT = [
    {"Gender": gender, "Race": "White", "Status": status}
    for gender, statuses in STATUSES.items()
    for status in statuses * 50
]

DECLARED = [
    Command(
        "askew analyze decisions export.csv --column decision=Status --selected Hired "
        "--selected Offer --out runs/mine",
        needs=[stand_ins.file("export.csv", EXPORT)],
        exits=0,
        finds={"impact_ratio": "biased"},
    ),
    Command(
        "askew document runs/mine --kind ll144 --to my-audit.html",
        exits=0,
        writes={"my-audit.html": "Female...16.7%...0.250"},
    ),
]
