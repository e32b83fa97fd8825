"""The commands that search, list and read."""

import os
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import click

from docsearch import limits
from docsearch.cli import options, terminal
from docsearch.errors import NotFoundError
from docsearch.files.roots import Roots
from docsearch.model import KeywordResult, SearchResult
from docsearch.server import replies
from docsearch.workspace import Workspace


@click.command()
@click.argument("query")
@options.folders
@options.folder
@options.file_pattern
@options.modified_since
@click.option("--limit", default=8, show_default=True, help="Files to show.")
@options.cursor
@options.json_output
@options.no_refresh
@options.settings
def search(as_json: bool, **arguments: Any) -> None:
    """Find the files that best answer some words or a question.

    QUERY may hold "a phrase", +required, -excluded and prefix*.
    """
    roots = Roots(arguments["folders"] or ["."])
    with options.workspace(arguments) as workspace:
        with options.showing_progress():
            result = workspace.search_documents(**arguments)
        if as_json:
            return terminal.write_json(result)
        terminal.write(_search_lines(result, roots))
    return None


def _search_lines(result: SearchResult, roots: Roots) -> Iterator[str]:
    yield replies.search_headline(result)
    for file in result.files:
        yield ""
        for passage in file.passages:
            place = terminal.styled(f"{_openable(file.path, roots)}:{passage.lines[0].number}", fg="magenta", bold=True)
            yield place + (
                f"  {terminal.styled(replies.section_label(passage.section), dim=True)}" if passage.section else ""
            )
            for line in passage.lines:
                yield f"  {terminal.styled(str(line.number), fg='green')}: {terminal.highlighted(line)}"
        if not file.passages:
            yield terminal.styled(_openable(file.path, roots), fg="magenta", bold=True)
    if ending := replies.footer(result, options.MORE):
        yield from ["", *map(terminal.as_text, ending)]


def _openable(path: str, roots: Roots) -> str:
    """As an editor that is started from here would need it."""
    root, _ = roots.place(path)
    full = os.path.join(root.given, path.removeprefix(root.prefix).lstrip("/"))
    return full.removeprefix(os.path.join(os.getcwd(), ""))


@click.command()
@click.argument("keyword")
@options.folders
@click.option("-E", "--regex", is_flag=True, help="Take KEYWORD as an RE2 regular expression.")
@click.option("-F", "--fixed-strings", is_flag=True, help="Take KEYWORD literally. The default.")
@click.option("-i", "--ignore-case", is_flag=True, help="Ignore case. The default.")
@click.option("--case-sensitive", is_flag=True, help="Match case.")
@click.option("-n", "--line-number", is_flag=True, expose_value=False, help="Show line numbers. The default.")
@click.option("-w", "--whole-word", is_flag=True, help="Match whole words only.")
@click.option("-l", "--files-only", is_flag=True, help="Print only the names of files that match.")
@click.option("-C", "--context", default=0, metavar="LINES", help="Lines to show around each match.")
@options.folder
@options.file_pattern
@options.json_output
@options.no_refresh
@options.settings
def grep(as_json: bool, fixed_strings: bool, ignore_case: bool, **arguments: Any) -> None:
    """Print every line that contains KEYWORD, as path:line:text.

    Exits with 0 if a line matched, 1 if none did, and 2 on an error or if none did in an incomplete index.
    """
    if (fixed_strings and arguments["regex"]) or (ignore_case and arguments["case_sensitive"]):
        raise click.UsageError("-F contradicts -E, and -i contradicts --case-sensitive. Give one of each.")
    with options.workspace(arguments) as workspace:
        pages = _pages(workspace, arguments)
        if as_json:
            result = _joined(pages)
            terminal.write_json(result)
        else:
            printer = _GrepPrinter(with_separators=arguments["context"] > 0)
            for result in pages:
                terminal.write(printer.lines(result))
            for line in replies.footer(result):
                terminal.warn(line)
    sys.exit(0 if result.file_count else 2 if result.incomplete else 1)


def _pages(workspace: Workspace, arguments: dict[str, Any]) -> Iterator[KeywordResult]:
    ask = partial(workspace.search_by_keyword, **arguments, limit=limits.MAX_LIMIT)
    with options.showing_progress():
        page = ask()
    yield page
    while page.cursor:
        yield (page := ask(cursor=page.cursor))


def _joined(pages: Iterator[KeywordResult]) -> KeywordResult:
    files = (result := next(pages)).files
    for result in pages:
        for file in result.files:
            if files and files[-1].path == file.path:
                files[-1].lines += [line for line in file.lines if line.number > files[-1].lines[-1].number]
            else:
                files.append(file)
    result.files, result.offset = files, 0
    return result


class _GrepPrinter:
    def __init__(self, *, with_separators: bool) -> None:
        self._with_separators = with_separators
        self._last = ("", 0)

    def lines(self, page: KeywordResult) -> Iterator[str]:
        for file in page.files:
            path = terminal.styled(file.path, fg="magenta")
            if not file.lines:
                yield path
            for line in file.lines:
                if (file.path, line.number) <= self._last:  # Two pages can share context.
                    continue
                if self._with_separators and self._last[1] and self._last != (file.path, line.number - 1):
                    yield "--"
                self._last = file.path, line.number
                mark = "-" if line.is_context else ":"
                yield f"{path}{mark}{terminal.styled(str(line.number), fg='green')}{mark}{terminal.highlighted(line)}"


@click.command()
@options.folders
@click.option("--pattern", metavar="GLOB", help="Only files that match.")
@options.folder
@options.modified_since
@click.option("--sort", type=click.Choice(["path", "modified", "size"]), default="path", help="The order.")
@click.option("--limit", default=100, show_default=True, help="Files to show.")
@options.cursor
@options.json_output
@options.no_refresh
@options.settings
def ls(as_json: bool, **arguments: Any) -> None:
    """List files with their size, time and kind."""
    with options.workspace(arguments) as workspace:
        with options.showing_progress():
            result = workspace.list_all_files(**arguments)
        options.show(result, replies.listing, as_json)


@click.command()
@options.folders
@options.folder
@click.option("--depth", default=2, show_default=True, help="Levels of the tree.")
@options.json_output
@options.no_refresh
@options.settings
def summary(as_json: bool, **arguments: Any) -> None:
    """Describe a folder: counts, types, a tree and the newest files."""
    with options.workspace(arguments) as workspace:
        with options.showing_progress():
            result = workspace.get_directory_summary(**arguments)
        options.show(result, partial(replies.summary, room=None), as_json)


@click.command()
@click.argument("relative_path", metavar="FILE")
@options.folders
@click.option("--start-line", default=1, help="The first line. Negative counts from the end.")
@click.option("--max-lines", type=int, help="The most lines to show.")
@click.option("--section", help='A heading, or "page 4", "slide 2", "sheet NAME".')
@options.cursor
@options.json_output
@options.settings
def read(as_json: bool, **arguments: Any) -> None:
    """Show a text file or a document as numbered lines."""
    # For one file, a codec needs no glob.
    arguments["encoding"] = [rule if "=" in rule else f"*={rule}" for rule in arguments["encoding"]]
    roots = Roots(arguments["folders"] or ["."])
    with options.workspace(arguments, "none") as workspace:
        try:
            result = workspace.read_file_content(**arguments)
        except NotFoundError:
            # `search` prints paths from the current folder, for editors.
            here = os.path.abspath(arguments["relative_path"])
            if roots.shown(here) is None:
                raise
            result = workspace.read_file_content(**arguments | {"relative_path": here})
        options.show(result, replies.content, as_json)


COMMANDS = [search, grep, ls, summary, read]
