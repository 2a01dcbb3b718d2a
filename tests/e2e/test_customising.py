"""A site's own templates, styles and scripts reach every page."""

import json
import re

import pytest
from playwright.sync_api import expect

from cca_site.site.render import OverrideError
from cca_site.site.theme import Theme
from tests import sites
from tests.e2e import axe
from tests.e2e.test_encryption import opened, unlock
from tests.live.servers import edit, serving
from tests.servers import serving_folder
from tests.site import sample, team
from tests.site.test_encryption import PHRASE

BASE = '{% extends "default:cca/base.html" %}{% block footer %}<footer>Run by {{ site.name }}</footer>{% endblock %}'
OVERRIDES = {
    "cca/base.html": BASE,
    "cca/partials/logo.html": "<b>Our mark</b>",
    "assets/css/icons.css": "footer { color: rgb(1, 2, 3) }",
    "extra.css": "footer { font-size: 31px }",
    "extra.js": "document.querySelector('footer').title = 'scripted'",
}
KINDS = 11  # of page: the index, overview, search, two lists, a branch, a file, three tabs and a subagent


@pytest.fixture
def root(repo):
    sites.save(repo, sample.everything(), *team.sessions())
    for path, text in OVERRIDES.items():
        (repo / "overrides" / path).parent.mkdir(parents=True, exist_ok=True)
        (repo / "overrides" / path).write_text(text)
    theme = {"name": "cca", "custom_dir": "overrides"}
    sites.configure(repo, theme=theme, extra_css=["extra.css"], extra_javascript=["extra.js"], site_name="Shop & Co")
    return repo


def one_of_each(folder):
    pages = [path for path in sites.files(folder) if path.endswith(".html") and path != "404.html"]
    kinds = {re.sub(r"[0-9a-f]{8,}", "", path): path for path in pages}
    assert len(kinds) >= KINDS
    return list(kinds.values())


def assert_customised(page, footer="Run by Shop & Co"):
    expect(page.get_by_role("contentinfo")).to_have_text(footer)
    expect(page.get_by_role("contentinfo")).to_have_attribute("title", "scripted")
    expect(page.get_by_role("contentinfo")).to_have_css("color", "rgb(1, 2, 3)")
    expect(page.get_by_role("contentinfo")).to_have_css("font-size", "31px")
    expect(page.get_by_role("banner")).to_contain_text("Our mark")


@pytest.mark.parametrize("encrypted", [False, pytest.param(True, marks=pytest.mark.exhaustive)])
def test_overrides_reach_every_built_page(root, page, monkeypatch, encrypted):
    if encrypted:
        monkeypatch.setenv("CCA_PASSPHRASE", PHRASE)
    sites.mkdocs(root, "build", "--strict")
    if encrypted:
        page.goto((root / "site/index.html").as_uri())
        expect(page.get_by_role("contentinfo")).to_have_text("Run by Shop & Co")
        assert page.get_by_role("contentinfo").get_attribute("title") is None  # no script of the site's sees the form
        unlock(page)
        opened(page)
    for path in one_of_each(root / "site"):
        page.goto((root / "site" / path).as_uri())
        assert_customised(page)
        places = page.get_by_role("navigation", name="Site").get_by_role("link")
        assert {"Overview", "Branches", "Files", "Search"} <= set(places.all_text_contents())


@pytest.mark.exhaustive
def test_overrides_reach_every_served_page_and_a_change_shows(root, page):
    sites.build(root)
    with serving(root) as server:
        for path in one_of_each(root / "site"):
            page.goto(server.url + path)
            assert_customised(page)
        edit(root / "overrides/cca/base.html", "Run by", "Kept by")
        assert_customised(page, "Kept by Shop & Co")
        page.close()


def test_overrides_reach_files_that_open_alone(root, page, cca):
    cca("generate-html", "sessions", "out", cwd=root)
    for file in (root / "out/index.html", min((root / "out").glob("*-discussion.html"))):
        page.goto(file.as_uri())
        assert_customised(page, "Run by sessions")  # such a site is named after its folder


def test_a_changed_override_is_built_again_and_a_faulty_one_is_named(root):
    sites.mkdocs(root, "build")
    assert " 0 rendered" in sites.mkdocs(root, "build")
    edit(root / "overrides/cca/base.html", "Run by", "Kept by")
    sites.mkdocs(root, "build")
    assert all(b"Kept by" in (root / "site" / path).read_bytes() for path in one_of_each(root / "site"))
    for fault in ("{% block %}", "{{ site.nmae }}"):
        (root / "overrides/cca/partials/logo.html").write_text(f"\n{fault}")
        assert "logo.html, line 2: " in sites.mkdocs(root, "build", status=1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b'{% extends "cca/base.html" %}', 'base.html, line 1: a template extends or includes itself; .* "default:"'),
        (b'{% extends "default:cca/bse.html" %}', "base.html, line 1: there is no template default:cca/bse.html"),
        (b"Caf\xe9", "base.html is not saved as UTF-8"),
    ],
)
def test_a_newcomers_slip_is_explained(root, text, cause):
    (root / "overrides/cca/base.html").write_bytes(text)
    with pytest.raises(OverrideError, match=cause):
        sites.build(root, theme=Theme(custom_dir=str(root / "overrides")))


def test_overrides_are_used_before_an_export_has_made_the_docs_folder(root):
    config = json.loads((root / "mkdocs.yml").read_text()) | {"docs_dir": "sessions/.cca/pages"}
    (root / "mkdocs.yml").write_text(json.dumps(config))
    sites.mkdocs(root, "build", "-d", "site", program="cca_site")
    built = sites.files(root / "site")
    assert b"Run by Shop" in built["index.html"] and b"extra.css" in built["index.html"] and "extra.js" in built


def test_in_a_material_site_pages_take_its_name_logo_and_palette(repo, page):
    sites.save(repo, sites.session("one"))
    palette = [
        {"media": "(prefers-color-scheme: light)", "scheme": "default", "primary": "deep purple"},
        {"media": "(prefers-color-scheme: dark)", "scheme": "slate", "primary": "brown"},
    ]
    theme = {"name": "material", "font": False, "logo": "img/our logo.svg", "palette": palette}
    logo = '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"/>'
    sites.configure(repo, {"section": "team/log"}, {"index.md": "# Home", "img/our logo.svg": logo}, theme=theme)
    sites.mkdocs(repo, "build", "--strict")
    with serving_folder(repo / "site") as url:
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            page.goto(url)
            page.evaluate("localStorage.clear()")
            page.reload()
            colour = page.locator(".md-header").evaluate("header => getComputedStyle(header).backgroundColor")
            for path in ("index.html", "b/index.html"):
                page.goto(f"{url}/team/log/{path}")
                expect(page.get_by_role("banner")).to_have_css("background-color", colour)
                assert page.locator("img.logo").evaluate("image => image.naturalWidth") == 8
                assert axe.violations(page) == []
        page.get_by_role("link", name="Shop", exact=True).click()
        expect(page.locator("h1")).to_have_text("Home")
        page.close()
