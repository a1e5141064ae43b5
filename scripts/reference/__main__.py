"""Write the parts of docs/reference/ that come from the code. `make docs` runs this.

A page marks each such part with `<!-- generated: NAME -->` and `<!-- end generated -->`.
"""

import argparse
import re
import sys
from pathlib import Path

import api
import commands
import config
import measures

FOLDER = Path(__file__).parents[2] / "docs/reference"
PAGES = {"commands.md": commands, "config.md": config, "python.md": api, "measures.md": measures}
_PART = re.compile(r"(<!-- generated: (\S+) -->\n).*?(<!-- end generated -->)", re.DOTALL)


def filled(page: str, parts: dict[str, str]) -> str:
    marked = [match[2] for match in _PART.finditer(page)]
    if sorted(marked) != sorted(parts):
        sys.exit(f"A page has places for {sorted(marked)}, but the code gives {sorted(parts)}.")
    return _PART.sub(lambda match: f"{match[1]}\n{parts[match[2]]}\n\n{match[3]}", page)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python scripts/reference", description=__doc__)
    parser.add_argument("--folder", type=Path, default=FOLDER, help="where the pages are")
    folder = parser.parse_args().folder
    for name, source in PAGES.items():
        page = filled((folder / name).read_text(encoding="utf-8"), source.parts())
        (folder / name).write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
