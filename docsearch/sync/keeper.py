"""The one thread of a process that writes to the index, and the means for a call to wait for it."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from docsearch.calls import Call, Progress, current_call
from docsearch.errors import BadInputError, CancelledError, DamagedIndexError, DocsearchError, UnavailableError
from docsearch.index import query as q
from docsearch.index.protocol import Snapshot, Writer
from docsearch.sync.backlog import Backlog, Batch
from docsearch.sync.documents import DocumentQueue
from docsearch.sync.lookout import Lookout
from docsearch.sync.updater import Updater

if TYPE_CHECKING:
    from docsearch.extract.workers import Extractor

log = logging.getLogger(__name__)

_QUIET_SECONDS = 0.2  # Unless a call is waiting, events gather this long,
_BUSY_SECONDS = 5.0  # and up to this long while they never stop,
_REST = 10  # and at least this many times the length of the last pass. So a growing log cannot hold a core.
_LONGEST_REST_SECONDS = 30.0
_LINGER_SECONDS = 0.03  # A merge shows itself within this time of the commit that starts it.
_ATTEMPTS = 6  # Windows refuses a commit now and then, so a waiting call sees a few tried.
_FEW_DOCUMENTS = 100  # Waiting for more than these would only slow each call.


class Keeper:
    def __init__(self, updater: Updater, extractor: Callable[[], "Extractor"], *, watch: bool, role: str = "") -> None:
        self.updater = updater
        self._index = updater.index
        self._backlog = Backlog()
        self._changed = self._backlog.changed
        self.lookout = Lookout(updater, self._backlog, watch=watch)
        lock_name = f"extract{role}-{updater.partition.number}"
        self._documents = DocumentQueue(updater, extractor, self._hurry, lock_name)
        self._call = Call(self._set_progress)
        self._writer: Writer | None = None
        self._writer_generation: str | None = None
        self._is_hurried = True
        self._is_finishing = False
        self._progress = Progress(0, None, "looking for changes")
        self._compared_unlocked: tuple[str, int] | None = None
        self._only_confirmed: str | None = None
        """The one version of the index that was found current, while another process holds the lock."""
        self._problem: DocsearchError | None = None
        self._failures = 0
        self._delay = _QUIET_SECONDS
        self._due = self._passed_at = self._wrote_at = 0.0
        self.repaired: tuple[str, float] | None = None
        """The last damage that was found, and when."""
        self._thread = threading.Thread(target=self._run, name="docsearch-keeper", daemon=True)
        self._thread.start()

    def catch_up(self, seconds: float | None, folder: str | None = None) -> str | None:
        """Waits until the index holds every change known by now, and compares `folder` too. Else says what is left."""
        call = current_call()
        end = None if seconds is None else time.monotonic() + seconds
        self.lookout.look()
        if folder is not None:
            self._backlog.mark(folder)
        backlog, most_documents = self._backlog, 0
        ticket, failures = backlog.ticket, self._failures
        while True:
            with self._changed:
                documents = self._documents.remaining
                most_documents = max(most_documents, documents)
                if backlog.served >= ticket and (not documents or (end and documents > _FEW_DOCUMENTS)):
                    return None
                if self._problem and self._failures >= failures + _ATTEMPTS:
                    if end is None or isinstance(self._problem, BadInputError):
                        raise self._problem
                    return f"the index could not be updated. {self._problem}".rstrip(".")
                if end and time.monotonic() > end:
                    return None if backlog.served >= ticket else f"the index is being updated ({self._progress})"
                if backlog.served < ticket or self._problem:
                    self._is_hurried = True
                    self._changed.notify_all()
                self._wait_for_news(ticket)
            call.check()
            self._call.check()
            if backlog.served < ticket:
                call.on_progress(self._progress)
            elif documents:
                call.on_progress(Progress(most_documents - documents, most_documents, "extracting documents"))

    def _wait_for_news(self, ticket: int) -> None:
        # With a predicate, since waiting calls would otherwise wake one another without end.
        def state() -> tuple[bool, int, int]:
            return self._backlog.served >= ticket, self._documents.remaining, self._failures

        before = state()
        self._changed.wait_for(lambda: state() != before, 0.1)

    def doubts(self, snapshot: Snapshot) -> bool:
        """The lock's holder may since have committed what it read earlier. If so, the next `catch_up` compares again."""
        confirmed = self._only_confirmed
        if is_doubtful := confirmed is not None and confirmed != snapshot.version:
            self._backlog.renew()
        return is_doubtful

    def repair(self, damage: DamagedIndexError) -> None:
        log.warning("The index is damaged (%s). Building it again.", damage)
        self.repaired = str(damage), time.monotonic()
        self._index.replace_damaged()

    def _set_progress(self, progress: Progress) -> None:
        self._progress = progress

    def _hurry(self) -> None:
        with self._changed:
            self._is_hurried = True
            self._changed.notify_all()

    def _run(self) -> None:
        while not (self._call.cancelled.is_set() or self._is_finishing):
            with self._changed:
                if not self._is_hurried:
                    self._changed.wait(self._pause())
                is_hurried, self._is_hurried = self._is_hurried, False
            try:
                self._step(is_hurried)
            except CancelledError:
                break
            except BaseException as error:  # A panic in Rust is no Exception, and must not end this thread.
                self._recover(error)
        self._documents.close()
        with suppress(DocsearchError):
            self._release(tidy=not self._call.cancelled.is_set())

    def _pause(self) -> float:
        if self._writer or (self._backlog and self._compared_unlocked):
            return 0.01
        if self._backlog:
            return min(1.0, max(0.01, self._due - time.monotonic()))
        return 0.05 if self._documents.remaining else 1.0

    def _step(self, is_hurried: bool) -> None:
        if self._problem and not is_hurried and time.monotonic() < self._due:
            return
        is_wanted = self._writer is not None and self._writer.is_wanted()
        if is_wanted and self._writer and not self._writer.is_busy():
            self._release(tidy=True)
            time.sleep(0.015)  # Long enough for the other process to take its turn.
        self.lookout.look()
        if not self._backlog:
            self._due = max(self._due, time.monotonic() + self._delay)
        elif is_hurried or is_wanted or time.monotonic() >= self._due:
            self._pass()
        if self._documents.has_results() and (writer := self._hold()):
            self._documents.write(writer)
            self._wrote_at = time.monotonic()
            writer.finish_batch()
        self._documents.fill()
        with self._changed:
            self._problem = None
            self._changed.notify_all()
        if self._writer and time.monotonic() - self._wrote_at > _LINGER_SECONDS and not self._writer.is_busy():
            self._release(tidy=True)

    def _pass(self) -> None:
        batch, started = self._backlog.take(), time.monotonic()
        try:
            if (writer := self._hold()) is None:
                self._backlog.put_back(batch)
                return self._compare_unlocked(batch)
            self._compared_unlocked = None
            wrote = self.updater.update(writer, batch.paths, self._call, batch.forced, self._documents.forget)
            self._documents.fill()
        except BaseException:
            self._backlog.put_back(batch)
            raise
        self._only_confirmed = None
        self._backlog.serve(batch)
        if wrote or "" in batch.paths:
            writer.finish_batch()
            self._wrote_at = time.monotonic()
        never_stops = started - self._passed_at < 2 * self._delay + 1
        self._passed_at = time.monotonic()
        self._delay = min(2 * self._delay, _BUSY_SECONDS) if never_stops else _QUIET_SECONDS
        rest = _REST * (self._passed_at - started) if "" not in batch.paths else 0
        self._due = self._passed_at + max(self._delay, min(rest, _LONGEST_REST_SECONDS))
        return None

    def _compare_unlocked(self, batch: Batch) -> None:
        """The lock's holder may be writing these very changes. They stay marked, to be confirmed under the lock."""
        snapshot = self._index.snapshot()
        self._progress = Progress(snapshot.count(q.LISTED), None, "files that another process has indexed")
        if self._compared_unlocked != (snapshot.version, batch.ticket):
            self._compared_unlocked = snapshot.version, batch.ticket
            if not any(self.updater.comparison(snapshot, self._call).differences(batch.paths, batch.forced)):
                self._documents.fill()
                self._only_confirmed = snapshot.version
                self._backlog.serve(batch)

    def _hold(self) -> Writer | None:
        generation = self._index.generation()
        if generation != self._writer_generation:
            self._release(tidy=False)
        if self._writer is None:
            self._index.snapshot()  # Creates the index, or finds it damaged.
            self._writer_generation = self._index.generation()
            self._writer = self._index.try_writer(str(self.updater.partition))
        return self._writer

    def _release(self, *, tidy: bool) -> None:
        writer, self._writer = self._writer, None
        if writer:
            writer.close(tidy=tidy)

    def _recover(self, error: BaseException) -> None:
        self._release(tidy=False)
        if isinstance(error, DamagedIndexError):
            try:
                self.repair(error)
                error = UnavailableError(f"The index is damaged ({error}).")
            except DocsearchError as worse:
                error = worse
        if not isinstance(error, DocsearchError):
            log.exception("Updating the index failed.")
            error = UnavailableError(f"Updating the index failed: {error!r}.")
        elif self._problem and str(error) != str(self._problem):
            log.warning("%s", error)
        # The error is kept, and its frames would keep the failed writer's files mapped.
        error.__traceback__ = error.__context__ = error.__cause__ = None
        time.sleep(0.05)
        with self._changed:
            self._due = time.monotonic() + (_BUSY_SECONDS if self._problem else 0)
            self._problem = error
            self._failures += 1
            self._changed.notify_all()

    def close(self, seconds: float | None = None) -> None:
        """Lets merges finish if nothing else is under way. With `seconds`, waits no longer than that."""
        self.lookout.close()
        self._is_finishing = True
        if self._backlog.served < self._backlog.ticket:
            self._call.cancelled.set()
        with self._changed:
            self._changed.notify_all()
        self._thread.join(seconds)
