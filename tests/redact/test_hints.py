import re

from hypothesis import given
from hypothesis import strategies as st

from cca_site.redact.hints import Hints, alternatives

ATOMS = st.sampled_from(["a", "B", r"\|", r"\(", "[|)]", r"[\]a]"])
PATTERNS = st.recursive(
    ATOMS,
    lambda inner: st.builds(
        str.format, st.sampled_from(["{}{}", "{}|{}", "(?:{}){}", "(?i:{}){}", "(?:{})?{}", "(?:{})+{}"]), inner, inner
    ),
    max_leaves=6,
)


def test_a_leading_group_is_spread():
    assert list(alternatives("(?i:a|b)c|d(?:e|f)")) == ["(?i:a)c", "(?i:b)c", "d(?:e|f)"]


@given(st.lists(PATTERNS, min_size=1, max_size=3), st.text("aAbB|()]", max_size=6))
def test_it_names_the_patterns_that_match(patterns, text):
    hints = Hints(patterns)
    expected = [index for index, pattern in enumerate(patterns) if re.search(pattern, text)]
    assert hints.matching(text.encode()) == expected
