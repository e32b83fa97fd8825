"""What an index stores, and the fields that every back end is given for it."""

import json
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import blake2b
from typing import Any, Literal

from docsearch.files import names
from docsearch.model import Section
from docsearch.text.fold import normal
from docsearch.text.tokens import cjk_runs, pairs

FORMAT = 2
"""Raise it whenever a stored index would differ: fields, tokens, blocks, or the text that a format yields."""

LISTED_KINDS = ("text", "document", "binary", "link", "unread")
NO_STAMP = 0
"""Equals no file's stamp, so the file is read again."""
_LAST = 0xFFFFFFFF
_FLAGS = ("skipped", "pending", "unfinished", "uncertain", "settled", "has_scans")

View = Literal["text", "document", "source", "visible"]
"""HTML is stored twice: its `source` for keywords, and what is `visible` for ranking."""


@dataclass(slots=True)
class Record:
    """One for each file, and one for each folder (as `path/`) and each entry that a rule hides."""

    kind: str
    stamp: int
    size: int = 0
    skipped: str | None = None
    pending: bool = False
    """A document that awaits extraction."""
    unfinished: bool = False
    """Stands in while the file's blocks are being written."""
    uncertain: bool = False
    settled: tuple[int, int] | None = None
    """How many of its blocks appending to the file cannot change, and their checksum."""
    has_scans: bool = False


@dataclass(slots=True)
class Block:
    number: int
    first_line: int
    last_line: int
    text: str
    """Whole lines without the last line end, or one piece of a very long line."""
    view: View = "text"
    is_piece: bool = False
    sections: list[Section] = field(default_factory=list)
    title: str = ""
    """The file's name and title and the block's headings, folded."""


@dataclass(slots=True)
class Entry:
    """A block, a record, or both: a file's record travels with its last block."""

    path: str
    modified: int = 0
    """In nanoseconds."""
    block: Block | None = None
    record: Record | None = None
    words: str = ""
    """Indexed but not stored, as are the pairs."""
    pairs: list[str] = field(default_factory=list)

    @property
    def key(self) -> str:
        return key_of(self.path, self.block.last_line, self.block.number) if self.block else key_of(self.path)


def key_of(path: str, line: int = _LAST, number: int = _LAST) -> str:
    """Sorts by path, then line. With only a path, it follows all of that file."""
    return f"{path.encode().hex()}00{line:08x}{number:08x}"


def path_of_key(key: str) -> str:
    return bytes.fromhex(key[:-18]).decode()


def file_id(path: str) -> int:
    return int.from_bytes(blake2b(path.encode(), digest_size=8).digest()) >> 1


def fields_of(entry: Entry) -> dict[str, Any]:
    block, record = entry.block, entry.record
    shared, path_tags = _path_fields(entry.path)
    tags = list(path_tags)
    fields = {**shared, "key": entry.key, "modified": entry.modified, "number": _LAST, "tag": tags}
    if block:
        fields.update(number=block.number, words=entry.words)
        if block.view != "visible":
            tags.append("keyword")
        if block.view == "source":
            tags.append("source")
        else:
            tags.append("ranked")
            fields["title"] = " ".join([block.title, *pairs(cjk_runs(block.title))])
        if block.is_piece:
            tags.append("piece")
        if entry.pairs:
            fields["pairs"] = entry.pairs
    if record:
        fields.update(folder=names.parent(entry.path) + "/", stamp=record.stamp, size=record.size, kind=record.kind)
        tags += ("record", f"kind:{record.kind}", f"child:{fields['folder']}")
        if record.kind in LISTED_KINDS:
            tags.append("listed")
            fields["extension"] = names.extension(entry.path) or "(none)"
        tags += (flag for flag in _FLAGS if getattr(record, flag))
    return fields


@lru_cache(maxsize=1)
def _path_fields(path: str) -> tuple[dict[str, Any], list[str]]:
    lower = normal(path)
    name = lower.rpartition("/")[2]
    tags = [f"path:{path}", *_ancestor_tags(names.parent(path))]
    if "." in name:
        tags.append(f"suffix:{name.rpartition('.')[2]}")
    return {"file": file_id(path), "name": name, "path": lower}, tags


@lru_cache(maxsize=1)
def _ancestor_tags(folder: str) -> list[str]:
    return [f"in:{folder[:end]}" for end, char in enumerate(folder + "/") if char == "/" and end]


_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_decode = json.JSONDecoder().raw_decode


def pack(entry: Entry) -> str:
    """The stored form: a line of JSON, then the text."""
    block, record = entry.block, entry.record
    about_block = block and [
        *(block.number, block.first_line, block.last_line, block.view, block.is_piece, block.title),
        [(section.title, section.level, section.start_line, section.end_line) for section in block.sections],
    ]
    about_record = record and [
        *(record.kind, record.stamp, record.size, record.skipped),
        *(record.pending, record.unfinished, record.uncertain, record.settled, record.has_scans),
    ]
    return f"{_encode([entry.path, entry.modified, about_block, about_record])}\n{block.text if block else ''}"


def unpack(body: str) -> Entry:
    (path, modified, block, record), end = _decode(body)
    entry = Entry(path, modified, record=record and Record(*record))
    if block:
        number, first, last, view, is_piece, title, sections = block
        sections = [Section(*section) for section in sections]
        entry.block = Block(number, first, last, body[end + 1 :], view, is_piece, sections, title)
    return entry


def stand_in(entry: Entry) -> Entry:
    """Marks a file as half written, so that readers say so and the next writer starts it again."""
    return Entry(entry.path, entry.modified, record=Record("unread", NO_STAMP, unfinished=True))
