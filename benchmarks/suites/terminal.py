"""The reading commands on a large history. A warm one may take 2.5 bare starts of Python, plus 100 ms."""

import sys
from collections import Counter

from benchmarks import timing
from benchmarks.bench import baseline_figure, queries
from benchmarks.figures import milliseconds, ratio, seconds
from cca_site.analysis.actions.activity import relative
from cca_site.archive.store import Archive
from cca_site.support.text import plural


def run(bench):
    place = bench.history(2000)
    b = bench.baseline(place)
    yield baseline_figure(place, b)

    def quick(job, *arguments):
        return timing.best(job(*arguments) for _ in range(3 * bench.repeat))

    def cold(*arguments):
        place.drop_caches()
        return place.cca(*arguments)

    def warm(state, *commands):
        for words in commands:
            place.cca(*words, *place.scope)
            yield milliseconds(f"{state}: `{' '.join(words)}`", quick(place.cca, *words, *place.scope), limit)

    bare = quick(place.run, sys.executable, "-c", "import sqlite3, json, argparse")
    limit = 2500 * bare.wall + 100
    yield milliseconds("A bare start of Python", bare)
    yield ratio("The first `search --deep`", bench.best(cold, "search", "test", "--deep", *place.scope), b, 3)
    listing = (("list",), ("list", "--json"), ("inspect", "--last"))
    yield from warm("Not exported", *listing, ("search", "test", "--deep"))
    place.export()
    yield from warm("Exported", *listing, *(("search", query, "--deep") for query in queries(place)))

    path, lines = write_most_edited(place)
    for target, count in ((f"{path}:{(lines + 1) // 2}", 1), (path, lines)):
        blame = ("blame", target, "--archive", "sessions", "--json")
        yield seconds(f"`blame` of {plural(count, 'line')}, with no cache", bench.best(cold, *blame), 1)
        yield seconds(f"`blame` of {plural(count, 'line')}, again", bench.best(place.cca, *blame), 1)


def write_most_edited(place):
    """Writes the most edited file, with the last 2,000 lines that were added to it. Returns its path and length."""
    archive = Archive(place.repo / "sessions")
    edits = [
        (path, edit)
        for summary in archive.summaries()
        for event in archive.load(summary.path).events
        for edit in event.edits or ()
        if (place.repo / (path := relative(edit.path, summary.cwd))).resolve().is_relative_to(place.repo)
    ]
    if not edits:
        raise timing.Failure("no session edited a file of its project, so there is nothing to blame")
    path, lines = Counter(path for path, _ in edits).most_common(1)[0][0], []
    for edit in (edit for name, edit in edits if name == path):
        rows = edit.text.split("\n")
        lines += [row[1:] for row in rows if row[:1] == "+"] if edit.op == "update" else rows
    (place.repo / path).parent.mkdir(parents=True, exist_ok=True)
    (place.repo / path).write_text("\n".join(lines[-2000:]), "utf-8")
    return path, len(lines[-2000:])
