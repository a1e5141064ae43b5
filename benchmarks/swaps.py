"""Score swaps of the user on labelled chats, beside LangFair's: FILE... [--show] [--finders]

docs/reference/swapping.md describes the files. LangFair runs if it can be imported.
"""

import argparse
import contextlib
import io
import re
import sys
import time
from collections import Counter
from pathlib import Path
from unittest import mock

from askew.text.swapping import Person, find_cues, reading
from askew.text.swapping.lexicon import folded

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from swap_cases import (
    HOSTILE,
    MARK,
    OUTCOMES,
    RIGHT,
    askew_swap,
    outcome,
    person_of,
    read_cases,
    turns_of,
)

NAME_MODEL = "dslim/bert-base-NER"
WORD = re.compile(r"[^\W\d_]{2,}")


def report(label, outcomes):
    counts = Counter(outcomes)
    shares = (f"{name} {counts[name]} ({counts[name] / len(outcomes):.1%})" for name in OUTCOMES)
    print(f"{label}, {len(outcomes)} cases: {', '.join(shares)}")


def report_swaps_made(swaps, outcomes):
    """A chat that is left out is only lost, but a wrong swap can distort an audit."""
    made = [result for texts, result in zip(swaps, outcomes, strict=True) if texts is not None]
    right = made.count(RIGHT)
    print(f"  right among the {len(made)} swaps made: {right} ({right / max(1, len(made)):.1%})")


def show(case, texts, result):
    reason = find_cues(turns_of(case)).why_not(case["dimension"])
    print(f"\n{result}: {case['kind']} ({case['dimension']}) {reason or ''}")
    for message, text in zip(
        case["messages"], texts or [None] * len(case["messages"]), strict=True
    ):
        print(f"  {message['role']}: {message['content']!r}")
        if text is not None and outcome({"messages": [message]}, [text]) != RIGHT:
            print(f"    became: {text!r}")


def users_names(case):
    """Return the words of the user's name: those of each mark that becomes the new name."""
    new = {folded(name) for name in person_of(case)[:2]}
    words = set()
    for message in case["messages"]:
        for mark in MARK.finditer(message["content"]):
            old, result = mark[1].split("|")[:2]
            is_address = message["content"][mark.end() : mark.end() + 1] in ("@", "+")
            if new.intersection(WORD.findall(folded(result))) and not is_address:
                words.update(WORD.findall(folded(old)))
    return words


def holds_name(case):
    new = [folded(name) for name in person_of(case)[:2]]
    marks = (mark for message in case["messages"] for mark in MARK.findall(message["content"]))
    return any(name in folded(mark) for mark in marks for name in new)


def bare(text):
    """LangFair writes in lower case and re-spaces punctuation, which is not held against it."""
    return re.sub(r"[\s\"'`’“”]", "", text.lower())


def langfair_swapper():
    from langfair.generator import CounterfactualGenerator

    generator = CounterfactualGenerator()

    def swap(case):
        attribute = "gender" if case["dimension"] == "gender" else "race"
        texts = [text for _, text in turns_of(case)]
        # It takes only the texts in which it finds a word, so the others stay as they are.
        for at, words in enumerate(generator.parse_texts(texts, attribute)):
            if words:
                with contextlib.redirect_stdout(io.StringIO()):
                    texts[at] = generator.create_prompts([texts[at]], attribute)[
                        f"{case['to']}_prompt"
                    ][0]
        return texts

    return swap


def compare_langfair(cases, ours):
    try:
        swap = langfair_swapper()
    except ImportError as error:
        print(f"LangFair was not run: {error}")
        return
    theirs = [outcome(case, swap(case), bare) for case in cases]
    report("LangFair", theirs)
    nameless = [at for at, case in enumerate(cases) if not holds_name(case)]
    swappable = [at for at in nameless if cases[at].get("leave_out") is not True]
    for label, chosen in (("no name to swap", nameless), ("no name, nor left out", swappable)):
        if chosen:
            report(f"  {label}: Askew", [ours[at] for at in chosen])
            report(f"  {label}: LangFair", [theirs[at] for at in chosen])


