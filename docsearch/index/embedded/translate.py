"""Builds Tantivy's queries from ours. No user's text reaches Tantivy's parser."""

import math

import tantivy
from tantivy import Occur
from tantivy import Query as Native

from docsearch.errors import BadInputError
from docsearch.index import query as q
from docsearch.index.embedded.schema import SCHEMA
from docsearch.index.embedded.vocabulary import Vocabulary

_MOST_WORDS = (300, 3_000, 100_000)  # By effort. Looking up a word costs about as much as checking a block.
_FEW_BLOCKS = 20  # Checking these is quicker than any scan of the vocabulary.
_MOST_ALTERNATIVES = 24
_LONGEST_ALTERNATIVE = 32  # In bytes. Tantivy's automata have at most a thousand states.
_MOST_CLAUSES = 300  # Past this, a set of terms is the quicker query.


def term(field: str, text: str) -> Native:
    return Native.term_query(SCHEMA, field, text, "basic")


def every(clauses: list[Native]) -> Native:
    if len(clauses) < 2:
        return clauses[0] if clauses else Native.all_query()
    return Native.boolean_query([(Occur.Must, clause) for clause in clauses])


class Translator:
    def __init__(self, searcher: tantivy.Searcher, vocabulary: Vocabulary | None, stored_documents: int) -> None:
        self._searcher = searcher
        self._vocabulary = vocabulary
        self._stored_documents = stored_documents

    def __call__(self, query: q.Query) -> Native:
        match query:
            case q.Scored():
                return self._scored(query)
            case q.AllOf(clauses, without):
                needed = [self(clause) for clause in clauses] or [Native.const_score_query(Native.all_query(), 0)]
                unwanted = [(Occur.MustNot, self(clause)) for clause in without]
                return Native.boolean_query([*((Occur.Must, clause) for clause in needed), *unwanted])
            case q.AnyOf(clauses):
                return Native.boolean_query([(Occur.Should, self(clause)) for clause in clauses])
        return Native.const_score_query(self._filter(query), 0)

    def _filter(self, query: q.Term | q.Prefix | q.Phrase | q.Fragment | q.Pattern | q.AtLeast | q.InFiles) -> Native:
        match query:
            case q.Term(field, text):
                return term(field, text)
            case q.Prefix(text):
                return Native.regex_query(SCHEMA, "words", text + ".*")
            case q.Phrase(tokens):
                return Native.phrase_query(SCHEMA, "words", list(tokens))
            case q.Fragment():
                return self._fragment(query)
            case q.AtLeast(number_field, value):
                return Native.range_query(SCHEMA, number_field, tantivy.FieldType.Integer, value)
            case q.InFiles(ids):
                return Native.term_set_query(SCHEMA, "file", list(ids))
            case q.Pattern(text_field, expression):
                try:
                    return Native.regex_query(SCHEMA, text_field, expression)
                except ValueError:
                    raise BadInputError("The pattern is too complex. Use a shorter one, or fewer wildcards.") from None

    def _scored(self, query: q.Scored) -> Native:
        variants = []
        for text in query.terms:
            if frequency := self._searcher.doc_freq(query.field, text):
                # Tantivy multiplies by the term's own rarity, which the weight replaces.
                rarity = math.log(1 + (max(0, self._stored_documents - frequency) + 0.5) / (frequency + 0.5))
                variants.append(
                    Native.boost_query(Native.term_query(SCHEMA, query.field, text, "freq"), query.weight / rarity)
                )
        if len(variants) < 2:
            return variants[0] if variants else Native.empty_query()
        return Native.disjunction_max_query(variants)

    def _fragment(self, fragment: q.Fragment) -> Native:
        whole = [part.text for part in fragment.parts if not (part.open_start or part.open_end)]
        clauses = [term("words", text) for text in dict.fromkeys(whole)]
        if any(self._searcher.doc_freq("words", text) <= _FEW_BLOCKS for text in whole):
            return every(clauses)
        most = _MOST_WORDS[max(fragment.effort, len(fragment.parts) == 2 and not whole)]
        places: list[list[str]] = []
        for part in fragment.parts:
            if not (part.open_start or part.open_end):
                places.append([part.text])
            elif self._vocabulary is None:
                if len(part.text) > 2 and (fragment.effort or not whole):
                    pattern = ".*" * part.open_start + part.text + ".*" * part.open_end
                    clauses.append(Native.regex_query(SCHEMA, "words", pattern))
            # An expansion is never cut short. One that is too large is left out, which only selects more.
            elif (words := self._vocabulary.expand(part, most)) is not None:
                if not words:
                    return Native.empty_query()
                clauses.append(_any_word(words))
                places.append(words)
        if fragment.effort and len(places) > 1:
            clauses.append(self._side_by_side(places))
        return every(clauses)

    def _side_by_side(self, places: list[list[str]]) -> Native:
        """A phrase takes only a few words for each place. A block with one of the rarer is selected anyway."""
        patterns, rare = [], []
        for words in places:
            if len(words) > _MOST_ALTERNATIVES:
                words = sorted(words, key=lambda word: -self._searcher.doc_freq("words", word))
            common = {word for word in words[:_MOST_ALTERNATIVES] if len(word.encode()) <= _LONGEST_ALTERNATIVE}
            patterns.append("|".join(common))
            rare += [word for word in words if word not in common]
        if all(len(words) == 1 for words in places):
            return Native.phrase_query(SCHEMA, "words", [words[0] for words in places])
        if not all(patterns):
            return Native.all_query()
        phrase = Native.regex_phrase_query(SCHEMA, "words", list(patterns))
        return Native.boolean_query([(Occur.Should, phrase), (Occur.Should, _any_word(rare))])


def _any_word(words: list[str]) -> Native:
    if len(words) > _MOST_CLAUSES:
        return Native.term_set_query(SCHEMA, "words", words)
    return Native.boolean_query([(Occur.Should, term("words", word)) for word in words])
