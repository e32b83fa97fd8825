"""Runs extraction in worker processes, so that a crash, a hang or a bomb costs one file."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from docsearch import limits
from docsearch.calls import Progress, current_call
from docsearch.errors import CancelledError, UnavailableError, UnreadableError
from docsearch.extract import formats
from docsearch.extract.document import Document
from docsearch.extract.worker import OUT_OF_MEMORY
from docsearch.model import Section

_CHECK_SECONDS = 0.05
_IDLE_SECONDS = 30


class _Worker:
    def __init__(self) -> None:
        # -P and the explicit path: the working folder may be a served one, with a `json.py` of its own.
        home = str(Path(__file__).parents[2])
        start = f"import sys; sys.path.append({home!a}); from docsearch.extract.worker import main; main()"
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", start, str(limits.EXTRACTION_BYTES)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._talker = ThreadPoolExecutor(1, "docsearch-worker")
        self.last_used = time.monotonic()
        hello = self._reply()
        if hello is None:
            self.stop()
            raise UnavailableError("The process that reads documents does not start. Reinstall docsearch.")
        self.pid: int = hello["pid"]  # On Windows the process that was started may be only a launcher.

    def ask(self, suffix: str, file: BinaryIO) -> Future[dict[str, Any] | None]:
        return self._talker.submit(self._exchange, suffix, file)

    def _exchange(self, suffix: str, file: BinaryIO) -> dict[str, Any] | None:
        assert self._process.stdin
        file.seek(0)
        piece = suffix.encode() + b"\n"
        while data := file.read(1 << 20):
            if not self._send(piece + b"%d\n" % len(data) + data):
                return None
            piece = b""
        return self._reply() if self._send(piece + b"0\n") else None

    def _send(self, data: bytes) -> bool:
        assert self._process.stdin
        try:
            self._process.stdin.write(data)
            self._process.stdin.flush()
        except (OSError, ValueError):
            return False
        return True

    def _reply(self) -> dict[str, Any] | None:
        assert self._process.stdout
        line = self._process.stdout.readline()
        return json.loads(line) if line.endswith(b"\n") else None

    def memory(self) -> int:
        import psutil

        with suppress(psutil.Error):
            return int(psutil.Process(self.pid).memory_info().rss)
        return 0

    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def stop(self) -> int:
        """Returns the exit status."""
        self._process.kill()
        self._talker.shutdown()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()
        return self._process.wait()


class Extractor:
    """Starts workers as they are needed. Any thread may call it."""

    capacity = max(2, min(os.cpu_count() or 1, 8))

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[_Worker] = []
        self._all: set[_Worker] = set()
        self._closed = False
        self._seats = threading.Semaphore(self.capacity + 1)  # One more, so that a read need not wait for a build.

    def extract(self, suffix: str, file: BinaryIO) -> Document:
        if problem := formats.refusal(suffix):
            raise UnreadableError(problem)
        with self._seats:
            worker = self._take()
            try:
                reply = self._supervise(worker, worker.ask(suffix, file))
            except BaseException:
                self._retire(worker)
                raise
            worker.last_used = time.monotonic()
            with self._lock:
                self._idle.append(worker)
        if "error" in reply:
            raise UnreadableError(reply["error"])
        return Document(reply["text"], [Section(*section) for section in reply["sections"]], reply["has_scans"])

    def _take(self) -> _Worker:
        with self._lock:
            worker = self._idle.pop() if self._idle else None
        # What the last document left behind must not count against the next.
        if worker and (worker.has_ended() or worker.memory() > limits.EXTRACTION_BYTES // 4):
            self._retire(worker)
            worker = None
        worker = worker or _Worker()
        with self._lock:
            self._all.add(worker)
        return worker

    def _supervise(self, worker: _Worker, answer: Future[dict[str, Any] | None]) -> dict[str, Any]:
        call, started = current_call(), time.monotonic()
        checks = 0
        while not wait([answer], _CHECK_SECONDS).done and not self._closed:
            call.check()
            checks += 1
            call.on_progress(Progress(int(time.monotonic() - started), None, "seconds spent extracting"))
            if checks * _CHECK_SECONDS > limits.EXTRACTION_SECONDS:  # Counted, so that a laptop's sleep is not.
                raise UnreadableError(f"extraction takes more than the limit of {limits.EXTRACTION_SECONDS:.0f} s")
            if worker.memory() > limits.EXTRACTION_BYTES:
                raise UnreadableError(OUT_OF_MEMORY)
        if self._closed:
            raise CancelledError("docsearch is stopping.")
        if (reply := answer.result()) is None:
            if worker.stop() in (-signal.SIGTERM, -getattr(signal, "SIGHUP", 1)):
                raise CancelledError("Extraction was stopped from outside.")
            raise UnreadableError("extraction crashed, or needs more than the limit of 1 GiB of memory")
        return reply

    def _retire(self, worker: _Worker) -> None:
        with self._lock:
            self._all.discard(worker)
        worker.stop()

    def release_idle(self) -> None:
        with self._lock:
            unused = [worker for worker in self._idle if time.monotonic() - worker.last_used > _IDLE_SECONDS]
            self._idle = [worker for worker in self._idle if worker not in unused]
        for worker in unused:
            self._retire(worker)

    def close(self) -> None:
        self._closed = True
        with self._lock:
            workers = list(self._all)
        for worker in workers:
            self._retire(worker)
