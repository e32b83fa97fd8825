import http.client
import os
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx2
import pytest
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from tests.helpers import COMMAND, connect, run, serve, write

TOKEN = "correct-horse"
AUTHORIZED = {"Authorization": f"Bearer {TOKEN}"}


@contextmanager
def listening(folder, transport):
    command = [*COMMAND, "serve", folder, "--transport", transport, "--port", "0", "--allowed-host", "proxy.example"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | {"DOCSEARCH_TOKEN": TOKEN}
    ) as process:
        try:
            yield process.stderr.readline().split()[-1]
        finally:
            process.terminate()
        log = process.stderr.read()
        assert TOKEN not in log and "Traceback" not in log


@pytest.mark.parametrize("transport", ["stdio", "http", "sse"])
def test_old_and_new_clients(folder, transport):
    write(folder, {"a.txt": "盘点"})

    def check(connection):
        with connection as call:
            assert call("search_by_keyword", keyword="盘") == "1 matching line in 1 file\na.txt\n  1: 盘点"
            return call.client.protocol_version

    if transport == "stdio":
        versions = [check(serve(folder, mode=mode)) for mode in ("legacy", "2026-07-28")]
    else:
        with listening(folder, transport) as url:
            assert urlsplit(url).hostname == "127.0.0.1"

            def streams():
                if transport == "sse":
                    return sse_client(url, headers=AUTHORIZED)
                return streamable_http_client(url, http_client=httpx2.AsyncClient(headers=AUTHORIZED, trust_env=False))

            versions = [check(connect(streams(), mode=mode)) for mode in ("legacy", "2026-07-28")]
    assert versions[0] < versions[1] == "2026-07-28"


@pytest.mark.parametrize(("transport", "path"), [("http", "/mcp"), ("sse", "/messages/?session_id=" + "0" * 32)])
def test_refusals(folder, transport, path):
    with listening(folder, transport) as url:

        def ask(headers, method="POST", place=path):
            connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=30)
            connection.request(method, place, headers={"Content-Type": "application/json"} | headers)
            response = connection.getresponse()
            return response.status, response.read()

        assert ask({})[0] == ask({"Authorization": "Bearer wrong"})[0] == ask({"Authorization": "Bearer é"})[0] == 401
        assert ask({}, "GET", urlsplit(url).path)[0] == 401
        assert ask(AUTHORIZED | {"Origin": "https://evil.example"})[0] == 403
        assert (
            ask(AUTHORIZED | {"Host": "evil.example"})[0] == ask({"Host": "evil.example"}, "GET", "/health")[0] == 421
        )
        assert ask(AUTHORIZED | {"Content-Length": str(5 << 20)})[0] == 413
        proxied = {"Host": "proxy.example", "Origin": "https://proxy.example"}
        assert ask(proxied, "GET", "/health") == (200, b'{"status":"ok"}')
        assert (
            "Cannot listen"
            in run("serve", folder, "--transport", "http", "--port", urlsplit(url).port, status=2).stderr
        )


def test_no_start_on_another_address_without_a_token(folder):
    assert "DOCSEARCH_TOKEN" in run("serve", folder, "--transport", "http", "--host", "0.0.0.0", status=2).stderr
