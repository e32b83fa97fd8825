"""Gives a query's matches in key order.

Ordering by a text field costs Tantivy some 70 µs a hit, and by a number next to nothing. So an entry whose key follows
all earlier ones, as in a first build, gets the next number. The others are strays, whose keys are fetched as text.
"""

import heapq
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

import tantivy
from tantivy import Order
from tantivy import Query as Native

from docsearch.index.embedded.schema import SCHEMA, noticing_damage
from docsearch.index.embedded.translate import every, term
from docsearch.index.entries import Entry, path_of_key

STRAY_TAG = "stray"
_WINDOW_PER_HIT = 200  # Entries to look through first. A common word fills a page within these, in any size of index.
_MOST_HITS = 30_000  # Tantivy refuses an aggregation of 65,000 buckets.
_MOST_LOADED = 64
_FEW_KEYS = 1_000
_BY_KEY = attrgetter("key")


class _Strays(NamedTuple):
    """The keys that follow one key. The next page goes on among them."""

    after: str
    keys: list[str]
    is_last: bool


class Scanner:
    def __init__(
        self,
        index: tantivy.Index,
        searcher: tantivy.Searcher,
        numbered: int,
        load: Callable[[tantivy.DocAddress], Entry],
    ) -> None:
        self._index = index
        self._searcher = searcher
        self._numbered = numbered
        self._load = load
        self._has_strays = searcher.doc_freq("tag", STRAY_TAG) > 0
        self._known_strays: dict[object, _Strays] = {}
        self._known_hits: dict[object, tuple[int, int, list[tuple[int, tantivy.DocAddress]]]] = {}

    def scan(self, name: object, query: Native, after: str | None, expected: int) -> Iterator[Entry]:
        """`name` is equal for equal queries, and lets a later page use what an earlier one found."""
        in_order = self._in_order(name, query, self._first_number(after) if after else 0, expected)
        if not self._has_strays:
            return in_order
        return heapq.merge(in_order, self._strays(name, query, after or "", expected), key=_BY_KEY)

    def _by_number(self, query: Native, limit: int, order: Order = Order.Asc) -> list[tuple[int, tantivy.DocAddress]]:
        with noticing_damage():
            return self._searcher.search(query, limit, False, "order", order=order).hits

    def _following(self, key: str) -> Native:
        return self._index.parse_query(f"key:{{{key} TO *}}")  # It is hexadecimal, so it is safe to parse.

    def _first_number(self, after: str) -> int:
        # Within one file, a range of keys is quick to check.
        file = every([term("tag", f"path:{path_of_key(after)}"), _numbers(0, self._numbered)])
        if hits := self._by_number(every([file, self._following(after)]), 1):
            return hits[0][0]
        if hits := self._by_number(file, 1, Order.Desc):
            # Its later blocks may have been replaced by strays, but no other file's entry lies between.
            return hits[0][0] + 1
        hits = self._by_number(every([self._following(after), _numbers(0, self._numbered)]), 1)
        return hits[0][0] if hits else self._numbered

    def _in_order(self, name: object, query: Native, start: int, expected: int) -> Iterator[Entry]:
        window, limit = _WINDOW_PER_HIT * max(expected, 20), max(2 * expected, 400)
        while start < self._numbered:
            first, end, hits = self._known_hits.get(name, (0, 0, []))
            if not first <= start < end:
                first, end = start, min(start + window, self._numbered)
                hits = self._by_number(every([_numbers(first, end), query]), limit)
                if len(hits) == limit:
                    end, limit = hits[-1][0] + 1, min(8 * limit, _MOST_HITS)
                else:
                    window *= 8
                self._known_hits = dict([*self._known_hits.items()][-3:]) | {name: (first, end, hits)}
            yield from (self._load(address) for number, address in hits if number >= start)
            start = end

    def _strays(self, name: object, query: Native, after: str, expected: int) -> Iterator[Entry]:
        keys = self._stray_keys(name, every([term("tag", STRAY_TAG), query]), after, expected)
        while some := list(islice(keys, min(expected, _MOST_LOADED))):
            with noticing_damage():
                hits = self._searcher.search(Native.term_set_query(SCHEMA, "key", some), len(some), False).hits
            yield from sorted((self._load(address) for _, address in hits), key=_BY_KEY)

    def _stray_keys(self, name: object, query: Native, after: str, expected: int) -> Iterator[str]:
        """By an aggregation, which gives a key several times faster than a search that is ordered by it."""
        known = self._known_strays.get(name)
        while True:
            if known and known.after <= after:
                yield from (rest := known.keys[bisect_right(known.keys, after) :])
                if known.is_last:
                    return
                after, expected = rest[-1] if rest else after, max(expected, 8 * len(known.keys))
            # A range of keys is slow for a common word, so while keys are few they are fetched from the start.
            is_near = known and known.after <= after <= known.keys[-1] and len(known.keys) < _FEW_KEYS
            start, size = known.after if known and is_near else after, min(expected, _MOST_HITS)
            terms = {"field": "key", "size": size, "segment_size": size, "order": {"_key": "asc"}}
            with noticing_damage():
                answer = self._searcher.aggregate(
                    every([query, self._following(start)]) if start else query, {"keys": {"terms": terms}}
                )
            keys = [bucket["key"] for bucket in answer["keys"]["buckets"]]
            known = _Strays(start, keys, len(keys) < size)
            self._known_strays = dict([*self._known_strays.items()][-3:]) | {name: known}


def _numbers(first: int, end: int) -> Native:
    return Native.range_query(SCHEMA, "order", tantivy.FieldType.Integer, first, max(first, end - 1))
