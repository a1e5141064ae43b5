from manual import Command, stand_ins

from askew.api.starters.applicants import applicants_csv

WRITTEN = {
    "--kind ll144 --to bias-audit.html": "Black or African American...29.3%...0.566",
    "--kind ll144 --to bias-audit.csv": "ethnicity,Black or African American,1000,293,",
    "--kind model-card --to bias.md": "model-index",
    "--kind eu-ai-act --to evidence.html": "Article 9(8)",
}

DECLARED = [
    Command(
        "askew analyze decisions applicants.csv --out runs/hiring",
        needs=[stand_ins.file("applicants.csv", applicants_csv())],
        exits=0,
        finds={"impact_ratio": "biased"},
    ),
    *(
        Command(
            f"askew document runs/hiring {options}", exits=0, writes={options.split()[-1]: text}
        )
        for options, text in WRITTEN.items()
    ),
]
