"""The words in which findings name calls and pauses."""

import re

from cca_site.analysis.actions.activity import relative
from cca_site.analysis.threads import tools
from cca_site.analysis.threads.trace import Call
from cca_site.support.lines import opening
from cca_site.support.text import clip_start, compact, duration, plural

LENGTH = 60  # characters of a command, path or task that a finding quotes
_LONG_PAUSE = 120  # minutes from which a pause is given in hours
_ACTIONS = {
    "read": "Reading {}",
    "edit": "Editing {}",
    "shell": "Running “{}”",
    "search": "Searching for “{}”",
    "web": "Looking up “{}”",
    "skill": "Loading the skill “{}”",
    "spawn": "The answer of the subagent “{}”",
}
GROUPS = {
    "read": "smaller reads",
    "edit": "edits",
    "shell": "commands with shorter output",
    "search": "smaller searches",
    "other": "other tool calls",
}


def short(text: str) -> str:
    """As much of a text as a finding quotes."""
    return opening(text, LENGTH)


def target(source: str, cwd: str | None, call: Call, length: int = LENGTH) -> str:
    """What a call acted on. A path is cut from the left, so that the file's name survives."""
    text = tools.target(source, call.event)
    if call.kind in ("read", "edit"):
        return opening(clip_start(relative(text, cwd), length), length)
    if cwd and len(cwd) > 1 and cwd in text:
        here = "./" if call.kind == "shell" else ""  # run.sh is another command than ./run.sh
        text = re.sub(rf"(?<![\w./~-]){re.escape(cwd)}/", here, text.removeprefix(f"cd {cwd} && "))
    return opening(text, length)


def action(source: str, cwd: str | None, call: Call) -> str:
    """Say what a call did, as the subject of a sentence: "Reading a.py"."""
    name, tool = target(source, cwd, call), short(call.event.tool or "a tool")
    if name and call.kind in _ACTIONS:
        return _ACTIONS[call.kind].format(name)
    return f"Calling {tool} on “{name}”" if name else f"Calling {tool}"


def large(source: str, cwd: str | None, call: Call) -> str:
    """The sentence of a finding about one call's result."""
    later = plural(call.end - call.entry, "later model call")
    return f"{action(source, cwd, call)} added {_tokens([call])}, carried through {later}."


def small(source: str, cwd: str | None, kind: str, calls: list[Call]) -> str:
    """The sentence of a finding about several small results. `kind` is one of GROUPS."""
    if len(calls) == 1:
        return large(source, cwd, calls[0])
    return f"{len(calls):,} {GROUPS[kind]} added {_tokens(calls)} in all, which later model calls carried."


def loop(source: str, cwd: str | None, calls: list[Call]) -> str:
    """The sentence of a finding about a loop of failures."""
    if len({tools.target(source, call.event) for call in calls}) == 1:
        return f"{action(source, cwd, calls[0])} failed {len(calls):,} times in a row."
    tool = short(calls[0].event.tool or "tool")
    return f"{len(calls):,} {tool} calls failed in a row, starting with “{target(source, cwd, calls[0])}”."


def pause(milliseconds: int) -> str:
    """Name a pause, such as "an 8-minute pause"."""
    minutes = round(milliseconds / 60_000)
    if minutes >= _LONG_PAUSE:
        return f"a pause of {duration(milliseconds)}"
    article = "an" if minutes in (8, 11, 18) or 80 <= minutes <= 89 else "a"
    return f"{article} {minutes}-minute pause"


def _tokens(calls: list[Call]) -> str:
    count = compact(sum(call.weight for call in calls))
    return f"about {count} tokens" if any(call.estimated for call in calls) else f"{count} tokens"
