"""Notices what may have changed: by events, by a look at the roots before each call, and by a periodic sweep."""

import threading
import time
from itertools import islice

from docsearch.calls import Call
from docsearch.errors import CancelledError, UnavailableError
from docsearch.files import names, system
from docsearch.files.rules import RULE_FILES
from docsearch.index import query as q
from docsearch.sync.backlog import Backlog
from docsearch.sync.updater import Updater
from docsearch.sync.watching import Watcher, system_watcher

SWEEP_SECONDS = 60.0
_SWEEP_REST = 60  # Times the length of a sweep, which keeps it under 2% of a core.
_DEGRADED_SECONDS = 1.0
_DEGRADED_REST = 10
_MOST_SWEPT_PATHS = 1_000


class Lookout:
    def __init__(self, updater: Updater, backlog: Backlog, *, watch: bool) -> None:
        self._updater = updater
        self._backlog = backlog
        self._roots = updater.sandbox.roots
        self._poll = updater.settings.poll if watch else None
        self._watcher: Watcher | None = None
        if watch and not self._poll:
            self._watcher = system_watcher(self._roots, updater.settings.state_dir, self._on_event)
            updater.before_listing = self._watcher.adopt
        self._is_remote = False
        self._lock = threading.Lock()
        self._identities: list[tuple[int, int]] | None = None
        self._generation: str | None = None
        self._call = Call()
        self._sweeper = threading.Thread(target=self._sweep_forever, name="docsearch-sweep", daemon=True)
        if watch:
            self._sweeper.start()

    def _on_event(self, path: str, forced: bool) -> None:
        state = self._updater.sandbox.state_path
        if state is None or not names.is_within(path, state):
            folder, _, name = path.rpartition("/")
            self._backlog.mark(path, forced)
            if name.lower() in RULE_FILES:
                self._backlog.mark(folder)

    def look(self) -> None:
        """Marks every change that is known by now. Raises if a folder is missing."""
        with self._lock:
            try:
                identities = self._roots.identities()
            except UnavailableError:
                self._identities = None
                raise
            if identities != self._identities:
                self._refuse_bare_mount_point(identities)
                self._identities = identities
                self._is_remote = any(system.is_remote(root.real) for root in self._roots.all)
                if self._watcher:
                    self._watcher.restart()
                self._backlog.mark("")
            # A rebuild by another process may have read a file before a change that we have already dealt with.
            if (generation := self._updater.index.generation()) is None:
                self._updater.index.snapshot()  # Creates it.
                generation = self._updater.index.generation()
            if generation != self._generation:
                self._generation = generation
                self._backlog.mark("")
        if self._watcher:
            self._watcher.drain()

    def _refuse_bare_mount_point(self, identities: list[tuple[int, int]]) -> None:
        recorded = self._updater.home.devices()
        for number, root in enumerate(self._roots.all):
            moved = recorded is None or identities[number][0] not in recorded
            if moved and self._roots.is_empty(root) and self._updater.index.generation():
                listed = q.all_of(q.below(root.prefix), q.LISTED)
                if self._updater.index.snapshot().count(listed):
                    raise UnavailableError(
                        f"{root.given} is empty and not on the drive that was indexed, so the index is kept. "
                        "Connect the drive, or run a full reindex if the folder should be empty."
                    )

    def weakness(self) -> str | None:
        """Why a finished write may be unknown for now, or None if events report every one."""
        if self._poll:
            return f"the folder is polled every {self._poll:g} s"
        if self._watcher is None:
            return "the folder is not being watched"
        if self._watcher.problem:
            return f"watching is degraded: {self._watcher.problem}"
        return "changes that other machines make to this network share may raise no event" if self._is_remote else None

    def _sweep_forever(self) -> None:
        ended, took = time.monotonic(), 0.0
        while not self._call.cancelled.wait(min(self._poll or 1.0, 1.0, SWEEP_SECONDS)):
            least, rest = (_DEGRADED_SECONDS, _DEGRADED_REST) if self.weakness() else (SWEEP_SECONDS, _SWEEP_REST)
            if time.monotonic() - ended >= (self._poll or max(least, rest * took)):
                started = time.monotonic()
                self._sweep()
                ended = time.monotonic()
                took = ended - started

    def _sweep(self) -> None:
        """Only reads, so searches need not wait for it. What differs is marked as an event would mark it."""
        try:
            self.look()
            comparison = self._updater.comparison(self._updater.index.snapshot(), self._call)
            paths = [change.path.rstrip("/") for change in islice(comparison.differences([""]), _MOST_SWEPT_PATHS)]
        except CancelledError:
            return
        except Exception:  # The keeper meets the same failure in its own pass, and reports it.
            self._backlog.mark("")
            return
        for path in paths if len(paths) < _MOST_SWEPT_PATHS else [""]:
            self._backlog.mark(path)
        if not paths or self.weakness():
            self._updater.home.note_checked([device for device, _ in self._identities or ()])

    def close(self) -> None:
        self._call.cancelled.set()
        if self._watcher:
            self._watcher.close()
