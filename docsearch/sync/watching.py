"""What the keeper needs of a source of file events."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from docsearch.files.roots import Roots

OnEvent = Callable[[str, bool], None]
"""Takes a shown path, or "" if events were lost, and whether the content may have changed behind an equal stamp."""


class Watcher(Protocol):
    problem: str | None
    """Why some changes may raise no event."""

    def restart(self) -> None:
        """Drops all watches and starts again. The caller then compares the whole tree."""

    def adopt(self, path: str, handle: int | str) -> None:
        """Told of each visible folder just before it is listed."""

    def drain(self) -> None:
        """Delivers the events that are due, and repairs itself if it has died."""

    def close(self) -> None: ...


def system_watcher(roots: Roots, state_dir: Path, on_event: OnEvent) -> Watcher:
    if sys.platform == "linux":
        from docsearch.sync.inotify import InotifyWatcher

        return InotifyWatcher(on_event)
    else:  # noqa: RET505 - mypy reads only this form of a platform check
        from docsearch.sync.observer import ObserverWatcher

        return ObserverWatcher(roots, state_dir, on_event)
