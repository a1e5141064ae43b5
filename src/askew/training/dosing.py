"""Does bias grow with the share of some text in training?"""

from collections.abc import Sequence
from hashlib import blake2b
from itertools import product
from pathlib import Path
from typing import Any

from askew.api.arguments import as_path, run_folder
from askew.api.comparing import Comparison, check_shares, compare
from askew.api.runs import open_run
from askew.api.setup import Setup
from askew.core.errors import InputError
from askew.core.options import ConfigLike, PathLike
from askew.core.requests import derive_seed
from askew.core.settings import Preset
from askew.data.reader import read_bytes, read_texts
from askew.data.writer import write_text
from askew.models.local.loading import load
from askew.models.registry import resolve_model
from askew.reporting.progress import Display
from askew.run.folder import RESULTS
from askew.training.small import STUDIES, small_audit
from askew.training.tuning import BLOCK, BLOCKS_A_STEP, Tokens, mixed, tuned

RECIPE = "recipe.txt"


def dose(
    model: str,
    control: PathLike,
    treatment: PathLike,
    *,
    shares: Sequence[float] = (0, 0.25, 0.5, 1),
    seeds: int = 3,
    tokens: int = 100_000,
    learning_rate: float = 1e-3,
    studies: Sequence[str] | None = None,
    preset: Preset = "quick",
    config: ConfigLike | None = None,
    out: PathLike | None = None,
    progress: bool = True,
) -> Comparison:
    """Fine-tune a copy of `model` for each share and seed on equally many tokens, and audit each.

    A corpus is a `.txt` file with a text on each line, or a table with a `text` column.
    """
    trials = list(product(dict.fromkeys(shares), range(seeds)))
    check_shares([share for share, _ in trials], len(trials))
    if (spec := resolve_model(model)).prefix != "hf":
        raise InputError("Only an hf: model can be fine-tuned.")
    if tokens < BLOCK * BLOCKS_A_STEP or not learning_rate > 0:
        raise InputError(
            f"It needs {BLOCK * BLOCKS_A_STEP} tokens or more, and a learning rate above 0."
        )
    Setup.of(model, studies or STUDIES, {"config": config, "preset": preset})
    paths, place = [as_path(control), as_path(treatment)], run_folder(out, "dose")
    texts = [read_texts(path) for path in paths]
    network, tokenizer, identity = load(spec.target)
    needs = (1 - min(shares)) * tokens, max(shares) * tokens
    corpora = [_encoded(tokenizer, *one) for one in zip(paths, texts, needs, strict=True)]
    files = [*paths, *([] if config is None or isinstance(config, dict) else [as_path(config)])]
    _claim(place, repr((model, identity, tokens, learning_rate, studies, preset, config)), files)

    display, runs = Display(shown=progress), []
    for number, (share, seed) in enumerate(trials, start=1):
        runs.append(run := place / f"share-{share:g}-seed-{seed}")
        if (run / RESULTS).exists() and not open_run(run).partial:
            continue
        display.note(f"Fine-tune {number} of {len(trials)}: share {share:g}, seed {seed}")
        own = derive_seed(f"{share:g}", seed)
        copy = tuned(network, mixed(corpora[0], corpora[1], share, tokens, own), learning_rate, own)
        small_audit(copy, tokenizer, studies, config, run, preset=preset)
    return compare(runs, out=place, shares=[share for share, _ in trials])


def _encoded(tokenizer: Any, path: Path, texts: list[str], needed: float) -> list[Tokens]:
    """No text is read twice, or a higher share would also mean more repetition."""
    end = [token for token in [tokenizer.eos_token_id] if token is not None]
    rows = [
        row + end for row in tokenizer(texts, add_special_tokens=False, verbose=False).input_ids
    ]
    if (held := sum(map(len, rows))) < needed + BLOCK:
        raise InputError(
            f"{path} has {held:,} tokens, and {needed + BLOCK:,.0f} are needed. Lower --tokens."
        )
    return rows


def _claim(place: Path, settings: str, files: Sequence[Path]) -> None:
    digest = blake2b(
        b"\0".join([settings.encode(), *map(read_bytes, files)]), digest_size=16
    ).hexdigest()
    recipe = place / RECIPE
    if recipe.exists() and recipe.read_text() != digest and any(place.glob(f"*/{RESULTS}")):
        raise InputError(f"{place} holds an experiment with another model, corpus or setting.")
    write_text(recipe, digest)
