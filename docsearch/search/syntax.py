"""The syntax of `search_documents`: words, "a phrase", +word, -word and prefix*. Anything else is text."""

import re
from dataclasses import dataclass
from typing import Literal

from docsearch.text.fold import fold, is_cjk, normal
from docsearch.text.tokens import tokens

Role = Literal["wanted", "required", "excluded"]

_CLAUSE = re.compile(r"""(?P<sign>[+-](?=[^\W_]|["“]))?(?:["“](?P<phrase>[^"“”]*)["”]|(?P<word>[^\s“]+|“))""")
_SENTENCE_MARKS = "?!,.;。？！，；、：'\"“”‘’`"
# Question words, and 的 between two words. Like English stop words, they are rare in answers and say nothing of them.
_CHINESE_FILLER = re.compile(
    "如何|怎[么麼][样樣办辦]?|怎[样樣]|[为為]?什[么麼]|哪[个個些里裡]|是否|[请請][问問]|[吗嗎呢]$|(?<=[一-鿿]{2})(?<![目标標])的(?=[一-鿿]{2})"
)
_CLAUSE_BREAKS = str.maketrans(dict.fromkeys("。？！，；、", " "))


@dataclass(frozen=True)
class Clause:
    typed: str
    tokens: tuple[str, ...]
    role: Role = "wanted"
    is_phrase: bool = False
    is_prefix: bool = False

    @property
    def literal(self) -> str | None:
        """Its very text in normal form, if that says more than its tokens do: `C++`, `3.12.7`, `std::vector`."""
        text = self.typed if self.is_phrase else self.typed.rstrip(_SENTENCE_MARKS).lstrip("'\"“‘`")
        if text[:1] == "(" and text[-1:] == ")":
            text = text[1:-1]
        if self.is_prefix or not self.tokens or any(map(is_cjk, self.tokens)) or " " in text:
            return None
        return normal(text) if " " in fold(re.sub("['’]", "", text)) else None


def parse(query: str) -> list[Clause]:
    clauses = []
    for match in _CLAUSE.finditer(query.translate(_CLAUSE_BREAKS)):
        sign, is_phrase = match["sign"], match["phrase"] is not None
        typed = match["phrase"] if is_phrase else match["word"]
        if sign and not is_phrase and re.fullmatch(r"[\d.,]+", typed):  # -1 is a number.
            sign, typed = None, match[0]
        if not sign and not is_phrase and len(parts := _CHINESE_FILLER.split(typed)) > 1 and any(map(tokens, parts)):
            clauses += [Clause(part, tuple(tokens(part))) for part in parts if part]
            continue
        found = tuple(tokens(typed))
        is_prefix = not is_phrase and typed.endswith("*") and fold(typed.rstrip("*"))[-1:].strip() != ""
        role: Role = "excluded" if sign == "-" else "required" if sign or is_phrase else "wanted"
        clauses.append(Clause(typed, found, role, is_phrase, is_prefix))
    return list(dict.fromkeys(clauses))
