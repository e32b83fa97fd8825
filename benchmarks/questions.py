"""Questions about long files: thirty on the Linux documentation, and one on the Chinese manual pages.

The questions in questions.tsv and their files are model-labelled, and were written before any result was seen.

    python -m benchmarks.questions [--show] [--work DIR]
"""

import argparse
import csv
import re
import tempfile
from pathlib import Path

from benchmarks import corpora
from tests.helpers import serve


def rank_of(call, question, is_right, show):
    reply = call("search_documents", query=question)
    paths = re.findall(r"^\d+\. (.*)", reply, re.MULTILINE)
    rank = next((number for number, path in enumerate(paths, 1) if is_right(path)), None)
    print(f"{rank or '-'}\t{len(reply)} characters\t{question}" + (f"\n{reply}\n" if show else ""))
    return rank or len(paths) + 99


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir(), "docsearch-corpora"))
    parser.add_argument("--show", action="store_true", help="print the replies")
    given = parser.parse_args()
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    with tempfile.TemporaryDirectory() as state:
        with serve(corpora.prepare("linux", given.work).folder / "Documentation", "--state-dir", state) as call:
            call("reindex")
            ranks = [rank_of(call, row["question"], row["file"].__eq__, given.show) for row in rows]
        print(f"First: {ranks.count(1)} of {len(ranks)}. In the first three: {sum(rank <= 3 for rank in ranks)}.")
        with serve(corpora.prepare("chinese", given.work).folder, "--state-dir", state) as call:
            call("reindex")
            rank_of(call, "如何修改文件的权限", lambda path: "/chmod." in path, given.show)


if __name__ == "__main__":
    main()
