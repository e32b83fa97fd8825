"""PowerPoint decks. Each slide is a section, with its notes, comments and charts."""

from docsearch.extract import ooxml
from docsearch.extract.archive import Archive, descendants
from docsearch.extract.document import Document, DocumentBuilder


def extract(data: bytes) -> Document:
    archive = Archive(data)
    main = ooxml.main_part(archive)
    links = ooxml.links(archive, main)
    # The deck's own order, which the names of its parts need not follow.
    slides = dict.fromkeys(ooxml.link_id(slide) for slide in descendants(archive.xml(main), "sldId"))
    document = DocumentBuilder()
    for number, slide in enumerate(filter(None, slides), 1):
        document.start_section(f"slide {number}")
        for _, text in ooxml.paragraphs(archive.xml(links[slide].part)):
            document.add(text)
        ooxml.add_attachments(archive, links[slide].part, document)
    return document.build()
