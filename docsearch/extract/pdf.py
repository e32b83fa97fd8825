"""PDF files. Each page is a section, with its comments and filled-in form fields."""

import ctypes
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

import pypdfium2
import pypdfium2.raw as pdfium

from docsearch.errors import UnreadableError
from docsearch.extract.document import Document, DocumentBuilder

# Ligatures and CJK radicals look like the letters that a reader would type, and fonts often map to them.
_LOOKALIKES = re.compile("[\u2e80-\u2fd5\ufb00-\ufb06]")


def extract(data: bytes) -> Document:
    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise UnreadableError("encrypted; save a copy without the password") from None
        raise UnreadableError("damaged or truncated") from None
    document, has_scans = DocumentBuilder(), False
    with pdf:
        for number, page in enumerate(pdf, 1):
            document.start_section(f"page {number}")
            # PDFium joins the lines of a hyphenated word, and marks the place.
            text = page.get_textpage().get_text_range().replace("\ufffe", "-\n").replace("\x02", "-\n")
            document.add(_LOOKALIKES.sub(lambda char: unicodedata.normalize("NFKC", char[0]), text))
            has_scans = has_scans or (not text.strip() and any(page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE])))
            for annotation in dict.fromkeys(_annotations(page)):
                document.add(annotation)
            page.close()
    built = document.build()
    if not built.text.strip():
        raise UnreadableError("no text, probably a scan; run OCR on it")
    return replace(built, has_scans=has_scans)


def _annotations(page: pypdfium2.PdfPage) -> Iterator[str]:
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, index)
        kind = pdfium.FPDFAnnot_GetSubtype(annotation)
        key = b"V" if kind == pdfium.FPDF_ANNOT_WIDGET else b"Contents"
        if kind != pdfium.FPDF_ANNOT_LINK and (size := pdfium.FPDFAnnot_GetStringValue(annotation, key, None, 0)) > 2:
            buffer = ctypes.create_string_buffer(size)
            pdfium.FPDFAnnot_GetStringValue(annotation, key, ctypes.cast(buffer, ctypes.POINTER(ctypes.c_ushort)), size)
            yield buffer.raw[:-2].decode("utf-16-le", "replace")
        pdfium.FPDFPage_CloseAnnot(annotation)
