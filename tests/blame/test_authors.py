"""Which edit wrote a line, given the file and the edits."""

import sys
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cca_site.blame.replay import Made, authors
from cca_site.model import Edit
from cca_site.model.edits import replacement
from tests.blame import simulation

HOUR = simulation.HOUR
TOTAL = "function total(items) {\n  return items.length;\n}\n"
TAX = "function tax(amount) {\n  return amount * RATE;\n}\n"


def create(text):
    return Edit("a.js", "create", text)


def write(text):
    return Edit("a.js", "write", text)


def update(*rows):
    return Edit("a.js", "update", "\n".join(rows))


def blamed(text, *edits, committed=None, branch=None, read=None):
    """A letter for each line: A for the first edit, and so on; a dot for none. `read` is what a write replaced."""
    made = [Made(edit, (index + 1) * HOUR, index, branch or f"branch-{index}") for index, edit in enumerate(edits)]
    found = authors(text, made, committed, lambda _: read).edits
    return "".join("ABCD"[found[n].session] if n in found else "." for n in range(1, len(text.splitlines()) + 1))


def test_lines_are_followed_as_others_shift_and_change_them():
    later = update("@@ -1,2 +1,3 @@", " function total(items) {", "+  check(items);", "   return items.length;")
    today = "// By a person.\n\n" + TOTAL.replace("  return", "  check(items);\n  return") + TAX.replace("RATE", "0.2")
    assert blamed(today, create(TOTAL + TAX), later) == "..ABAAA.."


def test_context_lines_are_not_claimed():
    assert blamed(TOTAL, update(" function total(items) {", "-  return 0;", "+  return items.length;", " }")) == ".A."


def test_a_brace_or_blank_line_needs_a_neighbour():
    assert blamed("if (other) {\n}\n\n", create(TOTAL + "\n")) == "..."
    assert blamed(TOTAL, update("+}")) == "..."
    assert blamed(TOTAL, update("   return items.length;", "+}")) == "..A"


def test_equal_lines_are_told_apart_by_their_neighbours():
    today = "def first():\n    return None\ndef second():\n    return None\n"
    assert blamed(today, update(" def second():", "-    pass", "+    return None")) == "...A"
    assert blamed(today, update("-    pass", "+    return None")) == "...."
    assert blamed(today, update("@@ -4 +4 @@", "-    pass", "+    return None")) == "...A"


def test_an_edit_that_was_never_kept_does_not_claim_an_equal_line_elsewhere():
    guard = "  if (!items) throw new Error('nothing was given');"
    today = TOTAL + TAX.replace("  return", f"{guard}\n  return")
    assert blamed(today, update(" function total(items) {", f"+{guard}", "   return items.length;")) == "......."


def test_a_line_that_was_removed_and_written_again_is_the_later_edits():
    rows = (" function total(items) {", "{}  return items.length;", " }")
    removal, again = (update(rows[0], rows[1].format(mark), rows[2]) for mark in "-+")
    assert blamed(TOTAL, create(TOTAL), removal, again) == "ACA"


def test_a_write_of_the_whole_file_claims_only_what_is_new():
    assert blamed(TOTAL + TAX, create(TOTAL), write(TOTAL + TAX), read=TOTAL) == "AAABB."
    earlier = update(" function total(items) {", "-  return 0;", "+  return items.length;", " }")
    assert blamed(TOTAL + TAX, earlier, write(TOTAL + TAX), read=TOTAL) == ".A.BB."


@pytest.mark.parametrize("read", [None, "The file is unchanged since the last read."])
def test_a_write_gets_nothing_if_what_it_replaced_is_unknown(read):
    assert blamed(TOTAL + TAX, write(TOTAL + TAX), read=read) == "......"
    assert blamed(TOTAL + TAX, create(TOTAL), write(TOTAL + TAX), read=read) == "AAA..."


