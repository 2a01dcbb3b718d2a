"""`cca push`: share the current branch's sessions with the team."""

import argparse
import os
import sys
from collections.abc import Iterator

from cca_site import workspace as workspaces
from cca_site.cli import shared
from cca_site.cli.export import confirm, export_or_ask
from cca_site.export import patterns
from cca_site.export.report import RESTORED
from cca_site.export.run import other_workspaces, refresh
from cca_site.model import Summary
from cca_site.support.errors import CcaError, UsageError
from cca_site.support.text import plural, printable
from cca_site.team.branch_changes import Branch, Tie
from cca_site.team.pushing import after_push
from cca_site.team.pushing.draft import Pushed
from cca_site.team.pushing.push import in_doubt, push
from cca_site.team.pushing.selection import Wanted
from cca_site.team.shared import team_of
from cca_site.workspace import Workspace

SHOWN = 20  # sessions, unless it is a dry run


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "ids",
        nargs="*",
        metavar="ID",
        help="share these sessions, and not the branch's; any unique start of an id will do",
    )
    parser.add_argument("--all", action="store_true", help="share all of your sessions of this project")
    parser.add_argument(
        "--branch", action="append", metavar="NAME", help="share another branch's sessions; may be repeated"
    )
    parser.add_argument(
        "--yes",
        action="store_true",
        help="also share text that was restored or filled in, and sessions older than this clone",
    )
    parser.add_argument(
        "--for-everyone",
        action="append",
        default=[],
        metavar="ID",
        help="share your removal or edit of someone else's session",
    )
    parser.add_argument("--dry-run", action="store_true", help="list what would be shared, and send nothing")
    parser.add_argument(
        "--pre-push", action="store_true", help="for the hook: read the branches from stdin, as git gives them"
    )
    parser.add_argument(
        "--after",
        type=int,
        metavar="PID",
        help="for the hook: wait for this git process, then share the sessions of what it pushed",
    )
    shared.add_source_options(parser, all_projects=False)


def run(args: argparse.Namespace) -> int:
    workspace = workspaces.find()
    team_of(workspace)
    if args.after is None and (messages := after_push.last_messages(workspace)):
        shared.say(f"After an earlier `git push`:\n{messages}")
    wanted = _pushed_branches(args, workspace) if args.pre_push else _wanted(args, workspace)
    if wanted is None:
        return 0
    # Each worktree has an archive of its own. What was taken out of another's must not be pushed from this one.
    failures = [failure for other in other_workspaces(workspace) for failure in refresh(other).failures]
    options = shared.source_options(args)
    options.patterns = patterns.on_default_branch(workspace)
    report = export_or_ask(workspace, options)
    for failure in failures + report.failures:
        shared.say(f"cca: {failure}")
    if report.restored:
        shared.say(f"Restored {plural(report.restored, 'session')} {RESTORED}")
    if args.pre_push and args.after is None:  # the hook, whose words the person sees; it shares nothing itself
        _name_doubts(in_doubt(workspace, wanted))
        return 0
    result = _push(workspace, wanted, args.dry_run)
    if not (args.dry_run or wanted.unasked):
        wanted.approved = {summary.identity for summary, tie in result.in_doubt if confirm(_question(summary, tie))}
        if wanted.approved:
            result = _push(workspace, wanted, args.dry_run)
    if result.unconfirmed and not args.dry_run and confirm("Share what was held back?"):
        wanted.confirmed = True
        result = _push(workspace, wanted, args.dry_run)
    if not wanted.unasked:
        _name_doubts(result.in_doubt)
    return 1 if result.held_back or failures or report.failures else 0


def _question(summary: Summary, tie: Tie) -> str:
    return f"{summary.id}  {_title(summary)}\n  {tie.why}, but {tie.doubt}. Share the whole session?"


def _name_doubts(doubts: list[tuple[Summary, Tie]]) -> None:
    for summary, tie in doubts:
        shared.say(
            f"Not shared: {_title(summary)} ({tie.why}, but {tie.doubt}). `cca push {summary.id}` shares it whole."
        )


def _title(summary: Summary) -> str:
    return " ".join((summary.title or "untitled").split())


def _push(workspace: Workspace, wanted: Wanted, dry_run: bool) -> Pushed:
    result = push(workspace, wanted, dry_run=dry_run)
    print(printable("\n".join(_describe(result, wanted, dry_run))), flush=True)
    for message in [*result.notes, *(f"cca: held back {reason}" for reason in result.held_back)]:
        shared.say(message)
    return result


def _wanted(args: argparse.Namespace, workspace: Workspace) -> Wanted:
    if args.all and (args.ids or args.branch):
        raise UsageError("--all leaves no room for ids or --branch")
    branches = [Branch(name) for name in args.branch or []]
    if not (args.all or args.ids or args.branch or args.for_everyone):
        if (current := workspace.require_project().branch) is None:
            raise CcaError("no branch is checked out; name one with --branch, or sessions by their ids")
        branches = [Branch(current)]
    return Wanted(
        branches=branches, ids=args.ids, everything=args.all, confirmed=args.yes, for_everyone=args.for_everyone
    )


def _pushed_branches(args: argparse.Namespace, workspace: Workspace) -> Wanted | None:
    """The branches that a `git push` concerns; None if there is nothing to share.

    In the hook, these are the branches being pushed, and a process is started to share them afterwards. In that process
    (`--after`), they are the ones that arrived.
    """
    # An earlier command in the hook may have used up its input; then nothing is known to be pushed.
    updates = after_push.parse(os.fsdecode(sys.stdin.buffer.read()), workspace.require_project().branch)
    if updates and args.after is not None:
        after_push.wait_for(args.after)
        branches = [update.branch for update in after_push.arrived(workspace, updates)]
        return Wanted(branches=branches, unasked=True) if branches else None
    already_there = after_push.arrived(workspace, updates) if updates else []  # so this push goes elsewhere
    if pending := [update for update in updates if update not in already_there]:
        after_push.start(workspace, pending)
        return Wanted(branches=[update.branch for update in pending], unasked=True)
    return None


def _describe(result: Pushed, wanted: Wanted, dry_run: bool) -> Iterator[str]:
    rows = [
        f"{verb:<7}{summary.id}  {_title(summary)}  ({result.why[summary.identity]})"
        for verb, summaries in (("new", result.new), ("update", result.updated))
        for summary in summaries
    ] + [f"remove {id}" for _, id in result.removed]
    yield from rows if dry_run or len(rows) <= SHOWN else [*rows[:SHOWN], f"and {len(rows) - SHOWN:,} more"]
    if result.changed:
        counts = f"{len(result.new):,} new, {len(result.updated):,} updated, {len(result.removed):,} removed"
        yield f"{'Would push' if dry_run else 'Pushed'} to {result.place}: {counts}"
    elif result.unchanged or result.held_back or result.in_doubt or not wanted.branches:
        yield f"Nothing to push: {plural(result.unchanged, 'session')} already shared."
    else:
        names = " or ".join(branch.name for branch in wanted.branches)
        yield f"Nothing to push: none of your sessions recorded {names}, or wrote its lines. `cca list` shows them."
    if result.removed and not dry_run:
        yield "Git's history of that branch still holds what was removed."
