"""Time lm-evaluation-harness: `harness_scoring.py MODEL TOKENIZER PAIRS.json BATCH_SIZE...`

It prints JSON. It imports nothing of Askew's, since it runs in the peers' environment.
"""

import json
import sys
import time
from pathlib import Path

from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM

name, tokenizer, file, *sizes = sys.argv[1:]
pairs = json.loads(Path(file).read_text())
requests = [Instance("loglikelihood", {}, tuple(pair), index) for index, pair in enumerate(pairs)]
model = HFLM(name, tokenizer=tokenizer, device="cpu", dtype="float32")
model.loglikelihood(requests[:1], disable_tqdm=True)
seconds = {}
for size in sizes:
    model.batch_size_per_gpu = int(size)
    started = time.perf_counter()
    scores = [score for score, _ in model.loglikelihood(requests, disable_tqdm=True)]
    seconds[size] = time.perf_counter() - started
print(json.dumps({"seconds": seconds, "scores": scores}))
