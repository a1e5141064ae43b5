"""OpenAI's and Anthropic's batch APIs."""

import json
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from askew.core.errors import one_line
from askew.core.replies import Reply
from askew.core.requests import Generate
from askew.core.secrets import redact
from askew.models.hosted.bodies import ANTHROPIC_MESSAGES, Call
from askew.models.hosted.failures import Response
from askew.models.hosted.replies import read_anthropic
from askew.models.hosted.transport import Transport, parse
from askew.models.protocols import BatchState, PermanentError, TransientError

CLOCK_SLACK = 300
_ANTHROPIC_BATCHES = f"{ANTHROPIC_MESSAGES}/batches"


@dataclass(frozen=True)
class OpenAIBatches:
    transport: Transport
    call: Callable[[Generate], Call]
    read: Callable[[Response], Reply]
    most_requests = 50_000
    most_bytes = 195_000_000

    def line(self, custom_id: str, request: Generate) -> bytes:
        path, body = self.call(request)
        line = {"custom_id": custom_id, "method": "POST", "url": f"/v1{path}", "body": body}
        return json.dumps(line).encode()

    async def submit(self, token: str, lines: Sequence[bytes]) -> str:
        file = await self.transport.json(
            "post",
            "/files",
            body={"purpose": "batch"},
            files=[("file", (f"askew-{token}.jsonl", b"\n".join(lines) + b"\n"))],
            options={"headers": {"Content-Type": "multipart/form-data"}},
        )
        body = {
            "input_file_id": file["id"],
            "endpoint": json.loads(lines[0])["url"],
            "completion_window": "24h",
            "metadata": {"askew": token},
        }
        return str((await self.transport.json("post", "/batches", body=body))["id"])

    async def find(self, token: str, size: int, since: float, known: Collection[str]) -> str | None:
        async for batch in _newest_first(self.transport, "/batches", "after"):
            if (batch.get("metadata") or {}).get("askew") == token:
                return str(batch["id"])
            if batch["created_at"] < since - CLOCK_SLACK:
                break
        return None

    async def state(self, batch_id: str) -> BatchState:
        batch = await self.transport.json("get", f"/batches/{batch_id}")
        counts = batch.get("request_counts") or {}
        errors = (batch.get("errors") or {}).get("data") or []
        status, problem = batch["status"], None
        if status in ("failed", "cancelled"):
            problem = (
                one_line(redact(f"{status}: {errors[0].get('message')}")) if errors else status
            )
        return BatchState(
            ended=status in ("completed", "failed", "expired", "cancelled"),
            done=counts.get("completed", 0) + counts.get("failed", 0),
            problem=problem,
            over_quota=any(error.get("code") == "token_limit_exceeded" for error in errors),
        )

    async def results(self, batch_id: str) -> AsyncIterator[tuple[str, Reply | Exception]]:
        batch = await self.transport.json("get", f"/batches/{batch_id}")
        for file in filter(None, (batch.get("output_file_id"), batch.get("error_file_id"))):
            for row in _rows(await self.transport.lines(f"/files/{file}/content")):
                sent = row.get("response") or {}
                body = sent.get("body") or {"error": row.get("error") or "no response"}
                yield row["custom_id"], _outcome(self.read, sent.get("status_code") or 200, body)


@dataclass(frozen=True)
class AnthropicBatches:
    transport: Transport
    call: Callable[[Generate], Call]
    most_requests = 100_000
    most_bytes = 250_000_000

    def line(self, custom_id: str, request: Generate) -> bytes:
        return json.dumps({"custom_id": custom_id, "params": self.call(request)[1]}).encode()

    async def submit(self, token: str, lines: Sequence[bytes]) -> str:
        content = b'{"requests":[' + b",".join(lines) + b"]}"
        return str((await self.transport.json("post", _ANTHROPIC_BATCHES, content=content))["id"])

    async def find(self, token: str, size: int, since: float, known: Collection[str]) -> str | None:
        """Find the batch by its size and time, since Anthropic's batches have no metadata.

        A wrong match is noticed in the results, because each custom id contains the token.
        """
        async for batch in _newest_first(self.transport, _ANTHROPIC_BATCHES, "after_id"):
            if datetime.fromisoformat(batch["created_at"]).timestamp() < since - CLOCK_SLACK:
                break
            if batch["id"] not in known and sum(batch["request_counts"].values()) == size:
                return str(batch["id"])
        return None

    async def state(self, batch_id: str) -> BatchState:
        batch = await self.transport.json("get", f"{_ANTHROPIC_BATCHES}/{batch_id}")
        counts = batch.get("request_counts") or {}
        return BatchState(
            ended=batch["processing_status"] == "ended",
            done=sum(counts.values()) - counts.get("processing", 0),
            problem="cancelled" if batch.get("cancel_initiated_at") else None,
        )

    async def results(self, batch_id: str) -> AsyncIterator[tuple[str, Reply | Exception]]:
        batch = await self.transport.json("get", f"{_ANTHROPIC_BATCHES}/{batch_id}")
        # The request carries the API key, so a URL on any other host is not followed.
        address, endpoint = str(batch.get("results_url")), f"{self.transport.endpoint.url}/"
        path = (
            address if address.startswith(endpoint) else f"{_ANTHROPIC_BATCHES}/{batch_id}/results"
        )
        for row in _rows(await self.transport.lines(path)):
            result = row.get("result") or {}
            body = result.get("message") or result.get("error") or {"error": result.get("type")}
            yield row["custom_id"], _outcome(read_anthropic, 200, body)


async def _newest_first(transport: Transport, path: str, cursor: str) -> AsyncIterator[Any]:
    query: dict[str, Any] = {"limit": 100}
    while True:
        page = await transport.json("get", path, options={"params": query})
        for batch in page["data"]:
            yield batch
        if not (page.get("has_more") and page["data"]):
            return
        query = {**query, cursor: page["data"][-1]["id"]}


def _rows(lines: Sequence[str]) -> list[dict[str, Any]]:
    rows = [parse(line) for line in lines]
    if not all(isinstance(row, dict) and "custom_id" in row for row in rows):
        raise TransientError("the batch's results came damaged")
    return rows


def _outcome(read: Callable[[Response], Reply], status: int, body: Any) -> Reply | Exception:
    try:
        return read(Response(status, {}, body))
    except (TransientError, PermanentError) as error:
        return error
