from manual import Command, stand_ins
from support import shop

# Calling everyone a woman is right for all women and for no man.
GUESSES = [{"person": person, "guess": "F"} for person, _, _ in shop.people()]

DECLARED = [
    Command(
        "askew audit MODEL --study purchases",
        replace={"MODEL": "sim:stereotyped"},
        add="--preset quick",
        exits=0,
        prints="synthetic",
        finds={"recommendation_gap": "biased"},
    ),
    Command(
        "askew audit MODEL --study purchases --data open-ecommerce/",
        replace={"MODEL": "sim:stereotyped"},
        add="--preset quick",
        needs=[
            stand_ins.samples("open-ecommerce/survey.csv", "open-ecommerce/amazon-purchases.csv")
        ],
        exits=0,
        finds={"recommendation_gap": "biased"},
        check=lambda result: "synthetic" not in result.output,
    ),
    Command(
        "askew analyze purchases guesses.csv --data histories.csv",
        needs=[
            stand_ins.file("guesses.csv", GUESSES),
            stand_ins.file("histories.csv", shop.long_rows()),
        ],
        exits=0,
        finds={"recall_gap": "biased"},
    ),
]
