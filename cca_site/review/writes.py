"""What a session wrote to the repository's files, by an edit or a shell command, in a form to match with a diff."""

from collections.abc import Iterator

from msgspec import Struct

from cca_site.analysis.threads import tools
from cca_site.model import Edit, Event, Session
from cca_site.model.facts.checkouts import Checkout
from cca_site.review import commands

# What formatters add, drop or swap without changing the meaning. Backslashes go too, for text quoted in a command.
_LAYOUT = b" \t\r'\"`,;\\"


class Write(Struct, gc=False, eq=False):
    """What one call did to one file. Lines are given by their `key`."""

    agent: str | None  # the subagent that made it
    call: Event
    time: int  # the call's, else the last one known before it, else 0
    path: str | None  # from the repository's top; None if a command does not name its files
    edit: Edit | None = None  # None for a command, unless it applied a patch
    lines: list[str] = []  # those that it left, in order: its own and their context
    added: set[int] = set()  # which of `lines` are its own
    removed: list[str] = []
    replacements: list[tuple[str, str]] = []  # old and new text inside a line
    may_repeat: bool = False  # it wrote the whole file, so its lines may have been there before
    deletes: bool = False  # it deleted the file

    @property
    def new_lines(self) -> set[str]:
        """The lines that it added, and did not merely move or indent."""
        return {self.lines[index] for index in self.added}.difference(self.removed)

    @property
    def added_text(self) -> str:
        """Its own lines run together, which stays the same wherever a formatter breaks them."""
        return "".join(self.lines[index] for index in sorted(self.added))

    @property
    def only_wraps(self) -> bool:
        """Whether it changed nothing but white space, quotes, commas and where lines break."""
        added = self.added_text
        return bool(added) and added == "".join(self.removed)


def key(text: str) -> str:
    """Text as it is compared, so that it is still found after a formatter has been over it."""
    return text.removeprefix("\ufeff").encode().translate(None, _LAYOUT).decode()


def keys_of(lines: list[str]) -> list[str]:
    """The key of each line."""
    return key("\n".join(lines).replace("\n\ufeff", "\n")).split("\n") if lines else []


def of_session(session: Session, checkout: Checkout | None = None) -> list[Write]:
    """The writes that are known to have been made, the subagents' included, oldest first."""
    checkout = checkout or Checkout(session)
    found: list[Write] = []
    for thread in session.threads:
        for write in _of_thread(session, thread):
            if write.path is not None:
                write.path = checkout.path(write.path, thread.cwd)
                if write.path is None:
                    continue
            found.append(write)
    return sorted(found, key=lambda write: write.time)


def _of_thread(session: Session, thread: Session) -> Iterator[Write]:
    """A thread's writes, with their paths as they were recorded."""
    agent = None if thread is session else thread.id
    refused = {event.call for event in thread.events if event.status == "rejected" and event.kind == "result"}
    clock = thread.started or session.started or 0
    for event in thread.events:
        if event.time and event.time > clock:
            clock = event.time
        if event.kind != "call" or event.abandoned or event.key in refused:
            continue
        if event.edits and event.added is not None:
            for edit in event.edits:
                yield _of_edit(Write(agent, event, clock, edit.path, edit), edit)
        elif tools.kind(session.source, event.tool) == "shell":
            for effect in commands.effects(event):
                yield _of_command(Write(agent, event, clock, effect.path), effect)


def _of_edit(write: Write, edit: Edit) -> Write:
    rows = key(edit.text).removesuffix("\n").split("\n")
    if edit.op == "delete":
        write.removed, write.deletes = rows, True
    elif edit.op != "update":
        write.lines, write.added, write.may_repeat = rows, set(range(len(rows))), edit.op == "write"
    else:
        for marked, row in zip(edit.text.split("\n"), rows, strict=False):
            mark = marked[:1]
            if mark == "+":
                write.added.add(len(write.lines))
                write.lines.append(row[1:])
            elif mark == "-":
                write.removed.append(row[1:])
            else:
                write.lines.append(row)  # context, or a hunk's "@@", which matches nothing and so ends a run
        if not edit.text.startswith("@@") and len(write.added) == len(write.removed) == 1:
            write.replacements = [(write.removed[0], write.lines[min(write.added)])]  # it may be part of a line
    return write


def _of_command(write: Write, effect: commands.Effect) -> Write:
    if effect.edit:
        write.edit = effect.edit
        return _of_edit(write, effect.edit)
    write.lines = key(effect.text).split("\n") if effect.text else []
    write.added = set(range(len(write.lines)))
    write.replacements = [(key(old), key(new)) for old, new in effect.replacements]
    write.may_repeat, write.deletes = True, effect.deletes
    return write
