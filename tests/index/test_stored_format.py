"""Holds every release to the indexes that earlier ones wrote.

When FORMAT is raised, `python -m tests.index.test_stored_format` adds the new format's sample. Old ones stay.
"""

import tempfile
import zipfile
from pathlib import Path

import pytest

from docsearch import Workspace
from docsearch.index.embedded import store
from docsearch.index.embedded.vocabulary import VocabularyWriter
from docsearch.index.entries import FORMAT
from docsearch.session import Session
from docsearch.settings import Settings
from docsearch.workspace import workspace_over
from tests import samples
from tests.helpers import grep, listed, ranked, write

HERE = Path(__file__).parent
FILES = {
    "a/guide.md": "# Retries\ngetUserName résumé\n",
    "报告.pdf": samples.pdf(["cover"], ["採購合同"]),
    "old.doc": b"\xd0\xcf\x11\xe0",
}


def check(workspace):
    assert listed(workspace, pattern="*") == sorted(FILES)
    assert grep(workspace, "tusern") == [("a/guide.md", 2, "getUserName résumé")]
    assert ranked(workspace, "retry resume name", folder="a") == ["a/guide.md"]
    assert workspace.search_documents('"采购合同"').files[0].passages[0].section.title == "page 2"
    status = workspace.get_index_status()
    assert ([file.path for file in status.skipped], status.incomplete) == (["old.doc"], None)


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_stored_index_opens_whole_or_is_rebuilt(folder, number):
    session = Session([str(folder)], Settings.load({}), "none")
    place = session.index._folder
    zipfile.ZipFile(HERE / f"format-{number}.zip").extractall(
        place.with_name(place.name.replace(f"v{FORMAT}", f"v{number}"))
    )
    with workspace_over(session) as as_stored:
        if number == FORMAT:
            check(as_stored)  # The folder is still empty, so this can only come from the sample.
    write(folder, FILES)
    with Workspace(folder) as workspace:
        workspace.reindex()
        check(workspace)


def test_an_index_with_an_unsorted_vocabulary_is_not_searched(folder, monkeypatch):
    """Format 1 kept the commonest words first, and the start of a word is now found by bisection."""
    write(folder, {"a": "xx azure", "b": "xx azure", "c": "xx abbey", "d": "xx alpha", "e": "xx amber"})
    with monkeypatch.context() as first_format:
        first_format.setattr(store, "FORMAT", 1)
        unsorted = [b"azure", b"abbey", b"alpha", b"amber", b"xx"]
        first_format.setattr(VocabularyWriter, "_dictionary", lambda *_: unsorted)
        with Workspace(folder) as earlier:
            earlier.reindex()
    with Workspace(folder) as workspace:
        workspace.reindex()
        assert grep(workspace, "xx azu") == [("a", 1, "xx azure"), ("b", 1, "xx azure")]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch, "docs"), FILES)
        with Workspace(Path(scratch, "docs"), state_dir=Path(scratch, "state")) as writer:
            writer.reindex()
        (stored,) = Path(scratch).glob("state/*/v*")
        with zipfile.ZipFile(HERE / f"format-{FORMAT}.zip", "x", zipfile.ZIP_DEFLATED) as sample:
            for path in sorted(stored.rglob("*")):
                sample.write(path, path.relative_to(stored))
