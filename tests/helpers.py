"""Real parts for tests: files, the command, and a server behind the SDK's own client."""

import ctypes
import json
import os
import re
import subprocess
import sys
import time
import unicodedata
from contextlib import contextmanager, suppress

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

COMMAND = [sys.executable, "-m", "docsearch"]
WINDOWS = os.name == "nt"
WINE = WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")
LINUX = sys.platform == "linux"

needs_links = pytest.mark.skipif(WINDOWS, reason="symbolic links need a privilege on Windows, and Wine makes none")
needs_posix = pytest.mark.skipif(WINDOWS, reason="Windows has no such file names, FIFOs, modes or signals")
needs_linux = pytest.mark.skipif(not LINUX, reason="uses inotify, /proc or another Linux interface")
needs_windows = pytest.mark.skipif(not WINDOWS, reason="checks a rule of Windows paths or handles")


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def until(condition, seconds=30):
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, "the condition never held"
        time.sleep(0.02)
    return value


def soon(ask, expected):
    """On Linux a search sees every finished write. Elsewhere the event has to arrive first."""
    if not LINUX:
        with suppress(AssertionError):  # The one below shows the difference.
            until(lambda: ask() == expected)
    assert ask() == expected


def normal(text):
    return unicodedata.normalize("NFC", text.lower()).replace("ς", "σ")


def lines_of(text):
    lines = re.split(r"\r\n|\r|\n", text)
    return lines[:-1] if lines[-1] == "" else lines


def pages(method, *arguments, **options):
    page = method(*arguments, **options)
    yield page
    while page.cursor:
        yield (page := method(*arguments, **options, cursor=page.cursor))


def grep(workspace, keyword, **options):
    found = pages(workspace.search_by_keyword, keyword, **options)
    return [(file.path, line.number, line.text) for page in found for file in page.files for line in file.lines]


def holding(workspace, keyword, **options):
    found = pages(workspace.search_by_keyword, keyword, files_only=True, **{"limit": 1000} | options)
    return [file.path for page in found for file in page.files]


def listed(workspace, **options):
    return [file.path for page in pages(workspace.list_all_files, **{"limit": 1000} | options) for file in page.files]


def ranked(workspace, query, **options):
    return [file.path for file in workspace.search_documents(query, **options).files]


def run(*arguments, status=0, env=None, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, env=os.environ | (env or {}), timeout=120, **options
    )
    done.stdout, done.stderr = (stream.decode().replace("\r\n", "\n") for stream in (done.stdout, done.stderr))
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    return done


class Connection:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def ask(self, method, *arguments, **options):
        return self.portal.call(lambda: getattr(self.client, method)(*arguments, **options))

    def _text(self, tool, arguments, is_error):
        result = self.ask("call_tool", tool, arguments)
        assert result.structured_content is None
        (content,) = result.content
        assert bool(result.is_error) == is_error, content.text
        return content.text

    def __call__(self, tool, /, **arguments):
        return self._text(tool, arguments, False)

    def refusal(self, tool, /, **arguments):
        return self._text(tool, arguments, True)

    def pages(self, tool, /, **arguments):
        yield (reply := self(tool, **arguments))
        while more := re.search(r'^More: .*cursor="(.*)"$', reply, re.MULTILINE):
            yield (reply := self(tool, **arguments, cursor=more[1]))


@contextmanager
def connect(target, **options):
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(target, cache=None, **options)) as client,
    ):
        yield Connection(portal, client)


def serve(*arguments, env=None, **options):
    words = [*COMMAND[1:], "serve", *map(str, arguments)]
    return connect(StdioServerParameters(command=COMMAND[0], args=words, env=os.environ | (env or {})), **options)


class RawServer:
    """A stdio server that a test can signal, since the SDK's client hides its process."""

    def __init__(self, *arguments):
        self.process = subprocess.Popen([*COMMAND, "serve", *map(str, arguments)], stdin=-1, stdout=-1)
        self._count = 0
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}}
        self.reply_to(self.send("initialize", hello))
        self.send("notifications/initialized", {})

    def send(self, method, params):
        self._count += 1
        identity = {} if method.startswith("notifications/") else {"id": self._count}
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params} | identity).encode())
        self.process.stdin.write(b"\n")
        self.process.stdin.flush()
        return self._count

    def receive(self):
        return json.loads(self.process.stdout.readline().decode())

    def reply_to(self, identity):
        while (message := self.receive()).get("id") != identity:
            pass
        return message

    def start(self, tool, /, **arguments):
        return self.send("tools/call", {"name": tool, "arguments": arguments, "_meta": {"progressToken": "p"}})

    def __call__(self, tool, /, **arguments):
        return self.reply_to(self.start(tool, **arguments))["result"]["content"][0]["text"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()
