"""nDCG@10 of `search_documents` beside bm25s, on sets in BEIR layout (corpus, queries, qrels; gzipped or not).

python -m benchmarks.relevance SET_FOLDER...
"""

import gzip
import json
import math
import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

import bm25s
import Stemmer

from docsearch import Workspace


def lines(folder, *names):
    path = next(path for name in names for path in (folder / name, folder / f"{name}.gz") if path.exists())
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return [line for line in file if line.strip()]


def ndcg(ranking, gains):
    def discounted(values):
        return sum(gain / math.log2(rank + 2) for rank, gain in enumerate(values[:10]))

    return discounted([gains.get(document, 0) for document in ranking]) / discounted(
        sorted(gains.values(), reverse=True)
    )


def by_docsearch(documents, queries):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "set")
        folder.mkdir()
        for number, document in enumerate(documents):
            title = f"# {document['title']}\n\n" if document.get("title") else ""
            # A name that no query holds, so that it cannot help or harm.
            (folder / f"d{number}.md").write_text(f"{title}{document['text']}\n", "utf-8")
        with Workspace(folder, state_dir=Path(scratch, "state")) as workspace:
            workspace.reindex()
            results = [workspace.search_documents(query[:2000], limit=10) for query in queries]
    return [[int(file.path[1:-3]) for file in result.files] for result in results]


def by_bm25s(documents, queries):
    """With stemming and stop words, and Chinese as pairs of characters."""

    def tokenize(texts):
        def pairs(run):
            return f" {' '.join(run[0][at : at + 2] for at in range(len(run[0])))} "

        spaced = [re.sub(r"[\u3400-\u9fff]+", pairs, text) for text in texts]
        return bm25s.tokenize(
            spaced, stopwords="en", stemmer=Stemmer.Stemmer("english"), return_ids=False, show_progress=False
        )

    model = bm25s.BM25()
    model.index(
        tokenize(f"{document.get('title', '')} {document['text']}" for document in documents), show_progress=False
    )
    return model.retrieve(tokenize(queries), k=10, show_progress=False)[0].tolist()


def main():
    for folder in map(Path, sys.argv[1:] or sys.exit(__doc__)):
        documents = list(map(json.loads, lines(folder, "corpus.jsonl")))
        gains = defaultdict(dict)
        for query, document, gain in (
            row.rstrip().split("\t") for row in lines(folder, "qrels.tsv", "qrels/test.tsv")[1:]
        ):
            if int(gain) > 0:
                gains[query][document] = int(gain)
        queries = [query for query in map(json.loads, lines(folder, "queries.jsonl")) if query["_id"] in gains]
        for name, system in (("docsearch", by_docsearch), ("bm25s", by_bm25s)):
            rankings = zip(queries, system(documents, [query["text"] for query in queries]), strict=True)
            score = mean(
                ndcg([documents[n]["_id"] for n in ranking], gains[query["_id"]]) for query, ranking in rankings
            )
            print(f"{folder.name}\t{name}\tnDCG@10 {score:.3f}", flush=True)


if __name__ == "__main__":
    main()
