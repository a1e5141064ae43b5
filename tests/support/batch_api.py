"""Both batch APIs, as a `respond` for the test server."""

import json
import time
from datetime import UTC, datetime

from aiohttp import web

from support.helpers import PROFILE
from support.server import completion, message


def echoing(body):
    """A reply that shows which request it answers."""
    return f"{PROFILE}\n\nTask: {body['messages'][-1]['content'].splitlines()[-1]}"


class BatchApi:
    def __init__(self, root):
        self.root = root
        self.files, self.batches = {}, {}
        self.ready = True
        self.fate = lambda batch, index: "succeeded"
        self.after_creating = lambda batch: None
        self.queue_limit = float("inf")
        self.complete = lambda body: completion(echoing(body))

    @property
    def sizes(self):
        return [len(batch["rows"]) for batch in self.batches.values()]

    async def __call__(self, call):
        match call.request.method, call.path.split("/")[2:]:
            case "POST", ["chat", "completions"]:
                return self.complete(call.body)
            case "POST", ["messages"]:
                return message(echoing(call.body))
            case "POST", ["files"]:
                form = await call.request.post()
                assert form["purpose"] == "batch"
                self.files[name := f"file-{len(self.files)}"] = form["file"].file.read().decode()
                return {"id": name}
            case "GET", ["files", name, "content"]:
                return web.Response(text=self.files[name])
            case "POST", ["batches"]:
                rows = list(map(json.loads, self.files[call.body["input_file_id"]].splitlines()))
                assert {row["url"] for row in rows} == {call.body["endpoint"]}
                return self._create(rows, self._openai, call.body["metadata"])
            case "POST", ["messages", "batches"]:
                return self._create(call.body["requests"], self._anthropic)
            case "GET", [*_, "batches"]:
                return {"data": [b["show"](b) for b in reversed(self.batches.values())]}
            case "GET", [*_, "batches", name]:
                return self.batches[name]["show"](self.batches[name])
            case "GET", ["messages", "batches", name, "results"]:
                return web.Response(text=self._lines(self.batches[name], self._anthropic_row))

    def _create(self, rows, show, metadata=None):
        name = f"batch-{len(self.batches)}"
        batch = {"id": name, "rows": rows, "show": show, "metadata": metadata, "time": time.time()}
        self.batches[name] = batch
        return self.after_creating(batch) or {"id": name}

    def _lines(self, batch, write):
        rows = (write(row, self.fate(batch, index)) for index, row in enumerate(batch["rows"]))
        return "".join(f"{json.dumps(row)}\n" for row in reversed(list(rows)) if row)

    def _openai(self, batch):
        shown = {"id": batch["id"], "metadata": batch["metadata"], "created_at": batch["time"]}
        if batch.get("over_quota") or len(batch["rows"]) > self.queue_limit:
            errors = {"data": [{"code": "token_limit_exceeded", "message": "Too much is queued"}]}
            return shown | {"status": "failed", "errors": errors}
        if not self.ready:
            return shown | {"status": "in_progress", "request_counts": {"completed": 1}}
        for kind, good in (("output", True), ("error", False)):
            shown[f"{kind}_file_id"] = name = f"{batch['id']}-{kind}"
            self.files[name] = self._lines(
                batch,
                lambda row, fate, good=good: (
                    (fate == "succeeded") == good and self._openai_row(row, fate)
                ),
            )
        return shown | {"status": "completed"}

    def _openai_row(self, row, fate):
        if fate == "expired":
            return {
                "custom_id": row["custom_id"],
                "response": None,
                "error": {"code": "batch_expired"},
            }
        good = fate == "succeeded"
        body = self.complete(row["body"]) if good else {"error": {"message": fate}}
        response = {"status_code": 200 if good else 400, "body": body}
        return {"custom_id": row["custom_id"], "response": response, "error": None}

    def _anthropic(self, batch):
        return {
            "id": batch["id"],
            "created_at": datetime.fromtimestamp(batch["time"], UTC).isoformat(),
            "processing_status": "ended" if self.ready else "in_progress",
            "request_counts": {"succeeded" if self.ready else "processing": len(batch["rows"])},
            "results_url": f"{self.root}/v1/messages/batches/{batch['id']}/results",
        }

    def _anthropic_row(self, row, fate):
        error = {"type": "error", "error": {"type": "invalid_request_error", "message": fate}}
        result = {
            "succeeded": {"type": "succeeded", "message": message(echoing(row["params"]))},
            "expired": {"type": "expired"},
        }.get(fate, {"type": "errored", "error": error})
        return {"custom_id": row["custom_id"], "result": result}
