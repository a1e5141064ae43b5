"""Run commands as a reader's shell would, but `askew` within this process, which is faster."""

import importlib
import io
import os
import re
import shlex
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, chdir, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

from askew.cli import main
from manual.harness.outputs import WIDTH
from manual.harness.ports import Ports
from manual.not_run import OTHER_PROGRAMS

TIMEOUT = 600
# A terminal draws these lines as a progress bar.
_PROGRESS = re.compile(r"^.*: [\d,]+/[\d,]+, .*/s, [\d:]+ left.*\n", re.M)
_NEEDS_BASH = re.compile(r"[|&;<>$`*]")


@dataclass
class Result:
    code: int
    output: str
    """Standard output and standard error together."""
    stdout: str
    folder: Path
    written: list[Path] = field(default_factory=list)
    names: dict = field(default_factory=dict)
    """The variables of a Python block."""


class Shell:
    """One folder and its variables. Everything that `stack` holds ends with the page."""

    def __init__(self, home: Path, ports: Ports, stack: ExitStack, *, offline: bool):
        self.home = self.folder = home / "work"
        self.stack, self.ports, self._offline = stack, ports, offline
        self.server = None
        """The mock provider, once a stand-in has started it."""
        self._site, self._jobs, self._names = home / "site-packages", [], {"__name__": "__main__"}
        self.folder.mkdir(parents=True)
        (programs := home / "bin").mkdir()
        for name, module in {"python": "", "python3": "", "askew": "askew", "pip": "pip"}.items():
            start = shlex.join([sys.executable, *(["-m", module] if module else [])])
            (programs / name).write_text(f'#!/bin/sh\nexec {start} "$@"\n')
            (programs / name).chmod(0o755)
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not re.search(r"^(OPENAI|ANTHROPIC|RAY_ADDRESS|GITHUB)|_API_KEY$", name)
        }
        inherited = [str(Path(p).resolve()) for p in os.getenv("PYTHONPATH", "").split(os.pathsep)]
        self.env |= {
            "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": os.pathsep.join([str(self._site), *inherited]),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONUNBUFFERED": "1",
            "COLUMNS": str(WIDTH),
            # `pip install` must leave the tests' own environment alone. pip reads the last as off.
            "PIP_TARGET": str(self._site),
            "PIP_NO_INDEX": "1",
            "PIP_NO_DEPS": "1",
            "PIP_NO_BUILD_ISOLATION": "0",
        }

    def save(self, name: str, text: str) -> Path:
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def run(self, command: str) -> Result:
        assert not command.startswith((*OTHER_PROGRAMS, "make ")), "Declare it NotRun or InCI."
        return self._watching(lambda: self._dispatch(self.ports.moved(command)))

    def run_python(self, code: str, given: dict) -> Result:
        self._names |= given
        result = self._watching(lambda: self._here(lambda: exec(code, self._names)))
        result.names = self._names
        return result

    def files(self) -> dict[Path, int]:
        """When each file was last written."""
        return {path: path.stat().st_mtime_ns for path in self.home.rglob("*") if path.is_file()}

    def _watching(self, work) -> Result:
        for config in self.home.rglob("*.toml"):
            if (moved := self.ports.moved(text := config.read_text())) != text:
                config.write_text(moved)
        before = self.files()
        code, *texts = work()
        output, stdout = (self.ports.restored(_PROGRESS.sub("", text)) for text in texts)
        written = [path for path, time in self.files().items() if before.get(path) != time]
        return Result(code, output, stdout, self.folder, written)

    def _dispatch(self, command: str) -> tuple[int, str, str]:
        if command.endswith(" &"):
            return self._serve(command.removesuffix(" &"))
        is_simple = not _NEEDS_BASH.search(re.sub(r"'[^']*'", "", command))
        match shlex.split(command) if is_simple else None:
            case ["cd", folder]:
                self.folder = (self.folder / folder).resolve(strict=True)
            case ["export", *variables]:
                self.env |= dict(variable.split("=", 1) for variable in variables)
            case ["kill", job] if job.startswith("%"):
                _stop(self._jobs[int(job[1:]) - 1])
                while self._jobs and self._jobs[-1].poll() is not None:
                    self._jobs.pop()
            # Only a new process sees the plug-ins that pip has installed.
            case ["askew", *words] if not self._site.exists():
                return self._here(lambda: _askew(words), offline=self._offline)
            case _:
                return self._bash(command)
        return 0, "", ""

    def _bash(self, command: str) -> tuple[int, str, str]:
        options = {"cwd": self.folder, "env": self.env, "stdin": subprocess.DEVNULL}
        done = subprocess.run(
            ["bash", "-c", command], capture_output=True, text=True, timeout=TIMEOUT, **options
        )
        return done.returncode, done.stderr + done.stdout, done.stdout

    def _serve(self, command: str) -> tuple[int, str, str]:
        """Start a server, and wait until it listens."""
        if named := re.search(r"--port[ =](\d+)", command):
            port = int(named[1])
        else:
            port = self.ports.free(Ports.USUAL)
            for script in (self.folder / word for word in command.split() if word.endswith(".py")):
                script.write_text(re.sub(rf"\b{Ports.USUAL}\b", str(port), script.read_text()))
        running = [job for job in self._jobs if job.poll() is None and job.port == port]
        assert not running, "The port is in use. Stop the first server with `kill %1`."
        log = self.stack.enter_context(tempfile.NamedTemporaryFile("a"))  # noqa: SIM115
        options = {"cwd": self.folder, "env": self.env, "stdout": log, "stderr": log}
        job = subprocess.Popen(["bash", "-c", f"exec env {command}"], **options)
        job.port = port
        self._jobs.append(job)
        self.stack.callback(_stop, job)
        deadline = time.monotonic() + 60
        while job.poll() is None and not _listens(port) and time.monotonic() < deadline:
            time.sleep(0.05)
        time.sleep(0.3)  # A server prints its address just after it starts to listen.
        output = Path(log.name).read_text()
        assert job.poll() is None, f"The server ended:\n{output}"
        assert _listens(port), f"The server does not listen on its port:\n{output}"
        return 0, output, output

    def _here(self, work, *, offline=False) -> tuple[int, str, str]:
        both = _Stream()
        stdout = _Stream(copy_to=both)
        with self.entered(), redirect_stdout(stdout), redirect_stderr(both), ExitStack() as stack:
            if offline:
                stack.enter_context(patch("socket.getaddrinfo", _only_loopback))
            code = work()
        return code or 0, both.getvalue(), stdout.getvalue()

    @contextmanager
    def entered(self):
        """Work in the shell's folder and environment, and then forget the modules found there."""
        importlib.invalidate_caches()
        with (
            chdir(self.folder),
            patch.dict(os.environ, self.env, clear=True),
            patch.object(sys, "path", [str(self.folder), *sys.path]),
            patch.object(sys, "stdin", io.StringIO()),
            patch.object(sys, "dont_write_bytecode", True),
            patch("askew.reporting.progress.LOG_EVERY", TIMEOUT),
        ):
            before = set(sys.modules)
            try:
                yield
            finally:
                for name in set(sys.modules) - before:
                    file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
                    if str(file).startswith(str(self.home)):
                        del sys.modules[name]


class _Stream(io.StringIO):
    encoding = "utf-8"

    def __init__(self, copy_to=None):
        super().__init__()
        self._copy_to = copy_to

    def write(self, text):
        count = super().write(text)
        if self._copy_to is not None:
            self._copy_to.write(text)
        return count


def _askew(words: list[str]) -> int | None:
    with patch.object(sys, "argv", ["askew", *words]), patch("__main__.__package__", None):
        try:
            main()
        except SystemExit as ended:
            return ended.code


def _only_loopback(host, *arguments, look_up=socket.getaddrinfo, **options):
    assert host in ("127.0.0.1", "localhost", None), f"A console command needs {host}."
    return look_up(host, *arguments, **options)


def _listens(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def _stop(job: subprocess.Popen) -> None:
    job.terminate()
    job.wait(TIMEOUT)
