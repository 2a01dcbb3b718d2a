"""The markup is in the theme, and a page is a view, a template and a route."""

import ast
import re
from pathlib import Path

import cca_site
from cca_site.site import routes
from cca_site.site.assets import Assets
from cca_site.site.context import FolderPage
from cca_site.site.theme import Theme
from tests import sites

PACKAGE = Path(cca_site.__file__).parent
TAG = re.compile(
    r"(?<!\?P)</?(a|b|i|p|br|h[1-6]|t[dhr]|[ou]l|li|d[dlt]|div|span|table|section|details|summary|nav|main|html|head|body|form"
    r"|input|button|script|style|link|meta|title|time|code|pre|small|ins|del|img|svg|path|rect)[ >/]"
)
# The Markdown renderer, and the Markdown that is posted to a pull request.
MAY_HOLD_TAGS = {"site/markdown.py", "team/comments/comment.py"}


def strings(file):
    """A module's string constants, without its docstrings."""
    nodes = list(ast.walk(ast.parse(file.read_bytes())))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
    return [value if isinstance(value, str) else repr(value) for value in constants]


def test_no_python_holds_a_tag_but_the_markdown_renderer():
    # Readers of histories know the tags in what agents write.
    ours = (file for file in PACKAGE.rglob("*.py") if file.relative_to(PACKAGE).parts[0] not in ("sources", "archive"))
    tagged = {file.relative_to(PACKAGE).as_posix() for file in ours if any(map(TAG.search, strings(file)))}
    assert "site/markdown.py" in tagged and tagged <= MAY_HOLD_TAGS


def test_a_page_and_a_family_each_need_a_view_a_template_and_a_route(tmp_path, monkeypatch):
    def members(contents):
        return {f"t/{one.summary.id}.html": FolderPage([one], lambda one=one: one.summary) for one in contents.sessions}

    monkeypatch.setattr(routes, "count", lambda contents: len(contents.sessions), raising=False)
    monkeypatch.setattr(routes, "members", members, raising=False)
    added = routes.Page("count.html", "routes:count", "count.html"), routes.PageFolder("t/", "routes:members", "t.html")
    monkeypatch.setattr(routes, "ROUTES", (*routes.ROUTES, *added))
    (tmp_path / "ours").mkdir()
    for name, shown in (("count.html", "{{ view }} in all"), ("t.html", "Only {{ view.title }}")):
        template = f'{{% extends "cca/base.html" %}}{{% block content %}}{shown}{{% endblock %}}'
        (tmp_path / "ours" / name).write_text(template)
    sites.save(tmp_path, sites.session("one", title="<b>"), sites.session("two"))
    sites.build(tmp_path, theme=Theme(custom_dir=str(tmp_path / "ours")))
    built = sites.files(tmp_path / "site")
    assert b"2 in all" in built["count.html"] and b"Only &lt;b&gt;" in built["t/one.html"]
    (tmp_path / "sessions/two.md").unlink()
    sites.build(tmp_path, theme=Theme(custom_dir=str(tmp_path / "ours")))
    assert list(sites.files(tmp_path / "site/t")) == ["one.html"]


def test_an_import_that_cannot_be_put_in_place_comes_before_every_rule(tmp_path):
    """A browser ignores one that comes later."""
    (tmp_path / "assets/css").mkdir(parents=True)
    sheets = {"mine": '@import "part.css";@import "brand.css";@import "part.css";b{}', "part": "a{}"}
    for name, text in sheets.items():
        (tmp_path / f"assets/css/{name}.css").write_text(text)
    assert Assets(Theme(custom_dir=str(tmp_path))).style(["mine"]) == '@import "brand.css";a{}b{}'
