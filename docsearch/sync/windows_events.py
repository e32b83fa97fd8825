"""watchdog's Windows observer, without the events that docsearch itself causes."""

import os
import sys
from typing import Any

from watchdog.observers import winapi
from watchdog.observers.api import BaseObserver
from watchdog.observers.read_directory_changes import WindowsApiEmitter

from docsearch.files import system

assert sys.platform == "win32"

_CHANGES = winapi.WATCHDOG_FILE_NOTIFY_FLAGS & ~winapi.FILE_NOTIFY_CHANGE_LAST_ACCESS  # That is our own reads.


def windows_observer(state_dir: str, batch_seconds: float) -> BaseObserver:
    own = os.path.normcase(os.path.join(system.native(system.real_path(state_dir)), ""))

    class Emitter(WindowsApiEmitter):
        """It looks at each changed file, and Windows refuses to replace a file that is being looked at.

        So with the state folder inside a served one, as in a user's profile, most commits would fail.
        """

        def on_thread_start(self) -> None:
            self.notify_filter = _CHANGES
            super().on_thread_start()
            reader: Any = self._reader
            get_events = reader.get_events
            reader.get_events = lambda timeout: [
                event
                for event in get_events(timeout)
                if not os.path.normcase(os.path.join(self.watch.path, event.src_path)).startswith(own)
            ]

    return BaseObserver(Emitter, timeout=batch_seconds)
