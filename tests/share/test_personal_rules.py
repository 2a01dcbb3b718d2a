import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cca_site.share import rules

NAMES = ["anas-laptop.local", "kim", "rené b"]
EVERY_RULE = [
    *(rule for rule in vars(rules).values() if isinstance(rule, rules.DetailRule)),
    *rules.SIGHTINGS,
    rules.encoded_home(NAMES),
    rules.any_of(NAMES),
]


@pytest.mark.parametrize("rule", EVERY_RULE, ids=range(len(EVERY_RULE)))
def test_a_hint_misses_no_match(rule):
    only = rules.RuleSet([rule])

    @settings(max_examples=10, suppress_health_check=list(HealthCheck))
    @given(st.from_regex(rule.pattern))
    def check(text):
        assert only.hinted(text) == [rule]

    check()


@pytest.mark.parametrize("text", ["KİM", "kım", "\u212aim", "RENÉ B", "db.İNTERNAL", "١٠.١.٢.٣"])
def test_hints_allow_for_other_scripts(text):
    matching = [rule for rule in EVERY_RULE if rule.pattern.search(text)]
    assert matching and set(matching) <= set(rules.RuleSet(EVERY_RULE).hinted(text))
