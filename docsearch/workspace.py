"""The Python API: one method for each tool of the default set."""

import os
from types import TracebackType
from typing import Self

from docsearch import limits
from docsearch.model import FileContent, KeywordResult, Listing, Outline, ReindexResult, SearchResult, Status, Summary
from docsearch.search import listing, reading
from docsearch.search.arguments import check_limit, check_range, check_text
from docsearch.search.keyword import Keyword, search_by_keyword
from docsearch.search.scope import scope_of
from docsearch.session import Session
from docsearch.settings import Settings

_MOST_LINES = 1 << 31


class Workspace:
    """Searches and reads one or more folders, the current one by default.

    Settings have the names of the command line's flags, with `_` for `-`. The first search starts indexing and
    watching. As over MCP, a call waits up to five seconds for pending work and then sets `incomplete`; `reindex`
    waits for all of it. Methods may be called from any thread, and raise `DocsearchError`.
    """

    def __init__(self, *folders: str | os.PathLike[str], **settings: object) -> None:
        self._session = Session([os.fspath(folder) for folder in folders], Settings.load(settings), "watch")

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    def close(self) -> None:
        self._session.close()

    def search_documents(
        self,
        query: str,
        folder: str | None = None,
        file_pattern: str | None = None,
        modified_since: str | None = None,
        limit: int = 8,
        cursor: str | None = None,
    ) -> SearchResult:
        """The files that best answer some words or a question, each with its best passages."""
        from docsearch.search.ranked import search_documents

        session, text = self._session, check_text("query", query.strip())
        check_limit(limit)
        return session.answer(
            lambda index: search_documents(
                index,
                text,
                scope_of(index, session.sandbox, folder, file_pattern, modified_since),
                limit,
                cursor,
                session.room,
            )
        )

    def search_by_keyword(
        self,
        keyword: str,
        file_pattern: str | None = None,
        folder: str | None = None,
        regex: bool = False,
        case_sensitive: bool = False,
        whole_word: bool = False,
        context: int = 0,
        files_only: bool = False,
        limit: int = 50,
        cursor: str | None = None,
    ) -> KeywordResult:
        """Every line that holds a text or matches a regex, in path order."""
        session = self._session
        wanted = Keyword(check_text("keyword", keyword), regex, case_sensitive, whole_word, context, files_only)
        check_limit(limit)
        check_range("context", context, 0, limits.MAX_LIMIT)
        return session.answer(
            lambda index: search_by_keyword(
                index, wanted, scope_of(index, session.sandbox, folder, file_pattern), limit, cursor, session.room
            )
        )

    def read_file_content(
        self,
        relative_path: str,
        max_lines: int | None = None,
        start_line: int = 1,
        section: str | None = None,
        encoding: str | None = None,
        cursor: str | None = None,
    ) -> FileContent:
        """A page of a file's lines. A negative `start_line` counts from the end."""
        check_range("start_line", start_line, -_MOST_LINES, _MOST_LINES)
        if max_lines is not None:
            check_range("max_lines", max_lines, 1, _MOST_LINES)
        with self._session.opener.open(relative_path, encoding) as file:
            return reading.read(file, max_lines, start_line, section, cursor)

    def get_outline(self, relative_path: str, cursor: str | None = None) -> Outline:
        """A file's headings, pages, slides or sheets, with their lines."""
        with self._session.opener.open(relative_path) as file:
            return reading.outline_of(file, cursor, self._session.room)

    def list_all_files(
        self,
        pattern: str | None = None,
        folder: str | None = None,
        modified_since: str | None = None,
        sort: str = "path",
        limit: int = 100,
        cursor: str | None = None,
    ) -> Listing:
        """Files by `path`, or by `modified` or `size` with the newest or largest first."""
        session = self._session
        check_limit(limit)
        return session.answer(
            lambda index: listing.list_files(
                index,
                scope_of(index, session.sandbox, folder, pattern, modified_since),
                sort,
                limit,
                cursor,
                session.room,
            )
        )

    def get_directory_summary(self, folder: str | None = None, depth: int = 2) -> Summary:
        """Counts, sizes, common types, a tree and the newest files."""
        session = self._session
        check_range("depth", depth, 0, limits.MAX_LIMIT)
        return session.answer(lambda index: listing.summarise(index, scope_of(index, session.sandbox, folder), depth))

    def get_index_status(self, cursor: str | None = None) -> Status:
        """What is indexed, how current it is, and what was skipped and why."""
        return self._session.status(cursor)

    def reindex(self, folder: str | None = None, full: bool = False) -> ReindexResult:
        """Compares the index with the disk and waits until they are equal. `full` builds it anew."""
        return self._session.reindex(folder, full=full)


def workspace_over(session: Session) -> Workspace:
    """For the front ends, which choose how the index is kept and how large a result may be."""
    workspace = Workspace.__new__(Workspace)
    workspace._session = session
    return workspace
