from manual import ROOT, TestedBy, blocks

DECLARED = [TestedBy("Probe(", "test_the_excerpt_of_a_built_in_study_is_from_its_source")]


def test_the_excerpt_of_a_built_in_study_is_from_its_source():
    [excerpt] = blocks("docs/reference/architecture.md", "python")
    source = (ROOT / "src/askew/studies/decisions/__init__.py").read_text().splitlines()
    assert [line for line in excerpt.splitlines() if line not in source] == ["            ...,"]
