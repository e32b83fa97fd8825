"""The toolset `files`: the tools of a small file server."""

from docsearch import limits
from docsearch.search import browsing
from docsearch.server.replies import RESULT_ROOM
from docsearch.server.tool import Argument, Tool
from docsearch.session import Session


def read_file(session: Session, path: str) -> str:
    return browsing.whole_text(session.opener, path, limits.READ_CHARS, "Read it in pages with read_file_content.")


def _list_directory(session: Session, path: str = ".") -> str:
    entries = browsing.list_directory(session.sandbox, session.settings, path)
    rows: list[str] = []
    room = RESULT_ROOM
    for name, is_folder in entries:
        if (room := room - len(name) - 8) < 0:
            rows += [
                "",
                f"Note: {len(entries) - len(rows)} more are past a reply's limit. list_all_files has them all.",
            ]
            break
        rows.append(f"[{'DIR' if is_folder else 'FILE'}] {name}")
    return "\n".join(rows) or "Note: The folder is empty."


def _count_lines(session: Session, path: str) -> str:
    return str(browsing.count_lines(session.opener, path))


_PATH = {"path": Argument(str, "The file's path in the served folder.", required=True)}

FILE_TOOLS = [
    Tool("read_file", "Read a whole file", "A file's text as it is, up to 24,000 characters.", _PATH, read_file),
    Tool(
        "list_directory",
        "List one folder",
        "One level of a folder, as [DIR] or [FILE] and a name on each line.",
        {"path": Argument(str, "The folder's path in the served folder.", ".")},
        _list_directory,
    ),
    Tool("count_lines", "Count lines", "The number of lines in a file.", _PATH, _count_lines),
]
