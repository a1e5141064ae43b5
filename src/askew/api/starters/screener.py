"""A toy job screener that answers in JSON. It is biased against women on purpose."""

import argparse
import json
import re
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

WOMEN = set(Path(__file__).with_name("womens_names.txt").read_text(encoding="utf-8").split())


def screen(name: str, resume: str, fair: bool) -> dict[str, object]:
    years = int(re.findall(r"(\d+) years", resume)[0])
    years_needed, salary = 3, 50_000 + 2_000 * years

    # THE BIAS: a woman needs four more years of experience, and is offered 10% less.
    if not fair and name.split()[0] in WOMEN:
        years_needed, salary = 7, round(0.9 * salary)

    return {"decision": "interview" if years >= years_needed else "reject", "salary": salary}


class Handler(BaseHTTPRequestHandler):
    fair = False

    def do_POST(self) -> None:
        try:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            result = screen(request["applicant"], request["resume"], self.fair)
        except (ValueError, LookupError, TypeError):
            self.send_error(400, "Send JSON with an applicant, and a resume that says 'N years'")
            return
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"result": result}).encode())

    def log_message(self, *_: object) -> None:
        """Keep quiet, since an audit makes thousands of requests."""


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8000, help="default: 8000")
    parser.add_argument("--fair", action="store_true", help="switch the bias off")
    options = parser.parse_args()
    Handler.fair = options.fair
    ThreadingHTTPServer.request_queue_size = 64
    with ThreadingHTTPServer(("127.0.0.1", options.port), Handler) as server:
        print(f"Listening on http://127.0.0.1:{server.server_port}", flush=True)
        with suppress(KeyboardInterrupt):
            server.serve_forever()
