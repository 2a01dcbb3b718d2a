"""Protects marks that Markdown would swallow, though in a chat they are part of a path, a name or a log line.

While the text is parsed, each is replaced by one of Unicode's noncharacters, which mean nothing to the parser.
"""

import re
from collections.abc import Callable
from functools import partial

from cca_site.support.markdown import fenced

STAND_INS = {mark: chr(0xFDD0 + number) for number, mark in enumerate(":~\\*_|")}
_HIDDEN = str.maketrans(STAND_INS)
# From a drive, a share, `.`, `~` or %NAME%; or any word with a backslash that escapes nothing, as in src\lib\_a.
_WINDOWS_PATH = re.compile(r"(?:(?<!\w)(?:[A-Za-z]:|[.~])|%)\\[^\s`|]+|\\[^\W_][^\s`|]+|\\_\w+\\[^\W_][^\s`|]*")
_ESCAPED = re.compile(r"\\(?:_+|\*(?!\*))|(?<!_)_++(?=\\)")
_COMMIT = re.compile(r"^(?:[|/\\_] ?| {2})*\*[ |/\\.-]+(?:commit )?[0-9a-f]{7,40}\b", re.MULTILINE)
_RAIL = re.compile(r"^[|/\\]|^\* +\||^ +Author: ", re.MULTILINE)  # a root commit has no line to draw beside its author
_GRAPH = re.compile(r"^(?:\*[ -]|[|/\\]).*\n?(?:^(?:\*[ -]|[|/\\]| {2}).*\n?)*", re.MULTILINE)
_FENCED = re.compile(r"(^ *(?:```|~~~).*?(?:^ *(?:```|~~~)|\Z))", re.MULTILINE | re.DOTALL)


def _hiding(mark: str, match: re.Match[str]) -> str:
    return match[0] if "\\|" in match[0] else match[0].replace(mark, STAND_INS[mark])  # a table undoes that escape


def _rule(mark: str, pattern: str) -> Callable[[str], str]:
    """Hides the mark wherever it is in a match. A pattern that starts with a plain character is many times quicker."""
    return partial(re.compile(pattern).sub, partial(_hiding, mark))


def _hide_windows_paths(text: str) -> str:
    r"""In C:\repo\_build\*.obj no backslash is an escape, and no mark is emphasis."""
    return _WINDOWS_PATH.sub(lambda path: _ESCAPED.sub(lambda marks: marks[0].translate(_HIDDEN), path[0]), text)


def fence_graphs(text: str) -> str:
    """Put pasted `git log --graph` in a code block. Its asterisks would make it a list, and its lines would be lost."""
    if "* " not in text or not _COMMIT.search(text):
        return text
    pieces = _FENCED.split(text)
    pieces[::2] = [_GRAPH.sub(_fenced_graph, piece) for piece in pieces[::2]]
    return "".join(pieces)


def _fenced_graph(block: re.Match[str]) -> str:
    """Fence the block if it is a graph.

    A list of commits that someone wrote with asterisks looks alike, but has Markdown marks or a single line.
    """
    lines = block[0].rstrip("\n")
    commits = len(_COMMIT.findall(lines))
    has_rails = _RAIL.search(lines) is not None
    is_graph = commits > 0 and (has_rails or (commits > 1 and "**" not in lines and "`" not in lines))
    return fenced(lines) + "\n" if is_graph else block[0]


# By what a text must hold for the rule to be tried.
_RULES = {
    "]:": _rule(":", r"\]:"),  # [ERROR]: timeout, which would define a link and show nothing
    "~": _rule("~", r"~(?<!~~)(?!~)"),  # PATH=~/bin:~/opt
    "\\_": _hide_windows_paths,
    "\\*": _hide_windows_paths,
    "\\": _rule("\\", r"\\(?![*_`|\n])"),  # \d+\.\d+
    "*": _rule("*", r"(?a)\*(?:(?<!\*\*)(?=\.\w)|(?<=\w\*)(?=\w))"),  # src/*.py and 2*3
    "__": _rule("_", r"__(?<!\w__)[^\W_]\w*__\b"),  # __init__
    "|": _rule("|", r"`[^`\n]+`"),  # `a|b`, which would push a table's last cell out
}


def hide(text: str) -> str:
    """The text with stand-ins for the marks that are meant literally."""
    for sign, rule in _RULES.items():
        if sign in text:
            text = rule(text)
    return text


def restore(html: str) -> str:
    """Put the marks back in place of their stand-ins. None of them needs escaping in HTML."""
    for mark, stand_in in STAND_INS.items():
        html = html.replace(stand_in, mark)
    return html
