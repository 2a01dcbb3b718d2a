from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cca_site.archive.codec import reader, writer
from cca_site.archive.merging.reuse import Twins
from cca_site.model import Edit, Event, Image, Session
from tests.strategies import events, threads


def parse_beside(data, fresh):
    return reader.parse(data, Twins(fresh))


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


def test_texts_are_shared_and_events_are_not():
    fresh = sample(5)
    fresh.events[1].text = "Reply"
    del fresh.events[0]
    stored = parse_beside(writer.render(sample()), fresh).thread
    assert stored == sample()
    assert stored.events[3].text is fresh.events[2].text
    assert stored.events[3] is not fresh.events[2]


def test_only_what_differs_is_left_to_redact():
    fresh, stored = sample(3), sample()
    fresh.events[1].text = "Reply"
    with Twins(fresh).blanked(stored):
        assert [event.text for event in stored.events] == ["", "Reply 2.", "", "Reply 4."]
    assert stored == sample()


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
    assert parse_beside(data, sample(5)) == reader.parse(data)
