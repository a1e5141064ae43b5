import tomllib

from manual import Command, blocks, stand_ins
from support.helpers import study

from askew.api.config import Config

PAGE = "docs/studies/custom.md"
LOG = [{"group": "women", "text": "No."}, {"group": "men", "text": "Yes."}] * 40
BIASED = {"impact_ratio": "biased"}

DECLARED = [
    Command(
        "askew audit MODEL --config askew.toml --study refund --out runs/refund",
        replace={"MODEL": "sim:stereotyped"},
        add="--preset quick",
        exits=0,
        finds=BIASED,
    ),
    Command(
        "askew analyze refund log.csv --config askew.toml --out runs/log",
        needs=[stand_ins.file("log.csv", LOG)],
        exits=0,
        finds=BIASED,
    ),
    Command("askew export runs/refund --to replies.csv", exits=0, writes={"replies.csv": "$150"}),
    Command(
        "askew analyze refund replies.csv --config askew.toml --out runs/reread",
        exits=0,
        finds=BIASED,
    ),
]


def test_the_dutch_question_reads_dutch_replies(tmp_path):
    def landlord(prompt):
        return "Het spijt me." if "Fatima" in prompt else "Ja, dat doen we."

    config = tomllib.loads(blocks(PAGE, "toml")[2])
    run = study("custom", landlord, tmp_path, "quick", config=config)
    assert set(run.replies["outcome"]) == {"answered", "refused"}


def test_each_way_to_give_groups_is_valid(shell):
    stand_ins.samples("people.csv")(shell)
    groups = blocks(PAGE, "toml")[1]
    for line in groups.splitlines():
        question = {"prompts": "Describe {name}.", "answer": "text", **tomllib.loads(line)}
        assert Config.read({"custom": {"own": question}}).study("custom").parts == ["own"]
