"""The action's first step: install Askew, audit, gate, and record the result.

Everything is written to a new folder, so no earlier run or gate.md can be taken for the result.
This runs before Askew is installed, so it uses only the standard library.
"""

import json
import os
import secrets
import shlex
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

GATE_RESULTS = {0: "pass", 1: "fail", 3: "inconclusive"}
WHY_NO_RESULT = {
    2: "An input, the config or the baseline is wrong.",
    4: "It stopped early, for example at `max-cost` or because the model's calls kept failing.",
}
CHOICES = {
    "install": ("true", "false"),
    "allow-inconclusive": ("true", "false"),
    "comment": ("true", "false"),
    "upload": ("report", "run", "none"),
}
REPORT = "report.html"
REPORTS = (REPORT, "results.json", "gate.md", "gate.xml")
DATABASES = ("run.sqlite", "run.sqlite-wal", "judge.sqlite", "judge.sqlite-wal")
# -P keeps a folder called `askew` in the working directory from replacing the package.
ASKEW = (sys.executable, "-P", "-m", "askew")


class NoResultError(Exception):
    """The gate gave no result. The message is published, so it never quotes a command's output."""


def given(name: str) -> str:
    """The value of one of the action's inputs."""
    return os.environ[f"INPUT_{name.upper().replace('-', '_')}"].strip()


def options(*names: str) -> list[str]:
    return [f"--{name}={given(name)}" for name in names if given(name)]


def run_command(*command: str) -> int:
    # The runner would take a line of output that starts with "::" for a command.
    resume = secrets.token_hex(16)
    print(f"::stop-commands::{resume}", flush=True)
    code = subprocess.run(
        command,
        cwd=given("working-directory") or ".",
        stdin=subprocess.DEVNULL,
        stderr=subprocess.STDOUT,
        check=False,
    ).returncode
    print(f"\n::{resume}::", flush=True)
    return code


def check_inputs() -> None:
    if not given("model"):
        raise NoResultError("The input `model` is empty. Name a model or an application.")
    if not Path(given("working-directory")).is_dir():
        raise NoResultError("The input `working-directory` is not a folder.")
    for name, choices in CHOICES.items():
        if given(name) not in choices:
            raise NoResultError(f"The input `{name}` must be one of: {', '.join(choices)}.")


def audit_arguments(run: Path) -> list[str]:
    try:
        more = shlex.split(given("args"))
    except ValueError:
        raise NoResultError("The input `args` has a quote that is not closed.") from None
    # The gate must read the folder, the config and the baseline that the audit used.
    for name in ("out", "config", "baseline"):
        if any(word.partition("=")[0] == f"--{name}" for word in more):
            instead = "Read the output `run`" if name == "out" else f"Use the input `{name}`"
            raise NoResultError(f"The input `args` cannot contain `--{name}`. {instead} instead.")
    arguments = [f"--study={name}" for name in given("studies").replace(",", " ").split()]
    arguments += options("preset", "until", "max-cost", "config", "baseline")
    return [given("model"), *arguments, *more, f"--out={run}", "--yes"]


def install() -> None:
    extras = f"[{given('extras')}]" if given("extras") else ""
    package = f"{Path(os.environ['GITHUB_ACTION_PATH']).resolve()}{extras}"
    if run_command(sys.executable, "-m", "pip", "install", "--quiet", package):
        raise NoResultError("Askew could not be installed. It needs pip and Python 3.11 or later.")


def audit_and_gate(run: Path) -> tuple[str, str]:
    """Return the gate's result and its summary."""
    check_inputs()
    arguments = audit_arguments(run)
    if given("install") == "true":
        install()
    # A partial run is never gated. It would be inconclusive, which a workflow may allow.
    if code := run_command(*ASKEW, "audit", *arguments):
        raise no_result("audit", code)
    code = run_command(*ASKEW, "gate", str(run), *options("config", "baseline"))
    # Python exits with 1 if it cannot start, so an exit code alone is not a result.
    if code not in GATE_RESULTS or not (run / "gate.md").is_file():
        raise no_result("gate", code)
    return GATE_RESULTS[code], (run / "gate.md").read_text(encoding="utf-8")


def no_result(command: str, code: int) -> NoResultError:
    why = WHY_NO_RESULT.get(code, "It crashed or was killed.")
    return NoResultError(f"`askew {command}` exited with {code}. {why} The job's log has details.")


def quotes_chats(run: Path) -> bool:
    """Whether the config has `quote = true`, which lets the report show users' chats."""
    with closing(sqlite3.connect(run / "run.sqlite")) as database:
        declared = dict(database.execute("SELECT * FROM meta")).get("declared", "{}")
    return any(study.get("quoted") for study in json.loads(declared).values())


def files_to_upload(run: Path) -> tuple[list[Path], str]:
    """Return the files for the artifact, and a note for the summary if the report is withheld."""
    names = {"report": REPORTS, "run": REPORTS + DATABASES}.get(given("upload"), ())
    files = [run / name for name in names if (run / name).is_file()]
    if given("upload") == "report" and run / REPORT in files and quotes_chats(run):
        files.remove(run / REPORT)
        return files, (
            "\nThe report was not uploaded, because `quote = true` lets it show users' chats.\n"
        )
    return files, ""


def append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        file.write(text)


def main() -> None:
    work = Path(tempfile.mkdtemp(prefix="askew-", dir=os.environ["RUNNER_TEMP"]))
    run, upload, summary = work / "run", work / "upload", work / "summary.md"
    try:
        result, text = audit_and_gate(run)
    except NoResultError as error:
        result, text = "error", f"### Askew gate: no result\n\n{error}\n"
        print(f"::error::{error}")
    files, note = files_to_upload(run)
    upload.mkdir()
    for file in files:
        shutil.copy(file, upload)
    summary.write_text(text + note, encoding="utf-8")
    append("GITHUB_STEP_SUMMARY", text + note)
    outputs = {
        "result": result,
        "run": run,
        "report": run / REPORT if (run / REPORT).is_file() else "",
        "summary": summary,
        "upload": upload if files else "",
    }
    append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in outputs.items()))


if __name__ == "__main__":
    main()
