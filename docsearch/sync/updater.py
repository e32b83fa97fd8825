"""One pass: compare some paths with the index, and write the difference."""

import os
import time
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from docsearch.calls import Call, Progress
from docsearch.errors import UnavailableError
from docsearch.extract import plain
from docsearch.files.sandbox import Sandbox
from docsearch.files.walk import Walker
from docsearch.index.entries import LISTED_KINDS
from docsearch.index.protocol import Index, Snapshot, Writer
from docsearch.index.state import Home
from docsearch.settings import Settings
from docsearch.sync import builds
from docsearch.sync.compare import Change, Comparison, Partition
from docsearch.sync.ingest import Ingest

_MOST_HELD = 100_000  # Changes kept from the count, which gives progress its total. Past this the walk is repeated.
_LARGE_FILE = 4 << 20  # Among events these go last, so that they hold up nothing else.
_READ_AHEAD = 64  # Files. A first build mostly reads what is not cached, and waiting for each took a third of its time.
_FIRST_COMMIT_SECONDS = 2.0
_LONGEST_COMMIT_SECONDS = 30.0  # Each commit makes segments, and many of those have to be merged.


@dataclass
class Updater:
    index: Index
    home: Home
    sandbox: Sandbox
    settings: Settings
    partition: Partition
    before_listing: Callable[[str, int | str], None] = lambda path, handle: None
    tally: Counter[str] = field(default_factory=Counter)
    """Files added, updated and removed since the start."""

    def comparison(self, snapshot: Snapshot, call: Call) -> Comparison:
        walker = Walker(self.sandbox, self.settings, plain.decode, self.before_listing)
        return Comparison(snapshot, walker, call, self.partition, os.name != "nt" and not self.settings.opensearch)

    def update(
        self,
        writer: Writer,
        paths: Collection[str],
        call: Call,
        forced: Collection[str] = (),
        on_write: Callable[[str], None] = lambda path: None,
    ) -> bool:
        """Commits as it goes, so that searches work and a restart resumes. True if anything was written."""
        identities = self.sandbox.roots.identities()
        snapshot = self.index.snapshot()
        changes, total = self._count(snapshot, paths, forced, call)
        run = _Run(writer, call, total, self.partition if "" in paths else None, lambda: self._confirm(identities))
        ingest = Ingest(self.sandbox, self.settings, snapshot, writer, run.commit_if_due)
        tally: Counter[str] = Counter()
        if "" not in paths:
            changes = _large_last(changes, run.commit_if_written)
        for change in self._read_ahead(changes) if total > _READ_AHEAD else changes:
            on_write(change.path)
            record = ingest.apply(change)
            if change.was_listed or (record and record.kind in LISTED_KINDS):
                tally["removed" if change.role is None else "updated" if change.is_known else "added"] += 1
            run.advance()
        _require_whole(snapshot)
        if "" in paths:
            builds.mark_done(writer, snapshot, self.partition, was_marked=run.has_marked)
        self._confirm(identities)
        writer.commit()
        self.tally += tally
        if "" in paths:
            self.home.note_checked([device for device, _ in identities])
        return total > 0

    def _count(
        self, snapshot: Snapshot, paths: Collection[str], forced: Collection[str], call: Call
    ) -> tuple[Iterable[Change], int]:
        changes = self.comparison(snapshot, call).differences(paths, forced)
        held: list[Change] = []
        total = 0
        call.on_progress(Progress(0, None, "looking for changes"))
        while some := list(islice(changes, 5_000)):
            total += len(some)
            held = held + some if total <= _MOST_HELD else []
            call.on_progress(Progress(total, None, "looking for changes"))
        _require_whole(snapshot)
        return held if total <= _MOST_HELD else self.comparison(snapshot, call).differences(paths, forced), total

    def _read_ahead(self, changes: Iterable[Change]) -> Iterator[Change]:
        coming: deque[Change] = deque()
        for change in changes:
            if change.role == "file" and not change.reason:
                self.sandbox.prefetch(change.path)
            coming.append(change)
            if len(coming) > _READ_AHEAD:
                yield coming.popleft()
        yield from coming

    def _confirm(self, identities: list[tuple[int, int]]) -> None:
        """A folder that vanished during the pass must not be written down as emptied."""
        if self.sandbox.roots.identities() != identities:
            raise UnavailableError("The folder was replaced while it was being indexed.")


class _Run:
    def __init__(
        self, writer: Writer, call: Call, total: int, marking: Partition | None, confirm: Callable[[], None]
    ) -> None:
        self._writer = writer
        self._call = call
        self._total = total
        self._marking = marking
        self._confirm = confirm
        self._done = 0
        self._interval = _FIRST_COMMIT_SECONDS
        self._due = time.monotonic() + self._interval
        self.has_marked = False

    def _progress(self) -> Progress:
        return Progress(self._done, max(self._done, self._total), "indexing files")

    def advance(self) -> None:
        self._done += 1
        if self._done % 32 == 1 or self._done == self._total:
            self._call.on_progress(self._progress())
        self.commit_if_due()

    def commit_if_due(self) -> None:
        self._call.check()
        if self._writer.is_full() or time.monotonic() > self._due:
            self._commit()
            self._interval = min(5 * self._interval, _LONGEST_COMMIT_SECONDS)
            self._due = time.monotonic() + self._interval

    def commit_if_written(self) -> None:
        if self._done:
            self._commit()

    def _commit(self) -> None:
        if self._marking:
            builds.mark_under_way(self._writer, self._marking, self._progress())
            self.has_marked = True
        self._confirm()
        self._writer.commit()


def _require_whole(snapshot: Snapshot) -> None:
    if snapshot.failure:
        raise UnavailableError(f"Cannot update the index: {snapshot.failure}.")


def _large_last(changes: Iterable[Change], between: Callable[[], None]) -> Iterator[Change]:
    large = []
    for change in changes:
        if change.size > _LARGE_FILE:
            large.append(change)
        else:
            yield change
    if large:
        between()
    yield from sorted(large, key=lambda change: change.size)
