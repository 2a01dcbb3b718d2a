"""The quick search for the nearby rule's lines leaves out none that its pattern touches."""

import random
import re

from cca_site.redact import candidates, cue_lines
from cca_site.redact.rules import Rule
from cca_site.support import catalog

(NEARBY,) = (Rule(**entry) for entry in catalog.load("secrets.json") if entry["check"] == "nearby")
CUES = ["password", "psw", "key", "authToken", "users", "-p", "пароль"]
VALUES = ["Winter24", "ab1cd", "x7Kq2", "aBCdE1"]
OTHERS = ["shop", "value", "```", "```sh", "$", ""]
GAPS = ["\n", "\n", "\n", " ", " ", "", "\n\n", "\r\n", "\n  ", ": "]


def unwordlike_lines(data, places):
    """The numbers of the lines that these places touch, if they have such a word."""
    lines = data.split(b"\n")
    touched = {n for start, end in places for n in range(data.count(b"\n", 0, start), data.count(b"\n", 0, end) + 1)}
    return {number for number in touched if re.search(candidates.UNWORDLIKE.encode(), lines[number])}


def test_it_finds_every_line_that_a_match_touches():
    rng = random.Random(0)
    for _ in range(5000):
        words = rng.choices(CUES + VALUES + OTHERS, k=rng.randint(1, 8))
        data = "".join(word + rng.choice(GAPS) for word in words).encode()
        matches = filter(None, (NEARBY.regex.match(data, start) for start in range(len(data))))
        expected = unwordlike_lines(data, [match.span() for match in matches])
        assert unwordlike_lines(data, cue_lines.find(data)) >= expected, data


def test_it_leaves_out_lines_that_no_cue_reaches():
    data = b"shop Winter24.\nthe password:\nWinter24\nshop Winter24"
    assert unwordlike_lines(data, cue_lines.find(data)) == {2}
