"""A file's lines as the index holds them: the context of a match, and a line that is stored in pieces."""

from collections.abc import Iterator
from itertools import islice, takewhile

from docsearch.calls import current_call
from docsearch.index import query as q
from docsearch.index.entries import Block, Entry, key_of
from docsearch.index.protocol import Snapshot
from docsearch.model import Line
from docsearch.search.matchers import Match, Matcher

SEARCHABLE = q.tag("keyword")
WINDOW_PIECES = 128  # Some 16 million characters. A longer line is matched in windows that share a piece.


def _blocks_from(snapshot: Snapshot, path: str, line: int, expected: int) -> Iterator[Block]:
    after = key_of(path, line - 1) if line > 1 else None
    entries = snapshot.scan(q.all_of(q.at_path(path), SEARCHABLE), after, expected)
    return (entry.block for entry in entries if entry.block)


def match_in_pieces(snapshot: Snapshot, path: str, line: int, matcher: Matcher) -> Match | None:
    blocks = takewhile(lambda block: block.first_line == line, _blocks_from(snapshot, path, line, 16))
    pieces = (block.text for block in blocks)
    window = list(islice(pieces, WINDOW_PIECES))
    lead = ""
    while True:
        current_call().check()
        more = list(islice(pieces, WINDOW_PIECES - 1))
        text = lead + "".join(window)
        found = next(matcher.lines(text), None)
        # An edge of the window is no edge of the line, and the neighbouring window sees that place whole.
        if found and not (lead and found.start == 0) and not (more and found.end == len(text)):
            return found
        if not more:
            return None
        lead, window = window[-2][-1:], [window[-1], *more]


class Context:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._entry: Entry | None = None
        self._known: dict[int, str] = {}

    def lines(self, entry: Entry, first: int, last: int) -> list[Line]:
        assert entry.block
        if entry is not self._entry:
            self._entry, self._known = entry, {}
            self._learn(entry.block)
        if entry.record and entry.block.view != "source":
            last = min(last, entry.block.last_line)
        wanted = range(max(1, first), last + 1)
        if missing := [number for number in wanted if number not in self._known]:
            for block in _blocks_from(self._snapshot, entry.path, missing[0], 3):
                self._learn(block)
                if block.last_line >= missing[-1]:
                    break
        return [Line(number, self._known[number], is_context=True) for number in wanted if number in self._known]

    def _learn(self, block: Block) -> None:
        for number, text in enumerate(block.text.split("\n"), block.first_line):
            self._known.setdefault(number, text + "…" if block.is_piece else text)
