"""Chooses, by a text file's name, how to find its sections and the text that ranking sees."""

import re
from collections.abc import Callable, Iterable

from docsearch.extract import headings
from docsearch.extract.document import Document, Heading, count_lines, nest
from docsearch.files.names import extension

MAX_OUTLINED_BYTES = 32 << 20
"""A larger file is streamed, and has no outline."""

_HTML = frozenset({".html", ".htm", ".xhtml"})
_FINDERS: dict[str, Callable[[list[str]], Iterable[Heading]]] = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), headings.markdown),
    **dict.fromkeys((".rst", ".rest"), headings.restructured),
    **dict.fromkeys((".txt", ".text", ""), headings.plain_text),
}
_MANUAL_PAGE = re.compile(r"\.[1-9][a-z]{0,4}")


def is_html(path: str) -> bool:
    return extension(path) in _HTML


def has_outline(path: str) -> bool:
    suffix = extension(path)
    return suffix in _FINDERS or suffix in _HTML or _MANUAL_PAGE.fullmatch(suffix) is not None


def outlined(path: str, text: str) -> Document:
    """The text as a reader sees it, on the source's line numbers, with its sections."""
    if is_html(path):
        from docsearch.extract import html

        return html.visible(text)
    find = _FINDERS.get(extension(path), headings.manual_page)
    return Document(text, nest(find(text.split("\n")), count_lines(text)))
