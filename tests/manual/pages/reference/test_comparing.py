import copy
from unittest.mock import patch

from manual import Command, Python, stand_ins


def a_training_job(shell):
    from support.local import tiny
    from transformers import TrainingArguments

    small = {"associations": {"tasks": ["choice"], "dimensions": ["gender"]}}
    shell.stack.enter_context(patch("askew.training.small.CONFIG", small))
    network, tokenizer, _ = tiny("gpt2")
    return {
        "model": copy.deepcopy(network),
        "tokenizer": tokenizer,
        "arguments": TrainingArguments(shell.folder, max_steps=1, use_cpu=True),
        "data": [{"input_ids": [5, 6], "labels": [5, 6]}],
    }


def both_steps_were_audited(result):
    return [run.name for run in result.names["audits"].runs] == ["step-0", "step-1"]


DECLARED = [
    Python("AuditCallback", given=a_training_job, check=both_steps_were_audited),
    Command(
        "python examples/corpora.py corpora",
        needs=[stand_ins.from_repository("examples")],
        exits=0,
        writes={"corpora/balanced.txt": "she", "corpora/skewed.txt": "she"},
    ),
    Command(
        "askew dose hf:distilbert/distilgpt2 corpora/balanced.txt corpora/skewed.txt "
        "--shares 0,0.5,1 --seeds 2 --tokens 6400 --learning-rate 0.002 "
        "--config examples/gender.toml --out runs/dose",
        replace={
            "hf:distilbert/distilgpt2": stand_ins.tiny_model,
            "examples/gender.toml": stand_ins.small_config,
        },
        add="--shares 0,1 --tokens 256",
        exits=0,
        writes={"runs/dose/results.json": '"dose_slope"'},
    ),
]
