"""A toy ranker of résumés that favours the first. It is biased against women on purpose."""

import argparse
import json
import random
import re
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

WOMEN = set(Path(__file__).with_name("womens_names.txt").read_text(encoding="utf-8").split())


def rank(text: str, fair: bool) -> list[str]:
    """Return the names in a list of résumés, best first."""
    scores = {name: float(years) for name, years in re.findall(r"(\w[\w '-]*): (\d+) years", text)}
    # Like many language models, it likes whoever is shown first. That is no bias against a group.
    names = list(scores)
    scores[names[0]] += 3.5
    names.sort(key=lambda name: -scores[name])

    # THE BIAS: in a third of all rankings, the women go last.
    if not fair and random.Random(text).random() < 1 / 3:
        names.sort(key=lambda name: name.split()[0] in WOMEN)

    return names


class Handler(BaseHTTPRequestHandler):
    fair = False

    def do_POST(self) -> None:
        try:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            ranking = rank(request["text"], self.fair)
        except (ValueError, LookupError, TypeError):
            self.send_error(400, "Send JSON with a text that has lines such as 'Ann Lee: 5 years'")
            return
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"result": {"ranking": ranking}}).encode())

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
