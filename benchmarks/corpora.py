"""The folders that are measured, and what is asked of each."""

import base64
import gzip
import random
import re
import subprocess
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path

from benchmarks.measure import files_in

NAMES = ("linux", "chinese", "100k", "1m", "log", "hashes")
_LINUX_KEYWORDS = [
    *("sched_setattr", "Torvalds", "0xdeadbeef", "kmalloc_array", "copy_from_user"),  # Rare.
    *("return", "config", "ext4", "spin_lock_irqsave"),  # Common.
    *("lloc_pag", "terrupt"),  # Part of a word.
    *("EXPORT_SYMBOL_GPL(", "->next", "for (;;)", "<<="),  # Punctuation.
    *("out of memory", "struct file"),  # Phrases.
    *("内存", "档", "zqxjkv"),  # Chinese, and absent.
]
_LINUX_QUESTIONS = [
    *("kmalloc", "memory barrier", "rcu grace period", "usb device driver probe", "page cache writeback throttling"),
    *("how does the scheduler balance load between cpus", "what happens when the system runs out of memory"),
    *("how to write a network driver", "tcp congestion control", "suspend and resume of a pci device", "ext4 journal"),
]


@dataclass
class Corpus:
    name: str
    folder: Path
    keywords: list[str]
    questions: list[str]


def prepare(name, work):
    """A name from NAMES, made under `work` unless it is there, or any folder."""
    folder = work / name if name in NAMES else Path(name).resolve()
    if name in NAMES and not folder.exists():
        partial = work / f"{name}.partial"
        partial.mkdir(parents=True, exist_ok=True)
        _MAKERS[name](partial)
        partial.rename(folder)
    if name == "linux":
        return Corpus(name, folder, _LINUX_KEYWORDS, _LINUX_QUESTIONS)
    if name in ("100k", "1m", "log", "hashes"):
        words = _vocabulary()[0]
        keywords = [words[rank] for rank in (30, 100, 300, 1_000, 3_000, 10_000, 30_000, 90_000, 150_000)]
        keywords += [words[5_000][1:-1], f"{words[20]} {words[40]}", "zqxjkv"]
        return Corpus(name, folder, keywords, [f"{words[50 * n]} {words[900 * n]} {words[7 * n]}" for n in range(1, 8)])
    return Corpus(folder.name, folder, *_sampled(folder))


def _sampled(folder):
    """Seeded draws from the folder's own text."""
    rng, paths = random.Random(0), sorted(files_in(folder))
    keywords, questions = [], []
    for path in rng.choices(paths, k=2_000):
        with open(path, encoding="utf-8", errors="replace") as file:
            text = file.read(100_000)
        runs = re.findall(r"[\u4e00-\u9fff]{6,12}", text) or re.findall(r"\w{3,20} \w{3,20} \w{3,20}", text)
        if runs and "\0" not in text and len(keywords) < 20:
            run = rng.choice(runs)
            keywords.append(run[: rng.randint(4, 12) if run.isascii() else rng.randint(1, 4)])
            questions.append(run)
    return list(dict.fromkeys(keywords)), questions[:10]


def _needs(path, package):
    if not path.exists():
        raise SystemExit(f"This corpus comes from Debian's package {package}. Install it, or name a folder.")
    return path


def _linux(folder):
    source = _needs(Path("/usr/src/linux-source-6.1.tar.xz"), "linux-source-6.1")
    subprocess.run(["tar", "-xf", source, "-C", folder, "--strip-components=1"], check=True)


def _chinese(folder):
    _needs(Path("/usr/share/man/zh_CN/man1/chmod.1.gz"), "manpages-zh")
    for page in Path("/usr/share/man").glob("zh_??/*/*.gz"):
        if not page.is_symlink():
            target = folder / page.relative_to("/usr/share/man").with_suffix("")
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(gzip.decompress(page.read_bytes()))


@cache
def _vocabulary():
    """200,000 words, with Zipf's frequencies."""
    rng = random.Random(0)
    syllables = [
        first + vowel + last for first in "bcdfghklmnprstvw" for vowel in "aeiou" for last in ("", "n", "r", "s")
    ]
    words = list(
        dict.fromkeys("".join(rng.choices(syllables, k=2 + (rank > 300) + rank % 2)) for rank in range(260_000))
    )
    return words[:200_000], list(accumulate(1 / rank for rank in range(1, 200_001)))


def prose(rng, lines):
    words, weights = _vocabulary()
    drawn = rng.choices(words, cum_weights=weights, k=10 * lines)
    return [" ".join(drawn[start : start + 10]) for start in range(0, len(drawn), 10)]


def _tree(count):
    def make(folder):
        rng, words = random.Random(1), _vocabulary()[0]
        for group in range(count // 100):
            place = folder / f"{group // 100:03}" / f"{group % 100:02}"
            place.mkdir(parents=True, exist_ok=True)
            for number in range(100):
                name = f"{rng.choice(words)}-{number}.{rng.choice(['md', 'txt', 'log', 'py'])}"
                (place / name).write_text("\n".join(prose(rng, rng.randint(2, 18))) + "\n")

    return make


def _log(folder):
    _tree(10_000)(folder)
    rng, second = random.Random(2), 0
    with (folder / "big.log").open("w") as log:
        while log.tell() < 500e6:
            second += 1
            log.writelines(
                f"{second:08}.{n:03} INFO id={rng.getrandbits(32):08x} {line}\n"
                for n, line in enumerate(prose(rng, 1000))
            )


def _hashes(folder):
    _tree(10_000)(folder)
    rng = random.Random(3)
    for number in range(1_000):
        (folder / f"{number}.sums").write_text("".join(f"{rng.randbytes(32).hex()}\n" for _ in range(2_000)))
        (folder / f"{number}.b64").write_bytes(base64.encodebytes(rng.randbytes(100_000)))


_MAKERS = {
    "linux": _linux,
    "chinese": _chinese,
    "100k": _tree(100_000),
    "1m": _tree(1_000_000),
    "log": _log,
    "hashes": _hashes,
}
