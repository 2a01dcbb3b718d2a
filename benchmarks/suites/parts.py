"""What each part of an export and a build costs, in the CPU time of one process.

B is taken a session at a time, between the parts, so that all see the same load.
"""

import os
from collections import Counter
from pathlib import Path
from time import process_time
from unittest import mock

from benchmarks.bench import size
from benchmarks.figures import Figure, share
from benchmarks.histories.steps import parse_file
from benchmarks.timing import Failure, Timing
from cca_site.analysis.digests import work
from cca_site.analysis.digests.digest import SiteSession
from cca_site.analysis.pricing import Prices
from cca_site.archive import store
from cca_site.export import prepare
from cca_site.model import totals
from cca_site.redact import Redactor
from cca_site.site import pipeline, render, thread_data
from cca_site.site.building.writer import Writer
from cca_site.site.context import Contents, Site
from cca_site.site.data import data_file
from cca_site.site.search import index as search_index
from cca_site.site.search import words as search_words
from cca_site.site.session import TABS
from cca_site.site.threads import Family
from cca_site.site.views import inspector
from cca_site.sources import claude
from cca_site.sources.base import Search
from cca_site.support.cache import Cache
from cca_site.workspace.settings import Redaction

ANALYSIS, REPORTS = "Build: cost analysis", "Build: overview, branch and file pages"
COST_PAGES, INSPECTOR, SEARCH = "Build: dashboard and simulation", "Build: inspector", "Build: search index"
TAB_PARTS = {"viewer": "Build: viewer", "dashboard": COST_PAGES, "simulation": COST_PAGES, "inspector": INSPECTOR}
TARGETS = {COST_PAGES: 0.25, INSPECTOR: 0.15, SEARCH: 0.5}


def run(bench):
    place = bench.history()
    with mock.patch.dict(os.environ, CCA_JOBS="1"):
        parts = Parts(place)
        parts.measure()
    b = parts.spent["B"]
    for name, spent in parts.spent.items():
        yield Figure(name, spent / b, "B", TARGETS.get(name), Timing(None, spent))
    history, site = size(place.home), parts.sizes.total()
    for name, written in parts.sizes.items():
        yield share(f"Size against the history's: {name.removeprefix('Build: ')}", written, history)
    yield share("The inspector's share of the site", parts.sizes[INSPECTOR], site, 10)


class Parts:
    def __init__(self, place):
        self.home, self.spent, self.sizes = place.home, Counter(), Counter()
        self.redactor, self.archive = Redactor(Redaction(), str(place.home)), store.Archive(place.root / "archive")
        self.site = Site(name="Shop", title="Sessions", section="", prices=Prices())
        self.words = Cache(place.root / "words")
        self.writer = Writer(place.site, self.site)

    def measure(self):
        paths = filter(None, map(self._export, claude.discover(self.home, Search())))
        sessions = sorted(map(self._build, paths), key=lambda session: -(session.summary.started or 0))
        if not sessions:
            raise Failure("the history has no Claude Code session")
        contents = Contents(site=self.site, sessions=sessions)
        self._pages(REPORTS, pipeline.render_at, "overview.html", contents)
        self._pages(REPORTS, self._families, contents)
        index = self._timed(SEARCH, search_index.build, sessions[::-1], self.words, self.archive)
        self._pages(SEARCH, lambda: [file for part in index for file in part.files])

    def _families(self, contents):
        pages = pipeline.folder_pages(contents)
        return [render.page(self.site, url, template, member.view()) for url, template, member in pages]

    def _timed(self, name, job, *arguments):
        start = process_time()
        result = job(*arguments)
        self.spent[name] += process_time() - start
        return result

    def _pages(self, name, job, *arguments):
        files = self._timed(name, job, *arguments)
        self._timed("Build: writing", self.writer.write, files)
        self.sizes[name] += sum(len(file.content) for file in files)

    def _export(self, candidate):
        main = Path(candidate.path)
        for file in (main, *main.with_suffix("").rglob("*.jsonl")):
            self._timed("B", parse_file, file)
        if session := self._timed("Export: reading", claude.read, candidate):
            self._timed("Export: redaction", self.redactor.session, session)
            self._timed("Export: Markdown and writing", self._save, session, f"{candidate.id}.md")
        return session and f"{candidate.id}.md"

    def _save(self, session, path):
        for thread in session.threads:
            prepare.trim(thread, images=False)
        self.archive.save(session, path)

    def _build(self, path):
        session = self._timed("Build: reading the archive", self.archive.load, path)
        family = Family(session, self.site, TABS)
        self._timed(ANALYSIS, lambda: (family.analysis.ledger, family.analysis.findings, family.analysis.files))
        for thread in family.threads:
            self._pages(TAB_PARTS["viewer"], lambda thread: list(thread_data.of(thread).files()), thread)
            for tab in TABS:  # the viewer is first, and pays for what all share
                if tab.unavailable(thread) is None:
                    self._pages(TAB_PARTS[tab.name], tab.render, thread)
            self._move_inspector_data(thread)
        summary = totals.summarize(session, path)
        digest = self._timed(REPORTS, work.digest, family.analysis, summary)
        digest.words = self._timed(
            SEARCH, lambda: search_words.store(search_words.gather(session, summary), self.words)
        )
        return SiteSession(summary, digest)

    def _move_inspector_data(self, view):
        """The viewer's data holds the inspector's, so that is made again to learn its share."""
        start = process_time()
        extra = data_file("about.js", inspector.about(view))
        for counts, amount in ((self.spent, process_time() - start), (self.sizes, len(extra.content))):
            counts[INSPECTOR] += amount
            counts[TAB_PARTS["viewer"]] -= amount
