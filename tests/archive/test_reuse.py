from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cca_site.archive.codec import reader, writer
from cca_site.archive.merging import reuse
from cca_site.model import Edit, Event, Image, Session
from tests.strategies import events, threads


def parse_beside(data, fresh):
    """The document, or None where the caller must parse the whole file."""
    thinned, alike = reuse.thin(data, fresh)
    document = reader.parse(thinned)
    return document if not alike or reuse.refill(document, fresh, alike) else None


def sample(count=4):
    replies = [Event("reply", f"k{number}", f"Reply {number}.") for number in range(1, count + 1)]
    return Session(source="claude", id="a", events=replies)


@settings(max_examples=60)
@given(threads(), st.lists(events, max_size=2), st.integers(0, 5), st.integers(0, 5))
def test_it_reads_what_a_whole_parse_does(stored, later, changed, kept):
    fresh = deepcopy(stored)
    for event in fresh.events[changed : changed + 1]:
        event.text += "more"
    fresh.events = fresh.events[:kept] + later * (kept >= len(stored.events))
    data = writer.render(stored)
    assert parse_beside(data, fresh) == reader.parse(data)


def test_front_matter_that_runs_into_the_events_is_not_thinned():
    data = writer.render(sample()).replace(b"\n---\n", b"\n").replace(b"> Reply 3.", b"---")
    assert reuse.thin(data, sample()) == (data, [])


def test_only_what_differs_is_parsed():
    fresh = sample(5)
    fresh.events[1].text = "Reply"
    data = writer.render(sample())
    thinned, alike = reuse.thin(data, fresh)
    assert alike == [True, False, True, True]
    assert thinned.count(b"Reply") == 1
    assert parse_beside(data, fresh).thread.events[3].text is fresh.events[3].text


def test_redacting_a_stored_edit_leaves_the_fresh_one():
    fresh = sample()
    fresh.events[0].edits = [Edit("a.py", "write", "x = 1")]
    stored = parse_beside(writer.render(fresh), fresh).thread
    stored.events[0].edits[0].text = "x = [REDACTED:secret]"
    assert fresh.events[0].edits[0].text == "x = 1"


def test_a_stored_image_is_not_the_fresh_one():
    fresh = sample()
    fresh.events[0].images = [Image("image/png", "AAAA")]
    stored = parse_beside(writer.render(fresh), fresh).thread
    fresh.events[0].images[0].data = None
    assert stored.events[0].images == [Image("image/png", "AAAA")]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"> Reply 2.\n", b"> Reply 2.\n> Typed.\n"),
        (b"reply 3 -->", b"reply 1 -->"),
        (b"reply 3 -->", b"reply three -->"),
        (b"reply 3 -->", b"reply --> <!-- cca:reply 3 -->"),
        ("\n### 🤖 Assistant <!-- cca:reply 2 -->\n\n> Reply 2.\n".encode(), b""),
        (b'{"n":2,"k":"k2","kind":"reply"}\n', b""),
        (b'{"n":2,"k":"k2","kind":"reply"}\n', b'{"n":-2,"k":"k2","kind":"reply"}\n'),
        (b'"k2","kind":"reply"', b'"k2","kind":"call"'),
        (b'{"n":4,', b'{"n":6,'),
        (b"cca:data", b"cca:gone"),
        (b"\n", b"\r\n"),
    ],
)
def test_a_file_that_was_edited_before_it_was_pulled_is_never_misread(old, new):
    data = writer.render(sample())
    assert old in data
    data = data.replace(old, new)
    assert parse_beside(data, sample(5)) in (None, reader.parse(data))
