"""Cuts text into blocks of whole lines, and makes the tokens of each."""

from collections.abc import Iterable, Iterator

import stringzilla

from docsearch.extract.document import SEPARATOR
from docsearch.index.entries import Block, Entry, View
from docsearch.model import Section
from docsearch.text import tokens
from docsearch.text.fold import fold

BLOCK_BYTES = 8_000
"""A hit costs the same in any file: one block is fetched and checked."""
PIECE_CHARS = 128_000
"""A longer line is cut into pieces."""
_PIECE_LOOKAHEAD = 8_200  # The longest keyword, decomposed. Whatever starts in a piece has all its tokens there.
_LOOKAHEAD = 200  # Lets a phrase cross the edge of a block.


def cut(chunks: Iterable[str], view: View = "text") -> Iterator[tuple[Block, str]]:
    """Each block, with the text that follows it."""
    source = iter(chunks)
    buffer, at, line, number = "", 0, 1, 0
    ended = in_long_line = False
    while True:
        while not ended and len(buffer) - at <= PIECE_CHARS + _PIECE_LOOKAHEAD:
            if chunk := next(source, ""):
                buffer, at = buffer[at:] + chunk, 0
            ended = not chunk
        if at >= len(buffer):
            return
        end = -1 if in_long_line else _block_end(buffer, at)
        if end < 0:
            end = buffer.find("\n", at, at + PIECE_CHARS)
        if end < 0:
            end = min(len(buffer), at + PIECE_CHARS)
        continues = buffer[end : end + 1] not in ("", "\n")
        text = buffer[at:end]
        last_line = line + stringzilla.count(text.encode(), b"\n")
        following = buffer[end : end + (_PIECE_LOOKAHEAD if continues else _LOOKAHEAD)]
        yield Block(number, line, last_line, text, view, in_long_line or continues), following
        at, line = (end, line) if continues else (end + 1, last_line + 1)
        number, in_long_line = number + 1, continues


def _block_end(buffer: str, at: int) -> int:
    size = BLOCK_BYTES
    if not buffer.isascii():
        sample = buffer[at : at + size]
        size = size * len(sample) // len(sample.encode())
    if len(buffer) - at <= size * 1.25:  # A short rest would be ranked as a short text of its own.
        return len(buffer) - buffer.endswith("\n")
    return buffer.rfind("\n", at, at + size)


def entry_of(path: str, modified: int, block: Block, following: str) -> Entry:
    folded = fold(block.text + following)
    if len(following) == _LOOKAHEAD and following[0] == "\n" and not folded[-1].isspace():
        folded = folded[: max(folded.rfind(" "), folded.rfind("\n"))]  # Half a word is no word.
    entry = Entry(path, modified, block, words=tokens.words(folded), pairs=tokens.cjk_runs(folded))
    if marks := tokens.punctuation_runs(block.text + following):
        entry.pairs.append(" ".join(marks))
    # More tokens can only add candidates to a keyword search, so those for ranking share the field.
    if block.view != "source" and (parts := tokens.identifiers(block.text)):
        entry.words += " " + " ".join(parts.values())
    if block.view == "document" and (rejoined := tokens.rejoined(text := block.text + following)) != text:
        entry.words += " " + tokens.words(fold(rejoined))
    return entry


def with_sections(
    path: str, blocks: Iterable[tuple[Block, str]], sections: list[Section]
) -> Iterator[tuple[Block, str]]:
    """Gives each block its sections and its title: lines for the name, the folders, the file's title, the headings."""
    *folders, name = path.split("/")
    title = [_title_line(name), _title_line(" ".join(folders[-2:])), ""]
    headed = not (sections and sections[0].title in ("page 1", "slide 1"))
    if sections and headed:
        title[2] = _title_line(sections[0].title)
    common = "\n".join(title)
    upcoming, current = 0, list[Section]()
    for block, following in blocks:
        block.title = common
        if sections:
            current = [section for section in current if section.end_line >= block.first_line]
            while upcoming < len(sections) and sections[upcoming].start_line <= block.last_line:
                current.append(sections[upcoming])
                upcoming += 1
            block.sections = current
            own = [section.title.rpartition(SEPARATOR)[2] for section in current if section is not sections[0]]
            block.title = "\n".join([common, *map(_title_line, own if headed else ())])
        yield block, following


def _title_line(text: str) -> str:
    return " ".join([*tokens.tokens(text), *(() if text.islower() else tokens.identifiers(text).values())])
