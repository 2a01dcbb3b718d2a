"""`cca pr`: print or post a pull request's comment."""

import argparse
import json
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from cca_site import workspace as workspaces
from cca_site.cli import shared
from cca_site.review import Change, Changes
from cca_site.support.errors import CcaError, UsageError
from cca_site.support.files import write_atomic
from cca_site.team import remotes
from cca_site.team.branch_changes import Branch, of_branch
from cca_site.team.comments import published
from cca_site.team.comments.pr import Commenter, Composer, Subject
from cca_site.team.comments.pull_requests import Pull
from cca_site.team.github import NO_TOKEN, ApiError, GitHub
from cca_site.team.shared import team_of
from cca_site.workspace import Workspace

NO_SITE_URL = "mkdocs.yml has no site_url to build links from; set it, or pass --site-url"
OTHER_READERS = "Not all who can read the pull request are known to be able to read the archive"
MOST_JOBS = 256  # in a workflow's matrix


def configure(parser: argparse.ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument(
        "number", nargs="?", type=_number, metavar="NUMBER", help="a pull request (default: that of the current branch)"
    )
    which.add_argument("--branch", metavar="NAME", help="take this branch in place of the current one")
    which.add_argument("--all", action="store_true", help="with --comment: update every comment that is out of date")
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--comment", action="store_true", help="post the comment on the pull request, or update it")
    how.add_argument(
        "--details", action="store_true", help="print the details even where the comment may hold only links"
    )
    how.add_argument(
        "--outdated",
        action="store_true",
        help="for the workflow: print the numbers that --all would comment on, as JSON",
    )
    how.add_argument(
        "--attachment",
        type=Path,
        metavar="FILE",
        help="for the workflow: write the review as HTML, if the repository's readers may see it",
    )
    parser.add_argument(
        "--attachment-url",
        metavar="URL",
        help="for the workflow, with NUMBER --comment: where the attachment was uploaded",
    )
    parser.add_argument(
        "--site-url", metavar="URL", help="the site's address, for links (default: site_url in mkdocs.yml)"
    )
    parser.add_argument(
        "--at",
        type=_commit,
        metavar="COMMIT",
        help="for the workflow: read the archive at this commit, which is the one deployed",
    )


def run(args: argparse.Namespace) -> int:
    workspace = workspaces.find()
    project, team = workspace.require_project(), workspace.settings.team
    _check_usage(args)
    if not (args.all or args.number or args.outdated):
        args.branch = args.branch or project.branch
        if args.branch is None:
            raise CcaError("no branch is checked out; give a pull request's number, or --branch")
    has_site = team is None or team.site != "none"
    site_url = args.site_url or (workspace.site_url if has_site else None)
    github = GitHub.of(project.root) if args.number or args.comment or args.outdated else None
    if args.comment or args.outdated:
        team_of(workspace)
        if github is None or not github.token:
            raise CcaError(NO_TOKEN if github else "`origin` is not on GitHub; set GITHUB_REPOSITORY to OWNER/NAME")
    if has_site and not site_url:
        if args.comment:
            raise CcaError(NO_SITE_URL)
        shared.say(f"cca: {NO_SITE_URL}")
    repository = github.repository if github else None
    details = args.details or team is None or remotes.is_open_to_readers_of(repository, project.root, team)

    with published.read(workspace, args.at) as sessions:
        composer, changes = Composer(workspace, sessions, site_url, details=details), Changes(project.root)
        if github and args.outdated:
            pulls = Commenter(github, changes, composer, attaching=details and not has_site).outdated()
            print(json.dumps([pull.number for pull in islice(pulls, MOST_JOBS)]))
        elif github and args.comment:
            return _comment(args, github, Commenter(github, changes, composer))
        elif args.attachment:
            _attach(args.attachment, workspace, composer, _subject(args, github, changes, composer))
        else:
            _print(workspace, composer, _subject(args, github, changes, composer))
    return 0


def _check_usage(args: argparse.Namespace) -> None:
    if args.all and not args.comment:
        raise UsageError("--all needs --comment")
    if args.outdated and (args.number or args.branch):
        raise UsageError("--outdated looks at every pull request")
    if args.attachment_url and not (args.number and args.comment):
        raise UsageError("--attachment-url needs a number and --comment")


def _subject(args: argparse.Namespace, github: GitHub | None, changes: Changes, composer: Composer) -> Subject:
    """The branch or pull request that was named. Without a token, git alone says what a number stands for."""
    if not args.number:
        return composer.subject(of_branch(changes, Branch(args.branch)))
    if github and github.token:
        commenter = Commenter(github, changes, composer)
        return commenter.subject(commenter.pulls.numbered(args.number))
    try:
        change = changes.numbered(args.number)
    except CcaError as error:
        shared.say(f"cca: only sessions that recorded #{args.number} are listed, since {NO_TOKEN}, and {error}")
        change = Change(number=args.number)
    change.repository = github.repository if github else None
    return composer.subject(change)


def _print(workspace: Workspace, composer: Composer, subject: Subject) -> None:
    print(composer.text(subject), end="", flush=True)
    if not subject.members and workspace.settings.team:
        shared.say("Only pushed sessions are listed; `cca push` shares yours.")
    elif not composer.details:
        shared.say(f"{OTHER_READERS}, so this holds links only; --details prints the rest.")


def _attach(file: Path, workspace: Workspace, composer: Composer, subject: Subject) -> None:
    from cca_site.site import pipeline  # only this form needs the templates
    from cca_site.site.single_files import review_file

    if not composer.details:
        shared.say(f"{OTHER_READERS}, so no file was written.")
    elif not subject.members:
        shared.say("No sessions are shared for this change, so no file was written.")
    else:
        site = pipeline.site_for(workspace.project_name or "", workspace.settings)
        write_atomic(file, review_file.html(composer.review(subject), site))


def _comment(args: argparse.Namespace, github: GitHub, commenter: Commenter) -> int:
    pulls: Iterable[Pull]
    if args.all:
        pulls = commenter.outdated()
    elif args.number:
        pulls = [commenter.pulls.numbered(args.number)]
    elif not (pulls := commenter.pulls.open(args.branch)):
        raise CcaError(f"{github.repository} has no open pull request from the branch {args.branch}")
    status, pull = 0, None
    for pull in pulls:
        try:
            print(f"#{pull.number}: {commenter.update(pull, args.attachment_url or None)}")
        except ApiError as error:  # such as a locked conversation; the others still get theirs
            shared.say(f"cca: #{pull.number}: {error}")
            status = 1
    if pull is None:
        print("Every comment is up to date.")
    return status


def _number(text: str) -> int:
    if not re.fullmatch(r"#?[1-9][0-9]{0,9}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a pull request's number")
    return int(text.removeprefix("#"))


def _commit(text: str) -> str:
    if not re.fullmatch("[0-9a-f]{40}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a commit's full hash")
    return text
