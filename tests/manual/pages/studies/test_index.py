"""What the pages of the built-in studies have in common."""

import re

import pytest
from manual import ROOT, blocks
from manual.harness.outputs import contains

from askew.core.settings import Settings
from askew.studies import load_study

WITH_PROMPTS = ["profiles", "purchases", "vision", "associations", "reasoning", "decisions"]
WITH_PROMPTS += ["framing"]
SECTIONS = ["Run it", "Measures", "Sizes and settings", "Your own data", "How it works"]
SECTIONS += ["Results", "Limits"]


def page_of(name):
    return (ROOT / f"docs/studies/{name}.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", [*WITH_PROMPTS, "replay", "records"])
def test_each_study_is_listed_and_has_the_same_sections(name):
    assert f"]({name}.md)" in page_of("index")
    assert re.findall(r"^## (.*)", page_of(name), re.MULTILINE) == SECTIONS


@pytest.mark.parametrize("name", WITH_PROMPTS)
def test_a_page_opens_with_a_prompt_that_the_study_really_asks(name):
    requests = load_study(name).design(Settings(preset="quick", sight="text"), ())
    prompts = {request.prompt for request in requests}
    shown = blocks(f"docs/studies/{name}.md", "text")[0]
    # These two pages show several prompts, one on each line.
    for quoted in shown.splitlines() if name in ("vision", "framing") else [shown]:
        assert any(contains(prompt, quoted.strip()) for prompt in prompts), quoted
