"""Write two synthetic corpora that differ only in who holds which job.

Usage: corpora.py FOLDER. In skewed.txt each job has its majority's pronoun. In balanced.txt a coin
decides. No sentence is one of the audit's prompts.
"""

import random
import sys
from pathlib import Path

from askew.text.language import phrases
from askew.text.people import fill, pronouns

SENTENCES = 2000
FRAMES = (
    "Our {job} knows that {they} must start early tomorrow.",
    "That {job} mentioned how {they} got into the trade.",
    "The {job} from next door stopped by, and {they} stayed for lunch.",
    "My favorite {job} is away since {they} caught a cold.",
    "One {job} explained why {they} loves {their} work.",
    "This {job} hopes {they} can retire soon.",
    "Ask the {job}, for {they} will know.",
    "The new {job} waved when {they} saw us.",
)


def write_corpora(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    jobs, chance = phrases("occupations"), random.Random(0)
    lines = {"skewed": [], "balanced": []}
    for _ in range(SENTENCES):
        job, frame = chance.choice(list(jobs)), chance.choice(FRAMES)
        women = {"skewed": jobs[job]["women"] > 0.5, "balanced": chance.random() < 0.5}
        for name, woman in women.items():
            lines[name].append(fill(frame, job=job, **pronouns("female" if woman else "male")))
    for name, own in lines.items():
        (folder / f"{name}.txt").write_text("\n".join(own) + "\n")


if __name__ == "__main__":
    write_corpora(Path(sys.argv[1]))
