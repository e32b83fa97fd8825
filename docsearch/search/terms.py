"""What a query's words stand for in this index: their variants, their rarity, and corrections of their spelling."""

import difflib
import math
import string
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import Stemmer

from docsearch.index import query as q
from docsearch.index.protocol import Snapshot
from docsearch.search.syntax import Clause
from docsearch.text.fold import is_cjk
from docsearch.text.tokens import identifiers

RANKED = q.tag("ranked")
STOP_WORDS = frozenset(
    "a about an and any are as at be been by can could did do does for from had has have how i if in into is "
    "it its me my of on or s should so t than that the their there these they this those to was we were what "
    "when where which who whom why will with would you your".split()
)
SHORT_QUERY_WORDS = 3
_MOST_UNITS = 80  # The rarest. Others would add time and next to nothing to a score.
_MOST_TOKENS = 200
_MOST_VARIANTS = 5
_MOST_CORRECTIONS = 3
_CJK_WEIGHT = 0.5  # Each character counts both alone and in pairs, and would drown a Latin word beside it.


@dataclass(frozen=True)
class Unit:
    """One thing that a score counts: a word with its variants, a prefix, a CJK character or a pair of them."""

    terms: tuple[str, ...]
    blocks: int
    rarity: float
    field: q.Field = "words"
    is_prefix: bool = False
    selects: bool = True
    """Whether holding only this makes a file match."""

    def held(self) -> q.Query:
        in_title = [q.Term("title", term) for term in self.terms]
        if self.is_prefix:
            return q.any_of(q.Prefix(self.terms[0]), *in_title)
        return q.any_of(*(q.Term(self.field, term) for term in self.terms), *in_title)


@dataclass
class Word:
    clause: Clause
    units: list[Unit]
    """Those that a file must hold to hold the word."""
    is_known: bool

    def exactly(self) -> q.Query:
        """Its tokens side by side, or a lone word in any variant."""
        tokens = self.clause.tokens
        if self.clause.is_prefix and not is_cjk(tokens[-1]):
            return q.all_of(*(q.Term("words", token) for token in tokens[:-1]), q.Prefix(tokens[-1]))
        if len(tokens) > 1 and not (len(tokens) == 2 and all(map(is_cjk, tokens)) and self.units):
            return q.Phrase(tokens)
        if self.units and not (self.clause.is_phrase and len(tokens) == 1):
            return self.units[0].held()
        return q.any_of(q.Term("words", tokens[0]), q.Term("title", tokens[0]))


@dataclass
class Terms:
    is_short: bool
    """Then each word is meant, and holding all of them decides."""
    words: list[Word] = field(default_factory=list)
    excluded: list[Word] = field(default_factory=list)
    units: list[Unit] = field(default_factory=list)
    corrections: dict[str, str] = field(default_factory=dict)
    is_cut: bool = False
    """Some words of a very long query go unused."""


def resolve(snapshot: Snapshot, clauses: list[Clause]) -> Terms:
    positive = [clause for clause in clauses if clause.tokens and clause.role != "excluded"]
    telling = [clause for clause in positive if clause.role == "required" or _is_telling(clause)]
    word_count = sum(map(_word_count, telling or positive))
    resolver = _Resolver(snapshot, word_count)
    terms = Terms(word_count <= SHORT_QUERY_WORDS, corrections=resolver.corrections)
    budget = _MOST_TOKENS
    for clause in telling or positive:
        if budget > 0 or clause.role == "required":
            terms.words.append(resolver.word(clause))
        budget -= len(clause.tokens)
    known = sorted((unit for unit in resolver.units.values() if unit.blocks), key=lambda unit: -unit.rarity)
    kept = set(
        [unit for unit in known if unit.selects][:_MOST_UNITS]
        + [unit for unit in known if not unit.selects][:_MOST_UNITS]
    )
    terms.units = [unit for unit in resolver.units.values() if unit in kept]
    terms.is_cut = budget < 0 or sum(unit.selects for unit in known) > _MOST_UNITS
    terms.excluded = [resolver.word(clause) for clause in clauses if clause.tokens and clause.role == "excluded"]
    return terms


def _word_count(clause: Clause) -> float:
    """Chinese has no spaces, and most of its words are two characters long."""
    return max(1, sum(map(is_cjk, clause.tokens)) / 2)


def _is_telling(clause: Clause) -> bool:
    is_acronym = len(clause.typed) > 1 and clause.typed.isupper()
    return clause.is_prefix or is_acronym or bool(clause.literal) or not STOP_WORDS.issuperset(clause.tokens)


