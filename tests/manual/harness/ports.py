"""Move a page's ports to free ones, so that a test never reaches a server that it did not start."""

import re
import socket

_PORT = re.compile(r"(127\.0\.0\.1:|localhost:|--port[ =])(\d+)")


class Ports:
    USUAL = 8000

    def __init__(self):
        self._real: dict[int, int] = {}

    def free(self, shown: int) -> int:
        """The port that is used where the page says `shown`."""
        if shown in self._real.values():
            return shown
        if shown not in self._real:
            with socket.create_server(("127.0.0.1", 0)) as probe:
                self._real[shown] = probe.getsockname()[1]
        return self._real[shown]

    def keep(self, port: int) -> None:
        """Leave alone the port of a stand-in that is listening already."""
        self._real[port] = port

    def moved(self, text: str) -> str:
        return _PORT.sub(lambda match: f"{match[1]}{self.free(int(match[2]))}", text)

    def restored(self, text: str) -> str:
        for shown, real in self._real.items():
            text = re.sub(rf"\b{real}\b", str(shown), text)
        return text
