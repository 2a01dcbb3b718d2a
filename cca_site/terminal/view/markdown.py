"""An excerpt as Markdown to share. As in the archive, no HTML or image in a transcript comes alive."""

import re

from cca_site.archive.codec import blocks
from cca_site.model import Event
from cca_site.support.lines import line
from cca_site.support.markdown import code, escape
from cca_site.support.text import printable
from cca_site.terminal.view.excerpt import Excerpt, ExcerptCall, ExcerptTurn, label, text_of


def render(excerpt: Excerpt, flags: str) -> str:
    """Write an excerpt as a Markdown document. `flags` are the options that chose it."""
    opening = excerpt.opening | ({"Options": flags} if flags else {})
    parts = [f"# {escape(excerpt.title)}", _facts(opening)]
    for item in excerpt.body:
        parts += [f"*… {item} …*"] if isinstance(item, str) else _turn(item, excerpt.verbose)
    parts += ["## Whole session", _facts(excerpt.closing)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _facts(values: dict[str, str]) -> str:
    return "\n".join(f"- **{name}:** {escape(value)}" for name, value in values.items())


def _text(event: Event) -> str:
    text = re.sub(r"(?m)(?<![ \t])[ \t]+$", "", printable(text_of(event)))  # the archive would mark these spaces
    return blocks.write(Event(event.kind, text=text)).decode()


def _turn(turn: ExcerptTurn, verbose: bool) -> list[str]:
    parts = [turn.heading and f"## {escape(turn.heading)}", f"### {turn.speaker}", turn.facts and f"*{turn.facts}*"]
    for part in turn.parts:
        if not isinstance(part, ExcerptCall):
            parts += [label(part) and f"*{escape(label(part))}*", _text(part)]
            continue
        mark = "✗" if part.failed else ""
        name = f"**{escape(line(part.event.tool) or 'tool')}**"
        parts.append(" ".join(filter(None, (mark, name, code(part.target), escape(part.outcome)))))
        if verbose:
            inputs = Event("call", fields=part.event.fields, edits=part.event.edits)
            parts += [blocks.write(inputs).decode(), _text(part.result) if part.result else ""]
    return [*parts, turn.folded_note and f"*{turn.folded_note}*"]
