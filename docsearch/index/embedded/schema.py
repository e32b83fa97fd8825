"""Tantivy's fields, and how its failures are told apart."""

import json
from contextlib import AbstractContextManager
from pathlib import Path

import tantivy

from docsearch.errors import DamagedIndexError
from docsearch.index.state import read_json, write_atomically

_STORE_BLOCK_BYTES = 4096


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("words", tokenizer_name="whitespace", index_option="position")
    builder.add_text_field("title", tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("pairs", tokenizer_name="pairs", index_option="freq")
    for name in ("tag", "name", "path"):
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
    for name in ("key", "folder", "extension", "kind"):
        builder.add_text_field(name, fast=True, tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("file", fast=True, indexed=True)
    for name in ("modified", "number", "order", "size", "stamp"):
        builder.add_integer_field(name, fast=True)
    builder.add_bytes_field("body", stored=True)
    return builder.build()


SCHEMA = _schema()


def create_tantivy(folder: Path) -> None:
    tantivy.Index(SCHEMA, str(folder))
    # The binding has no argument for this. At the default, loading one block would unpack its neighbours too.
    meta = read_json(folder / "meta.json")
    meta["index_settings"]["docstore_blocksize"] = _STORE_BLOCK_BYTES
    write_atomically(folder / "meta.json", json.dumps(meta))


def open_tantivy(folder: Path) -> tantivy.Index:
    index = tantivy.Index.open(str(folder))
    if index.schema != SCHEMA:
        raise DamagedIndexError("its description is garbled")
    index.config_reader("manual")
    index.register_tokenizer("pairs", tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.ngram(2, 2)).build())
    return index


def is_panic(error: BaseException) -> bool:
    """Rust's panics arrive as a BaseException whose class cannot be imported."""
    return type(error).__name__ == "PanicException"


class noticing_damage(AbstractContextManager[None]):
    """A class, since it runs for each block and a generator would cost a tenth of that time."""

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if error:
            unreadable = isinstance(error, ValueError) and any(word in str(error) for word in ("orrupt", "IO error"))
            if is_panic(error) or unreadable or isinstance(error, UnicodeDecodeError):
                raise DamagedIndexError("its data cannot be read") from None
