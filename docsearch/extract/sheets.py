"""Excel workbooks. Each sheet is a section and each row a line."""

import html
import io
import re
from datetime import datetime, time, timedelta

from python_calamine import CalamineWorkbook, PasswordError

from docsearch.errors import UnreadableError
from docsearch.extract import ooxml
from docsearch.extract.archive import Archive, descendants
from docsearch.extract.document import Document, DocumentBuilder
from docsearch.extract.formats import ZIP

_MARGIN_TEXT = re.compile(rb"<(?:\w+:)?(?:odd|even|first)(?:Header|Footer)[^>]*>([^<]+)")
_MARGIN_CODES = re.compile(r'&"[^"]*"|&K[0-9A-F]{6}|&\d+|&[A-Z]')


def extract(data: bytes) -> Document:
    archive = Archive(data) if data.startswith(ZIP) else None
    parts = _sheet_parts(archive) if archive else {}
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError:
        raise UnreadableError("encrypted; save a copy without the password") from None
    document = DocumentBuilder()
    for name in workbook.sheet_names:
        document.start_section(f"sheet {name}")
        sheet = workbook.get_sheet_by_name(name)
        for row in sheet.iter_rows() if sheet.height else ():
            document.add("\t".join(map(_as_typed, row)))
        if archive and name in parts:
            ooxml.add_attachments(archive, parts[name], document)
            for margin in _MARGIN_TEXT.findall(archive.read(parts[name])[-20_000:]):  # They follow the cells.
                document.add(_MARGIN_CODES.sub(" ", html.unescape(margin.decode(errors="replace"))).strip())
    return document.build()


def _sheet_parts(archive: Archive) -> dict[str, str]:
    main = ooxml.main_part(archive)
    links = ooxml.links(archive, main)
    ids = {sheet.get("name", ""): ooxml.link_id(sheet) for sheet in descendants(archive.xml(main), "sheet")}
    return {name: links[key].part for name, key in ids.items() if key in links}


def _as_typed(cell: object) -> str:
    if isinstance(cell, str):
        return " ".join(cell.split())
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        # Excel shows fifteen digits, and long whole numbers are identifiers that people search for.
        return f"{cell:.0f}" if cell.is_integer() and abs(cell) < 1e21 else f"{cell:.15g}"
    if isinstance(cell, datetime):
        return (cell + timedelta(milliseconds=500)).isoformat(" ", "seconds").removesuffix(" 00:00:00")
    if isinstance(cell, time):
        return cell.isoformat("seconds")
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell)
