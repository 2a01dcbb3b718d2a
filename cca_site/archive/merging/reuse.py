"""Lets a stored thread share with its freshly read copy all that the two have alike, to save memory and time."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy

from msgspec.structs import replace

from cca_site.model import Event, Session, Usage


class Twins:
    """The events and requests of a fresh thread. A stored one that equals its twin is replaced by a copy of that.

    A copy shares the twin's texts and numbers, and a merge can change it without changing the twin.
    """

    def __init__(self, fresh: Session | None) -> None:
        self._events = {event.key: event for event in fresh.events} if fresh else {}
        self._requests = {request.key: request for request in fresh.requests} if fresh else {}

    def event(self, event: Event) -> Event:
        """An event that equals this one, and holds no second copy of what its twin has."""
        return self._equal_copy(event) or event

    def request(self, request: Usage) -> Usage:
        """The same for a request."""
        twin = self._requests.get(request.key, request)
        return replace(twin) if twin == request else request

    @contextmanager
    def blanked(self, stored: Session) -> Iterator[None]:
        """For a while, put a blank event of the same kind in place of each that equals its twin."""
        events = stored.events
        blanks = {kind: Event(kind) for kind in {event.kind for event in events}}
        stored.events = [blanks[event.kind] if self._equal_copy(event) else event for event in events]
        try:
            yield
        finally:
            stored.events = events

    def _equal_copy(self, event: Event) -> Event | None:
        twin = self._events.get(event.key)
        if twin is None or event.images:  # an export may yet drop the data of a fresh image
            return None
        twin = replace(twin, api=event.api)  # the stored thread may have requests that the history has lost
        if twin.edits:
            twin.edits = list(map(copy, twin.edits))  # redaction changes an edit in place
        return twin if twin == event else None
