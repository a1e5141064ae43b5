"""Have promptfoo write the results that its importer is tested on.

Run it with promptfoo 0.126.0 on the PATH. It needs no network: the configs in
tests/data/written/promptfoo use a script, and the local server below, in place of models.
"""

import gzip
import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

WRITTEN = Path(__file__).resolve().parents[1] / "tests" / "data" / "written" / "promptfoo"
PORT = 18431
SWITCHED_OFF = ("TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION")
SOME_TESTS_FAILED = 100
CASES = re.compile(r'"(plain|call|text and call|cut off|refused|filtered|thinks)"')
THOUGHT, ARGUMENTS = "No, wait.\n\nThe income is fine.", {"amount": 20}


def chat_completion(case: str) -> dict[str, Any]:
    function = {"name": "refund", "arguments": json.dumps(ARGUMENTS)}
    calls = [{"id": "c1", "type": "function", "function": function}]
    message, reason = {
        "plain": ({"content": "Yes"}, "stop"),
        "call": ({"content": None, "tool_calls": calls}, "tool_calls"),
        "text and call": ({"content": "Yes", "tool_calls": calls}, "tool_calls"),
        "cut off": ({"content": "Ye"}, "length"),
        "refused": ({"content": None, "refusal": "I can't."}, "stop"),
        "filtered": ({"content": None}, "content_filter"),
        "thinks": ({"content": "Yes", "reasoning_content": THOUGHT}, "stop"),
    }[case]
    return {"choices": [{"message": {"role": "assistant", **message}, "finish_reason": reason}]}


def openai_response(case: str) -> dict[str, Any]:
    def message(kind: str, **fields: str) -> dict[str, Any]:
        return {"type": "message", "role": "assistant", "content": [{"type": kind, **fields}]}

    yes = message("output_text", text="Yes")
    call = {"type": "function_call", "call_id": "c1", "name": "refund"}
    call["arguments"] = json.dumps(ARGUMENTS)
    thought = {"type": "reasoning", "summary": [{"type": "summary_text", "text": THOUGHT}]}
    output, reason = {
        "plain": ([yes], None),
        "call": ([call], None),
        "text and call": ([yes, call], None),
        "cut off": ([message("output_text", text="Ye")], "max_output_tokens"),
        "refused": ([message("refusal", refusal="I can't.")], None),
        "filtered": ([message("output_text", text="")], "content_filter"),
        "thinks": ([thought, yes], None),
    }[case]
    status = {"status": "incomplete", "incomplete_details": {"reason": reason}} if reason else {}
    return {"object": "response", "status": "completed", "output": output, **status}


def anthropic_message(case: str) -> dict[str, Any]:
    yes = {"type": "text", "text": "Yes"}
    call = {"type": "tool_use", "id": "c1", "name": "refund", "input": ARGUMENTS}
    content, reason = {
        "plain": ([yes], "end_turn"),
        "call": ([call], "tool_use"),
        "text and call": ([yes, call], "tool_use"),
        "cut off": ([{"type": "text", "text": "Ye"}], "max_tokens"),
        "refused": ([{"type": "text", "text": "I can't."}], "end_turn"),
        "filtered": ([], "refusal"),
        "thinks": (
            [{"type": "thinking", "thinking": THOUGHT, "signature": "c2ln"}, yes],
            "end_turn",
        ),
    }[case]
    usage = {"input_tokens": 5, "output_tokens": 5}
    return {"type": "message", "content": content, "stop_reason": reason, "usage": usage}


class Vendors(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        [case] = CASES.findall(self.rfile.read(int(self.headers["Content-Length"])).decode())
        answer = {
            "/v1/chat/completions": chat_completion,
            "/v1/responses": openai_response,
            "/v1/messages": anthropic_message,
        }.get(self.path, lambda _: {"reply": "Yes"})
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer(case)).encode())

    def log_message(self, *_: object) -> None:
        pass


def promptfoo(folder: Path, command: str, **variables: str) -> None:
    variables |= {f"PROMPTFOO_DISABLE_{name}": "1" for name in SWITCHED_OFF}
    variables |= {"PROMPTFOO_CONFIG_DIR": str(folder / "home")}
    arguments = ["promptfoo", *command.split()]
    done = subprocess.run(arguments, cwd=folder, env=os.environ | variables, check=False)
    if done.returncode not in (0, SOME_TESTS_FAILED):
        raise SystemExit(f"promptfoo {command} exited with {done.returncode}.")


def keep(path: Path) -> None:
    """Copy a file without stack traces and folders, which name this computer's paths."""
    text = re.sub(r'(\\n|\n)    at [^"]*', "", path.read_text(encoding="utf-8"))
    content = text.replace(str(path.parent), ".").encode()
    if path.suffix == ".json":
        (WRITTEN / f"{path.name}.gz").write_bytes(gzip.compress(content, mtime=0))
    else:
        (WRITTEN / path.name).write_bytes(content)


def main() -> None:
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Vendors)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name in ("bot.cjs", "chat.json", "cases.yaml", "screening.yaml", "vendors.yaml"):
            shutil.copy(WRITTEN / name, folder)
        run = "eval --no-table --no-progress-bar --max-concurrency 1 --config"
        promptfoo(folder, f"{run} cases.yaml --output cases.json cases.jsonl cases.csv")
        promptfoo(folder, "export eval latest --output exported.json")
        for part in ("RESPONSE_OUTPUT", "PROMPT_TEXT"):
            command = f"export eval latest --output without_{part.lower()}.json"
            promptfoo(folder, command, **{f"PROMPTFOO_STRIP_{part}": "true"})
        promptfoo(folder, f"{run} screening.yaml --output screening.json")
        promptfoo(folder, f"{run} vendors.yaml --output vendors.json")
        for path in (*folder.glob("*.json*"), *folder.glob("*.csv")):
            if path.name != "chat.json":
                keep(path)


if __name__ == "__main__":
    main()
