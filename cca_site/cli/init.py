"""`cca init`: set up a team's shared archive and its site, or install hooks."""

import argparse
import re
import sys
import textwrap

from cca_site import workspace as workspaces
from cca_site.support.errors import CcaError, UsageError
from cca_site.support.project import Project
from cca_site.support.text import printable, short_path
from cca_site.team.github import GitHub
from cca_site.team.setting_up import hooks, setup, workflows
from cca_site.workspace import Workspace

_TEAM = ("site", "remote", "branch", "public_remote")
_SITES = {
    "encrypted": "encrypted, for whoever has the passphrase",
    "public": "public, for anyone on the internet",
    "none": "none. Pull requests get a comment, and their review as a file attached to the workflow's run",
}
_WHO = """\
A GitHub Pages site is public even when its repository is private. Who may read the sessions?
  encrypted  whoever has the team's passphrase. Fits a private repository on a paid plan
  public     anyone on the internet. Fits open source that is made in the open
  none       no site: each pull request gets its review as a file, for the repository's readers.
             Fits a private repository on the free plan, which has no Pages
"""


def configure(parser: argparse.ArgumentParser) -> None:
    team = parser.add_argument_group("a team")
    team.add_argument(
        "--site",
        choices=list(_SITES),
        type=str.lower,
        help="who may read the site; none makes no site, and needs no Pages (default: encrypted)",
    )
    team.add_argument("--remote", metavar="URL", help="keep the archive in a separate repository")
    team.add_argument("--branch", metavar="NAME", help="the archive's branch (default: cca-sessions)")
    team.add_argument("--public-remote", action="store_true", help="push even if anyone can read the archive")
    team.add_argument("--site-url", metavar="URL", help="the site's address (default: from the repository's name)")
    team.add_argument(
        "--install-from", metavar="URL", help="where the workflow gets cca (default: where this copy came from)"
    )
    team.add_argument("--publish-docs", action="store_true", help="deploy your own MkDocs pages too, unencrypted")
    team.add_argument("-y", "--yes", action="store_true", help="ask nothing, and take the defaults")
    team.add_argument("--check-pages", action="store_true", help="only ask GitHub whether a deployment is safe")
    own = parser.add_argument_group("hooks, for you alone")
    own.add_argument("--hook", action="store_true", help="have Claude Code export when a session ends; needs no team")
    own.add_argument("--pre-push", action="store_true", help="have `git push` run `cca push`")
    own.add_argument("--remove", action="store_true", help="remove the hook that --hook or --pre-push names")


def run(args: argparse.Namespace) -> int:
    workspace = workspaces.find()
    project = workspace.require_project()
    if args.remove and not (args.hook or args.pre_push):
        raise UsageError("--remove needs --hook or --pre-push")
    if args.site_url and not re.fullmatch(r"https?://\S+", args.site_url):
        raise UsageError("--site-url must start with https://")
    if args.check_pages:
        return _check_pages(project)
    for_team = any(getattr(args, name) for name in (*_TEAM, "site_url", "install_from", "publish_docs"))
    for_team |= args.pre_push and not args.remove and workspace.settings.team is None  # it has nowhere to push yet
    if for_team or not (args.hook or args.pre_push):
        if sys.stdin.isatty() and not args.yes:
            _ask(args, workspace, project)
        _set_up(args, workspace, project)
        workspace = workspaces.find()
    if args.pre_push:
        print(hooks.pre_push(workspace, project, remove=args.remove))
    if args.hook:
        print(hooks.session_end(workspace, project, remove=args.remove))
    return 0


def _check_pages(project: Project) -> int:
    github = GitHub.of(project.root)
    if github is None:
        raise CcaError("the remote `origin` is not a repository on GitHub")
    workflows.check_pages(project.root, github)
    print("Pages is deployed by a workflow, and by no other than cca's.")
    return 0


def _ask(args: argparse.Namespace, workspace: Workspace, project: Project) -> None:
    team = workspace.settings.team
    if args.site is None:
        print(_WHO, end="")
        args.site = _choose("Site", list(_SITES), team.site if team else "encrypted")
    if team is None and args.remote is None:
        print("The archive is plain text. It goes to a branch of this repository, unless you name a separate one.")
        args.remote = _answer("Its URL [none]: ") or None
    is_decided = args.publish_docs or workflows.deploys_site(project.root) or workflows.other_site(project.root)
    if args.site != "none" and not is_decided and setup.has_docs(workspace):
        args.publish_docs = _choose("Publish your own MkDocs pages too, for anyone?", ["yes", "no"], "no") == "yes"
    if team is None and not args.pre_push:
        args.pre_push = _choose("Share a branch's sessions whenever you push it?", ["yes", "no"], "no") == "yes"


def _choose(question: str, options: list[str], default: str) -> str:
    while True:
        answer = _answer(f"{question} ({'/'.join(options)}) [{default}]: ").lower() or default
        if matches := [option for option in options if option.startswith(answer)]:
            return matches[0]


def _answer(prompt: str) -> str:
    try:
        return input(prompt).strip()
    except EOFError as error:
        raise CcaError("no answer, so nothing was changed; --yes takes the defaults") from error


def _set_up(args: argparse.Namespace, workspace: Workspace, project: Project) -> None:
    team = {name: getattr(args, name) for name in _TEAM if getattr(args, name)}
    choices = setup.Choices(team=team, site_url=args.site_url, source=args.install_from, publish_docs=args.publish_docs)
    outcome = setup.set_up(workspace, project, choices)
    chosen = outcome.team
    lines = [f"Wrote {short_path(file)}" for file in outcome.written]
    lines += [
        f"Archive: the branch {chosen.branch} of {chosen.remote}, in plain text for whoever can read that repository.",
        f"Site:    {_SITES[chosen.site]}.",
        "",
        "Next:",
    ]
    lines += [f"{number}. {textwrap.indent(step, '   ').lstrip()}" for number, step in enumerate(outcome.steps, 1)]
    print(printable("\n".join(lines)))
