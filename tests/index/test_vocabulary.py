import pytest
import tantivy
from hypothesis import given
from hypothesis import strategies as st

from docsearch.index.embedded import vocabulary
from docsearch.index.embedded.schema import SCHEMA, create_tantivy, open_tantivy
from docsearch.index.query import Part

WORD = st.text("0abzéя", min_size=1, max_size=4)


@pytest.mark.parametrize("most_bytes", [0, 1 << 20], ids=["dumped in small parts", "dumped in large parts"])
def test_a_part_expands_to_exactly_the_words_that_hold_it(tmp_path_factory, monkeypatch, most_bytes):
    monkeypatch.setattr(vocabulary, "_MAX_DICTIONARY", most_bytes)

    @given(st.lists(WORD, max_size=40), st.lists(WORD, max_size=5), st.lists(WORD, min_size=5, max_size=10))
    def check(dumped, later, texts):
        folder = tmp_path_factory.mktemp("index")
        create_tantivy(folder)
        index, words = open_tantivy(folder), vocabulary.VocabularyWriter(folder, vocabulary.Seal())
        writer = index.writer(15_000_000, 1)
        for word in dumped:
            writer.add_document(tantivy.Document.from_dict({"words": word}, SCHEMA))
            words.add(word)
        writer.commit()
        writer.wait_merging_threads()
        index.reload()
        words.prepare(index.searcher())
        words.dump(index.searcher())
        words.add(" ".join(later))
        known = vocabulary.Vocabulary(folder, words.prepare(index.searcher()))
        for text in [*texts, *dumped]:
            for open_start, open_end, holds in [
                (False, True, str.startswith),
                (True, False, str.endswith),
                (True, True, str.__contains__),
            ]:
                found = set(known.expand(Part(text, open_start, open_end), 1000))
                expected = {word for word in [*dumped, *later] if holds(word, text)}
                # A dump in small parts lists each first letter, whether or not it is a word.
                assert expected <= found <= expected | ({text} if len(text) == 1 and not most_bytes else set())

    check()
