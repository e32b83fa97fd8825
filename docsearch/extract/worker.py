"""A process that extracts documents. It gets bytes, never a path, and leaves when its input closes.

A request is a line `FORMAT`, then pieces of data, each behind a line with its length, then `0`. A reply is a line of
JSON.
"""

import json
import os
import queue
import signal
import sys
import threading
from dataclasses import astuple

from docsearch.errors import UnreadableError
from docsearch.extract import formats

OUT_OF_MEMORY = "extraction needs more than the limit of 1 GiB of memory"
_MAX_TEXT = 128 << 20  # The server holds a document's text while it indexes it.


def _receive(requests: "queue.Queue[tuple[str, bytes]]") -> None:
    source = sys.stdin.buffer
    try:
        while suffix := source.readline().strip().decode():
            requests.put((suffix, b"".join(iter(lambda: source.read(int(source.readline())), b""))))
    finally:
        os._exit(0)


def _answer(suffix: str, data: bytes) -> dict[str, object]:
    try:
        document = formats.extract(suffix, data)
    except UnreadableError as error:
        return {"error": str(error)}
    except MemoryError:
        return {"error": OUT_OF_MEMORY}
    except BaseException as error:  # Parsers fail in every way, Rust's panics included.
        return {"error": OUT_OF_MEMORY if "out of memory" in str(error) else "damaged or truncated"}
    if len(document.text) > _MAX_TEXT:
        return {"error": f"it holds more than the limit of {_MAX_TEXT >> 20} million characters"}
    sections = [astuple(section) for section in document.sections]
    return {"text": document.text, "sections": sections, "has_scans": document.has_scans}


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and must not count as a crash.
    if sys.platform == "linux":
        import resource

        # The parent watches the real limit. This stops one huge allocation before it can look.
        _, ceiling = resource.getrlimit(resource.RLIMIT_AS)
        wanted = 2 * int(sys.argv[1])
        resource.setrlimit(resource.RLIMIT_AS, (wanted if ceiling < 0 else min(wanted, ceiling), ceiling))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with open(os.dup(1), "wb") as replies:
        os.dup2(2, 1)  # What a library prints must not pass for a reply.
        requests: queue.Queue[tuple[str, bytes]] = queue.Queue()
        threading.Thread(target=_receive, args=(requests,), daemon=True).start()
        reply: dict[str, object] = {"pid": os.getpid()}
        while True:
            replies.write(json.dumps(reply, ensure_ascii=False).encode(errors="replace") + b"\n")
            replies.flush()
            reply = _answer(*requests.get())
