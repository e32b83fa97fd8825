"""Fits a line into a reply."""

from dataclasses import replace

from docsearch.model import Line


def shorten(line: Line, width: int, around: int | None = None) -> Line:
    """At most `width` characters, with … where text was cut, about a column or else the first highlight."""
    text = line.text
    if len(text) <= width:
        return line
    first, last = (around, around) if around is not None else line.highlights[0] if line.highlights else (0, 0)
    start = max(0, min(first - max(1, (width - (last - first)) // 3), len(text) - width))
    end = start + width
    shown = ("…" if start else text[0]) + text[start + 1 : end - 1] + ("…" if end < len(text) else text[-1])
    highlights = [(max(a, start) - start, min(b, end) - start) for a, b in line.highlights if a < end and b > start]
    return replace(line, text=shown, highlights=highlights)


def abridge(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" + ("" if count == 1 else "s")


def byte_size(size: float) -> str:
    for unit in ("B", "KB", "MB", "GB"):
        if size < 1024:
            return f"{size:.0f} B" if unit == "B" else f"{size:.1f} {unit}"
        size /= 1024
    return f"{size:.1f} TB"


def duration(seconds: float) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return counted(int(seconds // length), unit)
    return f"{max(0.0, seconds):.0f} s"
