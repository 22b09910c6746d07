"""One server and one browser serve all the lab's tests."""

import http.client
import json
import os

import pytest

from benchmarks import browser


@pytest.fixture(scope="session")
def server():
    with browser.serving() as running:
        yield running


@pytest.fixture(scope="session")
def send(server):
    """Make one request of the server, and give the response with its body."""

    def send(method, path, body=None, headers=None):
        connection = http.client.HTTPConnection(*server.server_address)
        try:
            connection.request(method, path, body, {"Content-Type": "application/json"} | (headers or {}))
            response = connection.getresponse()
            return response, response.read()
        finally:
            connection.close()

    return send


@pytest.fixture(scope="session")
def post(send):
    def post(route, status=200, **request):
        response, body = send("POST", f"/api/{route}", json.dumps(request))
        assert response.status == status, body
        return json.loads(body)

    return post


@pytest.fixture(scope="session")
def driver():
    if browser.MISSING and os.environ.get("CI") == "true":
        pytest.fail(browser.MISSING, pytrace=False)
    if browser.MISSING:
        pytest.skip(browser.MISSING)
    with browser.chromium() as running:
        yield running


@pytest.fixture(scope="session")
def _page(driver, server):
    page = browser.Page(driver, server.url)
    page.settle()
    return page


@pytest.fixture
def page(_page):
    """Afterwards, no script has failed and the page has broken no rule of its policy."""
    yield _page
    assert [entry for entry in _page.driver.get_log("browser") if entry["source"] != "network"] == []
