"""`cca doctor`: a dry run that reads everything, and says what it found."""

import argparse
import os
import platform
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from cca_site import __version__
from cca_site import workspace as workspaces
from cca_site.analysis.pricing import Prices
from cca_site.archive.store import unique
from cca_site.cli import shared
from cca_site.export.projects.sightings import Sightings
from cca_site.export.report import DAMAGE, Report, lookalike_lines
from cca_site.export.run import export
from cca_site.export.storage.transaction import Transaction
from cca_site.sources import registry
from cca_site.support import cache, dirs
from cca_site.support.files import entries
from cca_site.support.project import Project
from cca_site.support.text import plural, printable, short_path
from cca_site.workspace import Workspace


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--archive", type=shared.path, metavar="DIR", help="compare the histories with this archive")
    shared.add_source_options(parser)


def run(args: argparse.Namespace) -> int:
    workspace = workspaces.find()
    options = replace(shared.source_options(args), archive=args.archive, dry_run=True, diagnose=True)
    options.all_projects |= workspace.project is None
    with shared.ProgressBar("Reading histories") as progress:
        report = export(workspace, options, progress)
    sections = {
        f"cca {__version__} on Python {platform.python_version()}, {platform.system()}": _setup(workspace),
        "Histories": _histories(report),
        "Skipped": [f"{count:,} {reason}" for reason, count in report.skipped.most_common()],
        "Not claimed": lookalike_lines(report),
        "Records of kinds that this cca does not read": [
            DAMAGE.format(name=kind, count=count) for kind, count in report.unknown.most_common()
        ],
        "Damage that cost only a line or a record": [
            *(DAMAGE.format(name=cause, count=count) for cause, count in report.problems.most_common()),
            *(f"in {short_path(file)}" for file in sorted(report.damaged)),
        ],
        "Failed": report.failures,
        f"Archive: {short_path(report.archive)}": _archive(workspace, report),
        "Kept on this machine": _kept(workspace, report.archive),
    }
    blocks = ["\n  ".join([title, *lines]) for title, lines in sections.items() if lines]
    print(printable("\n\n".join(blocks)))
    return 0


def _setup(workspace: Workspace) -> list[str]:
    project, config = workspace.project, workspace.config
    listed = "" if workspace.configured else " (it does not list the plugin)"
    return [
        *(_project(workspace, project) if project else ["Not in a git repository"]),
        f"Settings: {short_path(config)}{listed}" if config else "Settings: the defaults; there is no mkdocs.yml",
        f"User: {workspace.user}",
    ]


def _project(workspace: Workspace, project: Project) -> list[str]:
    former = [folder for folder in Sightings.load().folders_of(workspace.key) if folder not in project.folders]
    lines = [f"Project: {project.name} (key {workspace.key}), in {', '.join(project.folders)}"]
    if former:
        lines.append(f"Also seen in: {', '.join(former)}")
    if workspace.settings.paths:
        lines.append(f"Claimed by `paths`: {', '.join(workspace.settings.paths)}")
    return lines


def _histories(report: Report) -> list[str]:
    lines = []
    for name, roots in report.looked.items():
        present = [root for root in roots if root.exists()]
        state = plural(report.found[name], "session") if present else "absent"
        places = ", ".join(map(short_path, present or roots)) or f"name it with --{name}-dir"
        lines.append(f"{registry.label(name):<18}{state:<16}{places}")
    return lines


def _kept(workspace: Workspace, archive: Path) -> list[str]:
    """Each place that cca has written to outside the archive, with its size."""
    own = cache.project_folder(archive)
    in_git = sorted(workspace.project.git_dir.glob("cca-*")) if workspace.project else []
    places = {f"In this clone: {file.name}": file for file in in_git}
    places |= {f"Data: {entry.name}": Path(entry.path) for entry in entries(dirs.data_dir())}
    places |= {f"This project's cache: {entry.name}": Path(entry.path) for entry in entries(own)}
    places |= {"All caches, safe to delete": dirs.cache_dir()}
    width = max(map(len, places))
    return [f"{name:<{width}}  {_megabytes(path):>8,.1f} MB  {short_path(path)}" for name, path in places.items()]


def _megabytes(top: Path) -> float:
    size = 0
    for folder, _, names in os.walk(top):
        for name in names:
            with suppress(FileNotFoundError):  # another cca has just replaced it
                size += os.lstat(os.path.join(folder, name)).st_size
    return size / 1e6


def _archive(workspace: Workspace, report: Report) -> list[str]:
    transaction = Transaction(workspace, report.archive)
    transaction.look()
    summaries = unique(transaction.archive.index(transaction.listing), transaction.hidden)
    prices = Prices(workspace.settings.models)
    left_out = {model for row in summaries for model in prices.cost(row.usage, row.rates).without_price}
    unpriced = sorted(left_out)
    lines = [
        f"{plural(len(summaries), 'session')}; an export would add {len(report.new)} and update {len(report.updated)}"
    ]
    if (backup := transaction.state_file.backup) is not None and backup.root.is_dir():
        lines.append(f"Safety copy: {short_path(backup.root)}")
    if unpriced:
        lines.append(f"No price for {', '.join(unpriced)}: add them under `models:` in the settings")
    lines += [f"Edited by hand: {row.path}" for row in summaries if row.edited]
    lines += [f"Forgotten: {source} {id}" for source, id in sorted(transaction.state.forgotten)]
    lines += [f"Set aside: {source} {id}" for source, id in sorted(transaction.state.aside)]
    lines += [f"Not pushed unless named: {source} {id}" for source, id in sorted(transaction.state.held)]
    lines += [f"Pattern in force: {name}" for name in dict(transaction.state.patterns)]
    return lines + [f"Unreadable: {error}" for error in transaction.archive.errors]
