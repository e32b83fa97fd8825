"""Windows, macOS and the rest: a watchdog observer for each root."""

import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers.api import BaseObserver

from docsearch.files import system
from docsearch.files.roots import Roots
from docsearch.sync.watching import OnEvent

_BATCH_SECONDS = 0.05  # The default holds events back for a second.
_NO_CHANGE = (events.FileOpenedEvent, events.FileClosedNoWriteEvent, events.DirModifiedEvent)


def _new_observer(state_dir: Path) -> BaseObserver:
    if sys.platform == "win32":
        from docsearch.sync.windows_events import windows_observer

        return windows_observer(str(state_dir), _BATCH_SECONDS)
    else:  # noqa: RET505 - mypy reads only this form of a platform check
        from watchdog.observers import Observer

        return Observer(timeout=_BATCH_SECONDS)


class ObserverWatcher(events.FileSystemEventHandler):
    def __init__(self, roots: Roots, state_dir: Path, on_event: OnEvent) -> None:
        self._state_dir = state_dir
        self.problem: str | None = None
        self._roots = roots
        self._on_event = on_event
        self._lock = threading.RLock()
        self._observer: BaseObserver | None = None

    def restart(self) -> None:
        with self._lock:
            self.close()
            self._observer = _new_observer(self._state_dir)
            try:
                for root in self._roots.all:
                    self._observer.schedule(self, system.native(root.real), recursive=True)
                self._observer.start()
                self.problem = None
            except OSError as error:
                self.close()
                self.problem = f"the folder cannot be watched ({error.strerror})"

    def adopt(self, path: str, handle: int | str) -> None:
        """The watch of a root covers all its folders."""

    def drain(self) -> None:
        with self._lock:
            observer = self._observer
            if observer and not all(thread.is_alive() for thread in (observer, *observer.emitters)):
                self.restart()
                self._on_event("", False)

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if isinstance(event, events.EventsLostEvent):
            self._on_event("", False)
        elif not isinstance(event, _NO_CHANGE):
            for place in filter(None, (event.src_path, event.dest_path)):
                path = self._roots.shown(system.plain(os.fsdecode(place)), real_only=True)
                # Windows keeps no change time, so a file whose time was put back looks untouched.
                self._on_event(path or "", os.name == "nt" and not event.is_directory)

    def close(self) -> None:
        with self._lock:
            if self._observer:
                with suppress(OSError, RuntimeError):
                    self._observer.stop()
            self._observer = None
