"""Plain text: whether a file is text, in which encoding, and its characters. Search and read both decode here."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import BinaryIO

import stringzilla

CHUNK = 1 << 20
HEAD = 8192
_SAMPLE = 4096
_AMPLE_BYTES = 800  # Outside ASCII. chardet spends its time on these, and 400 Chinese characters settle it.
_SURE_BYTES = 20  # With fewer bytes outside ASCII, chardet can only guess among the legacy encodings.
_ASCII = bytes(range(128))
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_TELLING = bytes([0x1B, *range(128, 256)])
_ISO_2022 = (b"\x1b$@", b"\x1b$B", b"\x1b$(", b"\x1b$)")  # Escapes that start Japanese or Korean text.
_MOST_LINES = 2_000


@dataclass(frozen=True, slots=True)
class Encoding:
    codec: str
    is_guess: bool = False


def detect(file: BinaryIO, named: str | None = None, *, head_only: bool = False) -> Encoding | None:
    """None for a binary file. A named encoding is believed, unless the file is plainly no text in it."""
    file.seek(0)
    head = file.read(HEAD)
    marked = head.startswith(_MARKS)
    if named in ("utf-16", "utf-32") and not head.startswith((*_MARKS[1:], codecs.BOM_UTF32_BE)):
        return Encoding(f"{named}-le")
    if named and (b"\0" not in head or named.startswith(("utf-16", "utf-32"))):
        return Encoding(named)
    file.seek(0)
    sample = head if marked or b"\0" in head else _sample(io.BytesIO(head) if head_only else file)
    codec = _detected(sample)
    if codec is None:
        return None
    return Encoding(codec, not codec.startswith(("utf", "iso2022")) and _is_weak_evidence(sample))


def _is_weak_evidence(sample: bytes) -> bool:
    """Too few bytes, or nearly all of them UTF-8: one damaged byte makes chardet name a legacy encoding."""
    telling = len(sample.translate(None, _ASCII))
    return telling < _SURE_BYTES or len(sample) - len(sample.decode(errors="ignore").encode()) < telling / 5


@lru_cache(maxsize=256)  # Files of one project often share their only such line, an author's name.
def _detected(sample: bytes) -> str | None:
    if not sample:
        return "utf-8"
    import chardet

    codec = chardet.detect(sample, compat_names=False)["encoding"]
    return "utf-8" if codec in ("ascii", "utf-8-sig") else codec


def _sample(file: BinaryIO) -> bytes:
    """The lines that say something about the encoding. Given ASCII too, chardet overlooks them."""
    sample, seen, evidence = b"", set(), 0
    for line, is_cut in islice(_telling_lines(file), _MOST_LINES):
        # A log repeats one message, which says no more the second time.
        if (telling := line.translate(None, _ASCII) or line) not in seen:
            seen.add(telling)
            sample += b"\n" + line
            evidence += len(telling)
            # chardet forgives half a character only at the very end.
            if is_cut or len(sample) >= _SAMPLE or evidence >= _AMPLE_BYTES:
                break
    return sample


def _telling_lines(file: BinaryIO) -> Iterator[tuple[bytes, bool]]:
    while chunk := file.read(CHUNK) + file.readline(_SAMPLE):
        end = len(chunk) if chunk.isascii() and b"\x1b" not in chunk else 0
        while (at := _next_telling(chunk, end)) >= 0:
            earliest = max(end, at - 200)
            start = max(earliest, chunk.rfind(b"\n", earliest, at) + 1)
            line_end = chunk.find(b"\n", at, at + _SAMPLE)
            end = line_end if line_end >= 0 else at + _SAMPLE
            yield chunk[start:end], line_end < 0


def _next_telling(chunk: bytes, start: int) -> int:
    at: int = stringzilla.find_first_of(chunk, _TELLING, start)
    while at >= 0 and chunk[at] == 0x1B and not chunk.startswith(_ISO_2022, at):
        at = stringzilla.find_first_of(chunk, _TELLING, at + 1)
    return at


@contextmanager
def reader(file: BinaryIO, codec: str) -> Iterator[io.TextIOWrapper]:
    """The text from its start, with each line end as `\\n` and no byte order mark."""
    file.seek(0)
    text = io.TextIOWrapper(file, codec, "replace")
    try:
        if text.read(1) != "\ufeff":
            text.seek(0)
        yield text
    finally:
        if not file.closed:
            text.detach()


def chunks(file: BinaryIO, codec: str) -> Iterator[str]:
    with reader(file, codec) as text:
        while chunk := text.read(CHUNK):
            yield chunk


def is_undamaged(file: BinaryIO, codec: str) -> bool:
    """Whether a small file's replacement characters are its own, as in a page about Unicode."""
    file.seek(0)
    data = file.read(CHUNK + 1)
    return len(data) <= CHUNK and data.decode(codec, "replace") == data.decode(codec, "ignore")


def decode(data: bytes) -> str:
    """A small file whole, such as one of settings."""
    file = io.BytesIO(data)
    encoding = detect(file)
    return "".join(chunks(file, encoding.codec)) if encoding else ""
