"""Small documents, written by hand."""

import io
import zipfile

_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" '
    'xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main" '
    'xmlns:c="http://schemas.openxmlformats.org/drawingml/2006/chart" '
    f'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" xmlns:r="{_RELATIONS}"'
)
_SHEETS = f'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main" xmlns:r="{_RELATIONS}"'


def archive(parts):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in parts.items():
            zipped.writestr(name, content)
    return data.getvalue()


def pdf(*pages, encrypted=False, comment=None):
    """Each page is a list of lines, or an empty one for a picture. Chinese is set in a font with the old GBK encoding."""
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{' '.join(f'{6 + 2 * n} 0 R' for n in range(len(pages)))}]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding<</Differences[1/fi]>>>>",
        "<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/GBK-EUC-H/DescendantFonts[<</Type/Font"
        "/Subtype/CIDFontType0/BaseFont/STSong-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>>>]>>",
        f"<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>",
    ]
    notes = f"/Annots[<</Subtype/Text/Rect[0 0 9 9]/Contents({comment})>>]" if comment else ""
    for lines in pages:
        latin = [line.replace("ﬁ", "\1") for line in lines]
        shown = (f"/F{3 if line.isascii() else 4} 9 Tf <{line.encode('gbk').hex()}> Tj T*" for line in latin)
        stream = f"BT 11 TL 40 760 Td {' '.join(shown)} ET" if lines else "BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"
        fonts = "/Resources<</Font<</F3 3 0 R/F4 4 0 R>>>>"
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]{fonts}{notes}/Contents {len(objects) + 2} 0 R>>"
        )
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    text, table = "%PDF-1.4\n", ""
    for number, body in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    lock = "/Encrypt 5 0 R/ID[(a)(a)]" if encrypted else ""
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R{lock}>>\nstartxref\n{len(text)}\n%%EOF\n"
    return f"{text}xref\n0 {len(objects) + 1}\n0000000000 65535 f \n{table}{trailer}".encode()


def _links(*targets):
    rows = (
        f'<Relationship Id="r{n}" Type="{_RELATIONS}/{kind}" Target="{to}"/>' for n, (kind, to) in enumerate(targets)
    )
    return f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{"".join(rows)}</Relationships>'


def paragraph(text, style=None, prefix="w"):
    properties = f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>' if style else ""
    return f"<{prefix}:p>{properties}<{prefix}:r><{prefix}:t>{text}</{prefix}:t></{prefix}:r></{prefix}:p>"


def docx(body, prolog="", **attachments):
    styles = '<w:style w:styleId="1"><w:name w:val="heading 1"/></w:style>'
    parts = {"styles": styles} | {kind: paragraph(text) for kind, text in attachments.items()}
    return archive(
        {
            "_rels/.rels": _links(("officeDocument", "word/document.xml")),
            "word/document.xml": f"{prolog}<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>",
            "word/_rels/document.xml.rels": _links(*((kind, f"{kind}.xml") for kind in parts)),
            **{f"word/{kind}.xml": f"<w:part {NAMESPACES}>{inner}</w:part>" for kind, inner in parts.items()},
        }
    )


def pptx(first, second, notes, chart):
    def drawn(text):
        return f"<p:sld {NAMESPACES}><p:txBody>{paragraph(text, prefix='a')}</p:txBody></p:sld>"

    order = '<p:sldId id="256" r:id="r1"/><p:sldId id="257" r:id="r0"/>'
    return archive(
        {
            "_rels/.rels": _links(("officeDocument", "ppt/presentation.xml")),
            "ppt/presentation.xml": f"<p:presentation {NAMESPACES}><p:sldIdLst>{order}</p:sldIdLst></p:presentation>",
            "ppt/_rels/presentation.xml.rels": _links(("slide", "slides/slide1.xml"), ("slide", "slides/slide2.xml")),
            "ppt/slides/slide2.xml": drawn(first),
            "ppt/slides/slide1.xml": drawn(second),
            "ppt/slides/_rels/slide1.xml.rels": _links(("notesSlide", "../notes.xml"), ("chart", "/ppt/chart.xml")),
            "ppt/notes.xml": drawn(notes),
            "ppt/chart.xml": drawn(chart),
        }
    )


def xlsx(name, text, comment):
    """One row: the text, 1200, 0.3 and 2026-03-02."""
    cells = f'<c r="A1" t="inlineStr"><is><t>{text}</t></is></c><c r="B1"><v>1200</v></c>'
    cells += '<c r="C1"><v>0.30000000000000004</v></c><c r="D1" s="1"><v>46083</v></c>'
    margin = "<headerFooter><oddFooter>&amp;CInternal use</oddFooter></headerFooter>"
    return archive(
        {
            "_rels/.rels": _links(("officeDocument", "xl/workbook.xml")),
            "xl/workbook.xml": f'<workbook {_SHEETS}><sheets><sheet name="{name}" sheetId="1" r:id="r0"/></sheets></workbook>',
            "xl/_rels/workbook.xml.rels": _links(("worksheet", "worksheets/sheet1.xml"), ("styles", "styles.xml")),
            "xl/styles.xml": f'<styleSheet {_SHEETS}><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>',
            "xl/worksheets/sheet1.xml": f'<worksheet {_SHEETS}><sheetData><row r="1">{cells}</row></sheetData>{margin}</worksheet>',
            "xl/worksheets/_rels/sheet1.xml.rels": _links(("comments", "../comments1.xml")),
            "xl/comments1.xml": f"<comments {_SHEETS}><comment><text><r><t>{comment}</t></r></text></comment></comments>",
        }
    )


def xls(name, *cells):
    import xlwt

    book, data = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet(name)
    for column, cell in enumerate(cells):
        sheet.write(0, column, cell)
    book.save(data)
    return data.getvalue()


def opendocument(kind, body, manifest=""):
    spaces = " ".join(f'xmlns:{name}="urn:oasis:{name}"' for name in ("office", "text", "table", "draw"))
    content = (
        f"<office:document {spaces}><office:body><office:{kind}>{body}</office:{kind}></office:body></office:document>"
    )
    return archive({"content.xml": content, "META-INF/manifest.xml": f"<manifest>{manifest}</manifest>"})


def epub(*chapters):
    items = "".join(f'<item id="c{n}" href="chapter%20{n}.xhtml"/>' for n in range(len(chapters)))
    spine = "".join(f'<itemref idref="c{n}"/>' for n in range(len(chapters)))
    return archive(
        {
            "META-INF/container.xml": '<container><rootfile full-path="book/package.opf"/></container>',
            "book/package.opf": f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>",
            **{f"book/chapter {n}.xhtml": chapter for n, chapter in enumerate(chapters)},
        }
    )
