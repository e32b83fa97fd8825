"""The commands that serve, and the one that tells a host how to."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from docsearch.cli import options, terminal
from docsearch.errors import BadInputError
from docsearch.server.replies import RESULT_ROOM
from docsearch.session import Session, Upkeep

HOSTS = ("claude-desktop", "claude-code", "cursor", "vscode", "trae", "codex", "perplexity")
_M_ARENA_MAX = -8

_toolsets = click.option(
    "--toolsets",
    envvar="DOCSEARCH_TOOLSETS",
    default="search",
    help="Some of search,files,json, or all. Default: search.",
)
_no_watch = click.option(
    "--no-watch", envvar="DOCSEARCH_NO_WATCH", is_flag=True, help="Leave it to others to keep the index current."
)


def _limit_malloc_arenas() -> None:
    """Each update starts new writer threads. With glibc's arena for each, freed memory piles up."""
    if sys.platform == "linux":
        import ctypes

        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):  # musl has neither it nor arenas.
            mallopt(_M_ARENA_MAX, 1)


@click.command()
@click.argument("folders", nargs=-1, required=True, metavar="DIR...")
@click.option(
    "--transport",
    envvar="DOCSEARCH_TRANSPORT",
    type=click.Choice(["stdio", "http", "sse"]),
    default="stdio",
    help="Default: stdio.",
)
@click.option("--host", envvar="DOCSEARCH_HOST", default="127.0.0.1", help="Any but loopback needs DOCSEARCH_TOKEN.")
@click.option("--port", envvar="DOCSEARCH_PORT", type=click.IntRange(0, 65535), default=8000, help="Default: 8000.")
@click.option(
    "--allowed-host",
    envvar="DOCSEARCH_ALLOWED_HOST",
    metavar="NAME",
    multiple=True,
    help="A proxy's or a tunnel's name.",
)
@_toolsets
@_no_watch
@options.settings
def serve(
    folders: tuple[str, ...],
    transport: str,
    host: str,
    port: int,
    allowed_host: tuple[str, ...],
    toolsets: str,
    no_watch: bool,
    **arguments: Any,
) -> None:
    """Run the MCP server."""
    from docsearch.server.toolsets import chosen_toolsets

    settings, chosen = options.take_settings(arguments), chosen_toolsets(toolsets)
    upkeep: Upkeep = "watch" if not no_watch else "none" if settings.opensearch else "start"
    _limit_malloc_arenas()
    session = Session(folders, settings, upkeep, RESULT_ROOM)
    options.exit_on_signals(session)

    from docsearch.server.app import App

    app = App(session, chosen)
    if transport == "stdio":
        return app.serve(app.stdio, lambda: options.exit_now(session, 0))

    from docsearch.server.http import http_transport, listen

    token = os.environ.get("DOCSEARCH_TOKEN", "").strip() or None
    hosts = [host, *(name for names in allowed_host for name in names.split(","))]
    listener = listen(host, port, token)
    run = http_transport(
        app.server, listener, sse=transport == "sse", hosts=hosts, token=token, takes_json="json" in chosen
    )
    return app.serve(run, lambda: options.exit_now(session, 0))


@click.command()
@click.argument("folder", default=".", metavar="[DIR]")
@options.settings
def rpc(folder: str, **arguments: Any) -> None:
    """Answer the plain JSON-RPC file protocol, a request a line."""
    from docsearch.server.rpc import serve as serve_rpc

    session = Session([folder], options.take_settings(arguments), "none")
    session.sandbox.roots.identities()
    options.exit_on_signals(session)
    serve_rpc(session, sys.stdin.buffer, sys.stdout.buffer)
    session.close()


@click.command()
@click.argument("host", type=click.Choice(HOSTS, case_sensitive=False))
@options.folders
@click.option("--print", "only_print", is_flag=True, help="Show the entry, and change nothing.")
@click.option(
    "--config", type=click.Path(path_type=Path, dir_okay=False), help="Write to this file instead of the usual one."
)
@_toolsets
@_no_watch
@options.settings
def install(
    host: str,
    folders: tuple[str, ...],
    only_print: bool,
    config: Path | None,
    toolsets: str,
    no_watch: bool,
    **arguments: Any,
) -> None:
    """Add the server to an MCP host's configuration."""
    from docsearch.cli import hosts
    from docsearch.server.toolsets import chosen_toolsets

    has_state_dir = bool(arguments["state_dir"] or os.environ.get("DOCSEARCH_STATE_DIR"))
    session = Session(folders, options.take_settings(arguments), "none")
    roots = session.sandbox.roots
    roots.identities()
    flags = hosts.flags_of(session.settings, with_state_dir=has_state_dir)
    if (chosen := chosen_toolsets(toolsets)) != ["search"]:
        flags += ["--toolsets", ",".join(chosen)]
    # -P, or a `docsearch` folder in the host's working folder would be run instead.
    command = [sys.executable, "-P", "-m", "docsearch", "serve", *roots.given, *flags, *["--no-watch"] * no_watch]
    if any(
        "${" in word or "\ufffd" in word.encode(errors="surrogatepass").decode(errors="replace") for word in command
    ):
        raise BadInputError(
            "A path or a setting holds ${ or bytes that are no text, which hosts would change. Use a link."
        )
    if only_print or host == "perplexity":
        terminal.write([terminal.as_text(hosts.entry_text(host, command))])
    else:
        terminal.write([terminal.as_text(hosts.install(host, command, config))])


COMMANDS = [serve, install, rpc]
