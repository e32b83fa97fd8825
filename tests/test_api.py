import inspect
import subprocess
import sys

import pytest

from docsearch import DocsearchError, Workspace
from docsearch.server.search_tools import SEARCH_TOOLS


def test_each_tool_is_a_method_with_the_same_arguments():
    for tool in SEARCH_TOOLS:
        _, *parameters = inspect.signature(getattr(Workspace, tool.name)).parameters.values()
        assert [parameter.name for parameter in parameters] == list(tool.arguments)
        for parameter, argument in zip(parameters, tool.arguments.values(), strict=True):
            assert argument.required or (parameter.default or None) == (argument.default or None)
    assert {name for name in vars(Workspace) if name[0] != "_"} == {"close", *(tool.name for tool in SEARCH_TOOLS)}


def test_misuse(folder):
    with pytest.raises(DocsearchError, match="Unknown setting colour"):
        Workspace(folder, colour=True)
    with Workspace(folder) as workspace:
        assert workspace.list_all_files().total == 0
    with pytest.raises(DocsearchError, match="closed"):
        workspace.list_all_files()


def test_a_program_that_never_closes_its_workspace_still_ends(folder):
    (folder / "a.txt").write_text("word")
    program = "import sys, docsearch; print(docsearch.Workspace(sys.argv[1]).reindex().added, 'mcp' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", program, folder], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout.split(), done.stderr) == (0, ["1", "False"], "")
