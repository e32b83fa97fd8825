"""How work deep in a call learns that it is out of time or no longer wanted, and tells how far it is."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from docsearch import limits
from docsearch.errors import CancelledError


@dataclass(frozen=True)
class Progress:
    done: int
    total: int | None
    activity: str

    def __str__(self) -> str:
        return f"{self.activity}: {self.done}" + (f" of {self.total}" if self.total else " so far")


@dataclass
class Call:
    on_progress: Callable[[Progress], None] = lambda _: None
    cancelled: threading.Event = field(default_factory=threading.Event)

    def check(self) -> None:
        if self.cancelled.is_set():
            raise CancelledError("The call was cancelled.")

    @contextmanager
    def running(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[Call | None] = ContextVar("call", default=None)


def current_call() -> Call:
    return _current.get() or Call()


class Deadline:
    """The time that one call may work."""

    def __init__(self) -> None:
        self._call = current_call()
        self._end = time.monotonic() + limits.WORK_SECONDS

    def passed(self) -> bool:
        """Raises if the call was cancelled, so that every loop that minds the time minds that too."""
        self._call.check()
        return time.monotonic() > self._end
