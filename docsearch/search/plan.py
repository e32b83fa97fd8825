"""Turns a keyword into a query that selects at least the blocks that hold it."""

import unicodedata
from collections.abc import Iterator

from docsearch.index import query as q
from docsearch.search.literals import Either, Required, required_by
from docsearch.text.fold import fold, is_cjk
from docsearch.text.tokens import MAX_TOKEN, OVERLAP, cjk_runs, pairs, punctuation_runs

_MOST_TOKENS = 24  # More would narrow no further.
_MOST_CLAUSES = 800  # OpenSearch takes 1,024.


def plan(keyword: str, effort: int, *, regex: bool = False, whole_word: bool = False) -> q.Query:
    if not regex:
        return _literal(keyword, effort, is_open=not whole_word)
    query = _required(required_by(unicodedata.normalize("NFC", keyword)), effort)
    # In a line that is stored in pieces, the parts of a match may lie in different ones.
    return q.any_of(query, q.tag("piece")) if _size(query) <= _MOST_CLAUSES else q.EVERYTHING


def _required(required: Required, effort: int) -> q.Query:
    return q.all_of(
        *(
            q.any_of(*(_required(branch, effort) for branch in item.branches))
            if isinstance(item, Either)
            else _literal(item, effort, is_open=True)
            for item in required
        )
    )


def _literal(text: str, effort: int, *, is_open: bool) -> q.Query:
    cjk_pairs = pairs(cjk_runs(fold(text)))[:_MOST_TOKENS]
    fragments = [q.Fragment(parts, effort) for parts in _runs_of_parts(text, is_open) if parts]
    if cjk_pairs and not effort and all(is_cjk(part.text) for fragment in fragments for part in fragment.parts):
        fragments = []
    return q.all_of(*(q.Term("pairs", pair) for pair in dict.fromkeys(cjk_pairs)), *punctuation_of(text), *fragments)


def punctuation_of(text: str) -> list[q.Query]:
    return [q.Term("pairs", pair) for pair in sorted(set(pairs(punctuation_runs(text))))[:_MOST_TOKENS]]


def _runs_of_parts(text: str, is_open: bool) -> Iterator[tuple[q.Part, ...]]:
    """The first token may be the end of an indexed one, and the last a start. Those between are whole."""
    folded = fold(text)
    tokens = folded.split()
    run: list[q.Part] = []
    for number, token in enumerate(tokens[:_MOST_TOKENS]):
        open_start = is_open and number == 0 and not folded[0].isspace()
        open_end = is_open and number == len(tokens) - 1 and not folded[-1].isspace()
        if len(token) <= (OVERLAP if open_start or open_end else MAX_TOKEN):
            run.append(q.Part(token, open_start, open_end))
            continue
        # It may be indexed in pieces, whose positions say nothing of its neighbours.
        yield tuple(run)
        run = []
        is_end = open_start and not open_end
        yield (q.Part(token[-OVERLAP:], True, False) if is_end else q.Part(token[:OVERLAP], open_start, True),)
    yield tuple(run)


def _size(query: q.Query) -> int:
    if isinstance(query, q.AllOf | q.AnyOf):
        return sum(map(_size, query.clauses))
    return len(query.parts) + 1 if isinstance(query, q.Fragment) else 1
