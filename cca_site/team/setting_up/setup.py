"""Sets a team up: its settings, its workflows, and a list of what only a person can do on GitHub."""

import logging
import os
import secrets
import stat
import textwrap
from pathlib import Path

import msgspec
from msgspec import Struct

from cca_site import workspace as workspaces
from cca_site.export.storage import first_run
from cca_site.export.storage.transaction import Transaction
from cca_site.support import git, mkdocs_yaml
from cca_site.support.errors import CcaError
from cca_site.support.files import write_atomic
from cca_site.support.project import Project
from cca_site.support.text import short_path
from cca_site.team import remotes, scaffold
from cca_site.team.memory import Memory
from cca_site.team.setting_up import config, source, workflows
from cca_site.team.setting_up.workflows import WorkflowPlan
from cca_site.workspace import Workspace, settings
from cca_site.workspace.settings import Team

log = logging.getLogger(__name__)


class Choices(Struct, kw_only=True):
    """What `cca init` was asked for."""

    team: dict[str, object] = {}  # the settings that were asked for; the others stay as they are
    site_url: str | None = None
    source: str | None = None
    publish_docs: bool = False


class SetupResult(Struct):
    """What `cca init` did, and what is left to do."""

    team: Team
    written: list[Path] = []
    steps: list[str] = []  # left for a person


def has_docs(workspace: Workspace) -> bool:
    """Whether mkdocs.yml builds pages of the project's own, which a deployment would publish unencrypted."""
    if workspace.config is None:
        return False
    docs = workspace.root / str(mkdocs_yaml.load(workspace.config).get("docs_dir") or "docs")
    return not docs.is_relative_to(workspace.archive) and any(not file.name.startswith(".") for file in docs.glob("*"))


def set_up(workspace: Workspace, project: Project, choices: Choices) -> SetupResult:
    """Write the team's settings and workflows. Nothing is written unless the choices are valid."""
    origin = remotes.origin(project.root)
    before = workspace.settings.team
    name = origin[1].partition("/")[2] if origin else project.name
    values = ({} if before else {"site": "encrypted", "project": name}) | choices.team
    team = settings.validate({"team": msgspec.to_builtins(before or Team()) | values}, "cca init").team
    assert team is not None
    if team.site == "encrypted" and not team.salt:
        values["salt"] = team.salt = secrets.token_hex(16)
    plan = _plan(workspace, project, team, choices.source, origin)
    if not plan.has_site and (publisher := workflows.other_publisher(project.root)):
        raise CcaError(f"{publisher} would go on publishing the sessions; take its `cca pull` step out first")
    was_deployed = workflows.deploys_site(project.root)
    other = workflows.other_deployer(project.root) if was_deployed else workflows.other_site(project.root)
    docs = has_docs(workspace)
    deploys = not other and (not docs or choices.publish_docs or was_deployed)
    if plan.has_site and not deploys:
        plan.deployer = workflows.other_deployer(project.root) or ""
    files = workflows.files(plan) if plan.deployer else {}

    outcome = SetupResult(team)
    folder = "sessions/" if other and not docs else ""
    guess = _pages_url(origin, folder) if plan.has_site else None
    _configure(workspace, values, choices.site_url, guess, outcome)
    for path, text in files.items():
        _write_workflow(project.root / path, text, outcome)
    if files:
        memory = Memory.of(workspace)
        memory.workflow = scaffold.workflow(workspace)
        memory.save(workspace)
    if not plan.has_site:
        outcome.steps += _without_site(team, plan, was_deployed)
    elif deploys:
        outcome.steps.append(f"{workflows.ENABLE_PAGES} {workflows.NO_PAGES}")
    else:
        outcome.steps.append(_joining(other, plan, docs) if other else _DOCS)
    outcome.steps += _secrets(team, plan)
    if plan.deployer:
        outcome.steps.append(_INSTALLS_FROM.format(plan.source) if plan.source else _NO_SOURCE)
    outcome.steps.append(f"Commit these changes to {plan.default_branch} and push it. Then everyone runs `cca push`.")
    return outcome


_DOCS = (
    "No workflow was written: it would also publish the pages in your mkdocs.yml, which anyone could then read. "
    "If that is fine, run `cca init --publish-docs`."
)
_INSTALLS_FROM = (
    "The workflow names {} and installs cca from there, with no credentials. If that address is private, the "
    "install will fail: set the Actions variable CCA_SOURCE to a public one, or the secret CCA_SOURCE to one that "
    "holds a token."
)
_NO_SOURCE = (
    "This cca was installed from a place that GitHub cannot reach. Name one: "
    "`cca init --install-from git+https://HOST/REPOSITORY@COMMIT`, or the Actions variable CCA_SOURCE."
)


