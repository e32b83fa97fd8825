"""Starts or stops local OpenSearch nodes on loopback, for tests and trials.

    python scripts/opensearch.py start DIR [--nodes 3] [--port 9200] [--home INSTALLATION]
    python scripts/opensearch.py stop DIR

DIR gets the nodes' data and logs. Without --home, OpenSearch is installed there from conda-forge, with micromamba.
`start` prints the nodes' URLs, and starts again any node that has died. Linux and macOS only.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

NOBODY = 65534  # OpenSearch refuses to run as root.


def running(node: Path) -> int | None:
    """The node's process, if it is still the one that was started here."""
    with suppress(OSError, ValueError):
        pid = int((node / "pid").read_text())
        command = subprocess.run(["ps", "-ww", "-p", str(pid), "-o", "args="], capture_output=True, text=True).stdout
        return pid if str(node) in command else None
    return None


def start_node(home: Path, node: Path, number: int, nodes: int, port: int) -> subprocess.Popen:
    program = home / "libexec/opensearch"
    (program / "plugins").mkdir(exist_ok=True)  # The package lacks it, and the node's user could not make it.
    if not node.exists():
        shutil.copytree(program / "config", node / "config")
        (node / "logs").mkdir()
        options = node / "config/jvm.options"
        options.write_text(options.read_text().replace("logs/", f"{node}/logs/"))
    settings = {
        "cluster.name": f"docsearch-{port}",
        "node.name": node.name,
        "path.data": str(node / "data"),
        "path.logs": str(node / "logs"),
        "network.host": "127.0.0.1",
        "http.port": port + number,
        "transport.port": port + 100 + number,
        "discovery.seed_hosts": [f"127.0.0.1:{port + 100 + other}" for other in range(nodes)],
        "cluster.initial_cluster_manager_nodes": [f"node{other}" for other in range(nodes)],
        "cluster.routing.allocation.disk.threshold_enabled": False,
    }
    (node / "config/opensearch.yml").write_text(
        "".join(f"{key}: {json.dumps(value)}\n" for key, value in settings.items())
    )
    user = {}
    if os.geteuid() == 0:
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        for path in (node, *node.rglob("*")):
            os.chown(path, NOBODY, NOBODY)
    heap = os.environ.get("OPENSEARCH_HEAP", "1g")
    environment = {
        "PATH": os.defpath,
        "OPENSEARCH_JAVA_HOME": str(home / "lib/jvm"),
        "OPENSEARCH_PATH_CONF": str(node / "config"),
        "OPENSEARCH_JAVA_OPTS": f"-Xms{heap} -Xmx{heap}",
    }
    with (node / "output.log").open("ab") as log:
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        process = subprocess.Popen(
            [program / "bin/opensearch"], env=environment, cwd=node, start_new_session=True, **streams, **user
        )
    (node / "pid").write_text(str(process.pid))
    return process


def start(folder: Path, nodes: int = 1, port: int = 9200, home: Path | None = None) -> str:
    home = home or folder / "installation"
    if not (home / "libexec/opensearch").exists():
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", home, "-c", "conda-forge", "opensearch"],
            check=True,
            stdout=sys.stderr,
        )
    places = [folder / f"node{number}" for number in range(nodes)]
    started = [start_node(home, node, number, nodes, port) for number, node in enumerate(places) if not running(node)]
    urls = [f"http://127.0.0.1:{port + number}" for number in range(nodes)]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(300):
        if any(process.poll() is not None for process in started):
            break
        with suppress(OSError):
            for url in urls:
                direct.open(
                    f"{url}/_cluster/health?wait_for_nodes={nodes}&wait_for_status=yellow&timeout=1s", timeout=5
                ).close()
            return ",".join(urls)
        time.sleep(1)
    stop(folder)
    sys.exit(f"OpenSearch did not start. See {folder}/node*/output.log; every user must be able to reach that folder.")


def stop(folder: Path) -> None:
    nodes = list(folder.glob("node*"))
    for pid in filter(None, map(running, nodes)):
        os.kill(pid, signal.SIGTERM)
    while any(map(running, nodes)):
        time.sleep(0.2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["start", "stop"])
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("--nodes", type=int, choices=[1, 3], default=1)
    parser.add_argument("--port", type=int, default=9200)
    parser.add_argument(
        "--home", type=lambda text: Path(text).resolve(), help="a conda environment that has OpenSearch"
    )
    given = parser.parse_args()
    if given.action == "start":
        print(start(given.folder, given.nodes, given.port, given.home))
    else:
        stop(given.folder)
