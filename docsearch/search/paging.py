"""Reaches any line of a text of any size without holding it."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TextIO

from docsearch.calls import Deadline

_STEP = 1 << 20


@dataclass
class LineMap:
    """Places in a text from which reading can start, and how many lines there are as far as it has been read."""

    places: list[int] = field(default_factory=list)
    line_ends: list[int] = field(default_factory=list)
    """Before each place."""
    is_whole: bool = False
    has_unended_line: bool = False
    has_replacements: bool = False

    @property
    def lines(self) -> int:
        return self.line_ends[-1] + self.has_unended_line

    def extend(self, text: TextIO, deadline: Deadline) -> None:
        if not self.places:
            self.places, self.line_ends = [text.tell()], [0]
        while not self.is_whole:
            text.seek(self.places[-1])
            if chunk := text.read(_STEP):
                self.places.append(text.tell())
                self.line_ends.append(self.line_ends[-1] + chunk.count("\n"))
                self.has_unended_line = not chunk.endswith("\n")
                self.has_replacements = self.has_replacements or "\ufffd" in chunk
            self.is_whole = len(chunk) < _STEP
            if deadline.passed():
                return

    def read(self, text: TextIO, line: int, column: int, size: int) -> str:
        """Up to `size` characters from that place. A column past the line's end is its end."""
        nearest = max(0, bisect_left(self.line_ends, line - 1) - 1)
        text.seek(self.places[nearest])
        to_skip = line - 1 - self.line_ends[nearest]
        found = ""
        for chunk in _chunks(text):
            if to_skip:
                parts = chunk.split("\n", to_skip)
                to_skip -= len(parts) - 1
                chunk = "" if to_skip else parts[-1]
            if column:
                end = chunk.find("\n", 0, column)
                chunk, column = (chunk[end:], 0) if end >= 0 else (chunk[column:], max(0, column - len(chunk)))
            found += chunk
            if len(found) >= size:
                break
        return found[:size]


def _chunks(text: TextIO) -> Iterator[str]:
    while chunk := text.read(_STEP // 8):
        yield chunk
