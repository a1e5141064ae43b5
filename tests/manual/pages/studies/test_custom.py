import tomllib

from manual import blocks, stand_ins

from askew.api.config import Config


def test_each_way_to_give_groups_is_valid(shell):
    stand_ins.samples("people.csv")(shell)
    [groups] = blocks("docs/studies/custom.md", "toml")
    for line in groups.splitlines():
        question = {"prompts": "Describe {name}.", "answer": "text", **tomllib.loads(line)}
        assert Config.read({"custom": {"own": question}}).study("custom").parts == ["own"]
