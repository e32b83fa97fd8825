"""Opens any file as lines with an outline. What was costly to learn is kept until the file changes."""

import io
import os
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, BinaryIO, TextIO

from docsearch.calls import Deadline
from docsearch.errors import UnreadableError
from docsearch.extract import formats, outline, plain
from docsearch.extract.document import Document
from docsearch.files.sandbox import Sandbox
from docsearch.files.walk import Walker
from docsearch.model import Section
from docsearch.search.paging import LineMap
from docsearch.settings import Settings, text_codec
from docsearch.text.shorten import byte_size

if TYPE_CHECKING:
    from docsearch.extract.workers import Extractor

_MOST_FILES = 16
_MOST_CHARS = 24 << 20
_SETTLED_SECONDS = 2  # A file that is newer than this could change again without a change of its time.


@dataclass
class _Known:
    encoding: str
    is_guess: bool = False
    document: Document | None = None
    sections: list[Section] | None = None
    map: LineMap = field(default_factory=LineMap)
    lock: threading.Lock = field(default_factory=threading.Lock)


@dataclass
class OpenText:
    path: str
    version: object
    size: int
    text: TextIO
    known: _Known

    def sections(self) -> list[Section]:
        known = self.known
        if known.sections is None:
            known.sections = []
            if outline.has_outline(self.path) and self.size <= outline.MAX_OUTLINED_BYTES:
                self.text.seek(known.map.places[0])
                known.sections = outline.outlined(self.path, self.text.read()).sections
        return known.sections


class Opener:
    def __init__(self, sandbox: Sandbox, settings: Settings, extractor: Callable[[], "Extractor"]) -> None:
        self._sandbox = sandbox
        self._settings = settings
        self._extractor = extractor
        self._lock = threading.Lock()
        self._known: OrderedDict[object, _Known] = OrderedDict()

    @contextmanager
    def open(self, typed: str, encoding: str | None = None) -> Iterator[OpenText]:
        with self._sandbox.reading(typed) as (path, file):
            codec = (
                text_codec(encoding)
                if encoding
                else Walker(self._sandbox, self._settings, plain.decode).encoding_of(path)
            )
            status = os.fstat(file.fileno())
            version = (path, codec, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
            with self._lock:
                known = self._known.get(version)
            if known is None:
                known = self._learn(path, file, codec, status.st_size)
                if known.document or (
                    status.st_size > plain.CHUNK and time.time() - status.st_mtime > _SETTLED_SECONDS
                ):
                    self._remember(version, known)
            with known.lock, _text_of(file, known) as text:
                known.map.extend(text, Deadline())
                if known.map.has_replacements and not known.document and plain.is_undamaged(file, known.encoding):
                    known.map.has_replacements = False
                yield OpenText(path, version, status.st_size, text, known)

    def _learn(self, path: str, file: BinaryIO, codec: str | None, size: int) -> _Known:
        if suffix := formats.document_format(path, file.read(plain.HEAD)):
            document = self._extractor().extract(suffix, file)
            return _Known(suffix[1:], document=document, sections=document.sections)
        if (encoding := plain.detect(file, codec, head_only=size > self._settings.max_file_size * 8)) is None:
            raise UnreadableError(
                f"it is a binary file of {byte_size(size)}; if it is text, give read_file_content its encoding"
            )
        return _Known(encoding.codec, encoding.is_guess)

    def _remember(self, version: object, known: _Known) -> None:
        with self._lock:
            self._known[version] = known
            while len(self._known) > 1 and (
                len(self._known) > _MOST_FILES
                or sum(len(kept.document.text) for kept in self._known.values() if kept.document) > _MOST_CHARS
            ):
                self._known.popitem(last=False)


@contextmanager
def _text_of(file: BinaryIO, known: _Known) -> Iterator[TextIO]:
    if known.document:
        yield io.StringIO(known.document.text)
    else:
        with plain.reader(file, known.encoding) as text:
            yield text
