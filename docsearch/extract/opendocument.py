"""OpenDocument text, spreadsheets and presentations. Cells hold their text as it is displayed."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from docsearch.errors import UnreadableError
from docsearch.extract.archive import Archive, attribute, descendants, linked_part, tag
from docsearch.extract.document import Document, DocumentBuilder

_UNSEEN = frozenset({"tracked-changes", "note-citation", "creator", "date", "page-number", "binary-data"})
_ASIDES = frozenset({"annotation", "note", "frame", "custom-shape", "g"})
_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}
_MAX_REPEATS = 256  # Empty cells are stored as one, repeated to the sheet's edge.


def extract(data: bytes) -> Document:
    archive = Archive(data)
    if "META-INF/manifest.xml" in archive and b"encryption-data" in archive.read("META-INF/manifest.xml"):
        raise UnreadableError("encrypted; save a copy without the password")
    document = DocumentBuilder()
    body = archive.xml("content.xml").find("{*}body/*")
    if body is None:
        raise UnreadableError("damaged: it has no body")
    if tag(body) == "text":
        _add(archive, body, document, with_headings=True)
        margins = descendants(archive.xml("styles.xml"), "master-page") if "styles.xml" in archive else iter(())
        for page in margins:
            _add(archive, page, document)
    for sheet in body.iterfind("{*}table") if tag(body) == "spreadsheet" else ():
        document.start_section(f"sheet {attribute(sheet, 'name')}")
        _add(archive, sheet, document)
    for number, slide in enumerate(body.iterfind("{*}page"), 1):
        document.start_section(f"slide {number}")
        _add(archive, slide, document)
    return document.build()


def _add(archive: Archive, element: Element, document: DocumentBuilder, *, with_headings: bool = False) -> None:
    for level, text in _paragraphs(element):
        if level and with_headings:
            document.add_heading(text, level)
        else:
            document.add(text)
    for embedded in descendants(element, "object"):
        if (part := linked_part("", attribute(embedded, "href") + "/content.xml")) in archive:
            for title in descendants(archive.xml(part), "title"):
                document.add(" ".join(text for _, text in _paragraphs(title)))


def _paragraphs(element: Element) -> Iterator[tuple[int, str]]:
    """Each paragraph or table row, with its heading level or 0."""
    for child in element:
        name = tag(child)
        if name in ("p", "h"):
            asides: list[Element] = []
            yield int(attribute(child, "outline-level") or 1) if name == "h" else 0, "".join(_text(child, asides))
            for aside in asides:
                yield from _paragraphs(aside)
        elif name == "table-row":
            yield 0, "\t".join(_cells(child))
        elif name not in _UNSEEN:
            yield from _paragraphs(child)


def _cells(row: Element) -> Iterator[str]:
    for cell in row:
        text = " ".join(" ".join(text for _, text in _paragraphs(cell)).split())
        yield from [text or attribute(cell, "date-value") or attribute(cell, "value")] * min(
            int(attribute(cell, "number-columns-repeated") or 1), _MAX_REPEATS
        )


def _text(element: Element, asides: list[Element]) -> Iterator[str]:
    yield (element.text or "").replace("\n", " ")
    for child in element:
        name = tag(child)
        if name in _CHARACTERS:
            yield _CHARACTERS[name]
        elif name in _ASIDES:
            asides.append(child)
        elif name not in _UNSEEN:
            yield from _text(child, asides)
        yield (child.tail or "").replace("\n", " ")
