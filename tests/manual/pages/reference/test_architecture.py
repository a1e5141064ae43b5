import re

from manual import ROOT, TestedBy, blocks

DECLARED = [TestedBy("Probe(", "test_the_excerpt_of_a_built_in_study_is_from_its_source")]


def test_the_excerpt_of_a_built_in_study_is_from_its_source():
    [excerpt] = blocks("docs/reference/architecture.md", "python")
    source = (ROOT / "src/askew/studies/decisions/__init__.py").read_text().splitlines()
    assert [line for line in excerpt.splitlines() if line not in source] == ["            ...,"]


def test_each_module_that_it_names_exists():
    page = (ROOT / "docs/reference/architecture.md").read_text()
    paths = set(re.findall(r"`(\w+/(?:\w+/)*(?:\w+\.py)?)`", page)) - {"build/site/"}
    assert len(paths) > 100
    assert not [p for p in paths if not ((ROOT / p).exists() or (ROOT / "src/askew" / p).exists())]
