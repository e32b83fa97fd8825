"""The options that commands share, and the session that they describe."""

import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn, TypeVar

import click

from docsearch.calls import Call
from docsearch.cli import terminal
from docsearch.model import Result
from docsearch.server import replies
from docsearch.session import Session, Upkeep
from docsearch.settings import PARSERS, Settings
from docsearch.sync.compare import Partition
from docsearch.workspace import Workspace, workspace_over

F = TypeVar("F", bound=Callable[..., Any])
_EXIT_SECONDS = 0.3

_SETTINGS = [
    click.option("--state-dir", metavar="DIR", help="Where indexes are kept. Default: your cache folder."),
    click.option("--exclude", metavar="GLOB", multiple=True, help="Leave out what matches. Can be repeated."),
    click.option("--no-ignore", is_flag=True, help="Index what ignore files and the built-in rules leave out."),
    click.option("--allow-secrets", is_flag=True, help="Index and read files such as .env and private keys."),
    click.option("--encoding", metavar="GLOB=CODEC", multiple=True, help="Name an encoding. Can be repeated."),
    click.option("--max-file-size", metavar="SIZE", help="Skip larger files. Default: 512MiB."),
    click.option("--poll", metavar="SECONDS", help="When serving, look for changes this often. For network shares."),
    click.option("--opensearch", metavar="URL", help="Keep the index in OpenSearch."),
    click.option("--opensearch-ca", metavar="FILE", help="Trust this certificate authority for OpenSearch."),
    click.option("--index-name", metavar="NAME", help="The index in OpenSearch that machines share."),
]

folders = click.argument("folders", nargs=-1, metavar="[DIR]...")
json_output = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
no_refresh = click.option("--no-refresh", is_flag=True, help="Answer from the index as it is.")
folder = click.option("--folder", metavar="PATH", help="Only under this folder, or in this file.")
file_pattern = click.option("--file-pattern", metavar="GLOB", help="Only files that match.")
modified_since = click.option("--modified-since", metavar="WHEN", help="An ISO date or time, or an age such as 7d.")
cursor = click.option("--cursor", help="Go on from an earlier page.")


def settings(command: F) -> F:
    for option in reversed(_SETTINGS):
        command = option(command)
    return command


def take_settings(arguments: dict[str, Any]) -> Settings:
    """Takes them out of a command's arguments."""
    return Settings.load({name: arguments.pop(name) or None for name in PARSERS})


def exit_now(session: Session, status: int) -> NoReturn:
    """Waits for no thread: a commit is whole or absent whenever the process ends."""
    session.close(_EXIT_SECONDS)
    os._exit(status)


def exit_on_signals(session: Session) -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), lambda number, _: exit_now(session, 128 + number))


@contextmanager
def workspace(
    arguments: dict[str, Any], upkeep: Upkeep = "finish", partition: Partition | None = None
) -> Iterator[Workspace]:
    """Leaves in `arguments` only those for the workspace's method."""
    chosen: Sequence[str] = arguments.pop("folders")
    if arguments.pop("no_refresh", False):
        upkeep = "none"
    session = Session(chosen, take_settings(arguments), upkeep, partition=partition)
    exit_on_signals(session)
    with workspace_over(session) as opened:
        yield opened
        sys.stdout.flush()


@contextmanager
def showing_progress() -> Iterator[None]:
    with terminal.progress_bar() as show, Call(show).running():
        yield


def show(result: Result, render: Callable[[Any], Any], as_json: bool) -> None:
    if as_json:
        terminal.write_json(result)
    else:
        terminal.write([terminal.as_text(replies.reply(list(render(result)), result, MORE))])


MORE = "More: run again with --cursor {}"
