"""Indexes 1,000 PDFs beside a bare pypdfium2 loop, and checks a folder of documents against its expected phrases.

    python -m benchmarks.documents [FOLDER]

FOLDER holds documents and expected.tsv, with the columns file, phrase and location. Its PDFs are timed too.
"""

import csv
import random
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from benchmarks.corpora import prose
from benchmarks.measure import measured_command, timed
from tests import samples
from tests.helpers import serve

BARE_LOOP = """
import pathlib, sys, pypdfium2
for path in pathlib.Path(sys.argv[1]).iterdir():
    with pypdfium2.PdfDocument(path) as pdf:
        [page.get_textpage().get_text_range() for page in pdf]
"""


def race(name, pdfs):
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as state:
        for number, data in enumerate(islice(pdfs, 1_000)):
            Path(folder, f"{number}.pdf").write_bytes(data)
        bare = timed(subprocess.run, [sys.executable, "-c", BARE_LOOP, folder], check=True)[0] / 1000
        seconds, megabytes = measured_command("reindex", folder, "--state-dir", state)
    print(f"1000 PDFs, {name}: docsearch {seconds:.1f} s in {megabytes:.0f} MB; the bare loop {bare:.1f} s", flush=True)


def check(folder):
    with (folder / "expected.tsv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    with tempfile.TemporaryDirectory() as state, serve(folder, "--state-dir", state) as call:
        call("reindex")
        missed = []
        for row in rows:
            reply = call("search_documents", query=f'"{row["phrase"]}"', limit=20)
            if f". {row['file']}\n" + (f"  § {row['location']} (" if row["location"] else "") not in reply:
                missed.append(row)
    print(f"{len(rows) - len(missed)} of {len(rows)} phrases find their file and place.", *missed, sep="\n")


def main():
    rng = random.Random(0)
    race("generated, of 10 pages", iter(lambda: samples.pdf(*(prose(rng, 50) for _ in range(10))), None))
    for folder in map(Path, sys.argv[1:]):
        race("copies of the folder's", cycle([path.read_bytes() for path in sorted(folder.glob("*.pdf"))]))
        check(folder)


if __name__ == "__main__":
    main()
