import functools
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import pytest


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """Keep tests away from the user's cache, data folder and proxy."""
    monkeypatch.setenv("SIMMEL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("SIMMEL_DATA", raising=False)
    return tmp_path / "cache"


@pytest.fixture
def serve():
    """Start a server of a folder on loopback. It has `url`, the paths `requested` so far, and `stop()`."""
    stops = []

    def start(folder):
        requested = []

        class Handler(SimpleHTTPRequestHandler):
            def log_request(self, *_):
                requested.append(self.path)

            def log_error(self, *_):
                pass

        server = HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        def stop():
            server.shutdown()
            server.server_close()

        stops.append(stop)
        return SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", requested=requested, stop=stop)

    yield start
    for stop in stops:
        stop()
