"""Answers from one commit of the embedded index."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, Literal

import tantivy

from docsearch.index import query as q
from docsearch.index.embedded.ordered import Scanner
from docsearch.index.embedded.schema import noticing_damage
from docsearch.index.embedded.translate import Translator
from docsearch.index.embedded.vocabulary import Seal, Vocabulary
from docsearch.index.entries import Entry, unpack
from docsearch.index.protocol import Group, Grouping, Hit

MARK_TAG = "mark"
_MOST_GROUPS = 30_000  # Tantivy refuses an aggregation of 65,000 buckets.
_WORTH_COUNTING = 500


class EmbeddedSnapshot:
    failure: str | None = None

    def __init__(
        self, index: tantivy.Index, meta: dict[str, Any], seal: Seal, vocabulary: Vocabulary | None, version: str
    ) -> None:
        self.version = version
        self._searcher = searcher = index.searcher()
        self._scanner = Scanner(index, searcher, seal.numbered, lambda address: unpack(_body(searcher, address)))
        stored = sum(segment["max_doc"] for segment in meta["segments"])
        self._has_deletions = stored != self._searcher.num_docs
        # Paging and counting ask the same query again, and expanding a fragment takes milliseconds.
        self._native = lru_cache(maxsize=16)(Translator(self._searcher, vocabulary, stored))
        self._counts: dict[q.Query, int] = {}
        self._marks: dict[str, Any] | None = None

    def _search(self, query: tantivy.Query, limit: int, *, count: bool = False, **order: Any) -> Any:
        with noticing_damage():  # A limit of zero panics, and a huge one aborts the process.
            return self._searcher.search(query, max(1, min(limit, self._searcher.num_docs)), count, **order)

    def _all(self, query: q.Query) -> list[tantivy.DocAddress]:
        found = self._search(self._native(query), 256, count=True)
        if found.count > len(found.hits):
            found = self._search(self._native(query), found.count)
        return [address for _, address in found.hits]

    def _values(self, field: str, addresses: list[tantivy.DocAddress]) -> list[Any]:
        with noticing_damage():
            return self._searcher.fast_field_values(field, addresses)

    def count(self, query: q.Query) -> int:
        if (total := self._counts.get(query)) is None:
            total = self._search(self._native(query), 1, count=True).count
            if isinstance(query, q.Term) and query.field == "tag" and ":" not in query.text:  # Each call asks these.
                self._counts[query] = total
        return int(total)

    def scan(self, query: q.Query, after: str | None, expected: int) -> Iterator[Entry]:
        return self._scanner.scan(query, self._native(query), after, expected)

    def largest(self, query: q.Query, by: Literal["modified", "size"], offset: int, limit: int) -> list[Entry]:
        hits = self._search(self._native(query), offset + limit, order_by_field=by).hits[offset:]
        return [unpack(_body(self._searcher, address)) for _, address in hits]

    def best(self, query: q.Query, limit: int) -> list[Hit]:
        hits = self._search(self._native(query), limit).hits
        files = self._values("file", [address for _, address in hits])
        return [Hit(score, file, address) for (score, address), file in zip(hits, files, strict=True)]

    def load(self, hits: Sequence[Hit]) -> list[Entry]:
        return [unpack(_body(self._searcher, hit.address)) for hit in hits]

    def files(self, query: q.Query) -> set[int]:
        return set(self._values("file", self._all(query)))

    def stamps(self, query: q.Query) -> dict[int, int]:
        addresses = self._all(query)
        return dict(zip(self._values("file", addresses), self._values("stamp", addresses), strict=True))

    def groups(self, query: q.Query, by: Grouping, summing: Literal["size", "stamp"] | None) -> dict[str, Group]:
        sums = {"aggs": {"total": {"sum": {"field": summing}}}} if summing else {}

        def ask(aggregation: dict[str, Any]) -> Any:
            with noticing_damage():
                return self._searcher.aggregate(self._native(query), {"groups": aggregation | sums})["groups"]

        def group(bucket: dict[str, Any]) -> Group:
            return Group(bucket["doc_count"], int(bucket["total"]["value"] or 0) if summing else 0)

        answer = ask({"terms": {"field": by, "size": _MOST_GROUPS, "segment_size": _MOST_GROUPS}})
        if not answer["sum_other_doc_count"]:
            return {bucket["key"]: group(bucket) for bucket in answer["buckets"]}
        groups: dict[str, Group] = {}
        composite: dict[str, Any] = {"size": _MOST_GROUPS, "sources": [{"name": {"terms": {"field": by}}}]}
        while (answer := ask({"composite": composite}))["buckets"]:
            groups.update((bucket["key"]["name"], group(bucket)) for bucket in answer["buckets"])
            composite["after"] = answer["after_key"]
        return groups

    def words_starting(self, prefix: str) -> list[str]:
        with noticing_damage():
            return [word for word, _ in self._searcher.terms_with_prefix("words", prefix, limit=1000)]

    def frequencies(self, field: q.Field, terms: Sequence[str]) -> list[int]:
        with noticing_damage():
            stored = [self._searcher.doc_freq(field, text) for text in terms]
        # Deleted blocks count until their segment is merged.
        return [
            self.count(q.Term(field, text)) if self._has_deletions and 0 < frequency < _WORTH_COUNTING else frequency
            for text, frequency in zip(terms, stored, strict=True)
        ]

    def marks(self) -> dict[str, Any]:
        if self._marks is None:
            self._marks = dict(json.loads(_body(self._searcher, address)) for address in self._all(q.tag(MARK_TAG)))
        return self._marks


def _body(searcher: tantivy.Searcher, address: tantivy.DocAddress) -> str:
    with noticing_damage():
        body: bytes = searcher.doc(address)["body"][0]
        return body.decode()
