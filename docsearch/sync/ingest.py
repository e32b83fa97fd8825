"""Reads one changed file and writes its entries."""

import io
import os
import time
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import BinaryIO

from docsearch.errors import NotPermittedError, UnreadableError
from docsearch.extract import formats, outline, plain
from docsearch.extract.document import Document
from docsearch.files.sandbox import Sandbox
from docsearch.files.walk import GONE
from docsearch.index import query as q
from docsearch.index.entries import NO_STAMP, Block, Entry, Record
from docsearch.index.protocol import Snapshot, Writer
from docsearch.settings import Settings
from docsearch.sync import blocks
from docsearch.sync.compare import Change
from docsearch.text.shorten import byte_size

GROWING_BYTES = 256 << 10
"""Of a larger file that has only grown, just the end is indexed again."""
_TICK = 20_000_000  # Nanoseconds. Systems stamp files from a clock that ticks at least this often.
_COARSE_TICK = 2_000_000_000  # FAT's.

_Blocks = Iterator[tuple[Block, str]]


class Ingest:
    def __init__(
        self, sandbox: Sandbox, settings: Settings, snapshot: Snapshot, writer: Writer, after_entry: Callable[[], None]
    ) -> None:
        self._sandbox = sandbox
        self._max_size = settings.max_file_size
        self._snapshot = snapshot
        self._writer = writer
        self._after_entry = after_entry

    def apply(self, change: Change) -> Record | None:
        """Returns the record that was written."""
        if change.role is None:
            self._writer.remove_file(change.path)
            return None
        record = Record("unread" if change.role == "file" else change.role, change.stamp, change.size, change.reason)
        if change.role != "file" or change.reason:
            self._replace(change, record)
            return record
        if not _wait_out_tick(change.changed):
            record.stamp = NO_STAMP
        try:
            with self._sandbox.open(change.path) as file:
                if change.is_outdated_by(os.fstat(file.fileno())):
                    record.stamp = NO_STAMP  # The compared file may come back, and its stamp would vouch for this text.
                # A small file is looked at several times, and is best read once.
                data = file.read(change.size + 1) if change.size <= plain.CHUNK else None
                file.seek(0)
                self._read(change, record, file if data is None or len(data) > change.size else io.BytesIO(data))
                return record
        except NotPermittedError:
            record = Record("hidden", record.stamp)
        except UnreadableError as error:
            record.skipped = str(error)
        except OSError as error:
            if error.errno in GONE:
                return self.apply(Change(change.path, None))
            record = failed(Record("unread", record.stamp, record.size), error)
        self._writer.remove_file(change.path)  # Some blocks may have been written before the failure.
        self._write(change.path, change.modified, (), record)
        return record

    def apply_document(self, pending: Entry, record: Record, document: Document | None) -> None:
        self._writer.remove_file(pending.path)
        cut = blocks.cut([document.text] if document else [], "document")
        sections = document.sections if document else []
        self._write(pending.path, pending.modified, blocks.with_sections(pending.path, cut, sections), record)

    def _replace(self, change: Change, record: Record, content: Iterable[tuple[Block, str]] = ()) -> None:
        if change.is_known:
            self._writer.remove_file(change.path)
        self._write(change.path, change.modified, content, record)

    def _write(self, path: str, modified: int, content: Iterable[tuple[Block, str]], record: Record) -> None:
        last = None
        for block, following in content:
            if last:
                self._writer.add(last)
                self._after_entry()
            last = blocks.entry_of(path, modified, block, following)
        last = last or Entry(path, modified)
        last.record = record
        self._writer.add(last)

    def _read(self, change: Change, record: Record, file: BinaryIO) -> None:
        too_large = change.size > self._max_size
        if suffix := formats.document_format(change.path, file.read(plain.HEAD)):
            record.kind, record.skipped = "document", formats.refusal(suffix)
            record.pending = not (record.skipped or too_large)
            encoding = None
        else:
            encoding = plain.detect(file, change.encoding, head_only=too_large)
            record.kind = "text" if encoding else "binary"
        if too_large and record.kind != "binary":
            record.skipped = f"larger than {byte_size(self._max_size)}; raise --max-file-size to search it"
        if encoding is None or too_large:
            return self._replace(change, record)

        def text() -> Iterator[str]:
            has_replacements = False
            for chunk in plain.chunks(file, encoding.codec):
                has_replacements = has_replacements or "\ufffd" in chunk
                yield chunk
            record.uncertain = encoding.is_guess or (has_replacements and not plain.is_undamaged(file, encoding.codec))

        if outline.has_outline(change.path) and change.size <= outline.MAX_OUTLINED_BYTES:
            whole = "".join(text())
            seen = outline.outlined(change.path, whole)
            if outline.is_html(change.path):
                return self._replace(change, record, _html_blocks(change.path, whole, seen))
            if seen.sections:
                return self._replace(
                    change, record, blocks.with_sections(change.path, blocks.cut([whole]), seen.sections)
                )
        if change.size < GROWING_BYTES:
            return self._replace(change, record, blocks.with_sections(change.path, blocks.cut(text()), []))
        return self._extend(change, record, lambda: blocks.with_sections(change.path, blocks.cut(text()), []))

    def _extend(self, change: Change, record: Record, read: Callable[[], _Blocks]) -> None:
        """Keeps the stored blocks if the file still starts with them."""
        stored = (
            self._snapshot.largest(q.all_of(q.at_path(change.path), q.tag("settled")), "size", 0, 1)
            if change.is_known
            else []
        )
        # Kept blocks keep their time, and a filter by time relies on that being no later than the file's.
        if stored and stored[0].record and stored[0].record.settled and stored[0].modified <= change.modified:
            count, checksum = stored[0].record.settled
            source = read()
            sums = _Checksums(record)
            deque(islice(sums.passing(source), count), maxlen=0)
            if sums.recent and sums.recent[-1] == (count, checksum) and (first := next(source, None)):
                self._writer.remove_file(change.path, keep_blocks=count)
                return self._write(change.path, change.modified, sums.passing(chain([first], source)), record)
            del source  # Lets go of the file before it is read again.
        return self._replace(change, record, _Checksums(record).passing(read()))


