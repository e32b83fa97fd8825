"""The embedded index's folders. Each build has its own, and `current` names the one in use.

`HOME/v<format>-<tables>/current`, where the tables are those that folding depends on: Unicode's and OpenCC's.
"""

import logging
import os
import re
import shutil
import threading
import time
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from typing import TYPE_CHECKING, TypeVar

import tantivy

from docsearch.errors import DamagedIndexError, UnavailableError
from docsearch.index.embedded.integrity import Ledger
from docsearch.index.embedded.schema import create_tantivy, noticing_damage, open_tantivy
from docsearch.index.embedded.snapshot import EmbeddedSnapshot
from docsearch.index.embedded.vocabulary import Seal, Vocabulary
from docsearch.index.entries import FORMAT
from docsearch.index.protocol import Snapshot, Writer
from docsearch.index.state import Home, explaining_state, lock_at, try_lock, write_atomically

if TYPE_CHECKING:
    from filelock import BaseFileLock

log = logging.getLogger(__name__)
T = TypeVar("T")
_GENERATION = re.compile(r"g[0-9a-f]{12}")
_ATTEMPTS = 8  # A writer may replace files between our looks, and on Windows it briefly bars them.


class EmbeddedIndex:
    def __init__(self, home: Home) -> None:
        self._home = home
        self.location = str(home.path)
        self._folder = home.path / f"v{FORMAT}-{unicodedata.unidata_version}-{version('opencc')}"
        self._pointer = self._folder / "current"
        self._staged: tuple[str, BaseFileLock] | None = None
        self._guard = threading.Lock()
        self._opened: str | None = None
        self._ledger = Ledger(self._folder)
        self._reader: tantivy.Index | None = None
        self._snapshot: EmbeddedSnapshot | None = None

    def generation(self) -> str | None:
        if self._staged:
            return self._staged[0]
        try:
            name = _retrying_denied(self._read_pointer)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise UnavailableError(f"Cannot read the index in {self.location}: {error.strerror}.") from None
        return name if _GENERATION.fullmatch(name) else "garbled"

    def _read_pointer(self) -> str:
        with open(self._pointer, "rb", buffering=0) as file:
            return file.read(64).decode("latin-1")

    def _ensure(self) -> str:
        if generation := self.generation():
            return generation
        self._create_folder()
        with explaining_state(self._folder), lock_at(self._folder / "switch.lock"):
            if not self.generation():
                self._explain_formats()
                self._switch_to(self._new_generation())
        return self._ensure()

    def _create_folder(self) -> None:
        self._home.create()
        with explaining_state(self._folder):
            self._folder.mkdir(0o700, exist_ok=True)

    def _explain_formats(self) -> None:
        for other in self._home.path.glob("v*-*"):
            stored = other.name[1:].partition("-")[0]
            if stored.isdecimal() and int(stored) < FORMAT:
                log.warning("The index is in an older format. Building it again.")
                shutil.rmtree(other, ignore_errors=True)
            elif other != self._folder:
                log.warning("The index is from a newer or different installation. Leaving it, and building another.")
            elif any(_GENERATION.fullmatch(path.name) for path in other.iterdir()):
                log.warning("The index is damaged (its pointer is missing). Building it again.")

    def _new_generation(self) -> str:
        name = "g" + os.urandom(6).hex()
        (self._folder / name).mkdir(0o700)
        try:
            create_tantivy(self._folder / name)
        except ValueError as error:
            shutil.rmtree(self._folder / name, ignore_errors=True)
            raise OSError(str(error)) from None
        return name

    def _switch_to(self, generation: str) -> None:
        _retrying_denied(lambda: write_atomically(self._pointer, generation))
        self._remove_unused()

    def _remove_unused(self) -> None:
        current = self.generation()
        for old in self._folder.glob("g*"):
            # A staged generation is locked by its builder.
            if old.name != current and (unused := try_lock(old / "staged.lock")):
                unused.release()
                shutil.rmtree(old, ignore_errors=True)

    def snapshot(self) -> Snapshot:
        with self._guard:
            problem = ""
            for attempt in range(_ATTEMPTS):
                try:
                    return self._open(self._ensure())
                except (OSError, ValueError, DamagedIndexError) as error:
                    self._ledger.forget()
                    self._reader = self._snapshot = None
                    if isinstance(error, OSError) and not isinstance(error, FileNotFoundError | PermissionError):
                        raise UnavailableError(f"Cannot read the index in {self.location}: {error}.") from None
                    problem = str(error) if isinstance(error, DamagedIndexError) else "a file is missing or garbled"
                    time.sleep(attempt * 0.005)
            raise DamagedIndexError(problem)

    def _open(self, generation: str) -> Snapshot:
        folder = self._folder / generation
        if generation != self._opened:
            self._opened, self._ledger, self._reader, self._snapshot = generation, Ledger(folder), None, None
        if self._snapshot and self._ledger.is_unchanged():
            return self._snapshot
        meta = self._ledger.verify_segments()
        with noticing_damage():
            self._reader = self._reader or open_tantivy(folder)
            self._reader.reload()
            seal = Seal.of(self._reader.searcher())
        for name, checksum in seal.files:
            self._ledger.verify(name, checksum)
        self._ledger.record()
        vocabulary = Vocabulary(folder, seal) if seal.is_whole else None
        # A merge commits nothing, but it changes scores and the order of ties.
        state = [generation, str(meta.get("opstamp")), *(segment["segment_id"] for segment in meta["segments"])]
        self._snapshot = EmbeddedSnapshot(self._reader, meta, seal, vocabulary, ".".join(state))
        return self._snapshot

    def try_writer(self, partition: str) -> Writer | None:
        from docsearch.index.embedded.writer import WANTED, EmbeddedWriter

        generation = self._ensure()
        self._home.create()
        with explaining_state(self._folder):
            if lock := try_lock(self._folder / generation / "write.lock"):
                return EmbeddedWriter(self._folder / generation, lock)
        with suppress(OSError):
            (self._folder / generation / WANTED).touch()
        return None

    def stage(self) -> "EmbeddedIndex":
        staged = EmbeddedIndex(self._home)
        self._create_folder()
        with explaining_state(self._folder), lock_at(self._folder / "switch.lock"):
            self._remove_unused()
            name = self._new_generation()
            lock = lock_at(self._folder / name / "staged.lock")
            lock.acquire()
        staged._staged = name, lock
        return staged

    def publish(self) -> None:
        assert self._staged
        (name, lock), self._staged = self._staged, None
        with explaining_state(self._folder), lock_at(self._folder / "switch.lock"):
            lock.release()
            self._switch_to(name)

    def abandon(self) -> None:
        if self._staged:
            (name, lock), self._staged = self._staged, None
            self._reader = self._snapshot = None
            lock.release()
            shutil.rmtree(self._folder / name, ignore_errors=True)

    def replace_damaged(self) -> None:
        with self._guard, explaining_state(self._folder), lock_at(self._folder / "switch.lock"):
            self._reader = self._snapshot = None
            if not self._staged and self.generation() == self._opened:
                self._switch_to(self._new_generation())

    def release(self) -> None:
        self._reader = self._snapshot = None

    def delete(self) -> None:
        self.release()
        shutil.rmtree(self._folder, ignore_errors=True)


def _retrying_denied(action: Callable[[], T]) -> T:
    """Windows denies access to a file for the moment in which another process replaces or reads it."""
    for attempt in range(_ATTEMPTS):
        with suppress(PermissionError):
            return action()
        time.sleep(attempt * 0.01)
    return action()
