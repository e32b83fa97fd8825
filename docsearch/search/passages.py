"""Chooses the lines of a block that best answer a query, and fits them into the room they are given."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, chain, islice

from docsearch import limits
from docsearch.index.entries import Block
from docsearch.model import Line, Passage, Section
from docsearch.search.scoring import Evidence, Finder
from docsearch.text import tokens
from docsearch.text.fold import normal
from docsearch.text.shorten import shorten

_SPAN = 3  # Lines that are judged together: a sentence rarely wraps over more.
_MOST_LINES = 6
_LINE_OVERHEAD = 10
_LEAST_WIDTH = 60
_SECOND_BEST = 0.7  # A further passage must score this share of the first.


@dataclass
class _Spot:
    score: float
    block: Block
    rows: list[int]
    """Lines of the block that hold query words, the most telling first."""
    table: dict[str, list[int]]
    units: int


class _Worth(dict[int, float]):
    """The summed rarity of a set of units. Here such a set is a number with one bit for each."""

    def __init__(self, finder: Finder) -> None:
        self.rarities = [unit.rarity for unit in finder.units]
        self[0] = 0.0

    def __missing__(self, units: int) -> float:
        highest = units.bit_length() - 1
        self[units] = total = self[units ^ 1 << highest] + self.rarities[highest]
        return total


def passages(blocks: list[Evidence], finder: Finder, room: int, most: int) -> list[Passage]:
    worth = _Worth(finder)
    spots = [spot for evidence in blocks[:most] for spot in _spots(evidence, finder, worth)]
    spots.sort(key=lambda spot: -spot.score)
    spots = spots or [_Spot(0, blocks[0].block, [], {}, 0)]  # It was found by its name.
    first = spots[0]

    def merit(spot: _Spot) -> float:
        """Words that the first passage lacks count most."""
        return spot.score + 2 * worth[spot.units & ~first.units]

    apart = (spot for spot in spots if abs(_line(spot) - _line(first)) > _SPAN or _section(spot) != _section(first))
    second = max(apart, key=merit, default=None) if most > 1 else None
    chosen = [first, second] if second and merit(second) >= _SECOND_BEST * first.score else [first]
    shown: set[int] = set()
    shares = [room] if len(chosen) == 1 else [room * 3 // 5, room * 2 // 5]
    built = [_passage(spot, finder, share, shown) for spot, share in zip(chosen, shares, strict=True)]
    built = [passage for passage in built if passage.lines]
    is_one_section = built and built[0].section == built[-1].section  # Then nothing shows where one passage ends.
    return sorted(built, key=lambda passage: passage.lines[0].number) if is_one_section else built


def _spots(evidence: Evidence, finder: Finder, worth: _Worth) -> list[_Spot]:
    block, table = evidence.block, evidence.table
    held, own = _lines_with_hits(evidence, finder, worth)
    sections = _sections_of(block, held)
    headed = {id(section): section for section in sections.values() if section}
    in_headings = {key: _units_in(section.title, finder, table) for key, section in headed.items()}
    spots = []
    for first, together in held.items():
        section, rows, best = sections.get(first), [first], own[first]
        for row in range(first + 1, first + _SPAN):
            if row in held and sections.get(row) is section:
                rows.append(row)
                together, best = together | held[row], own[row] if own[row] > best else best
        score = worth[together] + best / 2
        if section and (above := in_headings[id(section)]):
            # Words that its headings hold count for a passage, and the heading itself is where a topic starts.
            is_heading = block.first_line + first - section.start_line <= 1
            score += worth[above & ~together] * 0.8 + is_heading * worth[above] / 2
        spots.append((-score, first, rows, together))
    return [
        _Spot(-score, block, sorted(rows, key=lambda row: -own[row]), table, units)
        for score, _, rows, units in sorted(spots)[:8]
    ]


def _lines_with_hits(evidence: Evidence, finder: Finder, worth: _Worth) -> tuple[dict[int, int], dict[int, float]]:
    """The units of each such line, and its own score."""
    held: dict[int, int] = {}
    side_by_side: dict[int, int] = {}
    line_ends = list(accumulate(map(len, map(str.split, evidence.folded.split("\n")))))
    before, earlier = -2, -1
    for position, number in evidence.hits:
        row = bisect_right(line_ends, position)
        held[row] = held.get(row, 0) | 1 << number
        if position - before <= 1 and number != earlier:
            side_by_side[row] = side_by_side.get(row, 0) | 1 << number
        before, earlier = position, number
    own = {row: worth[units] + worth[side_by_side.get(row, 0)] / 2 for row, units in held.items()}
    if evidence.literals:
        originals, rarest = evidence.block.text.split("\n"), max(worth.rarities, default=0)
        for row in own:
            own[row] += len(finder.literals_in(originals[row])) * rarest
    return held, own


def _sections_of(block: Block, rows: Iterable[int]) -> dict[int, Section]:
    """The innermost section of each of these lines that has one."""
    ordered, sections = sorted(rows), {}
    for section in block.sections:
        first, last = section.start_line - block.first_line, section.end_line - block.first_line
        sections.update(dict.fromkeys(ordered[bisect_left(ordered, first) : bisect_right(ordered, last)], section))
    return sections


def _units_in(text: str, finder: Finder, table: dict[str, list[int]]) -> int:
    return sum({1 << number for _, number in finder.find(tokens.tokens(text), table)})


def _innermost(block: Block, line: int) -> Section | None:
    return next((s for s in reversed(block.sections) if s.start_line <= line <= s.end_line), None)


def _line(spot: _Spot) -> int:
    return spot.block.first_line + (spot.rows[0] if spot.rows else 0)


def _section(spot: _Spot) -> Section | None:
    return _innermost(spot.block, _line(spot))


def _passage(spot: _Spot, finder: Finder, room: int, shown: set[int]) -> Passage:
    block, section = spot.block, _section(spot)
    texts = block.text.split("\n")
    room -= len(section.title) + 24 if section else 0
    start = min(spot.rows, default=0)
    end = min(len(texts), start + 3 * _MOST_LINES, section.end_line + 1 - block.first_line if section else len(texts))
    # The answer tends to follow the words of the question.
    following = (row for row in range(start, end) if row not in spot.rows and any(map(str.isalnum, texts[row])))
    lines: list[Line] = []
    for row in islice(chain(spot.rows, following), _MOST_LINES):
        if block.first_line + row in shown:
            continue
        text = texts[row].strip()
        width = min(limits.SHOWN_LINE_CHARS, max(room - _LINE_OVERHEAD, 0 if lines else _LEAST_WIDTH))
        if width < min(len(text), _LEAST_WIDTH):
            break
        line = Line(block.first_line + row, text, _highlights(text, finder, spot.table))
        lines.append(shorten(line, width, _best_column(line, finder, width) if len(text) > width else None))
        shown.add(line.number)
        room -= len(lines[-1].text) + _LINE_OVERHEAD
    return Passage(section, sorted(lines, key=lambda line: line.number))


def _highlights(text: str, finder: Finder, table: dict[str, list[int]]) -> list[tuple[int, int]]:
    spans = tokens.token_spans(text)
    merged: list[tuple[int, int]] = []
    for position, number in finder.find([token for token, _, _ in spans], table):
        if (unit := finder.units[number]).selects:
            start, end = spans[position][1], spans[position + (unit.field == "pairs")][2]
            merged.append((merged.pop()[0], end) if merged and start <= merged[-1][1] else (start, end))
    return merged


def _best_column(line: Line, finder: Finder, width: int) -> int:
    """Where the very text stands, or else where the most different matches lie close together."""
    for literal in finder.literals:
        if (at := normal(line.text).find(literal)) >= 0:
            return at

    def variety(first: int) -> int:
        reach = line.highlights[first][0] + width * 2 // 3
        near = {line.text[a:b].lower() for a, b in line.highlights[first : first + 20] if b <= reach}
        return sum(map(len, near))

    return line.highlights[max(range(len(line.highlights)), key=variety)][0] if line.highlights else 0
