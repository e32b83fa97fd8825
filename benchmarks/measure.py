"""Clocks and gauges that the benchmarks share."""

import os
import platform
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.helpers import COMMAND


def timed(function, *arguments, **options):
    """Milliseconds, and what it returned."""
    started = time.perf_counter()
    value = function(*arguments, **options)
    return (time.perf_counter() - started) * 1000, value


def percentile(values, share):
    return sorted(values)[min(len(values) - 1, int(share * len(values)))]


def own_megabytes(process):
    """Memory of its own, with its children's: mapped index files are the system's cache, and do not count."""
    total = 0
    with suppress(psutil.Error):
        for member in (process, *process.children(recursive=True)):
            memory = member.memory_info()
            total += memory.rss - getattr(memory, "shared", 0)
    return total / 1e6


def measured_command(*arguments):
    """Runs docsearch. Returns seconds, process start and end included, and its peak memory."""
    peak, ended = [0.0], threading.Event()

    def gauge():
        while not ended.wait(0.1):
            peak[0] = max(peak[0], own_megabytes(process))

    started = time.perf_counter()
    process = psutil.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.PIPE)
    threading.Thread(target=gauge).start()
    process.communicate()
    ended.set()
    if process.returncode:
        raise SystemExit(f"docsearch {arguments[0]} failed.")
    return time.perf_counter() - started, peak[0]


def files_in(folder):
    paths = (os.path.join(place, name) for place, _, names in os.walk(folder) for name in names)
    return [path for path in paths if os.path.isfile(path) and not os.path.islink(path)]


def megabytes_in(folder):
    return sum(map(os.path.getsize, files_in(folder))) / 1e6


def warm(folder):
    """Reads every file, so that each contestant starts with a warm cache."""
    for path in files_in(folder):
        with suppress(OSError), open(path, "rb", buffering=0) as file:
            while file.read(1 << 20):
                pass


def machine(folder):
    mounts = [part for part in psutil.disk_partitions(all=True) if Path(folder).is_relative_to(part.mountpoint)]
    system = max(mounts, key=lambda part: len(part.mountpoint)).fstype
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{platform.system()}, {os.cpu_count()} cores, {memory:.0f} GiB, {system}, Python {platform.python_version()}"
    )
