"""`cca insights` on a large archive, what it adds to a build, and a change of period on its page."""

import json
import subprocess

from benchmarks import chromium, timing
from benchmarks.bench import SHORT, environment
from benchmarks.figures import seconds, share
from benchmarks.suites.browser import PERIODS, page_figures
from benchmarks.suites.review import BRANCH, commit_pull_request
from cca_site.analysis.pricing import Prices
from cca_site.analysis.session import SessionAnalysis
from cca_site.archive.store import Archive
from cca_site.insights import gather, records, report

COMMITS = 2000  # by people, while the sessions ran


def run(bench):
    place = bench.history(2000)
    place.export()
    yield _added_to_a_build(bench, place)
    yield from _command(bench, place)
    place.remove(place.root)
    yield from _page(bench)


def _added_to_a_build(bench, place):
    """The records and the report, against the rest of a first build. The reviews are made for their own pages."""
    build = bench.best(place.first_build)
    archive, prices, sessions, cpu = Archive(place.repo / "sessions"), Prices(), [], 0
    for summary in archive.summaries():
        analysis = SessionAnalysis(archive.load(summary.path), prices)
        assert analysis.ledger  # which the session's pages need anyway
        cpu += timing.call(_record, analysis, summary, sessions).cpu
    cpu += timing.call(_report, sessions).cpu
    return share("CPU time that the insights add to a first build", cpu, build.cpu - cpu, 10)


def _record(analysis, summary, sessions):
    sessions.append((summary, records.make(analysis, summary)))


def _report(sessions):
    report.make(gather.evidence(sessions, None, lambda _: 0), range(len(sessions)), lambda _: True, lambda _: True)


def _command(bench, place):
    commit_pull_request(place)
    commits = bench.scaled(COMMITS)
    _commit_by_hand(place, commits)

    def cold():
        place.drop_caches()
        return place.cca("insights")

    def after_a_commit():
        place.git("commit", "-q", "--allow-empty", "-m", "More")
        return place.cca("insights")

    yield seconds(f"`insights` with no cache, and {commits:,} commits that no session made", bench.best(cold))
    yield seconds("`insights`, again", bench.best(place.cca, "insights"), 0.5)
    month = ("--from", place.rows()[0]["started"][:7], "--to", place.rows()[0]["started"][:7])
    yield seconds("`insights` for one month", bench.best(place.cca, "insights", *month), 0.5)
    yield seconds("`insights` after a commit", bench.best(after_a_commit))
    if not json.loads(place.ask("insights", "--json"))["outcomes"]["shipped_usd"]:
        raise timing.Failure("nothing was shipped")


def _commit_by_hand(place, count):
    """Makes main the reviewed branch, and then so many small commits."""
    commits = (
        f"commit refs/heads/{BRANCH}\ncommitter dev <dev@example.com> now\ndata 7\nBy hand\n"
        + (f"from refs/heads/{BRANCH}^0\n" if number == 0 else "")
        + f"M 644 inline by_hand/setting_{number % 50}.py\ndata <<END\nsetting_number_{number} = {number}\nEND\n\n"
        for number in range(count)
    )
    command = ["git", "fast-import", "--quiet", "--date-format=now"]
    subprocess.run(command, input="".join(commits).encode(), cwd=place.repo, env=environment(place.home), check=True)
    place.git("checkout", "-qfB", "main", BRANCH)


def _page(bench):
    sessions = 10 * bench.sessions
    place = bench.generated(sessions, steps=SHORT).built()
    url = (place.site / "insights.html").as_uri()
    with chromium.launched() as browser:
        name = f"Insights of {sessions:,} sessions"
        yield from page_figures(bench, browser, name, url, ".across[data-ready]", None, PERIODS)
