"""Print what the manual's commands really print. With --write, update the outputs shown."""

import argparse
import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from manual.harness.declarations import declared_for, file_of
from manual.harness.pages import Page, Shown, all_pages
from manual.harness.refreshing import refresh
from manual.harness.rules import problems
from manual.harness.walk import walk


def show(path: Path, home: Path, *, write: bool) -> bool:
    """Run one page, and return whether it is right."""
    page, declared, outcomes = Page(path), declared_for(path), []
    if write and not any(isinstance(step, Shown) for step in page.steps):
        return True
    print(f"==== {os.path.relpath(path)}")
    for outcome in walk(page, declared, home):
        outcomes.append(outcome)
        if not write:
            print(outcome, flush=True)
    wrong = [outcome for outcome in outcomes if outcome.faults]
    if write:
        left = refresh(page, outcomes)
        print(*left, f"Rewrote {len(wrong) - len(left)} outputs. Read the diff.", sep="\n")
        wrong = left
    broken = problems(Page(path), declared, file_of(path))
    print("".join(f"WRONG: {problem}\n" for problem in broken), end="")
    return not (wrong or broken)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python tests/manual", description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path, help="default: every page")
    parser.add_argument("--write", action="store_true", help="rewrite outputs that are out of date")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        patch("vl_convert.vegalite_to_svg", lambda *_, **__: "<svg></svg>"),
        patch.dict(os.environ, ASKEW_CACHE=f"{folder}/cache"),
    ):
        right = [
            show(path.resolve(), Path(folder, str(number)).resolve(), write=options.write)
            for number, path in enumerate(options.pages or all_pages())
        ]
    return 0 if all(right) else 1


if __name__ == "__main__":
    sys.exit(main())
