import io
import os
import signal
import threading
import zipfile

import psutil
import pytest

from docsearch import DocsearchError, limits
from docsearch.extract import formats, workers
from tests import samples
from tests.helpers import grep, holding, needs_posix, ranked, soon, until, write
from tests.samples import paragraph

BOX = f"<w:txbxContent>{paragraph('boxed')}</w:txbxContent>"
WORD = (
    paragraph("付款", style="1")
    + "<w:p><w:r><w:t>ke</w:t></w:r><w:del><w:r><w:delText>gone</w:delText></w:r></w:del><w:ins><w:r><w:t>pt</w:t></w:r></w:ins>"
    + f"<w:r><mc:AlternateContent><mc:Choice>{BOX}</mc:Choice><mc:Fallback>{BOX}</mc:Fallback></mc:AlternateContent></w:r></w:p>"
    + f"<w:tbl><w:tr><w:tc>{paragraph('left')}</w:tc><w:tc>{paragraph('right')}</w:tc></w:tr></w:tbl>"
)
WRITER = (
    "<text:tracked-changes><text:p>gone</text:p></text:tracked-changes><text:h text:outline-level='1'>Plan</text:h>"
    "<text:p>a<text:s/>b<office:annotation><text:p>remark</text:p></office:annotation> c</text:p>"
)
CALC = (
    "<table:table table:name='Q1'><table:table-row><table:table-cell><text:p>15%</text:p></table:table-cell>"
    "<table:table-cell table:number-columns-repeated='16000'/></table:table-row></table:table>"
)
EXTRAS = "headers, notes and comments"
DOCUMENTS = {
    "a.pdf": (
        samples.pdf(["Ofﬁcial text"], [], ["浅谈校长的魅力"]),
        {"page 1": ["Official text"], "page 2": [""], "page 3": ["浅谈校长的魅力"]},
    ),
    "noted.PDF": (samples.pdf(["body"], comment="sticky note"), {"page 1": ["body", "sticky note"]}),
    "a.docx": (
        samples.docx(WORD, comments="remark", footer="foot", footnotes="aside", header="head"),
        {"付款": ["付款", "kept", "boxed", "left\tright"], EXTRAS: ["remark", "foot", "aside", "head"]},
    ),
    "a.pptx": (
        samples.pptx("one", "two", "spoken", "Sales"),
        {"slide 1": ["one"], "slide 2": ["two", "Sales", "spoken"]},
    ),
    "a.xlsx": (
        samples.xlsx("三月", "rent", "check"),
        {"sheet 三月": ["rent\t1200\t0.3\t2026-03-02", "check", "Internal use"]},
    ),
    "a.xls": (samples.xls("Old", "合计", 13800138000, True), {"sheet Old": ["合计\t13800138000\tTRUE"]}),
    "a.odt": (samples.opendocument("text", WRITER), {"Plan": ["Plan", "a b c", "remark"]}),
    "a.ods": (samples.opendocument("spreadsheet", CALC), {"sheet Q1": ["15%"]}),
    "a.odp": (
        samples.opendocument("presentation", "<draw:page><text:p>hello</text:p></draw:page>"),
        {"slide 1": ["hello"]},
    ),
    "a.epub": (
        samples.epub("<h1>One</h1><p>a\n<i>b</i>&nbsp;c</p>", "<style>x</style><h1>Two</h1>"),
        {"One": ["One", "a b c"], "Two": ["Two"]},
    ),
}


def test_every_format_has_a_sample():
    assert {formats.FORMATS[os.path.splitext(name)[1].lower()] for name in DOCUMENTS} == set(formats.FORMATS.values())


