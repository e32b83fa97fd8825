"""Every indexed word in one byte string, which is scanned for part of a word a hundred times faster than Tantivy's.

It is never behind: a seal, committed with the blocks, names its files and holds the newest words. It may hold words
that are gone. While a large build has none, queries fall back on Tantivy's own dictionary.
"""

import json
import mmap
import os
import re
import zlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path

import stringzilla
import tantivy

from docsearch.index.embedded.schema import SCHEMA
from docsearch.index.query import Part
from docsearch.text.fold import CJK_RANGES, is_cjk

SEAL_TAG = "vocabulary"
FILE_PREFIX = "words-"
_MAX_TAIL = 64 << 10  # The seal is written with each commit.
_MAX_COLLECTED = 16 << 20  # Splitting more text than this in Python takes longer than asking Tantivy for all its words.
_MAX_DICTIONARY = 32 << 20  # A larger one is asked for in smaller parts, to bound memory.


@dataclass
class Seal:
    is_whole: bool = False
    files: list[tuple[str, int]] = field(default_factory=list)
    """Names and checksums: a sorted dump of the dictionary, then the words since."""
    tail: str = ""
    alphabet: str = "0123456789abcdefghijklmnopqrstuvwxyz"
    """Every character of an indexed word, CJK aside. Tantivy lists words only by prefix."""
    numbered: int = 0
    last_key: str = ""
    """How many entries were numbered in key order, and the last of them. See `ordered`."""

    def drop_vocabulary(self) -> None:
        self.is_whole, self.files, self.tail = False, [], ""

    @classmethod
    def of(cls, searcher: tantivy.Searcher) -> "Seal":
        hits = searcher.search(tantivy.Query.term_query(SCHEMA, "tag", SEAL_TAG, "basic"), 1, False).hits
        return cls(**json.loads(searcher.doc(hits[0][1])["body"][0])) if hits else cls()

    def packed(self) -> bytes:
        return json.dumps(asdict(self), ensure_ascii=False).encode()


class Vocabulary:
    def __init__(self, folder: Path, seal: Seal) -> None:
        self._texts: list[bytes | mmap.mmap] = []
        for name, _ in seal.files:
            with (folder / name).open("rb") as file:
                self._texts.append(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        self._texts.append(f"\n{seal.tail}\n".encode())

    def expand(self, part: Part, most: int) -> list[str] | None:
        """All the words that the part can be found in, or None if there are more than `most`."""
        needle = (("" if part.open_start else "\n") + part.text + ("" if part.open_end else "\n")).encode()
        words = set()
        for text in self._texts:
            view = stringzilla.Str(memoryview(text))
            is_bounded = text is self._texts[0] and not part.open_start
            start, stop = _span_of_prefix(text, part.text.encode()) if is_bounded else (0, len(text))
            at = view.find(needle, start, stop)
            while at >= 0:
                end = text.find(b"\n", at + 1)
                words.add(text[text.rfind(b"\n", 0, at + 1) + 1 : end])
                if len(words) > most:
                    return None
                at = view.find(needle, end, stop)
        return [word.decode() for word in words]


def _span_of_prefix(dump: bytes | mmap.mmap, prefix: bytes) -> tuple[int, int]:
    """Where the words that start so lie, with the line ends around them."""

    def word_at(at: int) -> bytes:
        return dump[dump.rfind(b"\n", 0, at) + 1 : dump.find(b"\n", at)]

    start, stop = (bisect_left(range(len(dump)), bound, key=word_at) for bound in (prefix, prefix + b"\xff"))
    return start - 1, stop


class VocabularyWriter:
    def __init__(self, folder: Path, seal: Seal) -> None:
        self._folder = folder
        self.seal = seal
        self._alphabet = set(seal.alphabet)
        self._new: set[str] = set()
        self._collected = 0

    def add(self, words: str) -> None:
        if not words.isascii():
            self._alphabet.update(_other_letters().findall(words))
        if self.seal.is_whole:
            self._collected += len(words)
            self._new.update(words.split())
            if self._collected > _MAX_COLLECTED:
                self.seal.drop_vocabulary()
                self._new.clear()

    def prepare(self, searcher: tantivy.Searcher) -> Seal:
        """The seal to commit with what was added since this searcher's commit."""
        seal = self.seal
        seal.alphabet = "".join(sorted(self._alphabet))
        new = [word for word in self._new if not is_cjk(word) and not searcher.doc_freq("words", word)]
        self._new, self._collected = set(), 0
        seal.tail = "\n".join([seal.tail, *new])
        if len(seal.tail) > _MAX_TAIL:
            dump, *recent = seal.files
            earlier = [(self._folder / name).read_bytes() for name, _ in recent]
            if (
                sum(map(len, earlier)) > _MAX_COLLECTED // 2
            ):  # Time for a new dump, which drops the words that are gone.
                seal.drop_vocabulary()
            else:
                seal.files, seal.tail = [dump, self._write([*earlier, seal.tail.encode()])], ""
        return self.seal

    def dump(self, searcher: tantivy.Searcher) -> None:
        seal = self.seal
        seal.is_whole, seal.files, seal.tail = True, [self._write(self._dictionary(searcher, seal.alphabet))], ""

    def _dictionary(self, searcher: tantivy.Searcher, alphabet: str) -> Iterator[bytes]:
        is_large = sum(path.stat().st_size for path in self._folder.glob("*.term")) > _MAX_DICTIONARY
        for first in alphabet:
            if not (is_large and first.isascii()):
                prefixes = [first]
            else:
                prefixes = [first + second for second in alphabet]
                yield first.encode()
            for prefix in prefixes:
                if terms := searcher.terms_with_prefix("words", prefix):
                    yield "\n".join(sorted(term for term, _ in terms)).encode()

    def _write(self, parts: Iterable[bytes]) -> tuple[str, int]:
        name = FILE_PREFIX + os.urandom(8).hex()
        with (self._folder / name).open("wb") as file:
            file.write(b"\n")
            checksum = zlib.crc32(b"\n")
            for part in parts:
                file.write(part + b"\n")
                checksum = zlib.crc32(part + b"\n", checksum)
            file.flush()
            os.fsync(file.fileno())
        return name, checksum


@cache
def _other_letters() -> re.Pattern[str]:
    return re.compile(f"[^\\x00-\\x7f{CJK_RANGES}]")
