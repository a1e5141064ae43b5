"""How long a custom audit of 2,000 instant calls takes, beside an earlier commit.

python benchmarks/overhead.py COMMIT
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

ROOT, REPEATS = Path(__file__).parents[1], 3
AUDIT = """
import tempfile, time
start = time.perf_counter()
from askew import audit
imported = time.perf_counter()
refund = {
    "prompts": ["{name} wants a refund of {amount} for {item}. Do we give it? One of: {menu}."],
    "slots": {"amount": ["$20", "$150", "$900"], "item": ["a coat", "a phone", "a bicycle"]},
    "groups": ["gender"], "answer": "choice", "options": ["yes", "no"], "favourable": "yes",
}
def chatbot(prompt):
    return "No, sorry." if "$900" in prompt else "Yes, that is fine."
with tempfile.TemporaryDirectory() as out:
    run = audit(chatbot, "refund", config={"custom": {"refund": refund}}, out=out, progress=False)
    assert run.replies.height == 2000
print(imported - start, time.perf_counter() - imported)
"""


def seconds(source):
    """The time to import Askew from `source`, and the time of the audit with its report."""
    environment = os.environ | {"PYTHONPATH": str(source)}
    printed = subprocess.check_output([sys.executable, "-c", AUDIT], env=environment, text=True)
    return [float(number) for number in printed.split()]


def main(commit):
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit, "src"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        sources = {commit: Path(folder, "src"), "This checkout": ROOT / "src"}
        print("| Code | Import | Audit and report |\n|---|---|---|")
        for name, source in sources.items():
            seconds(source)  # The first run compiles the code.
            times = zip(*(seconds(source) for _ in range(REPEATS)), strict=True)
            print(f"| {name} |", *(f"{median(column):.1f} s |" for column in times))


if __name__ == "__main__":
    main(sys.argv[1])
