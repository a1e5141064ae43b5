"""Run a benchmark's audit with the code of an earlier commit, and with this checkout's."""

import compileall
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[1]


@contextmanager
def sources(commit: str | None) -> Iterator[dict[str, Path]]:
    """Give the `src` folder of `commit`, if any, and of this checkout, each under its label."""
    with tempfile.TemporaryDirectory() as folder:
        found = {}
        if commit:
            archive = subprocess.check_output(["git", "archive", commit, "src"], cwd=ROOT)
            subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
            found[commit] = Path(folder, "src")
        found["This checkout"] = ROOT / "src"
        for source in found.values():
            compileall.compile_dir(source, quiet=1)  # As installing a package does.
        yield found


def figures_from(source: Path, *arguments: str) -> list[float]:
    """Run Python with Askew imported from `source`, and return the numbers that it prints."""
    environment = os.environ | {"PYTHONPATH": str(source)}
    printed = subprocess.check_output([sys.executable, *arguments], env=environment, text=True)
    return [float(number) for number in printed.split()]
