"""Works through the documents that a pass left pending, beside other updates.

The queue is the index itself, so it survives a kill. One process of a machine works on it at a time.
"""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from docsearch.calls import Call
from docsearch.errors import CancelledError, NotPermittedError, UnreadableError
from docsearch.extract import formats, plain
from docsearch.extract.document import Document
from docsearch.index import query as q
from docsearch.index.entries import NO_STAMP, Entry, Record, file_id
from docsearch.index.protocol import Writer
from docsearch.index.state import explaining_state, try_lock
from docsearch.sync.compare import modified_time
from docsearch.sync.ingest import Ingest, failed
from docsearch.sync.updater import Updater

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from docsearch.extract.workers import Extractor

_MOST_TAKEN = 512
_MOST_WAITING_CHARS = 32 << 20
_WRITE_SECONDS = 0.5

_Outcome = tuple[Record, Document | None]


class DocumentQueue:
    def __init__(
        self, updater: Updater, extractor: Callable[[], "Extractor"], on_ready: Callable[[], None], lock_name: str
    ) -> None:
        self._updater = updater
        self._extractor = extractor
        self._on_ready = on_ready
        self._lock_name = lock_name
        self._lock: BaseFileLock | None = None
        self._pool: ThreadPoolExecutor | None = None
        self._call = Call()
        self._taken: dict[str, tuple[Entry, Future[_Outcome]]] = {}
        self._room = threading.Condition()
        self._waiting_chars = 0
        self._written_at = 0.0
        self.remaining = 0
        """Of this process's partition; for several partitions, only those in hand."""

    def fill(self) -> None:
        snapshot = self._updater.index.snapshot()
        partition = self._updater.partition
        pending = snapshot.count(q.PENDING)
        if pending and self._lock is None:
            with explaining_state(self._updater.home.path):
                self._lock = try_lock(self._updater.home.path / f"{self._lock_name}.lock")
        if self._lock and len(self._taken) < min(pending, _MOST_TAKEN // 2):
            self._pool = self._pool or ThreadPoolExecutor(self._extractor().capacity, "docsearch-documents")
            entries = snapshot.scan(q.PENDING, None, min(pending, _MOST_TAKEN))
            free = (entry for entry in entries if entry.path not in self._taken and partition.owns(entry.path))
            for entry in islice(free, _MOST_TAKEN - len(self._taken)):
                self._taken[entry.path] = entry, self._pool.submit(self._extract, entry)
            if self._taken:
                next(reversed(self._taken.values()))[1].add_done_callback(lambda _: self._on_ready())
        self.remaining = len(self._taken) if self._lock and partition.of > 1 else pending
        if self._lock and not self._taken:
            self._lock.release()
            self._lock = None
        if self._pool and not self._taken:
            self._extractor().release_idle()

    def forget(self, path: str) -> None:
        """The file has changed, so what is being extracted may be out of date."""
        if taken := self._taken.pop(path, None):
            taken[1].cancel()

    def has_results(self) -> bool:
        done = sum(future.done() for _, future in self._taken.values())
        overdue = time.monotonic() - self._written_at > _WRITE_SECONDS or self._waiting_chars > _MOST_WAITING_CHARS
        return done > 0 and (overdue or done == len(self._taken))

    def write(self, writer: Writer) -> None:
        updater = self._updater
        snapshot = updater.index.snapshot()
        done = [self._taken.pop(path) for path, (_, future) in list(self._taken.items()) if future.done()]
        with self._room:
            self._waiting_chars = 0
            self._room.notify_all()
        stamps = snapshot.stamps(q.all_of(q.PENDING, q.InFiles(frozenset(file_id(entry.path) for entry, _ in done))))
        ingest = Ingest(updater.sandbox, updater.settings, snapshot, writer, self._call.check)
        for entry, future in done:
            still_wanted = entry.record and stamps.get(file_id(entry.path)) == entry.record.stamp
            if still_wanted and not isinstance(future.exception(), CancelledError):
                ingest.apply_document(entry, *future.result())
        writer.commit()
        self._written_at = time.monotonic()

    def _extract(self, entry: Entry) -> _Outcome:
        assert entry.record
        record = replace(entry.record, pending=False)
        with self._room:
            # The timeout covers text that was counted here but then forgotten.
            self._room.wait_for(lambda: self._waiting_chars <= _MOST_WAITING_CHARS or self._call.cancelled.is_set(), 30)
        try:
            with self._call.running(), self._updater.sandbox.open(entry.path) as file:
                status = os.fstat(file.fileno())
                if os.name != "nt" and (modified_time(status), status.st_size) != (entry.modified, record.size):
                    record.stamp = NO_STAMP  # Not the file that was compared.
                if (suffix := formats.document_format(entry.path, file.read(plain.HEAD))) is None:
                    raise NotPermittedError
                document = self._extractor().extract(suffix, file)
        except UnreadableError as error:
            return replace(record, skipped=str(error)), None
        except NotPermittedError:
            return replace(record, skipped="it changed while it was being read", stamp=NO_STAMP), None
        except OSError as error:
            return failed(record, error), None
        with self._room:
            self._waiting_chars += len(document.text)
        return replace(record, has_scans=document.has_scans), document

    def close(self) -> None:
        self._call.cancelled.set()
        with self._room:
            self._room.notify_all()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        if self._lock:
            self._lock.release()
