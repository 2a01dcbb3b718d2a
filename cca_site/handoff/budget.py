"""Fits sections of quotations into a number of tokens."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from msgspec import Struct

from cca_site.handoff.shorten import shorten
from cca_site.support import markdown
from cca_site.support.errors import UsageError
from cca_site.support.lines import line
from cca_site.support.text import clip, printable

# What counts as one token: six letters, a digit, a mark, or two bytes of another script.
_PIECE = re.compile(rb"[A-Za-z]{1,6}|[\x80-\xff]{1,2}|\S|\n|\t| {2}")
_BYTES_PER_TOKEN = 4  # at the most
_MOST_CHARACTERS = 1 << 22  # of one quotation
_OMITTED = "Left out to fit; --budget shows more: {}."


class BriefEntry(Struct):
    """A quotation under a line of our own, or one item of a list."""

    label: str = ""
    quote: str = ""
    link: str = ""
    context: str = ""  # what the quotation answers
    listed: bool = False
    sectioned: bool = False  # a plan or a report, whose later sections matter as much as its first

    def render(self, length: int) -> str:
        """Markdown, with at most `length` characters of the quotation. Its lines are marked as quoted."""
        if self.listed:
            return f"- {clip(line(self.quote), length)}"
        source = self.quote if self.sectioned else self.quote[: 2 * length]
        rows = [row.rstrip() for row in printable(source).splitlines() if row.strip()]
        text = shorten(rows, length) if self.sectioned else clip("\n".join(rows), length, trim=True)
        if len(source) < len(self.quote) and not text.endswith("…"):
            text += "…"
        lead = " ".join(filter(None, (self.label, self.link and f"<{self.link}>")))
        answered = [f"In answer to: “{self.context}”"] if self.context else []
        quote = [markdown.quoted(text)] if text else []
        return "\n".join(["", lead, *answered, *quote])


class BudgetStep(NamedTuple):
    """Shows the last `entries` of a section, each with up to `length` characters.

    A step that lengthens a single entry takes all the room that is left if it needs that.
    """

    section: str
    entries: int
    length: int


def tokens(text: str) -> int:
    """A cautious estimate, since each model counts differently."""
    data = text.encode(errors="replace")
    return max(len(_PIECE.findall(data)), -(-len(data) // _BYTES_PER_TOKEN))


def fit(heading: str, sections: dict[str, list[BriefEntry]], steps: Sequence[BudgetStep], budget: int) -> str:
    """The heading, and as much of the sections as the budget holds. A section's last entries matter most.

    The `steps` are taken in order, each as far as it fits. Any room that is left goes to all sections alike.
    """
    sections = {name: entries for name, entries in sections.items() if entries}
    frame = _render(heading, sections, {name: {} for name in sections})
    room = budget - tokens(frame)
    if room < 0:
        raise UsageError(f"a budget of {budget:,} tokens holds nothing; this brief needs at least {budget - room:,}")
    shown: dict[str, dict[int, str]] = {name: {} for name in sections}
    for name, count, length in chain(steps, _ever_larger(sections)):
        entries = sections.get(name, [])
        for index in reversed(range(len(entries))[-count:]):
            before, title = shown[name].get(index, ""), "" if shown[name] else _title(name)
            free = room + (tokens(f"\n{before}") if before else 0) - tokens(f"{title}\n")
            after = entries[index].render(length)
            if tokens(after) > free and before and count == 1:
                after = _longest_within(entries[index], length, free)
            if tokens(after) > free:
                break
            if len(after) > len(before):
                shown[name][index], room = after, free - tokens(after)
    return _render(heading, sections, shown)


def _longest_within(entry: BriefEntry, length: int, free: int) -> str:
    lengths = range(1, min(length, len(entry.quote)) + 1)
    return entry.render(max(1, bisect_right(lengths, free, key=lambda tried: tokens(entry.render(tried)))))


def _ever_larger(sections: dict[str, list[BriefEntry]]) -> Iterator[BudgetStep]:
    count, length = 4, 400
    while length < _MOST_CHARACTERS:
        yield from (BudgetStep(name, count, length) for name in sections)
        count, length = count * 3 // 2, length * 3 // 2


def _title(name: str) -> str:
    return f"\n\n## {name}"


def _render(heading: str, sections: dict[str, list[BriefEntry]], shown: dict[str, dict[int, str]]) -> str:
    parts, omitted = [heading], []
    for name, entries in sections.items():
        if shown[name]:
            in_order = sorted(shown[name].items(), reverse=entries[0].listed)  # a list starts with what matters most
            parts += [_title(name), *(f"\n{text}" for _, text in in_order)]
        if missing := len(entries) - len(shown[name]):
            omitted.append(f"{name.lower()} {missing}")
    if omitted:
        parts.append("\n\n" + _OMITTED.format(", ".join(omitted)))
    return "".join(parts) + "\n"
