import re

import frontmatter
import pyromark
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cca_site.archive import paths
from cca_site.archive.codec import reader, rows, writer
from cca_site.archive.store import Archive
from cca_site.model import Event, Session, Usage, totals
from cca_site.model.revision import revise
from cca_site.support.errors import CcaError
from tests.strategies import START, texts, threads


def sample():
    events = [
        Event("prompt", "a", "Run the tests.", START),
        Event("call", "b", time=START + 1900, api=0, tool="Bash", fields={"command": "pytest -q", "timeout": 5}),
        Event("result", "c", "2 passed", START + 4200, tool="Bash", call="b"),
        Event("reply", "d", "Both pass.\n\nDone.", START + 5000, api=0),
    ]
    requests = [Usage("claude-opus-4-8", 10, 90, 9000, 990, time=START, key="r")]
    return Session(source="claude", id="479c0b78", started=START, ended=START + 5000, events=events, requests=requests)


@settings(max_examples=200)
@given(threads())
def test_round_trip(thread):
    data = writer.render(thread)
    document = reader.parse(data)
    assert document == reader.Document(thread)
    assert reader.summary(data, "a.md") == totals.summarize(revise(thread), "a.md")
    assert not re.search(rb"[\r\x00]|[ \t]\n", data)
    assert reader.parse(b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")) == document
    assert frontmatter.loads(data.decode())["id"] == thread.id


@settings(max_examples=500)
@given(texts)
def test_no_text_becomes_live_html(text):
    data = writer.render(Session(source="claude", id="a", events=[Event("reply", "a", text), Event("call", "b")]))
    html = pyromark.html(data.decode().split("---\n", 2)[2].rpartition("<!-- cca:data")[0])
    ours = r"<!-- cca:(reply 1|call 2) -->|</?(h[1-6]|p|blockquote|pre|code|ul|ol|li|em|strong|a|hr|br)\b[^<>]*>"
    assert "<" not in re.sub(ours, "", html)
    assert "Tool Call <!-- cca:call 2 --></h3>" in html


@settings(max_examples=30)
@given(threads(), st.lists(threads(role="Explore"), max_size=3, unique_by=lambda agent: agent.id))
def test_subagents_keep_their_order_and_count_in_the_summary(tmp_path_factory, session, agents):
    session.subagents = agents
    archive = Archive(tmp_path_factory.mktemp("archive"))
    archive.save(session, "dev/main/a.md")
    assert archive.load_as_stored("dev/main/a.md") == session
    assert archive.summaries() == [totals.summarize(revise(session), "dev/main/a.md")]


@settings(max_examples=300)
@given(st.data())
def test_any_damage_is_read_or_named(data):
    text = writer.render(sample())
    start = data.draw(st.integers(0, len(text)))
    damaged = text[:start] + data.draw(texts).encode() + text[start + data.draw(st.integers(0, 60)) :]
    try:
        document = reader.parse(damaged)
    except CcaError as error:
        assert "front matter" in str(error) or "version" in str(error)
    else:
        assert document is None or document.thread.source or start < 40


def edited(old, new):
    data = writer.render(sample())
    assert old in data
    return reader.parse(data.replace(old, new, 1))


def test_an_unclosed_fence_ends_with_its_event():
    assert edited(b"2 passed\n```", b"2 passed").thread == sample()


def test_a_line_that_lost_its_quote_mark_is_still_text():
    assert edited(b"> Done.", b"Done.").thread == sample()


def test_a_broken_json_field_is_a_string():
    assert edited(b"`5`", b"`{5`").thread.events[1].fields == {"command": "pytest -q", "timeout": "{5"}


def test_a_bad_row_costs_only_its_numbers():
    document = edited(b'{"n":3,', b'{"n":3')
    assert [event.text for event in document.thread.events] == [event.text for event in sample().events]
    assert document.thread.requests == sample().requests
    assert document.thread.problems == {"damaged data rows": 1}
    assert not document.aligned


def test_a_row_without_an_event_still_counts():
    thread = edited(b"## \xf0\x9f\xa7\x91 User <!-- cca:prompt 1 -->\n\n> Run the tests.\n", b"").thread
    assert (thread.events[0].text, totals.count(thread).prompts) == ("", 1)


def test_front_matter_typed_as_yaml():
    thread = edited(b'started: "2026-03-01T12:00:00.000Z"', b"started: 2026-03-01 12:00:00\ntitle: Tests\nx: y").thread
    assert (thread.started, thread.title) == (START, "Tests")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"cca: 2", b"cca: 3", "update cca"),
        (b'id: "479c0b78"', b"id: &a [1]\nb: *a", "alias"),
        (b"id:", b"ID:", "`id`"),
    ],
)
def test_refusals(old, new, message):
    with pytest.raises(CcaError, match=message):
        edited(old, new)


@given(st.text() | st.sampled_from(["CON", "nul.txt", "..", "a/../b", "x" * 300, "é" * 300, "a.", "com¹", ".git"]))
def test_any_name_is_safe_on_every_system(text):
    name = paths.safe_name(text, "none")
    assert 0 < len(name.encode()) <= 61
    assert not re.search(r'[<>:"/\\|?*\x00-\x20]|^\.|\.$|^(con|prn|aux|nul|com.|lpt.)(\.|$)', name)


def test_a_branch_named_like_a_subagent_folder_is_listed(tmp_path):
    Archive(tmp_path).save(sample(), "dev/add-workflows/a.md")
    assert [stored.path for stored in Archive(tmp_path).listing()] == ["dev/add-workflows/a.md"]


def test_links_are_never_followed(tmp_path):
    Archive(tmp_path / "outside").save(sample(), "a.md")
    root = tmp_path / "archive"
    root.mkdir()
    (root / "file.md").symlink_to(tmp_path / "outside/a.md")
    (root / "folder").symlink_to(tmp_path / "outside")
    (root / "loop").symlink_to(root)
    assert Archive(root).listing() == []
    with pytest.raises(CcaError, match="link"):
        Archive(root).save(sample(), "folder/b.md")


def test_rows_are_written_and_read_in_batches(monkeypatch):
    data = writer.render(sample())
    monkeypatch.setattr(writer, "_BATCH", 2)
    monkeypatch.setattr(rows, "_BATCH", 1)
    assert writer.render(sample()) == data
    assert reader.parse(data) == reader.Document(sample())
    *others, call, result, reply, count, end = data.splitlines(keepends=True)
    assert reader.parse(b"".join([*others, count, reply, result, call, end])) == reader.Document(sample())


@pytest.mark.parametrize("batch", [1, 1 << 16])
def test_two_rows_on_one_line_are_read_whatever_else_is_damaged(monkeypatch, batch):
    monkeypatch.setattr(rows, "_BATCH", batch)
    data = writer.render(sample()).replace(b'\n{"n":3,', b'{"n":3,').replace(b'\n{"n":1,', b'\n{broken\n{"n":1,')
    document = reader.parse(data)
    assert (document.thread.events, document.thread.problems) == (sample().events, {"damaged data rows": 1})


@pytest.mark.parametrize("text", ["```\n  ```\n<b>\n```", "[a](x`y) <b> `", "https://a.example/`x <b> `"])
def test_html_that_only_seems_to_be_code_does_not_come_alive(text):
    data = writer.render(Session(source="claude", id="s", events=[Event("reply", "k", text)]))
    assert "<b>" not in pyromark.html(data.decode().partition("<!-- cca:data")[0])
    assert reader.parse(data).thread.events[0].text == text
