"""Runs docsearch and its peers side by side, checks that they agree, and writes JSON, a table and a chart.

python -m benchmarks.speed linux chinese 100k 1m log hashes [FOLDER...]
"""

import argparse
import json
import os
import re
import sys
import tempfile
import time
from pathlib import Path

import psutil
from mcp import StdioServerParameters

from benchmarks import corpora, peers, report
from benchmarks.measure import files_in, machine, measured_command, megabytes_in, own_megabytes, timed, warm
from docsearch import Workspace
from tests.helpers import connect, pages, serve

MOST_LINES = 20_000
LISTINGS = [
    *(("list_all_files", options) for options in ({}, {"pattern": "*.txt"}, {"pattern": "sched"})),
    *(("list_all_files", {"sort": order}) for order in ("modified", "size")),
    *(("get_directory_summary", {"depth": depth}) for depth in (1, 2)),
]
BARE_SERVER = "from mcp.server.mcpserver import MCPServer; MCPServer('bare').run()"


def builds(corpus, scratch, present, result):
    warm(corpus.folder)
    result["build_s"], result["build_mb"] = measured_command("reindex", corpus.folder)
    result["index_mb"] = megabytes_in(scratch / "state")
    result["unchanged_ms"] = [1000 * measured_command("reindex", corpus.folder)[0] for _ in range(3)]
    if "find" in present:
        result["find_ms"] = [timed(peers.find, corpus.folder)[0] for _ in range(3)]
    if "fts5" in present:
        warm(corpus.folder)
        took, database = timed(peers.fts5_build, corpus.folder, scratch)
        result["fts5_build_s"] = took / 1000
        warm(scratch)
        for row in result["ranked"]:
            row["fts5_ms"] = timed(peers.fts5, database, row["query"])[0]
        database.close()
        (scratch / "fts5.db").unlink()
    if "csearch" in present:
        warm(corpus.folder)
        result["csearch_build_s"] = timed(peers.csearch_build, corpus.folder, scratch)[0] / 1000


def peer_searches(corpus, scratch, present, result):
    """Returns ripgrep's lines for each keyword."""
    expected = {}
    warm(corpus.folder)
    for number, row in enumerate(result["keywords"]):
        if "ripgrep" in present:
            row["ripgrep_ms"], output = timed(peers.ripgrep, corpus.folder, row["keyword"])
            lines = peers.ripgrep_lines(output)
            row["lines"], expected[row["keyword"]] = len(lines), lines[: 2 * MOST_LINES]
        if "csearch" in present and row.get("lines", 0) <= MOST_LINES:
            row["csearch_ms"] = timed(peers.csearch, scratch, row["keyword"])[0]
        if "scan" in present and number == 0:
            result["scan_ms"] = timed(peers.scan, corpus.folder, row["keyword"])[0]
    return expected


def served_lines(call, keyword):
    """Up to about MOST_LINES, and whether those are all."""
    found = []
    for reply in call.pages("search_by_keyword", keyword=keyword, limit=1000):
        path = ""
        for line in reply.split("\n\n")[0].split("\n")[1:]:
            if hit := re.match(r"  (\d+): ", line):
                found.append((path, int(hit[1])))
            elif not line.startswith("  "):
                path = line
        if len(found) > MOST_LINES:
            return found, False
    return found, True


def rule_behind(call, folder, path):
    """The documented rule by which docsearch and ripgrep differ on a file, if there is one."""
    row = call("list_all_files", folder=os.path.dirname(path), pattern=f"/{path}").split("\n")[1:2]
    data = (folder / path).read_bytes() if (folder / path).exists() else b""
    if not row or not row[0].startswith(path):
        return "hidden by an ignore or secret rule"
    if not row[0].endswith("text") or b"\0" in data:
        return "a document or a binary file"
    if re.search(rb"\r(?!\n)", data):
        return "a lone CR ends a line"
    return "not UTF-8" if data.decode(errors="ignore").encode() != data else "UNEXPLAINED"


