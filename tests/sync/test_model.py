"""Random file operations and restarts. After each, the index must equal the disk."""

import os
import random
import shutil

import pytest

from docsearch import Workspace
from tests.helpers import LINUX, grep, listed, soon, write


def on_disk(folder):
    paths = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return paths, [
        (path, n, line) for path in paths for n, line in enumerate((folder / path).read_text().splitlines(), 1)
    ]


def operate(rng, folder, away):
    def somewhere():
        return folder.joinpath(*rng.choices(["a", "b", "c d"], k=rng.randint(1, 3)))

    existing = sorted(folder.rglob("*"))
    path, target = rng.choice(existing) if existing else folder / "a", somewhere()
    text = "".join(f"w{rng.randrange(1000):03}\n" for _ in range(rng.choice([1, 1, 40])))
    match rng.choice(["write"] * 3 + ["edit", "append", "move", "move", "delete", "out", "in", "swap", "mkdir"]):
        case "write":
            write(target.parent, {target.name: text})
        case "edit":
            path.write_bytes(text.encode())
        case "append":
            with path.open("ab") as file:
                file.write(text.encode())
        case "move":
            os.replace(path, target)
        case "delete":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        case "out":
            path.rename(away / str(rng.random()))
        case "in" if gone := sorted(away.iterdir()):
            rng.choice(gone).rename(target)
        case "swap":
            path.rename(parked := away / str(rng.random()))
            target.rename(path)
            parked.rename(target)
        case "mkdir":
            target.mkdir(parents=True)


@pytest.mark.parametrize("seed", range(3))
def test_the_index_equals_the_disk(backend, moving_folders, small_blocks, folder, tmp_path, seed):
    rng = random.Random(seed)
    (tmp_path / "away").mkdir()
    workspace = Workspace(folder)
    try:
        for _ in range(80 if backend == "embedded" and LINUX else 15):
            if restart := rng.random() < 0.1:
                workspace.close()
            for _ in range(rng.randint(1, 5)):
                try:
                    operate(rng, folder, tmp_path / "away")
                except OSError:  # Such as moving a folder into itself.
                    continue
            if restart:
                workspace = Workspace(folder)
            soon(lambda: (listed(workspace), grep(workspace, "w", limit=1000)), on_disk(folder))  # noqa: B023
    finally:
        workspace.close()
