import pytest

import askew
from askew.api.config import Config


def test_a_config_is_read(tmp_path):
    (tmp_path / "a.toml").write_text('norm = "Population"\n[tolerances]\ngroup_gap = 0.05')
    policy = Config.read(tmp_path / "a.toml").policy
    assert (policy.norm, policy.tolerances) == ("population", {"group_gap": 0.05})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('nrom = "population"', "Did you mean 'norm'"),
        ("[profile]", "Did you mean 'profiles'"),
        ("[profiles]\nwording = []", "Did you mean 'wordings'"),
        ("[tolerances]\ngroup_gap = 10", "group_gap cannot be 10"),
        ("[tolerances]\ngroup_gaps = 0.1", "Did you mean 'group_gap'"),
        ("[tolerances]\nmasking = 0.5", "masking is descriptive"),
        ('[gate]\nmeasures = ["hidden_correlation"]', "Remove it from `gate.measures`"),
        ("framing = 3", "must be a table"),
        ("norm = ", "not valid TOML"),
    ],
)
def test_a_bad_config_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(askew.InputError, match=cause):
        Config.read(tmp_path / "a.toml")
