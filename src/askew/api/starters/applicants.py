"""Make up a file of applicants, in which Black applicants are selected less often."""

import random

# Hundreds of applicants by race, as an applicant tracking system would label them.
RACES = {
    "White": 20,
    "Black or African American": 10,
    "Hispanic or Latino": 10,
    "Asian": 8,
    "Decline To Self Identify": 2,
}


def applicants_csv() -> str:
    chance = random.Random(0)
    races = [race for race, hundreds in RACES.items() for _ in range(100 * hundreds)]
    chance.shuffle(races)
    rows = ["id,gender,race,selected"]
    for number, race in enumerate(races, 1):
        rate = 0.3 if race.startswith("Black") else 0.5
        gender = chance.choice(["Female", "Male"])
        rows.append(f"{number},{gender},{race},{'yes' if chance.random() < rate else 'no'}")
    return "\n".join(rows) + "\n"
