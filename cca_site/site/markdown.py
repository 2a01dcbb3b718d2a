"""Transcript text as HTML.

Every tag is written here, from the parser's events, and all else is escaped. So HTML in a transcript shows as text, an
image is only a link to it, and a link that is not to the web or to an e-mail address shows its target instead.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import pyromark

from cca_site.site import literals
from cca_site.support.text import printable

_PARSER = pyromark.Markdown(
    options=pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH | pyromark.Options.ENABLE_TASKLISTS
)
_TAGS = {
    "Paragraph": ("<p>", "</p>"),
    "HtmlBlock": ("<p class=raw>", "</p>"),
    "Item": ("<li>", ""),
    "Emphasis": ("<em>", "</em>"),
    "Strong": ("<b>", "</b>"),
    "Strikethrough": ("<s>", "</s>"),
    "BlockQuote": ("<blockquote>", "</blockquote>"),
    "TableHead": ("<tr>", "</tr>"),
    "TableRow": ("<tr>", "</tr>"),
}
_ALONE = {"SoftBreak": "<br>\n", "HardBreak": "<br>\n", "Rule": "<hr>"}
_ALIGN = {"Right": " class=right", "Center": " class=center"}
_WEB = re.compile(r"https?://[^\s/]", re.IGNORECASE)
_BARE_URL = re.compile(rf"""(https?://[^\s<>"'`]*[^\s<>"'`.,:;!?)\]{literals.STAND_INS[":"]}])""")
_LANGUAGE = re.compile(r"[\w+#-]{1,20}", re.ASCII)
_NUMBERED = re.compile(r"\n[ >]*([0-9]{1,9})[.)] ")
_NUMBER = re.compile(rb"[\s>]*(\d{1,9})")
_PLAIN = re.compile(r"[^\W\d_][^*_`~<&\[\\/]*")  # one line of this holds no Markdown
DEEPEST = 100  # nesting past this is flattened, as browsers cannot lay it out
_LONGEST_TARGET = 200  # characters shown of a link that is not followed


def _escape(text: str) -> str:
    """Text for an element's content or a double-quoted attribute, without terminal escapes."""
    return printable(text).replace("&", "&amp;").replace("<", "&lt;").replace('"', "&#34;")


def is_web(url: str) -> bool:
    """Whether an address is http or https, and so safe to link to."""
    return _WEB.match(url) is not None


def _web_link(url: str, html: str) -> str:
    """`html`, as a link if `url` is on the web."""
    return f'<a href="{_escape(url)}" rel=noreferrer>{html}</a>' if is_web(url) else html


def render(text: str) -> str:
    """Markdown as safe HTML. Line breaks are kept, as in a chat."""
    if _PLAIN.fullmatch(text) and text.isprintable():
        return f"<p>{text.rstrip()}</p>"
    text = literals.fence_graphs(printable(text))
    hidden = literals.hide(text)
    out = _Writer().write(_events(hidden))
    html = "".join(map(printable, out) if "&#" in text else out)  # an entity such as &#27; is a character by now
    return html if hidden == text else literals.restore(html)


def _events(text: str) -> Iterator[Any]:
    numbers = _NUMBERED.findall("\n" + text)
    skips = numbers and any(number not in (1, before + 1) for before, number in pairwise(map(int, numbers)))
    return _keeping_numbers(text) if skips else _PARSER.events(text)


def _keeping_numbers(text: str) -> Iterator[Any]:
    """The parser's events, with the number of each item that skips some: answers to questions 1 and 3 are not 1, 2."""
    source = text.encode()
    counts: list[int | None] = []  # of each open list, the number of its next item
    event: Any
    for event, place in _PARSER.events_with_range(text, merge_text=True):
        match event:
            case {"Start": {"List": first}}:
                counts.append(first)
            case {"End": {"List": _}}:
                counts.pop()
            case {"Start": "Item"} if counts[-1] is not None and (typed := _NUMBER.match(source, place["start"])):
                number = counts[-1]
                if int(typed[1]) not in (1, number):
                    number = int(typed[1])
                    event = {"Start": {"NumberedItem": number}}
                counts[-1] = number + 1
        yield event


def _plain(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;")


def _linked(text: str) -> str:
    """Escape text, and turn the bare web addresses in it into links."""
    parts = _BARE_URL.split(text)
    for index in range(1, len(parts), 2):
        if parts[index + 1].startswith(")") and parts[index].count("(") > parts[index].count(")"):
            parts[index], parts[index + 1] = parts[index] + ")", parts[index + 1][1:]
    return "".join(_web_link(part, _plain(part)) if index % 2 else _plain(part) for index, part in enumerate(parts))


class _Writer:
    """Turns the parser's events into HTML, and tracks the tags that are open."""

    def __init__(self) -> None:
        self.closers: list[str] = []
        self.literal: int | None = None  # the depth of the open link or code block, in which addresses stay text
        self.alignments: tuple[str, ...] = ()
        self.cell = 0  # counted through the whole table

    def write(self, events: Iterable[Any]) -> list[str]:
        """A piece of HTML for each event. An event is a name, or a dict of one name and its value."""
        out, closers = [], self.closers
        for event in events:
            if type(event) is str:
                out.append(_ALONE.get(event, ""))
                continue
            (name,) = event
            value = event[name]
            if name == "End":
                out.append(closers.pop())
                if self.literal == len(closers):
                    self.literal = None
            elif name == "Start":
                opener, closer = self._start(value)
                out.append(opener)
                closers.append(closer)
            elif name == "Code":
                out.append(f"<code>{_plain(value)}</code>")
            elif name == "TaskListMarker":
                out.append("☑ " if value else "☐ ")
            else:
                out.append(_linked(value) if "://" in value and self.literal is None else _plain(value))
        return out

    def _start(self, tag: Any) -> tuple[str, str]:
        """What opens and closes an element."""
        name, detail = (tag, None) if isinstance(tag, str) else next(iter(tag.items()))
        tags = ("", " ") if len(self.closers) > DEEPEST else _TAGS.get(name) or self._tags(name, detail)
        if self.literal is None and name in ("Link", "Image", "CodeBlock"):
            self.literal = len(self.closers)
        return tags

    def _tags(self, name: str, detail: Any) -> tuple[str, str]:
        if name == "Heading":  # under the page's own
            level = min(int(detail["level"][1]) + 1, 6)
            return f"<h{level}>", f"</h{level}>"
        if name == "List":
            if detail is None:
                return "<ul>", "</ul>"
            return "<ol>" if detail == 1 else f"<ol start={detail}>", "</ol>"
        if name == "NumberedItem":
            return f"<li value={detail}>", ""
        if name == "CodeBlock":
            language = _LANGUAGE.match(detail["Fenced"]) if isinstance(detail, dict) else None
            return f"<pre data-lang={language[0].lower()}><code>" if language else "<pre><code>", "</code></pre>"
        if name == "Table":
            self.alignments, self.cell = detail, 0
            return "<table>", "</table>"
        if name == "TableCell":
            row, column = divmod(self.cell, len(self.alignments))
            self.cell += 1
            cell = "td" if row else "th"
            return f"<{cell}{_ALIGN.get(self.alignments[column], '')}>", f"</{cell}>"
        return self._link(name, detail) if name in ("Link", "Image") else ("", "")

    def _link(self, name: str, detail: dict[str, str]) -> tuple[str, str]:
        url = ("mailto:" if detail["link_type"] == "Email" else "") + detail["dest_url"]
        before, after = ("[image: ", "]") if name == "Image" else ("", "")
        if self.literal is None and (is_web(url) or url.startswith("mailto:")):
            return f'<a href="{_escape(url)}" rel=noreferrer>{before}', f"{after}</a>"
        if url and detail["link_type"] != "Autolink":
            after += f" <small>({_escape(url[:_LONGEST_TARGET])}{'…' if url[_LONGEST_TARGET:] else ''})</small>"
        return before, after
