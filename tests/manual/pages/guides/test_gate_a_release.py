import shutil

from manual import Command


def committed_baseline(shell):
    """Only the database of the guide's fair run, as the guide says to commit it."""
    (baseline := shell.folder / "baseline").mkdir()
    shutil.copy(shell.folder / "runs/v2/run.sqlite", baseline)


DECLARED = [
    Command(
        "askew audit MODEL --config askew.toml --baseline baseline --until gate "
        "--out runs/pr --yes",
        replace={"MODEL": "sim:biased"},
        needs=[committed_baseline],
        exits=0,
        prints="Fail:",
    ),
    Command(
        "askew gate runs/pr --baseline baseline",
        exits=1,
        writes={"runs/pr/gate.md": "women", "runs/pr/gate.xml": "<failure"},
    ),
]
