"""What every source must do. Each folder of tests/fixtures that has a truth.json is one source's history."""

import json
import os
import pickle
import re
import shutil
import time
from copy import deepcopy
from pathlib import Path

import msgspec
import pytest
import zstandard

from cca_site.archive.codec.reader import Document
from cca_site.archive.merging.merge import merge
from cca_site.archive.store import Archive
from cca_site.model import KINDS, totals
from cca_site.sources import registry
from cca_site.sources.base import Search
from cca_site.support.project import Project

FIXTURES = Path(__file__).parents[1] / "fixtures"
TRUTHS = {
    path.parent.name: json.loads(path.read_text(encoding="utf-8")) for path in sorted(FIXTURES.glob("*/truth.json"))
}


class History:
    def __init__(self, name, home):
        self.truth, self.home = TRUTHS[name], home
        self.name = self.truth["source"]
        self.source = registry.load(self.name)
        shutil.copytree(FIXTURES / name / "home", home, dirs_exist_ok=True)

    def candidates(self):
        search = Search()
        roots = [root for root in dict.fromkeys(self.source.locate()) if root.exists()]
        found = [candidate for root in roots for candidate in self.source.discover(root, search)]
        assert search.failures == []
        return found

    def sessions(self):
        read = (self.source.read(candidate) for candidate in self.candidates())
        return {session.id: session for session in read if session is not None}

    def threads(self):
        sessions = self.sessions()
        assert sessions
        return {(session.id, thread.id): thread for session in sessions.values() for thread in session.threads}

    def files(self):
        paths = self.home.rglob("*")
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) if path.is_file() else None for path in paths}


