import os
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docsearch.files import names
from tests.helpers import holding, listed, needs_linux, serve, write


@given(st.lists(st.sampled_from([*"%25 0A\\\n\x7fé\u2028", "%0A", "%25", "%20", "%5C"])).map("".join))
def test_a_shown_name_stands_for_one_name_only(name):
    assert names.on_disk(names.show(name)) == name


def test_odd_names_list_and_read_back(indexed):
    odd = ["100% done.txt", "[q1].md", "my%20file.txt", "q1 plan.md", "q1_plan.md", "%E4%B8%AD.txt", "报告.txt"]
    workspace = indexed({name: name for name in odd})
    assert listed(workspace) == sorted(odd)
    for name in odd:
        assert workspace.read_file_content(name).lines[0].text == name
        assert holding(workspace, ".", folder=name) == [name]


@needs_linux
def test_ambiguous_names_are_escaped_through_a_real_server(folder):
    stored = {
        "a\nb": "a%0Ab",
        "a%0Ab": "a%250Ab",
        " x": "%20x",
        "c\\d": "c%5Cd",
        os.fsdecode("盘点".encode("gbk")): "%C5̵%E3",
    }
    write(folder, {name: f"number {number}" for number, name in enumerate(stored)})
    with serve(folder) as call:
        assert [row.split("\t")[0] for row in call("list_all_files").split("\n")[1:]] == sorted(stored.values())
        for number, shown in enumerate(stored.values()):
            assert call("read_file_content", relative_path=shown).endswith(f"1: number {number}")
            assert call("search_by_keyword", keyword=f"number {number}").split("\n")[1] == shown


@pytest.mark.parametrize(("stored", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_either_spelling_of_an_accent_is_read(indexed, stored, typed):
    workspace = indexed({unicodedata.normalize(stored, "café/résumé.txt"): "found"})
    assert workspace.read_file_content(unicodedata.normalize(typed, "café/résumé.txt")).lines[0].text == "found"
    assert len(holding(workspace, "found", folder=unicodedata.normalize(typed, "café"))) == 1