def _plan(
    workspace: Workspace, project: Project, team: Team, chosen: str | None, origin: tuple[str, str] | None
) -> WorkflowPlan:
    if remotes.without_credentials(team.remote) != team.remote:
        raise CcaError("the remote's URL holds credentials, and mkdocs.yml is shared; give it without them")
    remote = remotes.resolve(project.root, team.remote)
    if remotes.is_name(team.remote) and team.remote != "origin":
        raise CcaError(f"other clones have no remote named {team.remote!r}; give its URL: --remote {remote}")
    head = git.ask(project.root, "symbolic-ref", "--short", "refs/remotes/origin/HEAD")
    known = (name for name in ("main", "master") if git.ask(project.root, "rev-parse", "-q", "--verify", name))
    default = head.removeprefix("origin/") if head else next(known, project.branch or "main")
    separate = remotes.is_separate(project.root, team)
    if not separate and team.branch in (default, project.branch):
        raise CcaError(f"the branch {team.branch} holds your code; the archive needs one of its own")
    return WorkflowPlan(
        source=source.checked(chosen) if chosen else workflows.written_source(project.root) or source.installed(),
        branch=team.branch,
        default_branch=default,
        folder=workspace.root.relative_to(project.root).as_posix(),
        separate=separate,
        repository=origin[1] if origin else "OWNER/REPOSITORY",
        has_site=team.site != "none",
    )


def _pages_url(origin: tuple[str, str] | None, folder: str) -> str | None:
    if origin is None or origin[0] != "github.com":
        return None
    owner, _, name = origin[1].partition("/")
    host = f"{owner.lower()}.github.io"
    return f"https://{host}/{'' if name.lower() == host else f'{name}/'}{folder}"


def _configure(
    workspace: Workspace, team: dict[str, object], site_url: str | None, guess: str | None, outcome: SetupResult
) -> None:
    if workspace.config is None:
        with Transaction(workspace, workspace.archive).begin():  # makes the folder that the new mkdocs.yml names
            first_run.write_config(workspace, workspace.archive)
        workspace = workspaces.find(workspace.root)
    assert workspace.config is not None
    file = Path(os.path.realpath(workspace.config))
    site_url = site_url or (None if mkdocs_yaml.load(file).get("site_url") else guess)
    try:
        before = file.read_bytes().decode()
        text = config.with_team(before, team, site_url)
    except (config.UnsafeEditError, UnicodeDecodeError) as error:
        log.debug("%s not edited: %r", file, error)
        lines = textwrap.indent(config.lines(team, site_url), "    ")
        outcome.steps.append(f"cca cannot edit {short_path(file)} safely. Add to it:\n\n{lines}")
        return
    if text != before:
        write_atomic(file, text.encode(), mode=stat.S_IMODE(file.stat().st_mode), durable=True)
        outcome.written.append(file)


def _write_workflow(file: Path, text: str, outcome: SetupResult) -> None:
    before = file.read_bytes().replace(b"\r\n", b"\n") if file.exists() else None
    if before is not None and not before.startswith(scaffold.OURS):
        outcome.steps.append(f"{short_path(file)} lacks the first line that cca wrote, so it was left alone.")
    elif before != text.encode():
        write_atomic(file, text.encode())
        outcome.written.append(file)


def _joining(other: str, plan: WorkflowPlan, docs: bool) -> str:
    """How to add the sessions to a site that exists."""
    intro = f"This repository already has a Pages site ({other}), and cca will not replace it."
    build = (
        "Your MkDocs build then includes them."
        if docs
        else "Then run `cca build -d SITE/sessions`, where SITE is what you deploy."
    )
    if not plan.deployer:
        how = (
            "`mkdocs gh-deploy` now adds what was pushed."
            if docs
            else f"Before each deployment run `cca pull`. {build}"
        )
        return f"{intro} {how} After a deployment, run `cca pr --comment --all`."
    before, after = (
        textwrap.indent("".join(workflows.render(part, plan) for part in parts), "    ")
        for parts in (["install", "history", "pull"], ["history", "comment"])
    )
    return (
        f"{intro} Give that workflow the trigger `workflow_dispatch:`, and these steps before its build:\n\n{before}\n"
        f"{build} Pass the build CCA_PASSPHRASE if the site is encrypted, and CCA_REPOSITORY_VISIBILITY=public if "
        "anyone may see the code. After the deployment, in a job that has a "
        f"checkout, cca and `pull-requests: write`:\n\n{after}"
    )


def _without_site(team: Team, plan: WorkflowPlan, was_deployed: bool) -> list[str]:
    steps = ["The site that was deployed is still there. Unpublish it under Settings > Pages."] if was_deployed else []
    if plan.separate and not team.public_remote:
        steps.append(
            "This repository's readers may not be the archive's, so a comment will only say to run `cca review`, and "
            "no file is attached. An encrypted site would give them a link."
        )
    return steps


def _secrets(team: Team, plan: WorkflowPlan) -> list[str]:
    steps = []
    if team.site == "encrypted":
        steps.append(
            "Choose a long passphrase, and store it: `gh secret set CCA_PASSPHRASE`. The build fails without it."
        )
    if plan.separate:
        steps += [
            "Give this repository the secret CCA_ARCHIVE_TOKEN: a token with Contents: read on the archive's.",
            "Give the archive's repository the secret CCA_DISPATCH_TOKEN: one with Actions: write on this repository.",
        ]
    return steps
