"""The commands that build, describe and delete indexes."""

import os
import re
from typing import Any

import click

from docsearch.cli import options, terminal
from docsearch.errors import BadInputError
from docsearch.index.state import Home
from docsearch.server import replies
from docsearch.session import Session
from docsearch.sync.compare import Partition
from docsearch.text.shorten import byte_size


@click.command()
@options.folders
@click.option("--full", is_flag=True, help="Build the index anew. The old one answers until then.")
@click.option("--partition", metavar="K/N", help="Build one of N parts of an index in OpenSearch.")
@options.json_output
@options.settings
def reindex(as_json: bool, full: bool, partition: str | None, **arguments: Any) -> None:
    """Bring the index up to date, and say what changed and what was skipped."""
    part = _partition(partition, arguments) if partition else None
    with options.workspace(arguments, partition=part) as workspace:
        with options.showing_progress():
            result = workspace.reindex(full=full)
        options.show(result, replies.reindex, as_json)


def _partition(typed: str, arguments: dict[str, Any]) -> Partition:
    match = re.fullmatch(r"([0-9]{1,4})/([0-9]{1,4})", typed)
    if not match or not 1 <= int(match[1]) <= int(match[2]) <= 1000:
        raise BadInputError(
            f"Bad value for --partition: {typed!r}. Write K/N with K from 1 to N, such as 2/4, and N up to 1000."
        )
    if not options.take_settings(dict(arguments)).opensearch:
        raise BadInputError("--partition divides the work on an index in OpenSearch. Give --opensearch URL too.")
    return Partition(int(match[1]), int(match[2]))


@click.command()
@options.folders
@options.cursor
@options.json_output
@click.option("--no-refresh", is_flag=True, hidden=True)
@options.settings
def status(as_json: bool, **arguments: Any) -> None:
    """Describe the folder's indexes, and list the skipped files. Never builds."""
    with options.workspace(arguments, "none") as workspace:
        options.show(workspace.get_index_status(**arguments), replies.status, as_json)


@click.command()
@options.folders
@click.option("--stale", is_flag=True, help="Delete the indexes of all folders that are gone instead.")
@options.settings
def clean(folders: tuple[str, ...], stale: bool, **arguments: Any) -> None:
    """Delete every index of these folders. The files stay."""
    session = Session(folders, options.take_settings(arguments), "none")
    homes = Home.all_in(session.settings.state_dir)
    if folders or not stale:
        homes = [home for home in homes if home.serves(session.home.about["folders"]) or home.path == session.home.path]
    if stale:
        homes = [home for home in homes if not all(map(os.path.isdir, home.about.get("folders", ())))]
    elif session.settings.opensearch and session.index.generation():
        session.index.delete()
        terminal.write([terminal.as_text(f"Deleted {session.index.location}")])
    for home in homes:
        size = byte_size(home.size())
        home.delete()
        terminal.write([terminal.as_text(f"Deleted the index of {', '.join(home.about.get('folders', ()))} ({size})")])
    if not homes:
        terminal.write(["No local index to delete."])


COMMANDS = [reindex, status, clean]
