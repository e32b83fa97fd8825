"""The plain values that calls return."""

from dataclasses import dataclass, field
from datetime import datetime


@dataclass(kw_only=True)
class Result:
    cursor: str | None = None
    """Set when more follows. Pass it back with the same arguments."""
    incomplete: str | None = None
    """Set when the answer may lack something, with the reason."""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    """With the headings above it, as in `Install > Windows`."""
    level: int
    start_line: int
    end_line: int


@dataclass(slots=True)
class Line:
    number: int
    text: str
    highlights: list[tuple[int, int]] = field(default_factory=list)
    """Start and end, in `text`, of what matched."""
    is_context: bool = False
    section: str | None = None
    """The page, slide, sheet or heading, where a keyword is found in a document."""


@dataclass(slots=True)
class FileMatches:
    path: str
    lines: list[Line]


@dataclass(kw_only=True)
class KeywordResult(Result):
    files: list[FileMatches]
    offset: int
    """How many matching lines (with `files_only`, files) the earlier pages held."""
    line_count: int
    """Matching lines on this page and the earlier ones. There may be more while `cursor` is set."""
    file_count: int


@dataclass(slots=True)
class Passage:
    section: Section | None
    lines: list[Line]


@dataclass(slots=True)
class RankedFile:
    path: str
    passages: list[Passage]


@dataclass(kw_only=True)
class SearchResult(Result):
    files: list[RankedFile]
    offset: int
    total: int
    total_is_exact: bool


@dataclass(kw_only=True)
class FileContent(Result):
    path: str
    lines: list[Line]
    start_column: int
    """Characters of the first line that the earlier pages held."""
    total_lines: int
    total_is_exact: bool
    encoding: str
    """The codec, or a document's format."""


@dataclass(kw_only=True)
class Outline(Result):
    path: str
    sections: list[Section]
    total_sections: int
    total_lines: int


@dataclass(frozen=True, slots=True)
class FileInfo:
    path: str
    size: int
    modified: datetime
    kind: str
    """`text`, `document`, `binary`, `link`, or `unread` where the content could not be looked at."""


@dataclass(kw_only=True)
class Listing(Result):
    files: list[FileInfo]
    offset: int
    total: int


@dataclass(frozen=True, slots=True)
class FolderCount:
    path: str
    depth: int
    files: int


@dataclass(kw_only=True)
class Summary(Result):
    folder: str
    files: int
    size: int
    folders: int
    kinds: dict[str, int]
    types: dict[str, int]
    """The commonest extensions."""
    tree: list[FolderCount]
    newest: list[FileInfo]


@dataclass(frozen=True, slots=True)
class SkippedFile:
    path: str
    reason: str


@dataclass(frozen=True, slots=True)
class StoredIndex:
    location: str
    size: int
    settings: dict[str, object]
    in_use: bool


@dataclass(kw_only=True)
class Status(Result):
    folders: list[str]
    location: str
    files: int
    size: int
    watching: str
    last_checked: datetime | None
    indexes: list[StoredIndex]
    skipped_count: int
    skipped: list[SkippedFile]


@dataclass(kw_only=True)
class ReindexResult(Result):
    added: int
    updated: int
    removed: int
    files: int
    seconds: float
    skipped_count: int
    skipped: list[SkippedFile]
    """The first few. `get_index_status` pages through them all."""
