"""Asks the index for the files that may rank first, in tiers: the very text, then all the words, then any."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from docsearch.calls import Deadline
from docsearch.index import query as q
from docsearch.index.entries import Entry
from docsearch.index.protocol import Hit, Snapshot
from docsearch.search.plan import punctuation_of
from docsearch.search.scoring import Finder
from docsearch.search.terms import RANKED, Terms

_BLOCKS_PER_FILE = 3
_FIRST_FETCH = 160
_MOST_FETCH = 8_000
_MOST_LITERAL_CHECKS = 4_000
_TITLE_WEIGHT = 0.5
_FEW_BLOCKS = 3_000  # Up to this many matches, counting their files exactly takes a millisecond or two.


@dataclass
class Candidate:
    holds_all: bool
    hits: list[Hit] = field(default_factory=list)


class Candidates:
    def __init__(self, snapshot: Snapshot, terms: Terms, finder: Finder, within: q.Query, deadline: Deadline) -> None:
        self._snapshot = snapshot
        self._terms = terms
        self._finder = finder
        self._deadline = deadline
        self._selecting = [unit for unit in terms.units if unit.selects]
        self.found: dict[int, Candidate] = {}
        self.removed: dict[str, int] = {}
        """How many files each exclusion removed."""
        self.is_exhausted = False
        self.words = [word for word in terms.words if word.units and word.is_known]
        self.is_short = terms.is_short
        self._scored = q.AnyOf(tuple(self._scored_clauses()))
        self._allowed = self._constraints(within)

    def _scored_clauses(self) -> Iterator[q.Query]:
        for unit in self._selecting:
            yield q.Scored(unit.field, unit.terms, unit.rarity)
            yield q.Scored("title", unit.terms, unit.rarity * _TITLE_WEIGHT)
            if unit.is_prefix:
                yield q.Prefix(unit.terms[0])

    def _constraints(self, within: q.Query) -> q.Query:
        """`+word`, a phrase and `-word` hold for a whole file, whichever blocks the words lie in."""
        allowed = q.all_of(RANKED, within)
        required = [word.exactly() for word in self._terms.words if word.clause.role == "required"]
        if len(required) > 1:
            allowed = q.InFiles(self._files_with_all(required, allowed))
            allowed = q.all_of(RANKED, allowed, q.any_of(*required[:20]))
        elif required:
            allowed = q.all_of(allowed, required[0])
        if self._terms.excluded:
            matching = self._snapshot.files(q.all_of(allowed, self._scored))
            for word in self._terms.excluded:
                holding = self._snapshot.files(q.all_of(RANKED, within, word.exactly())) & matching
                self.removed[word.clause.typed] = len(holding)
                matching -= holding
            allowed = q.all_of(allowed, q.InFiles(frozenset(matching)))
        return allowed

    def _files_with_all(self, queries: list[q.Query], allowed: q.Query) -> frozenset[int]:
        files = self._snapshot.files(q.all_of(allowed, queries[0]))
        for query in queries[1:]:
            if files:
                files = self._snapshot.files(q.all_of(RANKED, q.InFiles(frozenset(files)), query))
        return frozenset(files)

    def gather(self, wanted: int) -> None:
        """The order of what is found does not depend on how much is wanted, so pages agree."""
        for tier, accept, holds_all in self._tiers():
            self._take(tier, accept, holds_all, wanted)
            if len(self.found) >= wanted or self._deadline.passed():
                return
        self.is_exhausted = True

    def _tiers(self) -> Iterator[tuple[q.Query, Callable[[Entry], bool] | None, bool]]:
        units = sorted({unit for word in self.words for unit in word.units}, key=lambda unit: (unit.blocks, unit.terms))
        each = [unit.held() for unit in units[:16]]
        if self.is_short and each:
            in_order = [word.exactly() for word in self.words if word.clause.literal]
            marks = [pair for literal in self._finder.literals for pair in punctuation_of(literal)]
            if in_order:
                yield q.all_of(*in_order, *marks, *each), self._holds_literals, True
            if len(each) > 1 or len(self._selecting) > 1:
                yield q.all_of(*each), None, True
            if len(each) > 1 and (
                files := self._files_with_all(each, q.all_of(RANKED, self._allowed)) - self.found.keys()
            ):
                yield q.InFiles(frozenset(files)), None, True
        yield q.EVERYTHING, None, False

    def _holds_literals(self, entry: Entry) -> bool:
        wanted = {word.clause.literal for word in self.words} - {None}
        return entry.block is not None and self._finder.literals_in(entry.block.text) >= wanted

    def _take(self, tier: q.Query, accept: Callable[[Entry], bool] | None, holds_all: bool, wanted: int) -> None:
        fetch = _MOST_LITERAL_CHECKS if accept else _FIRST_FETCH
        while len(self.found) < wanted and not self._deadline.passed():
            seen = (q.InFiles(frozenset(self.found)),) if self.found else ()
            hits = self._snapshot.best(q.all_of(self._scored, tier, self._allowed, without=seen), fetch)
            for hit in self._accepted(hits, accept, wanted) if accept else hits:
                candidate = self.found.setdefault(hit.file, Candidate(holds_all))
                if len(candidate.hits) < _BLOCKS_PER_FILE:
                    candidate.hits.append(hit)
            if accept or len(hits) < fetch:
                return
            fetch = min(4 * fetch, _MOST_FETCH)

    def _accepted(self, hits: list[Hit], accept: Callable[[Entry], bool], wanted: int) -> Iterator[Hit]:
        for start in range(0, len(hits), 32):
            if len(self.found) < wanted:
                some = [hit for hit in hits[start : start + 32] if hit.file not in self.found]
                yield from (hit for hit, entry in zip(some, self._snapshot.load(some), strict=False) if accept(entry))

    def total(self) -> tuple[int, bool]:
        """How many files match, and whether that is exact."""
        if self.is_exhausted:
            return len(self.found), True
        if sum(unit.blocks for unit in self._selecting) <= _FEW_BLOCKS:
            return len(self._snapshot.files(q.all_of(self._scored, self._allowed))), True
        return len(self.found), False
