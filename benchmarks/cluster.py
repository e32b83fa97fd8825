"""OpenSearch beside the embedded index, and three nodes of which one is killed in a build and in searches.

python -m benchmarks.cluster compare URL CORPUS [--work DIR]
python -m benchmarks.cluster kill [--home INSTALLATION]
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import Counter
from pathlib import Path
from statistics import median

from benchmarks import corpora
from benchmarks.measure import files_in, measured_command, megabytes_in, timed, warm
from benchmarks.soak import Tree
from benchmarks.speed import LISTINGS
from scripts import opensearch
from tests.helpers import COMMAND, RawServer, run, serve, until

NAME = "docsearch-benchmark"


def get(url, method="GET"):
    request = urllib.request.Request(url, method=method)
    return json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=300))


def compare(url, corpus, state):
    print(f"{corpus.name}: {len(files_in(corpus.folder))} files, {megabytes_in(corpus.folder):.0f} MB")
    cluster = ["--opensearch", url, "--index-name", NAME]
    for name, flags in (("embedded", []), ("opensearch", cluster)):
        warm(corpus.folder)
        seconds, _ = measured_command("reindex", "--full", corpus.folder, *flags)
        if flags:
            get(f"{url}/{NAME}/_flush", "POST")
        size = (
            get(f"{url}/{NAME}/_stats")["_all"]["primaries"]["store"]["size_in_bytes"] / 1e6
            if flags
            else megabytes_in(state)
        )
        with serve(corpus.folder, *flags) as call:
            call("reindex")
            keyword = median(timed(call, "search_by_keyword", keyword=text)[0] for text in corpus.keywords)
            ranked = median(timed(call, "search_documents", query=text)[0] for text in corpus.questions)
            listing = median(timed(call, tool, **options)[0] for tool, options in LISTINGS)
        print(
            f"{name}: build {seconds:.0f} s, {size:.0f} MB; "
            f"keyword {keyword:.0f}, ranked {ranked:.0f}, listing {listing:.0f} ms"
        )
    run("clean", corpus.folder, *cluster)


def kill(home, scratch):
    scratch.chmod(0o755)
    nodes, port = scratch / "nodes", 9400
    tree = Tree(scratch / "files", 12_000)
    try:
        urls = opensearch.start(nodes, 3, port, home)
        os.environ.update(DOCSEARCH_OPENSEARCH=urls, DOCSEARCH_INDEX_NAME=NAME)

        def wait_for_replicas():
            until(lambda: get(f"{urls.split(',')[2]}/_cluster/health")["status"] == "green", 300)

        builders = [
            subprocess.Popen([*COMMAND, "reindex", tree.folder, "--partition", f"{part}/3"]) for part in (1, 2, 3)
        ]
        until(lambda: int(run("status", tree.folder).stdout.split()[0]) > 0, 120)
        wait_for_replicas()
        print(
            f"Killing a node with {sum(builder.poll() is None for builder in builders)} of 3 partitions under way.",
            flush=True,
        )
        os.kill(opensearch.running(nodes / "node0"), signal.SIGKILL)
        print("The builders' exit codes:", [builder.wait() for builder in builders])
        found = json.loads(run("grep", "--json", "--no-refresh", "version", tree.folder).stdout)
        lost = len({(file["path"], file["lines"][0]["text"]) for file in found["files"]} ^ set(tree.versions.items()))
        print(f"{lost} of {len(tree.versions)} files lost; incomplete: {found['incomplete']}", flush=True)
        opensearch.start(nodes, 3, port, home)
        wait_for_replicas()
        outcomes = search_through_a_kill(tree, opensearch.running(nodes / "node1"))
        print(f"Searches while a node is killed: {dict(outcomes)}")
        return lost + outcomes["wrong"]
    finally:
        opensearch.stop(nodes)


def search_through_a_kill(tree, pid):
    outcomes = Counter(right=0, wrong=0)
    with RawServer(tree.folder, "--no-watch") as call:
        call("get_index_status")
        subprocess.Popen([sys.executable, "-c", f"import os, time; time.sleep(5); os.kill({pid}, 9)"])
        end = time.monotonic() + 30
        while time.monotonic() < end:
            keyword = f"ersion{tree.rng.randrange(100, 1000)}"
            expected = sorted(name for name, line in tree.versions.items() if keyword in line)
            result = call.reply_to(call.start("search_by_keyword", keyword=keyword, files_only=True, limit=1000))[
                "result"
            ]
            reply = result["content"][0]["text"]
            is_right = reply.split("\n\n")[0].split("\n")[1:] == expected
            outcomes[
                "error"
                if result["isError"]
                else "incomplete"
                if "Incomplete" in reply
                else "right"
                if is_right
                else "wrong"
            ] += 1
    return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["compare", "kill"])
    parser.add_argument("url", nargs="?")
    parser.add_argument("corpus", nargs="?", default="100k")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "docsearch-corpora"))
    parser.add_argument("--home", type=Path, help="a conda environment that has OpenSearch")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["DOCSEARCH_STATE_DIR"] = state = os.path.join(scratch, "state")
        if given.action == "kill":
            sys.exit(kill(given.home, Path(scratch)) > 0)
        compare(given.url, corpora.prepare(given.corpus, given.work), state)


if __name__ == "__main__":
    main()
