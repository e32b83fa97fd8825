"""Writes to the embedded index, under its lock."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import tantivy
from filelock import BaseFileLock

from docsearch.errors import DamagedIndexError, UnavailableError
from docsearch.index.embedded.integrity import segment_files
from docsearch.index.embedded.ordered import STRAY_TAG
from docsearch.index.embedded.schema import SCHEMA, is_panic, open_tantivy
from docsearch.index.embedded.snapshot import MARK_TAG
from docsearch.index.embedded.translate import every, term
from docsearch.index.embedded.vocabulary import FILE_PREFIX, SEAL_TAG, Seal, VocabularyWriter
from docsearch.index.entries import Entry, fields_of, pack, stand_in
from docsearch.index.state import read_json

WANTED = "wanted"
_THREADS = min(os.cpu_count() or 1, 4)  # One Python thread cannot feed more.
_HEAP = 480_000_000  # Fewer, larger segments spare a build most merging.
# Tantivy queues 10,000 documents whatever their size, and only a commit waits for them. So large ones are counted.
_USUAL_BYTES = 10_000
_MOST_EXCESS_BYTES = 48 << 20
_DATA_FILE = re.compile(rf"[0-9a-f]{{32}}\..*|{FILE_PREFIX}.*|\.tmp.*")


class _Session:
    """Tantivy's writer. Opened anew each time, since it trusts what it once read of the folder."""

    def __init__(self, folder: Path) -> None:
        try:
            self.index = open_tantivy(folder)
        except ValueError as error:
            if "orrupt" in str(error):
                raise DamagedIndexError("its list of files is garbled") from None
            raise
        self.vocabulary = VocabularyWriter(folder, Seal.of(self.index.searcher()))
        self.writer = self.index.writer(_HEAP, _THREADS)


class EmbeddedWriter:
    def __init__(self, folder: Path, lock: BaseFileLock) -> None:
        self._folder = folder
        self._lock = lock
        self._session: _Session | None = None
        self._uncommitted = 0
        self._unfinished: Entry | None = None
        self._has_stand_in = False

    @contextmanager
    def _writing(self) -> Iterator[_Session]:
        try:
            if self._session is None:
                self._session = _Session(self._folder)
                self._remove_orphans(self._session.vocabulary.seal)
            self._uncommitted += 1
            yield self._session
        except BaseException as error:
            if isinstance(error, ValueError | OSError) or is_panic(error):
                full = re.search("No space left|not enough space|[Qq]uota", str(error))
                raise UnavailableError(
                    f"Cannot write the index in {self._folder.parents[1]}: "
                    + ("the disk is full. Free some space." if full else f"{error}.")
                ) from None
            raise

    def remove_file(self, path: str, keep_blocks: int = 0) -> None:
        with self._writing() as session:
            if keep_blocks:
                later = tantivy.Query.range_query(SCHEMA, "number", tantivy.FieldType.Integer, keep_blocks)
                session.writer.delete_documents_by_query(every([term("tag", f"path:{path}"), later]))
            else:
                session.writer.delete_documents_by_term("tag", f"path:{path}")

    def add(self, entry: Entry) -> None:
        fields = fields_of(entry)
        fields["body"] = body = pack(entry).encode()
        self._unfinished = None if entry.record else entry
        with self._writing() as session:
            if entry.record and self._has_stand_in:
                self._has_stand_in = False
                session.writer.delete_documents_by_query(
                    every([term("tag", f"path:{entry.path}"), term("tag", "record")])
                )
            seal = session.vocabulary.seal
            # A stand-in's key follows its file's blocks that are still to come.
            if fields["key"] > seal.last_key and not (entry.record and entry.record.unfinished):
                fields["order"], seal.numbered, seal.last_key = seal.numbered, seal.numbered + 1, fields["key"]
            else:
                fields["tag"].append(STRAY_TAG)
            session.vocabulary.add(entry.words)
            session.writer.add_document(tantivy.Document.from_dict(fields, SCHEMA))
        self._uncommitted += max(0, len(body) - _USUAL_BYTES)

    def set_mark(self, name: str, value: object) -> None:
        body = None if value is None else json.dumps([name, value]).encode()
        self._replace([f"{MARK_TAG}:{name}", MARK_TAG], body)

    def _replace(self, tags: list[str], body: bytes | None) -> None:
        with self._writing() as session:
            session.writer.delete_documents_by_term("tag", tags[0])
            if body:
                session.writer.add_document(tantivy.Document.from_dict({"tag": tags, "body": body}, SCHEMA))

    def is_full(self) -> bool:
        return self._uncommitted > _MOST_EXCESS_BYTES

    def commit(self) -> None:
        if not self._uncommitted:
            return
        if self._unfinished and not self._has_stand_in:
            self.add(stand_in(self._unfinished))
            self._has_stand_in = True
        with self._writing() as session:
            self._replace([SEAL_TAG], session.vocabulary.prepare(session.index.searcher()).packed())
            session.writer.commit()
            session.index.reload()
        self._uncommitted = 0

    def is_busy(self) -> bool:
        # Tantivy does not say whether it is merging, but a merge writes files that no commit names yet.
        for entry in self._unnamed_files() if self._session else ():
            with suppress(OSError):
                if not entry.name.startswith(FILE_PREFIX) and time.time() - os.stat(entry).st_mtime < 2:
                    return True
        return False

    def is_wanted(self) -> bool:
        with suppress(OSError):
            (self._folder / WANTED).unlink()
            return True
        return False

    def finish_batch(self) -> None:
        """Completes the vocabulary, if a large batch or a killed process left it out."""
        with self._writing() as session:
            if session.vocabulary.seal.is_whole:
                self._uncommitted = 0
            else:
                session.vocabulary.dump(session.index.searcher())
        self.commit()

    def close(self, *, tidy: bool) -> None:
        try:
            if self._session and tidy:
                with self._writing() as session:
                    session.writer.wait_merging_threads()
                    self._remove_orphans(session.vocabulary.seal)
            elif self._session:
                self._abort(self._session)
        finally:
            self._session = None
            self._lock.release()

    def _abort(self, session: _Session) -> None:
        # After a failed commit, another one would apply the deletions and lose the additions.
        try:
            session.writer.rollback()
            session.writer.wait_merging_threads()
            session.index.reload()
            self._remove_orphans(Seal.of(session.index.searcher()))
        except BaseException as error:
            if not isinstance(error, Exception) and not is_panic(error):
                raise

    def _unnamed_files(self) -> list[os.DirEntry[str]]:
        with suppress(OSError, KeyError):
            named = set(segment_files(read_json(self._folder / "meta.json")))
            with os.scandir(self._folder) as entries:
                return [entry for entry in entries if _DATA_FILE.fullmatch(entry.name) and entry.name not in named]
        return []

    def _remove_orphans(self, seal: Seal) -> None:
        """A killed writer leaves files that fill the disk, and whose names can fail later commits."""
        for entry in self._unnamed_files():
            if entry.name not in dict(seal.files):
                with suppress(OSError):  # On Windows a reader may still have it mapped.
                    os.unlink(entry)
