"""Servers on loopback for the page: a plain file server, a mock of the hub, and a dead end."""

import http.server
import json
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class Seen:
    method: str
    path: str
    headers: dict
    body: bytes


class Recording(http.server.SimpleHTTPRequestHandler):
    """Keeps every request in its server's `seen`, whatever the method."""

    def parse_request(self):
        if not super().parse_request():
            return False
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(Seen(self.command, self.path, dict(self.headers), body))
        return True

    def log_message(self, *_):
        pass


class DeadEnd(Recording):
    """The browsers' proxy, so that nothing of theirs leaves the machine."""

    def do_GET(self):
        self.send_error(403)


class Hub(Recording):
    """Has one repository, with the files in its server's `files`. It waits for its `open`."""

    COMMIT = "c" * 40

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name in ("Allow-Origin", "Allow-Headers", "Expose-Headers"):
            self.send_header(f"Access-Control-{name}", "*")
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def do_OPTIONS(self):
        self.reply(204)

    def do_GET(self):
        self.server.open.wait()
        files = self.server.files
        if "/revision/" in self.path:
            return self.reply(200, json.dumps({"sha": self.COMMIT}).encode())
        if "/tree/" in self.path:
            listed = [{"type": "file", "path": f.name, "size": f.stat().st_size} for f in files]
            return self.reply(200, json.dumps(listed).encode())
        path = next(file for file in files if self.path.endswith(f"/{file.name}"))
        size = path.stat().st_size
        first, last = map(int, re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"]).groups())
        with path.open("rb") as file:
            file.seek(first)
            body = file.read(last - first + 1)
        self.server.sent += len(body)
        return self.reply(206, body, Content_Range=f"bytes {first}-{first + len(body) - 1}/{size}")


class Server(http.server.ThreadingHTTPServer):
    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.seen = []

    def handle_error(self, *_):
        """A browser drops connections as it likes."""

    def stop(self):
        self.shutdown()
        self.server_close()


@contextmanager
def running(handler):
    server = Server(handler)
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    try:
        yield server
    finally:
        server.stop()
