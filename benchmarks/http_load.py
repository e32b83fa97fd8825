"""Holds 32 HTTP clients on loopback for a minute while files change.

python -m benchmarks.http_load
"""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import anyio
from mcp import Client

from benchmarks.corpora import prose
from benchmarks.measure import percentile
from benchmarks.soak import Tree
from tests.helpers import COMMAND

CLIENTS, SECONDS, FILES = 32, 60, 5_000


async def load(url, tree):
    latencies, errors = [], []
    async with Client(url) as client:
        await client.call_tool("reindex", {})
    end = time.monotonic() + SECONDS

    async def agent(seed):
        rng = random.Random(seed)
        async with Client(url, mode="legacy" if seed % 2 else "auto", cache=None) as client:
            while (started := time.monotonic()) < end:
                words = prose(rng, 1)[0].split()
                calls = [
                    ("search_by_keyword", {"keyword": words[0]}),
                    ("search_documents", {"query": " ".join(words[:3])}),
                    ("read_file_content", {"relative_path": rng.choice(list(tree.versions))}),
                    ("list_all_files", {"sort": "modified", "limit": 20}),
                ]
                result = await client.call_tool(*rng.choice(calls))
                latencies.append((time.monotonic() - started) * 1000)
                errors.extend([result.content[0].text] if result.is_error else [])

    async with anyio.create_task_group() as tasks:
        for seed in range(CLIENTS):
            tasks.start_soon(agent, seed)
        while time.monotonic() < end:
            tree.write()
            await anyio.sleep(0.5)
    print(
        f"{CLIENTS} clients, {SECONDS} s, {tree.count - FILES} edits: "
        f"{len(latencies) / SECONDS:.0f} calls/s, {len(errors)} errors"
    )
    print(
        "Latency: " + ", ".join(f"p{rank} {percentile(latencies, rank / 100):.0f} ms" for rank in (50, 95, 99)),
        *errors[:3],
    )
    return len(errors)


def main():
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as state:
        tree = Tree(Path(folder), FILES)
        command = [*COMMAND, "serve", folder, "--transport", "http", "--port", "0", "--state-dir", state]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                errors = anyio.run(load, server.stderr.readline().split()[-1], tree)
            finally:
                server.terminate()
    sys.exit(errors > 0)


if __name__ == "__main__":
    main()
