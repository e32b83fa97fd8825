"""Builds OpenSearch's queries from ours, and says how it stores the fields."""

from typing import Any

from docsearch.index import query as q

_MOST_TERMS = 60_000  # One query takes 65,536.
_TOKENS = {"type": "text", "analyzer": "words", "similarity": "weighted"}

DEFINITION: dict[str, dict[str, Any]] = {
    "settings": {
        "auto_expand_replicas": "0-1",
        "analysis": {
            "tokenizer": {
                "words": {"type": "whitespace", "max_token_length": 1024},
                "pairs": {"type": "ngram", "min_gram": 2, "max_gram": 2},
            },
            "analyzer": {"words": {"tokenizer": "words"}, "pairs": {"tokenizer": "pairs"}},
        },
        # BM25 without the term's rarity, which the query's weight holds.
        "similarity": {
            "weighted": {
                "type": "scripted",
                "script": {
                    "source": "double usual = (double) field.sumTotalTermFreq / field.docCount; "
                    "return query.boost * doc.freq * 2.2 / (doc.freq + 0.3 + 0.9 * doc.length / usual);"
                },
            }
        },
    },
    "mappings": {
        "dynamic": "strict",
        "_source": {"includes": ["body"]},
        "properties": {
            "words": _TOKENS,
            "title": _TOKENS | {"index_options": "freqs"},
            "pairs": _TOKENS | {"analyzer": "pairs", "index_options": "freqs"},
            **{name: {"type": "keyword", "doc_values": False} for name in ("tag", "name", "path", "write")},
            **{name: {"type": "keyword"} for name in ("key", "folder", "extension", "kind")},
            **{name: {"type": "long"} for name in ("file", "modified", "number", "size", "stamp")},
            "body": {"type": "text", "index": False},
        },
    },
}


def native(query: q.Query) -> dict[str, Any]:
    match query:
        case q.Scored(field, terms, weight):
            return {"dis_max": {"queries": [{"term": {field: {"value": term, "boost": weight}}} for term in terms]}}
        case q.AllOf(clauses, without):
            needed = [native(clause) for clause in clauses] or [{"match_all": {"boost": 0}}]
            return {"bool": {"must": needed, "must_not": [native(clause) for clause in without]}}
        case q.AnyOf(clauses):
            return {"bool": {"should": [native(clause) for clause in clauses]}} if clauses else {"match_none": {}}
    return {"bool": {"filter": _filters(query) or [{"match_all": {}}]}}


def _filters(
    query: q.Term | q.Prefix | q.Phrase | q.Fragment | q.Pattern | q.AtLeast | q.InFiles,
) -> list[dict[str, Any]]:
    match query:
        case q.Term(field, text):
            return [{"term": {field: text}}]
        case q.Prefix(text):
            return [{"prefix": {"words": text}}]
        case q.Phrase(tokens):
            return [{"match_phrase": {"words": " ".join(tokens)}}]
        case q.Fragment():
            return _fragment(query)
        case q.AtLeast(number_field, value):
            return [{"range": {number_field: {"gte": value}}}]
        case q.Pattern(text_field, expression):
            return [{"regexp": {text_field: {"value": expression, "flags": "NONE"}}}]
        case q.InFiles(ids):
            listed = list(ids)
            parts = [{"terms": {"file": listed[at : at + _MOST_TERMS]}} for at in range(0, len(listed), _MOST_TERMS)]
            return [{"bool": {"should": parts}} if parts else {"match_none": {}}]


def _fragment(fragment: q.Fragment) -> list[dict[str, Any]]:
    whole = [part.text for part in fragment.parts if not (part.open_start or part.open_end)]
    filters: list[dict[str, Any]] = [{"match_phrase": {"words": " ".join(whole)}}] if whole else []
    # An open start scans the whole dictionary, so it waits until what is cheaper has proved too little.
    has_cheaper = bool(whole) or any(not part.open_start for part in fragment.parts)
    for part in fragment.parts:
        is_open = part.open_start or part.open_end
        is_worth_it = (len(part.text) > 2 and not (part.open_start and has_cheaper)) or fragment.effort > (
            len(part.text) < 2
        )
        if is_open and is_worth_it:
            # The constant-score rewrite takes every matching term, so no expansion is cut short.
            pattern = "*" * part.open_start + part.text + "*" * part.open_end
            filters.append({"wildcard": {"words": {"value": pattern, "rewrite": "constant_score"}}})
    return filters
