"""Results as text for a model: a headline, the results, and after an empty line any notes."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from docsearch import limits
from docsearch.extract.document import SEPARATOR
from docsearch.model import (
    FileContent,
    FileInfo,
    FolderCount,
    KeywordResult,
    Line,
    Listing,
    Outline,
    ReindexResult,
    Result,
    SearchResult,
    Section,
    SkippedFile,
    Status,
    Summary,
)
from docsearch.text.shorten import abridge, byte_size, counted, duration

RESULT_ROOM = limits.REPLY_CHARS - 900
"""What is left of a reply after its headline, its cursor and its notes."""
_TREE_CHARS = 3_000
_MORE = 'More: call again with cursor="{}"'


def footer(result: Result, more: str = _MORE) -> list[str]:
    lines = [more.format(result.cursor)] if result.cursor else []
    lines += [f"Incomplete: {result.incomplete}."] if result.incomplete else []
    return lines + [f"Note: {note}" for note in result.notes]


def reply(body: Iterable[str], result: Result, more: str = _MORE) -> str:
    ending = footer(result, more)
    return "\n".join([*body, *([""] if ending else []), *ending])


def _showing(offset: int, shown: int, is_partial: bool) -> str:
    return f", showing {offset + 1}-{offset + shown}" if shown and (offset or is_partial) else ""


def keyword(result: KeywordResult) -> Iterator[str]:
    files = counted(result.file_count, "file")
    lead = "at least " if result.cursor else ""
    if result.file_count and not result.line_count:
        yield f"{lead}{files} with matches{_showing(result.offset, len(result.files), bool(result.cursor))}"
    else:
        showing = _showing(result.offset, result.line_count - result.offset, bool(result.cursor))
        yield f"{lead}{counted(result.line_count, 'matching line')} in {files}{showing}"
    for file in result.files:
        yield file.path
        section = None
        for line in file.lines:
            if line.section and line.section != section:
                yield f"  § {line.section}"
            section = line.section
            yield _numbered(line)


def _numbered(line: Line) -> str:
    return f"  {line.number}{'-' if line.is_context else ':'} {line.text}"


def section_label(section: Section) -> str:
    # The last headings say most, and `section` accepts any such ending.
    titles = section.title.split(SEPARATOR)
    while len(titles) > 1 and len(SEPARATOR.join(titles)) > 90:
        titles.pop(0)
    return f"§ {SEPARATOR.join(titles)} (lines {section.start_line}-{section.end_line})"


def search_headline(result: SearchResult) -> str:
    count = f"{'' if result.total_is_exact else 'at least '}{counted(result.total, 'file')}"
    return f"{count} match{'es' if result.total == 1 else ''}{_showing(result.offset, len(result.files), True)}"


def search(result: SearchResult) -> Iterator[str]:
    yield search_headline(result)
    for rank, file in enumerate(result.files, result.offset + 1):
        yield f"{rank}. {file.path}"
        section = None
        for passage in file.passages:
            if passage.section and passage.section != section:
                yield f"  {section_label(passage.section)}"
            section = passage.section
            yield from map(_numbered, passage.lines)


def content(result: FileContent) -> Iterator[str]:
    total = f"{'' if result.total_is_exact else 'at least '}{result.total_lines}"
    span = f"lines {result.lines[0].number}-{result.lines[-1].number} of {total}" if result.lines else f"{total} lines"
    resumed = f", from column {result.start_column + 1}" if result.start_column else ""
    yield f"{abridge(result.path, 5_000)}: {span}, {result.encoding}{resumed}"
    yield from (f"{line.number}: {line.text}" for line in result.lines)


def outline(result: Outline) -> Iterator[str]:
    yield f"{result.path}: {counted(result.total_sections, 'section')}, {counted(result.total_lines, 'line')}"
    for section in result.sections:
        title = section.title.rpartition(SEPARATOR)[2] if section.level > 1 else section.title
        yield f"{'  ' * (section.level - 1)}{title} (lines {section.start_line}-{section.end_line})"


def listing(result: Listing) -> Iterator[str]:
    yield counted(result.total, "file") + _showing(result.offset, len(result.files), bool(result.cursor))
    yield from map(_file_row, result.files)


def _file_row(file: FileInfo) -> str:
    try:
        modified = file.modified.astimezone()
    except (OSError, OverflowError):  # Windows has no local time before 1970.
        modified = file.modified
    return f"{file.path}\t{byte_size(file.size)}\t{modified:%Y-%m-%d %H:%M}\t{file.kind}"


def summary(result: Summary, room: int | None = _TREE_CHARS) -> Iterator[str]:
    place = f" under {abridge(result.folder, 300)}" if result.folder else ""
    yield f"{result.files} files, {byte_size(result.size)}, {counted(result.folders, 'folder')}{place}"
    always = ("text", "document", "binary")
    yield "Kinds: " + ", ".join(f"{count} {kind}" for kind, count in result.kinds.items() if count or kind in always)
    if result.types:
        yield "Types: " + ", ".join(f"{abridge(name, 30)} {count}" for name, count in result.types.items())
    tree = _fitting_tree(result.tree, room) if room else result.tree
    if tree:
        yield "Folders, with their files at any depth:"
        yield from map(_folder_row, tree)
    if result.newest:
        yield "Newest:"
        yield from (f"  {_file_row(file)}" for file in result.newest if len(file.path) < 500)
    if left_out := len(result.tree) - len(tree):
        result.notes.insert(
            0, f"{counted(left_out, 'smaller folder')} left out. Set folder to look into one, or lower depth."
        )


def _folder_row(folder: FolderCount) -> str:
    name = folder.path if folder.depth == 1 else folder.path.rpartition("/")[2]
    return f"{'  ' * folder.depth}{name}/ {folder.files}"


def _fitting_tree(tree: list[FolderCount], room: int) -> list[FolderCount]:
    """The upper levels first, and of the last that fits, the largest folders."""
    kept = set()
    for folder in sorted(tree, key=lambda folder: (folder.depth, -folder.files)):
        if (room := room - len(_folder_row(folder)) - 1) < 0:
            break
        kept.add(folder.path)
    return [folder for folder in tree if folder.path in kept]


def status(result: Status) -> Iterator[str]:
    yield f"{counted(result.files, 'file')} indexed, {byte_size(result.size)}"
    yield f"Folders: {abridge(', '.join(result.folders), 1_000)}"
    yield f"Watching: {result.watching}"
    if result.last_checked:
        yield f"Last compared in full: {duration((datetime.now(UTC) - result.last_checked).total_seconds())} ago"
    if "://" in result.location:
        yield f"Index: {result.location}"
    for index in sorted(result.indexes, key=lambda index: not index.in_use)[:8]:
        settings = ", ".join(f"{name}={value}" for name, value in index.settings.items() if value)
        yield abridge(
            f"{'Index' if index.in_use else 'Other index'}: {index.location} ({byte_size(index.size)}; {settings})", 300
        )
    yield from _skipped(result.skipped_count, result.skipped)


def reindex(result: ReindexResult) -> Iterator[str]:
    changes = f"{result.added} added, {result.updated} updated, {result.removed} removed"
    yield f"{changes} in {result.seconds:.1f} s; {counted(result.files, 'file')} indexed"
    yield from _skipped(result.skipped_count, result.skipped)
    if result.skipped_count > len(result.skipped):
        yield f"  and {result.skipped_count - len(result.skipped)} more, which the index's status lists"


def _skipped(count: int, files: list[SkippedFile]) -> Iterator[str]:
    if count:
        yield f"{counted(count, 'file')} skipped:"
        yield from (f"  {file.path}: {file.reason}" for file in files)
