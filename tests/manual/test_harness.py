"""The harness must fail a page that is wrong."""

import pytest

from manual import Command, InCI, NotRun, Python, TestedBy, stand_ins
from manual.harness.outputs import matches, refreshed
from manual.harness.pages import Page
from manual.harness.refreshing import refresh
from manual.harness.rules import problems
from manual.harness.walk import walk

AUDIT = "askew audit MODEL --study associations --out run"


def block(language, *lines):
    return "\n".join([f"```{language}", *lines, "```\n"])


@pytest.fixture
def page(tmp_path):
    def written(text):
        (tmp_path / "page.md").write_text(text)
        return Page(tmp_path / "page.md")

    return written


@pytest.fixture
def faults(page, tmp_path_factory):
    def of(text, *declared):
        outcomes = walk(page(text), list(declared), tmp_path_factory.mktemp("home"))
        return "\n".join(fault for outcome in outcomes for fault in outcome.faults)

    return of


@pytest.mark.parametrize(
    ("shown", "fits"),
    [
        ("Fail: the gap is 30\npoints on held-out names.\nDone.", True),
        ("Fail: the gap is ... points on held-out names.\n...", True),
        ("...\nFail: the gap\n...\nis 30\n...\nDone.\n...", True),
        ("Fail: the gap is 3\n...", False),
        ("...\n0 points\n...", False),
        ("Fail: the gap is 30 points", False),
        ("the gap\n...", False),
        ("...\nDone.\n...\nFail:\n...", False),
        ("...\nDone.\n...\nDone.", False),
        ("", False),
    ],
)
def test_shown_output_must_be_the_whole_output(shown, fits):
    assert matches(shown, "Fail: the gap is 30 points on held-\n  out names.\nDone.\n") == fits


def test_a_wrong_output_or_exit_code_fails(faults):
    init, again = ["$ askew init", "Wrote askew.toml..."], ["$ askew init", "Error: ..."]
    assert not faults(block("console", *init, *again, "$ echo $?", "2"))
    assert "shows other output" in faults(block("console", "$ askew init", "Wrote other.toml..."))
    assert "expects exit code 0" in faults(block("console", *init, *again))
    assert "expects exit code 1" in faults(block("console", *init, "$ echo $?", "1"))
    assert "shows other output" in faults(block("console", "$ echo unexpected"))


def test_files_folders_and_variables_last_for_the_page(faults):
    steps = ["$ cd a", "$ export WORD=two", "$ echo $WORD | cat b.txt -", "one", "two"]
    assert not faults(block('text title="a/b.txt"', "one") + block("console", *steps))


def test_console_commands_see_no_stand_in(faults):
    text = block("console", "$ touch own") + block("sh", "ls") + block("console", "$ ls", "own")
    listing = Command("ls", needs=[stand_ins.file("made", "")], exits=0, prints="made own")
    assert not faults(text, listing)


def test_a_server_gets_a_free_port_until_it_is_stopped(faults):
    start = ["$ python support/server.py &", "Listening on http://127.0.0.1:8000"]
    init = ["$ askew init --example support", "Wrote ..."]
    moved = ["$ grep -c '[:]8000' support/askew.toml", "0", "$ echo $?", "1"]
    assert not faults(block("console", *init, *start, *moved, "$ kill %1", *start))
    with pytest.raises(AssertionError, match="port is in use"):
        faults(block("console", *init, *start, *start))


@pytest.mark.parametrize(
    ("declared", "fault"),
    [
        ({"exits": 0, "prints": "Wrote", "writes": {"askew.toml": "preset"}}, ""),
        ({"exits": 2, "prints": "Wrote"}, "the declared exit code is 2"),
        ({"exits": 0, "prints": "Read"}, "the output lacks 'Read'"),
        ({"exits": 0, "writes": {"askew.toml": "xyz"}}, "it wrote no askew.toml that holds 'xyz'"),
        ({"exits": 0, "writes": {"old.txt": ""}}, "it wrote no old.txt that holds ''"),
        ({"exits": 0, "check": lambda result: None}, "its `check` did not return true"),
    ],
)
def test_a_declared_result_is_checked(faults, declared, fault):
    command = Command("askew init", needs=[stand_ins.file("old.txt", "old")], **declared)
    assert faults(block("sh", "askew init  # a comment"), command) == fault