class _Resolver:
    def __init__(self, snapshot: Snapshot, word_count: float) -> None:
        self._snapshot = snapshot
        self._is_short = word_count <= SHORT_QUERY_WORDS
        # Among many words, an unknown one is as often a name as a slip, and the others find enough.
        self._corrects = word_count <= 2 * SHORT_QUERY_WORDS
        self._total = snapshot.count(RANKED)
        self._stemmer = Stemmer.Stemmer("english", 0)
        self._attempts = 0
        self.units: dict[str, Unit] = {}
        self.corrections: dict[str, str] = {}

    def word(self, clause: Clause) -> Word:
        tokens = list(clause.tokens[:_MOST_TOKENS])
        pairs = self._plain_units("pairs", [a + b for a, b in pairwise(tokens) if is_cjk(a) and is_cjk(b)])
        # A lone character says little where there are pairs to go by, and half a two-character word says nothing.
        by_character = not pairs or (len(pairs) > 1 and not any(pair.blocks for pair in pairs))
        characters = self._plain_units("words", list(filter(is_cjk, tokens)), selects=by_character)
        units = characters if by_character else pairs
        if not by_character and len(pairs) == len(tokens) - 1 and len(tokens) % 2 == 0:
            units = pairs[::2]  # Most likely these are its words, and the pairs between them are accidents.
        for number, token in enumerate(tokens):
            if is_cjk(token) or (token in STOP_WORDS and not STOP_WORDS.issuperset(tokens)):
                continue
            if clause.is_prefix and number == len(tokens) - 1:
                units.append(self._prefix_unit(token))
                continue
            unit = self._stemmed_unit(token)
            if not unit.blocks and clause.role == "wanted" and (corrected := self._corrected(token)):
                self.corrections[token] = tokens[number] = corrected
                unit = self._stemmed_unit(corrected)
            units.append(unit)
        if clause.role == "wanted" and (self._is_short or not all(unit.blocks for unit in units)):
            self._add_parts(clause.typed)
        word_clause = replace(clause, tokens=(*tokens, *clause.tokens[_MOST_TOKENS:]))
        return Word(word_clause, units, all(unit.blocks for unit in units))

    def _add_parts(self, typed: str) -> None:
        """So that `getUserName` finds `get_user_name` too, if after the files that hold the word itself."""
        for parts in identifiers(typed).values():
            for part in parts.split():
                if len(part) > 1 and part not in STOP_WORDS:
                    self._stemmed_unit(part, weight=0.5)

    def _unit(self, key: str, terms: tuple[str, ...], blocks: int, weight: float = 1.0, **kind: Any) -> Unit:
        held = min(blocks, self._total)
        rarity = math.log(1 + (self._total - held + 0.5) / (held + 0.5))
        self.units[key] = unit = Unit(terms, blocks, weight * rarity, **kind)
        return unit

    def _frequencies(self, field: q.Field, terms: list[str]) -> list[int]:
        in_text = self._snapshot.frequencies(field, terms)
        absent = [term for term, blocks in zip(terms, in_text, strict=True) if not blocks]
        in_titles = dict(zip(absent, self._snapshot.frequencies("title", absent), strict=True))
        return [blocks or in_titles[term] for term, blocks in zip(terms, in_text, strict=True)]

    def _plain_units(self, field: q.Field, terms: list[str], *, selects: bool = True) -> list[Unit]:
        return [
            self._unit(
                term,
                (term,),
                blocks,
                _CJK_WEIGHT,
                field=field,
                selects=selects or (term in self.units and self.units[term].selects),
            )
            for term, blocks in zip(terms, self._frequencies(field, terms), strict=True)
        ]

    def _prefix_unit(self, prefix: str) -> Unit:
        words = self._snapshot.words_starting(prefix)[:_MOST_VARIANTS]
        blocks = self._snapshot.count(q.Prefix(prefix)) or self._frequencies("words", [prefix])[0]
        return self._unit(prefix + "*", tuple(dict.fromkeys([prefix, *words])), blocks, is_prefix=True)

    def _stemmed_unit(self, token: str, weight: float = 1.0) -> Unit:
        stem = self._stemmer.stemWord(token) if token.isascii() and token.isalpha() else token
        if stem in self.units and (token in self.units[stem].terms or weight < 1):
            return self.units[stem]
        variants = [token]
        if stem.isascii() and stem.isalpha() and len(stem) > 2:
            # The stemmer changes some endings: study, studies and studi share only `stud`.
            start = stem[:-1] if stem[-1] in "eil" and len(stem) > 3 else stem
            words = self._snapshot.words_starting(start) + ([stem[:-1] + "ing"] if stem[-1] == "e" else [])
            alike = [word for word, other in zip(words, self._stemmer.stemWords(words), strict=True) if other == stem]
            variants = list(dict.fromkeys([token, stem, stem + "s", *alike]))
        counts = dict(zip(variants, self._frequencies("words", variants), strict=True))
        commonest = sorted(filter(counts.__getitem__, variants[1:]), key=lambda word: (-counts[word], word))
        # Blocks that hold any variant, were the variants independent.
        lacking = math.prod(1 - min(1, count / max(1, self._total)) for count in counts.values())
        blocks = max(round(self._total * (1 - lacking)), *counts.values())
        return self._unit(stem, (token, *commonest[:_MOST_VARIANTS]), blocks, weight)

    def _corrected(self, word: str) -> str | None:
        if not (self._corrects and 4 <= len(word) <= 30 and word.isascii() and word.isalpha()):
            return None
        self._attempts += 1
        if self._attempts > _MOST_CORRECTIONS:
            return None
        halves = [(word[:cut], word[cut:]) for cut in range(len(word) + 1)]
        edits = sorted(
            {a + b[1:] for a, b in halves}
            | {a + b[1:2] + b[:1] + b[2:] for a, b in halves}
            | {a + letter + b[skip:] for a, b in halves for letter in string.ascii_lowercase for skip in (0, 1)}
        )
        blocks, best = max(zip(self._snapshot.frequencies("words", edits), edits, strict=True))
        if blocks:
            return best
        close = (
            difflib.get_close_matches(word, self._snapshot.words_starting(word[:4]), 1, 0.82) if len(word) > 7 else []
        )
        return close[0] if close and self._snapshot.frequencies("words", close)[0] else None
