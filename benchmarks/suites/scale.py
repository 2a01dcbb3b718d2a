"""Whether time and memory grow no faster than the job, and more cores help."""

from benchmarks.bench import SHORT, size
from benchmarks.figures import Figure, megabytes, ratio, seconds
from benchmarks.histories import claude
from benchmarks.histories.steps import Author
from cca_site.support import pool


def run(bench):
    yield from _many(bench)
    yield from _long(bench)
    yield from _long_prompt(bench, "in ASCII", "")
    yield from _long_prompt(bench, "with an emoji", "\N{ROCKET}")  # Python then takes four bytes for every character
    yield from _cores(bench)


def _many(bench):
    taken = []
    for sessions in (bench.sessions, 10 * bench.sessions):
        place = bench.generated(sessions, steps=SHORT)
        export, build = bench.best(place.first_export), bench.best(place.first_build)
        taken.append({"export": export, "build": build, "both": export.then(build)})
        yield seconds(f"{sessions:,} short sessions: export", export)
        yield seconds(f"{sessions:,} short sessions: build", build)
    few, many = taken
    for step in many:
        yield ratio(f"Ten times the sessions: {step}", many[step], few[step], 11, "×")
    yield seconds(f"{sessions:,} short sessions: unchanged export", bench.best(place.export))
    yield megabytes(f"{sessions:,} short sessions: memory", many["both"].memory, 300)
    yield megabytes(f"{sessions:,} short sessions: site", size(place.site), 1000)
    place.remove(place.root)


def _long(bench):
    place = bench.generated(1, steps=bench.scaled(200e6 / claude.STEP_BYTES))
    label, b = f"One session of {size(place.home) / 1e6:,.0f} MB", bench.baseline(place)
    (file,) = place.home.rglob("*.jsonl")

    def grow():
        claude.add_prompt(file, "Go on.")
        return place.export()

    def edit():
        stored = max((place.repo / "sessions").rglob("*.md"), key=lambda file: file.stat().st_size)
        before, _, after = stored.read_bytes().rpartition(b"Go on.")
        stored.write_bytes(before + b"Carry on." + after)
        return grow()

    steps = {
        "export": place.first_export,
        "export after it grew": grow,
        "export after it was edited, and grew": edit,
        "build": place.first_build,
    }
    for step, job in steps.items():
        taken = bench.best(job)
        yield ratio(f"{label}: {step}", taken, b)
        yield megabytes("Its memory", taken.memory, 300)
    place.remove(place.root)


def _long_prompt(bench, kind, ending):
    place, author = bench.generated(1, steps=SHORT), Author(bench.seed)
    (file,) = place.home.rglob("*.jsonl")
    lines = bench.scaled(50e6 / len(author.code(1000)) * 1000)
    claude.add_prompt(file, author.code(lines) + ending)
    for step, job in (("export", place.first_export), ("build", place.first_build)):
        taken = bench.best(job)
        yield seconds(f"One prompt of {size(file.parent) / 1e6:,.0f} MB {kind}: {step}", taken)
        yield megabytes("Its memory", taken.memory, 300)
    place.remove(place.root)


def _cores(bench):
    cores = pool.cores()
    if cores < 2:
        yield Figure("More cores: this machine has one", None)
        return
    place = bench.history()
    for step, job in (("Export", place.first_export), ("Build", place.first_build)):
        alone = bench.best(job, CCA_JOBS="1")
        yield seconds(f"{step} in one process", alone)
        yield ratio(f"{step} on {cores} cores, against that", bench.best(job), alone, 1, "×")
