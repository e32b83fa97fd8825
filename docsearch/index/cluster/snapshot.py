"""Answers from the cluster. There is one for each call, which remembers whether a shard failed it."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, Literal

from docsearch.errors import BadInputError
from docsearch.index import query as q
from docsearch.index.cluster.client import Client, RefusedError
from docsearch.index.cluster.translate import native
from docsearch.index.entries import Entry, unpack
from docsearch.index.protocol import Group, Grouping, Hit

MARK_TAG = "mark"
_WINDOW = 10_000  # The most that one search returns.
_MOST_BLOCKS = 512
_MOST_FILTERS = 500
_REWRITTEN_TERM = re.compile(r"words:([^\s()*]++)(?!\*)")  # A prefix that no word has stays as `words:prefix*`.


class ClusterSnapshot:
    def __init__(self, client: Client, index: str, generation: str) -> None:
        self._client = client
        self._generation = generation
        self._index = index
        self.failure: str | None = None
        self._marks: dict[str, Any] | None = None

    @cached_property
    def version(self) -> str:
        stats = self._client.ask("GET", f"/{self._index}/_stats/indexing")["_all"]["primaries"].get("indexing", {})
        return f"{self._generation}.{stats.get('index_total')}.{stats.get('delete_total')}"

    def _search(self, query: dict[str, Any], size: int, **more: Any) -> Any:
        body = {"query": query, "size": size, "track_total_hits": False, "timeout": "9s", **more}
        try:
            answer = self._client.ask("POST", f"/{self._index}/_search", body, request_cache="false")
        except RefusedError as error:
            if error.status in (400, 500) and any(
                word in str(error) for word in ("clauses", "regex", "too_complex", "eterminiz")
            ):
                raise BadInputError("The query or pattern is too complex for OpenSearch. Use a shorter one.") from None
            raise
        shards = answer["_shards"]
        if shards["successful"] < shards["total"]:
            self.failure = (
                f"{shards['total'] - shards['successful']} of {shards['total']} shards of the index did not answer"
            )
        elif answer["timed_out"]:
            self.failure = "part of the index did not answer in time"
        return answer

    def _pages(
        self, query: q.Query, sort: list[Any], after: list[Any] | None, size: int, most: int, **more: Any
    ) -> Iterator[Any]:
        """Every hit, past the result window too."""
        while True:
            resume = {"search_after": after} if after else {}
            hits = self._search(native(query), size, sort=sort, **resume, **more)["hits"]["hits"]
            yield from hits
            if len(hits) < size:
                return
            after, size = hits[-1]["sort"], min(4 * size, most)

    def count(self, query: q.Query) -> int:
        return int(self._search(native(query), 0, track_total_hits=True)["hits"]["total"]["value"])

    def scan(self, query: q.Query, after: str | None, expected: int) -> Iterator[Entry]:
        hits = self._pages(query, ["key"], [after] if after else None, min(expected, _MOST_BLOCKS), _MOST_BLOCKS)
        return (unpack(hit["_source"]["body"]) for hit in hits)

    def largest(self, query: q.Query, by: Literal["modified", "size"], offset: int, limit: int) -> list[Entry]:
        hits = self._pages(query, [{by: "desc"}, "key"], None, min(offset + limit, _WINDOW), _WINDOW, _source=False)
        return self._load([hit["_id"] for hit in islice(hits, offset, offset + limit)])

    def best(self, query: q.Query, limit: int) -> list[Hit]:
        answer = self._search(native(query), min(limit, _WINDOW), _source=False, docvalue_fields=["file"])
        return [Hit(hit["_score"], hit["fields"]["file"][0], hit["_id"]) for hit in answer["hits"]["hits"]]

    def load(self, hits: Sequence[Hit]) -> list[Entry]:
        return self._load([hit.address for hit in hits], keep_places=True)

    def _load(self, ids: list[str], *, keep_places: bool = False) -> list[Entry]:
        hits = self._search({"ids": {"values": ids}}, len(ids))["hits"]["hits"] if ids else []
        found = {hit["_id"]: unpack(hit["_source"]["body"]) for hit in hits}
        return [found.get(key) or Entry("") for key in ids if keep_places or key in found]  # It may just have gone.

    def files(self, query: q.Query) -> set[int]:
        return set(self._buckets(query, "file", None))

    def stamps(self, query: q.Query) -> dict[int, int]:
        return {file: group.total for file, group in self._buckets(query, "file", "stamp").items()}

    def groups(self, query: q.Query, by: Grouping, summing: Literal["size", "stamp"] | None) -> dict[str, Group]:
        return self._buckets(query, by, summing)

    def _buckets(self, query: q.Query, by: str, summing: str | None) -> dict[Any, Group]:
        composite: dict[str, Any] = {"size": _WINDOW, "sources": [{"by": {"terms": {"field": by}}}]}
        sums = {"aggs": {"total": {"sum": {"field": summing}}}} if summing else {}
        groups = {}
        while True:
            answer = self._search(native(query), 0, aggs={"groups": {"composite": composite, **sums}})
            buckets = answer.get("aggregations", {}).get("groups", {}).get("buckets", [])
            for bucket in buckets:
                groups[bucket["key"]["by"]] = Group(
                    bucket["doc_count"], int(bucket["total"]["value"]) if summing else 0
                )
            if len(buckets) < _WINDOW:
                return groups
            composite["after"] = buckets[-1]["key"]

    def words_starting(self, prefix: str) -> list[str]:
        # OpenSearch lists a text field's terms only by showing how it would rewrite a query.
        query = {"query": {"prefix": {"words": {"value": prefix, "rewrite": "top_terms_boost_1000"}}}}
        answer = self._client.ask("POST", f"/{self._index}/_validate/query", query, rewrite="true", all_shards="true")
        rewritten = " ".join(shard.get("explanation", "") for shard in answer.get("explanations", ()))
        return sorted(set(_REWRITTEN_TERM.findall(rewritten)))[:1000]

    def frequencies(self, field: q.Field, terms: Sequence[str]) -> list[int]:
        counts: list[int] = []
        for start in range(0, len(terms), _MOST_FILTERS):
            some = list(terms[start : start + _MOST_FILTERS])
            each = {"each": {"filters": {"filters": [{"term": {field: term}} for term in some]}}}
            answer = self._search({"terms": {field: some}}, 0, aggs=each)
            buckets = answer.get("aggregations", {}).get("each", {}).get("buckets") or [{"doc_count": 0}] * len(some)
            counts += [bucket["doc_count"] for bucket in buckets]
        return counts

    def marks(self) -> dict[str, Any]:
        if self._marks is None:
            hits = self._search(native(q.tag(MARK_TAG)), _WINDOW)["hits"]["hits"]
            self._marks = dict(json.loads(hit["_source"]["body"]) for hit in hits)
        return self._marks