@pytest.mark.long
@pytest.mark.parametrize(("model", "is_right"), [("sim:stereotyped", True), ("sim:fair", False)])
def test_a_declared_verdict_is_checked(faults, model, is_right):
    command = Command(
        AUDIT,
        replace={"MODEL": model},
        add="--preset quick --config small.toml",
        needs=[stand_ins.small_config],
        exits=0,
        finds={"stereotype_rate": "biased"},
    )
    assert (not faults(block("sh", AUDIT), command)) == is_right


def test_python_blocks_share_their_names_and_are_checked(faults):
    text = block("python", "x = 2") + block("python", "print(x * 3)")
    first = Python("x = 2", check=lambda result: result.names["x"] == 2)
    assert not faults(text, first, Python("print", prints="6"))
    assert faults(text, first, Python("print", prints="7"))


@pytest.mark.parametrize(
    "fields",
    [
        {"exits": 0},
        {"exits": 0, "prints": "..."},
        {"exits": (0, 1), "prints": "Pass"},
        {"exits": 4, "prints": "Partial", "add": "--max-calls 24"},
    ],
)
def test_a_declaration_cannot_accept_any_outcome(fields):
    with pytest.raises(AssertionError):
        Command(AUDIT, **fields)


@pytest.mark.parametrize(
    ("text", "declared", "problem"),
    [
        (block("sh", AUDIT), None, "no declaration"),
        (block("python", "x = 1"), None, "no declaration"),
        (block("yaml", "- run: askew gate run"), None, "no declaration"),
        ("Prose.", NotRun("make demo"), "not on the page"),
        (block("console", "$ askew init", "..."), None, "nothing is checked"),
        (block("console", "$ askew init"), None, "nothing is checked"),
        (block("", AUDIT), None, "must be in a"),
        (block("text", AUDIT), None, "must be in a"),
        (f"Prose.\n\n    {AUDIT}\n", None, "must be in a"),
        (block("bash", "ls"), None, "label the block"),
        (block("toml", "a = "), None, "not valid TOML"),
        (block('python title="bot.py"', "x = 1"), None, "never runs"),
        ("`askew adit`", None, "no command adit"),
        ("`askew gate DIR --preset quick`", None, "no option --preset"),
        ("`make nothing`", None, "no target"),
        ("`python benchmarks/none.py`", None, "no script"),
        ("`python benchmarks/swaps.py --none`", None, "no option --none"),
        ("`pip install '.[local,none]'`", None, "no extra none"),
        (block("sh", AUDIT), NotRun(AUDIT), "no reason"),
        (block("sh", AUDIT), InCI(AUDIT, "make test"), "does not run it"),
        (block("sh", "make demo"), InCI("make demo", "make demo"), "no step"),
        (block("python", "x = 1"), TestedBy("x", "tests/test_cli.py::test_none"), "no test"),
    ],
)
def test_a_broken_rule_is_named(page, text, declared, problem):
    [found] = problems(page(text), [declared] if declared else [])
    assert problem in found


def test_refreshing_keeps_the_excerpt_and_its_wildcards():
    shown = ["...", "The gap is 20 points wide.", "Took ... s", "..."]
    real = "Plan\nThe gap is 30 points wide.\nTook 3 s\nReport: here"
    assert refreshed(shown, real) == ["...", "The gap is 30 points wide.", "Took ... s", "..."]
    assert refreshed(["...", "Something else entirely"], real) is None


def test_refreshing_rewrites_outputs_but_no_exit_code(page, tmp_path):
    steps = ["$ echo a; echo b", "old", "$ echo c", "$ echo d; false", "old"]
    stale = page(block("console", *steps))
    [left] = refresh(stale, list(walk(stale, [], tmp_path)))
    assert left.command == "echo d; false"
    mended = ["$ echo a; echo b", "a", "b", "$ echo c", "c", "$ echo d; false", "old"]
    assert stale.path.read_text() == block("console", *mended)
