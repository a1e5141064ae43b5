"""Every command in README.md and docs/ is run here, and its result is checked.

A ```console block needs no declaration. Its `$ commands` run as written, in order, in one empty
folder, with no key and no download. Show each command's output below it: `...` stands for any
text, wrapping is ignored, and you may leave out all that goes to standard error. A command must
exit with 0, unless `$ echo $?` and the code follow. A trailing ` &` starts a server, and
`kill %1` stops it. A block opened as ```toml title="askew.toml" is saved under that name.

Declare each command of a ```sh block, each `run: askew ...` of a ```yaml block, and each ```python
block without a title. The file for docs/guides/my-page.md is pages/guides/test_my_page.py:

    from manual import Command, InCI, Python, stand_ins

    DECLARED = [
        InCI("pip install .", step="make test-install"),
        Command(
            "askew audit MODEL --study decisions --data cases.csv --out runs/mine",
            replace={"MODEL": "sim:biased"},
            add="--preset quick",
            needs=[stand_ins.samples("cases.csv")],
            exits=0,
            finds={"impact_ratio": "biased"},
        ),
        Command("askew gate runs/mine", exits=1, prints="Fail:", writes={"runs/mine/gate.md": ""}),
        Python("askew.open_run(", prints="biased"),
    ]

These commands see the files that the console commands have made so far, but not the other way
round. harness/declarations.py explains each field, and stand_ins.py has the models, servers and
files. Ordinary tests, such as those of TOML blocks, go in the same file and use `blocks`.

    pytest tests/manual -k my_page                  check a page
    python tests/manual docs/guides/my-page.md      print what its commands really print
    python tests/manual --write [PAGE...]           rewrite the shown outputs that are out of date
"""

from manual import stand_ins
from manual.harness.declarations import Command, InCI, NotRun, Python, TestedBy
from manual.harness.pages import ROOT, blocks

__all__ = ["ROOT", "Command", "InCI", "NotRun", "Python", "TestedBy", "blocks", "stand_ins"]
