"""Settings: a flag or argument, else `DOCSEARCH_<NAME>`, else the default. `files.rules` adds `.docsearch.toml`."""

import codecs
import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from docsearch.errors import BadInputError
from docsearch.text.globs import compile_glob


def _cache_folder() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("docsearch", appauthor=False)


@dataclass(frozen=True)
class Settings:
    state_dir: Path = field(default_factory=_cache_folder)
    exclude: tuple[str, ...] | None = None
    no_ignore: bool = False
    allow_secrets: bool = False
    encoding: tuple[tuple[str, str], ...] | None = None
    max_file_size: int = 512 << 20
    poll: float | None = None
    opensearch: str | None = None
    opensearch_ca: Path | None = None
    index_name: str | None = None

    @classmethod
    def load(cls, given: Mapping[str, object]) -> "Settings":
        if unknown := sorted(set(given) - set(PARSERS)):
            raise BadInputError(f"Unknown setting {unknown[0]}. The settings are {', '.join(PARSERS)}.")
        values = {}
        for name in PARSERS:
            variable = f"DOCSEARCH_{name.upper()}"
            if given.get(name) is not None:
                values[name] = parse_setting(name, given[name], "--" + name.replace("_", "-"))
            elif os.environ.get(variable):
                values[name] = parse_setting(name, os.environ[variable], variable)
        settings = cls(**values)
        if settings.index_name and not settings.opensearch:
            raise BadInputError("--index-name names an index in OpenSearch. Give --opensearch URL too.")
        return settings

    def deciding_content(self) -> dict[str, object]:
        """What an index belongs to, besides its folders."""
        return {
            "exclude": None if self.exclude is None else list(self.exclude),
            "no_ignore": self.no_ignore,
            "allow_secrets": self.allow_secrets,
            "encoding": None if self.encoding is None else ["=".join(rule) for rule in self.encoding],
            "max_file_size": self.max_file_size,
        }


def parse_setting(name: str, value: object, source: str) -> Any:
    try:
        return PARSERS[name](value)
    except (ValueError, TypeError, BadInputError) as error:
        raise BadInputError(f"Bad value for {source}: {error}") from None


def text_codec(name: str) -> str:
    try:
        codec = codecs.lookup(name).name
        "".encode(codec)  # Refuses codecs such as `hex`.
    except (LookupError, ValueError):
        codec = ""
    # These are for host names and Python source, and can yield what is not text.
    if codec in ("", "idna", "punycode", "utf-7", "unicode-escape", "raw-unicode-escape"):
        raise BadInputError(f"Unknown encoding {name!r}. Try utf-8, gb18030, big5, utf-16 or cp1252.")
    return codec


def _items(value: Any) -> Iterable[str]:
    items = re.split(r",(?![^{]*})", value) if isinstance(value, str) else list(value)
    if not all(isinstance(item, str) for item in items):
        raise ValueError("expected a list of strings.")
    return [item.strip() for item in items if item.strip()]


def _globs(value: Any) -> tuple[str, ...]:
    globs = tuple(_items(value))
    for glob in globs:
        compile_glob(glob)
    return globs


def _encoding_rules(value: Any) -> tuple[tuple[str, str], ...]:
    if isinstance(value, Mapping):
        value = [f"{glob}={codec}" for glob, codec in value.items()]
    rules = []
    for item in _items(value):
        glob, _, codec = item.rpartition("=")
        if not glob:
            raise ValueError(f"{item!r} should be GLOB=CODEC, such as *.txt=gb18030.")
        compile_glob(glob.strip())
        rules.append((glob.strip(), text_codec(codec.strip())))
    return tuple(rules)


def _switch(value: Any) -> bool:
    word = str(value).strip().lower()
    if word not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise ValueError(f"{value!r} should be true or false.")
    return word in ("1", "true", "yes", "on")


def _size(value: Any) -> int:
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) *([kmgt]?)i?b?", str(value).strip().lower())
    if not match or not float(match[1]):
        raise ValueError(f"{value!r} should be a size above zero, such as 1000000, 64MB or 2GiB.")
    return int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " "))


def _seconds(value: Any) -> float:
    if not re.fullmatch(r"\d*\.?\d+", str(value).strip()) or not 0 < float(value) < math.inf:
        raise ValueError(f"{value!r} should be a number of seconds above zero.")
    return float(value)


def _path(value: Any) -> Path:
    return Path(os.path.realpath(os.path.expanduser(value)))


def _url(value: Any) -> str:
    # The value is never echoed: it may hold a password.
    if "@" in str(value):
        raise ValueError("put credentials in DOCSEARCH_OPENSEARCH_USER and DOCSEARCH_OPENSEARCH_PASSWORD, not the URL.")
    urls = [urlsplit(url) for url in _items(value)]
    if not urls or any(url.scheme not in ("http", "https") or not url.hostname or url.port == 0 for url in urls):
        raise ValueError("expected a URL such as https://localhost:9200, or several with commas between.")
    return ",".join(url.geturl() for url in urls)


def _index_name(value: Any) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,99}", value):
        raise ValueError(f"{value!r} should be up to 100 lower-case letters, digits, - and _.")
    return str(value)


PARSERS: dict[str, Callable[[Any], object]] = {
    "state_dir": _path,
    "exclude": _globs,
    "no_ignore": _switch,
    "allow_secrets": _switch,
    "encoding": _encoding_rules,
    "max_file_size": _size,
    "poll": _seconds,
    "opensearch": _url,
    "opensearch_ca": _path,
    "index_name": _index_name,
}
