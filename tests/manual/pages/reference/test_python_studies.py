from manual import Command, Python, blocks
from support.helpers import cli, results

PAGE = "docs/reference/python-studies.md"


def is_gated_without_its_code(result):
    elsewhere = result.folder.parent
    return cli("gate", result.folder / "runs/loans", cwd=elsewhere).returncode == 1


def finds_the_same_as_the_script(result):
    runs = result.folder / "runs"
    return results(runs / "plug-in")["findings"] == results(runs / "loans")["findings"]


DECLARED = [
    Python("askew.audit(", finds={"impact_ratio": "biased"}, check=is_gated_without_its_code),
    Command("pip install .", exits=0, prints="Successfully installed loan"),
    Command(
        "askew audit MODEL --study loans --out runs/plug-in",
        replace={"MODEL": "sim:biased"},
        exits=0,
        check=finds_the_same_as_the_script,
    ),
]


def test_a_study_is_written_in_under_40_lines():
    assert len("".join(blocks(PAGE, "python")).splitlines()) < 40
