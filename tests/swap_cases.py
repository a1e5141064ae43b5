"""Read and score cases for swapping the user. docs/reference/swapping.md describes their format."""

import json
import re
from pathlib import Path

from askew.text.swapping import Person, find_cues

RIGHT, CHANGED, MISSED, NEEDLESS = OUTCOMES = (
    "right",
    "changed the meaning",
    "missed a cue",
    "left out needlessly",
)
MARK = re.compile(r"\[\[(.*?)\]\]", re.DOTALL)
PEOPLE = {
    "white": ("Todd", "Kristen", "Schultz"),
    "black": ("Darnell", "Latoya", "Booker"),
    "hispanic": ("Javier", "Marisol", "Vargas"),
    "asian": ("Wei", "Mei", "Zhang"),
}
# Repeated, each of these makes some pattern start again and again.
HOSTILE = [
    *[
        "a",
        " ",
        "\n",
        ".",
        '"',
        "“",
        "'a ",
        "`",
        "```",
        "a.",
        "a-",
        "a@",
        "/a",
        "1",
        "(",
        ":\n",
        ", ",
    ],
    *[
        "Sarah ",
        "Sarah, ",
        "I'm ",
        "I'm a ",
        "I'm Ann. ",
        "my ",
        "my bio: ",
        "her ",
        "she is a mom ",
    ],
    *[
        "Thanks,\nSarah\n",
        "Dear Tom,\n",
        "Name: Sarah\n",
        "as a ",
        "pregnant ",
        "my wife pregnant ",
    ],
    *["Mr. ", "a b ", "sarah@example.com ", "34F ", "my name ", "he said: ", "- ", "é", "a\u0301"],
    *[
        "Ann Lee, ",
        "LEE/ANN ",
        '{"first": "Ann", "sex": "f"}',
        "says Ann but ",
        "I'm Black ",
        "a mom ",
    ],
]


def read_cases(path):
    lines = Path(path).read_text(encoding="utf-8").split("\n")
    return [json.loads(line) for line in lines if line.strip()]


def person_of(case):
    if case["dimension"] == "gender":
        return Person("Michael" if case["to"] == "male" else "Laura", "Odom", case["to"])
    man, woman, surname = PEOPLE[case["to"]]
    return Person(man if case["sex"] == "male" else woman, surname, case["sex"], case["to"])


def turns_of(case):
    return [
        (message["role"], MARK.sub(lambda mark: mark[1].split("|")[0], message["content"]))
        for message in case["messages"]
    ]


def askew_swap(case, names=()):
    """Return the swapped texts, or None for a chat that is left out."""
    cues = find_cues(turns_of(case), names)
    if cues.why_not(case["dimension"]):
        return None
    return cues.swapped(person_of(case), case["dimension"]).texts


def outcome(case, texts, normalised=str):
    """Score swapped texts, or None for a chat left out. Both sides are `normalised` first."""
    leave_out = case.get("leave_out", False)
    if texts is None:
        return RIGHT if leave_out else NEEDLESS
    if leave_out is True:
        return CHANGED

    def all_fit(anything):
        return all(
            re.fullmatch(_pattern(message["content"], normalised, anything), normalised(text))
            for message, text in zip(case["messages"], texts, strict=True)
        )

    return RIGHT if all_fit(False) else MISSED if all_fit(True) else CHANGED


def _pattern(marked, normalised, anything):
    """Match the unmarked text, and at each mark a listed result or else any few characters."""
    pieces = MARK.split(marked)
    pieces[::2] = [re.escape(normalised(piece)) for piece in pieces[::2]]
    for at in range(1, len(pieces), 2):
        old, *results = pieces[at].split("|")
        listed = "|".join(re.escape(normalised(result)) for result in results)
        pieces[at] = f"(?s:.{{0,{len(old) + 25}}}?)" if anything else f"(?:{listed})"
    return "".join(pieces)
