"""Checks the server with clients that were written elsewhere: the MCP Inspector, the conformance suite, and tsc.

Run it with the Python that has docsearch. It needs Node 22, and installs the three from npm into a temporary folder.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from docsearch.server.typescript import declaration

PACKAGES = ["@modelcontextprotocol/inspector@2.12", "@modelcontextprotocol/conformance@0.1.16", "typescript@5"]
SCENARIOS = [
    *("server-initialize", "ping", "tools-list", "resources-list", "prompts-list", "completion-complete"),
    *("server-sse-multiple-streams", "dns-rebinding-protection"),
]
VALUES = [
    {"id": 1, "e-mail": None, "名": "x", "": {}, 'a"b\u2028': [], "nested": {"deep": [[1, "a"], [], [None]]}},
    [{"a": 1, "toString": "own"}, {"b": {"c": True}, "constructor": 1}, {"a": "x", "b": {"d": 1.5e30}}, {}, 3, [{}]],
    *([], {}, None, "text", [[[]]], [{"k": []}, {"k": [1]}, {"k": None}], {"new": 1, "class": 2, "1st": 3}),
]


def main(scratch: Path) -> bool:
    def passes(title: str, program: str, *arguments: object) -> bool:
        found = shutil.which(program, path=scratch / "node_modules/.bin")
        done = subprocess.run([found, *map(str, arguments)], cwd=scratch, capture_output=True, text=True, timeout=120)
        print(f"FAILED {title}\n{done.stdout}{done.stderr}" if done.returncode else f"passed {title}", flush=True)
        return not done.returncode

    npm = shutil.which("npm") or sys.exit("This needs Node 22 and npm.")
    subprocess.run([npm, "install", "--silent", "--prefix", scratch, *PACKAGES], check=True)
    (scratch / "docs").mkdir()
    (scratch / "docs/a.md").write_text("# A\n")
    serve = [
        "-m",
        "docsearch",
        "serve",
        str(scratch / "docs"),
        "--toolsets",
        "all",
        "--state-dir",
        str(scratch / "state"),
    ]
    (scratch / "mcp.json").write_text(
        json.dumps({"mcpServers": {"docsearch": {"command": sys.executable, "args": serve}}})
    )
    inspect = ["--cli", "--config", "mcp.json", "--server", "docsearch", "--method", "tools/list", "--strict"]
    results = [passes("inspector --strict", "mcp-inspector", *inspect)]
    with subprocess.Popen(
        [sys.executable, *serve, "--transport", "http", "--port", "0"], stderr=-1, text=True
    ) as server:
        try:
            url = server.stderr.readline().split()[-1]
            results += [passes(name, "conformance", "server", "--url", url, "--scenario", name) for name in SCENARIOS]
        finally:
            server.terminate()
    types = (
        f"{declaration(f'T{n}', value)}const v{n}: T{n} = {json.dumps(value)};\n" for n, value in enumerate(VALUES)
    )
    (scratch / "types.ts").write_text("".join(types), "utf-8")
    return all(
        [
            *results,
            passes("tsc", "tsc", "--strict", "--noEmit", "--typeRoots", "docs", "--target", "es2022", "types.ts"),
        ]
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not main(Path(folder)))
