"""Replaces what the rules find, in a text or in every string of a session."""

import os
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cca_site.model import Session
from cca_site.model.markers import redaction_marker
from cca_site.support import catalog
from cca_site.workspace.settings import Redaction

if TYPE_CHECKING:
    from cca_site.redact.cleaner import Cleaner


class SecretSpan(NamedTuple):
    """A secret at `text[start:end]`."""

    kind: str
    start: int
    end: int


class Redactor:
    """Redacts texts and sessions. It holds only settings, so it pickles; patterns are compiled on first use."""

    def __init__(self, settings: Redaction, home: str | None) -> None:
        self.settings, self.home = settings, home

    @classmethod
    def for_user(cls, settings: Redaction) -> "Redactor":
        """A redactor that also shortens this user's home folder."""
        return cls(settings, os.path.expanduser("~"))

    @property
    def fingerprint(self) -> str:
        """A hash that changes whenever the same text could be redacted differently."""
        digest = sha256(repr((self.settings, self.home, redaction_marker("kind"))).encode())
        digest.update((catalog.folder() / "secrets.json").read_bytes())
        for file in sorted(Path(__file__).parent.glob("*.py")):
            digest.update(file.read_bytes())
        return digest.hexdigest()[:16]

    def check(self) -> None:
        """Raise CcaError if a pattern in the settings is unusable."""
        if self.settings.patterns:
            from cca_site.redact.rules import UserRule

            for kind, pattern in self.settings.patterns.items():
                UserRule(kind, pattern)

    def text(self, text: str) -> str:
        """The text without its secrets and the home folder."""
        return self.cleaner().text(text)

    def find(self, text: str, name: str | None = None) -> list[SecretSpan]:
        """The secrets in a text, in order. `name` is that of the field whose value it is."""
        data = text.encode(errors="replace")
        findings, done, characters = [], 0, 0
        for kind, pieces in self.cleaner().hits(data, name):
            start, end = pieces[0][0], pieces[-1][1]
            characters += len(data[done:start].decode())
            findings.append(SecretSpan(kind, characters, characters + len(data[start:end].decode())))
            done = start
        return findings

    def kinds(self, value: object, name: str | None = None) -> list[str]:
        """The kind of each secret in a JSON value, at any depth."""
        cleaner = self.cleaner()
        cleaner.value(value, name)
        return [kind for kind, count in cleaner.removed.items() for _ in range(count)]

    def session(self, session: Session) -> dict[str, int]:
        """Redact a session and its subagents in place. Returns how many secrets of each kind were removed."""
        return self.cleaner().session(session)

    def cleaner(self) -> "Cleaner":
        """Redacts several copies of one session. Give it the fresh copy first: what it finds there leaves the rest."""
        from cca_site.redact.cleaner import Cleaner  # an export with nothing to do never needs RE2

        return Cleaner(self.settings, self.home)
