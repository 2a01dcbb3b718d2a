"""Writes the pieces of Markdown that people read: `cca view --markdown`, briefs and comments on pull requests.

The archive has its own escapes, in archive/codec/escapes.py, since its text must be read back exactly.
"""

import re
from collections.abc import Iterable
from urllib.parse import quote

_INLINE_MARKUP = re.compile(r"[\\`*_\[\]<>&|~]|\$(?=.*\$)")
_ENTITIES = {"@": "&#64;", "|": "&#124;", "\\": "&#92;", "<": "&lt;", ">": "&gt;", "&": "&amp;"}
_GITHUB_MARKUP = re.compile(r"[@|\\<>&`*_\[\]~$#!]")
# GitHub finds mentions, references, addresses and emoji after it has undone the escapes. An unseen character stops it.
_AUTOMATIC_LINK = re.compile(r"@|#(?=\d)|:(?=\S)|\bgh-(?=\d)|\bwww(?=\.)", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def escape(line: str) -> str:
    """A line of text in which nothing is markup."""
    return _INLINE_MARKUP.sub(r"\\\g<0>", line)


def escape_for_github(line: str) -> str:
    """A line of text in which GitHub finds no markup, link, mention or emoji."""
    line = _AUTOMATIC_LINK.sub(rf"\g<0>{_WORD_JOINER}", line)
    return _GITHUB_MARKUP.sub(lambda found: _ENTITIES.get(found[0], "\\" + found[0]), line)


def code(line: str) -> str:
    """A line as a code span, with more backticks around it than it holds in a row. An empty line stays empty."""
    if "`" not in line:
        return f"`{line}`" if line else ""
    ticks = "`" * (max(map(len, re.findall("`+", line))) + 1)
    return f"{ticks} {line} {ticks}"


def link(label: str, address: str) -> str:
    """A link. The label is Markdown already."""
    return f"[{label}]({quote(address, safe=':/%#')})"


def quoted(lines: Iterable[str]) -> list[str]:
    """The lines of a block quote."""
    return [f"> {line}".rstrip() for line in lines]
