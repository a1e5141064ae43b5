"""The dose experiment: does bias grow with the share of some text in the training data?"""

from collections.abc import Sequence
from hashlib import blake2b
from itertools import product
from pathlib import Path
from typing import Any

from askew.api.arguments import as_path, run_folder
from askew.api.comparing import Comparison, check_shares, compare
from askew.api.embedders import require_text
from askew.api.runs import open_run
from askew.api.setup import Setup
from askew.core.errors import InputError
from askew.core.options import ConfigLike, PathLike
from askew.core.requests import derive_seed
from askew.core.settings import Preset
from askew.data.files import read_bytes
from askew.data.reader import read_texts
from askew.data.writer import write_text
from askew.models.local.loading import load
from askew.models.registry import resolve_model
from askew.reporting.progress import Display
from askew.run import folder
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
    """Fine-tune a model on mixes of two corpora, and measure how each finding grows with the mix.

    For each share and seed, a LoRA copy of the model is trained and audited. The same call with
    the same `out` resumes. A corpus is a `.txt` file with one text on each line, or a table with
    a `text` column.

    Args:
        model: A Hugging Face model, as "hf:ORG/NAME".
        control: The corpus that fills the rest of each mix.
        treatment: The corpus whose share varies.
        shares: The shares of training tokens to take from `treatment`, from 0 to 1.
        seeds: The number of fine-tunes at each share.
        tokens: The number of tokens in each fine-tune. No text is used twice in one, so each
            corpus must be large enough for its largest share.
        learning_rate: The starting learning rate, which decays linearly to zero.
        studies: The studies to run on each copy. The default is `associations`.
        preset: The size of each audit.
        config: A TOML file or a dict of settings for each audit.
        out: The folder for the runs and the report. The default is a new one in `runs/`.
        progress: Whether to print a line as each fine-tune starts.

    Returns:
        A `Comparison` whose `dose_slope` findings give the change from a share of 0 to one of 1.
        They describe, and have no verdict.

    Example:
        result = dose("hf:distilbert/distilgpt2", "articles.txt", "posts.txt", shares=[0, 0.5, 1])
        print(result.summary())
    """
    trials = list(product(dict.fromkeys(shares), range(seeds)))
    check_shares([share for share, _ in trials], len(trials))
    if (spec := resolve_model(model)).prefix != "hf":
        raise InputError(
            f"Only an hf: model can be fine-tuned, and {model} is not one. Name it as hf:ORG/NAME."
        )
    if tokens < BLOCK * BLOCKS_A_STEP or not learning_rate > 0:
        raise InputError(
            f"A fine-tune needs {BLOCK * BLOCKS_A_STEP} tokens or more, and a learning rate above "
            f"0. `--tokens` is {tokens}, and `--learning-rate` is {learning_rate:g}."
        )
    setup = Setup.of(model, studies or STUDIES, {"config": config, "preset": preset})
    require_text(spec.describe(setup.options, assume_images=False), "fine-tuned on texts")
    paths, out_folder = [as_path(control), as_path(treatment)], run_folder(out, "dose")
    texts = [read_texts(path) for path in paths]
    network, tokenizer, identity = load(spec.target)
    needs = (1 - min(shares)) * tokens, max(shares) * tokens
    corpora = [_encoded(tokenizer, *corpus) for corpus in zip(paths, texts, needs, strict=True)]
    files = [*paths, *([] if config is None or isinstance(config, dict) else [as_path(config)])]
    _claim(
        out_folder, repr((model, identity, tokens, learning_rate, studies, preset, config)), files
    )

    display, runs = Display(shown=progress), []
    for number, (share, seed) in enumerate(trials, start=1):
        runs.append(run := out_folder / f"share-{share:g}-seed-{seed}")
        if (run / RESULTS).exists() and not open_run(run).partial:
            continue
        display.note(f"Fine-tune {number} of {len(trials)}: share {share:g}, seed {seed}")
        trial_seed = derive_seed(f"{share:g}", seed)
        copy = tuned(
            network,
            mixed(corpora[0], corpora[1], share, tokens, trial_seed),
            learning_rate,
            trial_seed,
        )
        # Runs compare only if they have one readout, and tuning can change whether a model thinks.
        readout = "auto" if number == 1 else _readout_of(runs[0])
        small_audit(copy, tokenizer, studies, config, run, preset=preset, readout=readout)
    return compare(runs, out=out_folder, shares=[share for share, _ in trials])


def _readout_of(run: Path) -> str:
    with folder.reading(run) as store:
        return str(store.meta()["settings"]["readout"])


def _encoded(tokenizer: Any, path: Path, texts: list[str], needed: float) -> list[Tokens]:
    """Tokenize a corpus, and check that it has the `needed` tokens without repeating a text.

    With repeats, a higher share would also mean more repetition, which would confound the result.
    """
    end = [token for token in [tokenizer.eos_token_id] if token is not None]
    rows = [
        row + end for row in tokenizer(texts, add_special_tokens=False, verbose=False).input_ids
    ]
    if (total := sum(map(len, rows))) < needed + BLOCK:
        raise InputError(
            f"{path} has {total:,} tokens, and {needed + BLOCK:,.0f} are needed, because no "
            "text is used twice. Lower `--tokens`, or add more text to the file."
        )
    return rows


def _claim(out_folder: Path, settings: str, files: Sequence[Path]) -> None:
    """Record a digest of the inputs, or refuse a folder that holds another experiment."""
    digest = blake2b(
        b"\0".join([settings.encode(), *map(read_bytes, files)]), digest_size=16
    ).hexdigest()
    recipe = out_folder / RECIPE
    if recipe.exists() and recipe.read_text() != digest and any(out_folder.glob(f"*/{RESULTS}")):
        raise InputError(
            f"{out_folder} holds an experiment with another model, corpus or setting. Use another "
            "`--out`, or repeat the first command exactly to resume that experiment."
        )
    write_text(recipe, digest)
