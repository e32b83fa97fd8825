"""The text that a browser shows, and its headings."""

from html.parser import HTMLParser

from docsearch.extract.document import Document, DocumentBuilder, Heading, count_lines, nest

_UNSEEN = frozenset({"script", "style", "template"})
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_INLINE = frozenset(
    {"a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "del", "dfn", "em", "font", "i", "ins", "kbd", "mark", "q"}
    | {"s", "samp", "small", "span", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr"}
)


class _Parser(HTMLParser):
    """Collects pieces of text with their source lines. `None` stands for the edge of a paragraph."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.pieces: list[tuple[int, str | None]] = []
        self.headings: list[tuple[int, Heading]] = []
        self._unseen: str | None = None
        self._lists: list[list[int]] = []
        """For each open `dl`, which of the headings are its latest terms."""
        self._open_heading: tuple[int, int, int] | None = None
        # The parser refuses marked sections that it does not know, such as Word's `<![if ...]>`, or a stray `<![`.
        self.feed(source.replace("<![CDATA[", "").replace("<![", "<!"))
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _UNSEEN:
            self._unseen = self._unseen or tag
        elif tag not in _INLINE:
            self.pieces.append((self.getpos()[0], " " if tag in ("td", "th") else None))
            if tag in _HEADINGS:
                self._open_heading = len(self.pieces), self.getpos()[0], _HEADINGS[tag]
            elif tag == "dl":
                self._lists.append([])
            elif tag == "dt" and self._lists and dict(attrs).get("id"):  # So reference manuals mark what they define.
                self._open_heading = len(self.pieces), self.getpos()[0], len(_HEADINGS) + len(self._lists)

    def handle_endtag(self, tag: str) -> None:
        if tag == self._unseen:
            self._unseen = None
        elif (tag in _HEADINGS or (tag == "dt" and self._lists)) and self._open_heading:
            first, line, level = self._open_heading
            title = "".join(text or " " for _, text in self.pieces[first:]).strip().rstrip("¶#")
            if tag == "dt":
                self._lists[-1].append(len(self.headings))
                title = title.partition("(")[0]
            self.headings.append((first, Heading(line, level, title)))
            self._open_heading = None
        elif tag in ("dd", "dl") and self._lists:
            for number in self._lists.pop():
                first, term = self.headings[number]
                self.headings[number] = first, term._replace(last_line=self.getpos()[0])
            if tag == "dd":
                self._lists.append([])
        if tag not in _INLINE and tag not in ("td", "th"):
            self.pieces.append((self.getpos()[0], None))

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self.pieces.append((self.getpos()[0], data))


def visible(source: str) -> Document:
    """The visible text, each part on the line where the source has it."""
    parser = _Parser(source)
    total = count_lines(source)
    lines: list[list[str]] = [[] for _ in range(total)]
    for line, text in parser.pieces:
        for offset, part in enumerate((text or " ").split("\n")):
            lines[min(line + offset, total) - 1].append(part)  # `&#10;` makes lines that the source lacks.
    text = "".join(" ".join("".join(parts).split()) + "\n" for parts in lines)
    return Document(text, nest((heading for _, heading in parser.headings), total))


def add_paragraphs(source: str, document: DocumentBuilder) -> None:
    """Adds the visible text, a paragraph a line."""
    parser = _Parser(source)
    headings = dict(parser.headings)
    paragraph: list[str] = []
    for number, (_, text) in enumerate([*parser.pieces, (0, None)]):
        if number in headings and headings[number].title and headings[number].level <= len(_HEADINGS):
            document.start_section(headings[number].title, headings[number].level)
        if text is None:
            document.add(" ".join("".join(paragraph).split()))
            paragraph.clear()
        else:
            paragraph.append(text)
