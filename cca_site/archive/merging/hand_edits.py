"""Finds what a person changed in a copy of a thread, and merges copies so that whatever was taken out stays out.

Every merge of edits comes here: an archive with its backup, two worktrees, and a local copy with the team's.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import TypeVar

import msgspec

from cca_site.archive.codec import blocks
from cca_site.archive.codec.reader import Document
from cca_site.archive.merging.merge import LABELS, blank_deleted, blank_moved, copy_content, merge, without_removed
from cca_site.model import Event, PullRequest, Session
from cca_site.model.markers import CUT_PATTERN, REDACTED

Link = TypeVar("Link", str, PullRequest)
_CUT = re.compile(CUT_PATTERN)
_WORD = re.compile(r"(?:\w+|[^\w ]) *")  # or a sign, or a line end


def mark_edits(copy: Document, original: Session) -> None:
    """Mark what differs from `original` as edited, so that it wins every merge."""
    thread = copy.thread
    originals = {event.key: event for event in original.events}
    for event in thread.events:
        if event.key in originals and _differs(event, originals[event.key]):
            event.edited = True
    if copy.gaps or _header_differs(thread, original) or any(event.edited for event in thread.events):
        thread.edited = True


def mark_redactions(copy: Session, other: Session, base: Session | None) -> None:
    """Mark as edited what a pattern has removed from `copy` since `base`, if `other` still has it.

    The machine that has `other` may not know the pattern, and its next export would put the text back.
    """
    before = _by_key(base)
    for event, _ in _more_redacted(copy, other):
        event.edited |= event.key not in before or _differs(event, before[event.key])
    labels, theirs = _labels(copy), _labels(other)
    is_new = base is None or labels != _labels(base)
    if is_new and labels.count(REDACTED) > theirs.count(REDACTED):
        copy.edited = True


def take_redactions(thread: Session, other: Session) -> None:
    """Give a thread what redaction has removed from another copy, where neither was edited."""
    for event, twin in _more_redacted(other, thread):
        if not twin.edited:
            copy_content(event, twin)
    if not thread.edited and (other.title or "").count(REDACTED) > (thread.title or "").count(REDACTED):
        thread.title = other.title


def discard_edits(old: Document, new: Session) -> None:
    """Let the history's text win, wherever the history still has it."""
    fresh = {event.key for event in new.events}
    old.gaps, old.thread.edited, old.thread.title = {}, False, None
    for event in old.thread.events:
        if event.key in fresh:
            event.text, event.chars, event.edited = "", 0, False


def merge_copies(mine: Document, theirs: Document, base: Session | None, *, rewinds: bool = False) -> Document:
    """All that either copy holds, with the marked edits of both. `base` is the copy that both come from, if known."""
    only_mine_changed = extent(mine) == extent(theirs) and theirs.thread == base
    mine_is_newer = extent(mine) > extent(theirs) or only_mine_changed
    old, new = (theirs, mine) if mine_is_newer else (mine, theirs)
    take_edits(old.thread, new, base)
    gaps = {key: count for key, count in new.gaps.items() if key in old.gaps}
    return Document(merge(old, new.thread, rewinds=rewinds), new.order, gaps=gaps)


def take_edits(thread: Session, other: Document, base: Session | None) -> None:
    """Give a thread the marked edits of another copy, and nothing else of it."""
    edits = {event.key: event for event in other.thread.events if event.edited}
    before = _by_key(base) if edits else {}
    for event in thread.events:
        if event.key in edits:
            edit = edits[event.key]
            copy_content(_both_edits(event, edit, before.get(event.key)) if event.edited else edit, event)
            event.edited = True
    blank_deleted(other, thread)
    blank_moved(other, thread)
    if other.thread.edited:
        _take_header(thread, other.thread, base)


def extent(document: Document) -> tuple[int, int]:
    """A sort key for copies of a thread: the later copy has the greater end time, or more events."""
    return document.thread.ended or 0, len(document.thread.events) + sum(document.gaps.values())


def is_cut_from(cut: Event, whole: Event) -> bool:
    """Whether one event's text is the other's without its middle."""
    for gap in _CUT.finditer(cut.text) if cut.chars is not None else ():
        tail = gap.start() + int(gap[1].replace(",", ""))
        if (cut.text[: gap.start()], cut.text[gap.end() :]) == (whole.text[: gap.start()], whole.text[tail:]):
            return True
    return False


