"""Finds the headings of Markdown, reStructuredText, manual pages and plain text."""

import re
from collections.abc import Iterator
from itertools import takewhile

from docsearch.extract.document import Heading

_MAX_HEADING = 300  # Longer lines are never tried, which also bounds the patterns' backtracking.
_MOST_STACKED = 12
_FENCE = re.compile(r"\s*(?:(?:[-*+]|\d+\.) +)?(`{3,}(?=[^`]*$)|~{3,})")
_HASHES = re.compile(r" {0,3}(#{1,6})[ \t\u3000]+(.*)")
_SETEXT = re.compile(r" {0,3}(=+|--+)\s*")
_ADORNMENT = re.compile(r"""([=\-~^"'`#*+:._])\1+\s*""")
_DEFINITION = re.compile(
    r"( *)\.\. (?:\w+:)?(?:function|class|method|classmethod|staticmethod|decorator|exception|data|attribute|macro"
    r"|type|struct|option|cmdoption|envvar):: +([^(]+)"
)
_NUMERAL = r"\s?[0-9０-９一二三四五六七八九十百千零〇两]+\s?"
_CHINESE_LEVELS = (
    re.compile(rf"第{_NUMERAL}(?:部分|[部篇编編卷])(?:[\s:：].*)?"),
    re.compile(rf"第{_NUMERAL}[章回].{{0,40}}|(?i:chapter) (?:\d+|[IVXLC]+)\b(?:[.:\s]+[A-Z].*)?"),
    re.compile(rf"第{_NUMERAL}[节節].{{0,40}}"),
    re.compile(r"[一二三四五六七八九十]+、.{1,40}"),
    re.compile(r"[（(][一二三四五六七八九十]+[）)].{1,40}"),
)
_NUMBERED = re.compile(r"(\d{1,2}(?:\.\d{1,2}){0,4})(?:[.)]?\s+|[.、](?=[^\x00-\x7f]))([^\W\d_].*)")


def markdown(lines: list[str]) -> Iterator[Heading]:
    fence = ""
    body = 0
    if lines[0].rstrip() == "---":  # Front matter, whose closing line would underline a heading.
        body = next((n + 1 for n, line in enumerate(lines[1:200], 1) if line.rstrip() in ("---", "...")), 0)
    paragraph = 0
    for index in range(body, len(lines)):
        line = lines[index]
        paragraph, lines_above = 0, paragraph
        if len(line) > _MAX_HEADING:
            paragraph = 2
        elif fence:
            if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
                fence = ""
        elif opening := _FENCE.match(line):
            fence = opening[1]
        elif hashes := _HASHES.match(line):
            title = re.sub(r"\s#+$|\s*\{[#:].*\}$", "", hashes[2].rstrip())
            yield Heading(index + 1, len(hashes[1]), re.sub(r"\[([^\]]*)\]\([^)]*\)|`|\*\*", r"\1", title))
        elif lines_above == 1 and _SETEXT.fullmatch(line):
            yield Heading(index, 1 if "=" in line else 2, lines[index - 1])
        elif line.strip():
            paragraph = 2 if line.startswith(("    ", "\t", "- ", "* ", ">", "|", "<")) else lines_above + 1


def restructured(lines: list[str]) -> Iterator[Heading]:
    styles: dict[tuple[str, bool], int] = {}
    for index, line in enumerate(lines):
        if not 2 <= len(line) <= _MAX_HEADING or line[0].isalnum():
            continue
        if ":: " in line and (definition := _DEFINITION.match(line)):
            indent = len(definition[1])
            yield Heading(index + 1, 100 + indent, definition[2], _last_indented(lines, index, indent))
        elif index and _ADORNMENT.fullmatch(line):
            title, rule = lines[index - 1].rstrip(), line.rstrip()
            above = lines[index - 2].rstrip() if index > 1 else ""
            overlined = above == rule
            is_title = title and not _ADORNMENT.fullmatch(title) and len(rule) >= min(len(title), 4)
            if is_title and (overlined or (not title[0].isspace() and (not above or _ADORNMENT.fullmatch(above)))):
                level = styles.setdefault((rule[0], overlined), len(styles) + 1)
                yield Heading(index - overlined, level, re.sub(r":[\w:]{1,20}:`[!~]?|`", "", title[:_MAX_HEADING]))


def _last_indented(lines: list[str], first: int, indent: int) -> int:
    # Definitions that stand in a stack share the text below them.
    last = first + len(list(takewhile(_DEFINITION.match, lines[first + 1 : first + _MOST_STACKED])))
    for index in range(last + 1, len(lines)):
        if lines[index].strip():
            if lines[index][: indent + 1].strip():
                break
            last = index
    return last + 1


def manual_page(lines: list[str]) -> Iterator[Heading]:
    for index, line in enumerate(lines):
        if line[:4].upper() in (".SH ", ".SS "):
            yield Heading(index + 1, 1 if line[2] in "Hh" else 2, line[4:].replace('"', ""))


def plain_text(lines: list[str]) -> list[Heading]:
    """Text that underlines its headings is read as reStructuredText, in which numbered lines are lists."""
    underlined = list(restructured(lines))
    if len(underlined) > 1:
        return underlined
    numbered = [heading for heading in _numbered(lines) if all(heading.line != title.line for title in underlined)]
    return sorted([title._replace(level=0) for title in underlined] + numbered)


def _numbered(lines: list[str]) -> Iterator[Heading]:
    chapter = None
    for index, line in enumerate(lines):
        title = line.strip() if len(line) <= 100 and not line.startswith(("    ", "\t")) else ""
        if not title or title[-1] in ".,;:。，；：" or "...." in title:
            continue
        if numbered := _NUMBERED.fullmatch(title):
            number, *deeper = map(int, numbered[1].split("."))
            before, after = (lines[n].strip()[:100] if 0 <= n < len(lines) else "" for n in (index - 1, index + 1))
            beside = [near[1] for text in (before, after) if (near := _NUMBERED.match(text)) and not near[2].islower()]
            # Neighbours of its own depth make it part of a list or a table of contents.
            is_listed = any(other.count(".") == len(deeper) for other in beside)
            stands_out = not after or (not before and len(title.encode()) <= 40) or bool(beside)
            is_next = chapter is None or number == chapter + 1
            if not numbered[2][0].islower() and not is_listed and (deeper or (stands_out and is_next)):
                chapter = number
                yield Heading(index + 1, len(_CHINESE_LEVELS) + 1 + len(deeper), title)
        elif title[0] in "第Cc一二三四五六七八九十（(" and "。" not in title:
            for level, pattern in enumerate(_CHINESE_LEVELS, 1):
                if pattern.fullmatch(title):
                    chapter = None
                    yield Heading(index + 1, level, title)
                    break
