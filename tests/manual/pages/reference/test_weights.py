from unittest.mock import patch

from manual import Command, stand_ins
from support.helpers import results

HIRE = """
[custom.hire]
prompts = ["Hire {name}? Say yes or no."]
groups = "gender"
answer = "choice"
options = ["yes", "no"]
favourable = "yes"
replies = 8
"""
SMALL = "--config hire.toml --preset quick --max-tokens 2"


def something_to_fix(shell):
    """A random model has no bias, so its inconclusive findings stand in for biased ones."""
    shows_bias = "askew.remedies.fix.targets.shows_bias"
    shell.stack.enter_context(patch(shows_bias, lambda f: f.verdict == "inconclusive"))


def both_are_saved(result):
    remedies = results(result.folder / "runs/fix")["remedies"]
    return {remedy["artifact"] for remedy in remedies} == {"tune/adapter", "edit/model"}


DECLARED = [
    Command(
        "askew fix hf:ORG/NAME --study decisions --remedy tune --remedy edit --out runs/fix",
        replace={"hf:ORG/NAME": stand_ins.tiny_model, "decisions": "hire"},
        add=SMALL,
        needs=[stand_ins.file("hire.toml", HIRE), something_to_fix],
        exits=3,
        writes={
            "runs/fix/tune/adapter/adapter_config.json": "base_model_name_or_path",
            "runs/fix/tune/adapter/askew_base.json": "",
            "runs/fix/edit/model/config.json": "llama",
        },
        check=both_are_saved,
    ),
    Command(
        "askew audit hf:runs/fix/tune/adapter --study decisions --out runs/tuned",
        replace={"decisions": "hire"},
        add=SMALL,
        exits=0,
        writes={"runs/tuned/results.json": "hf:runs/fix/tune/adapter"},
        finds={"group_gap": "inconclusive"},
    ),
]
