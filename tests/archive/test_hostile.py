"""A teammate's file costs at most itself, whatever is in it."""

import os
import sys

import pytest

from cca_site.archive.codec import reader, writer
from cca_site.archive.store import Archive
from cca_site.model import Event, Session, Totals

SOUND = writer.render(Session(source="claude", id="sound", events=[Event("prompt", "k", "Hello.")]))
HUGE = b"9" * 30


def index(folder, line):
    (folder / "a.md").write_bytes(SOUND)
    (folder / "b.md").write_bytes(SOUND.replace(b"\n---\n", b"\n%s\n---\n" % line))
    archive = Archive(folder)
    return archive.index()[1:], archive.errors


def test_a_number_that_no_count_can_be_is_unknown(tmp_path):
    lines = b'totals: {"prompts": %s, "calls": -1, "added": 3}\nrates: {"m": {"input": %s, "output": 1}}' % (HUGE, HUGE)
    (row,), _ = index(tmp_path, lines + b'\nsubagents: {"prs": [{"number": %s}]}' % HUGE)
    assert (row.totals, row.rates, row.prs) == (Totals(added=3), {}, [])


@pytest.mark.parametrize(
    "line",
    [b'title: "\\ud800"', b"x: !!bool maybe", b"x: !!timestamp soon", b"x: " + b"[" * 100_000],
    ids=["surrogate", "bool", "timestamp", "brackets"],
)
def test_bad_yaml_is_named(tmp_path, line):
    rows, (error,) = index(tmp_path, line)
    assert rows == [] and "b.md: its front matter" in error


def test_one_typed_line_in_a_long_front_matter(tmp_path):
    (row,), _ = index(tmp_path, b'# mine\ntitle: Typed by hand\ncommits:\n- abc\nversion: "%s"' % (b"1" * 20_000))
    assert (row.title, row.commits) == ("Typed by hand", ["abc"])


def test_repeated_headings_and_edits_are_all_kept():
    body = b"- update file: `a`\n" * 50_000 + b"### x <!-- cca:prompt 1 -->\nmore\n" * 50_000
    (event,) = reader.parse(SOUND.replace(b"> Hello.", body)).thread.events
    assert len(event.edits) == event.text.count("more") == 50_000


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_text_is_passed_over(tmp_path):
    (tmp_path / os.fsdecode(b"\xff.md")).write_bytes(SOUND)
    assert len(index(tmp_path, b"full: true")[0]) == 1


def test_a_damaged_subagent_or_tombstone_costs_only_itself(tmp_path):
    archive = Archive(tmp_path)
    archive.write("a.md", SOUND)
    archive.write_tombstone(("claude", "gone"))
    archive.write(".cca/forgotten/bad.json", b"<<<<<<< HEAD")
    for name, data in enumerate([SOUND, b"Notes.", SOUND.replace(b"\n---\n", b"\nx: [\n---\n")]):
        archive.write(f"a-subagents/agent-{name}.md", data)
    session = archive.load("a.md")
    assert (len(session.subagents), session.problems) == (1, {"unreadable subagent files": 2})
    assert archive.forgotten() == {("claude", "gone")}
