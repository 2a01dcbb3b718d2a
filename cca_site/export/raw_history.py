"""What only an agent's history has: the record behind an event, and the images that the archive leaves out."""

import binascii
import re

from msgspec.structs import replace

from cca_site import workspace as workspaces
from cca_site.archive.store import Archive, Stored, subagent_names
from cca_site.export import patterns
from cca_site.export.options import Options
from cca_site.export.projects import finder
from cca_site.export.report import Report
from cca_site.export.storage.ledger import LedgerFile, digests
from cca_site.export.storage.state import StateFile
from cca_site.model import Event, Image, Session
from cca_site.redact import records
from cca_site.sources import registry
from cca_site.sources.base import Candidate
from cca_site.workspace.settings import Settings

# By their first bytes, whatever type the history claims. SVG can hold scripts, and is not among them.
_RASTERS = {
    "image/png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8[79]a"),
    "image/webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
}
_EDITED = "This session was edited by hand, and its history may hold what was taken out."
_NO_IMAGE = "The history holds no PNG, JPEG, GIF or WebP data for this image."
_ELSEWHERE = "This machine has no history of this session."


class UnavailableError(Exception):
    """The history lacks what was asked for, or it must not be shown. The message says which."""


class MidwayError(UnavailableError):
    """It may be unavailable only because an export is half done."""


class RawHistory:
    """Looks one archived session up in this machine's history."""

    def __init__(
        self, session: Session, stored: Stored, archive: Archive, settings: Settings, options: Options | None
    ) -> None:
        self._session, self._stored = session, stored
        self._archive, self._settings, self._options = archive, settings, options

    def record(self, agent: str | None, event: Event) -> dict[str, object]:
        """The agent's own record of an event, redacted.

        One record often holds several events' text, so an edit anywhere in the session withholds them all.
        """
        session = self._session
        workspace = replace(workspaces.find(self._archive.root), settings=self._settings)
        state = StateFile(workspace, self._archive.root).load()
        removed = subagent_names(session.identity, self._archive.forgotten() | state.forgotten | state.aside)
        if removed or any(thread.edited for thread in session.threads):
            raise UnavailableError(_EDITED)
        candidate, whole, fresh = self._find(agent, event)
        record = registry.load(session.source).record(candidate, agent, fresh)
        if record is None:
            raise UnavailableError(f"{registry.label(session.source)} keeps no single record of this event.")
        redactor = patterns.redactor(workspace, state)
        return {"line": fresh.line, "record": records.clean(record, redactor, whole)}

    def image(self, agent: str | None, event: Event, number: int) -> tuple[bytes, str]:
        """The bytes and the media type of one of an event's images."""
        image = _nth(event, number)
        if image.data is None:
            if event.edited:
                raise UnavailableError(_EDITED)
            image = _nth(self._find(agent, event)[2], number)
        try:
            data = binascii.a2b_base64(image.data or "")
        except ValueError as error:
            raise UnavailableError(_NO_IMAGE) from error
        for name, start in _RASTERS.items():
            if start.match(data):
                return data, name
        raise UnavailableError(_NO_IMAGE)

    def _find(self, agent: str | None, event: Event) -> tuple[Candidate, Session, Event]:
        """The event as the history has it now."""
        for candidate in sorted(self._candidates(), key=lambda candidate: -candidate.size):
            whole = registry.load(self._session.source).read(candidate)
            if whole is None:
                continue
            threads = [thread for thread in whole.subagents if thread.id == agent] if agent else [whole]
            for fresh in (fresh for thread in threads for fresh in thread.events):
                if (fresh.key, fresh.kind) == (event.key, event.kind):
                    return candidate, whole, fresh
        raise UnavailableError("The history no longer holds this event.")

    def _candidates(self) -> list[Candidate]:
        source, options = self._session.source, self._options
        ledger = LedgerFile.of(self._archive.root).ledger
        entry = ledger.entries.get((source, self._session.id))
        if options is None or entry is None or not entry.origin:
            raise MidwayError(_ELSEWHERE)
        # An edit is marked only by the next export. Until then it shows in files that are not as we wrote them.
        if digests({path: self._archive.read(path) for path in self._stored.files}) != entry.digests:
            raise MidwayError("This session's file has changed since it was exported, perhaps by hand.")
        wanted = Options(roots=options.roots, only=[source])
        found = finder.find(wanted, None, Report(self._archive.root)).get((source, self._session.id))
        if not found:
            raise UnavailableError(_ELSEWHERE)
        return found


def _nth(event: Event, number: int) -> Image:
    if number >= len(event.images or ()):
        raise UnavailableError("This event has no such image.")
    return (event.images or [])[number]
