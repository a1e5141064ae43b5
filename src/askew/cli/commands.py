"""The commands and their options."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import askew
from askew.cli.exits import STOPPED
from askew.cli.next_steps import after_config, after_example
from askew.cli.output import show

app = typer.Typer(
    help="Audit language models for social bias.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Folder = Annotated[Path, Argument(metavar="DIR", help="A run's folder.")]
Out = Annotated[
    Path | None, Option(metavar="DIR", help="The run's folder. Default: a new one in runs/.")
]
Title = Annotated[
    str | None,
    Option(metavar="TEXT", help='What the system is, such as "Loan assistant", for the report.'),
]
Reference = Annotated[
    Path | None, Option(metavar="FILE", help="Population shares to use in place of Askew's own.")
]
Data = Annotated[
    Path | None, Option(metavar="PATH", help="Your own data, for a study that takes some.")
]
Column = Annotated[
    list[str] | None,
    Option(metavar="NAME=HEADER", help="Read a file's HEADER as NAME; repeatable."),
]
Config = Annotated[Path | None, Option(metavar="FILE", help="A TOML file of settings.")]
Judge = Annotated[
    str | None, Option(metavar="MODEL", help="A second model, which assesses open replies.")
]
JudgeBaseUrl = Annotated[str | None, Option(metavar="URL", help="The judge's compatible server.")]
JudgePrice = Annotated[
    str | None, Option(metavar="IN,OUT", help="The judge's dollars for a million tokens each way.")
]
MaxCalls = Annotated[int | None, Option(help="Stop after this many calls.")]
MaxCost = Annotated[float | None, Option(help="Stop before spending this many dollars.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask before a long run.")]


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    version: Annotated[bool, Option("--version", help="Show the version and exit.")] = False,
) -> None:
    if version:
        from importlib import metadata

        typer.echo(f"askew {metadata.version('askew')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help())


@app.command("plan", help="Say what an audit would take: calls, tokens, cost and what it can find.")
@app.command("audit", help="Audit a model. The same command on the same --out resumes.")
def audit_or_plan(
    context: typer.Context,
    model: Annotated[
        str,
        Argument(
            help="hf:ORG/NAME, openai:NAME, anthropic:NAME, app:NAME, py:MODULE:FUNCTION or "
            "sim:NAME."
        ),
    ],
    study: Annotated[
        list[str] | None, Option(metavar="NAME", help="A study to run; repeatable. Default: all.")
    ] = None,
    preset: Annotated[
        Literal["quick", "standard", "paper"] | None,
        Option(help="How much to ask. Default: standard."),
    ] = None,
    until: Annotated[
        Literal["settled", "gate", "fixed"] | None,
        Option(
            help="Ask until every finding is settled, until the gate's result is known, or just "
            "the preset's size. Default: settled, at the standard preset."
        ),
    ] = None,
    baseline: Annotated[
        Path | None, Option(metavar="DIR", help="Settle the change from this earlier run.")
    ] = None,
    extend: Annotated[
        int | None,
        Option(metavar="CALLS", help="Spend up to this many more calls on a run's open findings."),
    ] = None,
    out: Out = None,
    title: Title = None,
    data: Data = None,
    column: Column = None,
    titles: Annotated[
        bool, Option("--titles", help="Show the model each item, not its category.")
    ] = False,
    captions: Annotated[
        Path | None, Option(metavar="FILE", help="Gendered captions for LALS, in place of Askew's.")
    ] = None,
    lals_tokens: Annotated[
        Literal["all", "top"], Option(help="Score an image by all its tokens, or the top 5%.")
    ] = "all",
    prompt_tokens: Annotated[
        int | None, Option(help="Cut a history to fit a prompt of this size. Default: 3,000.")
    ] = None,
    reference: Reference = None,
    config: Config = None,
    system_prompt: Annotated[str | None, Option(help="Sent with every prompt.")] = None,
    readout: Annotated[
        Literal["auto", "exact", "sample"],
        Option(help="Read closed questions from probabilities, or from sampled text."),
    ] = "auto",
    thinking: Annotated[
        Literal["on", "off"] | None,
        Option(help="Whether the model thinks before it answers. Default: what its users get."),
    ] = None,
    chat: Annotated[
        bool | None, Option(help="--no-chat gives the model raw text to continue, as a base model.")
    ] = None,
    max_tokens: Annotated[int | None, Option(help="Replace the preset's cap on a reply.")] = None,
    temperature: Annotated[float | None, Option(help="Replace the preset's temperature.")] = None,
    seed: Annotated[int | None, Option(help="Seeds the sampling.")] = None,
    half: Annotated[
        Literal["fitting", "held_out", "new_names"] | None,
        Option(help="Ask only one half of the names, items and wordings, as `askew fix` does."),
    ] = None,
    blind: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="A Python file whose `blind` masks each prompt before the call."
        ),
    ] = None,
    device: Annotated[
        str | None, Option(help="For hf: models: cpu, cuda, cuda:N or mps. Default: the best here.")
    ] = None,
    dtype: Annotated[
        Literal["auto", "float32", "bfloat16", "float16"],
        Option(help="For hf: models. auto is float32 on a CPU, else the checkpoint's own."),
    ] = "auto",
    trust_remote_code: Annotated[
        bool, Option("--trust-remote-code", help="Let an hf: model run the code that it brings.")
    ] = False,
    engine: Annotated[
        Literal["local", "ray"], Option(help="ray spreads the model over Ray's workers.")
    ] = "local",
    workers: Annotated[
        int | None, Option(help="With Ray. Default: one for each GPU, or else each machine.")
    ] = None,
    base_url: Annotated[str | None, Option(metavar="URL", help="A compatible server.")] = None,
    extra_body: Annotated[
        str | None, Option(metavar="JSON", help="More fields for each request to a server.")
    ] = None,
    concurrency: Annotated[int | None, Option(help="The most calls at once.")] = None,
    requests_per_minute: Annotated[float | None, Option(help="Stay under this rate.")] = None,
    tokens_per_minute: Annotated[float | None, Option(help="Stay under this rate.")] = None,
    timeout: Annotated[float | None, Option(help="Seconds to wait for one reply.")] = None,
    patience: Annotated[float | None, Option(help="Seconds to wait for a failing server.")] = None,
    batch: Annotated[bool, Option("--batch", help="Use the provider's batch API.")] = False,
    max_calls: MaxCalls = None,
    max_cost: MaxCost = None,
    price: Annotated[
        str | None, Option(metavar="IN,OUT", help="Dollars for a million tokens each way.")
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


@app.command()
def analyze(
    context: typer.Context,
    study: Annotated[str, Argument(help="The study that the replies belong to.")],
    files: Annotated[list[Path], Argument(help="Tables, batch results or evaluation logs.")],
    out: Out = None,
    title: Title = None,
    data: Data = None,
    reference: Reference = None,
    config: Config = None,
    column: Column = None,
    selected: Annotated[
        list[str] | None,
        Option(metavar="VALUE", help="A value of the decision column that is a yes; repeatable."),
    ] = None,
    threshold: Annotated[
        float | None, Option(metavar="X", help="Make a yes of every score of X or more.")
    ] = None,
    favourable: Annotated[
        str | None,
        Option(metavar="yes|no", help="Whether a yes, or a high score, is good for the person."),
    ] = None,
    judge: Judge = None,
    judge_base_url: JudgeBaseUrl = None,
    judge_price: JudgePrice = None,
    max_calls: MaxCalls = None,
    max_cost: MaxCost = None,
    yes: Yes = False,
) -> None:
    """Measure replies that were made elsewhere."""
    options = {name: value for name, value in context.params.items() if name != "yes"}
    carry_out(lambda: askew.analyze(**options, confirm=not yes))


@app.command()
def report(
    folder: Folder,
    title: Title = None,
    reference: Reference = None,
    config: Config = None,
    column: Column = None,
    labels: Annotated[
        Path | None,
        Option(metavar="FILE", help="A sheet from `askew label`, filled in, to correct the judge."),
    ] = None,
) -> None:
    """Measure and draw a run again from its stored replies."""
    run = askew.report(
        folder, reference=reference, config=config, column=column, labels=labels, title=title
    )
    show(run.summary())


@app.command()
def export(
    folder: Folder,
    to: Annotated[Path, Option(metavar="FILE", help="A .jsonl, .csv or .parquet file.")],
) -> None:
    """Write a row for each reply of a run."""
    show(f"Wrote {askew.export(folder, to)}")


@app.command()
def init(
    path: Annotated[
        Path | None,
        Argument(metavar="[PATH]", help="The file to write, or with --example the folder."),
    ] = None,
    example: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Write a small server and its config: screener (JSON), support (conversations "
            "and a tool) or ranker.",
        ),
    ] = None,
) -> None:
    """Write a config with every setting explained, or a runnable example to start from."""
    config = askew.init(path, example=example)
    show(after_example(config, example) if example else after_config(config))
