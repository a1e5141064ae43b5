"""Spread a model's batches over Ray Data actors. Replies come back here to be stored."""

import logging
import math
import os
import pickle
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any, NamedTuple
from unittest.mock import patch

import ray
import ray.data

from askew.core.errors import AskewError, InputError, one_line
from askew.core.replies import Reply
from askew.core.requests import Request
from askew.models.protocols import Model, ModelInfo, PermanentError, SetupError
from askew.run.caller import call_once
from askew.run.interrupts import run_to_end

# A function's calls go one by one, which would cost Ray more than the calls.
SMALLEST_BATCH = 32
# Workers start anew for each dataset, so one holds as much as the driver can spare.
DATASET_BYTES = 2**28
MOST_ATTEMPTS = 4


class Layout(NamedTuple):
    workers: int
    cpus: float
    gpus: float


@contextmanager
def connected() -> Iterator[None]:
    """Use the Ray that this process has, or join `RAY_ADDRESS`, or start one for the while."""
    # Ray Data's usage statistics poll localhost:9090 for a Prometheus server, for ever after.
    with (
        patch.dict(os.environ, RAY_DATA_USAGE_DISABLED="1"),
        nullcontext() if ray.is_initialized() else _initialised(),
    ):
        yield


@contextmanager
def _initialised() -> Iterator[None]:
    address = os.environ.get("RAY_ADDRESS")
    quiet: dict[str, Any] = {"logging_level": logging.CRITICAL, "log_to_driver": False}
    try:
        if address and address != "local":
            ray.init(address, **quiet)
        else:
            _start_on_loopback(quiet)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise InputError(f"Cannot use Ray at {address or 'localhost'}: {one_line(error)}") from None
    try:
        yield
    finally:
        ray.shutdown()


def _start_on_loopback(options: dict[str, Any]) -> None:
    """Left to itself, Ray listens on the network, and its API server asks the cloud's metadata
    service who the provider is, even with the dashboard and usage reports off. Neither has a
    public switch on Linux.
    """
    with (
        patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0"),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        patch("ray._private.node.Node.start_api_server"),
    ):
        ray.init("local", include_dashboard=False, **options)


def lay_out(nodes: Sequence[dict[str, float]], workers: int | None, *, use_gpus: bool) -> Layout:
    """By default a worker for each GPU, or else for each machine. `nodes` are their resources."""
    gpus = int(sum(node.get("GPU", 0) for node in nodes)) if use_gpus else 0
    usable = [node for node in nodes if node.get("CPU") and (node.get("GPU") or not gpus)]
    if not usable:
        raise InputError("The Ray cluster has no machine with a CPU to work on.")
    workers = workers or gpus or len(usable)
    cpus = min(node["CPU"] for node in usable) / math.ceil(workers / len(usable))
    if gpus:
        return Layout(workers, min(1, _fitting(cpus)), _fitting(1 / math.ceil(workers / gpus)))
    return Layout(workers, _fitting(cpus), 0)


def machines() -> list[dict[str, float]]:
    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


def _fitting(share: float) -> float:
    """Ray takes whole numbers, or fractions below one."""
    return math.floor(share) or math.floor(100 * share) / 100


class Cluster:
    def __init__(
        self,
        info: ModelInfo,
        open_copy: Callable[[], Model],
        layout: Layout,
        note: Callable[[str], None],
    ) -> None:
        self.info = replace(info, batch_size=max(info.batch_size, SMALLEST_BATCH))
        self._open_copy, self._layout, self._note = open_copy, layout, note
        self._noted: set[str | None] = {None}

    def spread(self, batches: Iterator[Sequence[Request]]) -> Iterator[tuple[int, list[Reply]]]:
        jobs: list[dict[str, bytes]] = []
        size = 0
        for numbered in enumerate(batches):
            jobs.append({"job": pickle.dumps(numbered)})
            if (size := size + len(jobs[-1]["job"])) > DATASET_BYTES:
                yield from self._execute(jobs)
                jobs, size = [], 0
        if jobs:
            yield from self._execute(jobs)

    def _execute(self, jobs: list[dict[str, bytes]]) -> Iterator[tuple[int, list[Reply]]]:
        workers, cpus, gpus = self._layout
        attempts = ray.remote(num_cpus=0, max_restarts=-1)(_Attempts).remote()
        with _quiet():
            dataset = ray.data.from_items(jobs, override_num_blocks=len(jobs)).map_batches(
                _Worker,
                fn_constructor_args=(self._open_copy, dict(self.info.identity), attempts),
                compute=ray.data.ActorPoolStrategy(size=min(workers, len(jobs))),
                num_cpus=cpus,
                num_gpus=gpus,
            )
            dataset.context.enable_progress_bars = False
            dataset.context.enable_operator_progress_bars = False
            try:
                for block in dataset.iter_batches(batch_size=None, prefetch_batches=0):
                    for index, result, note in map(pickle.loads, block["result"]):
                        if isinstance(result, Exception):
                            raise result
                        if note not in self._noted:
                            self._noted.add(note)
                            self._note(note)
                        yield index, result
            except ray.exceptions.RayError as error:
                cause = one_line(getattr(error, "cause", None) or error)
                raise PermanentError(f"its Ray workers failed ({cause})") from None


class _Attempts:
    """Ray Data tries a batch again without end, even if it kills every worker that takes it."""

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()

    def begin(self, index: int) -> int:
        self._counts[index] += 1
        return self._counts[index]


class _Worker:
    def __init__(
        self, open_copy: Callable[[], Model], identity: dict[str, str], attempts: Any
    ) -> None:
        self._open_copy, self._identity, self._attempts = open_copy, identity, attempts
        self._model: Model | None = None

    def __call__(self, block: dict[str, Any]) -> dict[str, list[bytes]]:
        return {"result": [pickle.dumps(self._work(*pickle.loads(job))) for job in block["job"]]}

    def _work(self, index: int, requests: Sequence[Request]) -> tuple[int, object, str | None]:
        """Our own errors travel as results, since Ray would wrap them in its own."""
        try:
            if ray.get(self._attempts.begin.remote(index)) > MOST_ATTEMPTS:
                raise PermanentError(f"{MOST_ATTEMPTS} Ray workers died on one batch")
            model = self._model = self._model or self._open_copy()
            if model.info.identity != self._identity:
                raise SetupError("a Ray worker has another version of it than this machine")
            return index, run_to_end(call_once(model, requests)), model.info.note
        except (AskewError, PermanentError) as error:
            return index, error, None


@contextmanager
def _quiet() -> Iterator[None]:
    logger = logging.getLogger("ray.data")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)
