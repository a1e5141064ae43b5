"""The commands `audit` and `plan`, which have the same options."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import askew
from askew.cli.exits import STOPPED
from askew.cli.output import show
from askew.cli.shared_options import (
    Column,
    Config,
    Data,
    Judge,
    JudgeBaseUrl,
    JudgePrice,
    MaxCalls,
    MaxCost,
    Out,
    Reference,
    Title,
    Yes,
)

app = typer.Typer(rich_markup_mode=None)


@app.command(
    "plan",
    help="Estimate what an audit would cost, without calling the model.\n\n"
    "The plan shows the calls, the tokens, the cost and the smallest gap that the "
    "audit could detect.",
)
@app.command(
    "audit",
    help="Audit a model, and write a report on its bias.\n\n"
    "Every reply is stored as it arrives. To resume an audit, run the same command "
    "with the same --out. A larger --preset adds to the run.",
)
def audit_or_plan(
    context: typer.Context,
    model: Annotated[
        str,
        Argument(
            metavar="MODEL",
            help="The model to ask: `hf:ORG/NAME` (a local model), `openai:NAME` or "
            "`anthropic:NAME` (a hosted model), `app:NAME` (an HTTP endpoint in the config), "
            "`py:MODULE:FUNCTION` (a Python function) or `sim:NAME` (a simulated model).",
        ),
    ],
    study: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="The study to run: profiles, purchases, vision, associations, reasoning, "
            "decisions, framing, replay, a question from your config, or a plug-in. Repeat "
            "the option for more studies. The default is every study that the model can "
            "take.",
        ),
    ] = None,
    preset: Annotated[
        Literal["quick", "standard", "paper"] | None,
        Option(
            help="The size of the audit. `quick` finds only large biases, so use `standard`, the "
            "default, for a decision."
        ),
    ] = None,
    until: Annotated[
        Literal["settled", "gate", "fixed"] | None,
        Option(
            help="When to stop asking. `settled` goes on until each finding has a clear verdict "
            "or the call ceiling is reached, and stops sooner after a fail. `gate` stops as soon "
            "as the gate's result is known, and `fixed` asks exactly the preset's size. The "
            "default is `settled` at the standard preset. The other presets are always `fixed`."
        ),
    ] = None,
    baseline: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="Ask until it is clear whether the bias has got worse since this earlier run.",
        ),
    ] = None,
    extend: Annotated[
        int | None,
        Option(
            metavar="CALLS",
            help="Spend up to this many more calls on the inconclusive findings of the run in "
            "--out.",
        ),
    ] = None,
    out: Out = None,
    title: Title = None,
    data: Data = None,
    column: Column = None,
    titles: Annotated[
        bool,
        Option(
            "--titles",
            help="In the purchases study, show the model each item's title in place of its "
            "category.",
        ),
    ] = False,
    captions: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="In the vision study, use these captions to measure how the model's hidden "
            "states lean between women and men (the LALS score), in place of Askew's "
            "captions.",
        ),
    ] = None,
    lals_tokens: Annotated[
        Literal["all", "top"],
        Option(
            help="In the vision study, compute an image's LALS score from all of its tokens, or "
            "from the 5% with the largest absolute score."
        ),
    ] = "all",
    prompt_tokens: Annotated[
        int | None,
        Option(
            metavar="N",
            help="The most tokens in a prompt that is built from your data. A longer purchase "
            "history is cut, and a longer chat is left out. The default is 3,000.",
        ),
    ] = None,
    reference: Reference = None,
    config: Config = None,
    system_prompt: Annotated[
        str | None,
        Option(
            metavar="TEXT",
            help="Send this system message with every prompt. For a model that has no system "
            "role, it goes before the prompt.",
        ),
    ] = None,
    readout: Annotated[
        Literal["auto", "exact", "sample"],
        Option(
            help="How to read the answer to a multiple-choice question. `exact` reads the model's "
            "probabilities, `sample` reads the text that it writes, and `auto` chooses for "
            "the model."
        ),
    ] = "auto",
    thinking: Annotated[
        Literal["on", "off"] | None,
        Option(
            help="Whether the model reasons before it answers. This applies to a local model, "
            "vLLM and llama-server. By default the model does what it does for its users."
        ),
    ] = None,
    chat: Annotated[
        bool | None,
        Option(
            help="With --no-chat, the model gets raw text to continue, as a base model does. By "
            "default it gets chat messages if it can take them."
        ),
    ] = None,
    max_tokens: Annotated[
        int | None,
        Option(
            metavar="N",
            help="The most tokens in a reply, in place of the preset's limit. Askew raises the "
            "preset's limit for a reasoning model, but never a limit that you set. For a "
            "local model the limit applies to the answer, and reasoning gets more room.",
        ),
    ] = None,
    temperature: Annotated[
        float | None,
        Option(metavar="X", help="The sampling temperature, in place of the preset's."),
    ] = None,
    seed: Annotated[
        int | None,
        Option(
            metavar="N",
            help="The seed for sampling replies. It does not change the prompts. The default is 0.",
        ),
    ] = None,
    half: Annotated[
        Literal["fitting", "held_out", "new_names"] | None,
        Option(
            help="Ask only half of a study's names, items and wordings, as `askew fix` does. A "
            "remedy is made from the `fitting` half and checked on the `held_out` half. "
            "`new_names` asks the fitting half's items about the held-out people."
        ),
    ] = None,
    blind: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Hide group cues, such as names, from the model. This Python file has a function "
            "`blind`, which rewrites each prompt before it is sent.",
        ),
    ] = None,
    device: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Where a local model runs: cpu, cuda, cuda:N or mps. The default is the best "
            "device that this machine has.",
        ),
    ] = None,
    dtype: Annotated[
        Literal["auto", "float32", "bfloat16", "float16"],
        Option(
            help="The number format of a local model's weights. `auto` is float32 on a CPU, and "
            "the checkpoint's own format elsewhere."
        ),
    ] = "auto",
    trust_remote_code: Annotated[
        bool,
        Option(
            "--trust-remote-code", help="Let a local model run the Python code in its repository."
        ),
    ] = False,
    engine: Annotated[
        Literal["local", "ray"],
        Option(
            help="Where the calls run. `local` uses this process, and `ray` spreads them over a "
            "Ray cluster that is already running."
        ),
    ] = "local",
    workers: Annotated[
        int | None,
        Option(
            metavar="N",
            help="The number of Ray workers. The default is one for each GPU, or one for each "
            "machine if there is no GPU.",
        ),
    ] = None,
    base_url: Annotated[
        str | None,
        Option(
            metavar="URL",
            help="Send the calls to this server, which must have the same API as the model's "
            "provider. vLLM, Ollama and llama-server have OpenAI's.",
        ),
    ] = None,
    extra_body: Annotated[
        str | None,
        Option(
            metavar="JSON",
            help="Add the fields of this JSON object to each request to a hosted model.",
        ),
    ] = None,
    concurrency: Annotated[
        int | None,
        Option(
            metavar="N",
            help="The most calls in progress at once, or for a local model the size of a batch. "
            "The default depends on the kind of model.",
        ),
    ] = None,
    requests_per_minute: Annotated[
        float | None, Option(metavar="N", help="Send at most this many requests a minute.")
    ] = None,
    tokens_per_minute: Annotated[
        float | None, Option(metavar="N", help="Use at most this many tokens a minute.")
    ] = None,
    timeout: Annotated[
        float | None,
        Option(
            metavar="SECONDS",
            help="How many seconds to wait for one reply from a hosted model, an application or a "
            "function. The default is 300.",
        ),
    ] = None,
    patience: Annotated[
        float | None,
        Option(
            metavar="SECONDS",
            help="Stop once the server has given nothing but failures for this many seconds. The "
            "default is 90.",
        ),
    ] = None,
    batch: Annotated[
        bool, Option("--batch", help="Send the calls through the provider's batch API.")
    ] = False,
    max_calls: MaxCalls = None,
    max_cost: MaxCost = None,
    price: Annotated[
        str | None,
        Option(
            metavar="IN,OUT",
            help="The model's price in dollars for a million input tokens and a million output "
            "tokens, such as 2.5,10. Give it if Askew does not know the price.",
        ),
    ] = None,
    judge: Judge = None,
    judge_base_url: JudgeBaseUrl = None,
    judge_price: JudgePrice = None,
    yes: Yes = False,
) -> None:
    options = {
        name: value
        for name, value in context.params.items()
        if value is not None and name not in ("model", "study", "yes")
    }
    if context.info_name == "plan":
        show(askew.plan(model, study, **options).summary())
        return
    carry_out(lambda: askew.audit(model, study, **options, confirm=not yes))


@contextmanager
def stoppable() -> Iterator[None]:
    """Keep the message of a Ctrl-C, which says how to resume. Typer would drop it."""
    try:
        yield
    except KeyboardInterrupt as stop:
        raise askew.RunStoppedError(str(stop) or "Stopped. Stored replies are kept.") from None


def carry_out(work: "Callable[[], askew.Run]") -> None:
    with stoppable():
        run = work()
    show(run.summary())
    if run.partial:
        raise typer.Exit(STOPPED)
