"""The `docsearch` command."""

import gc
import os
import sys

import click

from docsearch.cli import asking, serving, terminal, upkeep
from docsearch.errors import DocsearchError
from docsearch.version import __version__


@click.group(
    commands=[*serving.COMMANDS, *asking.COMMANDS, *upkeep.COMMANDS],
    context_settings={"help_option_names": ["--help"], "max_content_width": 110},
)
@click.version_option(__version__, prog_name="docsearch")
def docsearch() -> None:
    """Fast, exact and always current search of a folder, for AI agents and for you.

    DIR is one or more folders, by default the current one.
    """


def main() -> None:
    if sys.getfilesystemencoding() == "ascii":  # No name or keyword outside ASCII would survive such a locale.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-P", "-m", "docsearch", *sys.argv[1:]])
    terminal.prepare()
    gc.set_threshold(20_000)  # Walking and matching make many short-lived objects, and hardly any cycles.
    try:
        # On Windows click would expand a glob itself, even a quoted one.
        docsearch(prog_name="docsearch", windows_expand_args=False)
    except DocsearchError as error:
        terminal.warn(f"docsearch: {error}")
        sys.exit(2)
    except BrokenPipeError:
        os._exit(0)
