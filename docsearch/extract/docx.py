"""Word documents. Sections are the document's own headings."""

import re
from xml.etree.ElementTree import Element

from docsearch.extract import ooxml
from docsearch.extract.archive import Archive, attribute, descendants
from docsearch.extract.document import Document, DocumentBuilder

_BODY_TEXT = 10  # Word's outline level for a paragraph that is no heading.


def extract(data: bytes) -> Document:
    archive = Archive(data)
    main = ooxml.main_part(archive)
    levels: dict[str, int] = {}
    for link in ooxml.links(archive, main).values():
        if link.kind == "styles":
            levels = _style_levels(archive.xml(link.part))
    document = DocumentBuilder()
    for paragraph, text in ooxml.paragraphs(archive.xml(main)):
        style = _value(paragraph, "{*}pPr/{*}pStyle")
        level = _outline_level(paragraph) or levels.get(style) or _named_level(style) or _BODY_TEXT
        if level < _BODY_TEXT:
            document.add_heading(text, level)
        else:
            document.add(text)
    ooxml.add_attachments(archive, main, document, "headers, notes and comments")
    return document.build()


def _style_levels(styles: Element) -> dict[str, int]:
    # Ids are localised (Chinese Word calls Heading 1 just `1`), but names and outline levels are not.
    listed = {attribute(style, "styleId"): style for style in descendants(styles, "style")}
    levels = {key: _outline_level(style) or _named_level(_value(style, "{*}name")) for key, style in listed.items()}
    return {key: levels[key] or levels.get(_value(style, "{*}basedOn"), 0) for key, style in listed.items()}


def _named_level(name: str) -> int:
    heading = re.fullmatch(r"heading ?([1-9])|title", name, re.IGNORECASE)
    return int(heading[1] or 1) if heading else 0


def _outline_level(element: Element) -> int:
    level = _value(element, "{*}pPr/{*}outlineLvl")
    return int(level) + 1 if level.isdecimal() else 0


def _value(element: Element, path: str) -> str:
    found = element.find(path)
    return "" if found is None else attribute(found, "val")
