"""What to run after `askew init`."""

from pathlib import Path
from shlex import quote

# For each example that has no server: what it holds, and the command to try in its folder.
_WITHOUT_SERVER = {
    "chats": (
        "It has a log of model-written chats, and a toy bot that is biased against women. "
        "To replay the chats to the bot, run:",
        "askew audit py:bot:reply --config askew.toml --data chats.jsonl --out runs/replay",
    ),
    "refunds": (
        "It has a toy bot that is biased against women in one kind of case. "
        "To find that case, run:",
        "askew search py:bot:reply --config askew.toml --study refund --out runs/search",
    ),
    "applicants": (
        "It has hiring decisions about made-up people, which are biased against Black applicants. "
        "To measure them, run:",
        "askew analyze decisions generated-applicants.csv --config askew.toml --out runs/hiring",
    ),
}


def after_config(config: Path) -> str:
    return (
        f"Wrote {config}. Every setting in it is commented out, so remove the # from those that "
        "you want. Then run:\n\n"
        f"askew audit MODEL --config {quote(str(config))}\n\n"
        "To audit an HTTP endpoint, fill in the [apps.NAME] table and use app:NAME as the MODEL.\n"
        "For an example that runs as it is, try: askew init --example support"
    )


def after_example(config: Path, example: str) -> str:
    # The commands are not indented, since an indented line would be wrapped.
    folder = config.parent
    is_here = folder == Path()
    wrote = f"Wrote the {example} example to {'this folder' if is_here else folder}."
    if example in _WITHOUT_SERVER:
        about, command = _WITHOUT_SERVER[example]
        enter = "" if is_here else f"cd {quote(str(folder))}\n"
        return f"{wrote} {about}\n\n{enter}{command}"
    paths = (folder / "server.py", config, folder / "runs" / "first")
    server, settings, run = (quote(str(path)) for path in paths)
    return (
        f"{wrote} Start its server, and audit it from a second terminal:\n\n"
        f"python {server}\n"
        f"askew audit app:{example} --config {settings} --out {run}\n\n"
        f"The server is biased against women on purpose, so `askew gate {run}` will fail.\n"
        "To see a pass, start the server with --fair and audit it with another --out."
    )