def test_search_outline_and_read_agree(backend, indexed):
    workspace = indexed({name: data for name, (data, _) in DOCUMENTS.items()})
    assert workspace.get_index_status().skipped == []
    for name, (_, sections) in DOCUMENTS.items():
        assert [section.title for section in workspace.get_outline(name).sections] == list(sections)
        for title, texts in sections.items():
            lines = workspace.read_file_content(name, section=title).lines
            assert [line.text for line in lines] == texts
            for line in filter(lambda line: len(line.text) > 3, lines):
                (hit,) = workspace.search_by_keyword(line.text, folder=name).files[0].lines
                assert (hit.number, hit.section) == (line.number, title)
                passage = workspace.search_documents(f'"{line.text}"', folder=name).files[0].passages[0]
                assert passage.section.title == title and line.number in [shown.number for shown in passage.lines]


def test_a_phrase_crosses_wraps_and_hyphens(indexed):
    workspace = indexed(
        {"a.pdf": samples.pdf(["filler"], ["the quick inter-", "national brown", "fox", "缓存命", "中率上升"])}
    )
    for phrase in ("quick international brown fox", "inter-national", "缓存命中率"):
        assert workspace.search_documents(f'"{phrase}"').files[0].passages[0].section.title == "page 2"


def test_html_is_source_to_grep_and_text_to_ranking(indexed):
    page = '<html>\n<script>hidden()</script>\n<h1>Care</h1>\n<p class="tapir">caf&eacute; <b>au</b>\nlait</p>\n'
    workspace = indexed({"a.html": page})
    assert grep(workspace, "tapir") == [("a.html", 4, page.split("\n")[3])]
    assert grep(workspace, "lait", context=1) == [("a.html", n, page.split("\n")[n - 1]) for n in (4, 5)]
    assert ranked(workspace, "tapir") == ranked(workspace, "hidden") == holding(workspace, "café") == []
    (passage,) = workspace.search_documents('"café au lait"').files[0].passages
    assert (passage.section.title, [(line.number, line.text) for line in passage.lines]) == (
        "Care",
        [(4, "café au"), (5, "lait")],
    )


def bomb():
    data = io.BytesIO()
    with (
        zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped,
        zipped.open("content.xml", "w") as part,
    ):
        for _ in range(520):
            part.write(bytes(1 << 20))
    return data.getvalue()


