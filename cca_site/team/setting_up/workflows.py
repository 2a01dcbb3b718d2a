"""Writes the GitHub workflows, and checks that they replace no other site: a repository has only one on Pages."""

import json
import re
from pathlib import Path

from msgspec import Struct

from cca_site.support import catalog, git
from cca_site.support.errors import CcaError
from cca_site.support.files import entries
from cca_site.team.github import ApiError, GitHub
from cca_site.team.scaffold import NOTIFY

FOLDER = ".github/workflows"
SITE = "cca-site.yml"
ENABLE_PAGES = "On GitHub, under Settings > Pages, choose GitHub Actions as the source."
NO_PAGES = "A private repository on GitHub's free plan has no Pages; there, run `cca init --site none`."
_DEPLOYS = re.compile(
    rb"^[^#\n]*(uses:.*(deploy-pages|pages-artifact|gh-pages|github-pages)|gh-deploy|ghp-import|mike deploy)",
    re.MULTILINE,
)
_SOURCE = re.compile(rb"""CCA_SOURCE: (?:"|.*\|\| ')([!-~]+)["']""")  # release 0.1 wrote the address alone


class WorkflowPlan(Struct, kw_only=True):
    """The values that go into the workflows."""

    source: str | None  # what pip installs cca from, unless a secret or variable named CCA_SOURCE says otherwise
    branch: str  # the archive's
    default_branch: str
    folder: str  # that of mkdocs.yml, from the repository's root
    separate: bool  # the archive is in another repository
    repository: str  # the code's owner/name
    deployer: str = SITE  # the file name of the workflow that deploys
    has_site: bool = True  # else each review is attached to the run

    @property
    def pushes(self) -> list[str]:
        """The branches on which a push starts a deployment. Someone else's workflow already follows the default one."""
        return list(dict.fromkeys([self.branch, self.default_branch] if self.deployer == SITE else [self.branch]))


class _Pages(Struct):
    build_type: str | None = None
    html_url: str | None = None


def render(part: str, plan: WorkflowPlan) -> str:
    """One of the macros in catalog/workflows/parts.yml."""
    from jinja2 import Environment, StrictUndefined

    environment = Environment("<%", "%>", "<=", "=>", "<#", "#>", trim_blocks=True, undefined=StrictUndefined)
    environment.filters["quoted"] = _quoted
    text = (catalog.folder() / "workflows" / "parts.yml").read_text("utf-8")
    return str(getattr(environment.from_string(text).module, part)(plan))


def files(plan: WorkflowPlan) -> dict[str, str]:
    """The workflows by path."""
    site = {}
    if plan.deployer == SITE:
        site[f"{FOLDER}/{SITE}"] = render("site" if plan.has_site else "reviews", plan)
    return site | {NOTIFY: render("notify", plan)}


def written_source(root: Path) -> str | None:
    """Where the workflow that is already there installs cca from."""
    file = root / FOLDER / SITE
    found = _SOURCE.search(file.read_bytes()) if file.is_file() else None
    return found[1].decode() if found else None


def deploys_site(root: Path) -> bool:
    """Whether our own workflow is there, and deploys to Pages."""
    file = root / FOLDER / SITE
    return file.is_file() and _DEPLOYS.search(file.read_bytes()) is not None


def other_deployer(root: Path) -> str | None:
    """The file name of a workflow, not ours, that deploys to Pages."""
    for entry in entries(root / FOLDER):
        is_other = entry.name.endswith((".yml", ".yaml")) and entry.name != SITE and entry.is_file()
        if is_other and _DEPLOYS.search(Path(entry.path).read_bytes()):
            return entry.name
    return None


def other_publisher(root: Path) -> str | None:
    """The file name of a workflow, not ours, that puts the team's sessions on its site."""
    name = other_deployer(root)
    return name if name and b"cca pull" in (root / FOLDER / name).read_bytes() else None


def other_site(root: Path) -> str | None:
    """What shows that the repository already has a Pages site, as far as a clone can tell."""
    if name := other_deployer(root):
        return f"{FOLDER}/{name}"
    if git.ask(root, "for-each-ref", "refs/heads/gh-pages", "refs/remotes/*/gh-pages"):
        return "the branch gh-pages"
    signs = (f"{folder}{name}" for folder in ("", "docs/") for name in ("CNAME", "_config.yml", ".nojekyll"))
    return next((sign for sign in signs if (root / sign).exists()), None)


def check_pages(root: Path, github: GitHub) -> None:
    """Raise unless Pages is on, and a deployment of ours would replace no other site."""
    advice = "Nothing was deployed. Remove cca-site.yml and run `cca init`, which says how to join that site"
    if name := other_deployer(root):
        raise CcaError(f"{FOLDER}/{name} also deploys to Pages, and a repository has one site. {advice}")
    try:
        pages = github.call("pages", _Pages)
    except ApiError as error:
        if error.code == 404:
            raise CcaError(f"{github.repository} has no Pages site yet. {ENABLE_PAGES} {NO_PAGES}") from error
        raise
    if pages.build_type != "workflow":
        raise CcaError(
            f"{pages.html_url or 'the Pages site'} is published from a branch, and would be replaced. {advice}"
        )


def _quoted(text: str) -> str:
    if "${{" in text:
        raise CcaError(f"{text!r} cannot go into a workflow, which would read it as an expression")
    return json.dumps(text, ensure_ascii=False)
