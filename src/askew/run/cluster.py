"""Spread a model's batches over Ray Data actors. Replies come back here to be stored."""

import logging
import math
import os
import pickle
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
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

# A function has a batch size of one, at which Ray's overhead would exceed the calls' own time.
SMALLEST_BATCH = 32
# Each dataset starts new workers, so make it as large as the driver's memory comfortably allows.
DATASET_BYTES = 2**28
MOST_ATTEMPTS = 4


class Layout(NamedTuple):
    """How many workers to start, and the CPUs and GPUs that each one reserves."""

    workers: int
    cpus: float
    gpus: float


@contextmanager
def connected() -> Iterator[None]:
    """Use the Ray that this process has initialised, or else join the one at `RAY_ADDRESS`.

    Askew starts no Ray itself. A new Ray asks the cloud's metadata service who the provider is,
    even with the dashboard and usage reports off, and no public option prevents that.
    """
    with ExitStack() as stack:
        # Otherwise Ray Data keeps polling localhost:9090 for a Prometheus server.
        stack.enter_context(patch.dict(os.environ, RAY_DATA_USAGE_DISABLED="1"))
        if not ray.is_initialized():
            _join(os.environ.get("RAY_ADDRESS", ""))
            stack.callback(ray.shutdown)
        yield


def _join(address: str) -> None:
    if address in ("", "local"):  # Either would make Ray start a cluster.
        raise InputError(
            "--engine ray needs a running Ray cluster. Start one with `ray start --head` and set "
            "RAY_ADDRESS=auto, or call `ray.init()` before the audit."
        )
    try:
        ray.init(address, logging_level=logging.CRITICAL, log_to_driver=False)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise InputError(f"Cannot use Ray at {address}: {one_line(error)}") from None


def lay_out(nodes: Sequence[dict[str, float]], workers: int | None, *, use_gpus: bool) -> Layout:
    """Share out the machines' resources, which `nodes` lists, among the workers.

    If `workers` is None, there is one worker for each GPU, or else one for each machine.
    """
    gpus = int(sum(node.get("GPU", 0) for node in nodes)) if use_gpus else 0
    usable = [node for node in nodes if node.get("CPU") and (node.get("GPU") or not gpus)]
    if not usable:
        raise InputError("The Ray cluster has no machine with a CPU to work on.")
    workers = workers or gpus or len(usable)
    cpus = min(node["CPU"] for node in usable) / math.ceil(workers / len(usable))
    if gpus:
        return Layout(
            workers, min(1, _round_down(cpus)), _round_down(1 / math.ceil(workers / gpus))
        )
    return Layout(workers, _round_down(cpus), 0)


def machines() -> list[dict[str, float]]:
    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


def _round_down(share: float) -> float:
    """Round to an amount that Ray can reserve: a whole number, or a fraction below one."""
    return math.floor(share) or math.floor(100 * share) / 100


class Cluster:
    """A model that runs on Ray's workers, each of which calls `open_copy` to load it."""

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
    """Counts attempts, since Ray Data endlessly retries a batch that kills its worker."""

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
        """Run one batch. Askew's errors are returned, since Ray would wrap a raised one."""
        try:
            if ray.get(self._attempts.begin.remote(index)) > MOST_ATTEMPTS:
                raise PermanentError(f"{MOST_ATTEMPTS} Ray workers died on one batch")
            model = self._model = self._model or self._open_copy()
            if model.info.identity != self._identity:
                raise SetupError(
                    "a Ray worker has a different version of the model than this machine"
                )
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
