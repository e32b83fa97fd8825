"""`search_documents`: candidates from the index, the best of them scored again, and passages for those shown."""

from dataclasses import dataclass

from docsearch import limits
from docsearch.calls import Deadline
from docsearch.index import query as q
from docsearch.index.protocol import Snapshot
from docsearch.model import RankedFile, SearchResult
from docsearch.search import scope as scopes
from docsearch.search import syntax
from docsearch.search.candidates import Candidate, Candidates
from docsearch.search.cursors import Cursors, version_number
from docsearch.search.listing import INDEX_CHANGED
from docsearch.search.passages import passages
from docsearch.search.scoring import Evidence, Finder, examine, score_file
from docsearch.search.terms import Terms, resolve
from docsearch.text.shorten import abridge, counted

RESCORED_FILES = 20
_FILE_CHARS = 400  # Eight files make a reply of about 3,000 characters.
_LEAST_FILE_CHARS = 120
_LEADERS = 3  # They get half as much room again as the rest.


@dataclass
class _File:
    path: str
    blocks: list[Evidence]
    holds_all: bool


def search_documents(
    snapshot: Snapshot, query: str, scope: scopes.Scope, limit: int, cursor: str | None, room: int | None
) -> SearchResult:
    cursors, deadline = Cursors(("ranked", query, *scope.filters)), Deadline()
    (offset, version), _ = cursors.read(cursor, 2)
    clauses = syntax.parse(query)
    terms = resolve(snapshot, clauses)
    finder = Finder(terms)
    candidates = Candidates(snapshot, terms, finder, scope.query, deadline)
    candidates.gather(max(RESCORED_FILES, offset + limit + 1))
    found = list(candidates.found.values())
    best = (
        _rescored(_examined(snapshot, found[:RESCORED_FILES], finder, terms.is_short), finder, candidates)
        if offset < RESCORED_FILES
        else []
    )
    later = _examined(snapshot, found[max(offset, RESCORED_FILES) : offset + limit], finder, terms.is_short)
    total, is_exact = candidates.total()
    files = _with_passages(best[offset : offset + limit] + later, finder, room)
    result = SearchResult(files=files, offset=offset, total=total, total_is_exact=is_exact)
    if offset + len(files) < len(found) or not candidates.is_exhausted:
        result.cursor = cursors.make(offset + len(files), version_number(snapshot.version))
    if cursor and version != version_number(snapshot.version):
        result.notes.append(INDEX_CHANGED)
    if deadline.passed():
        result.incomplete = f"stopped after {limits.WORK_SECONDS:.0f} s; try fewer words"
    result.notes += _explain_words(clauses, terms, candidates)
    if not total:
        result.notes += _explain_nothing(snapshot, terms, finder, scope, deadline)
    return result


def _examined(snapshot: Snapshot, candidates: list[Candidate], finder: Finder, is_short: bool) -> list[_File]:
    # For a short query the tiers have already looked across blocks, so more of them only offer more passages.
    wanted = [one.hits[: 1 if is_short and rank >= _LEADERS else None] for rank, one in enumerate(candidates)]
    entries = iter(snapshot.load([hit for hits in wanted for hit in hits]))
    files = []
    for candidate, hits in zip(candidates, wanted, strict=True):
        own = [entry for _, entry in zip(hits, entries, strict=False) if entry.block]
        if own:
            files.append(
                _File(own[0].path, [examine(entry.block, finder) for entry in own if entry.block], candidate.holds_all)
            )
    return files


def _rescored(files: list[_File], finder: Finder, candidates: Candidates) -> list[_File]:
    lengths = [evidence.length for file in files for evidence in file.blocks]
    usual_length = max(1.0, sum(lengths) / max(1, len(lengths)))
    literal_worth = {word.clause.literal: max(unit.rarity for unit in word.units) for word in candidates.words}

    def rank(file: _File) -> tuple[int, int, float, str]:
        score = score_file(file.blocks, finder, usual_length)
        literals = {literal for evidence in file.blocks for literal in evidence.literals}
        if not candidates.is_short:
            return 0, 0, -score - sum(literal_worth.get(literal, 0) for literal in literals) / 2, file.path
        held = {finder.units[n] for evidence in file.blocks for n in (*evidence.in_text, *evidence.in_title)}
        words = sum(file.holds_all or held.issuperset(word.units) for word in candidates.words)
        return -words, -len(literals), -score, file.path

    return sorted(files, key=rank)


def _with_passages(files: list[_File], finder: Finder, room: int | None) -> list[RankedFile]:
    """Passages are shortened before any file is dropped."""
    total = max(8, len(files)) * _FILE_CHARS
    total = min(total, room or total)
    while len(files) > 1 and sum(len(file.path) + _LEAST_FILE_CHARS for file in files) > (room or total * 100):
        files = files[:-1]
    weights = [1.5 if number < _LEADERS else 1.0 for number in range(len(files))]
    free = total - sum(len(file.path) + 6 for file in files)
    shown: list[RankedFile] = []
    for number, file in enumerate(files):
        share = min(3 * _FILE_CHARS, int(free * weights[number] / sum(weights[number:])))
        chosen = passages(file.blocks, finder, share, most=2 if share > 1.2 * _FILE_CHARS else 1)
        free -= sum(len(line.text) + 14 for passage in chosen for line in passage.lines)
        free -= sum(len(passage.section.title) + 32 for passage in chosen if passage.section)
        if shown and room and free < total - room:
            break
        shown.append(RankedFile(file.path, chosen))
    return shown


def _explain_words(clauses: list[syntax.Clause], terms: Terms, candidates: Candidates) -> list[str]:
    notes = [f"{typed!r} occurs nowhere, so this searched for {used!r}." for typed, used in terms.corrections.items()]
    if unknown := [word.clause.typed for word in terms.words if not any(unit.blocks for unit in word.units)]:
        notes.append(f"{', '.join(repr(abridge(word, 40)) for word in unknown[:5])} occurs nowhere.")
    for typed, count in list(candidates.removed.items())[:3]:
        word = abridge(typed, 40)
        notes.append(f'-{word} removed {counted(count, "file")}. To search for that text, quote it: "-{word}".')
    if terms.is_cut:
        notes.append("The query is long, so only the rarest of its first words were used.")
    if not terms.words:
        only_excludes = any(clause.role == "excluded" for clause in clauses)
        notes.append(
            "The query only excludes. Add a word to look for, or quote it."
            if only_excludes
            else "The query has no letters or digits. search_by_keyword finds punctuation."
        )
    return notes


def _explain_nothing(
    snapshot: Snapshot, terms: Terms, finder: Finder, scope: scopes.Scope, deadline: Deadline
) -> list[str]:
    def has_match(within: q.Query) -> bool:
        candidates = Candidates(snapshot, terms, finder, within, deadline)
        candidates.gather(1)
        return bool(candidates.found)

    notes = scopes.explain_filters(snapshot, scope, has_match)
    required = [word for word in terms.words if word.clause.role == "required"]
    if required and not notes and not terms.excluded and all(word.is_known for word in required):
        notes.append("No file holds every quoted phrase and +word. Try without the quotes or the +.")
    return notes + scopes.explain_unsearched(snapshot, scope)