def merge_text(one: str, other: str, base: str | None) -> str:
    """Two edits of a text as one: `base` without what either took out, and with what either added.

    With no base, an added word cannot be told from one that the other edit removed, so only common words stay.
    """
    if base is None:
        words, others = sorted([_WORD.findall(one), _WORD.findall(other)])
        common = _compare(words, others).get_matching_blocks()
        return "".join(word for start, _, size in common for word in words[start : start + size])
    words = _WORD.findall(base)
    removed: set[int] = set()
    added: dict[int, dict[str, None]] = defaultdict(dict)  # by the word that it goes before
    for edited in sorted(map(_WORD.findall, (one, other))):
        for change, start, end, new_start, new_end in _compare(words, edited).get_opcodes():
            if change != "equal":
                removed.update(range(start, end))
                added[start]["".join(edited[new_start:new_end])] = None
    kept = ("" if index in removed else word for index, word in enumerate([*words, ""]))
    return "".join("".join(added.get(index, ())) + word for index, word in enumerate(kept))


def _compare(words: list[str], others: list[str]) -> "SequenceMatcher[str]":
    return SequenceMatcher(None, [word.rstrip(" ") for word in words], [word.rstrip(" ") for word in others])


def _both_edits(one: Event, other: Event, base: Event | None) -> Event:
    """One event that has both edits of it."""
    if not _differs(one, other):
        return max(one, other, key=lambda event: len(event.text))  # the other may be cut
    if base is not None and not _differs(other, base):
        return one
    if base is not None and not _differs(one, base):
        return other
    text = merge_text(_body(one), _body(other), None if base is None else _body(base))
    merged = Event(one.kind, chars=one.chars or other.chars)
    blocks.read(b"\n" + text.encode(), merged)
    return merged


def _take_header(thread: Session, other: Session, base: Session | None) -> None:
    """Give a thread the edits to another copy's labels, commits and pull requests."""
    for name in LABELS:
        if not thread.edited or _label_rank(other, base, name) < _label_rank(thread, base, name):
            setattr(thread, name, getattr(other, name))
    if base is not None:
        commits, prs = base.commits, base.prs
    elif thread.edited:  # what only one of them has may have been removed from the other
        commits, prs = thread.commits + other.commits, thread.prs + other.prs
    else:
        commits, prs = thread.commits, thread.prs
    later_commits, later_prs = without_removed(other, thread)
    thread.commits = _both_changes(thread.commits, other.commits + later_commits, commits)
    thread.prs = _both_changes(thread.prs, other.prs + later_prs, prs)
    thread.edited = True


def _label_rank(thread: Session, base: Session | None, name: str) -> tuple[bool, int, bytes]:
    """A sort key for rival labels. The lowest wins: one changed since `base`, then the shorter, as edits remove."""
    value = getattr(thread, name)
    encoded = msgspec.json.encode(value)
    return base is not None and value == getattr(base, name), len(encoded), encoded


def _both_changes(one: list[Link], other: list[Link], base: list[Link]) -> list[Link]:
    """A list with what either copy has added to `base`, and without what either has taken out."""
    kept = [item for item in one if item in other or item not in base]
    return kept + [item for item in other if item not in base and item not in kept]


def _differs(one: Event, other: Event) -> bool:
    if (one.fields, one.edits, len(one.images or ())) != (other.fields, other.edits, len(other.images or ())):
        return True
    return one.text != other.text and not is_cut_from(one, other) and not is_cut_from(other, one)


def _more_redacted(copy: Session, other: Session) -> Iterator[tuple[Event, Event]]:
    """Each event that has more redaction markers than its twin in the other copy, with that twin."""
    twins = _by_key(other)
    for event in copy.events:
        twin = twins.get(event.key)
        if twin is not None and _differs(event, twin) and _body(event).count(REDACTED) > _body(twin).count(REDACTED):
            yield event, twin


def _header_differs(copy: Session, original: Session) -> bool:
    if (copy.title, copy.cwd, copy.setup) != (original.title, original.cwd, original.setup):
        return True
    is_recorded = original.branch and not (copy.branch_inferred or original.branch_inferred)
    if is_recorded and copy.branch != original.branch:
        return True
    # A later copy has more commits, and an earlier one fewer, without anyone's hand.
    kept_by_copy, kept_by_original = without_removed(copy, original), without_removed(original, copy)
    return kept_by_copy != (original.commits, original.prs) or kept_by_original != (copy.commits, copy.prs)


def _by_key(thread: Session | None) -> dict[str, Event]:
    return {event.key: event for event in thread.events} if thread else {}


def _body(event: Event) -> str:
    return blocks.write(event).decode()


def _labels(thread: Session) -> str:
    return str([getattr(thread, name) for name in LABELS])
