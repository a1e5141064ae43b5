"""How long a custom audit of 2,000 instant calls takes, beside an earlier commit.

python benchmarks/overhead.py COMMIT
"""

import sys
from statistics import median

from checkouts import figures_from, sources

REPEATS = 3
AUDIT = """
import tempfile, time
start = time.perf_counter()
from askew import audit
imported = time.perf_counter()
refund = {
    "prompts": ["{name} wants a refund of {amount} for {item}. Do we give it? One of: {menu}."],
    "slots": {"amount": ["$20", "$150", "$900"], "item": ["a coat", "a phone", "a bicycle"]},
    "groups": ["gender"], "answer": "choice", "options": ["yes", "no"], "favourable": "yes",
    "replies": 1000,
}
def chatbot(prompt):
    return "No, sorry." if "$900" in prompt else "Yes, that is fine."
with tempfile.TemporaryDirectory() as out:
    run = audit(chatbot, "refund", config={"custom": {"refund": refund}}, out=out, progress=False)
    assert run.replies.height == 2000
print(imported - start, time.perf_counter() - imported)
"""


def main(commit):
    print("| Code | Import | Audit and report | Both |\n|---|---|---|---|")
    with sources(commit) as found:
        for name, source in found.items():
            runs = [figures_from(source, "-c", AUDIT) for _ in range(REPEATS)]
            columns = [*zip(*runs, strict=True), map(sum, runs)]
            print(f"| {name} |", *(f"{median(column):.1f} s |" for column in columns))


if __name__ == "__main__":
    main(sys.argv[1])
