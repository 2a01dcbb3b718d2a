"""Merging rival edits, telling a cut from an edit, and undoing a formatter."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cca_site.archive.codec import reader, writer
from cca_site.archive.merging.formatting import undo_formatting
from cca_site.archive.merging.hand_edits import (
    is_cut_from,
    mark_redactions,
    merge_copies,
    merge_text,
    take_edits,
    take_redactions,
)
from cca_site.archive.merging.merge import merge
from cca_site.export.prepare import shorten
from cca_site.model import Edit, Event, Rates, Session

WORDS = [f"w{number}" for number in range(30)]
removals = st.sets(st.sampled_from(WORDS))


def test_rival_edits_keep_what_each_typed():
    base = "Bill Initech and Hooli today."
    merged = merge_text("Bill a customer and Hooli today.", "Bill Initech and another today.", base)
    assert merged == "Bill a customer and another today."


@given(removals, removals, st.booleans())
def test_rival_edits_lose_just_what_either_removed(one, other, has_base):
    edits = [" ".join(word for word in WORDS if word not in gone) for gone in (one, other)]
    merged = merge_text(*edits, " ".join(WORDS) if has_base else None)
    assert re.findall(r"w\d+", merged) == [word for word in WORDS if word not in one | other]


def test_a_cut_text_is_an_edit_once_anything_else_is_missing():
    whole = Event("result", text="\n".join(f"line {number}" for number in range(500)))
    cut = shorten(whole)
    assert is_cut_from(Event("result", text=cut, chars=len(whole.text)), whole)
    for edited in (re.sub(r"\n[^\n]*(?=\n\[…)", "", cut), re.sub(r"(?<=…\]\n)[^\n]*\n", "", cut), cut[:-1]):
        assert not is_cut_from(Event("result", text=edited, chars=len(whole.text)), whole)


def test_formatting_is_undone_and_an_edit_beside_it_stays():
    events = [
        Event("prompt", "k1", "Do *this*:\n\n* first\n\n1. one\n1. two"),
        Event("call", "k2", tool="Bash", fields={"command": "make\nmake test"}),
        Event("reply", "k3", "The door code is 4471."),
    ]
    original = writer.render(Session(source="claude", id="s", models=["m"], events=events))
    changes = {
        "*this*": "_this_",
        "* first": "- first",
        "1. two": "2. two",
        "command:\n": "command:\n\n",
        '["m"]': '\n  [\n    "m",\n  ]',
    }
    formatted = original
    for before, after in changes.items():
        assert before.encode() in formatted
        formatted = formatted.replace(before.encode(), after.encode())
    assert undo_formatting(formatted, [original]) == original
    assert reader.parse(formatted).thread.events[1].fields == events[1].fields  # it can be read as it is, too
    assert undo_formatting(formatted.replace(b"4471", b""), [original]) == original.replace(b"4471", b"")


def test_signs_that_a_person_took_out_stay_out():
    original = writer.render(Session(source="claude", id="s", events=[Event("reply", "k", "Type #*-+_~ *now*.")]))
    edited = original.replace(b"#*-+_~ ", b"")
    assert undo_formatting(edited, [original]) == edited
    assert undo_formatting(original.replace(b"*now*", b"_now_"), [original]) == original


def test_text_typed_after_a_fence_is_kept():
    data = writer.render(Session(source="claude", id="s", events=[Event("result", "k", "2 passed")]))
    (event,) = reader.parse(data.replace(b"passed\n```", b"passed\n```\n\nA note.")).thread.events
    assert event.text.split() == ["2", "passed", "A", "note."]


def test_a_redacted_title_wins_over_a_copy_that_lacks_the_pattern():
    def titled(name):
        return Session(source="claude", id="s", title=f"Bill {name}")

    plain, redacted = titled("Initech"), titled("[REDACTED:client]")
    mark_redactions(redacted, plain, titled("Initech"))
    merged = merge_copies(reader.Document(redacted, 0), reader.Document(plain, 0), None)
    assert merged.thread.title == "Bill [REDACTED:client]"
    shared = titled("Initech")
    take_redactions(shared, titled("[REDACTED:client]"))
    assert shared.title == "Bill [REDACTED:client]"


def test_a_merge_keeps_the_prices_the_branch_and_the_edits_that_the_history_has_lost():
    edits = [Edit("a.py", "write", "x\n")]
    rates = {"gone": Rates(1, 2), "dearer": Rates(1, 2), "same": Rates(1, 2)}
    call = Event("call", "k", tool="Write", edits=edits, added=1, removed=0)
    old = Session(source="opencode", id="s", branch="feat/vat", rates=rates, events=[call])
    rates = {"dearer": Rates(3, 4), "same": Rates(1, 2, 5)}
    new = Session(source="opencode", id="s", branch="main", branch_inferred=True, rates=rates)
    new.events = [Event("call", "k", tool="Write")]
    merged = merge(reader.Document(old, 0), new)
    assert (merged.branch, merged.branch_inferred, merged.events) == ("feat/vat", False, [call])
    assert merged.rates == old.rates | {"same": Rates(1, 2, 5)}


@pytest.mark.parametrize("join", [merge, lambda old, new: take_edits(new, old, None)], ids=["merge", "take_edits"])
@pytest.mark.parametrize("edited", [True, False])
def test_a_task_that_moved_from_an_edited_result_to_a_note_does_not_come_back(join, edited):
    tasks = {"tasks": [{"id": "1", "subject": "Bill Initech"}]}
    stored = Session(source="dsh", id="s", events=[Event("result", "k2", "Done.", edited=edited)])
    notes = [Event("system", key, "Changed", subtype="info", fields=tasks) for key in ("k1", "k3")]
    new = Session(source="dsh", id="s", events=[notes[0], Event("result", "k2", "Done."), notes[1]])
    join(reader.parse(writer.render(stored)), new)
    assert [note.fields for note in notes] == [None if edited else tasks, tasks]