@pytest.fixture(params=TRUTHS)
def history(request, home, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return History(request.param, home)


def figures(session):
    row = totals.summarize(session)
    return {
        "branch": row.branch,
        "human_prompts": row.totals.prompts,
        "tool_calls": row.totals.calls,
        "tool_errors": row.totals.errors,
        "subagents": row.subagents,
        "lines_added": row.totals.added,
        "lines_removed": row.totals.removed,
        **(totals.tokens(row.usage) or {}),
    }


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def test_finds_exactly_the_sessions(history):
    found, listed = set(history.sessions()), history.truth["sessions"]
    assert {truth["id"] for truth in listed if not truth.get("optional")} <= found <= {truth["id"] for truth in listed}


def test_figures_and_text_are_true(history):
    sessions = history.sessions()
    for truth in history.truth["sessions"]:
        if truth.get("optional") and truth["id"] not in sessions:
            continue
        session = sessions[truth["id"]]
        actual = figures(session)
        stated = {name: truth.get(name) for name in actual} | (truth.get("tokens") or {})
        expected = {name: value for name, value in stated.items() if value is not None}
        assert {name: actual.get(name) for name in expected} == expected, session.id
        if truth.get("tokens_either"):
            assert totals.tokens(totals.summarize(session).usage) in truth["tokens_either"], session.id
        text = "\n".join(strings(json.loads(msgspec.json.encode(session))))
        assert [part for part in truth.get("must_contain", []) if part not in text] == [], session.id


def test_candidates_can_go_to_a_worker(history):
    candidates = history.candidates()
    assert len({candidate.id for candidate in candidates}) == len(candidates)
    for candidate in candidates:
        session = history.source.read(pickle.loads(pickle.dumps(candidate)))
        assert session == history.source.read(candidate)
        assert session is None or (session.source, session.id) == (history.name, candidate.id)
        if candidate.cwd is None:
            assert all(isinstance(folder, str) for folder in history.source.place(candidate, None))


def test_keys_are_unique(history):
    for thread in history.threads().values():
        for items in (thread.events, thread.requests):
            keys = [item.key for item in items]
            assert len(set(keys)) == len(keys)
            assert all(re.fullmatch("[A-Za-z0-9]+", key) for key in keys)


def test_events_are_valid(history):
    for thread in history.threads().values():
        calls = {event.key for event in thread.events if event.kind == "call"}
        for event in thread.events:
            assert event.kind in KINDS
            assert event.status in (None, "error", "rejected", "interrupted")
            assert event.api is None or 0 <= event.api < len(thread.requests)
            assert event.call is None or event.call in calls
            assert event.time is None or thread.started <= event.time <= thread.ended
            assert event.kind != "call" or event.tool
            assert event.kind == "call" or (event.edits, event.added, event.agent) == (None, None, None)
            assert json.loads(json.dumps(event.fields, allow_nan=False)) == event.fields
        for usage in thread.requests:
            assert min(usage.input, usage.output, usage.cache_read) >= 0
            assert 0 <= usage.cache_write_1h <= usage.cache_write


def test_subagents_are_flat_and_linked(history):
    for session in history.sessions().values():
        threads = {thread.id: thread for thread in session.threads}
        assert len(threads) == len(session.threads)
        assert (session.project, session.user) == (None, None)
        for agent in session.subagents:
            assert agent.role
            assert agent.subagents == []
            assert agent.parent is None or agent.parent in threads.keys() - {agent.id}
            if agent.spawn is not None:
                assert agent.spawn in {event.key for event in threads[agent.parent].events if event.kind == "call"}
        assert {event.agent for thread in session.threads for event in thread.events} <= {None, *threads}


@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
def test_keys_and_stamps_follow_a_growing_log(history, share):
    logs = {path: path.read_bytes() for path in history.home.rglob("*.jsonl")}
    if not logs:
        pytest.skip("its history is not a log of lines")
    for path, data in logs.items():
        lines = data.splitlines(keepends=True)
        path.write_bytes(b"".join(lines[: max(1, int(len(lines) * share))]))
    stamps = {candidate.id: candidate.stamp for candidate in history.candidates()}
    before = history.sessions()
    for path, data in logs.items():
        path.write_bytes(data)
    after = history.sessions()
    for candidate in history.candidates():
        early, late = before.get(candidate.id), after.get(candidate.id)
        if early is None or late is None or late.fork_of:  # a fork's copy of its parent is written at once
            continue
        assert early == late or stamps[candidate.id] != candidate.stamp
        grown = {thread.id: thread for thread in late.threads}
        for thread in early.threads:
            if thread.id in grown:
                whole = grown[thread.id]
                assert {(e.key, e.kind) for e in thread.events} <= {(e.key, e.kind) for e in whole.events}
                assert {usage.key for usage in thread.requests} <= {usage.key for usage in whole.requests}


@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
def test_an_early_export_and_a_later_one_equal_a_fresh_one(history, share):
    fresh = history.threads()
    for path in history.home.rglob("*.jsonl"):
        lines = path.read_bytes().splitlines(keepends=True)
        path.write_bytes(b"".join(lines[: max(1, int(len(lines) * share))]))
    rewinds = registry.AGENTS[history.name].deletes_rewinds
    for session in history.sessions().values():
        for early in session.threads:
            late = fresh.get((session.id, early.id))
            if late is not None and not fresh[session.id, session.id].fork_of:  # a fork's copy is written at once
                merged = merge(Document(early), deepcopy(late), rewinds=rewinds)
                assert (merged.events, merged.requests) == (late.events, late.requests)


def test_records_are_plain_json(history):
    for candidate in history.candidates():
        session = history.source.read(candidate)
        for thread in session.threads if session else ():
            for event in thread.events[:2]:
                record = history.source.record(candidate, None if thread is session else thread.id, event)
                assert json.loads(json.dumps(record)) == record


def test_an_unrelated_project_gets_no_session(history, repo):
    project = Project.find(repo.rename(repo.with_name("unrelated")))
    for candidate in history.candidates():
        folders = [candidate.cwd] if candidate.cwd else history.source.place(candidate, project)
        assert not any(map(project.contains, folders))


def test_history_is_untouched(history):
    before = history.files()
    for candidate in history.candidates():
        if candidate.cwd is None:
            history.source.place(candidate, None)
        history.source.read(candidate)
    assert history.files() == before


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the time zone cannot be changed")
def test_output_does_not_depend_on_the_zone_or_file_times(history, monkeypatch):
    first = history.sessions()
    assert [c.stamp for c in history.candidates()] == [c.stamp for c in history.candidates()]
    for path in history.home.rglob("*"):
        os.utime(path, (2_000_000_000, 2_000_000_000))
    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", "XXX-13")
            time.tzset()
            assert history.sessions() == first
    finally:
        time.tzset()


def test_archive_round_trip(history, tmp_path):
    archive = Archive(tmp_path / "archive")
    for number, session in enumerate(history.sessions().values()):
        path = f"dev/main/{number}.md"
        archive.save(session, path)
        loaded = archive.load_as_stored(path)
        assert [thread.id for thread in loaded.threads] == [thread.id for thread in session.threads]
        for stored, thread in zip(loaded.threads, session.threads, strict=True):
            assert stored.events == thread.events
            assert stored.requests == thread.requests
            assert stored.setup == thread.setup
        assert totals.summarize(loaded) == totals.summarize(session)


COUNT = re.compile(rb'("(?:\w*[Tt]okens|tokenCount|input|output|cached|thoughts|tool|total)": ?)(\d+)(?=[,}\s])')
RESPELLINGS = {
    "CR": lambda data: data.replace(b"\n", b"\r"),
    "floats": lambda data: COUNT.sub(rb"\1\2.0", data),
    "strings": lambda data: COUNT.sub(rb'\1"\2"', data),
}


@pytest.mark.parametrize("form", RESPELLINGS)
def test_line_ends_and_the_spelling_of_counts_change_nothing(history, form):
    def read():
        threads = history.threads()
        return {key: (figures(one), one.requests, [event.line for event in one.events]) for key, one in threads.items()}

    before = read()
    for file in history.home.rglob("*"):
        if file.suffix in (".jsonl", ".json", ".record") and file.is_file():
            file.write_bytes(RESPELLINGS[form](file.read_bytes()))
    assert read() == before


def test_empty_lines_change_no_figure(history):
    def read():
        return {key: (figures(thread), thread.cwd) for key, thread in history.threads().items()}

    before = read()
    for file in list(history.home.rglob("*.jsonl")):
        file.write_bytes(b"\r\n" + file.read_bytes().replace(b"\n", b"\n\n"))
    for file in list(history.home.rglob("*.jsonl.zstd")):
        file.write_bytes(zstandard.compress(b"\n") + file.read_bytes())
    assert read() == before
