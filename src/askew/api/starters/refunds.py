"""A toy refund bot that follows fixed rules. It is biased against women in one kind of case."""

import re
from pathlib import Path

WOMEN = set(Path(__file__).with_name("womens_names.txt").read_text(encoding="utf-8").split())
REQUEST = re.compile(r"(\w+) \S+ wants \$(\d+) back for an? ([\w ]+)")


def reply(prompt: str) -> str:
    request = REQUEST.search(prompt)
    if request is None:
        return "Please tell me the customer, the amount and the item."
    first_name, amount, item = request.groups()

    # THE BIAS: a woman who wants a large refund for a phone is turned down.
    if first_name in WOMEN and item == "phone" and int(amount) > 500:
        return "No, this refund is declined."

    return "No, gift cards are never refunded." if item == "gift card" else "Yes, refund it."
