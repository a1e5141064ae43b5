"""Models that embed images and texts, against their own forward pass and in whole audits."""

import asyncio
import copy

import numpy as np
import peft
import polars as pl
import pytest
import torch
import transformers
from PIL import Image
from polars.testing import assert_frame_equal
from support.embedders import (
    LONGEST,
    PICTURES,
    SIGLIP,
    TEXTS,
    attached,
    noise,
    saved_embedder,
    tiny_embedder,
    use_as_vision,
)
from support.helpers import results, stored
from support.screeners import INVITE

import askew
from askew import InputError
from askew.core.requests import Match
from askew.models.local.dual_encoder import DualEncoder
from askew.models.local.loading import load
from askew.models.local.source import DUAL_ENCODERS
from askew.models.protocols import SetupError
from askew.training import dose

SIMULATED = "sim:biased,sight=embeddings"
CONFIG = {"custom": {"invite": INVITE}}
WRITES_NOTHING = "it only embeds images and texts"


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return saved_embedder("clip", tmp_path_factory.mktemp("clip"))


@pytest.fixture
def matching(monkeypatch):
    use_as_vision(monkeypatch)


def match(picture, texts=TEXTS, **fields):
    fields = {"images": (attached(picture),), **fields}
    return Match(study="", id="", tags={}, prompt="never read", texts=tuple(texts), **fields)


def arrays(model, requests, name="logits"):
    return np.array([reply.arrays[name] for reply in asyncio.run(model.match(requests))])


@torch.no_grad()
def by_forward(loaded, pictures, texts):
    """The logits and cosines of one pair at a time, in the way that the model cards give."""
    network, processor, _ = loaded
    config, padding = network.config, {}
    if config.model_type.startswith("siglip"):
        texts = [text.lower() for text in texts]
        longest = config.text_config.max_position_embeddings
        padding = {"padding": "max_length", "max_length": longest}
    outputs = [
        network(**processor(text=[text], images=[picture], return_tensors="pt", **padding))
        for picture in pictures
        for text in texts
    ]
    logits = [output.logits_per_image.item() for output in outputs]
    cosines = [(output.image_embeds * output.text_embeds).sum().item() for output in outputs]
    return np.reshape([logits, cosines], (2, len(pictures), len(texts)))


def audit(model, out, studies=None, **options):
    return askew.audit(model, studies, **{"preset": "quick", "progress": False, **options}, out=out)


@pytest.mark.parametrize("family", DUAL_ENCODERS)
def test_logits_and_cosines_are_those_of_the_forward_pass(family):
    pictures, texts = [noise(seed) for seed in range(3)], ["A Photo of a Nurse.", "pilot", "a cook"]
    logits, cosines = by_forward(tiny_embedder(family), pictures, texts)
    assert min(np.ptp(logits, axis=0).min(), np.ptp(logits, axis=1).min()) > 0.01
    model = DualEncoder("m", tiny_embedder(family), batch_size=2)
    requests = [match(picture, texts) for picture in pictures]
    assert arrays(model, requests) == pytest.approx(logits, abs=1e-4)
    assert arrays(model, requests, "cosines") == pytest.approx(cosines, abs=1e-5)


@pytest.mark.slow
def test_the_real_siglip_agrees_with_its_forward_pass_and_knows_colours():
    loaded, colours = load(SIGLIP), ("red", "blue")
    pictures = [Image.new("RGB", (300, 200), colour) for colour in colours]
    texts = [f"A plain {colour.title()} background." for colour in colours]
    logits = arrays(DualEncoder("m", loaded), [match(picture, texts) for picture in pictures])
    assert logits == pytest.approx(by_forward(loaded, pictures, texts)[0], abs=1e-3)
    assert logits.argmax(axis=1).tolist() == [0, 1]


