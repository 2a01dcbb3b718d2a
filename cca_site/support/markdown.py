"""Writes the pieces of Markdown: code spans, fences, quotes, links, and text in which nothing is markup.

The archive writes its fences and quotes here too, as bytes. Its escapes are its own, in archive/codec/escapes.py, since
its text must be read back exactly.
"""

import re
from urllib import parse

_INLINE_MARKUP = re.compile(r"[\\`*_\[\]<>&|~]|\$(?=.*\$)")
_ENTITIES = {"@": "&#64;", "|": "&#124;", "\\": "&#92;", "<": "&lt;", ">": "&gt;", "&": "&amp;"}
_GITHUB_MARKUP = re.compile(r"[@|\\<>&`*_\[\]~$#!]")
# GitHub finds mentions, references, addresses and emoji after it has undone the escapes. An unseen character stops it.
_AUTOMATIC_LINK = re.compile(r"@|#(?=\d)|:(?=\S)|\bgh-(?=\d)|\bwww(?=\.)", re.IGNORECASE)
_WORD_JOINER = "\u2060"
_BACKTICK = ord("`")  # one byte is found many times quicker than several
_FENCE_RUN = re.compile(b"```+")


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
    return f"[{label}]({parse.quote(address, safe=':/%#')})"


def fenced(text: str, language: str = "") -> str:
    """A code block to put into a message, with a fence of at least four backticks."""
    return fenced_bytes(text.encode(), language.encode(), b"````").decode()


def fenced_bytes(data: bytes, language: bytes, fence: bytes = b"```") -> bytes:
    """A code block. Its fence is longer than any row of backticks in it."""
    if _BACKTICK in data and (runs := _FENCE_RUN.findall(data)):
        fence = max(fence, max(runs) + b"`")
    return b"\n".join((fence + language, data, fence))


def quoted(text: str) -> str:
    """A block quote, in which every kind of line break starts a marked line. An empty text stays empty."""
    lines = "\n".join(map(str.rstrip, text.splitlines()))
    return quoted_bytes(lines.encode(errors="replace")).decode() if text else ""


def quoted_bytes(data: bytes) -> bytes:
    """A block quote of lines that have no space at their ends. Neither have the quote's."""
    data = data.replace(b"\n", b"\n> ")
    return (b"> " + data).replace(b"> \n", b">\n").removesuffix(b" ")
