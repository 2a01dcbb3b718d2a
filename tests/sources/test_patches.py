import difflib

from hypothesis import given
from hypothesis import strategies as st

from cca_site.model import Edit
from cca_site.model.totals import count_lines
from cca_site.sources.patches import from_diff, from_patch

ENVELOPE = """apply_patch <<'EOF'
*** Begin Patch
*** Add File: a b.txt
+one
+
*** Delete File: old.txt
*** Update File: x.py
*** Move to: y.py
@@ def f():
 *** Add File: context
-a

+b
*** End of File
*** End Patch
EOF"""
LINES = st.lists(st.sampled_from(["a", "b", "", "-- x", "++ y", "@@ z", "\\", "- "]), max_size=8)


def test_envelope():
    expected = [
        Edit("a b.txt", "create", "one\n\n"),
        Edit("old.txt", "delete"),
        Edit("y.py", "update", "@@ def f():\n *** Add File: context\n-a\n \n+b"),
    ]
    assert from_patch(ENVELOPE) == from_patch(ENVELOPE.replace("\n", "\r\n")) == expected


def test_git_diff():
    diff = (
        'diff --git x y\n--- /dev/null\n+++ "b/caf\\303\\251"\n@@ -0,0 +1 @@\n+new\n\\ No newline at end of file\n'
        "diff --git a/i.png b/i.png\nBinary files differ\n--- a/gone\t2026\n+++ /dev/null\n@@ -1 +0,0 @@\n-old\n"
    )
    assert from_patch(diff) == [Edit("café", "create", "new\n"), Edit("gone", "delete", "old\n")]
    assert from_patch("- a list\n+ of things") == []


@given(st.lists(st.tuples(LINES, LINES), max_size=3))
def test_lines_that_look_like_headers_stay_in_their_file(files):
    diffs = [list(difflib.unified_diff(*pair, f"a/{n}", f"b/{n}", lineterm="")) for n, pair in enumerate(files)]
    edits = from_diff("".join(line + "\n" for diff in diffs for line in diff))
    assert edits == [Edit(str(n), "update", "\n".join(diff[2:])) for n, diff in enumerate(diffs) if diff]
    added, removed = count_lines(edits)
    assert added - removed == sum(len(new) - len(old) for old, new in files)


def test_a_hunk_that_is_longer_than_it_says_keeps_its_lines():
    assert count_lines(from_diff("--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n+c\n-- \n2.43.0\n")) == (2, 1)
