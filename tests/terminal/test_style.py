import pytest
from hypothesis import given
from hypothesis import strategies as st
from wcwidth import wcswidth

from cca_site.support.lines import columns, cut, line
from cca_site.support.text import strip_ansi
from cca_site.terminal.style import Style
from tests.histories import Transcript

TEXT = st.lists(st.sampled_from([*"ab -é漢字🛒\n\t\x1b\x07\x9b", "e\u0301", "❤️", "👩‍💻", "word "]), max_size=80).map(
    "".join
)


@given(TEXT, st.integers(1, 40))
def test_a_cut_line_fits_and_keeps_its_start(text, room):
    whole = line(text)
    short = cut(whole, room)
    assert columns(short) == wcswidth(short) <= room
    assert short == whole if wcswidth(whole) <= room else short.endswith("…") and whole.startswith(short[:-1])


@given(TEXT, st.integers(20, 60))
def test_wrapping_fits_and_loses_nothing(text, width):
    lines = Style(width=width).wrap(text, 2)
    assert all(0 <= wcswidth(part) <= width - 2 for part in lines)
    assert "".join("".join(lines).split()) == "".join(line(text).split())


@pytest.mark.parametrize("columns", [40, 100])
@pytest.mark.parametrize("command", ["list", "list -s", "stats", "inspect aaaa1", "view -v bbbb aaaa1"])
def test_output_fits_the_terminal(shop, terminal, command, columns):
    text = terminal(*command.split(), columns=columns)
    assert "\x1b[" in text
    assert max(map(wcswidth, strip_ansi(text).splitlines())) <= columns


def test_no_colour_when_asked(shop, terminal):
    assert "\x1b" not in terminal("list", NO_COLOR="1") + terminal("view", "--last", "--plain")


def test_long_output_goes_to_the_pager(shop, terminal):
    assert "FIX THE CART" in terminal("view", "aaaa1", lines=5, PAGER="tr a-z A-Z")
    assert "Fix the cart" in terminal("view", "aaaa1", "--no-pager", lines=5, PAGER="tr a-z A-Z")
    assert "Fix the cart" in terminal("view", "aaaa1", lines=5, PAGER="no-such-pager")


@pytest.mark.parametrize(
    "command", ["list -v", "stats --by branch", "inspect --last", "view --last -v", "view --last --markdown -v"]
)
def test_a_transcript_cannot_control_the_terminal(home, repo, cca, command):
    odd = "seen\x1b]0;title\x07\x1b[2J\x9b1m\r\u202e"
    Transcript(home, repo, branch=odd).prompt(odd).tool(odd, {"command": odd, odd: odd}, odd, error=True).reply(odd)
    text = cca(*command.split(), cwd=repo).stdout
    assert "seen" in text
    assert not set(text) & set("\x1b\x07\x9b\u202e")


def test_a_match_stays_in_sight_in_a_narrow_terminal(home, repo, terminal):
    Transcript(home, repo).turn().turn("Look at " + "the cart and " * 20 + "the quokka " + "and the tax " * 20)
    text = terminal("search", "quokka", columns=40)
    assert "quokka\x1b[0m" in text and max(map(wcswidth, strip_ansi(text).splitlines())) <= 40
