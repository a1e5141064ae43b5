from contextlib import ExitStack

import pytest

from manual.harness.ports import Ports
from manual.harness.shell import Shell


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """An empty working folder for an ordinary test, which can pass it to a stand-in."""
    with ExitStack() as stack:
        shell = Shell(tmp_path, Ports(), stack, offline=False)
        monkeypatch.chdir(shell.folder)
        yield shell
