"""Writes to a terminal or a pipe. Whatever came from a file stays text."""

import io
import json
import logging
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from typing import Any

import click

from docsearch.calls import Progress
from docsearch.model import Line, Result

_CONTROL = re.compile("[\x00-\x08\x0b\x0d-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_QUIET_SECONDS = 0.4  # Shorter work needs no progress bar, nor the time that importing one takes.


def prepare() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A pipe gets UTF-8, whatever the console's code page.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    logging.basicConfig(format="docsearch: %(message)s")
    logging.getLogger("docsearch").setLevel(logging.INFO)


def as_text(text: str) -> str:
    return _CONTROL.sub(lambda char: ascii(char[0])[1:-1], text)


def styled(text: str, **style: Any) -> str:
    safe = as_text(text)
    return click.style(safe, **style) if sys.stdout.isatty() and not os.environ.get("NO_COLOR") else safe


def highlighted(line: Line) -> str:
    pieces, done = [], 0
    for start, end in line.highlights:
        pieces += [as_text(line.text[done:start]), styled(line.text[start:end], fg="red", bold=True)]
        done = end
    return "".join([*pieces, as_text(line.text[done:])])


def write(lines: Iterable[str]) -> None:
    """For lines that `as_text` or `styled` has made safe."""
    if text := "".join(line + "\n" for line in lines):
        click.echo(text, nl=False)


def warn(text: str) -> None:
    click.echo(as_text(text), err=True)


def write_json(result: Result) -> None:
    text = json.dumps(asdict(result), ensure_ascii=False, default=lambda moment: moment.isoformat())
    write([_CONTROL.sub(lambda char: f"\\u{ord(char[0]):04x}", text)])


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None]]:
    started = time.monotonic()
    bar: Any = None
    tasks: dict[str, Any] = {}

    def show(progress: Progress) -> None:
        nonlocal bar
        if not sys.stderr.isatty() or time.monotonic() - started < _QUIET_SECONDS:
            return
        bar = bar or stack.enter_context(_new_bar())
        if progress.activity not in tasks:
            for task in tasks.values():
                bar.remove_task(task)
            tasks.clear()
            tasks[progress.activity] = bar.add_task(progress.activity, total=None, rate="")
        speed = bar.tasks[0].speed
        bar.update(
            tasks[progress.activity],
            completed=progress.done,
            total=progress.total,
            rate=f"{speed:.0f}/s" if speed else "",
        )

    with ExitStack() as stack:
        yield show


def _new_bar() -> Any:
    from rich import console, progress

    columns = (
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        "{task.fields[rate]}",
        progress.TimeRemainingColumn(),
    )
    return progress.Progress(
        "{task.description}", *columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False
    )
