"""A real server, its clients' command lines and files, and a relay to put between them."""

import base64
import contextlib
import http.server
import json
import threading
import urllib.request

from programs import free_port


class Server:
    def __init__(self, rengo, name="run"):
        self.rengo = rengo
        self.folder = rengo.folder / name
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.address}"

    def start(self, *flags):
        self.running = self.rengo.start(
            "server",
            "start",
            self.folder,
            "--preset",
            "tiny",
            "--no-trainer",
            "--listen",
            self.address,
            "--set",
            "self_play.visits=4, network.blocks=1",
            *flags,
        )
        self.running.wait_for_log("listening on")
        return self

    def status(self):
        return self.rengo.json("server", "status", self.folder)


def client(url, state="state", *flags):
    return (
        "client",
        "--server",
        url,
        "--state-dir",
        state,
        "--backend",
        "cpu",
        "--threads",
        2,
        "--nice",
        0,
        "--set",
        "client.spread_seconds=0",
        *flags,
    )


def outbox(rengo, state="state"):
    return list((rengo.folder / state).glob("runs/*/outbox/*"))


def networks(rengo, state="state"):
    return list((rengo.folder / state).glob("networks/*"))


class Relay(http.server.ThreadingHTTPServer):
    """Stands between a client and the server. alter(path, body) may change each reply."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))) or None
            path = self.server.redirect(self.path)
            request = urllib.request.Request(
                self.server.target + path, body, {"Content-Type": "application/json"}
            )
            self.server.requests.append((self.path, body))
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                request
            ) as reply:
                answer = self.server.alter(self.path, reply.read())
            self.send_response(200)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.target = target
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.redirect = lambda path: path
        self.alter = lambda path, body: body

    def bodies(self, route):
        return [json.loads(body) for path, body in self.requests if path.endswith(route)]

    def uploads(self):
        """Every game record that was uploaded, each once."""
        games = [game for body in self.bodies("/games") for game in body["games"]]
        return {base64.b64decode(game["record"]) for game in games}


@contextlib.contextmanager
def serving(http_server):
    with http_server:
        threading.Thread(target=http_server.serve_forever, daemon=True).start()
        try:
            yield http_server
        finally:
            http_server.shutdown()
