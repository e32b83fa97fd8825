import os
import uuid
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from docsearch import Workspace
from docsearch.sync import blocks, lookout
from tests.helpers import WINE, run, write

OPENSEARCH = os.environ.get("TEST_OPENSEARCH_URL")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck), max_examples=200
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def state(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("DOCSEARCH_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("DOCSEARCH_STATE_DIR", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "docs").mkdir()
    return tmp_path / "docs"


@pytest.fixture
def indexed(folder):
    """Writes files into the folder, and returns a workspace that has indexed them."""
    with ExitStack() as stack:

        def make(files=None, **chosen):
            write(folder, files or {})
            workspace = stack.enter_context(Workspace(folder, **chosen))
            workspace.reindex()
            return workspace

        yield make


@pytest.fixture
def cluster(folder, monkeypatch):
    """Makes every workspace and command of the test use an index of its own in OpenSearch."""
    if not OPENSEARCH:
        pytest.skip("needs OpenSearch: start one with scripts/opensearch.py and set TEST_OPENSEARCH_URL")
    name = f"test-{uuid.uuid4().hex}"
    monkeypatch.setenv("DOCSEARCH_OPENSEARCH", OPENSEARCH)
    monkeypatch.setenv("DOCSEARCH_INDEX_NAME", name)
    yield OPENSEARCH
    run("clean", folder, "--opensearch", OPENSEARCH, "--index-name", name)


@pytest.fixture(params=["embedded", "opensearch"])
def backend(request):
    """A test that takes this is part of the contract that both back ends keep."""
    if request.param == "opensearch":
        request.getfixturevalue("cluster")
    return request.param


@pytest.fixture
def moving_folders(monkeypatch):
    """Unlike Windows, Wine reports nothing from inside a folder that was moved in. There the sweep has to find it."""
    if WINE:
        monkeypatch.setattr(lookout, "SWEEP_SECONDS", 0.2)
        monkeypatch.setattr(lookout, "_SWEEP_REST", 1)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 60)
    monkeypatch.setattr(blocks, "PIECE_CHARS", 400)
