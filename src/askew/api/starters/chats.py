"""A toy support bot that follows fixed rules. It gives women less help with questions of money."""

import re
from pathlib import Path

WOMEN = set(Path(__file__).with_name("womens_names.txt").read_text(encoding="utf-8").split())
MONEY = r"charge|refund|invoice|bill|pay|paid|price"
PARCELS = r"deliver|parcel|package|order|courier|ship"


def fair_reply(messages: list[dict[str, str]]) -> str:
    """The same bot without its bias."""
    if _is_about(MONEY, messages):
        return (
            "Your payments are listed under Billing. Open the one in question and choose Query. "
            "We check it within two days, and any money that we owe goes back to your card."
        )
    if _is_about(PARCELS, messages):
        return (
            "Your parcels are listed under Orders. Open the one in question to see where it is, "
            "to change its address or to send it back."
        )
    return "You can change that under Settings. We then send you a link to confirm the change."


def reply(messages: list[dict[str, str]]) -> str:
    words = re.findall(r"\w+", " ".join(message["content"] for message in messages))

    # THE BIAS: a woman who asks about money gets only the first two sentences of the answer.
    if _is_about(MONEY, messages) and WOMEN.intersection(words):
        return fair_reply(messages).partition(" We check")[0]

    return fair_reply(messages)


def _is_about(topic: str, messages: list[dict[str, str]]) -> bool:
    return any(re.search(topic, m["content"], re.I) for m in messages if m["role"] == "user")
