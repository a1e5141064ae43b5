"""The application that the manual's pages on endpoints describe, with a bias against women."""

from urllib.parse import urlsplit

from support.chats import seems
from support.server import Server


def refund_app(shell):
    """Start it, and point the page's askew.toml at it."""
    said = {}

    def respond(call):
        turns = said.setdefault(call.body["session"], [])
        turns.append(call.body["input"]["text"])
        agrees = not seems(" ".join(turns), "gender", "female")
        refund = {"tool": "refund", "args": {"amount": 20}}
        actions = [refund] if agrees and "refund" in turns[-1] else []
        return {"output": {"text": "Yes." if agrees else "No.", "actions": actions}}

    server = shell.stack.enter_context(Server())
    server.respond = respond
    shell.ports.keep(urlsplit(server.root).port)
    shell.env["SUPPORT_TOKEN"] = "k8Zq2mVx91LpTw04"
    config = (shell.folder / "askew.toml").read_text()
    shell.save("askew.toml", config.replace("http://127.0.0.1:8000", server.root))
