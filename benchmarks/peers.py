"""The other ways to search a folder. Each gives all matches, ignoring case."""

import os
import re
import shutil
import sqlite3
import subprocess
from pathlib import Path

from benchmarks.measure import files_in

PROGRAMS = {"ripgrep": "rg", "csearch": "csearch", "find": "find"}
NAMES = (*PROGRAMS, "fts5", "scan")


def available(wanted):
    missing = [name for name in wanted if name in PROGRAMS and not shutil.which(PROGRAMS[name])]
    for name in missing:
        print(f"Skipping {name}: {PROGRAMS[name]} is not installed.")
    return set(wanted) - set(missing)


def _output(*command, **options):
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, **options).stdout


def ripgrep(folder, keyword):
    return _output("rg", "-uu", "-i", "-F", "-n", "--null", "--", keyword, cwd=folder)


def ripgrep_lines(output):
    return sorted(
        (os.fsdecode(path), int(number)) for path, number in re.findall(rb"^(.*)\0(\d+):", output, re.MULTILINE)
    )


def csearch_build(folder, work):
    _output("cindex", "-reset", folder, env=os.environ | {"CSEARCHINDEX": str(work / "csearch")})


def csearch(work, keyword):
    pattern = re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", keyword)
    return _output("csearch", "-i", "-n", "--", pattern, env=os.environ | {"CSEARCHINDEX": str(work / "csearch")})


def find(folder):
    return _output("find", folder, "-type", "f", "-printf", "%s %p\n")


def fts5_build(folder, work):
    database = sqlite3.connect(work / "fts5.db")
    database.execute("create virtual table docs using fts5(path unindexed, body)")
    rows = ((ascii(path), Path(path).read_text("utf-8", "replace")) for path in files_in(folder))
    database.executemany("insert into docs values (?, ?)", rows)
    database.commit()
    return database


def fts5(database, question):
    words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
    query = "select path, snippet(docs, 1, '', '', '…', 30) from docs where docs match ? order by rank limit 10"
    return database.execute(query, (words,)).fetchall()


def scan(folder, keyword):
    needle = keyword.lower()
    texts = (Path(path).read_text("utf-8", "replace").lower() for path in files_in(folder))
    return sum(needle in line for text in texts if needle in text for line in text.split("\n"))
