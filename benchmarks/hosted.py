"""Askew beside Inspect and the bare SDK, against a 100 ms mock with 64 calls in flight.

Then one long audit, killed half-way and resumed. Rates are taken at the server, from a client's
first call to its last, so nobody's start-up or report counts. Run it alone:
`make benchmark-hosted`.
"""

import argparse
import json
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import psutil

from askew.core.settings import Settings
from askew.studies import load_study

HERE = Path(__file__).parent
SHORT_CALLS, INSPECT_CALLS = 12_000, 1_200
LOOK_EVERY = 0.5


@dataclass
class Sitting:
    started: float
    arrivals: list[float] = field(default_factory=list)
    memory_collecting: int = 0
    memory_measuring: int = 0
    ended: float = 0.0


def rate(arrivals: list[float] | np.ndarray) -> float:
    return (len(arrivals) - 1) / (arrivals[-1] - arrivals[0])


@contextmanager
def mock_server() -> Iterator[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    server = subprocess.Popen([sys.executable, HERE / "mock_server.py", str(port)])
    try:
        for _ in range(100):
            time.sleep(0.1)
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
        yield f"http://127.0.0.1:{port}"
    finally:
        server.kill()


def sit(
    root: str, folder: Path, client: str, calls: int, *, python: str, kill_at: int | None = None
) -> Sitting:
    sitting = Sitting(time.time())
    line = [python, HERE / "clients.py", client, f"{root}/v1", str(calls), folder]
    process = psutil.Popen(line, stderr=(folder / "stderr").open("w"))
    peak = 0
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(LOOK_EVERY)
        if new := np.frombuffer(urlopen(f"{root}/arrivals").read()).tolist():
            sitting.arrivals += new
            sitting.memory_collecting = peak
        if kill_at and len(sitting.arrivals) >= kill_at:
            process.kill()
            process.wait()
            sitting.arrivals += np.frombuffer(urlopen(f"{root}/arrivals").read()).tolist()
    if process.returncode and not kill_at:
        sys.exit(f"{client} failed:\n{(folder / 'stderr').read_text()}")
    sitting.memory_measuring, sitting.ended = peak, time.time()
    return sitting


def side_by_side(root: str, folder: Path, peer_python: str) -> None:
    requests = islice(load_study("profiles").design(Settings(), ()), SHORT_CALLS)
    (folder / "prompts.json").write_text(json.dumps([request.prompt for request in requests]))
    rates = {}
    for client, calls, python in (
        ("inspect", INSPECT_CALLS, peer_python),
        ("sdk", SHORT_CALLS, sys.executable),
        ("askew", SHORT_CALLS, sys.executable),
    ):
        rates[client] = rate(sit(root, folder, client, calls, python=python).arrivals)
        print(f"{client}: {rates[client]:.0f} calls/s over {calls:,} calls")
    against_inspect, against_sdk = (rates["askew"] / rates[peer] for peer in ("inspect", "sdk"))
    print(f"Askew is {against_inspect:.1f} times Inspect and {against_sdk:.0%} of the SDK")


def long_run(root: str, folder: Path, calls: int) -> None:
    first = sit(root, folder, "askew", calls, python=sys.executable, kill_at=calls // 2)
    print(f"First call {first.arrivals[0] - first.started:.1f} s after the start")
    second = sit(root, folder, "askew", calls, python=sys.executable)
    sent = len(first.arrivals) + len(second.arrivals)
    tenths = [rate(part) for half in (first, second) for part in np.array_split(half.arrivals, 5)]
    outcomes = json.loads((folder / f"askew-{calls}" / "results.json").read_text())["outcomes"]
    print(f"{sum(row['answered'] for row in outcomes):,} answers stored, from {sent:,} calls")
    print(f"Calls/s in each tenth: {', '.join(f'{tenth:.0f}' for tenth in tenths)}")
    print(f"First call {second.arrivals[0] - second.started:.1f} s after the resume")
    collecting = max(first.memory_collecting, second.memory_collecting)
    print(f"Peak memory while collecting: {collecting / 1e6:.0f} MB")
    print(
        f"After the last call: {second.ended - second.arrivals[-1]:.0f} s "
        f"and {second.memory_measuring / 1e6:.0f} MB to measure and report"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", default=".cache/peers/bin/python", help="has inspect-ai")
    parser.add_argument("--long", type=int, default=450_000, help="a multiple of 1,200; 0 skips it")
    arguments = parser.parse_args()
    with mock_server() as root, tempfile.TemporaryDirectory() as folder:
        side_by_side(root, Path(folder), arguments.peer_python)
        if arguments.long:
            long_run(root, Path(folder), arguments.long)


if __name__ == "__main__":
    main()
