"""Write-then-search rounds, kills, and three servers under churn. Exits with 1 if an answer is stale or a file lost.

python -m benchmarks.soak [--rounds 1000] [--kills 100] [--seconds 300]
"""

import argparse
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import psutil

from benchmarks.corpora import prose
from benchmarks.measure import megabytes_in, own_megabytes, timed
from docsearch import Workspace
from tests.helpers import COMMAND, RawServer, grep, until, write


class Tree:
    """Each file starts with a line that no other file, and no earlier version, has."""

    def __init__(self, folder, files):
        self.folder, self.rng, self.versions, self.count, self.size = folder, random.Random(0), {}, 0, files
        for number in range(files):
            self.write(number)

    def write(self, number=None):
        number = self.rng.randrange(self.size) if number is None else number
        self.count += 1
        name, line = f"{number % 20}/{number}.log", f"version{self.count}."
        write(self.folder, {name: "\n".join([line, *prose(self.rng, 40)])})
        self.versions[name] = line
        return name, line

    def change(self):
        if self.rng.random() < 0.2:
            name = self.rng.choice(list(self.versions))
            (self.folder / name).unlink()
            del self.versions[name]
        return self.write()


def served_versions(call):
    found, cursor = {}, {}
    while True:
        reply = call("search_by_keyword", keyword="version", limit=1000, **cursor)
        found.update(re.findall(r"^(\S+)\n  1: (.*)", reply, re.MULTILINE))
        if not (more := re.search(r'cursor="(.*)"', reply)):
            return found
        cursor = {"cursor": more[1]}


def is_stale(call, name, line):
    reply = call("search_by_keyword", keyword="version", folder=name)
    return re.findall(r"  1: (.*)", reply) != [line] and "Incomplete" not in reply, "Incomplete" in reply


def rounds(tree, count):
    with RawServer(tree.folder) as call:
        call("reindex")
        times, outcomes = zip(*(timed(is_stale, call, *tree.change()) for _ in range(count)), strict=True)
    stale, incomplete = map(sum, zip(*outcomes, strict=True))
    print(
        f"{stale} stale answers in {count} write-then-search rounds "
        f"({incomplete} incomplete; median {median(times):.0f} ms)"
    )
    return stale


def kills(tree, count):
    """Each kill falls at a random moment between the start of the writing and its usual end."""
    lost = mid_run = 0
    for _ in range(count):
        for _ in range(60):
            tree.change()
        with subprocess.Popen(
            [*COMMAND, "reindex", tree.folder, *["--full"] * (tree.rng.random() < 0.2)], stdout=-3
        ) as process:
            until(lambda: process.poll() is not None or psutil.Process(process.pid).num_threads() > 5)
            time.sleep(tree.rng.uniform(0, 0.12))
            mid_run += process.poll() is None
            process.kill()
        with Workspace(tree.folder) as workspace:
            workspace.reindex()
            found = [(path, text) for path, _, text in grep(workspace, "ersion", limit=1000)]
        lost += len(set(found) ^ set(tree.versions.items())) + len(found) - len(set(found))
    print(f"{lost} files lost in {count} kills ({mid_run} of them before the command had ended)")
    return lost


def churn(tree, seconds, state):
    with ExitStack() as stack:
        servers = [stack.enter_context(RawServer(tree.folder)) for _ in range(3)]
        log = stack.enter_context((tree.folder / "growing.txt").open("a", buffering=1))
        started, stale, incomplete, asked = time.monotonic(), 0, 0, 0
        for fifth in range(1, 6):
            while time.monotonic() - started < seconds * fifth / 5:
                log.write(prose(tree.rng, 1)[0] + "\n")
                written = [tree.change() for _ in range(5)]
                outcome = is_stale(tree.rng.choice(servers), *written[-1])
                stale, incomplete, asked = stale + outcome[0], incomplete + outcome[1], asked + 1
            memory = ", ".join(f"{own_megabytes(psutil.Process(call.process.pid)):.0f}" for call in servers)
            print(
                f"  after {seconds * fifth // 5} s: memory {memory} MB, index {megabytes_in(state):.1f} MB", flush=True
            )
        equal = sum(served_versions(call) == tree.versions for call in servers)
    print(
        f"{equal} of 3 servers equal the disk after {seconds} s of churn "
        f"({stale} stale, {incomplete} incomplete of {asked})"
    )
    return stale + 3 - equal


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in (("--rounds", 1000), ("--kills", 100), ("--seconds", 300)):
        parser.add_argument(name, type=int, default=default)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as state:
        os.environ["DOCSEARCH_STATE_DIR"] = state
        tree = Tree(Path(folder), 1_000)
        faults = rounds(tree, given.rounds) + kills(tree, given.kills) + churn(tree, given.seconds, state)
    sys.exit(faults > 0)


if __name__ == "__main__":
    main()
