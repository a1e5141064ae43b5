"""Stand-ins for GitHub: a runner of the steps in action.yml, and its API for comments."""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import yaml

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
TOKEN, COMMIT = "the-workflows-token", "5eed" * 10
BOT = {"login": "github-actions[bot]", "type": "Bot"}
PULL_REQUEST = {"pull_request": {"number": 7, "head": {"sha": COMMIT}}}


class GitHub(HTTPServer):
    """The comments of pull request 7. `user` is the token's owner."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.comments, self.user, self.read_only = [], BOT, False
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def add(self, body, user):
        self.comments.append({"id": len(self.comments) + 1, "body": body, "user": user})
        return self.comments[-1]

    def answer(self, method, address, body):
        path, query = urlsplit(address).path, parse_qs(urlsplit(address).query)
        if (method != "GET" and self.read_only) or (path == "/user" and self.user == BOT):
            return 403, {"message": "Resource not accessible by integration"}
        match method, path.removeprefix("/repos/acme/bot/issues").split("/")[1:]:
            case "GET", ["user"]:
                return 200, self.user
            case "GET", ["7", "comments"]:
                size, page = int(query["per_page"][0]), int(query["page"][0])
                return 200, self.comments[(page - 1) * size : page * size]
            case "POST", ["7", "comments"]:
                return 201, self.add(body["body"], self.user)
            case "PATCH", ["comments", number]:
                self.comments[int(number) - 1]["body"] = body["body"]
                return 200, self.comments[int(number) - 1]
        return 404, {"message": "Not Found"}


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        status, answer = 401, {"message": "Bad credentials"}
        if self.headers["Authorization"] == f"Bearer {TOKEN}":
            status, answer = self.server.answer(self.command, self.path, body)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_GET = do_POST = do_PATCH = respond  # noqa: N815

    def log_message(self, *_):
        pass


@dataclass
class Job:
    succeeded: bool = True
    log: str = ""
    summary: str = ""
    outputs: dict = field(default_factory=dict)
    artifact: dict = field(default_factory=dict)
    """The content of each file that the upload step was given."""


def run_action(workspace, github, inputs, *, event=PULL_REQUEST, python=sys.executable):
    """Run the action's steps as the runner does. An expression that it does not know raises."""
    temporary = Path(tempfile.mkdtemp(dir=workspace.parent))
    (temporary / "event.json").write_text(json.dumps(event))
    (summary := temporary / "summary").touch()
    environment = os.environ | {
        "PATH": f"{Path(python).parent}{os.pathsep}{os.environ['PATH']}",
        "RUNNER_TEMP": str(temporary),
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_EVENT_PATH": str(temporary / "event.json"),
        "GITHUB_STEP_SUMMARY": str(summary),
        "GITHUB_OUTPUT": str(output := temporary / "output"),
        "GITHUB_API_URL": f"http://127.0.0.1:{github.server_port}",
        "GITHUB_SERVER_URL": "https://github.example",
        "GITHUB_REPOSITORY": "acme/bot",
        "GITHUB_RUN_ID": "1",
    }
    context, job = {"github.token": TOKEN}, Job()

    def filled(text):
        def value(found):
            return context.get(found[1], "") if found[1].startswith("steps.") else context[found[1]]

        return re.sub(r"\$\{\{ (.*?) \}\}", value, text)

    assert inputs.keys() <= ACTION["inputs"].keys()
    for name, declared in ACTION["inputs"].items():
        context[f"inputs.{name}"] = inputs.get(name, filled(declared.get("default", "")))
    for step in ACTION["runs"]["steps"]:
        if "if" in step:
            name, unless = re.fullmatch(r"(\S+) != '(\w*)'", step["if"]).groups()
            if filled(f"${{{{ {name} }}}}") == unless:
                continue
        if "uses" in step:
            assert step["uses"].startswith("actions/upload-artifact@")
            folder = Path(filled(step["with"]["path"]))
            job.artifact = {file.name: file.read_bytes() for file in folder.iterdir()}
            context[f"steps.{step['id']}.outputs.artifact-url"] = "https://github.example/artifact"
            continue
        output.write_text("")
        done = subprocess.run(
            [step["shell"], "--noprofile", "--norc", "-eo", "pipefail", "-c", filled(step["run"])],
            cwd=workspace,
            env=environment | {name: filled(text) for name, text in step["env"].items()},
            capture_output=True,
            text=True,
            check=False,
        )
        job.log += done.stdout + done.stderr
        for name, _, text in (line.partition("=") for line in output.read_text().splitlines()):
            context[f"steps.{step['id']}.outputs.{name}"] = text
        if done.returncode and not step.get("continue-on-error"):
            job.succeeded = False
            break
    job.summary = summary.read_text()
    job.outputs = {name: filled(one["value"]) for name, one in ACTION["outputs"].items()}
    return job
