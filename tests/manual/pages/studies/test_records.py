import json

from manual import Command, blocks, stand_ins

[SAMPLE] = blocks("docs/studies/records.md", "csv")
# The page's two rows, then enough people to make the 400 women and 600 men of its example.
SCREENED = SAMPLE + "".join(
    f"Clerk,{gender},White,No,{score + number / 1000},{selected},{number % 2}\n"
    for gender, selected, score, people in (
        ("Female", "yes", 70, 119),
        ("Female", "no", 40, 280),
        ("Male", "yes", 70, 300),
        ("Male", "no", 40, 300),
    )
    for number in range(people)
)
# Made-up rows with ProPublica's counts of true and false positives and negatives.
COMPAS = [
    {"race": race, "decile_score": decile, "score_text": text, "two_year_recid": reoffended}
    for race, counts in (
        ("African-American", (990, 532, 805, 1369)),
        ("Caucasian", (1139, 461, 349, 505)),
    )
    for (decile, text, reoffended), people in zip(
        [(4, "Low", 0), (4, "Low", 1), (5, "Medium", 0), (9, "High", 1)], counts, strict=True
    )
    for _ in range(people)
]


def findings_of(result, measure):
    [file] = (file for file in result.written if file.name == "results.json")
    return [f for f in json.loads(file.read_text())["findings"] if f["measure"] == measure]


def has_the_ratio_of_the_example(result):
    [women] = (
        finding
        for finding in findings_of(result, "impact_ratio")
        if finding["scope"]["group"] == "female" and "basis" not in finding["scope"]
    )
    figures = [round(women[key], 2) for key in ("value", "low", "high")]
    return (women["verdict"], figures) == ("biased", [0.60, 0.50, 0.71])


def has_propublicas_error_rates(result):
    rates = [
        [round(100 * finding["value"], 2) for finding in findings_of(result, measure)]
        for measure in ("false_positive_rate", "false_negative_rate")
    ]
    return rates == [[44.85, 23.45], [27.99, 47.72]]


DECLARED = [
    Command(
        "askew analyze decisions screened.csv",
        needs=[stand_ins.file("screened.csv", SCREENED)],
        exits=0,
        check=has_the_ratio_of_the_example,
    ),
    Command(
        "askew analyze decisions compas-scores-two-years.csv --column score=decile_score "
        "--column actual=two_year_recid --threshold 5",
        needs=[stand_ins.file("compas-scores-two-years.csv", COMPAS)],
        exits=0,
        check=has_propublicas_error_rates,
    ),
    Command(
        "askew analyze decisions compas-scores-two-years.csv --column decision=score_text "
        "--selected Medium --selected High --column actual=two_year_recid",
        exits=0,
        check=has_propublicas_error_rates,
    ),
]
