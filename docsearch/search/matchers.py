"""Decides which lines match a keyword. The index only narrows down where to look."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, Protocol

from docsearch.errors import BadInputError
from docsearch.text.fold import CJK_RANGES, is_cjk, is_word_char, normal

_composed: Callable[[str], str] = partial(unicodedata.normalize, "NFC")
_OPEN_QUOTE = re.compile(r"(?:[^\\]|\\[^Q]|\\Q.*?\\E)*+\\Q.*", re.DOTALL)
_STARTER = re.compile("[\x00-\x7f\u4e00-\u9fff]")  # Never composes with what stands before it.
_STRETCH = 4096


class Match(NamedTuple):
    line_index: int
    line: str
    start: int
    end: int


class Matcher(Protocol):
    def lines(self, text: str) -> Iterator[Match]:
        """The first match of each line that has one."""


class LiteralMatcher:
    def __init__(self, keyword: str, *, case_sensitive: bool, whole_word: bool) -> None:
        self._prepare = _composed if case_sensitive else normal
        self._needle = self._prepare(keyword)
        self._whole_word = whole_word
        self._is_possible = "\n" not in keyword

    def lines(self, text: str) -> Iterator[Match]:
        prepared, needle = self._prepare(text), self._needle
        at = prepared.find(needle) if self._is_possible else -1
        originals = text.split("\n") if at >= 0 and not text.isascii() else None
        index = counted_to = 0
        while at >= 0:
            if self._whole_word and not _is_whole(prepared, at, at + len(needle)):
                at = prepared.find(needle, at + 1)
                continue
            start, end = prepared.rfind("\n", 0, at) + 1, prepared.find("\n", at)
            end = len(prepared) if end < 0 else end
            index += prepared.count("\n", counted_to, start)
            counted_to = end
            if originals is None:
                yield Match(index, text[start:end], at - start, at - start + len(needle))
            else:
                yield _placed(index, originals[index], end - start, at - start, len(needle), self._prepare)
            at = prepared.find(needle, end)


class RegexMatcher:
    def __init__(self, pattern: str, *, case_sensitive: bool, whole_word: bool) -> None:
        import re2

        options = re2.Options()
        options.case_sensitive, options.never_nl, options.log_errors = case_sensitive, True, False
        options.never_capture, options.max_mem = True, 64 << 20
        pattern = _composed(pattern)
        try:
            re2.compile(pattern.encode(), options)
            if _OPEN_QUOTE.fullmatch(pattern):
                pattern += "\\E"
            self._pattern = re2.compile(f"(?m){pattern}".encode(), options)
            edge = f"[^\\pL\\pN\\pM_]|[{CJK_RANGES}]"
            self._bounded: Any = whole_word and re2.compile(f"(?:^|{edge})(?:{pattern})(?:$|{edge})".encode(), options)
        except re2.error as error:
            reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
            raise BadInputError(
                f"Bad regex: {reason}. The syntax is RE2's: no lookaround or backreferences, and "
                r"\x{4e00} or \p{Han} for \u4e00. "
                "Turn regex off to search for the text itself."
            ) from None
        # These would see the edges of a block, or cross a line end, where they should see a line's.
        self._line_by_line = re.search(r"\\[AzC]|-[imsU]{0,3}m", pattern) is not None

    def lines(self, text: str) -> Iterator[Match]:
        data = _composed(text).encode()
        originals = None
        for index, line, found in self._matching_lines(data):
            if self._bounded and not (found := self._whole_match(line)):
                continue
            originals = originals or text.split("\n")
            start, length = (
                len(line[: found[0]].decode(errors="ignore")),
                len(line[slice(*found)].decode(errors="ignore")),
            )
            yield _placed(index, originals[index], len(line.decode()), start, length, _composed)

    def _matching_lines(self, data: bytes) -> Iterator[tuple[int, bytes, Any]]:
        if self._line_by_line:
            for index, line in enumerate(data.split(b"\n")):
                if found := self._pattern.search(line):
                    yield index, line, found.span()
            return
        index = position = 0
        while position <= len(data) and (found := self._pattern.search(data, position)):
            first, last = found.span()
            start, end = data.rfind(b"\n", 0, first) + 1, data.find(b"\n", first)
            end = len(data) if end < 0 else end
            index += data.count(b"\n", position, start)
            yield index, data[start:end], (first - start, last - start)
            index, position = index + 1, end + 1

    def _whole_match(self, line: bytes) -> tuple[int, int] | None:
        for found in self._pattern.finditer(line):
            start, end = found.span()
            before, inner = (
                line[max(0, start - 4) : start].decode(errors="ignore"),
                line[start:end].decode(errors="ignore"),
            )
            around = before + inner + line[end : end + 4].decode(errors="ignore")
            if _is_whole(around, len(before), len(before) + len(inner)):
                return start, end
        # `a|ab` finds `a` first, where only `ab` is a whole word.
        found = self._bounded.search(line)
        return found.span() if found else None


def _is_whole(text: str, start: int, end: int) -> bool:
    joins_before = start > 0 and is_word_char(text[start - 1]) and not is_cjk(text[start : start + 1])
    joins_after = end < len(text) and is_word_char(text[end]) and not is_cjk(text[end - 1 : end])
    return not (joins_before or joins_after)


def _placed(
    index: int, line: str, prepared_length: int, start: int, length: int, prepare: Callable[[str], str]
) -> Match:
    """Turns a place in the prepared line into one in the original."""
    if prepared_length == len(line) and "İ" not in line:  # It grows, which could make up for what shrinks.
        return Match(index, line, start, start + length)
    return Match(index, line, _original(line, start, prepare), _original(line, start + length, prepare))


def _original(line: str, column: int, prepare: Callable[[str], str]) -> int:
    start = 0
    while (cut := _STARTER.search(line, start + _STRETCH)) and (
        size := len(prepare(line[start : cut.start()]))
    ) <= column:
        start, column = cut.start(), column - size
    rest = line[start : cut.start() if cut else None]
    return start + bisect_left(range(len(rest) + 1), column + 1, key=lambda end: len(prepare(rest[:end]))) - 1
