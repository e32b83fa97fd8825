import random

import pytest

from docsearch import DocsearchError, Workspace
from docsearch.search import paging
from docsearch.search.reading import FILE_CHANGED
from tests.helpers import pages, write


@pytest.fixture
def workspace(folder, state):
    with Workspace(folder) as opened:
        yield opened
    assert not state.exists(), "reading needs no index"


@pytest.mark.parametrize("codec", ["utf-8", "gbk", "utf-16"])
def test_pages_lose_nothing(workspace, folder, monkeypatch, codec):
    monkeypatch.setattr(paging, "_STEP", 1000)
    rng = random.Random(0)
    lines = [
        "本季度库存盘点已经完成，请各部门提交单据。ab"[: rng.randint(0, 23)] * rng.choice([1, 1, 1, 30, 3000])
        for _ in range(60)
    ] + ["end"]
    write(folder, {"a": "\r\n".join(lines).encode(codec)})
    read = {}
    for page in pages(workspace.read_file_content, "a"):
        assert page.total_lines == len(lines)
        for line in page.lines:
            read[line.number] = read.get(line.number, "") + line.text
    assert list(read.values()) == lines
    for number in range(1, len(lines) + 1):
        assert lines[number - 1].startswith(workspace.read_file_content("a", 1, number).lines[0].text)


def test_ranges(workspace, folder):
    write(folder, {"a": "1\n2\n3\n4\n", "empty": ""})

    def numbers(**options):
        return [line.number for line in workspace.read_file_content("a", **options).lines]

    assert numbers(start_line=2, max_lines=2) == [2, 3]
    assert numbers(start_line=-2) == [3, 4]
    assert numbers(start_line=-9) == numbers(start_line=0) == [1, 2, 3, 4]
    assert workspace.read_file_content("empty").lines == []
    with pytest.raises(DocsearchError, match="has 4 lines"):
        numbers(start_line=5)
    first = workspace.read_file_content("a", max_lines=1)
    write(folder, {"a": "changed\n" * 3})
    assert workspace.read_file_content("a", cursor=first.cursor).notes == [FILE_CHANGED]


def test_sections(workspace, folder):
    write(folder, {"a.md": "# A\n## Setup\none\n# B\n## Setup\ntwo\n## Quick start\n", "b.py": "# no heading"})

    def first_line(section):
        return workspace.read_file_content("a.md", section=section).lines[0].number

    assert [first_line(name) for name in ("setup", "B > Setup", "§ Setup (lines 5-6)", "quick", "## Quick start")] == [
        2,
        5,
        5,
        7,
        7,
    ]
    assert "The others are at lines 5-6" in workspace.read_file_content("a.md", section="Setup").notes[0]
    with pytest.raises(DocsearchError, match="Some are: Setup"):
        first_line("Setpu")
    with pytest.raises(DocsearchError, match="no sections"):
        workspace.read_file_content("b.py", section="x")
