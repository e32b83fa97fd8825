"""`list_all_files`, `get_directory_summary` and the skipped files, all from the index's records."""

from collections import Counter
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Literal

from docsearch.errors import BadInputError
from docsearch.index import query as q
from docsearch.index.entries import LISTED_KINDS, Entry, key_of
from docsearch.index.protocol import Snapshot
from docsearch.model import FileInfo, FolderCount, Listing, SkippedFile, Summary
from docsearch.search.cursors import Cursors, cursor_cost, version_number
from docsearch.search.scope import Scope, explain_filters, explain_hidden

INDEX_CHANGED = "The index has changed since the last page, so an entry may repeat or be missing."
_ROW_OVERHEAD = 40
_COMMON_TYPES = 15
_NEWEST = 5
_SKIPPED_PER_PAGE = 50
_EPOCH = datetime.fromtimestamp(0, UTC)


def list_files(
    snapshot: Snapshot, scope: Scope, sort: str, limit: int, cursor: str | None, room: int | None
) -> Listing:
    if sort not in ("path", "modified", "size"):
        raise BadInputError(f"sort must be path, modified or size, not {sort!r}.")
    cursors = Cursors(("list", sort, *scope.filters))
    (offset, version), path = cursors.read(cursor, 2)
    query = q.all_of(q.LISTED, scope.query)
    if sort == "path":
        entries = list(islice(snapshot.scan(query, key_of(path) if path else None, limit + 1), limit + 1))
    else:
        by: Literal["size", "modified"] = "size" if sort == "size" else "modified"
        entries = snapshot.largest(query, by, offset, limit + 1)
    shown = _fitting(entries[:limit], room, lambda entry: _ROW_OVERHEAD)
    result = Listing(files=list(map(_info, shown)), offset=offset, total=snapshot.count(query))
    if sort != "path":
        result.files.sort(key=lambda file: file.path)
        result.files.sort(key=lambda file: getattr(file, sort), reverse=True)
        if cursor and version != version_number(snapshot.version):
            result.notes.append(INDEX_CHANGED)
    if len(shown) < len(entries):
        last = shown[-1].path if sort == "path" else ""
        result.cursor = cursors.make(offset + len(shown), version_number(snapshot.version), path=last)
    if not result.total:
        result.notes += explain_filters(snapshot, scope, lambda within: snapshot.count(q.all_of(q.LISTED, within)) > 0)
        result.notes += explain_hidden(snapshot, scope)
    return result


def skipped_files(
    snapshot: Snapshot, within: q.Query, cursor: str | None, room: int | None
) -> tuple[int, list[SkippedFile], str | None]:
    """How many there are, a page of them, and the cursor of the next."""
    cursors = Cursors(("skipped",))
    _, path = cursors.read(cursor, 0)
    query = q.all_of(q.tag("skipped"), within)
    entries = list(
        islice(snapshot.scan(query, key_of(path) if path else None, _SKIPPED_PER_PAGE + 1), _SKIPPED_PER_PAGE + 1)
    )
    shown = _fitting(entries[:_SKIPPED_PER_PAGE], room, lambda entry: len(_reason(entry)) + 6)
    more = cursors.make(path=shown[-1].path) if len(shown) < len(entries) else None
    return snapshot.count(query), [SkippedFile(entry.path, _reason(entry)) for entry in shown], more


def summarise(snapshot: Snapshot, scope: Scope, depth: int) -> Summary:
    files = q.all_of(q.LISTED, scope.query)
    kinds = snapshot.groups(files, "kind", "size")
    types = snapshot.groups(files, "extension", None)
    start = len(scope.folder) + bool(scope.folder)
    counts: Counter[str] = Counter()
    for folder, group in snapshot.groups(files, "folder", None).items() if depth else ():
        end = start
        for _ in range(depth):
            if (end := folder.find("/", end + 1)) < 0:
                break
            counts[folder[:end]] += group.entries
    # Each folder has a record, and the one that was asked about does not count.
    folders = snapshot.count(q.AllOf((q.tag("kind:folder"), scope.query), (q.at_path(scope.folder + "/"),)))
    commonest = sorted(types, key=lambda name: (-types[name].entries, name))[:_COMMON_TYPES]
    result = Summary(
        folder=scope.folder,
        files=sum(group.entries for group in kinds.values()),
        size=sum(group.total for group in kinds.values()),
        folders=folders,
        kinds={kind: kinds[kind].entries if kind in kinds else 0 for kind in LISTED_KINDS},
        types={name: types[name].entries for name in commonest},
        tree=[
            FolderCount(path, path.count("/", start) + 1, counts[path])
            for path in sorted(counts, key=lambda path: path.replace("/", "\0"))
        ],
        newest=list(map(_info, snapshot.largest(files, "modified", 0, _NEWEST))),
    )
    if not result.files:
        result.notes += explain_hidden(snapshot, scope)
    return result


def _fitting(entries: Iterable[Entry], room: int | None, overhead: Callable[[Entry], int]) -> list[Entry]:
    shown: list[Entry] = []
    used = 0
    for entry in entries:
        used += len(entry.path) + overhead(entry)
        if shown and room is not None and used + cursor_cost(entry.path) > room:
            break
        shown.append(entry)
    return shown


def _reason(entry: Entry) -> str:
    return (entry.record and entry.record.skipped) or ""


def _info(entry: Entry) -> FileInfo:
    assert entry.record
    modified = _EPOCH + timedelta(microseconds=entry.modified // 1000)
    return FileInfo(entry.path, entry.record.size, modified, entry.record.kind)
