"""An excerpt as text for a terminal or a pipe."""

import re

import msgspec

from cca_site.model import Event
from cca_site.support.lines import columns, line
from cca_site.terminal import words
from cca_site.terminal.style import Style
from cca_site.terminal.table import facts
from cca_site.terminal.view.excerpt import ASSISTANT, USER, Excerpt, ExcerptCall, ExcerptTurn, label, text_of

_LOOKS = {USER: "bold cyan", ASSISTANT: "bold magenta"}
_DIFF_LOOKS = {"+": "green", "-": "red", "@": "dim"}
_RULE = 72  # columns of a dividing line
_SHORT_OUTCOME = 20  # characters; a shorter outcome goes on its call's line


def render(style: Style, excerpt: Excerpt) -> list[str]:
    """Write an excerpt as lines, with a dividing line at each new day and each subagent."""
    lines = [*(style.paint(text, "bold") for text in style.wrap(excerpt.title)), "", *facts(style, excerpt.opening)]
    day = None
    for item in excerpt.body:
        if isinstance(item, str):
            lines += ["", style.paint(style.fit(f"… {item} …"), "yellow")]
            continue
        if item.heading:
            lines += ["", _rule(style, item.heading)]
        if item.time:
            if day not in (None, words.day(item.time)):
                lines += ["", _rule(style, words.day(item.time))]
            day = words.day(item.time)
        lines += ["", *_turn(style, item, excerpt.verbose)]
    return [*lines, "", _rule(style, "Whole session"), *facts(style, excerpt.closing)]


def _rule(style: Style, title: str) -> str:
    start = style.fit(f"── {title}", 1) + " "
    return style.paint((start + "─" * (min(style.width or _RULE, _RULE) - columns(start))).rstrip(), "dim")


def _turn(style: Style, turn: ExcerptTurn, verbose: bool) -> list[str]:
    speaker = style.paint(turn.speaker, _LOOKS.get(turn.speaker, "bold"))
    lines = [f"{speaker}  {style.paint(style.fit(turn.facts, len(turn.speaker) + 2), 'dim')}".rstrip()]
    for part in turn.parts:
        if isinstance(part, ExcerptCall):
            lines += _call(style, part, verbose)
        elif name := label(part):
            lines += [*_block(style, name, "  ", "dim italic"), *_block(style, text_of(part), "  │ ", "dim")]
        elif part.kind == "reply" and style.colour:
            lines += _reply(style, text_of(part))
        else:
            lines += _block(style, text_of(part), "  ")
    return lines + _block(style, turn.folded_note, "  … ", "dim")


def _block(style: Style, text: str, lead: str, look: str = "") -> list[str]:
    bar = lead.strip()
    mark = lead.replace(bar, style.paint(bar, "dim"))
    return [(mark + style.paint(part, look)).rstrip() for part in style.wrap(text, len(lead))] if text else []


def _reply(style: Style, text: str) -> list[str]:
    """Markdown's headings, code and emphasis get a look. Its marks stay, so that what is copied is what was said."""
    lines, fenced = [], False
    for whole in text.split("\n"):
        fence = whole.lstrip().startswith("```")
        fenced ^= fence
        if fence:
            look = "dim"
        elif fenced:
            look = "green"
        else:
            look = "bold" if re.match("#{1,6} ", whole) else ""
        for part in style.wrap(whole, 2):
            if not look:
                part = re.sub(
                    r"(`[^`]+`)|\*\*[^*]+\*\*", lambda m: style.paint(m[0], "green" if m[1] else "bold"), part
                )
            lines.append(f"  {style.paint(part, look)}".rstrip())
    return lines


def _call(style: Style, call: ExcerptCall, verbose: bool) -> list[str]:
    name, outcome = style.fit(line(call.event.tool) or "tool", 4), call.outcome
    short = outcome if len(outcome) < _SHORT_OUTCOME else ""
    target = style.fit(call.target, 5 + columns(name) + (len(short) + 2 if short else 0))
    mark = style.paint("✗", "red") if call.failed else style.paint("▸", "dim")
    ending = style.paint(short, "red" if call.failed else "dim")
    lines = [f"  {mark} {style.paint(name, 'bold')} {target}  {ending}".rstrip()]
    lines += _block(style, "" if short else outcome, "    ")
    if verbose:
        lines += _inputs(style, call.event, target)
        lines += _block(style, text_of(call.result) if call.result else "", "    │ ", "dim")
    return lines


def _inputs(style: Style, event: Event, target: str) -> list[str]:
    lines = []
    for name, value in (event.fields or {}).items():
        if value != target:
            text = value if isinstance(value, str) else msgspec.json.encode(value).decode()
            lines += _block(style, f"{name}: {text}", "    ")
    for edit in event.edits or ():
        lines += _block(style, f"{edit.op} {edit.path}", "    ", "dim")
        sign = {"update": "", "delete": "-"}.get(edit.op, "+")
        for whole in edit.text.splitlines():
            lines += _block(style, sign + whole, "    ", _DIFF_LOOKS.get((sign + whole)[:1], ""))
    return lines
