"""EPUB books, in reading order. Sections are the book's own headings."""

from docsearch.errors import UnreadableError
from docsearch.extract import html, plain
from docsearch.extract.archive import Archive, descendants, linked_part
from docsearch.extract.document import Document, DocumentBuilder


def extract(data: bytes) -> Document:
    archive = Archive(data)
    package_name = next(descendants(archive.xml("META-INF/container.xml"), "rootfile")).get("full-path", "")
    package = archive.xml(package_name)
    parts = {item.get("id"): linked_part(package_name, item.get("href", "")) for item in descendants(package, "item")}
    chapters = dict.fromkeys(parts.get(item.get("idref"), "") for item in descendants(package, "itemref"))
    # Many books that anyone may read encrypt their fonts.
    if "META-INF/encryption.xml" in archive:
        locked = descendants(archive.xml("META-INF/encryption.xml"), "CipherReference")
        if any(linked_part("", part.get("URI", "")) in chapters for part in locked):
            raise UnreadableError("encrypted (DRM)")
    document = DocumentBuilder()
    for chapter in chapters:
        if chapter in archive:
            html.add_paragraphs(plain.decode(archive.read(chapter)), document)
    return document.build()
