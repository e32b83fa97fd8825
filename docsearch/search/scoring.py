"""Scores the best files from their stored text, so that every back end ranks them alike.

BM25 over the best block, plus a share of each word's rarity where it names the file or stands near another word.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, count, pairwise

from docsearch.index.entries import Block
from docsearch.search.terms import Terms
from docsearch.text import tokens
from docsearch.text.fold import fold, is_word_char, normal

K1, B = 1.2, 0.75  # BM25's usual constants.
TITLE_WEIGHTS = (1.5, 1 / 3)
"""For the file's name, which its text does not repeat; and for its folders, its title or a heading."""
PROXIMITY = 1 / 3
_NEAR_WORDS = 20  # Closeness falls with the square of the distance, so words further apart add next to nothing.
ELSEWHERE = 0.5
"""The share of its score that a word earns in another block than the file's best."""


class Finder:
    """Finds the query's units in a text, as pairs of a token's position and a unit's number."""

    def __init__(self, terms: Terms) -> None:
        self.units = terms.units
        self.literals = list(dict.fromkeys(word.clause.literal for word in terms.words if word.clause.literal))
        self._by_token: dict[str, list[int]] = {}
        self._by_pair: dict[str, dict[str, int]] = {}
        self._prefixes = {unit.terms[0]: number for number, unit in enumerate(self.units) if unit.is_prefix}
        for number, unit in enumerate(self.units):
            if unit.field == "pairs":
                first, second = unit.terms[0][0], unit.terms[0][1]
                self._by_pair.setdefault(first, {})[second] = number
                self._by_token.setdefault(first, [])
            elif not unit.is_prefix:
                for term in unit.terms:
                    self._by_token.setdefault(term, []).append(number)
        self._may_be_part = any(map(str.isascii, self._by_token))
        self.selecting = [unit.selects for unit in self.units]

    def table_for(self, text: str, found: Iterable[str]) -> dict[str, list[int]]:
        """The units of each token, for this text's own identifiers and words with a prefix too."""
        table = dict(self._by_token)
        distinct = set(found) if self._prefixes else ()
        for prefix, number in self._prefixes.items():
            table |= {token: [*table.get(token, ()), number] for token in distinct if token.startswith(prefix)}
        for word, parts in tokens.identifiers(text).items() if text and self._may_be_part else ():
            if inner := [number for part in parts.split() for number in self._by_token.get(part, ())]:
                table[word] = list(dict.fromkeys([*table.get(word, ()), *inner]))
        return table

    def find(self, found: Sequence[str], table: dict[str, list[int]]) -> list[tuple[int, int]]:
        hits, by_pair, last = [], self._by_pair, len(found) - 1
        for position in compress(count(), map(table.__contains__, found)):
            token = found[position]
            for number in table[token]:
                hits.append((position, number))
            if token in by_pair and position < last and found[position + 1] in by_pair[token]:
                hits.append((position, by_pair[token][found[position + 1]]))
        return hits

    def literals_in(self, text: str) -> set[str]:
        prepared = normal(text) if self.literals else ""
        return {literal for literal in self.literals if _stands_in(literal, prepared)}


def _stands_in(literal: str, text: str) -> bool:
    """`3.12.7` does not stand in `13.12.70`."""
    at = text.find(literal)
    while at >= 0:
        end = at + len(literal)
        joins_before = at > 0 and is_word_char(text[at - 1]) and is_word_char(literal[0])
        if not joins_before and not (end < len(text) and is_word_char(text[end]) and is_word_char(literal[-1])):
            return True
        at = text.find(literal, at + 1)
    return False


@dataclass
class Evidence:
    block: Block
    folded: str
    table: dict[str, list[int]]
    hits: list[tuple[int, int]]
    length: int
    in_text: Counter[int]
    in_title: dict[int, float]
    nearness: dict[int, float]
    literals: set[str]
    score: float = 0.0


def examine(block: Block, finder: Finder) -> Evidence:
    text = tokens.both_ways(block.text) if block.view == "document" else block.text
    folded = tokens.words(fold(text))
    found = folded.split()
    table = finder.table_for(text, found)
    hits = finder.find(found, table)
    nearness: dict[int, float] = {}
    telling = hits if all(finder.selecting) else [hit for hit in hits if finder.selecting[hit[1]]]
    for (before, first), (after, second) in pairwise(telling):
        if first != second and after - before <= _NEAR_WORDS:
            closeness = (after - before or 1) ** -2
            nearness[first] = nearness.get(first, 0) + closeness
            nearness[second] = nearness.get(second, 0) + closeness
    in_title: dict[int, float] = {}
    title_table = finder.table_for("", block.title.split())
    for line, weight in zip(block.title.split("\n", 1), TITLE_WEIGHTS, strict=False):
        for _, number in finder.find(line.split(), title_table):
            in_title.setdefault(number, weight)
    in_text = Counter([number for _, number in hits])
    return Evidence(block, folded, table, hits, len(found), in_text, in_title, nearness, finder.literals_in(text))


def score_file(blocks: list[Evidence], finder: Finder, usual_length: float) -> float:
    """Scores the blocks too, and sorts them."""
    by_unit = [_unit_scores(evidence, finder, usual_length) for evidence in blocks]
    for evidence, scores in zip(blocks, by_unit, strict=True):
        evidence.score = sum(scores.values())
    best = max(by_unit, key=lambda scores: sum(scores.values()))
    missing = {number for scores in by_unit for number in scores} - best.keys()
    blocks.sort(key=lambda evidence: (-len(evidence.literals), -evidence.score, evidence.block.number))
    return sum(best.values()) + ELSEWHERE * sum(max(scores.get(n, 0) for scores in by_unit) for n in missing)


def _unit_scores(evidence: Evidence, finder: Finder, usual_length: float) -> dict[int, float]:
    stretch = 1 - B + B * evidence.length / usual_length
    scores = {}
    for number in evidence.in_text.keys() | evidence.in_title.keys():
        frequency = evidence.in_text[number] / stretch
        nearness = evidence.nearness.get(number, 0) / stretch
        share = _saturated(frequency) + PROXIMITY * _saturated(nearness) + evidence.in_title.get(number, 0)
        scores[number] = finder.units[number].rarity * share
    return scores


def _saturated(frequency: float) -> float:
    return frequency * (K1 + 1) / (frequency + K1)
