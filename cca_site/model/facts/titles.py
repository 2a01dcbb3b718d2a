"""A session's title: the agent's own, else the first thing that says what was wanted."""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice

from cca_site.model import FEEDBACK, Event, Session
from cca_site.model.facts.plans import plan_in

LENGTH = 100
_READ = 4000  # characters at the start of a message in which a title is looked for
_SHORTEST_SENTENCE = 20  # characters; a title goes on past a full stop or a line's end before that
_PLAN_LABEL = re.compile(r"(?:\w+ )?plan(?: ?:\s*| [-–—] |$)", re.IGNORECASE)
_HEADING = re.compile(r"^#{1,6} +(.+)", re.MULTILINE)
_SECTIONS = frozenset({"", "context", "summary", "overview", "goal", "problem", "background", "task"})
# What may come before the request: a block in tags, a block of code, an image's placeholder or a prompt sign.
_PREAMBLE = re.compile(
    r"\s*(?:<([A-Za-z][\w-]*)(?: [^<>]*)?>.*?</\1>|```.*?```|\[(?:Image|Pasted text)[^\]\n]*\]|[❯•›] )", re.DOTALL
)
_FRONT_MATTER = re.compile(r"\A---\s.*?\n---\s", re.DOTALL)
_LABEL = re.compile(r"[A-Z][a-z]+ [A-Z][a-z]+")  # a line such as "Bug Report", which heads pasted text
# A message with no words of a person's: a placeholder, or a block in a client's tag, whose name has several words.
_WORDLESS = re.compile(r"\s*(?:\[[^\]\n]*\]|<([a-z]+[_-][\w-]+)(?: [^<>]*)?>.*</\1>)\s*", re.DOTALL)
_TAG = re.compile(r"</?[A-Za-z][\w-]*(?: [^<>\n]*)?>")
_JSON = re.compile(r'\{\s*"|\[\s*[{"]')
_WORD = re.compile(r"[\w']+")
_FILLER = frozenset(
    """a afternoon again ahead all and are both can carry claude codex continue cool discuss do evening fine from go
    going good great hello help hey hi hiya how it keep left let's lets me morning no nope now off ok okay on ping
    please proceed resume right so sounds start sure test testing thank thanks that there this try warmup we where y
    yeah yep yes yo you bonjour hallo hola salut""".split()  # noqa: SIM905
)
_HOUSEKEEPING = frozenset(
    """add-dir agents clear color compact config context cost doctor effort exit export fast help hooks ide login logout
    mcp memory model permissions plugin quit release-notes rename resume skills status theme usage""".split()  # noqa: SIM905
)
_SAYS_MOST, _NAMES_A_COMMAND, _FROM_A_TEAMMATE, _SAYS_LITTLE, _SAYS_NOTHING = range(5)


def title(thread: Session) -> str | None:
    """The thread's title, or None if nothing was said in it."""
    return thread.title or choose(thread.events)


def choose(events: Iterable[Event], *, complete: bool = True) -> str | None:
    """A title from the first prompt or command that says what was wanted, else from the best of the others.

    Unless the events are `complete`, the others do not count, since a better one may follow.
    """
    fallbacks: dict[int, str] = {}
    for event in events:
        is_message = event.kind in ("prompt", "command", "teammate") and event.subtype != FEEDBACK
        if is_message and (line := headline(event.text)):
            rank = _rank(event, line)
            if rank == _SAYS_MOST:
                return line
            fallbacks.setdefault(rank, line)
    return fallbacks[min(fallbacks)] if fallbacks and complete else None


def given_by_command(events: Iterable[Event]) -> str | None:
    """The title in the last `/rename` command."""
    names = [event.text[8:] for event in events if event.subtype == "slash" and event.text.startswith("/rename ")]
    return names[-1].strip() or None if names else None


def headline(text: str) -> str | None:
    """A title made from a message: its plan's heading, else its first sentence."""
    if plan := plan_in(text):
        return _plan_title(plan[:_READ]) or _first_sentence(text[:_READ])
    start = 0
    while preamble := _PREAMBLE.match(text, start):
        start = preamble.end()
    request = text[start:].lstrip()[:_READ]
    if not request or request.startswith("<"):
        request = _TAG.sub("", request or text[:_READ])
    return _first_sentence(request) or _first_sentence(text.lstrip()[:_READ])


def _plan_title(plan: str) -> str | None:
    for line in _FRONT_MATTER.sub("", plan).splitlines():
        heading = _HEADING.match(line)
        words = (heading[1] if heading else line).replace("**", "").strip()
        if label := _PLAN_LABEL.match(words):
            words = words[label.end() :]
        if words.lower().rstrip(":") not in _SECTIONS:
            return _shorten(words) if heading else _first_sentence(words)
    return None


def _first_sentence(text: str) -> str | None:
    """The first sentence after any greeting. A short lead-in takes the next line with it."""
    after_greeting = list(islice(dropwhile(_is_filler, _plain_lines(text)), 2))
    line, *following = after_greeting or list(islice(_plain_lines(text), 2)) or [""]
    if following and len(line) < _SHORTEST_SENTENCE and (line.endswith(":") or _is_label(line)):
        line = f"{line.removesuffix(':')}: {following[0]}"
    end = line.find(". ", _SHORTEST_SENTENCE, LENGTH)
    return (line[: end + 1] if end > 0 else _shorten(line)) or None


def _plain_lines(text: str) -> Iterator[str]:
    """The lines that are neither blank nor a code fence, without heading marks or extra spaces."""
    for part in text.splitlines():
        if "```" not in part[:8] and (line := " ".join(_HEADING.sub(r"\1", part).split())):
            yield line


def _shorten(line: str) -> str:
    return line[:LENGTH].rsplit(" ", 1)[0] + "…" if len(line) > LENGTH else line


def _is_label(line: str) -> bool:
    return line.lower() in _SECTIONS or _LABEL.fullmatch(line) is not None


def _is_filler(line: str) -> bool:
    return all(word[0] in _FILLER or word[0].isdigit() for word in _WORD.finditer(line.lower()))


def _rank(event: Event, line: str) -> int:
    if event.kind == "teammate":
        return _FROM_A_TEAMMATE
    if event.kind == "prompt":
        is_clients = _JSON.match(line) or _WORDLESS.fullmatch(event.text)
        return _SAYS_LITTLE if is_clients or _is_filler(line) else _SAYS_MOST
    if is_housekeeping(event):
        return _SAYS_NOTHING
    return _SAYS_MOST if " " in line else _NAMES_A_COMMAND


def is_housekeeping(event: Event) -> bool:
    """Whether it is a command that asks nothing of the agent, such as `/model` or a shell command."""
    if event.kind != "command":
        return False
    name = (headline(event.text) or "").partition(" ")[0]
    return not name.startswith("/") or name[1:] in _HOUSEKEEPING or "/" in name[1:]