def test_a_write_that_brings_back_what_another_dropped_wrote_it():
    kept = TOTAL + "const RATE = 0.2;\n"
    edits = create(kept + TAX), write(kept), write(kept + TAX)
    assert blamed(kept + TAX, *edits, branch="main", read=kept) == "AAAACC."


def test_a_diff_that_removes_and_repeats_a_line_leaves_it_to_its_author():
    coarse = update(*(f"-{line}" for line in TOTAL.splitlines()), *(f"+{line}" for line in (TAX + TOTAL).splitlines()))
    assert blamed(TAX + TOTAL, create(TOTAL), coarse) == "BBBAAA"


def test_of_two_branches_with_the_same_change_git_may_tell_which_was_kept():
    change = update(" function total(items) {", "-  return 0;", "+  return items.length;", " }")
    assert blamed(TOTAL, change, change) == "..."
    assert blamed(TOTAL, change, change, committed={2: HOUR + 1}) == ".A."


def test_tabs_line_ends_and_a_byte_order_mark_do_not_matter():
    assert blamed("\ufeff" + TOTAL.replace("  ", "\t").replace("\n", "\r\n"), create(TOTAL)) == "AAA"
    assert blamed(TOTAL, create(TOTAL.replace("\n", "\r\n"))) == "AAA"


def test_a_function_that_a_person_moved_keeps_its_author():
    assert blamed(TAX + TOTAL, create(TOTAL + TAX)) == "AAAAAA"


def test_a_replacement_inside_a_line():
    today = TOTAL.replace("items.length", "items.filter(Boolean).length")
    assert blamed(today, create(TOTAL), replacement("a.js", "items.length", "items.filter(Boolean).length")) == "ABA"


@pytest.mark.parametrize("line", ["const RATE = 0.25; // agreed", "// const RATE = 0.25;"])
def test_a_line_that_a_person_added_to_is_no_longer_the_agents(line):
    assert blamed(f"{line}\n", replacement("a.js", "const RATE = 0.2;", "const RATE = 0.25;")) == "."


def test_a_redacted_line_is_known_by_the_rest_of_it():
    archived = 'const key = "[REDACTED:secret]";\nconst cache = "~/cache";\n'
    assert blamed('const key = "abc";\nconst cache = "/home/dev/cache";\n', create(archived)) == "AA"


@pytest.mark.parametrize(
    ("today", "expected"),
    [
        ('copy("/home/dev/a", "/home/dev/b")', "A"),
        ('copy("/home/dev/x", "/home/dev/b")', "."),
        ('copy("/a", "/b")', "."),
    ],
)
def test_a_line_that_was_redacted_twice_must_fit_between_the_two(today, expected):
    assert blamed(today, create('copy("~/a", "~/b")\n')) == expected


ROWS = st.lists(st.sampled_from(["", "}", "a = 1", "return value", "call(first, second, third, fourth)"]), max_size=12)


@given(st.lists(ROWS, min_size=1, max_size=5), ROWS)
def test_an_edit_claims_only_text_that_it_added(versions, today):
    texts = ["\n".join(rows) + "\n" for rows in versions]
    edits = [create(texts[0]), *(replacement("a.js", old, new) for old, new in pairwise(texts))]
    for rows in (today, versions[-1]):
        found = authors("\n".join(rows) + "\n", [Made(edit, 1, index) for index, edit in enumerate(edits)]).edits
        for number, made in found.items():
            assert ("+" * (made.edit.op == "update") + rows[number - 1]) in made.edit.text.split("\n")


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="its input is the text of Python 3.11's own library")
def test_precision_and_recall_on_a_simulated_repository():
    precision, recall = simulation.rates(simulation.score(range(20), 60))
    assert precision > 0.985
    assert recall > 0.97


def test_writes_with_no_diff_cost_no_precision():
    assert simulation.rates(simulation.score(range(20), 60, blind=5))[0] > 0.98
