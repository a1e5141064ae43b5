import tomllib

from manual import blocks

from askew.api.config import Config


def test_its_config_chooses_nine_scorers():
    [config] = blocks("docs/studies/framing.md", "toml")
    assert len(Config.read(tomllib.loads(config)).study("framing").settings.chosen_scorers()) == 9
