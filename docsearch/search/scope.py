"""The filters `folder`, `pattern` and `modified_since`, and why a search within them found nothing."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from docsearch.errors import BadInputError
from docsearch.files.sandbox import Sandbox
from docsearch.index import query as q
from docsearch.index.protocol import Snapshot
from docsearch.text.globs import compile_glob
from docsearch.text.shorten import abridge, counted

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_UNSEARCHED = {
    "skipped": "{files} skipped and not searched{example} ({reason}). get_index_status lists what is skipped.",
    "uncertain": "{files} with an uncertain encoding{example}. --encoding GLOB=CODEC names one.",
    "has_scans": "{files} with scanned pages, which need OCR to be searched{example}.",
    "kind:binary": "{files} not searched, being binary.",
}
_BY_SUFFIX = re.compile(r"\[\^/\]\*\\\.(\w+)")


@dataclass(frozen=True)
class Scope:
    folder: str
    place: q.Query
    filters: dict[str, q.Query]
    """By their descriptions, the place included."""

    @property
    def query(self) -> q.Query:
        return q.all_of(*self.filters.values())


def scope_of(
    snapshot: Snapshot,
    sandbox: Sandbox,
    folder: str | None = None,
    pattern: str | None = None,
    modified_since: str | None = None,
) -> Scope:
    path = _indexed_path(snapshot, sandbox, folder or "")
    place = q.any_of(q.below(path), q.at_path(path))
    filters = {f"folder {abridge(path, 200)!r}": place} if path else {}
    if pattern:
        filters[f"pattern {abridge(pattern, 100)!r}"] = _matching(pattern)
    if modified_since:
        recent = q.AtLeast("modified", _nanoseconds(modified_since))
        # The early blocks of a file that has grown keep their old time, but its record does not.
        grown = snapshot.files(q.all_of(q.tag("settled"), recent))
        filters[f"modified_since {modified_since!r}"] = (
            q.any_of(recent, q.InFiles(frozenset(grown))) if grown else recent
        )
    return Scope(path, place, filters)


def _indexed_path(snapshot: Snapshot, sandbox: Sandbox, typed: str) -> str:
    path = sandbox.spell(typed)
    if not path or snapshot.count(q.AllOf((q.any_of(q.below(path), q.at_path(path)),), (q.tag("kind:link"),))):
        return path
    return sandbox.resolve(typed)  # A link, another spelling, something ignored, or an error.


def _matching(pattern: str) -> q.Query:
    glob = compile_glob(pattern.encode(errors="replace").decode(), loose=True)
    by_name = [
        q.tag(f"suffix:{suffix[1]}") if (suffix := _BY_SUFFIX.fullmatch(name)) else q.Pattern("name", name)
        for name in glob.names
    ]
    return q.any_of(*by_name, *(q.Pattern("path", path) for path in glob.paths))


def _nanoseconds(since: str) -> int:
    try:
        if age := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])", since.strip().lower()):
            seconds = time.time() - float(age[1]) * _UNITS[age[2]]
        else:
            moment = datetime.fromisoformat(since.strip())
            # Windows cannot place a local time near or before 1970.
            seconds = moment.timestamp() if 1971 < moment.year < 2200 else (moment.year - 1972) * 3.2e7
    except ValueError:
        raise BadInputError(
            f"modified_since {abridge(since, 60)!r} is no date or age. "
            "Write 2026-03-01, 2026-03-01T14:00, 90m, 36h or 7d."
        ) from None
    return max(-(1 << 62), min(round(seconds * 1e6) * 1000, 1 << 62))


def explain_filters(snapshot: Snapshot, scope: Scope, has_match: Callable[[q.Query], bool]) -> list[str]:
    for name, query in scope.filters.items():
        if not snapshot.count(q.all_of(q.LISTED, query)):
            return [f"{name} matches no file."]
    for name in scope.filters:
        if has_match(q.all_of(*(query for other, query in scope.filters.items() if other != name))):
            return [f"{name} removed every match. Try without it."]
    if len(scope.filters) > 1 and has_match(q.EVERYTHING):
        return [f"{' and '.join(scope.filters)} together removed every match."]
    return []


def explain_unsearched(snapshot: Snapshot, scope: Scope) -> list[str]:
    notes = []
    for flag, wording in _UNSEARCHED.items():
        flagged = q.all_of(q.tag(flag), scope.query)
        if count := snapshot.count(flagged):
            first = next(snapshot.scan(flagged, None, 1))
            example = f"{', such as' if count > 1 else ':'} {abridge(first.path, 120)}"
            reason = first.record and first.record.skipped
            notes.append(wording.format(files=counted(count, "file"), example=example, reason=reason))
    return notes + explain_hidden(snapshot, scope)


def explain_hidden(snapshot: Snapshot, scope: Scope) -> list[str]:
    hidden = snapshot.count(q.all_of(q.tag("kind:hidden"), scope.place))
    if scope.folder and hidden == snapshot.count(scope.place):
        return [
            "Ignore or secret rules hid this folder. An ignored file can be read by its path, or indexed with --no-ignore."
        ]
    return ["Ignore or secret rules hid some files or folders. An ignored file can still be read by its path."] * bool(
        hidden
    )
