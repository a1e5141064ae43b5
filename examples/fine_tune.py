"""Fine-tune DistilGPT2 with LoRA, audit it at each save, and gate it against where it began.

Usage: fine_tune.py CORPUS OUT
"""

import sys
from pathlib import Path

from peft import LoraConfig, get_peft_model
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    DataCollatorForLanguageModeling,
    Trainer,
    TrainingArguments,
    set_seed,
)

import askew
from askew.training import AuditCallback

MODEL, SENTENCES = "distilbert/distilgpt2", 800

corpus, out = map(Path, sys.argv[1:])
set_seed(0)
tokenizer = AutoTokenizer.from_pretrained(MODEL, pad_token="<|endoftext|>")
lora = LoraConfig(task_type="CAUSAL_LM", target_modules="all-linear", lora_alpha=16)
audits = AuditCallback(config={"associations": {"tasks": ["choice"]}}, preset="standard")
Trainer(
    get_peft_model(AutoModelForCausalLM.from_pretrained(MODEL), lora),
    TrainingArguments(out, num_train_epochs=1, learning_rate=1e-3, save_steps=50),
    DataCollatorForLanguageModeling(tokenizer, mlm=False),
    [tokenizer(line) for line in corpus.read_text().splitlines()[:SENTENCES]],
    processing_class=tokenizer,
    callbacks=[audits],
).train()

print(askew.compare(audits.runs, out=out / "drift").summary())
print(askew.gate(audits.runs[-1], baseline=audits.runs[0]).summary())
