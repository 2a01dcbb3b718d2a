"""Shares sessions: one commit on top of the archive branch, made again if someone else's lands first."""

import random
import re
import time

from cca_site.archive.store import session_of
from cca_site.model import Summary
from cca_site.support.errors import CcaError
from cca_site.support.git import GitError
from cca_site.support.text import plural
from cca_site.team import remotes, scaffold, shared
from cca_site.team.branch_changes import Tie
from cca_site.team.memory import Memory
from cca_site.team.mirror import Mirror
from cca_site.team.pushing.draft import Draft, Pushed
from cca_site.team.pushing.selection import Selection, Wanted
from cca_site.workspace import Workspace

ATTEMPTS = 40  # each round lets at least one of a team through
NAMED = 3  # ids in one message
LARGE_BRANCH = 200 << 20  # bytes; from here on, a separate repository is advised
_RACE = re.compile(
    r"fetch first|non-fast-forward|cannot lock ref|failed to (update ref|lock)|incorrect old value|already exists"
)
_NO_WORKFLOW_SCOPE = re.compile(r"refusing to allow .* workflow")
_NAMESAKE = (
    "Someone with another e-mail address in git also shares sessions as {}. Neither of you can change or remove the "
    "other's, but the site shows you as one person. If you are two, put `user: !ENV CCA_USER` in the settings, and "
    "set CCA_USER to a name of your own."
)
_UNSHARED = (
    "your removal from {0}, since that session was shared under another name or e-mail address. "
    "`cca push --for-everyone {0}` shares it"
)
_HELD = (
    "{}: restored after a wipe that may have undone an edit, or older than this clone and so perhaps another "
    "repository's. Look it over; `cca push {}` shares it, as does `--yes`"
)
_STILL_CUT = (
    "Results of {} were shared while cut, and are now whole here. `cca push {}` shares them whole, as does `--yes`."
)
_SHORTENED = "The longest texts of {} were cut to fit the host's limit of {} MB a file. Your archive has them whole."
_ASIDE = "{0} is missing from your archive, but is still shared. `cca forget {0}` and a push remove it for good."
_FIRST_WAIT, _LONGEST_WAIT = 0.05, 1  # seconds; the longest random wait between attempts doubles each time


def push(workspace: Workspace, wanted: Wanted, *, dry_run: bool = False) -> Pushed:
    """Share the wanted sessions, and this person's removals from those that were shared before."""
    team = shared.team_of(workspace)
    with shared.connect(workspace) as mirror:
        memory = Memory.of(workspace)
        if wanted.unasked and not memory.has_agreed(workspace):
            raise CcaError(
                f"mkdocs.yml has changed where sessions go, or who may read them: {mirror.branch} of {mirror.remote}. "
                "Nothing was shared. If that is right, run `cca push` once yourself"
            )
        memory.agree(workspace)
        selection = Selection(workspace, memory, wanted)
        draft = _land(workspace, mirror, selection, memory, dry_run)
        _explain(draft, wanted)
        if not dry_run:
            draft.remember()
    result, snapshot = draft.result, draft.snapshot
    result.why = {identity: selection.why(identity) for identity in result.sent}
    result.in_doubt = selection.in_doubt(snapshot)
    if unplaced := selection.unplaced(snapshot):
        result.notes.append(
            f"Left out {plural(unplaced, 'session')} with no recorded branch; `cca push ID` shares one."
        )
    if team.remote == "origin" and sum(blob.size for blob in snapshot.files.values()) > LARGE_BRANCH:
        result.notes.append(
            "The archive branch slows every clone of the code. `cca init --remote URL` moves away from it."
        )
    return result


def in_doubt(workspace: Workspace, wanted: Wanted) -> list[tuple[Summary, Tie]]:
    """The sessions that a push would leave behind for want of a yes, as far as can be told without the remote."""
    memory = Memory.of(workspace)
    doubts = Selection(workspace, memory, wanted).in_doubt(shared.Snapshot())
    return [(summary, tie) for summary, tie in doubts if summary.identity not in memory.pushed]


def _explain(draft: Draft, wanted: Wanted) -> None:
    """Say what stayed behind. A removal that stays private is a failure, but a teammate's session fails only once."""
    result, snapshot, selection, memory = draft.result, draft.snapshot, draft.selection, draft.memory
    user = selection.workspace.user
    if namesakes := selection.namesakes(snapshot) - memory.told:
        result.notes.append(_NAMESAKE.format(user))
        memory.told |= namesakes
    for identity in result.unshared:
        local = selection.local(identity)
        removal = f"{identity[1]} {local.stamp if local else ''}"
        if removal not in memory.told or snapshot.holders[session_of(identity)][0].summary.user == user:
            result.held_back.append(_UNSHARED.format(identity[1]))
        if not wanted.unasked:
            memory.told.add(removal)
    if result.unconfirmed:
        result.held_back.append(_HELD.format(*_naming(result.unconfirmed)))
    if result.still_cut:
        result.notes.append(_STILL_CUT.format(*_naming(result.still_cut)))
    result.notes += (_SHORTENED.format(id, draft.team.max_file_mb) for id in result.shortened)
    result.notes += map(_ASIDE.format, selection.aside_but_shared(snapshot))


def _naming(ids: list[str]) -> tuple[str, str]:
    """How many sessions there are, and what to give `cca push` for them."""
    return plural(len(ids), "session"), " ".join(ids) if len(ids) <= NAMED else "ID"


def _land(workspace: Workspace, mirror: Mirror, selection: Selection, memory: Memory, dry_run: bool) -> Draft:
    """Draft a commit and push it, and try again while other people's pushes get in first."""
    team = shared.team_of(workspace)
    scanned: set[str] = set()
    checked, with_workflow = False, True
    for attempt in range(ATTEMPTS):
        draft = Draft(mirror, shared.look(mirror, team, mirror.fetch()), selection, memory, scanned)
        result, parent = draft.result, draft.snapshot.commit
        with mirror.reading() as reader:
            changes = draft.changes(reader, with_workflow)
            mirror.draft(parent, (change for change in changes if not dry_run))
        if result.sent and not checked:
            remotes.check_private(mirror.remote, team)
            checked = True
        if not with_workflow:
            result.notes.append(scaffold.NO_SCOPE)
        if dry_run or not (result.changed or (parent and draft.adds_scaffold)):
            return draft
        try:
            draft.commit = mirror.publish(parent, scaffold.message(len(result.sent), len(result.removed)))
        except GitError as error:
            if with_workflow and _NO_WORKFLOW_SCOPE.search(str(error)):
                with_workflow = False
            elif _RACE.search(str(error)) and attempt < ATTEMPTS - 1:
                time.sleep(random.uniform(0, min(_FIRST_WAIT * 2**attempt, _LONGEST_WAIT)))
            else:
                raise CcaError(_rejection(mirror, error)) from error
        else:
            return draft
    raise CcaError(f"{mirror.remote} kept changing; nothing is lost, so run `cca push` again")


def _rejection(mirror: Mirror, error: GitError) -> str:
    advice = "Run `cca push` again once that is put right."
    if re.search(r"GH001|file size limit|too large", str(error)):
        advice = "Set `max_file_mb` under `team:` to the host's limit, and larger files will be shortened."
    elif re.search(r"GH0(06|13)|protected branch|hook declined|rule violation", str(error)):
        advice = (
            f"If a branch rule is the cause, exempt {mirror.branch} from it, or choose a name that it allows "
            "(`cca init --branch NAME`), or a separate repository (`cca init --remote URL`)."
        )
    return f"{mirror.remote} did not take the push. Your sessions are still in the local archive.\n{error}\n{advice}"
