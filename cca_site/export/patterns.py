"""The redaction patterns in force. One that was applied stays so, whichever branch's mkdocs.yml is checked out."""

import logging
from collections.abc import Iterable
from itertools import count

from msgspec.structs import replace

from cca_site.archive.codec.schema import DATA_START
from cca_site.archive.store import Archive, Stored
from cca_site.export.storage.ledger import digest
from cca_site.export.storage.state import State, StateFile
from cca_site.redact import Redactor
from cca_site.support.errors import CcaError
from cca_site.workspace import Workspace, settings
from cca_site.workspace.settings import Redaction

Pattern = tuple[str, str]  # a marker's name, and a regular expression
DEFAULT_BRANCHES = (
    *(f"refs/remotes/origin/{name}" for name in ("HEAD", "main", "master")),
    *(f"refs/heads/{name}" for name in ("main", "master")),
)
# A pattern is broad if it matches such a share of the text and that many characters. A few ids fill a tiny archive.
BROAD = ((0.25, 0), (0.05, 300), (0.01, 5000))
_SAMPLE_FILES, _SAMPLE_BYTES = 64, 128 << 10

log = logging.getLogger(__name__)


class BroadPatternError(CcaError):
    """A new pattern would remove much of the stored text."""

    def __init__(self, finding: str) -> None:
        super().__init__(
            f"{finding}. Nothing was changed. Correct it in mkdocs.yml, or apply it with `cca export --yes`"
        )
        self.finding = finding


def redactor(workspace: Workspace, state: State | None = None, more: Iterable[Pattern] = ()) -> Redactor:
    """A redactor with the settings' patterns, and with every pattern that was applied before."""
    state = state or StateFile(workspace, workspace.archive).load()
    chosen = workspace.settings.redact
    patterns = _by_name([*state.patterns, *chosen.patterns.items(), *more])
    withdrawn = _no_longer_allowed(workspace) if chosen.allow else set()
    allow = [value for value in chosen.allow if value not in withdrawn]
    return Redactor.for_user(replace(chosen, patterns=patterns, allow=allow))


def extended(base: Redactor, more: list[Pattern]) -> Redactor:
    """A redactor that has these patterns too."""
    if not more:
        return base
    return Redactor(replace(base.settings, patterns=_by_name([*base.settings.patterns.items(), *more])), base.home)


def _by_name(patterns: list[Pattern]) -> dict[str, str]:
    """Each pattern once. Where two have one name, the later gets a number."""
    named: dict[str, str] = {}
    for name, expression in dict.fromkeys(patterns):
        names = (name if number == 1 else f"{name}-{number}" for number in count(1))
        named[next(free for free in names if free not in named)] = expression
    return named


def pulled_recipe(redactor: Redactor) -> str:
    """What the ledger notes of a session from another machine, so that a new pattern has it redacted again."""
    chosen = redactor.settings.patterns
    return digest(ascii(sorted(chosen.values())).encode()).hex() if chosen else ""


def on_default_branch(workspace: Workspace) -> list[Pattern]:
    """The patterns that the team has committed, which an older branch lacks."""
    return [pattern for tip in _default_tips(workspace) for pattern in _committed(workspace, tip).patterns.items()]


def _no_longer_allowed(workspace: Workspace) -> set[str]:
    """The values that the default branch has taken out of `allow` since this branch left it."""
    withdrawn: set[str] = set()
    for tip in _default_tips(workspace):
        if (fork := _git(workspace, "merge-base", "HEAD", tip)) not in ("", tip):
            withdrawn |= set(_committed(workspace, fork).allow).difference(_committed(workspace, tip).allow)
    return withdrawn


def _default_tips(workspace: Workspace) -> list[str]:
    return list(dict.fromkeys(_git(workspace, "for-each-ref", "--format=%(objectname)", *DEFAULT_BRANCHES).split()))


def _committed(workspace: Workspace, commit: str) -> Redaction:
    config = workspace.config.name if workspace.config else "mkdocs.yml"
    try:
        return settings.redaction_in(_git(workspace, "cat-file", "blob", f"{commit}:./{config}"))
    except CcaError as error:
        log.debug("the settings of %s are unreadable: %s", commit, error)
        return Redaction()


def _git(workspace: Workspace, *arguments: str) -> str:
    from cca_site.support import git  # an export with nothing to do starts no process

    return git.ask(workspace.root, *arguments) or ""


def check(pattern: Pattern, archive: Archive, listing: list[Stored]) -> None:
    """Raise CcaError if a new pattern is unusable, or BroadPatternError if it matches much of the listed sessions."""
    name, expression = pattern
    finder = Redactor(Redaction(patterns={name: expression}), None)
    finder.check()
    matched = total = 0
    for stored in listing[:: len(listing) // _SAMPLE_FILES + 1]:
        text = archive.read(stored.path, _SAMPLE_BYTES).partition(DATA_START)[0].decode(errors="replace")
        matched += sum(found.end - found.start for found in finder.find(text) if found.kind == name)
        total += len(text)
    if any(matched > max(share * total, characters) for share, characters in BROAD):
        raise BroadPatternError(
            f"the new pattern {name!r} would remove about {matched / total:.0%} of the archive's text, for good"
        )
