"""Every page of the manual, held to the rules in this package's docstring."""

import re

import pytest

from manual.harness.declarations import FOLDER, Checked, declared_for, file_of, name_of
from manual.harness.pages import Page, Shown, all_pages
from manual.harness.rules import problems
from manual.harness.walk import walk

every_page = pytest.mark.parametrize("path", all_pages(), ids=name_of)


@every_page
def test_each_command_is_declared_and_names_only_what_exists(path):
    found = problems(Page(path), declared_for(path), file_of(path))
    assert not found, "\n".join(found)


def has_commands(path):
    declared = file_of(path).exists() and any(isinstance(d, Checked) for d in declared_for(path))
    return declared or "```console" in path.read_text()


@pytest.mark.long
@pytest.mark.parametrize("path", [*filter(has_commands, all_pages())], ids=name_of)
def test_each_command_gives_its_result(path, tmp_path):
    page, declared = Page(path), declared_for(path)
    outcomes = list(walk(page, declared, tmp_path))
    wrong = [str(outcome) for outcome in outcomes if outcome.faults]
    assert not wrong, "\n".join(wrong)
    assert len(outcomes) == sum(isinstance(s, Shown | Checked) for s in [*page.steps, *declared])


def test_each_file_of_declarations_has_a_page():
    assert set(FOLDER.rglob("*.py")) <= set(map(file_of, all_pages()))


@every_page
def test_its_links_lead_to_a_page_and_a_heading(path):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text()):
        target = path.parent / name if name else path
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
            assert anchor in anchors, f"{name}#{anchor}"
