"""The paths that may differ from the index, and how much of that work is done."""

import threading
from dataclasses import dataclass

_MOST_PATHS = 50_000  # Past this, comparing the whole tree is quicker.


@dataclass(frozen=True)
class Batch:
    paths: frozenset[str]
    forced: frozenset[str]
    ticket: int


class Backlog:
    """A ticket is the count of marks so far. It is served once everything marked before it is in the index."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self._paths: set[str] = set()
        self._forced: set[str] = set()
        self.ticket = 0
        self.served = 0

    def __bool__(self) -> bool:
        return bool(self._paths) or self.served < self.ticket

    def mark(self, path: str, forced: bool = False) -> None:
        with self.changed:
            was_empty = not self._paths
            self.ticket += 1
            self._paths.add(path)
            if forced and len(self._forced) < _MOST_PATHS:
                self._forced.add(path)
            if len(self._paths) > _MOST_PATHS:
                self._paths = {""}
            if was_empty:
                self.changed.notify_all()

    def renew(self) -> None:
        """Makes calls wait for the marked paths again."""
        with self.changed:
            self.ticket += 1

    def take(self) -> Batch:
        with self.changed:
            batch = Batch(frozenset(self._paths), frozenset(self._forced), self.ticket)
            self._paths, self._forced = set(), set()
            return batch

    def put_back(self, batch: Batch) -> None:
        with self.changed:
            self._paths |= batch.paths
            self._forced |= batch.forced

    def serve(self, batch: Batch) -> None:
        with self.changed:
            self.served = batch.ticket
            self.changed.notify_all()
