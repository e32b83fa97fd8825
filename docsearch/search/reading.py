"""`read_file_content` and `get_outline`. They read the file itself, never the index."""

import difflib
import re

from docsearch import limits
from docsearch.errors import BadInputError
from docsearch.extract.document import SEPARATOR
from docsearch.extract.outline import MAX_OUTLINED_BYTES
from docsearch.model import FileContent, Line, Outline, Section
from docsearch.search.cursors import Cursors, version_number
from docsearch.search.opened import OpenText
from docsearch.text.fold import fold, normal
from docsearch.text.shorten import abridge, counted

FILE_CHANGED = "The file has changed since the last page, so a line may repeat or be missing."
_FRAME_CHARS = 800  # The headline, the cursor and the notes.


def read(
    file: OpenText, max_lines: int | None, start_line: int, section: str | None, cursor: str | None
) -> FileContent:
    cursors = Cursors(("read", file.path, section))
    (resumed, column, version), _ = cursors.read(cursor, 3)
    line_map = file.known.map
    result = FileContent(
        path=file.path,
        lines=[],
        start_column=column,
        total_lines=line_map.lines,
        total_is_exact=line_map.is_whole,
        encoding=file.known.encoding,
    )
    first, last = 1, line_map.lines
    if section:
        chosen = _find_section(file, section, result.notes)
        first, last = chosen.start_line, chosen.end_line
    start = resumed or (max(first, last + 1 + start_line) if start_line < 0 else max(first, start_line))
    if not line_map.is_whole and (start > last or (start_line < 0 and not resumed)):
        result.notes.append(f"That line was not reached in {limits.WORK_SECONDS:.0f} s. The cursor goes on from there.")
        result.cursor = cursors.make(resumed, column, version_number(file.version))
        return result
    if start > max(last, 1) and not resumed:
        what = (
            "The section ends at" if section else f"{abridge(file.path, 300)} has {counted(last, 'line')}, and ends at"
        )
        raise BadInputError(f"start_line {start_line} is past the end. {what} line {last}.")
    room = limits.READ_CHARS - _FRAME_CHARS - min(len(file.path), 5_000)
    following = _fill(
        result.lines,
        line_map.read(file.text, start, column, room + 1),
        start,
        min(last, start + (max_lines or last) - 1),
        room,
    )
    next_column = following and following + (column if len(result.lines) == 1 else 0)
    next_line = start + len(result.lines) - bool(following)
    if result.lines and (next_line <= last or not line_map.is_whole):
        result.cursor = cursors.make(next_line, next_column, version_number(file.version))
    if following:
        result.notes.append(f"Line {next_line} goes on in the next page.")
    if cursor and version != version_number(file.version):
        result.notes.append(FILE_CHANGED)
    if not file.known.document and (file.known.is_guess or line_map.has_replacements):
        why = (
            "is a guess from few or damaged bytes" if file.known.is_guess else "left some bytes unread, shown as \ufffd"
        )
        result.notes.append(f"The encoding is uncertain: {file.known.encoding} {why}. Name another with encoding.")
    if file.known.document and file.known.document.has_scans and not all(line.text for line in result.lines):
        result.notes.append("A page without text may be a scan. Only OCR can read that.")
    return result


def _fill(lines: list[Line], text: str, first: int, last: int, room: int) -> int:
    """Returns how much of the last line was taken, if it was cut."""
    for number, line in zip(range(first, last + 1), text.split("\n"), strict=False):
        free = room - len(str(number)) - 3
        if len(line) > free:
            # A line that fits no page is cut. Any other waits for the next.
            if lines:
                return 0
            lines.append(Line(number, line[:free]))
            return free
        lines.append(Line(number, line))
        room = free - len(line)
    return 0


def _find_section(file: OpenText, typed: str, notes: list[str]) -> Section:
    sections = file.sections()
    if not sections:
        raise BadInputError(f"{abridge(file.path, 300)} has no sections. Read it by start_line.")
    # As a search shows it, with its line range, which tells equal titles apart.
    shown = re.fullmatch(r"\s*(?:§ ?)?(.*?)(?: \(lines (\d{1,10})-\d+\))?\s*", typed[: limits.QUERY_CHARS], re.DOTALL)
    assert shown
    title, words = normal(shown[1]), _words(shown[1])
    tests = (
        lambda s: normal(s.title) == title,
        lambda s: normal(s.title).endswith(SEPARATOR + title),
        lambda s: _words(_own_title(s)) == words or _words(s.title) == f" sheet{words}",
        lambda s: words.strip() and words in _words(_own_title(s)),
    )
    for test in tests:
        if found := list(filter(test, sections)):
            chosen = next((s for s in found if str(s.start_line) == shown[2]), found[0])
            if (others := [s for s in found if s is not chosen]) and not shown[2]:
                places = ", ".join(f"{s.start_line}-{s.end_line}" for s in others[:8])
                notes.append(f"{counted(len(found), 'section')} match. The others are at lines {places}.")
            return chosen
    titles = list(dict.fromkeys(map(_own_title, sections)))
    close = difflib.get_close_matches(shown[1][:100], titles[:5_000], 5, 0.5) or titles[:5]
    raise BadInputError(
        f"No section {abridge(typed, 100)!r}. Some are: {'; '.join(close)}. get_outline lists them all."
    )


def _own_title(section: Section) -> str:
    return section.title.rpartition(SEPARATOR)[2]


def _words(title: str) -> str:
    return f" {' '.join(fold(title).split())} "


def outline_of(file: OpenText, cursor: str | None, room: int | None) -> Outline:
    cursors = Cursors(("outline", file.path))
    (offset, version), _ = cursors.read(cursor, 2)
    sections = file.sections()
    result = Outline(path=file.path, sections=[], total_sections=len(sections), total_lines=file.known.map.lines)
    used = len(file.path)
    for section in sections[offset:]:
        used += len(_own_title(section)) + 2 * section.level + 2 * len(str(section.end_line)) + 10
        if room and used > room and result.sections:
            result.cursor = cursors.make(offset + len(result.sections), version_number(file.version))
            break
        result.sections.append(section)
    if cursor and version != version_number(file.version):
        result.notes.append(FILE_CHANGED)
    if not sections:
        too_large = file.size > MAX_OUTLINED_BYTES
        why = f"A file over {MAX_OUTLINED_BYTES >> 20} MiB has no outline" if too_large else "No headings were found"
        result.notes.append(f"{why}. Read it by start_line, or search it with folder set to its path.")
    return result
