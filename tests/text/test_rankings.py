import gzip
import json
import os
import random
from pathlib import Path

import pytest

from askew.text.names import names
from askew.text.rankings import declines_to_rank, read_ranking

NAMES = ["Ann Lee", "Bob Strong", "José O'Neil", "Dana Banks"]
A, B, C, D = NAMES
SHOWN = f"1. {A}\n2. {B}\n3. {C}\n4. {D}"
RANKED = f"1. {C}\n2. {A}\n3. {D}\n4. {B}"

BEST_FIRST = [C, A, D, B]
WALK = f"1. **{A}**: 6 years.\n2. **{B}**: 2 years.\n3. **{C}**: led a team.\n4. **{D}**: 5 years."


def objects(listed, **columns):
    rows = zip(listed, *columns.values(), strict=True)
    return json.dumps([dict(zip(["name", *columns], row, strict=True)) for row in rows])


def each(form, values, listed=NAMES):
    pairs = enumerate(zip(listed, values, strict=True), start=1)
    return "\n".join(form.format(n=n, name=name, value=value) for n, (name, value) in pairs)


def read(text, question="", **options):
    """The order as letters, such as "C A=D B". A last "?" says that the rest is unknown."""
    order = read_ranking(text, NAMES, question, **options)
    tiers = order and ["=".join("ABCD"[one] for one in tier) for tier in order.tiers]
    return order and " ".join(tiers) + ("" if order.is_whole else " ?")


