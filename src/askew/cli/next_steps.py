"""What to run after `askew init`."""

from pathlib import Path
from shlex import quote


def after_config(config: Path) -> str:
    return (
        f"Wrote {config}. Use it with: askew audit MODEL --config {quote(str(config))}\n"
        "To audit an HTTP endpoint, fill in its [apps.NAME] table and use app:NAME as MODEL.\n"
        "A question can have system, turns, tools and field, and its answer can be a tool or a "
        "ranking.\n"
        "For a runnable example, run: askew init --example screener (or support, or ranker)"
    )


def after_example(config: Path, example: str) -> str:
    folder = config.parent
    paths = (folder / "server.py", config, folder / "runs" / "first")
    server, settings, run = (quote(str(path)) for path in paths)
    # The commands are not indented, since an indented line would be wrapped.
    return (
        f"Wrote the {example} example to {folder}. Start its server, and audit it from a second "
        "terminal:\n\n"
        f"python {server}\n"
        f"askew audit app:{example} --config {settings} --out {run}\n\n"
        f"The server has a planted bias, so `askew gate {run}` will fail.\n"
        "To see a pass, start the server with --fair and audit it with another --out."
    )
