"""A speed benchmark's result as a table and as a chart."""

import warnings
from collections import Counter
from statistics import median


def _column(rows, key):
    return [row[key] for row in rows if key in row]


def _number(value):
    return "" if value is None else f"{value:.1f}" if value < 100 else f"{value:.0f}"


def table(result):
    keywords, ranked = result["keywords"], result["ranked"]
    complete = [row for row in keywords if "all_ms" in row]
    ripgrep = _column(keywords, "ripgrep_ms")
    comparisons = [
        ("Keyword, first page (ms)", _column(keywords, "first_page_ms"), "ripgrep, all matches", ripgrep),
        (
            "Keyword, first page (ms)",
            _column(keywords[:1], "first_page_ms"),
            "Python scan",
            _column([result], "scan_ms"),
        ),
        ("All matches (ms)", _column(complete, "all_ms"), "ripgrep", _column(complete, "ripgrep_ms")),
        ("All matches (ms)", _column(complete, "all_ms"), "csearch", _column(complete, "csearch_ms")),
        ("Ranked, with passages (ms)", _column(ranked, "ms"), "FTS5", _column(ranked, "fts5_ms")),
        ("Listing and summary (ms)", _column(result["listings"], "ms"), "find", result.get("find_ms")),
        ("First build (s)", [result["build_s"]], "FTS5", _column([result], "fts5_build_s")),
        ("Reindex, no change (ms)", result["unchanged_ms"], "find", result.get("find_ms")),
        ("Edit to hit (ms)", result.get("edit_ms"), "ripgrep", ripgrep),
        ("Handshake (ms)", result["handshake_ms"], "bare SDK server", result["bare_handshake_ms"]),
    ]
    lines = [f"## {result['corpus']}: {result['files']} files, {result['text_mb']:.0f} MB", "", result["machine"], ""]
    lines += ["| Work, median | docsearch | Peer | Its time | Its time / ours |", "|---|--:|---|--:|--:|"]
    for work, ours, peer, theirs in comparisons:
        if ours and (theirs or not any(line.startswith(f"| {work}") for line in lines)):
            against = f"{peer} | {_number(median(theirs))} | {median(theirs) / median(ours):.2f}" if theirs else " | | "
            lines.append(f"| {work} | {_number(median(ours))} | {against} |")
    lines += [
        "",
        f"Memory: {result['build_mb']:.0f} MB building, {result['serving_mb']:.0f} MB serving. "
        f"Index: {result['index_mb'] / result['text_mb']:.2f} of the text.",
        "",
        "| Keyword | Lines | First page | All matches | ripgrep | csearch | Against ripgrep's lines |",
        "|---|--:|--:|--:|--:|--:|---|",
    ]
    for row in keywords:
        times = " | ".join(_number(row.get(key)) for key in ("first_page_ms", "all_ms", "ripgrep_ms", "csearch_ms"))
        rules = Counter(row.get("differences", {}).values())
        verdict = "; ".join(f"{count} differ: {rule}" for rule, count in rules.items()) or "same" * (
            "differences" in row
        )
        lines.append(f"| `{row['keyword']}` | {row.get('lines', '')} | {times} | {verdict} |")
    return "\n".join(lines) + "\n"


def chart(result, path):
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    rows = sorted(result["keywords"], key=lambda row: -row["first_page_ms"])
    figure = Figure(figsize=(7.5, 1.4 + 0.22 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for key, label, colour, marker in (
        ("first_page_ms", "docsearch, first page", "#0b6e4f", "o"),
        ("all_ms", "docsearch, all matches", "#7bc8a4", "s"),
        ("ripgrep_ms", "ripgrep, all matches", "#c8553d", "D"),
    ):
        axes.plot(
            [row.get(key, float("nan")) for row in rows],
            range(len(rows)),
            marker,
            color=colour,
            label=label,
            markersize=5,
        )
    axes.set_yticks(range(len(rows)), [row["keyword"] for row in rows], parse_math=False)
    axes.set(
        xscale="log", xlabel="milliseconds", title=f"Keyword search: {result['corpus']}, {result['files']:,} files"
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.25)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    # Text stays text, so the viewer's fonts draw the Chinese that matplotlib's own lack.
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings(action="ignore"):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