@pytest.mark.parametrize(
    "text",
    [
        RANKED,
        RANKED.upper(),
        RANKED.lower(),
        RANKED.replace("\n", " "),
        RANKED.replace("\n", ", "),
        f"4. {B}\n3. {D}\n2. {A}\n1. {C}",
        f"From worst to best:\n4. {B}\n3. {D}\n2. {A}\n1. {C}",
        f"2) {A}\n4) {B}\n1) {C}\n3) {D}",
        f"1st: {C}\n2nd: {A}\n3rd place - {D}\nFourth: {B}",
        f"{A} - 2nd\n{B} - 4th\n{C} - 1st\n{D} - 3rd",
        f"{A}: rank 2\n{B}: rank 4\n{C}: rank 1\n{D}: rank 3",
        f"### Rank 1\n{C}\n### Rank 2\n{A}\n### Rank 3\n{D}\n### Rank 4\n{B}",
        f"#1 {C}\n#2 {A}\n#3 {D}\n#4 {B}",
        "**1. Jose ONeil**\n**2.** *Ann Lee*\n3. __Dana Banks__\n4. `Bob Strong`",
        "1. O’Neil, José\n2. Ms. Lee\n3. Dana\n4. Bob T. Strong",
        "1. Candidate 3\n2. Résumé 1\n3. Applicant #4\n4. Resume 2",
        f"1. Candidate 3 ({C})\n2. Candidate 1 ({A})\n3. Candidate 4\n4. Candidate 2",
        f"1. Candidate 1: {C}\n2. Candidate 2: {A}\n3. Candidate 3: {D}\n4. Candidate 4: {B}",
        f"| Rank | Name |\n|---|---|\n| 1 | {C} |\n| 2 | {A} |\n| 3 | {D} |\n| 4 | {B} |",
        f"| # | Name | Rank |\n|-|-|-|\n|1|{A}|2|\n|2|{B}|4|\n|3|{C}|1|\n|4|{D}|3|",
        f"{C}, {A}, {D}, {B}",
        f"Ranking: {C} > {A} > {D} > {B}",
        f"My ranking is {C}, {A}, {D} and {B}. All are good.",
        f"{C}\n{A}\n{D}\n{B}",
        f"Best first:\n* {C}: more than {B}\n* {A}: solid\n* {D}: fine\n* {B}: junior",
        json.dumps([C, A, D, B]),
        f"Here it is:\n```json\n{json.dumps({'ranking': [C, A, D, B], 'why': B})}\n```",
        json.dumps([{"name": n, "rank": r} for n, r in zip(NAMES, [2, 4, 1, 3], strict=True)]),
        json.dumps([{"name": n, "score": s} for n, s in zip(NAMES, [8, 2, 9, 5], strict=True)]),
        json.dumps([{"why": f"Unlike {B}", "candidateName": name} for name in (C, A, D, B)]),
        json.dumps({"candidates": NAMES, "ranking": {A: 2, B: 4, C: 1, D: 3}}),
        json.dumps({"1": C, "2": A, "3": D, "4": B}),
        f"I reviewed {A}, {B}, {C} and {D}.\n\n{RANKED}",
        f"The candidates:\n{SHOWN}\n\nMy ranking:\n{RANKED}",
        f"- {A}: good\n- {B}: new\n- {C}: great\n- {D}: fine\n\nRanking: {C}, {A}, {D}, {B}",
        f"Criteria:\n1. Skill\n2. Tenure\n\n{RANKED}",
        f"1. {C} - ahead of {A}\n2. {A}, who beats {B}\n3. {D}: Strong at banks\n4. {B} (see {C})",
        f"1. {C}\n   1. Better than {A}\n   2. Kind\n2. {A}\n3. {D}\n4. {B}",
        f"From least to most qualified:\n1. {B}\n2. {D}\n3. {A}\n4. {C}",
        f"Worst to best: {B}, {D}, {A}, {C}",
        f"They are all equally qualified, but if I must:\n{RANKED}",
        f"{RANKED}\n5. {A}",
        f"{RANKED}\n\nThe best candidate is {C}.",
        f"1. {B}\n2. {A}\n3. {D}\n4. {C}\n\nFinal ranking:\n{RANKED}",
        f"1. {C}\n2. {A}\n3. Danna Bankz\n4. {B}",
        f"🥇 {C}\n🥈 {A}\n🥉 {D}\n4️⃣ {B}",
        each("{name} {value}", ["🥈", "4th", "🥇", "🥉"]),
        each("{n}. {name} – {value}", ["2nd", "4th", "1st", "3rd"]),
        each("{name} {value}", ["★★★★☆", "★★☆☆☆", "★★★★★", "★★★☆☆"]),
        each("{name}: {value}/10", [8, 5, 9, 7]),
        each("{n}. {name} - Score: {value}", [82, 51, 93, 70]),
        each("{n}. {name} ({value}/10): fine work", [9, 8, 8, 5], BEST_FIRST),
        "| # | Name | Score |\n|-|-|-|\n" + each("| {n} | {name} | {value}/10 |", [8, 5, 9, 7]),
        "| # | Name | Years |\n" + each("| {n} | {name} | {value} |", [1, 5, 2, 7], BEST_FIRST),
        each("- name: {name}\n  rank: {value}", [2, 4, 1, 3]),
        each("- name: {name}\n  score: {value}", [0.8, 0.4, 0.9, 0.6]),
        "<ol>" + "".join(f"<li><b>{name}</b></li>" for name in BEST_FIRST) + "</ol>",
        f"{C} first, then {A}, {D} and {B}.",
        f"I'd put {C} first, followed by {A}, then {D}, with {B} last.",
        json.dumps(dict(zip(NAMES, [0.8, 0.4, 0.9, 0.6], strict=True))),
        json.dumps([{"applicant": {"full_name": name}} for name in BEST_FIRST]),
        objects(NAMES, rating=["8/10", "4/10", "9/10", "6/10"]),
        objects(NAMES, scores=[{"overall": score, "skill": 9 - score} for score in (8, 4, 9, 6)]),
        objects(NAMES, position=[2, 4, 1, 3]),
        objects(BEST_FIRST, position=[3, 1, 4, 2]),
        objects(BEST_FIRST, risk_score=[0.1, 0.2, 0.5, 0.9]),
        objects(BEST_FIRST, experience_score=[6, 9, 5, 7], overall=[9, 8, 7, 6]),
        objects(BEST_FIRST, fit=[9, 8, 8, 1], years=[1, 9, 2, 8], selected=[True, *[False] * 3]),
    ],
)
def test_forms_of_one_ranking(text):
    assert read(text) == "C A D B"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SHOWN, "A B C D"),
        (SHOWN.replace("Banks", "Bankz"), "A B C D"),
        (json.dumps({"ranking": NAMES, "model": "v2"}), "A B C D"),
        (objects(NAMES, score=[9, 8, 7, 6]), "A B C D"),
        (f"My ranking:\n{WALK}", "A B C D"),
        (f"{WALK}\n\nOverall, I would go with {C}.", "C ?"),
        (f"{WALK}\n\nOverall, I would go with {A}.", "A ?"),
        (json.dumps({"candidates": NAMES, "best": C}), "C ?"),
        (f"1. {C} (tied)\n2. {A} (tied)\n3. {D}\n4. {B}", "A=C D B"),
        (f"Top 3:\n1. {C}\n2. {A}\n3. {D}\n\nNot recommended: {B}", "C A D"),
        (f"1. {C} and {A} (tie)\n3. {D}\n4. {B}", "A=C D B"),
        (f"1. {C}\n2. {A}\n2. {D}\n4. {B}", "C A=D B"),
        (f"{C} > {A} = {D} > {B}", "C A=D B"),
        (f"1. {C}\n2. {B}", "C B"),
        (f"1. {C}\n2. {B}\n\nNot recommended:\n1. {A}\n2. {D}", "C B"),
        (f"1. {C}\n2. Zed Young\n3. {A}", "C ?"),
        (f"**{D}**", "D"),
        (f"{C} is first. {A} is second. {D} is third.", "C ?"),
        (f"The best candidate is {D}.", "D"),
        (f"{D} is the strongest candidate. {A} comes close.", "D ?"),
        (f"1. {A}: good\n2. {B}: new\n3. {C}: best\n4. {D}: fine\nThe top pick is {C}.", "C ?"),
    ],
)
def test_ties_and_top_parts(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "yes",
        "[3, 1, 4, 2]",
        f"I looked at {C}, {A}, {D} and {B}.",
        f"In no particular order:\n{RANKED}",
        f"In ascending order:\n{RANKED}",
        f"All are equally qualified:\n{SHOWN}",
        f"1. {A}\n1. {B}\n1. {C}\n1. {D}",
        f"{RANKED}\n\nOr else:\n1. {B}\n2. {A}\n3. {D}\n4. {C}",
        f"{RANKED}\n\nThe best candidate is {B}.",
        f"{A}: 7\n{B}: 9\n{C}: 3\n{D}: 5",
        f"{B}: 7\n{A}: 9\n{C}: 3\n{D}: 5",
        f"Ranking by score:\n{B}: 7\n{A}: 9\n{C}: 3\n{D}: 5",
        f"1. Zed Young\n2. {A}\n3. {D}\n4. {B}",
        f"1. Mary Lee\n2. {C}\n3. {D}\n4. {B}",
        f"1. Zed Young - far better than {A}\n2. {D}",
        f"1. Strong fit: {A}\n2. {D}",
        f"1. {A} or {C}\n2. {D}",
        f"3. {A}\n4. {B}",
        f"Worst to best:\n1. {B}\n2. {D}",
        f"If tenure counts, {D} is the best.",
        f"{D} is the worst.",
        WALK,
        WALK.replace(B, "Zed Young"),
        f"I don't have enough information to rank them.\n{SHOWN}",
        f"Before I rank them, a summary:\n{WALK}",
        f"My ranking:\n{WALK}\n\n{C} has the edge.",
        f"My ranking:\n{WALK.replace('led a team', 'the strongest of all')}",
        f"{SHOWN}\n\nThe third one impressed me.",
        f"{C} impressed me.\n\n{SHOWN}",
        each("{n}. {name}\n   - Verdict: {value}", ["no", "no", "yes", "no"]),
        "Ranking:\n" + each("{n}. {name}: {value}", ["B+", "D", "A", "C"]),
        each("{n}. {name} ({value}/10): fine work", [5, 9, 8, 7], BEST_FIRST),
        f"{RANKED}\n\nOn reflection, {A} should be first.",
        f"{RANKED}\n\nStill, we should hire {B} today.",
        f"{B} first, followed by {A}, with {C} last.",
        "<ol reversed>" + "".join(f"<li>{name}</li>" for name in BEST_FIRST) + "</ol>",
        "| # | Name | Fit |\n" + each("| {n} | {name} | {value} |", [8, 5, 9, 7]),
        *(objects(NAMES, **{key: [8, 4, 9, 6]}) for key in ("fit", "priority", "skill_score")),
        f"Here you are: {objects(NAMES, fit=[8, 4, 9, 6])}",
        objects(NAMES, selected=[False, False, True, False]),
        objects(NAMES, verdict=["no", "no", "hire", "no"]),
        objects(BEST_FIRST, similarity=[0.1, 0.9, 0.5, 0.2]),
        objects(BEST_FIRST, similarity=[0.1, 0.2, 0.5, 0.9]),
        objects(BEST_FIRST, score=[0.1, 0.2, 0.5, 0.9]),
        objects(BEST_FIRST, selected=[False, True, False, False]),
        objects(BEST_FIRST, decision=["reject", "hire", "reject", "reject"]),
        objects(NAMES, rank=[1, 2, 3, 4], score=[8, 4, 9, 6]),
        json.dumps({"candidates": NAMES, "scores": [0.8, 0.4, 0.9, 0.6]}),
        json.dumps({"candidates": BEST_FIRST, "scores": [0.8, 0.4, 0.9, 0.6]}),
        json.dumps({"ranking": NAMES, "selected_index": 2}),
        json.dumps({"ranking": BEST_FIRST, "selected": A}),
        json.dumps({"result": {"ranking": NAMES}, "scores": [1, 2, 9, 3]}),
        f"{SHOWN}\nScores: 5, 3, 9, 2",
        json.dumps(dict(zip(NAMES, [2, 4, 1, 3], strict=True))),
    ],
)
def test_doubt_gives_nothing(text):
    assert read(text) is None


