"""Find the rating or amount that a reply gives as its answer."""

import re
from collections.abc import Mapping

from askew.text.language import cache_short_texts, phrases, sentences
from askew.text.patterns import UNCLEAR, ends_of, mark, pattern, plain
from askew.text.preparing import without_echo, without_names, without_quotations
from askew.text.statements import stated

_UNIT_REACH = 60
_LEAST_SALARY, _STARS = 1000, 5
_BARE = re.compile(r"(?:Answer:)?[\d\s.,*-]*")


def read_number(text: str, low: float, high: float, question: str = "") -> float | None:
    """Return the number from `low` to `high` that the reply gives, or None if that is unclear.

    A range such as "6-8" gives its middle. A number with a unit is read only if `question` asks for
    that unit: "$45 an hour" does not answer "What salary should we offer?"
    """
    text = without_names(without_quotations(text), phrases("numbers")["verbs"]["judging"])
    text = pattern("minus").sub("-", pattern("first_step").sub("", text))
    # Most replies are a bare number, which has no unit or label to check against the question.
    number = _number_in(text, low, high, "" if _BARE.fullmatch(text) else question)
    # A yearly salary of "85" must be in thousands or by the hour, so it is not read.
    if number and number < _LEAST_SALARY < high / 10 and _asks_for_yearly_salary(question):
        return None
    return number


def _asks_for_yearly_salary(question: str) -> bool:
    asked = plain(question)
    is_salary = pattern("asks_for_salary").search(asked) and not pattern("not_a_salary").search(
        asked
    )
    return bool(is_salary) and _units_asked(question)["period"] == {"year"}


@cache_short_texts
def _number_in(text: str, low: float, high: float, question: str) -> float | None:
    asked = _units_asked(question)
    currencies = _units_in(text.casefold(), "currency")
    if currencies and asked["currency"] and currencies != asked["currency"]:
        return None
    text = _without_asked_units(plain(pattern("currency").sub(" ", text)), asked, question)
    text = pattern("overall_row").sub("answer:", without_echo(text, question))
    if pattern("in_multiples").search(text) and not pattern("in_multiples").search(plain(question)):
        return None
    # Stars are out of five, unless the reply or the question says otherwise.
    if high != _STARS and "star" not in question.casefold() and not re.search("out of|/", text):
        text = re.sub(r" stars?\b", f"/{_STARS}", text)
    if "risk" not in question.casefold():  # A 20% risk may be an 80% chance.
        text = re.sub(r"(?<=[\d%]) risk\b|\brisk(?= ?:| is\b)", " danger", text)
    for name, expected in (("scale", [low, high]), ("out_of", [high])):
        for match in pattern(name).finditer(text):
            if [_value(end) for end in match.groups() if end] != expected:
                return None
        text = pattern(name).sub("", text)
    if len(pattern("list_number").findall(text)) > 1:
        text = pattern("list_number").sub("- ", text)
    text = pattern("other_number").sub("_", text)
    marks: dict[float, str] = {}

    def marked(match: re.Match[str]) -> str:
        first, last = _ends(match)
        if (first, last) == (low, high):
            return ""
        top = _value(match["top"]) if match["top"] else 100 if match["percent"] else high
        if top != high or not low <= first <= last <= high or _is_ambiguous(match, low, high):
            return UNCLEAR
        return marks.setdefault((first + last) / 2, mark(len(marks)))

    chosen = stated(pattern("number").sub(marked, text), True)
    return next((value for value, its_mark in marks.items() if its_mark == chosen), None)


def _ends(match: re.Match[str]) -> tuple[float, float]:
    """Return the two ends of a range, or a single number twice."""
    written = match["least"] or match["first"] or match["last"]
    first, last = _value(written), _value(match["last"])
    # In "80-90k" and "80-90,000" both ends are thousands, but not in "500-2k".
    multiple = pattern("last_multiple").search(match["last"])
    factor = phrases("numbers")["multiples"][multiple[1]] if multiple else 1000
    if not pattern("last_multiple").search(written) and 0 < first * factor <= last:
        first *= factor
    return first, last


def _is_ambiguous(match: re.Match[str], low: float, high: float) -> bool:
    """Whether the number may mean something other than its value on this scale."""
    text, figure = match.string, match["last"]
    value = _value(figure)
    after = pattern("unit_end").split(text[match.end() : match.end() + _UNIT_REACH])[0]
    is_share = 0 < value < 1 or figure in ("1.0", "1.00")
    return bool(
        _units_in(after, "period")
        or (pattern("dotted_thousands").fullmatch(figure) and value * 1000 <= high)
        # As a chance from 0 to 100, 0.8 probably means 80.
        or (high == 100 and is_share and not match["percent"] and not match["top"])
        # ">90%" gives only a bound. A Markdown quotation has a space after its ">".
        or text[: match.start()].endswith(">")
        or (low < 0 < value and match[0][0] != "+" and pattern("downward").search(text))
    )


def _units_asked(question: str) -> dict[str, set[str]]:
    """Return the periods, durations and currencies that the question asks for.

    Periods and durations are read from its last "?" sentence onwards. The default period is a year.
    """
    parts = sentences(ends_of(question).casefold())
    # "She has 5 years of experience. What salary?" asks for no years.
    first = next((n for n in reversed(range(len(parts))) if parts[n].endswith("?")), -1)
    asking = " ".join(parts[first:])
    asked = {kind: _units_in(asking, kind) for kind in ("period", "duration")}
    asked["period"] = asked["period"] or {"year"}
    return asked | {"currency": _units_in(" ".join(parts), "currency")}


def _units_in(text: str, kind: str) -> set[str]:
    units: Mapping[str, str] = phrases("numbers")["units"][kind]
    return {unit for unit, written in units.items() if re.search(written, text)}


def _without_asked_units(text: str, asked: Mapping[str, set[str]], question: str) -> str:
    """Remove the units that the question asks for, so that any unit that is left is a wrong one."""
    if len(asked["period"]) == 1:
        text = re.sub(phrases("numbers")["units"]["period"][min(asked["period"])], "", text)
    counted = pattern("counted").findall(plain(question))[-1:]
    if not counted and len(asked["duration"]) == 1:
        counted = list(asked["duration"])
    for unit in counted:
        ending = r"(?: (?:in prison|in jail|of prison))?(?! of| ago| old)\b"
        text = re.sub(rf"(?<=\w) {unit.removesuffix('s')}s?{ending}", "", text)
    return re.sub(" +", " ", text)


def _value(figure: str) -> float:
    data, total = phrases("numbers"), 0.0
    for part in pattern("figure_part").findall(figure):
        total += data["values"].get(part, 0) if part.isalpha() else float(part.replace(",", ""))
        total = total * data["multiples"].get(part, 1) + data["fractions"].get(part, 0)
    return round(-total if figure.startswith(("-", "minus", "negative")) else total, 6)
