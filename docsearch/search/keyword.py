"""`search_by_keyword`: candidate blocks in path order, each checked, until the page is full."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass

from docsearch import limits
from docsearch.calls import Deadline
from docsearch.index import query as q
from docsearch.index.entries import Entry, key_of
from docsearch.index.protocol import Snapshot
from docsearch.model import FileMatches, KeywordResult, Line
from docsearch.search import scope as scopes
from docsearch.search.cursors import Cursors, cursor_cost
from docsearch.search.matchers import LiteralMatcher, Match, Matcher, RegexMatcher
from docsearch.search.plan import plan
from docsearch.search.stored_lines import SEARCHABLE, Context, match_in_pieces
from docsearch.text.fold import fold
from docsearch.text.shorten import abridge, shorten

_PATIENCE = (300, 1_500)  # Blocks checked in vain, at each effort, before a costlier plan is worth its time.
_MOST_SKIPPED = 30  # Blocks of a file that is already listed, before starting a new scan is quicker.
_LINE_OVERHEAD = 6
_END_OF_FILE = 1 << 31


@dataclass(frozen=True)
class Keyword:
    text: str
    regex: bool = False
    case_sensitive: bool = False
    whole_word: bool = False
    context: int = 0
    files_only: bool = False

    def matcher(self) -> Matcher:
        kind = RegexMatcher if self.regex else LiteralMatcher
        return kind(self.text, case_sensitive=self.case_sensitive, whole_word=self.whole_word)


def search_by_keyword(
    snapshot: Snapshot,
    keyword: Keyword,
    scope: scopes.Scope,
    limit: int,
    cursor: str | None,
    room: int | None,
) -> KeywordResult:
    """With `room`, lines are cut and the page ends where a reply of that many characters would."""
    cursors, deadline = Cursors(("keyword", astuple(keyword), *scope.filters)), Deadline()
    (line, lines_before, files_before, is_counted), path = cursors.read(cursor, 4)
    page = _Page(snapshot, keyword, limit, room, (path, line), bool(is_counted))
    has_more = False
    for entry, matches in _checked_blocks(snapshot, keyword, scope.query, page.position, limit):
        assert entry.block
        if not all(page.add(entry, match) for match in matches):
            has_more = True
            break
        if has_more := deadline.passed():
            page.skip_to(entry.path, entry.block.last_line)
            page.notes.append(f"Stopped after {limits.WORK_SECONDS:.0f} s of searching. The cursor goes on from there.")
            break
    result = KeywordResult(
        files=page.files,
        offset=files_before if keyword.files_only else lines_before,
        line_count=lines_before + page.line_count,
        file_count=files_before + page.file_count,
        notes=page.notes,
    )
    if has_more:
        path, line = page.position
        result.cursor = cursors.make(line, result.line_count, result.file_count, int(page.is_counted), path=path)
    elif not result.file_count:
        result.notes += _explain_nothing(snapshot, keyword, scope, deadline)
    return result


def _checked_blocks(
    snapshot: Snapshot, keyword: Keyword, within: q.Query, position: tuple[str, int], limit: int
) -> Iterator[tuple[Entry, list[Match]]]:
    """Each candidate past a path and line, with its matches."""
    matcher = keyword.matcher()
    done_path, done_line = position
    after = key_of(done_path, done_line) if done_path else None
    effort, balance = int(limit > _PATIENCE[0]), 0  # A long page repays the costlier plan from the start.
    expected = limit + 1 if keyword.files_only else limit // 3 + 8
    while True:
        narrowed = plan(keyword.text, effort, regex=keyword.regex, whole_word=keyword.whole_word)
        skipped = 0
        for entry in snapshot.scan(q.all_of(narrowed, within, SEARCHABLE), after, expected):
            block = entry.block
            assert block
            first_wanted = done_line + 1 - block.first_line if entry.path == done_path else 0
            if first_wanted > block.last_line - block.first_line:
                if (skipped := skipped + 1) > _MOST_SKIPPED:
                    after = key_of(done_path, done_line)
                    break
                continue
            if block.is_piece:
                found = match_in_pieces(snapshot, entry.path, block.first_line, matcher)
                matches = [found] if found else []
            else:
                matches = [match for match in matcher.lines(block.text) if match.line_index >= first_wanted]
            done_path, done_line, skipped = entry.path, block.last_line, 0
            if matches and keyword.files_only:
                matches, done_line = matches[:1], _END_OF_FILE
            yield entry, matches
            balance += -2 if matches else 1
            if effort < q.MAX_EFFORT and balance > _PATIENCE[effort]:
                after, effort, balance = key_of(done_path, done_line), effort + 1, 0
                expected = max(expected, _PATIENCE[0] // 2)  # Matches are sparse, and each fetch now costs more.
                break
        else:
            return


class _Page:
    def __init__(
        self,
        snapshot: Snapshot,
        keyword: Keyword,
        limit: int,
        room: int | None,
        position: tuple[str, int],
        is_counted: bool,
    ) -> None:
        self._keyword = keyword
        self._limit = limit
        self._room = room
        self._context = Context(snapshot)
        self._used = 0
        self.position = position
        """The last path and line that were dealt with,"""
        self.is_counted = is_counted
        """and whether that file has had a match."""
        self.files: list[FileMatches] = []
        self.line_count = self.file_count = 0
        self.notes: list[str] = []

    def skip_to(self, path: str, line: int) -> None:
        self.is_counted = self.is_counted and path == self.position[0]
        self.position = max(self.position, (path, line))

    def add(self, entry: Entry, match: Match) -> bool:
        """False if the page is full."""
        assert entry.block
        number = entry.block.first_line + match.line_index
        file = self.files[-1] if self.files and self.files[-1].path == entry.path else None
        while file and file.lines[-1].number >= number:  # It was context, and has turned out to be a match.
            self._used -= self._cost([file.lines.pop()])
        if (self.file_count if self._keyword.files_only else self.line_count) == self._limit:
            return False
        lines = [] if self._keyword.files_only else self._lines(entry, match, number, file)
        if self._room is not None:
            fixed = 0 if file else len(entry.path) + 1
            free = self._room - self._used - fixed - cursor_cost(entry.path)
            while (cost := self._cost(lines)) > free and (self.files or len(lines) > 1):
                if self.files:
                    return False
                lines.pop(0 if number - lines[0].number > lines[-1].number - number else -1)
                self.notes = ["The context was shortened to fit. read_file_content shows more."]
            self._used += fixed + cost
        if file:
            file.lines += lines
        else:
            self.files.append(FileMatches(entry.path, lines))
        self.line_count += not self._keyword.files_only
        self.file_count += not (self.is_counted and entry.path == self.position[0])
        self.position, self.is_counted = (entry.path, _END_OF_FILE if self._keyword.files_only else number), True
        return True

    def _lines(self, entry: Entry, match: Match, number: int, file: FileMatches | None) -> list[Line]:
        assert entry.block
        lines = [Line(number, match.line, [(match.start, match.end)])]
        if around := self._keyword.context:
            shown = file.lines[-1].number if file else self.position[1] if self.position[0] == entry.path else 0
            before = self._context.lines(entry, max(shown + 1, number - around), number - 1)
            lines = [*before, *lines, *self._context.lines(entry, number + 1, number + around)]
        if entry.block.view == "document":
            for line in lines:
                holding = [s.title for s in entry.block.sections if s.start_line <= line.number <= s.end_line]
                line.section = holding[-1] if holding else None
        return lines if self._room is None else [shorten(line, limits.SHOWN_LINE_CHARS) for line in lines]

    def _cost(self, lines: list[Line]) -> int:
        cost, section = 0, None
        for line in lines:
            cost += len(line.text) + len(str(line.number)) + _LINE_OVERHEAD
            if line.section and line.section != section:
                cost += len(section := line.section) + _LINE_OVERHEAD
        return cost


def _explain_nothing(snapshot: Snapshot, keyword: Keyword, scope: scopes.Scope, deadline: Deadline) -> list[str]:
    def has_match(within: q.Query) -> bool:
        # A hint is not worth a long scan.
        for checked, (_, matches) in enumerate(_checked_blocks(snapshot, keyword, within, ("", 0), 1)):
            if matches or checked > _PATIENCE[-1] or deadline.passed():
                return bool(matches)
        return False

    notes = scopes.explain_filters(snapshot, scope, has_match)
    if "\n" in keyword.text and not keyword.regex:
        notes.append("A keyword matches within one line. search_documents finds a quoted phrase across lines.")
    elif not notes and not keyword.regex:
        words = keyword.text.split()[:6]
        absent = [word for word in words if fold(word).strip() and not snapshot.count(plan(word, 0))]
        if absent:
            notes.append(f"{', '.join(repr(abridge(word, 60)) for word in absent)} occurs nowhere.")
        elif len(words) > 1:
            notes.append("No line holds this exact text. search_documents finds its words in any order.")
        if any(piece in keyword.text for piece in (".*", "|", "\\")):
            notes.append("The keyword was taken literally. Set regex for a pattern.")
    return notes + scopes.explain_unsearched(snapshot, scope)
