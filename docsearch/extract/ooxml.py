"""What Word, PowerPoint and Excel files share: linked parts, paragraphs, tables and charts."""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from docsearch.errors import UnreadableError
from docsearch.extract.archive import Archive, descendants, linked_part, tag
from docsearch.extract.document import DocumentBuilder

# Tracked deletions, the second copy of each text box, and properties, whose tab stops are no tabs.
_UNSEEN = frozenset({"del", "moveFrom", "Fallback", "pPr", "rPr", "rt", "rPh"})
_PARAGRAPHS = frozenset({"p", "text"})
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_ATTACHMENTS = frozenset(
    {"chart", "chartEx", "comments", "diagramData", "drawing", "endnotes", "footer", "footnotes", "header"}
    | {"notesSlide", "threadedComment"}
)


class Link(NamedTuple):
    kind: str
    part: str


def links(archive: Archive, part: str) -> dict[str, Link]:
    """The parts inside the archive that a part refers to, by id."""
    name = posixpath.join(posixpath.dirname(part), "_rels", posixpath.basename(part) + ".rels")
    found = {
        link.get("Id", ""): Link(link.get("Type", "").rpartition("/")[2], linked_part(part, link.get("Target", "")))
        for link in (archive.xml(name) if name in archive else ())
        if link.get("TargetMode") != "External"
    }
    return {key: link for key, link in found.items() if link.part in archive}


def link_id(element: Element) -> str:
    return next((value for key, value in element.attrib.items() if key.endswith("}id")), "")


def main_part(archive: Archive) -> str:
    for link in links(archive, "").values():
        if link.kind == "officeDocument":
            return link.part
    raise UnreadableError("damaged: it has no main part")


def paragraphs(element: Element) -> Iterator[tuple[Element, str]]:
    """Each paragraph, and each table row as one."""
    for child in element:
        name = tag(child)
        if name in _PARAGRAPHS:
            boxes: list[Element] = []
            yield child, (child.text or "").strip() + "".join(_characters(child, boxes))
            for box in boxes:
                yield from paragraphs(box)
        elif name == "tr":
            cells = [" ".join(" ".join(text for _, text in paragraphs(cell)).split()) for cell in child]
            yield child, "\t".join(filter(None, cells))
        elif name not in _UNSEEN:
            yield from paragraphs(child)


def _characters(element: Element, boxes: list[Element]) -> Iterator[str]:
    for child in element:
        name = tag(child)
        if name == "t":
            yield child.text or ""
        elif name in _CHARACTERS:
            yield _CHARACTERS[name]
        elif name in ("txbxContent", "txBody"):
            boxes.append(child)
        elif name not in _UNSEEN and child.get("type") != "slidenum":
            yield from _characters(child, boxes)


def attached_text(archive: Archive, part: str, seen: set[str]) -> Iterator[str]:
    """The text of the notes, comments, headers, charts and drawings that belong to a part."""
    for link in sorted(links(archive, part).values()):
        if link.kind in _ATTACHMENTS and link.part not in seen:
            seen.add(link.part)
            root = archive.xml(link.part)
            yield from (text for _, text in paragraphs(root))
            for labels in descendants(root, "strCache"):
                yield "\t".join(value.text or "" for value in descendants(labels, "v"))
            yield from attached_text(archive, link.part, seen)


def add_attachments(archive: Archive, part: str, document: DocumentBuilder, title: str | None = None) -> None:
    texts = [text for text in dict.fromkeys(attached_text(archive, part, set())) if text.strip()]
    if texts and title:
        document.start_section(title, 0)
    for text in texts:
        document.add(text)
