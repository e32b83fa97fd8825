import pytest
from hypothesis import given
from hypothesis import strategies as st

from docsearch import DocsearchError
from docsearch.text.globs import compile_glob
from tests.helpers import listed

FILES = ["[q1].md", "a/Report.TXT", "a/b/c.md", "a/b/c.tar.gz", "a/x+y (1).md", "q.md", "报告/三月.pdf"]
CASES = {
    "*.md": ["[q1].md", "a/b/c.md", "a/x+y (1).md", "q.md"],
    "*.{txt,PDF}": ["a/Report.TXT", "报告/三月.pdf"],
    "*.tar.gz": ["a/b/c.tar.gz"],
    "a/*.md": ["a/x+y (1).md"],
    "a\\*.md": ["a/x+y (1).md"],
    "a/**/*.md": ["a/b/c.md", "a/x+y (1).md"],
    "**/q.md": ["q.md"],
    "a/b/": ["a/b/c.md", "a/b/c.tar.gz"],
    "port": ["a/Report.TXT"],
    "+y (": ["a/x+y (1).md"],
    "三": ["报告/三月.pdf"],
    "?月.*": ["报告/三月.pdf"],
    "[q1].md": ["[q1].md", "q.md"],
    "[!a-p].m?": ["q.md"],
    '<a>&~#@"': [],
}


def test_patterns(backend, indexed):
    workspace = indexed(dict.fromkeys(FILES, ""))
    for pattern, expected in CASES.items():
        assert listed(workspace, pattern=pattern) == expected, pattern
        assert list(filter(compile_glob(pattern, loose=True).matches, FILES)) == expected, pattern


@pytest.mark.parametrize("pattern", ["[a", "*.{md", "[z-a]", "{a,b}" * 7, "*a" * 17, "a" * 2001])
def test_bad_patterns_are_refused(pattern):
    with pytest.raises(DocsearchError, match="pattern"):
        compile_glob(pattern)


def test_any_pattern_is_refused_or_means_the_same_everywhere(indexed):
    workspace = indexed(dict.fromkeys(FILES, ""))

    @given(st.text("[]{}!^,-*?/\\.aqmd1 &~:三", min_size=1, max_size=10))
    def check(pattern):
        try:
            glob = compile_glob(pattern, loose=True)
        except DocsearchError:
            return
        assert listed(workspace, pattern=pattern) == list(filter(glob.matches, FILES))

    check()