def test_each_failure_costs_one_file_and_has_its_reason(indexed, folder, tmp_path):
    write(tmp_path, {"outside.txt": "forbidden"})
    entity = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{(tmp_path / "outside.txt").as_uri()}">]>'
    good = samples.pdf(["filler"], ["tapir"])
    bad = {
        "cut.pdf": (good[:100], "truncated"),
        "locked.pdf": (samples.pdf(["tapir"], encrypted=True), "encrypted"),
        "scan.pdf": (samples.pdf([], []), "scan"),
        "cut.docx": (samples.docx(paragraph("tapir"))[:200], "truncated"),
        "locked.docx": (formats.OLE + bytes(99) + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        "locked.odt": (samples.opendocument("text", "", "<encryption-data/>"), "encrypted"),
        "entity.docx": (samples.docx(paragraph("&e;"), prolog=entity), "entities"),
        "bomb.odt": (bomb(), "1 GiB"),
        "old.doc": (formats.OLE + bytes(99), "save it as .docx"),
        "old.ppt": (formats.OLE + bytes(99), "save it as .pptx"),
    }
    workspace = indexed({"good.pdf": good} | {name: data for name, (data, _) in bad.items()})
    assert [(file.path, file.lines[0].section) for file in workspace.search_by_keyword("tapir").files] == [
        ("good.pdf", "page 2")
    ]
    assert holding(workspace, "forbidden") == []
    reasons = {file.path: file.reason for file in workspace.get_index_status().skipped}
    for name, (_, reason) in bad.items():
        assert reason in reasons[name]
        with pytest.raises(DocsearchError, match=reason):
            workspace.read_file_content(name)
    assert workspace.reindex().updated == 0
    write(folder, {"cut.pdf": good})
    soon(lambda: holding(workspace, "tapir"), ["cut.pdf", "good.pdf"])


@needs_posix
@pytest.mark.parametrize(("sent", "reason"), [("SIGSEGV", "crashed"), ("SIGSTOP", "more than the limit of 1 s")])
def test_a_worker_that_crashes_or_hangs(indexed, folder, monkeypatch, sent, reason):
    ask = workers._Worker.ask

    def ask_and_fail(worker, suffix, file):
        if suffix == ".docx":
            os.kill(worker.pid, getattr(signal, sent))
        return ask(worker, suffix, file)

    monkeypatch.setattr(workers._Worker, "ask", ask_and_fail)
    monkeypatch.setattr(limits, "EXTRACTION_SECONDS", 1 if sent == "SIGSTOP" else 60)
    workspace = indexed({"a.docx": samples.docx(paragraph("tapir")), "b.txt": "tapir"})
    assert reason in workspace.get_index_status().skipped[0].reason
    monkeypatch.setattr(limits, "EXTRACTION_SECONDS", 60)
    write(folder, {"c.pdf": samples.pdf(["tapir"])})
    workspace.reindex()
    assert holding(workspace, "tapir") == ["b.txt", "c.pdf"]
    workspace.close()
    assert psutil.Process().children() == []


def test_a_worker_that_needs_too_much_memory(indexed, monkeypatch):
    monkeypatch.setattr(limits, "EXTRACTION_BYTES", 150 << 20)
    workspace = indexed({"a.docx": samples.docx("<w:p/>" * 6_000_000)})
    assert "memory" in workspace.get_index_status().skipped[0].reason


def test_text_is_searchable_while_documents_wait(indexed, folder, monkeypatch):
    gate, extract = threading.Event(), workers.Extractor.extract
    monkeypatch.setattr(workers.Extractor, "extract", lambda *given: gate.wait(30) and extract(*given))
    monkeypatch.setattr(limits, "WAIT_SECONDS", 1)
    workspace = indexed()
    write(folder, {"a.pdf": samples.pdf(["tapir"]), "b.txt": "tapir"})
    until(lambda: workspace.search_by_keyword("tapir").incomplete == "1 document not yet extracted")
    write(folder, {"c.txt": "tapir"})
    until(lambda: holding(workspace, "tapir") == ["b.txt", "c.txt"])
    gate.set()
    until(lambda: holding(workspace, "tapir") == ["a.pdf", "b.txt", "c.txt"])


def test_paging_extracts_once(indexed, monkeypatch):
    workspace = indexed({"a.pdf": samples.pdf(*([f"text {number}"] for number in range(1, 1001)))})
    calls, extract = [], workers.Extractor.extract
    monkeypatch.setattr(workers.Extractor, "extract", lambda *given: calls.append(1) or extract(*given))
    for number in (1, 4, 40, 1000):
        assert [line.text for line in workspace.read_file_content("a.pdf", section=f"page {number}").lines] == [
            f"text {number}"
        ]
    assert len(calls) == 1


def test_an_index_from_before_a_format_was_read_picks_it_up(indexed, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.delitem(formats.FORMATS, ".docx")
        workspace = indexed({"a.docx": samples.docx(paragraph("tapir"))})
        assert holding(workspace, "tapir") == []
        workspace.close()
    assert holding(indexed(), "tapir") == ["a.docx"]


def test_scanned_pages_among_others_are_owned_up_to(indexed):
    workspace = indexed({"mixed.pdf": samples.pdf(["tapir"], []), "blank.pdf": samples.pdf(["okapi"], [" "])})
    assert holding(workspace, "tapir") == ["mixed.pdf"]
    assert (
        "1 file with scanned pages, which need OCR to be searched: mixed.pdf."
        in workspace.search_documents("zebra").notes
    )
    assert "scan" in workspace.read_file_content("mixed.pdf", section="page 2").notes[0]
    assert not workspace.read_file_content("mixed.pdf", section="page 1").notes
