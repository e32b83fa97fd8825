"""Linux: watchdog's inotify binding, read directly.

The kernel queues an event before the write returns, so emptying the queue proves that no finished write is unknown.
watchdog's observer has no such flush, watches ignored folders too, and loses a folder that is moved out and back.
"""

import ctypes
import errno
import os
import select
import sys
import threading
from contextlib import suppress

from watchdog.observers.inotify_c import InotifyConstants as Mask
from watchdog.observers.inotify_c import InotifyFD, WatchDescriptor, inotify_add_watch, inotify_init, inotify_rm_watch

from docsearch.files import names
from docsearch.sync.watching import OnEvent

assert sys.platform == "linux"

_EVENTS = (Mask.IN_MODIFY | Mask.IN_ATTRIB | Mask.IN_CLOSE_WRITE | Mask.IN_CREATE | Mask.IN_DELETE) | (
    Mask.IN_MOVED_FROM | Mask.IN_MOVED_TO | Mask.IN_DELETE_SELF | Mask.IN_MOVE_SELF
)
_PAUSE_SECONDS = 0.05  # The kernel merges a log's repeated events meanwhile.


class InotifyWatcher:
    def __init__(self, on_event: OnEvent) -> None:
        self.problem: str | None = None
        self._on_event = on_event
        self._lock = threading.Lock()
        self._queue = -1
        self._paths: dict[WatchDescriptor, str] = {}
        self._closed = threading.Event()
        self._reader: threading.Thread | None = None

    def restart(self) -> None:
        with self._lock:
            self._close_queue()
            self._queue = inotify_init()
            if self._queue < 0:
                self.problem = "the system's limit of watchers is reached (raise fs.inotify.max_user_instances)"
            else:
                self.problem = None
                os.set_blocking(self._queue, False)
                os.set_inheritable(self._queue, False)
        self.drain()

    def adopt(self, path: str, handle: int | str) -> None:
        with self._lock:
            if self._queue < 0:
                return
            # By its descriptor, so the watch is on the very folder that is about to be listed.
            watch = inotify_add_watch(self._queue, f"/proc/self/fd/{handle}".encode(), _EVENTS)
            if watch >= 0:
                self._paths[watch] = path
            elif (code := ctypes.get_errno()) == errno.ENOSPC:
                self.problem = "the system's limit of watches is reached (raise fs.inotify.max_user_watches)"
            else:
                self.problem = f"a folder cannot be watched ({os.strerror(code)})"

    def drain(self) -> None:
        with self._lock:
            try:
                # Bounded, or a busy writer could keep this going; one read more than fits the kernel's queue.
                for _ in range(256):
                    if self._queue >= 0:
                        self._deliver(os.read(self._queue, 1 << 16))
                if self._queue >= 0:
                    self._on_event("", False)
            except BlockingIOError:
                pass
            if not self._closed.is_set() and not (self._reader and self._reader.is_alive()):
                self._reader = threading.Thread(target=self._read, name="docsearch-events", daemon=True)
                self._reader.start()

    def _deliver(self, events: bytes) -> None:
        for watch, mask, _, name in InotifyFD._parse_event_buffer(events):
            if mask & Mask.IN_Q_OVERFLOW:
                self._on_event("", False)
            elif (folder := self._paths.get(watch)) is not None:
                path = names.join(folder, names.show(os.fsdecode(name)))
                if mask & Mask.IN_IGNORED:
                    del self._paths[watch]
                elif mask & Mask.IN_MOVED_FROM and mask & Mask.IN_ISDIR:
                    self._drop_watches_within(path)
                self._on_event(path, False)

    def _drop_watches_within(self, folder: str) -> None:
        """It may have left the tree. If it has not, the comparison of its new path watches it again."""
        for watch in [watch for watch, path in self._paths.items() if names.is_within(path, folder)]:
            del self._paths[watch]
            inotify_rm_watch(self._queue, watch)

    def _read(self) -> None:
        while not self._closed.wait(_PAUSE_SECONDS if self._queue >= 0 else 1):
            with suppress(ValueError):  # The queue was closed just now.
                poll = select.poll()
                poll.register(self._queue, select.POLLIN)
                if poll.poll(1000):
                    self.drain()

    def _close_queue(self) -> None:
        if self._queue >= 0:
            os.close(self._queue)
        self._queue = -1
        self._paths.clear()

    def close(self) -> None:
        self._closed.set()
        with self._lock:
            self._close_queue()
