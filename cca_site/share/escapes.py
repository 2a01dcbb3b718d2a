"""Reads text as a browser, a URL or JSON would decode it, so that an escape cannot hide an address from a rule."""

import html
import re
from bisect import bisect_right

# Each alternative starts with one fixed character, so that `re` can skip the text between them.
_ESCAPE = re.compile(
    r"%(?:25)?(?P<percent>[0-7][0-9A-Fa-f])"
    r"|\\\\{0,7}(?:(?:u00|x)(?P<code>[0-7][0-9A-Fa-f])|(?P<space>[nrt])|(?P<mark>[/@_]|\.(?=\d)))"
    r"|&(?P<entity>#\d{2,3}|#[xX][0-9A-Fa-f]{2}|commat|period|sol);"
    r"|\*[*`]{0,2}@[*`]{0,3}|`[*`]{0,2}@[*`]{0,3}|@[*`]{1,3}"  # Markdown's emphasis, which a page does not show
)


class Decoded:
    """A text without its escapes, which knows where each character came from."""

    def __init__(self, original: str) -> None:
        parts, end, shift = [], 0, 0
        self._places, self._shifts = [0], [0]  # from each place in `text` on, how far ahead the original is
        for escape in _ESCAPE.finditer(original):
            parts += [original[end : escape.start()], _character(escape)]
            end, shift = escape.end(), shift + len(escape[0]) - 1
            self._places.append(end - shift)
            self._shifts.append(shift)
        self.original, self.text = original, "".join(parts) + original[end:]
        self.readings = [original, self.text] if parts else [original]  # a rule must search each

    def in_original(self, place: int) -> int:
        """Where a place in the decoded text is in the original."""
        return place + self._shifts[bisect_right(self._places, place) - 1]


def _character(escape: re.Match[str]) -> str:
    if digits := escape["percent"] or escape["code"]:
        return chr(int(digits, 16))
    if escape["entity"]:
        return html.unescape(escape[0]) or " "
    if escape["space"]:
        return "\n"
    return escape["mark"] or "@"
