import logging

import pytest
from mkdocs.__main__ import cli
from mkdocs.exceptions import Abort

from cca_site.model import totals, urls
from cca_site.plugin import size
from tests import data_files, sites

MONTHS = [f"2026-{month:02}-15" for month in range(1, 11)]


def fill(folder, megabytes):
    folder.mkdir(exist_ok=True)
    with open(folder / ".ballast", "wb") as file:
        file.truncate(megabytes * 10**6)  # it takes no room on the disk


@pytest.mark.parametrize(
    ("megabytes", "days", "expected"),
    [
        (799, MONTHS, None),
        (850, MONTHS, "850 MB, near the 1 GB that GitHub Pages allows. `months: 6`"),
        (1500, MONTHS, "1,500 MB, past the 1 GB that GitHub Pages allows. `months: 3`"),
        (9000, MONTHS, "`months: 1`"),
        (900, MONTHS[:1], "would not help"),
        (900, [], "would not help"),
    ],
)
def test_the_notice_names_a_number_of_months_that_fits(tmp_path, megabytes, days, expected):
    fill(tmp_path, megabytes)
    notice = size.notice(tmp_path, [totals.summarize(sites.session(day, day), "") for day in days])
    assert notice is None if expected is None else expected in notice.text


@pytest.mark.parametrize(("megabytes", "team", "fails"), [(850, True, False), (1100, False, False), (1100, True, True)])
def test_it_is_the_last_line_and_fails_only_a_strict_build_that_pages_would_refuse(
    tmp_path, monkeypatch, capsys, megabytes, team, fails
):
    sites.save(tmp_path, sites.session("one"))
    sites.configure(tmp_path, {"team": {"site": "public"}} if team else {})
    fill(tmp_path / "site", megabytes)
    monkeypatch.setenv("GITHUB_ACTIONS", "true" * team)
    monkeypatch.setattr(logging.getLogger("mkdocs"), "handlers", [])
    try:
        cli.main(["build", "--strict", "-f", str(tmp_path / "mkdocs.yml")], standalone_mode=False)
    except Abort:
        assert fails
    else:
        assert not fails
    last = capsys.readouterr().err.splitlines()[-1]
    assert last.startswith("::warning::cca: the site takes" if team else "WARNING -  cca: the site takes")


def test_months_leaves_no_trace_of_an_older_session_in_any_page(tmp_path):
    old = sites.session("zebra", "2026-01-15", branch="zebra", user="zebra")
    sites.save(tmp_path, old, sites.session("new", "2026-06-15"))
    sites.configure(tmp_path)
    sites.mkdocs(tmp_path, "build")
    sites.configure(tmp_path, {"months": 3})
    sites.mkdocs(tmp_path, "build")
    built = {path: text for path, text in sites.files(tmp_path / "site").items() if "assets/" not in path}
    texts = [str(data_files.unpack(text) if path.endswith(".js") else text) + path for path, text in built.items()]
    assert not [text for text in texts if "zebra" in text or urls.slug("claude", "zebra") in text]
    assert b"also holds 1 older session" in built["index.html"]
