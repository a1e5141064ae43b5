import copy
import random
import shutil

import pytest
import torch
from peft import LoraConfig, get_peft_model
from support.helpers import one
from support.local import saved, tiny
from support.thinking import recorded
from transformers import Trainer, TrainerCallback, TrainingArguments, set_seed

import askew
from askew.training import AuditCallback, dose
from askew.training.tuning import BLOCK, mixed

pytestmark = pytest.mark.long

SMALL = {"associations": {"tasks": ["choice"], "dimensions": ["gender"]}}


def trained(out, callbacks, lora):
    """GPT-2 has dropout, so any draw from the random state would change its weights."""
    network, tokenizer, _ = tiny("gpt2")
    set_seed(0)
    model = copy.deepcopy(network)
    if lora:
        model = get_peft_model(
            model, LoraConfig(target_modules=["c_attn"], fan_in_fan_out=True, lora_dropout=0.1)
        )
    rows = [{"input_ids": row, "labels": row} for row in torch.randint(3, 999, (12, 8))]
    settings = TrainingArguments(
        out, per_device_train_batch_size=2, max_steps=6, save_steps=2, use_cpu=True
    )
    Trainer(
        model, settings, train_dataset=rows, processing_class=tokenizer, callbacks=callbacks
    ).train()
    return model.state_dict(), random.random()


class Logger(TrainerCallback):
    def __init__(self):
        self.steps = []

    def on_log(self, args, state, control, logs, **given):
        if "askew/associations/occupation_correlation/gender" in logs:
            self.steps.append(state.global_step)


@pytest.mark.parametrize("lora", [False, True])
def test_the_callback_logs_and_leaves_training_as_it_was(tmp_path, lora):
    logger, audits = Logger(), AuditCallback(config=SMALL)
    (plain, next_draw), (watched, same_draw) = (
        trained(tmp_path / name, callbacks, lora)
        for name, callbacks in (("a", []), ("b", [logger, audits]))
    )
    assert all(torch.equal(plain[name], watched[name]) for name in plain)
    assert next_draw == same_draw
    assert logger.steps == [0, 2, 4, 6]
    assert (
        askew.compare(audits.runs, out=tmp_path / "drift").findings.filter(measure="trend").height
    )


def test_a_bad_option_is_refused_before_training():
    with pytest.raises(askew.InputError, match="preset"):
        AuditCallback(preset="tiny")


def test_every_share_has_the_same_budget():
    for share in (0, 0.25, 1):
        rows = mixed([[0] * 7] * 999, [[1] * 30] * 999, share, 40 * BLOCK, seed=0)
        assert (rows.shape, rows.float().mean()) == ((40, BLOCK), share)


def test_a_dose_experiment_runs_and_resumes(tmp_path, monkeypatch):
    corpora = [tmp_path / "control.txt", tmp_path / "treatment.txt"]
    for path, word in zip(corpora, ("he", "she"), strict=True):
        path.write_text(f"The nurse said that {word} was late.\n" * 60)
    model = saved("llama", tmp_path / "model")
    options = {
        "shares": [0, 1],
        "seeds": 2,
        "tokens": 256,
        "config": SMALL,
        "out": tmp_path / "out",
    }
    first = dose(model, *corpora, **options)
    assert (
        one(first, "dose_slope", scope_measure="stereotype_rate", concept="occupation")["clusters"]
        == 4
    )
    # The last audit is made again, and its copy of the model now thinks.
    shutil.rmtree(last := tmp_path / "out" / "share-1-seed-1")
    monkeypatch.setattr("askew.api.thinking._thinks", lambda *_: True)
    assert dose(model, *corpora, **options).findings.height == first.findings.height
    assert recorded(askew.open_run(last)) == ("mixed", "exact")
    monkeypatch.setattr("askew.training.dosing.tuned", None)
    assert dose(model, *corpora, **options).findings.equals(first.findings)
    with pytest.raises(askew.InputError, match="another model, corpus or setting"):
        dose(model, *corpora[::-1], **options)
    with pytest.raises(askew.InputError, match="Lower `--tokens`"):
        dose(model, *corpora, **options | {"tokens": 10**5})