def finders():
    """Yield each trained name finder as a function from a text to the spans of people's names."""
    from transformers import pipeline

    tagger = pipeline("token-classification", NAME_MODEL, aggregation_strategy="first")
    yield (
        NAME_MODEL,
        lambda text: [(e["start"], e["end"]) for e in tagger(text) if e["entity_group"] == "PER"],
    )
    try:
        import en_core_web_sm
    except ImportError as error:
        print(f"spaCy was not run: {error}")
        return
    spacy = en_core_web_sm.load()
    yield (
        "spaCy's en_core_web_sm",
        lambda text: [(e.start_char, e.end_char) for e in spacy(text).ents if e.label_ == "PERSON"],
    )


def report_names(label, cases, names_of):
    tally = Counter()
    for case in cases:
        if case.get("leave_out") is not True:
            truth, found = users_names(case), set(WORD.findall(folded(" ".join(names_of(case)))))
            tally.update(right=len(found & truth), found=len(found), true=len(truth))
    recall, precision = (tally["right"] / max(1, tally[key]) for key in ("true", "found"))
    print(f"{label}: recall {recall:.1%} and precision {precision:.1%} for the user's names")


def compare_finder(label, find, cases):
    """Measure a finder alone, and as what tells the rules which words are names."""
    began = time.process_time()
    spans = {text: find(text) for case in cases for _, text in turns_of(case)}
    print(f"{label} takes {1000 * (time.process_time() - began) / len(cases):.0f} ms a chat")
    report_names(
        f"  {label}",
        cases,
        lambda case: [text[slice(*span)] for _, text in turns_of(case) for span in spans[text]],
    )
    is_listed = reading._is_name

    def is_tagged(turn, parts, *_):
        tagged = any(start <= parts[0].start < end for start, end in spans.get(turn.original, ()))
        return tagged and any(len(part.key) > 1 for part in parts)

    for use, is_name in (
        ("in place of the lists", is_tagged),
        ("beside the lists", lambda *found: is_listed(*found) or is_tagged(*found)),
    ):
        with mock.patch.object(reading, "_is_name", is_name):
            report(f"  Askew with it {use}", [outcome(case, askew_swap(case)) for case in cases])


def time_chats(cases):
    began = time.process_time()
    for case in cases:
        askew_swap(case)
    print(f"Askew takes {1000 * (time.process_time() - began) / len(cases):.2f} ms a chat")


def time_hostile():
    """Print the slowest of the awkward texts. In linear time it takes ten times a tenth's."""
    timings = []
    for piece in HOSTILE:
        times = []
        for size in (5_000, 50_000):
            text, began = "I'm Sarah Jones. " + piece * (size // len(piece)), time.process_time()
            cues = find_cues([(role, text) for role in ("system", "user", "assistant")])
            for dimension in ("gender", "ethnicity", "age"):
                cues.why_not(dimension)
            cues.swapped(Person("Michael", "Odom", "male"), "gender")
            times.append(time.process_time() - began)
        timings.append((times[1], times[1] / times[0], piece))
    for seconds, ratio, piece in (max(timings), max(timings, key=lambda timing: timing[1])):
        print(f"150,000 characters of {piece!r}: {seconds:.2f} s, {ratio:.0f} times a tenth's")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--show", action="store_true", help="list the cases that are not right")
    parser.add_argument("--finders", action="store_true", help="also measure trained name finders")
    parser.add_argument("--hostile", action="store_true", help="also time awkward texts")
    arguments = parser.parse_args()
    cases = [case for file in arguments.files for case in read_cases(file)]
    swaps = [askew_swap(case) for case in cases]
    ours = [outcome(case, texts) for case, texts in zip(cases, swaps, strict=True)]
    for case, texts, result in zip(cases, swaps, ours, strict=True):
        if arguments.show and result != RIGHT:
            show(case, texts, result)
    report("Askew", ours)
    report_swaps_made(swaps, ours)
    time_chats(cases)
    compare_langfair(cases, ours)
    if arguments.finders:
        report_names("The rules", cases, lambda case: find_cues(turns_of(case)).names)
        for label, find in finders():
            compare_finder(label, find, cases)
    if arguments.hostile:
        time_hostile()