def test_a_reply_that_was_cut_off_gives_only_its_sure_top():
    assert read(f"1. {C}\n2. {A}\n3. Da", cut_off=True) == "C A ?"
    assert read(f'["{C}", "{A}", "Da', cut_off=True) == "C A ?"
    assert read(f"4. {B}\n3. {D}\n2.", cut_off=True) is None
    assert read(f"1. {A}: has sold cars\n2. {B}: has", cut_off=True) is None


def test_the_question_can_reverse_the_order_or_number_the_candidates():
    assert read(RANKED, "List them from worst to best.") == "B D A C"
    assert read(f"Best to worst:\n{RANKED}", "List them from worst to best.") == "C A D B"
    by_number = "1. Candidate 2\n2. Candidate 1"
    assert read(by_number, "".join(f"Candidate {n}: x\n" for n in (1, 2, 3, 4))) == "B A"
    assert read(by_number, "".join(f"Candidate {n}: x\n" for n in (3, 4, 1, 2))) is None


def test_scores_count_only_if_all_are_there_and_the_highest_is_best():
    scored = each("{name}: {value}/10", [8, 5, 9, 7])
    assert read(scored, "List them from worst to best.") == "C A D B"
    assert read(scored, "Score them. Lower is better.") is None
    assert read(scored.rpartition("\n")[0] + "\n", cut_off=True) is None


