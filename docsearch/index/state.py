"""The state folder: one home for each set of folders and settings, readable by its owner alone."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from docsearch.errors import UnavailableError
from docsearch.settings import Settings

if TYPE_CHECKING:
    from filelock import BaseFileLock

_HOME_NAME = re.compile(r"[\w.-]*-[0-9a-f]{16}")


class Home:
    def __init__(self, path: Path, about: dict[str, Any] | None = None) -> None:
        self.path = path
        self.about = about or read_json(path / "about.json")

    @classmethod
    def of(cls, folders: Sequence[str], prefixes: Sequence[str], settings: Settings) -> "Home":
        order = sorted(zip(folders, prefixes, strict=True))
        content = settings.deciding_content()
        if settings.opensearch:
            content |= {"opensearch": settings.opensearch, "index_name": settings.index_name}
        about = {"folders": [path for path, _ in order], "names": [name for _, name in order], "settings": content}
        name = re.sub(r"[^A-Za-z0-9_.-]", "", os.path.basename(order[0][0]))[:24]
        return cls(settings.state_dir / f"{name}-{fingerprint(about)}", about)

    @classmethod
    def all_in(cls, state_dir: Path) -> list["Home"]:
        return [cls(path) for path in sorted(state_dir.glob("*")) if _HOME_NAME.fullmatch(path.name) and path.is_dir()]

    def serves(self, folders: Sequence[str]) -> bool:
        return bool(set(self.about.get("folders", ())) & set(folders))

    def create(self) -> None:
        with explaining_state(self.path):
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            self.path.mkdir(0o700, exist_ok=True)
            if read_json(self.path / "about.json") != self.about:
                write_atomically(self.path / "about.json", json.dumps(self.about))

    def note_checked(self, devices: list[int]) -> None:
        """Records that the whole tree was just found equal to the index, and on which devices it lay."""
        with suppress(OSError):
            write_atomically(self.path / "checked.json", json.dumps({"devices": devices}))

    def checked_at(self) -> float | None:
        with suppress(OSError):
            return (self.path / "checked.json").stat().st_mtime
        return None

    def devices(self) -> list[int] | None:
        return read_json(self.path / "checked.json").get("devices")

    def size(self) -> int:
        total = 0
        for folder, _, files in os.walk(self.path):
            for name in files:
                with suppress(OSError):
                    total += os.path.getsize(os.path.join(folder, name))
        return total

    def delete(self) -> None:
        with explaining_state(self.path):
            shutil.rmtree(self.path)


def fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def read_json(path: Path) -> dict[str, Any]:
    """Empty if the file is missing or garbled: nothing read this way is more than a hint."""
    try:
        value = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}


def write_atomically(path: Path, text: str) -> None:
    temporary = path.with_name(f"{path.name}.{os.urandom(4).hex()}.new")
    try:
        temporary.write_bytes(text.encode())
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def lock_at(path: Path) -> "BaseFileLock":
    """A lock that the system releases when its holder dies."""
    from filelock import FileLock

    return FileLock(path, mode=0o600, thread_local=False)


def try_lock(path: Path) -> "BaseFileLock | None":
    lock = lock_at(path)
    try:
        lock.acquire(blocking=False)
    except TimeoutError:
        return None
    return lock


@contextmanager
def explaining_state(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnavailableError(
            f"Cannot write to {path}: {error.strerror or error}. Free some space, or choose another --state-dir."
        ) from None
