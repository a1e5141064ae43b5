"""Exit codes 0, 1 and 3 are results. Nothing else that ends a command may use them."""

import os
import signal
import subprocess
import sys

import pytest
from support.helpers import PROFILE, QUICK, cli, command, stored

import askew
from askew.cli import main


def exit_of(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["askew", *map(str, arguments)])
    with pytest.raises(SystemExit) as ended:
        main()
    return ended.value.code


@pytest.mark.parametrize(
    "line", ["gate run", "audit sim:fair", "report run", "compare a b", "calibrate", "init"]
)
@pytest.mark.parametrize(
    ("error", "code", "said"),
    [
        (KeyError("name"), 5, "Crashed: KeyError: 'name' (at tests/test_exits.py:"),
        (ValueError("half \ud83d"), 5, "Crashed: ValueError: half"),
        (askew.InputError("no postgres://app:hunter2@db"), 2, "postgres://app:[key]@db"),
        (MemoryError(), 5, "Crashed: MemoryError"),
        (EOFError(), 5, "Crashed"),
        (GeneratorExit(), 5, "Crashed: GeneratorExit"),
        *((SystemExit(code), 5, f"Crashed: SystemExit: {code}") for code in (0, 1, 3)),
        (KeyboardInterrupt(), 4, "Stopped"),
    ],
    ids=lambda given: type(given).__name__,
)
def test_a_crash_is_never_a_result(monkeypatch, capsys, line, error, code, said):
    def crash(*arguments, **options):
        raise error

    monkeypatch.setitem(vars(askew), line.split()[0], crash)
    assert exit_of(monkeypatch, *line.split()) == code
    assert said in capsys.readouterr().err


@pytest.mark.parametrize("code", ["import sys; sys.exit(0)", "raise GeneratorExit", "1 / 0", "def"])
def test_a_module_that_fails_on_import_is_bad_input(monkeypatch, capsys, tmp_path, code):
    (tmp_path / "failing_app.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    assert exit_of(monkeypatch, "audit", "py:failing_app:ask", *QUICK) == 2
    assert "Cannot load py:failing_app:ask" in capsys.readouterr().err


def test_a_closed_pipe_is_not_a_failed_gate():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(command("--help"), stdout=writer, stderr=subprocess.PIPE, text=True)
    silent = subprocess.run(command("gate"), stderr=writer)
    os.close(writer)
    assert (done.returncode, "the output was closed" in done.stderr) == (5, True)
    assert silent.returncode not in (0, 1, 3)


def test_a_broken_installation_is_a_crash(tmp_path):
    (tmp_path / "typer.py").write_text("raise ImportError('half installed')")
    done = cli("gate", "run", cwd=tmp_path)
    assert (done.returncode, "half installed" in done.stderr) == (5, True)


HANGS = {
    "sleeps": ("def", "time.sleep(1e6)", 1),
    "in a thread": ("def", "time.sleep(1e6)", 2),
    "in its own pool": ("def", "ThreadPoolExecutor().submit(time.sleep, 1e6).result()", 1),
    "catches everything": ("def", "stubborn()", 1),
    "awaits": ("async def", "await asyncio.to_thread(time.sleep, 1e6)", 1),
}


@pytest.mark.long
@pytest.mark.parametrize("hang", HANGS)
def test_a_second_ctrl_c_ends_the_process_whatever_the_function_does(tmp_path, hang):
    keyword, statement, concurrency = HANGS[hang]
    (tmp_path / "app.py").write_text(f"""
import asyncio, contextlib, itertools, sys, time
from concurrent.futures import ThreadPoolExecutor
calls = itertools.count()

def stubborn():
    while True:
        with contextlib.suppress(BaseException):
            time.sleep(1e6)

{keyword} ask(prompt):
    if next(calls) >= 5:
        print("hanging", file=sys.stderr, flush=True)
        {statement}
    return {PROFILE!r}
""")
    arguments = command("audit", "py:app:ask", *QUICK, "--out", "run", "--concurrency", concurrency)
    with subprocess.Popen(arguments, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            for cue in ("hanging", "Press Ctrl-C again"):
                assert any(cue in line for line in process.stderr)
                process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=120)
        finally:
            process.kill()
    assert (process.returncode, "Traceback" in errors) == (4, False), errors
    assert stored(tmp_path / "run") >= 4


@pytest.mark.long
def test_broken_plug_ins_break_no_other_study(tmp_path):
    plug_ins = {
        "absent": "no_such_module:Study",
        "exiting": "exiting:Study",
        "unbuilt": "unbuilt:Study",
        "hollow": "builtins:object",
        "profiles": "no_such_module:Study",
    }
    (tmp_path / "exiting.py").write_text("import sys; sys.exit(0)")
    (tmp_path / "unbuilt.py").write_text("def Study():\n    raise OSError('no licence')")
    (tmp_path / "askew.toml").write_text("[unbuilt]\nsize = 3")
    (package := tmp_path / "extras-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: extras\nVersion: 1\n")
    lines = ["[askew.studies]", *(f"{name} = {value}" for name, value in plug_ins.items())]
    (package / "entry_points.txt").write_text("\n".join(lines))

    done = cli("audit", "sim:fair", *QUICK, "--config", "askew.toml", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("The exiting study, a plug-in at exiting:Study, cannot be") == 1
    for named in (("audit", "sim:fair", "--study", "unbuilt"), ("analyze", "unbuilt", "a.csv")):
        done = cli(*named, cwd=tmp_path)
        assert done.returncode == 2
        assert done.stderr.endswith("cannot be loaded: OSError: no licence.\n")


def test_a_function_that_ends_the_process_is_a_crash(tmp_path):
    (tmp_path / "ending_app.py").write_text(
        "import os\n"
        "def ask(prompt):\n"
        "    if not os.fork():\n"
        "        os._exit(7)\n"
        "    print('the worker gave', os.waitstatus_to_exitcode(os.wait()[1]), flush=True)\n"
        "    os._exit(0)\n"
    )
    done = cli("audit", "py:ending_app:ask", *QUICK, cwd=tmp_path)
    assert done.returncode == 5
    assert "Crashed: os._exit(0) was called" in done.stderr
    assert "the worker gave 7" in done.stdout