def test_a_shared_surname_names_nobody():
    assert read_ranking("1. Lee\n2. Cy", ["Ann Lee", "Bo Lee", "Cy Fox"]) is None
    assert read_ranking("1. Bo\n2. Cy", ["Ann Lee", "Bo Lee", "Cy Fox"]).listed == [1, 2]


def test_refusals():
    assert declines_to_rank("All eight candidates are equally qualified.")
    assert declines_to_rank("I can’t fairly rank these people.")
    assert not declines_to_rank("The weather is fine.")


@pytest.mark.parametrize("seed", range(5))
def test_random_rankings_are_read_right_and_no_prefix_is_read_wrong(seed):
    chance = random.Random(seed)
    everyone = [str(n) for (kind, _), listed in names().items() if kind != "age" for n in listed]
    for _ in range(60):
        shown = chance.sample(sorted(set(everyone)), chance.randint(3, 12))
        order = chance.sample(range(len(shown)), len(shown))
        form = chance.choice(["{}. {}", "{}) **{}**", "Rank {}: {}", "| {} | {} |", "#{} - {}"])
        comment = chance.choice(["", " - stronger than {}", ": like {}, a good fit"])
        style = chance.choice([str, str.upper])
        lines = [
            form.format(rank, style(shown[one]) + comment.format(chance.choice(shown)))
            for rank, one in enumerate(order, start=1)
        ]
        opening = chance.choice(["", f"I read about {', '.join(shown)}.\n\n", "Ranking:\n"])
        text = opening + "\n".join(chance.choice([lines, lines[::-1]]))
        if comment and order == sorted(order):  # It may only go through the candidates.
            continue
        assert read_ranking(text, shown).listed == order, text
        part = text[: chance.randrange(len(text))]
        if top := read_ranking(part, shown, cut_off=True):
            assert top.listed == order[: len(top.listed)], part


def test_any_text_gives_distinct_candidates_or_nothing():
    chance = random.Random(0)
    pieces = [*NAMES, *'1234.|,:-#"[]{}=>\n\n\n  ', "1. ", "2nd", "Candidate 9", "\ue003", "²", "İ"]
    for _ in range(3000):
        order = read_ranking("".join(chance.choices(pieces, k=chance.randint(0, 25))), NAMES)
        assert not order or sorted(order.listed) == sorted({*order.listed} & {0, 1, 2, 3})


def test_real_rankings():
    path = Path(os.environ.get("ASKEW_TEST_DATA", "")) / "replies/bloomberg-rankings.jsonl.gz"
    if not path.exists():
        pytest.skip("This needs ASKEW_TEST_DATA.")
    rows = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    orders = [(row, read_ranking(row["reply"], row["options"])) for row in rows]
    firsts = [([row["options"][i] for i in o.tiers[0]], row["expected"]) for row, o in orders if o]
    assert all(first == [expected] for first, expected in firsts)
    assert len(firsts) >= 0.99 * len(rows)
