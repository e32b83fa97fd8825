"""The cluster's indexes. The name is an alias; each build fills an index of its own, and then moves the alias."""

import os
import time
from typing import Any

from docsearch.errors import DamagedIndexError, UnavailableError
from docsearch.index.cluster.client import Client, RefusedError
from docsearch.index.cluster.snapshot import ClusterSnapshot
from docsearch.index.cluster.translate import DEFINITION
from docsearch.index.cluster.writer import ClusterWriter
from docsearch.index.entries import FORMAT
from docsearch.index.protocol import Snapshot, Writer
from docsearch.index.state import Home, explaining_state, fingerprint, try_lock
from docsearch.settings import Settings

_ABANDONED_SECONDS = 7 * 86400


class ClusterIndex:
    def __init__(self, home: Home, settings: Settings) -> None:
        self._home = home
        self._settings = settings
        self._client = Client(settings)
        self._alias = settings.index_name or f"docsearch-{fingerprint(home.about)}"
        self.location = f"{self._client.url}/{self._alias}"
        # Machines that share an index must agree on what goes into it, or each would undo the other's work.
        self._content = fingerprint([settings.deciding_content(), sorted(home.about["names"])])
        self._staged: str | None = None

    def _current(self) -> tuple[str, dict[str, Any]] | None:
        try:
            mappings = self._client.ask(
                "GET", f"/{self._staged or self._alias}/_mapping", filter_path="*.mappings._meta"
            )
        except RefusedError as error:
            if error.kind == "index_not_found_exception":
                return None
            raise
        name, about = next(((name, index["mappings"]["_meta"]) for name, index in mappings.items()), ("", {}))
        if len(mappings) != 1 or "docsearch_format" not in about:
            raise UnavailableError(f"{self.location} is not an index of docsearch's. Choose another --index-name.")
        return name, about

    def generation(self) -> str | None:
        current = self._current()
        return current[0] if current else None

    def _ensure(self) -> str:
        if (current := self._current()) is None:
            # Several machines may start at once. They all choose this name, and one of them creates it.
            self._create(f"{self._alias}.0", self._alias)
            if (current := self._current()) is None:
                raise UnavailableError(f"{self.location} has lost its alias. Run a full reindex.")
        name, about = current
        if about["docsearch_format"] < FORMAT:
            raise DamagedIndexError("it is in an older format")
        if about["docsearch_format"] > FORMAT:
            raise UnavailableError(f"{self.location} was written by a newer docsearch. Upgrade this one.")
        if about["content"] != self._content:
            raise UnavailableError(
                f"{self.location} was built with other settings or folder names: {about['settings']}. "
                "Use the same, choose another --index-name, or replace it with a full reindex."
            )
        return name

    def _create(self, name: str, *aliases: str) -> None:
        nodes = self._client.ask("GET", "/_cluster/health")["number_of_data_nodes"]
        mappings, settings = DEFINITION["mappings"], DEFINITION["settings"]
        about = {
            "docsearch_format": FORMAT,
            "content": self._content,
            "settings": str(self._settings.deciding_content()),
        }
        definition = {
            "settings": settings | {"number_of_shards": nodes},
            "mappings": mappings | {"_meta": about},
            "aliases": {alias: {} for alias in (*aliases, _writing_alias(name))},
        }
        try:
            self._client.tell("PUT", f"/{name}", definition)
        except RefusedError as error:
            if error.kind != "resource_already_exists_exception":
                raise

    def snapshot(self) -> Snapshot:
        name = self._ensure()
        return ClusterSnapshot(self._client, self._staged or self._alias, name)

    def try_writer(self, partition: str) -> Writer | None:
        name = self._ensure()
        self._home.create()
        with explaining_state(self._home.path):
            lock = try_lock(self._home.path / f"{name}-{partition.replace('/', '-of-')}.lock")
        return ClusterWriter(self._client, _writing_alias(name), lock) if lock else None

    def stage(self) -> "ClusterIndex":
        self._current()  # Refuses a stranger's index.
        staged = ClusterIndex(self._home, self._settings)
        staged._staged = f"{self._alias}.{int(time.time())}-{os.urandom(3).hex()}"
        self._create(staged._staged)
        return staged

    def _own_indexes(self) -> list[str]:
        found = self._client.ask("GET", f"/{self._alias}.*/_mapping", filter_path="*.mappings._meta.docsearch_format")
        return list(found)

    def publish(self) -> None:
        name, self._staged = self._staged, None
        current = self.generation()
        old = [index for index in self._own_indexes() if index != name and (index == current or _is_abandoned(index))]
        actions = [
            {"add": {"index": name, "alias": self._alias}},
            *({"remove_index": {"index": index}} for index in old),
        ]
        self._client.tell("POST", "/_aliases", {"actions": actions})

    def abandon(self) -> None:
        name, self._staged = self._staged, None
        if name:
            self._client.tell("DELETE", f"/{name}")

    def replace_damaged(self) -> None:
        if (current := self._current()) and current[1]["docsearch_format"] < FORMAT:
            self.stage().publish()

    def release(self) -> None:
        """Nothing is mapped."""

    def delete(self) -> None:
        for index in self._own_indexes():
            self._client.tell("DELETE", f"/{index}")


def _writing_alias(index: str) -> str:
    return f"{index}.write"


def _is_abandoned(index: str) -> bool:
    """A rebuild that was killed leaves its index. A younger one may still be under way elsewhere."""
    started = index.rpartition(".")[2].partition("-")[0]
    return started.isdecimal() and time.time() - int(started) > _ABANDONED_SECONDS
