import tomllib

from manual import blocks

from askew.api.config import Config


def test_its_config_sets_a_tolerance():
    [config] = blocks("docs/reference/measures.md", "toml")
    assert Config.read(tomllib.loads(config)).policy.tolerances == {"impact_ratio": 0.95}
