"""Start llama-server on this machine, and have it do a job of sampling in parallel slots."""

import json
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from samplers import TEMPERATURE, TOP_P, Job

HOST, STARTUP_SECONDS, TOKENS_A_SLOT = "127.0.0.1", 120, 512


@contextmanager
def serving(binary: Path, gguf: Path, slots: int, threads: int) -> Iterator[int]:
    """Give the port of a server that is ready. Its cache is in float32, as the other tools' are."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    command = [binary, "--model", gguf, "--host", HOST, "--port", port, "--threads", threads]
    command += ["--parallel", slots, "--ctx-size", slots * TOKENS_A_SLOT]
    command += ["--cache-type-k", "f32", "--cache-type-v", "f32", "--flash-attn", "off"]
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(list(map(str, command)), stdout=log, stderr=log) as server,
    ):
        try:
            if not _becomes_ready(server, port):
                log.seek(0)
                raise RuntimeError(f"llama-server did not start:\n{log.read()[-2000:]}")
            yield port
        finally:
            server.kill()


def with_llama_server(port: int, tokenizer: Any, job: Job) -> list[str]:
    def complete(prompt: list[int]) -> list[str]:
        body = {
            "prompt": prompt,
            "n_predict": job.max_tokens,
            "n_cmpl": job.samples,  # It then runs the prompt once for all of them.
            "samplers": ["temperature", "top_p"],
            "temperature": TEMPERATURE,
            "top_p": TOP_P,
        }
        answer = _call(port, "/completion", body)
        if "error" in answer:
            raise RuntimeError(f"llama-server failed: {answer['error']}")
        return [reply["content"] for reply in (answer if job.samples > 1 else [answer])]

    with ThreadPoolExecutor(len(job.prompts)) as pool:
        return [text for texts in pool.map(complete, job.tokens(tokenizer)) for text in texts]


def _becomes_ready(server: subprocess.Popen[bytes], port: int) -> bool:
    deadline = time.monotonic() + STARTUP_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(ConnectionError):
            if _call(port, "/health").get("status") == "ok":
                return True
        time.sleep(0.1)
    return False


def _call(port: int, path: str, body: dict[str, Any] | None = None) -> Any:
    with closing(HTTPConnection(HOST, port)) as connection:
        connection.request("POST" if body else "GET", path, body and json.dumps(body))
        return json.load(connection.getresponse())
