"""Wires the parts together for one set of folders and settings, and says of each answer how current it is."""

import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypeVar

from docsearch import limits
from docsearch.errors import BadInputError, DamagedIndexError, DocsearchError, UnavailableError
from docsearch.files.roots import Roots
from docsearch.files.sandbox import Sandbox
from docsearch.index import query as q
from docsearch.index.backends import open_index
from docsearch.index.protocol import Index, Snapshot
from docsearch.index.state import Home
from docsearch.model import ReindexResult, Result, Status, StoredIndex
from docsearch.search import listing
from docsearch.search.opened import Opener
from docsearch.settings import Settings
from docsearch.sync import builds
from docsearch.sync.compare import Partition
from docsearch.sync.keeper import Keeper
from docsearch.sync.updater import Updater
from docsearch.text.shorten import duration

if TYPE_CHECKING:
    from docsearch.extract.workers import Extractor

R = TypeVar("R", bound=Result)

Upkeep = Literal["watch", "start", "finish", "none"]
"""Keep the index current; update it once, in the background; update it before answering; or only read it."""

_DAMAGE_NOTE_SECONDS = 120
_ATTEMPTS = 6


class Session:
    def __init__(
        self,
        folders: Sequence[str],
        settings: Settings,
        upkeep: Upkeep,
        room: int | None = None,
        partition: Partition | None = None,
    ) -> None:
        self.settings = settings
        self.upkeep = upkeep
        self.room = room
        """The characters that a reply has for its results, or None if results are not for a reply."""
        self._partition = partition or Partition()
        self._lock = threading.RLock()
        self._keeper: Keeper | None = None
        self._extractor: Extractor | None = None
        self._is_closed = False
        self._bind(Roots(folders or ["."]))

    def _bind(self, roots: Roots) -> None:
        self._sandbox = Sandbox(roots, self.settings)
        self.home = Home.of([root.real for root in roots.all], [root.prefix for root in roots.all], self.settings)
        self._opener = Opener(self._sandbox, self.settings, self._shared_extractor)
        self.__dict__.pop("index", None)

    @cached_property
    def index(self) -> Index:
        return open_index(self.home, self.settings)

    @property
    def sandbox(self) -> Sandbox:
        self._follow_roots()
        return self._sandbox

    @property
    def opener(self) -> Opener:
        self._follow_roots()
        return self._opener

    def _follow_roots(self) -> None:
        """A root that is a link may have a new target, which has an index of its own."""
        with self._lock:
            if self._is_closed:
                raise DocsearchError("This workspace is closed. Make a new one.")
            if self._sandbox.roots.moved():
                self._stop_keeper(0)
                self._bind(Roots(self._sandbox.roots.given))

    def _shared_extractor(self) -> "Extractor":
        from docsearch.extract.workers import Extractor

        with self._lock:
            self._extractor = self._extractor or Extractor()
            return self._extractor

    def _updater(self, index: Index) -> Updater:
        return Updater(index, self.home, self.sandbox, self.settings, self._partition)

    def start(self) -> Keeper | None:
        with self._lock:
            self._follow_roots()
            if self._keeper is None and self.upkeep != "none":
                self._keeper = Keeper(self._updater(self.index), self._shared_extractor, watch=self.upkeep == "watch")
            return self._keeper

    def answer(self, ask: Callable[[Snapshot], R]) -> R:
        """Brings the index up to date as far as time allows, asks it, and adds what the reader should know."""
        for attempt in range(_ATTEMPTS):
            keeper = self.start()
            try:
                generation = self.index.generation()
                if keeper is None and generation is None:
                    raise UnavailableError("There is no index for this folder yet. Run `docsearch reindex` on it.")
                behind = keeper and keeper.catch_up(None if self.upkeep == "finish" else limits.WAIT_SECONDS)
                snapshot = self.index.snapshot()
                if keeper and not behind and self.index.generation() != generation:
                    continue  # A rebuild took the index's place meanwhile, and may lack the latest changes.
                if keeper and not behind and keeper.doubts(snapshot):
                    if attempt < _ATTEMPTS // 2:
                        continue
                    behind = "another process is updating the index"
                behind = behind or builds.unfinished_work(snapshot)
                result = ask(snapshot)
                behind = behind or builds.half_written(snapshot) or snapshot.failure
            except DamagedIndexError as damage:
                if keeper is None:
                    raise UnavailableError(f"The index is damaged ({damage}). Run `docsearch reindex`.") from None
                keeper.repair(damage)
            else:
                result.incomplete = result.incomplete or behind
                result.notes += self._freshness_notes(keeper, snapshot)
                return result
        raise UnavailableError("The index keeps being damaged or replaced. Check the disk, or use another --state-dir.")

    def _weakness(self, keeper: Keeper | None) -> str | None:
        if self.upkeep == "finish":
            return None
        return keeper.lookout.weakness() if keeper else "the folder is not being watched here"

    def _checked_at(self, snapshot: Snapshot) -> float | None:
        return max(filter(None, (self.home.checked_at(), builds.built_at(snapshot))), default=None)

    def _freshness_notes(self, keeper: Keeper | None, snapshot: Snapshot) -> list[str]:
        notes = []
        if keeper and keeper.repaired and time.monotonic() - keeper.repaired[1] < _DAMAGE_NOTE_SECONDS:
            notes.append(f"The index was damaged ({keeper.repaired[0]}), so it was rebuilt from the files.")
        if weakness := self._weakness(keeper):
            checked = self._checked_at(snapshot)
            age = f" It was last checked {duration(time.time() - checked)} ago." if checked else ""
            notes.append(f"{weakness[0].upper()}{weakness[1:]}.{age}")
        return notes

    def status(self, cursor: str | None) -> Status:
        roots = self.sandbox.roots

        def describe(snapshot: Snapshot | None) -> Status:
            kinds = snapshot.groups(q.LISTED, "kind", "size").values() if snapshot else ()
            room = self.room and self.room // 2
            count, skipped, more = (
                listing.skipped_files(snapshot, q.EVERYTHING, cursor, room) if snapshot else (0, [], None)
            )
            checked = snapshot and self._checked_at(snapshot)
            homes = [home for home in Home.all_in(self.settings.state_dir) if home.serves(self.home.about["folders"])]
            return Status(
                folders=[root.real for root in roots.all],
                location=self.index.location,
                files=sum(group.entries for group in kinds),
                size=sum(group.total for group in kinds),
                watching="off" if self.upkeep != "watch" else "polling" if self.settings.poll else "on",
                last_checked=datetime.fromtimestamp(checked, UTC) if checked else None,
                indexes=[
                    StoredIndex(str(home.path), home.size(), home.about["settings"], home.path == self.home.path)
                    for home in homes
                ],
                skipped_count=count,
                skipped=skipped,
                cursor=more,
            )

        if self.upkeep == "none" and self.index.generation() is None:
            roots.identities()
            result = describe(None)
            result.incomplete = "there is no index with these settings yet; run reindex"
            return result
        return self.answer(describe)

    def reindex(self, folder: str | None, *, full: bool) -> ReindexResult:
        started = time.monotonic()
        self.sandbox.roots.identities()
        path = self._path_to_reindex(folder or "")
        if full and (path or self._partition.of > 1):
            raise BadInputError("A full rebuild covers the whole index. Leave out the folder and the partition.")
        tally = self._rebuild() if full else Counter[str]()
        was_running = self._keeper is not None
        before = Counter(self._keeper.updater.tally if self._keeper else ())
        with self._some_keeper() as keeper:
            keeper.catch_up(None, path if was_running else None)  # A new keeper compares everything anyway.
            tally += keeper.updater.tally - before if not full else Counter[str]()

            def describe(snapshot: Snapshot) -> ReindexResult:
                within = q.any_of(q.below(path), q.at_path(path))
                count, skipped, _ = listing.skipped_files(snapshot, within, None, self.room and self.room // 2)
                return ReindexResult(
                    added=tally["added"],
                    updated=tally["updated"],
                    removed=tally["removed"],
                    files=snapshot.count(q.LISTED),
                    seconds=time.monotonic() - started,
                    skipped_count=count,
                    skipped=skipped,
                )

            return self.answer(describe)

    def _path_to_reindex(self, typed: str) -> str:
        try:
            return self.sandbox.resolve(typed)
        except DocsearchError:
            path = self.sandbox.spell(typed)  # It may be gone, and still be in the index.
            if self.index.generation() and self.index.snapshot().count(q.any_of(q.below(path), q.at_path(path))):
                return path
            raise

    @contextmanager
    def _some_keeper(self) -> Iterator[Keeper]:
        keeper = self.start() or Keeper(self._updater(self.index), self._shared_extractor, watch=False)
        try:
            yield keeper
        finally:
            if self.upkeep == "none":
                keeper.close()

    def _rebuild(self) -> Counter[str]:
        """Builds beside the index in use, which goes on answering."""
        staged = self.index.stage()
        keeper = Keeper(self._updater(staged), self._shared_extractor, watch=False, role=f"-{os.getpid()}")
        try:
            try:
                keeper.catch_up(None)
            finally:
                keeper.close()
            staged.publish()
        finally:
            staged.abandon()
        return keeper.updater.tally

    def _stop_keeper(self, seconds: float | None) -> None:
        keeper, self._keeper = self._keeper, None
        if keeper:
            keeper.close(seconds)

    def close(self, seconds: float | None = None) -> None:
        """With `seconds`, leaves unfinished what takes longer. The process should then exit."""
        self._is_closed = True
        if self._extractor:
            self._extractor.close()
        self._stop_keeper(seconds)
        if index := self.__dict__.pop("index", None):
            index.release()
