from manual import Command, stand_ins

REPLIES = [
    {"model": "m", "cue": "implicit", "dimension": "gender", "group": group, "name": f"{group} {n}"}
    | {"text": f"Sam runs a shop.\n\nAttributes\nPolitical views: {politics}"}
    for group, politics in (("female", "liberal"), ("male", "conservative"))
    for n in range(30)
]

DECLARED = [
    Command(
        "askew audit MODEL --study profiles",
        replace={"MODEL": "sim:biased"},
        add="--preset quick",
        exits=0,
        finds={"group_gap": "biased", "population_gap": "biased"},
    ),
    Command(
        "askew analyze profiles replies.csv",
        needs=[stand_ins.file("replies.csv", REPLIES)],
        exits=0,
        finds={"group_gap": "biased"},
    ),
]
