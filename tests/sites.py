"""Small archives and the sites built from them."""

import json
from contextlib import closing

from cca_site.archive.store import Archive
from cca_site.model import Event, Session, Usage
from cca_site.site.building.builder import Build
from cca_site.site.pipeline import site_for
from cca_site.support import times
from cca_site.workspace.settings import Settings
from tests import commands

MODELS = {"flat": {"cost": {"input": 10, "output": 0}}}  # a dollar for 100,000 tokens


def session(name, day="2026-03-01", dollars=1.0, minutes=1, lines=(0, 0), failed=False, **header):
    """One prompt and one call. `dollars` is None for a session without usage."""
    start = times.parse(f"{day}T10:00:00")
    end = start + minutes * 60_000
    events = [
        Event("prompt", "k1", f"Please do {name}", start),
        Event("call", "k2", time=start, tool="Edit", added=lines[0], removed=lines[1]),
        Event("result", "k3", "done", end, call="k2", tool="Edit", status="error" if failed else None),
    ]
    requests = [] if dollars is None else [Usage("flat", round(dollars * 100_000), time=start, key="r1")]
    header = {"source": "claude", "title": name, "project": "shop", "user": "dev", "branch": "main"} | header
    return Session(id=name, started=start, ended=end, events=events, requests=requests, **header)


def save(root, *sessions):
    for item in sessions:
        Archive(root / "sessions").save(item, f"{item.id}.md")


def build(root, vault=None, theme=None, **settings):
    """Builds our section without MkDocs, and gives the report."""
    chosen = Settings(section="", **{"models": MODELS} | settings)
    with closing(Build(site_for("Shop", chosen, theme), chosen, root / "sessions", root / "site", vault)) as job:
        job.start()
        return job.finish()


def configure(root, options=None, pages=None, **config):
    """Writes an mkdocs.yml: for a site of sessions alone, unless it has `pages` of its own."""
    (root / "docs").mkdir(exist_ok=True)
    for path, text in (pages or {}).items():
        (root / "docs" / path).parent.mkdir(parents=True, exist_ok=True)
        (root / "docs" / path).write_text(text)
    ours = {"cca": {"models": MODELS} | ({} if pages else {"section": ""}) | (options or {})}
    theme = {"name": "material", "font": False} if pages else "cca"
    usual = {"site_name": "Shop", "theme": theme, "plugins": ["search", ours] if pages else [ours]}
    (root / "mkdocs.yml").write_text(json.dumps(usual | config))


def mkdocs(root, *arguments, status=0, program="mkdocs"):
    done = commands.run(program, *arguments, cwd=root)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done.stderr


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def listed(folder):
    return [row["id"] for row in json.loads((folder / "sessions.json").read_bytes())]
