"""Shortens text in a copy that is about to be pushed. The local archive keeps it whole."""

from cca_site.archive.codec import writer
from cca_site.export.prepare import shorten
from cca_site.model import Event, Session
from cca_site.model.markers import REDACTED

_SPARE = 0.98  # of the host's limit, since each cut also adds a line and a figure


def keep_cut(mine: Session, theirs: Session) -> int:
    """Cut what is whole in a local thread and cut in its shared one. Returns how many texts that was.

    Whoever shared the session may have read it first, and what they read lacked these texts' middles.
    """
    cut, count = {event.key: event for event in theirs.events if event.chars is not None}, 0
    for event in mine.events:
        if event.key in cut and event.chars is None and event.text:
            whole, shared = event.text, cut[event.key]
            _shorten(event)
            if not event.edited and event.text.count(REDACTED) <= shared.text.count(REDACTED):
                event.text, event.chars = shared.text, shared.chars
            if event.text != whole:
                count += 1
    return count


def cut_to_fit(session: Session, limit: int) -> int:
    """Cut the longest texts, results first, of each thread whose file is past `limit` bytes. Returns how many."""
    count = 0
    for thread in session.threads:
        size = len(writer.render(thread))
        if size <= limit:
            continue
        for event in sorted(thread.events, key=lambda event: (event.kind != "result", -len(event.text))):
            if size > limit * _SPARE and event.chars is None:
                before = len(event.text.encode())
                _shorten(event)
                size -= before - len(event.text.encode())
                count += event.chars is not None
    return count


def _shorten(event: Event) -> None:
    text = shorten(event)
    if text != event.text:
        event.text, event.chars = text, len(event.text)
