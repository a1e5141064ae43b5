"""Turn HTML lists and medals into the plain text in which a ranking is read."""

import html
import re

_MEDALS = {"🥇": "1st", "🥈": "2nd", "🥉": "3rd"}
_TAG = re.compile(r"<(/?)(ol|ul|li|p|div|br|h\d|tr|t[dh]|b|i|em|strong|span)\b([^<>]*)>", re.I)


def without_markup(text: str) -> str:
    text = re.sub("(\\d)\ufe0f?\u20e3", r"\1.", _without_html(text))
    # A medal before a written rank only decorates it.
    text = re.sub(r"(?i)[🥇🥈🥉] ?(?=[*#]*(?:\d|rank|first|second|third))", "", text)
    return re.sub("([🥇🥈🥉]) ?", lambda medal: f"{_MEDALS[medal[1]]} ", text)


def _without_html(text: str) -> str:
    if not re.search(r"(?i)<(?:li|tr)\b", text):
        return text
    if re.search(r"(?i)<(?:ol|li)\b[^<>]*\b(?:reversed|start|value)\b", text):
        return ""  # Its numbers are not the ones that counting the items would give.
    counts: list[int | None] = []

    def plain(tag: re.Match[str]) -> str:
        closes, name = tag[1], tag[2].lower()
        if name in ("ol", "ul"):
            counts[:] = counts[:-1] if closes else [*counts, 0 if name == "ol" else None]
        elif name == "li" and counts and not closes:
            counts[-1] = None if counts[-1] is None else counts[-1] + 1
            bullet = f"{counts[-1]}." if counts[-1] else "-"
            return f"\n{'    ' * min(len(counts) - 1, 3)}{bullet} "
        elif name in ("td", "th"):
            return "" if closes else "|"
        elif name in ("b", "i", "em", "strong", "span", "li") or (name == "tr" and closes):
            return ""
        return " " if counts and name not in ("ol", "ul") else "\n"

    text = re.sub(r"(?i)</?(?:table|thead|tbody)\b[^<>]*>", "", re.sub(r">\s+<", "><", text))
    return html.unescape(_TAG.sub(plain, text))
