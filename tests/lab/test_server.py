"""Whom the server answers, and what it refuses."""

import json
import signal
import subprocess
import sys
import threading
import urllib.request
from concurrent.futures import CancelledError

import numba
import pytest

import simmel
from simmel.core.running import checkpoint
from simmel.lab.activity import Turns, is_compiling
from simmel.lab.api import Lab
from simmel.lab.server import MOST_BYTES, Server

HEARING_CTRL_C = (
    "import signal, simmel.cli.app; signal.signal(signal.SIGINT, signal.default_int_handler); simmel.cli.app.main()"
)
"""A process that was started in the background is born deaf to it."""


def test_the_page_is_served_on_loopback_under_a_strict_policy(server, send):
    response, body = send("GET", "/")
    assert (server.server_address[0], response.status) == ("127.0.0.1", 200)
    assert b"<title>Simmel lab</title>" in body
    policy = response.getheader("Content-Security-Policy")
    assert "default-src 'none'" in policy and "unsafe" not in policy and "http" not in policy


@pytest.mark.parametrize(("method", "path"), [("GET", "/"), ("POST", "/api/start"), ("OPTIONS", "/api/start")])
@pytest.mark.parametrize(
    ("header", "value"),
    [
        ("Host", "other.example:{}"),
        ("Host", "localhost.other.example:{}"),
        ("Host", "localhost:1"),
        ("Origin", "http://other.example"),
        ("Origin", "http://localhost:1"),
        ("Origin", "null"),
    ],
)
def test_other_hosts_and_origins_are_forbidden(server, send, method, path, header, value):
    assert send(method, path, headers={header: value.format(server.server_address[1])})[0].status == 403


def test_localhost_is_its_own_name(server, send):
    host = f"localhost:{server.server_address[1]}"
    assert send("POST", "/api/status", "{}", {"Host": host, "Origin": f"http://{host}"})[0].status == 200


@pytest.mark.parametrize("path", ["/../server.py", "/%2e%2e/server.py", "/static/../api.py", "/api.py", "/api/start"])
def test_only_its_own_static_files_are_served(send, path):
    assert send("GET", path)[0].status == 404


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        (None, {"Content-Length": str(MOST_BYTES + 1)}, 413),
        (None, {"Content-Length": "-1"}, 411),
        (None, {"Content-Type": "text/plain"}, 415),
        ("[1]", {}, 400),
        ("{", {}, 400),
        pytest.param("[" * 100_000, {}, 400, id="nested"),
        ('{"model": "chain", "samples": 1e9}', {}, 400),
        ('{"model": "chain", "edits": {"A.position": [NaN, 0]}}', {}, 400),
        ('{"model": "chain", "edits": {"recording": "clip.csv"}}', {}, 400),
        ('{"model": "../examples/chain.toml"}', {}, 400),
        ('{"model": "upload:0"}', {}, 400),
    ],
)
def test_a_malformed_request_gets_a_message(send, body, headers, status):
    response, reply = send("POST", "/api/answer", body, headers)
    assert response.status == status and json.loads(reply)["error"]


def test_uploaded_code_is_not_run(post, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w').close()"
    (program := tmp_path / "model.py").write_text(code)
    assert "only data files" in post("upload", 400, name="model.py", text=code)["error"]
    assert "not valid TOML" in post("upload", 400, name="model.toml", text=code)["error"]
    for content in (str(program), {"kind": "agent", "problem": str(program), "goals": ["A"]}):
        post("upload", 400, name="model.json", text=json.dumps(content))
    assert not (tmp_path / "ran").exists()


def naming(table):
    scene = dict(simmel.example("chain").stage.content)
    hidden = scene | {"parameters": {"m": 1}, "priors": {"m": {"uniform": [1, 2]}}}
    return [
        scene | {"recording": table},
        hidden | {"earlier": [{"see": {"track": table}}]},
        {"kind": "theory", "variables": ["A", "B"], "data": table},
        dict(simmel.example("steeper-hill").stage.content) | {"earlier": [{"path": table}]},
    ]


@pytest.mark.parametrize("which", range(4))
def test_an_upload_cannot_read_a_file(post, tmp_path, which):
    (table := tmp_path / "private.csv").write_text("A,B\n1,1\n")
    error = post("upload", 400, name="model.json", text=json.dumps(naming(str(table))[which]))["error"]
    assert "cannot name other files" in error


def test_the_file_on_the_command_line_may_name_tables(tmp_path):
    (tmp_path / "seen.csv").write_text("A,B\n1,1\n")
    (file := tmp_path / "mine.toml").write_text('kind = "theory"\nvariables = ["A", "B"]\ndata = "seen.csv"')
    routes = Lab(simmel.load(file)).routes
    assert routes["/api/open"]({"model": routes["/api/start"]({})["first"]})["name"] == "mine"


def test_a_busy_port_is_a_clear_error(server):
    with pytest.raises(simmel.SimmelError, match=f"port {server.server_address[1]} is already in use"):
        Server(server.server_address[1])


def test_a_later_request_stops_the_same_pages_earlier_one():
    turns = Turns()

    def ask(page):
        def visit():
            with turns.taken(page):
                checkpoint()

        (thread := threading.Thread(target=visit)).start()
        thread.join()

    with turns.taken("mine"):
        ask("another")
        checkpoint()
        ask("mine")
        with pytest.raises(CancelledError):
            checkpoint()


def test_it_knows_when_a_kernel_is_compiling():
    seen = []

    def stub():
        """Numba asks for this function's body while it compiles the caller."""

    @numba.extending.overload(stub)
    def _():
        seen.append(is_compiling())
        return lambda: 1

    assert numba.njit(lambda: stub())() == 1
    assert seen[0] and not is_compiling()


def test_the_command_serves_its_file_until_ctrl_c():
    command = [sys.executable, "-c", HEARING_CTRL_C, "lab", "fire", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = next(word for word in process.stdout.readline().split() if word.startswith("http://127.0.0.1:"))
            request = urllib.request.Request(f"{url}api/start", b"{}", {"Content-Type": "application/json"})
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
                assert json.load(response)["first"] == "fire"
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 0
        finally:
            process.kill()
