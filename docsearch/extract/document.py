"""What every format yields: lines, and sections over them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from docsearch.model import Section
from docsearch.text.shorten import abridge

SEPARATOR = " > "
_MAX_TITLE = 100
_MAX_NESTING = 8
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\xad\ud800-\udfff\ufeff\ufffe\uffff]")


class Heading(NamedTuple):
    line: int
    level: int
    title: str
    last_line: int | None = None
    """Where the section ends, if the format says so."""


@dataclass(frozen=True)
class Document:
    text: str
    sections: list[Section]
    has_scans: bool = False
    """Some pages show only a picture."""


def count_lines(text: str) -> int:
    return text.count("\n") + (text[-1:] not in ("", "\n"))


def nest(headings: Iterable[Heading], total_lines: int) -> list[Section]:
    """A section runs to the next heading of its level or above."""
    listed = [heading for heading in headings if heading.title.strip()]
    ends = [heading.last_line or total_lines for heading in listed]
    titles: list[tuple[str, int]] = []
    above: list[int] = []
    for number, heading in enumerate(listed):
        while above and (
            listed[above[-1]].level >= heading.level or ends[above[-1]] < heading.line or len(above) >= _MAX_NESTING
        ):
            closed = above.pop()
            ends[closed] = listed[closed].last_line or heading.line - 1
        own = abridge(" ".join(heading.title.split()), _MAX_TITLE)
        titles.append((titles[above[-1]][0] + SEPARATOR + own if above else own, len(above) + 1))
        above.append(number)
    return [
        Section(title, level, heading.line, max(heading.line, end))
        for heading, (title, level), end in zip(listed, titles, ends, strict=True)
    ]


class DocumentBuilder:
    def __init__(self) -> None:
        self._lines: list[str] = []
        self._headings: list[Heading] = []

    def add(self, text: str) -> None:
        for line in text.replace("\r", "\n").split("\n"):
            if line := _UNPRINTABLE.sub("", line.replace("\xa0", " ")).rstrip():
                self._lines.append(line)

    def start_section(self, title: str, level: int = 1) -> None:
        self._fill_empty_section()
        self._headings.append(Heading(len(self._lines) + 1, level, _UNPRINTABLE.sub("", title)))

    def add_heading(self, title: str, level: int) -> None:
        if title.strip():
            self.start_section(title, level)
            self.add(title)

    def build(self) -> Document:
        self._fill_empty_section()
        return Document("".join(line + "\n" for line in self._lines), nest(self._headings, len(self._lines)))

    def _fill_empty_section(self) -> None:
        # A blank page gets a blank line, or reading it would give the next page.
        if self._headings and self._headings[-1].line > len(self._lines):
            self._lines.append("")
