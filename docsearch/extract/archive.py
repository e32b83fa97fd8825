"""A ZIP archive of XML parts, which most document formats are."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from docsearch import limits
from docsearch.errors import UnreadableError
from docsearch.extract.formats import OLE


class Archive:
    def __init__(self, data: bytes) -> None:
        if data.startswith(OLE):
            raise UnreadableError("an old Office format under a new name; save it again in the new format")
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        self._parts = {part.filename.replace("\\", "/").lower(): part for part in self._zip.infolist()}
        if any(part.file_size > limits.EXTRACTION_BYTES // 2 for part in self._parts.values() if _is_markup(part)):
            raise UnreadableError("it unpacks to more than fits the limit of 1 GiB of memory")

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._parts

    def read(self, name: str) -> bytes:
        if name not in self:
            raise UnreadableError(f"damaged: it lacks the part {name}")
        if self._parts[name.lower()].flag_bits & 1:
            raise UnreadableError("encrypted; save a copy without the password")
        return self._zip.read(self._parts[name.lower()])

    def xml(self, name: str) -> Element:
        try:
            return ElementTree.fromstring(self.read(name))
        except DefusedXmlException:
            raise UnreadableError("it declares XML entities, which are not expanded") from None


def _is_markup(part: zipfile.ZipInfo) -> bool:
    return part.filename.lower().endswith(("xml", "html", "htm", "rels"))


def linked_part(source: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(source), unquote(target))).lstrip("/")


def tag(element: Element) -> str:
    """Without its namespace, which differs between versions of one format."""
    return element.tag.rpartition("}")[2]


def attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.attrib.items() if key.rpartition("}")[2] == name), "")


def descendants(element: Element, name: str) -> Iterator[Element]:
    return element.iterfind(f".//{{*}}{name}")
