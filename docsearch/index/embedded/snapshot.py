"""Answers from one commit of the embedded index."""

import json
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from operator import attrgetter
from typing import Any, Literal, NamedTuple

import tantivy

from docsearch.index import query as q
from docsearch.index.embedded.schema import SCHEMA, noticing_damage
from docsearch.index.embedded.translate import Translator, every
from docsearch.index.embedded.vocabulary import Vocabulary
from docsearch.index.entries import Entry, unpack
from docsearch.index.protocol import Group, Grouping, Hit

MARK_TAG = "mark"
_MOST_GROUPS = 30_000  # Tantivy refuses an aggregation of 65,000 buckets.
_MOST_LOADED = 64
_FEW_KEYS = 1_000
_WORTH_COUNTING = 500


class _Run(NamedTuple):
    """The keys of a query's matches that follow one key. The next page goes on among them."""

    after: str
    keys: list[str]
    is_last: bool


class EmbeddedSnapshot:
    failure: str | None = None

    def __init__(self, index: tantivy.Index, meta: dict[str, Any], vocabulary: Vocabulary | None, version: str) -> None:
        self.version = version
        self._index = index
        self._searcher = index.searcher()
        stored = sum(segment["max_doc"] for segment in meta["segments"])
        self._has_deletions = stored != self._searcher.num_docs
        # Paging and counting ask the same query again, and expanding a fragment takes milliseconds.
        self._native = lru_cache(maxsize=16)(Translator(self._searcher, vocabulary, stored))
        self._counts: dict[q.Query, int] = {}
        self._runs: dict[q.Query, _Run] = {}
        self._marks: dict[str, Any] | None = None

    def _search(self, query: tantivy.Query, limit: int, *, count: bool = False, **order: Any) -> Any:
        with noticing_damage():  # A limit of zero panics, and a huge one aborts the process.
            return self._searcher.search(query, max(1, min(limit, self._searcher.num_docs)), count, **order)

    def _body(self, address: tantivy.DocAddress) -> str:
        with noticing_damage():
            body: bytes = self._searcher.doc(address)["body"][0]
            return body.decode()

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
        keys, batch = self._keys(query, after or "", expected), min(expected, _MOST_LOADED)
        while some := list(islice(keys, batch)):
            hits = self._search(tantivy.Query.term_set_query(SCHEMA, "key", some), len(some)).hits
            yield from sorted((unpack(self._body(address)) for _, address in hits), key=attrgetter("key"))

    def _keys(self, query: q.Query, after: str, expected: int) -> Iterator[str]:
        """By an aggregation, which gives a key fifteen times faster than a search that is ordered by it."""
        run = self._runs.get(query)
        while True:
            if run and run.after <= after:
                yield from (rest := run.keys[bisect_right(run.keys, after) :])
                if run.is_last:
                    return
                after, expected = rest[-1] if rest else after, max(expected, 8 * len(run.keys))
            # A range on the key is slow for a common word, so while keys are few they are fetched from the start.
            start = run.after if run and run.after <= after <= run.keys[-1] and len(run.keys) < _FEW_KEYS else after
            native, size = self._native(query), min(expected, _MOST_GROUPS)
            if start:
                native = every([native, self._index.parse_query(f"key:{{{start} TO *}}")])
            terms = {"field": "key", "size": size, "segment_size": size, "order": {"_key": "asc"}}
            with noticing_damage():
                buckets = self._searcher.aggregate(native, {"keys": {"terms": terms}})["keys"]["buckets"]
            run = _Run(start, [bucket["key"] for bucket in buckets], len(buckets) < size)
            self._runs = dict([*self._runs.items()][-3:]) | {query: run}

    def largest(self, query: q.Query, by: Literal["modified", "size"], offset: int, limit: int) -> list[Entry]:
        hits = self._search(self._native(query), offset + limit, order_by_field=by).hits[offset:]
        return [unpack(self._body(address)) for _, address in hits]

    def best(self, query: q.Query, limit: int) -> list[Hit]:
        hits = self._search(self._native(query), limit).hits
        files = self._values("file", [address for _, address in hits])
        return [Hit(score, file, address) for (score, address), file in zip(hits, files, strict=True)]

    def load(self, hits: Sequence[Hit]) -> list[Entry]:
        return [unpack(self._body(hit.address)) for hit in hits]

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
            self._marks = dict(json.loads(self._body(address)) for address in self._all(q.tag(MARK_TAG)))
        return self._marks