class _Checksums:
    """Keeps a record's `settled` two blocks behind, since appending can change those."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._checksum = 0
        self.recent: deque[tuple[int, int]] = deque(maxlen=3)

    def passing(self, content: Iterable[tuple[Block, str]]) -> _Blocks:
        for block, following in content:
            self._checksum = zlib.crc32(f"{block.text}\0{following}\0".encode(), self._checksum)
            self.recent.append((block.number + 1, self._checksum))
            self._record.settled = self.recent[0] if len(self.recent) == 3 else None
            yield block, following


def _html_blocks(path: str, source: str, seen: Document) -> _Blocks:
    count = 0
    for block, following in blocks.cut([source], "source"):
        count += 1
        yield block, following
    for block, following in blocks.with_sections(path, blocks.cut([seen.text], "visible"), seen.sections):
        block.number += count
        yield block, following


def _wait_out_tick(changed: int) -> bool:
    """A second write within the tick of the first would leave the stamp as it is. False if the tick is too long."""
    age = time.time_ns() - changed
    if changed % 1_000_000_000 == 0:
        return abs(age) > _COARSE_TICK
    if abs(age) < _TICK:
        time.sleep((_TICK - age) / 1e9)
    return True


def failed(record: Record, error: OSError) -> Record:
    record.skipped = f"unreadable ({error.strerror})"
    # Mending permissions changes a POSIX stamp. Anything else, such as Office's lock on Windows, passes unseen.
    if os.name == "nt" or not isinstance(error, PermissionError):
        record.stamp = NO_STAMP
    return record
