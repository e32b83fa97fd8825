"""The manual's examples run, and its reference names everything."""

import doctest
import re
import shlex
from pathlib import Path

import click
import pytest

import docsearch
from docsearch.cli.main import docsearch as command_line
from docsearch.files import secrets
from docsearch.server.toolsets import TOOLSETS
from tests.helpers import run

CHECKOUT = Path(__file__).parent.parent
PAGES = {
    path.relative_to(CHECKOUT).as_posix(): path.read_text("utf-8")
    for path in [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")]
}


@pytest.mark.parametrize("page", [page for page in sorted(PAGES) if re.search("```(console|pycon)", PAGES[page])])
def test_examples(page, monkeypatch):
    monkeypatch.chdir(CHECKOUT)
    for block in re.findall(r"```console\n(.*?)```", PAGES[page], re.DOTALL):
        for command, expected in re.findall(r"^\$ docsearch (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE):
            shown = run(*shlex.split(command)).stdout.replace("\\", "/")
            assert doctest.OutputChecker().check_output(expected, shown, doctest.ELLIPSIS), shown
    for block in re.findall(r"```pycon\n(.*?)```", PAGES[page], re.DOTALL):
        assert not doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(block, {}, page, page, 0)).failed


def test_the_reference_is_complete():
    reference = PAGES["docs/reference.md"]
    for name, command in command_line.commands.items():
        assert f"`docsearch {name}" in reference
        for option in command.params:
            if isinstance(option, click.Option) and not option.hidden:
                assert all(re.search(rf"[` ]{flag}[` ]", reference) for flag in option.opts), option.opts
    for tool in (tool for tools in TOOLSETS.values() for tool in tools):
        (row,) = re.findall(rf"^\| `{tool.name}` .*", reference, re.MULTILINE)
        assert all(re.search(rf"\b{argument}\b", row) for argument in tool.arguments), tool.name
    assert all(f"`{name}`" in reference for name in docsearch.__all__)
    assert all(f"`{name}`" in PAGES["docs/security.md"] for name in secrets.SECRET_NAMES)


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        for target in re.findall(r"\]\((?!http)([^)#]+)", text):
            assert ((CHECKOUT / page).parent / target).exists(), f"{page}: {target}"