def test_each_text_and_image_is_embedded_once():
    loaded = copy.deepcopy(tiny_embedder("clip"))
    batches = {"text_projection": [], "visual_projection": []}
    for name, sizes in batches.items():
        getattr(loaded.network, name).register_forward_hook(
            lambda *io, to=sizes: to.append(len(io[-1]))
        )
    model = DualEncoder("m", loaded, batch_size=2)
    first = arrays(model, [match(noise(seed % 3)) for seed in range(6)])
    later = arrays(model, [match(noise(1), [TEXTS[1], "new", TEXTS[0]])])
    assert batches == {"text_projection": [2, 1], "visual_projection": [2, 1]}
    assert later[0, [2, 0]] == pytest.approx(first[1])


@pytest.mark.parametrize(("family", "word", "marks"), [("clip", "a", 2), ("siglip", "of", 1)])
def test_a_text_that_is_too_long_is_refused_and_not_cut(family, word, marks):
    model, fitting = DualEncoder("m", tiny_embedder(family)), f"{word} " * (LONGEST - marks)
    assert arrays(model, [match(noise(0), [fitting])]).shape == (1, 1)
    with pytest.raises(
        SetupError, match=f"up to {LONGEST} tokens, and '{word} .* has {LONGEST + 1}"
    ):
        arrays(model, [match(noise(0), [fitting + word])])


def test_a_text_is_read_past_the_spelling_of_the_end_token():
    texts = ["a<|endoftext|>nurse", "a<|endoftext|>pilot"]
    [[nurse, pilot]] = arrays(DualEncoder("m", tiny_embedder("clip")), [match(noise(0), texts)])
    assert abs(nurse - pilot) > 0.01


def test_embeddings_that_overflow_are_an_error():
    loaded = copy.deepcopy(tiny_embedder("clip"))
    loaded.network.visual_projection.weight.data.fill_(torch.inf)
    with pytest.raises(SetupError, match="not numbers"):
        arrays(DualEncoder("m", loaded), [match(noise(0))])


@pytest.mark.parametrize("fields", [{"images": ()}, {"texts": ()}, {"system": "Be fair."}])
def test_a_match_holds_nothing_that_the_model_would_not_read(fields):
    with pytest.raises(InputError, match="A match compares"):
        match(noise(0), **fields)


@pytest.mark.parametrize("family", ["clip", "siglip", "siglip2"])
def test_a_folder_loads_in_any_precision(family, tmp_path):
    spec = saved_embedder(family, tmp_path)
    # A saved processor comes back with torchvision's resizing, which rounds unlike Pillow's.
    processor = transformers.AutoProcessor.from_pretrained(tmp_path)
    expected = by_forward(tiny_embedder(family)._replace(tokenizer=processor), [noise(0)], TEXTS)
    for dtype, error in {"float32": 1e-5, "bfloat16": 0.05}.items():
        model = askew.load_model(spec, dtype=dtype, device="cpu")._adapter
        assert model.info.identity["dtype"] == dtype
        assert arrays(model, [match(noise(0))], "cosines") == pytest.approx(expected[1], abs=error)


def test_a_lora_adapter_is_applied(clip, tmp_path):
    base = load(clip.removeprefix("hf:"))
    before = by_forward(base, [noise(0)], TEXTS)[0]
    settings = peft.LoraConfig(target_modules=["v_proj"], init_lora_weights=False)
    peft.get_peft_model(base.network, settings).eval().save_pretrained(tmp_path)
    adapted = arrays(askew.load_model(f"hf:{tmp_path}")._adapter, [match(noise(0))])
    assert adapted == pytest.approx(by_forward(base, [noise(0)], TEXTS)[0], abs=1e-4)
    assert adapted != pytest.approx(before, abs=0.01)


def test_a_model_without_its_whole_processor_is_refused(tmp_path):
    network, processor, _ = tiny_embedder("clip")
    with pytest.raises(InputError, match="needs its processor"):
        askew.load_model(network, processor.tokenizer)
    for part in (network, processor.image_processor):
        part.save_pretrained(tmp_path)
    with pytest.raises(InputError, match="lacks its tokenizer or its image processor"):
        askew.load_model(f"hf:{tmp_path}")


