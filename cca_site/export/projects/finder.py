"""Finds the sessions that belong to a project, without reading them."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from cca_site.export.options import Options
from cca_site.export.projects.membership import Membership, MembershipVerdict
from cca_site.export.projects.territory import Owner
from cca_site.export.report import Report
from cca_site.model import Identity
from cca_site.sources import registry
from cca_site.sources.base import Candidate, Search
from cca_site.support.errors import CcaError, describe
from cca_site.support.project import Project, comparable, is_inside
from cca_site.support.text import short_path
from cca_site.workspace import Workspace

EMPTY = "with no conversation"
ELSEWHERE = "of other projects"
EARLIER = "of another repository that was in this folder"
UNPLACED = "in no known project (--all-projects exports them)"
Found = dict[Identity, list[Candidate]]  # a client may hold one session in several places

log = logging.getLogger(__name__)


def locations(options: Options) -> dict[str, list[Path]]:
    """Where each wanted source keeps its history."""
    return {
        name: options.roots.get(name) or registry.load(name).locate()
        for name in options.sources or registry.AGENTS
        if options.only is None or name in options.only
    }


def find(options: Options, workspace: Workspace | None, report: Report) -> Found:
    """The sessions of a workspace's project, or of all projects if it is None."""
    membership = Membership(workspace) if workspace else None
    report.looked = locations(options)
    found: Found = {}
    for source, roots in report.looked.items():
        for candidate in _discover(source, roots, membership.project if membership else None, options, report):
            found.setdefault((source, candidate.id), []).append(candidate)
    if membership:
        found = _members(found, membership, report)
    report.found.update(source for source, _ in found)
    return found


def _discover(
    source: str, roots: list[Path], project: Project | None, options: Options, report: Report
) -> Iterator[Candidate]:
    present = list({os.path.realpath(root): root for root in roots if os.path.exists(root)}.values())
    missing = [root for root in roots if not os.path.exists(root)]
    named_folder_is_missing = source in options.roots and bool(missing)
    named_source_is_missing = source not in options.roots and source in options.sources and not present
    if (named_folder_is_missing or named_source_is_missing) and options.only is None:
        places = f"at {', '.join(map(short_path, missing))}" if missing else f"unless --{source}-dir names it"
        raise CcaError(f"there is no {registry.label(source)} history {places}")
    search = Search(project)
    count = 0
    for root in present:
        try:
            for candidate in registry.load(source).discover(root, search):
                count += 1
                yield candidate
        except Exception as error:  # one agent's trouble must not cost the others
            search.failures.append(failure_line(root, error))
    if options.sources == [source] and search.failures and not count:
        raise CcaError("\n".join(search.failures))
    report.failures += search.failures


def _members(everything: Found, membership: Membership, report: Report) -> Found:
    """The sessions that belong to the project. The report counts the others."""
    verdicts: dict[Identity, list[MembershipVerdict]] = {}
    for identity, candidates in everything.items():
        for candidate in candidates:
            try:
                verdict = (
                    MembershipVerdict(False, "it is empty")
                    if _is_empty(candidate)
                    else membership.judge(identity[0], candidate)
                )
            except Exception as error:  # one damaged history must not cost the others
                report.failures.append(failure_line(candidate.path, error))
            else:
                verdicts.setdefault(identity, []).append(verdict)
    membership.check_proofs(verdict for copies in verdicts.values() for verdict in copies)
    members: Found = {}
    final: dict[Identity, MembershipVerdict] = {}
    for identity, copies in verdicts.items():
        verdict = final[identity] = max(copies, key=lambda copy: (copy.belongs, copy.lasting, bool(copy.folders)))
        log.info("%s %s %s: %s", "found" if verdict.belongs else "skipped", *identity, verdict.why)
        if verdict.belongs:
            members[identity] = everything[identity]
        else:
            report.skipped[_why_skipped(everything[identity][0], verdict)] += 1
    report.lookalikes = _lookalikes(list(final.values()), membership.project.name)
    membership.save([identity for identity, verdict in final.items() if verdict.lasting])
    return members


def _why_skipped(candidate: Candidate, verdict: MembershipVerdict) -> str:
    if not verdict.folders:
        return EMPTY if _is_empty(candidate) else UNPLACED
    return EARLIER if verdict.owner is Owner.PREDECESSOR else ELSEWHERE


def _lookalikes(verdicts: list[MembershipVerdict], project_name: str) -> Counter[str]:
    """Count the skipped sessions in folders of no known repository that may have been the project's.

    Such a folder held another session that proved to be ours, or is named like the project: `shop-tax` for `shop`.
    """
    unowned = [verdict for verdict in verdicts if verdict.owner is Owner.NOBODY]
    proven = sorted({comparable(verdict.folders[0]) for verdict in unowned if verdict.belongs})
    named = re.compile(rf".*?/{re.escape(project_name)}(?:[-_. ][^/]*)?(?=/|$)", re.IGNORECASE)
    found: Counter[str] = Counter()
    for verdict in unowned:
        if not verdict.belongs:
            folder = comparable(verdict.folders[0])
            if top := next((top for top in proven if is_inside(folder, top)), None):
                found[top] += 1
            elif start := named.match(folder):
                found[start[0]] += 1
    return found


def _is_empty(candidate: Candidate) -> bool:
    """Whether its file has no bytes. A database's sessions may have a size of zero too."""
    return not candidate.size and os.path.isfile(candidate.path) and not os.path.getsize(candidate.path)


def failure_line(file: object, error: BaseException) -> str:
    """One line that names the file and the cause."""
    cause = " ".join(describe(error).split())
    return cause if str(file) in cause else f"{file}: {cause}"
