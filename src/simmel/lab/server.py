"""The lab's HTTP server. It listens on loopback, and answers only its own page."""

import errno
import json
import socketserver
import sys
import traceback
from concurrent.futures import CancelledError
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

from simmel.core import limits
from simmel.core.errors import SimmelError
from simmel.core.model import Model
from simmel.lab.api import Lab

MOST_BYTES = 10_000_000

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_STATIC = {f"/{path.name}": path for path in (Path(__file__).parent / "static").iterdir() if path.suffix in _TYPES}
_STATIC["/"] = _STATIC["/index.html"]
"""Every file that is served. An address is only ever looked up here, and never made into a path."""
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Server(socketserver.ThreadingTCPServer):
    """Serves the lab once `serve_forever` is called. Port 0 takes any free one. The page opens with `model`."""

    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # there it would share a busy port
    request_queue_size = 64

    def __init__(self, port: int, model: Model | None = None) -> None:
        self.lab = Lab(model)
        try:
            super().__init__(("127.0.0.1", limits.whole_number("port", port, 0, 65535)), _Handler)
        except OSError as error:
            problem = "is already in use" if error.errno == errno.EADDRINUSE else f"cannot be used ({error.strerror})"
            raise SimmelError(f"port {port} {problem}; choose another with --port, or any free one with 0") from None
        port = self.server_address[1]
        self.url = f"http://127.0.0.1:{port}/"
        self.hosts = {name + f":{port}" * (port != 80) for name in ("127.0.0.1", "localhost")}

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A page that has gone away is not worth a traceback."""
        if not isinstance(sys.exception(), ConnectionError | TimeoutError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 120

    def parse_request(self) -> bool:
        """Whatever the method, another site's page is refused, even if its name has been pointed at loopback."""
        if not super().parse_request():
            return False
        hosts, origins = self.headers.get_all("Host", []), self.headers.get_all("Origin", [])
        own = len(hosts) == 1 and hosts[0].lower() in self.server.hosts
        if own and set(origins) <= {f"http://{host}" for host in self.server.hosts}:
            return True
        self._refuse(HTTPStatus.FORBIDDEN, f"the lab answers only its own page, at {self.server.url}")
        return False

    def do_GET(self) -> None:
        if file := _STATIC.get(self.path.partition("?")[0]):
            self._send(HTTPStatus.OK, _TYPES[file.suffix], file.read_bytes())
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "there is no such page")

    do_HEAD = do_GET  # noqa: N815

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if self.path not in self.server.lab.routes:
            self._refuse(HTTPStatus.NOT_FOUND, "there is no such page")
        elif not length.isdecimal():
            self._refuse(HTTPStatus.LENGTH_REQUIRED, "a request must state its length")
        elif len(length) > 12 or int(length) > MOST_BYTES:
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"the lab takes at most {MOST_BYTES // 10**6} MB")
        elif self.headers.get_content_type() != "application/json":
            self._refuse(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "a request must be JSON")
        else:
            self._send(*self._answer(self.rfile.read(int(length))))

    def _answer(self, body: bytes) -> tuple[HTTPStatus, str, bytes]:
        try:
            return _json(HTTPStatus.OK, self.server.lab.routes[self.path](_request(body)))
        except SimmelError as error:
            return _json(HTTPStatus.BAD_REQUEST, {"error": str(error)})
        except CancelledError:
            return _json(HTTPStatus.CONFLICT, {"error": "a later request took the place of this one"})
        except Exception as error:
            traceback.print_exc()
            message = f"Simmel failed with {type(error).__name__}, which is a bug; the terminal has the details"
            return _json(HTTPStatus.INTERNAL_SERVER_ERROR, {"error": message})

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self.close_connection = True  # any body is left unread
        self._send(*_json(status, {"error": message}))

    def _send(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Connection", "close" if self.close_connection else "keep-alive")
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def end_headers(self) -> None:
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """A drag makes dozens of requests a second."""


def _request(body: bytes) -> dict[str, Any]:
    try:
        request = json.loads(body)
    except (ValueError, RecursionError):
        request = None
    if not isinstance(request, dict):
        raise SimmelError("a request must be a JSON object")
    return request


def _json(status: HTTPStatus, reply: object) -> tuple[HTTPStatus, str, bytes]:
    return status, "application/json", json.dumps(reply, allow_nan=False, separators=(",", ":")).encode()