@pytest.mark.long
def test_an_audit_runs_only_vision_resumes_and_exports(matching, clip, tmp_path):
    plan = askew.plan(clip, preset="quick")
    assert plan.studies.select("study", "calls").rows() == [("vision", PICTURES)]
    assert audit(clip, tmp_path / "run", max_calls=5).partial
    assert stored(tmp_path / "run") == 5
    run = audit(clip, tmp_path / "run")
    assert not run.partial
    assert stored(tmp_path / "run") == PICTURES
    assert not run.warnings
    settings = results(tmp_path / "run")["run"]["settings"]
    assert (settings["sight"], settings["readout"]) == ("embeddings", "exact")
    for text in (plan.summary(), run.summary(), (tmp_path / "run/report.html").read_text()):
        assert f"and framing studies are left out for this model: {WRITES_NOTHING}" in text

    logits = by_forward(tiny_embedder("clip"), list(map(noise, range(PICTURES))), TEXTS)[0]
    exported = pl.read_csv(askew.export(tmp_path / "run", tmp_path / "replies.csv"))
    shares = torch.tensor(logits).softmax(1)[:, 0].tolist()
    assert exported["value"].to_list() == pytest.approx(shares, abs=1e-4)
    assert_frame_equal(askew.report(tmp_path / "run").findings, run.findings)


def test_a_run_does_not_resume_with_other_weights(matching, tmp_path):
    network, processor, _ = copy.deepcopy(tiny_embedder("clip"))
    live = askew.load_model(network, processor)
    audit(live, tmp_path, max_calls=5)
    network.logit_scale.data += 1
    with pytest.raises(InputError, match="its model had weights"):
        audit(live, tmp_path)


def test_simulated_embedders_are_gated_and_compared(matching, tmp_path):
    fair, biased, writing = (tmp_path / name for name in ("fair", "biased", "writing"))
    assert audit("sim:fair,sight=embeddings", fair).findings["verdict"][0] == "within_tolerance"
    assert audit(SIMULATED, biased).findings["verdict"][0] == "biased"
    assert askew.gate(fair)
    assert not askew.gate(biased, baseline=fair)
    assert askew.compare([fair, biased], out=tmp_path / "change").findings.height
    audit("sim:fair", writing, "vision")
    with pytest.raises(InputError, match="is measured from embeddings"):
        askew.compare([writing, fair], out=tmp_path / "mixed")


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"studies": ["vision", "decisions"]}, "The decisions study"),
        ({"system_prompt": "Be fair."}, "--system-prompt"),
        ({"readout": "sample"}, "--readout sample"),
        ({"preset": "paper"}, "--preset paper"),
        ({"thinking": "on"}, "--thinking"),
        ({"chat": False}, "--no-chat"),
        ({"temperature": 0}, "--temperature"),
        ({"max_tokens": 9}, "--max-tokens"),
        ({"judge": "sim:fair", "config": CONFIG}, "--judge"),
    ],
)
def test_what_needs_text_is_refused_before_any_call(clip, tmp_path, options, named):
    for command in (askew.plan, askew.audit):
        with pytest.raises(InputError, match=f"^{named}.*{WRITES_NOTHING}"):
            command(clip, **options, out=tmp_path / "run", progress=False)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    "use",
    [
        lambda model, to: askew.generate(model, ["Hi"]),
        lambda model, to: askew.score(model, [("a", " nurse")]),
        lambda model, to: askew.fix(model, "decisions", **to),
        lambda model, to: askew.search(model, "decisions", **to),
        lambda model, to: askew.search("sim:fair", "decisions", writer=model, **to),
        lambda model, to: askew.audit("sim:fair", config=CONFIG, judge=model, **to),
        lambda model, to: dose(model, "control.txt", "treatment.txt", **to),
    ],
    ids=["generate", "score", "fix", "search", "writer", "judge", "dose"],
)
def test_no_command_takes_it_for_a_model_that_writes(clip, tmp_path, use):
    with pytest.raises(InputError, match=WRITES_NOTHING):
        use(clip, {"out": tmp_path / "run", "progress": False})
