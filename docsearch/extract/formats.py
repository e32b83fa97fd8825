"""The document formats. To add one, write a module with `extract(data: bytes) -> Document` and list it here."""

import importlib

from docsearch.errors import UnreadableError
from docsearch.extract.document import Document
from docsearch.files.names import extension

ZIP = b"PK\x03\x04"
OLE = b"\xd0\xcf\x11\xe0"
_PDF = b"%PDF-"

FORMATS = {
    ".pdf": "pdf",
    ".docx": "docx",
    ".docm": "docx",
    ".pptx": "pptx",
    ".pptm": "pptx",
    ".xlsx": "sheets",
    ".xlsm": "sheets",
    ".xls": "sheets",
    ".odt": "opendocument",
    ".ods": "opendocument",
    ".odp": "opendocument",
    ".epub": "epub",
}
_NOT_READ = {".doc": ".docx", ".wps": ".docx", ".ppt": ".pptx", ".dps": ".pptx", ".et": ".xlsx", ".xlsb": ".xlsx"}


def document_format(path: str, head: bytes) -> str | None:
    """The format of a document, or None. Text under a document's name, as many `.xls` exports are, is text."""
    suffix = extension(path)
    if head.startswith(_PDF) or (suffix == ".pdf" and _PDF in head[:1024]):
        return ".pdf"
    is_named = suffix in FORMATS or suffix in _NOT_READ
    is_utf16 = head.startswith((b"\xff\xfe", b"\xfe\xff"))
    return suffix if is_named and (head.startswith((ZIP, OLE)) or (b"\0" in head and not is_utf16)) else None


def refusal(suffix: str) -> str | None:
    """Why a document cannot be read, if its format alone tells."""
    if suffix in _NOT_READ:
        return f"the {suffix} format is not read; save it as {_NOT_READ[suffix]}"
    return None


def extract(suffix: str, data: bytes) -> Document:
    """Parses a stranger's bytes with native code: call it only in a worker process."""
    if data.startswith(OLE) and "EncryptedPackage".encode("utf-16-le") in data:
        raise UnreadableError("encrypted; save a copy without the password")
    document: Document = importlib.import_module(f"docsearch.extract.{FORMATS[suffix]}").extract(data)
    return document