def as_an_agent(corpus, scratch, expected, result):
    with serve(corpus.folder) as call:
        call("reindex")
        time.sleep(1)
        warm(scratch / "state")
        for row in result["keywords"]:
            row["first_page_ms"] = timed(call, "search_by_keyword", keyword=row["keyword"])[0]
        for row in result["ranked"]:
            row["ms"] = timed(call, "search_documents", query=row["query"])[0]
        result["listings"] = [
            {"call": f"{tool} {options}", "ms": timed(call, tool, **options)[0]} for tool, options in LISTINGS
        ]
        for row in result["keywords"] if expected else ():
            found, is_all = served_lines(call, row["keyword"])
            wanted = [line for line in expected[row["keyword"]] if is_all or line <= found[-1]]
            row["differences"] = {path: rule_behind(call, corpus.folder, path) for path, _ in set(found) ^ set(wanted)}
        if corpus.name in corpora.NAMES:  # A folder that the user names is never written to.
            result["edit_ms"] = [timed(edit_and_find, call, corpus.folder, number)[0] for number in range(9)]
            (corpus.folder / "benchmark-edit.txt").unlink()
            call("get_index_status")
        result["serving_mb"] = max(map(own_megabytes, psutil.Process().children()))


def edit_and_find(call, folder, number):
    (folder / "benchmark-edit.txt").write_text(f"freshly{number}edited\n")
    while not call("search_by_keyword", keyword=f"freshly{number}edited").startswith("1 matching line"):
        time.sleep(0.002)


def all_matches(corpus, scratch, result):
    with Workspace(corpus.folder) as workspace:
        workspace.reindex()
        time.sleep(1)
        warm(scratch / "state")
        for row in result["keywords"]:
            if row.get("lines", MOST_LINES + 1) <= MOST_LINES:
                row["all_ms"] = timed(list, pages(workspace.search_by_keyword, row["keyword"], limit=1000))[0]


def handshake(connection):
    started = time.perf_counter()
    with connection as call:
        call.ask("list_tools")
        return (time.perf_counter() - started) * 1000


def measure(corpus, work, present):
    result = {"corpus": corpus.name, "machine": machine(corpus.folder), "files": len(files_in(corpus.folder))}
    result["text_mb"] = megabytes_in(corpus.folder)
    result["keywords"] = [{"keyword": keyword} for keyword in corpus.keywords]
    result["ranked"] = [{"query": query} for query in corpus.questions]
    with tempfile.TemporaryDirectory(dir=work) as place:
        scratch = Path(place)
        os.environ["DOCSEARCH_STATE_DIR"] = str(scratch / "state")
        builds(corpus, scratch, present, result)
        expected = peer_searches(corpus, scratch, present, result)
        as_an_agent(corpus, scratch, expected, result)
        all_matches(corpus, scratch, result)
        bare = StdioServerParameters(command=sys.executable, args=["-c", BARE_SERVER])
        pairs = [(handshake(connect(bare)), handshake(serve(corpus.folder))) for _ in range(5)]
        result["bare_handshake_ms"], result["handshake_ms"] = map(list, zip(*pairs, strict=True))
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", nargs="+", help=f"{', '.join(corpora.NAMES)}, or a folder")
    parser.add_argument(
        "--work", type=Path, default=Path(tempfile.gettempdir(), "docsearch-corpora"), help="for corpora and indexes"
    )
    parser.add_argument("--out", type=Path, default=Path("benchmark-results"))
    parser.add_argument("--peers", default=",".join(peers.NAMES), help="default: %(default)s")
    given = parser.parse_args()
    present = peers.available(given.peers.split(","))
    for folder in (given.work, given.out):
        folder.mkdir(parents=True, exist_ok=True)
    agree = True
    for name in given.corpus:
        result = measure(corpora.prepare(name, given.work.resolve()), given.work.resolve(), present)
        stem = given.out / result["corpus"]
        Path(f"{stem}.json").write_text(json.dumps(result, indent=1), "utf-8")
        Path(f"{stem}.md").write_text(table := report.table(result), "utf-8")
        report.chart(result, Path(f"{stem}.svg"))
        print(table, flush=True)
        agree &= "UNEXPLAINED" not in table
    sys.exit(not agree)


if __name__ == "__main__":
    main()
