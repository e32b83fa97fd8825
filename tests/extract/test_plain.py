import codecs

import pytest

from docsearch import DocsearchError
from tests.helpers import grep, holding, ranked

SENTENCE = "本季度库存盘点已经完成，请各部门提交单据。"


def test_one_sentence_in_five_encodings(backend, indexed):
    saved = {codec: SENTENCE.encode(codec) for codec in ("utf-8", "utf-8-sig", "gbk")}
    saved |= {codec: ("\ufeff" + SENTENCE).encode(codec) for codec in ("utf-16-le", "utf-16-be")}
    workspace = indexed(saved)
    assert grep(workspace, "盘点") == [(name, 1, SENTENCE) for name in sorted(saved)]
    assert sorted(ranked(workspace, "盘点")) == sorted(saved)
    assert {workspace.read_file_content(name).lines[0].text for name in saved} == {SENTENCE}


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("本季度庫存盤點已經完成，請各部門提交單據。", "big5"),
        ("今期の在庫確認は完了しました。伝票を提出してください。", "shift_jis"),
        ("今期の在庫確認は完了しました。", "iso2022_jp"),
        ("Инвентаризация за этот квартал завершена.", "cp1251"),
        ("plain words without any mark", "utf-16-le"),
        ("\ufeff" + SENTENCE, "gb18030"),
        (SENTENCE, "utf-32"),
    ],
)
def test_other_encodings(indexed, text, codec):
    assert grep(indexed({"a.txt": text.encode(codec)}), text[3:6]) == [("a.txt", 1, text.lstrip("\ufeff"))]


def test_gbk_after_much_ascii(indexed):
    workspace = indexed({"a.log": b"plain ascii line\n" * 90_000 + SENTENCE.encode("gbk")})
    assert grep(workspace, "盘点") == [("a.log", 90_001, SENTENCE)]
    assert workspace.read_file_content("a.log", start_line=-1).lines[0].text == SENTENCE


def test_content_tells_text_from_binary(indexed):
    text = {
        "bm.txt": "BM25 word",
        "colour.log": "\x1b[31m错误 word\x1b[0m\n" * 50,
        "Makefile": "word",
        "NOTES.TXT": "word",
    }
    text |= {"export.xls": "word\t1\n", "notes.png": "word"}
    workspace = indexed(text | {"image.txt": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(99) + b"word", "empty": ""})
    assert holding(workspace, "word") == sorted(text)
    assert [file.path for file in workspace.list_all_files().files if file.kind != "text"] == ["image.txt"]
    with pytest.raises(DocsearchError, match="binary"):
        workspace.read_file_content("image.txt")


def test_only_three_things_end_a_line(indexed):
    lines = ["one", "two\fstill\vtwo\x1c\x85\u2028two", "", "word"]
    workspace = indexed({name: end.join(lines) + end for name, end in {"cr": "\r", "crlf": "\r\n", "lf": "\n"}.items()})
    assert grep(workspace, "word") == [(name, 4, "word") for name in ("cr", "crlf", "lf")]
    for name in ("cr", "crlf", "lf"):
        assert [line.text for line in workspace.read_file_content(name).lines] == lines


def test_an_uncertain_encoding_is_admitted_and_can_be_named(indexed):
    workspace = indexed({"a.txt": "да".encode("koi8-r"), "b.txt": codecs.BOM_UTF8 + b"x", "c.txt": "\ufffd is a sign"})
    assert workspace.read_file_content("c.txt").notes == []
    assert "1 file with an uncertain encoding" in " ".join(workspace.search_by_keyword("absent").notes)
    assert "uncertain" in workspace.read_file_content("a.txt").notes[0]
    assert workspace.read_file_content("a.txt", encoding="koi8-r").lines[0].text == "да"
    assert workspace.read_file_content("b.txt", encoding="utf8").lines[0].text == "x"
    named = indexed(encoding=["A.*=koi8-r"])
    assert grep(named, "ДА") == [("a.txt", 1, "да")]
    assert named.read_file_content("a.txt").encoding == "koi8-r"
    for codec in ("nope", "hex", "utf-7", "idna"):
        with pytest.raises(DocsearchError, match="Unknown encoding"):
            workspace.read_file_content("a.txt", encoding=codec)


def test_a_damaged_byte_never_causes_a_silent_misreading(indexed):
    workspace = indexed(
        {"a.log": "用户登录失败 café\n".encode() * 20 + b"bad \xff byte\n", "b.txt": SENTENCE.encode("gbk")}
    )
    assert "uncertain" in workspace.read_file_content("a.log").notes[0]
    assert "1 file with an uncertain encoding: a.log" in " ".join(workspace.search_by_keyword("absent").notes)
