import errno
import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from cca_site.analysis.lists.ages import older_than
from cca_site.archive.store import Archive
from cca_site.model import Event, Summary, Totals, Usage, urls
from cca_site.site import pipeline
from cca_site.site.building import writer
from cca_site.site.building.builder import Build
from cca_site.site.context import File
from cca_site.support import dirs, times
from cca_site.support.errors import CcaError
from cca_site.workspace.settings import Settings
from tests.sites import MODELS, build, files, listed, save, session


@pytest.fixture
def root(tmp_path):
    save(tmp_path, session("one", "2026-01-10"), session("two", "2026-02-20"), session("three", "2026-03-31"))
    assert build(tmp_path).rendered == 3
    return tmp_path


def page_of(root, name):
    return root / "site" / urls.session_url("claude", name)


def assert_same_as_a_first_build(root, **settings):
    found = files(root / "site")
    shutil.rmtree(root / "site")
    build(root, **settings)
    assert found == files(root / "site")


def test_only_what_changed_is_rendered(root):
    assert build(root).rendered == 0
    save(root, session("two", title="Renamed"), session("four", "2026-04-01"))
    assert build(root).rendered == 2
    assert "Renamed" in page_of(root, "two").read_text("utf-8")
    assert_same_as_a_first_build(root)


def test_a_share_without_a_cost_is_written_alike_from_the_cache(root):
    save(root, session("four", models=["never-used"]))
    assert [build(root).rendered, build(root).rendered] == [1, 0]
    assert_same_as_a_first_build(root)


def test_a_shard_of_the_search_index_is_written_again_only_if_it_differs(root):
    first, *others = sorted((root / "site").rglob("search-index/*.js"))
    before = [file.stat().st_mtime_ns for file in others]
    first.write_bytes(b"altered")
    build(root)
    assert others and [file.stat().st_mtime_ns for file in others] == before
    assert_same_as_a_first_build(root)


def test_new_prices_render_everything(root):
    assert build(root, models={"flat": {"cost": {"input": 70, "output": 0}}}).rendered == 3
    assert "$7.00" in page_of(root, "one").read_text("utf-8")


def test_a_changed_data_file_of_ours_renders_everything(root, monkeypatch, tmp_path_factory):
    folder = tmp_path_factory.mktemp("catalog")
    monkeypatch.setattr(pipeline, "catalog", type("Catalog", (), {"folder": lambda: folder}))
    build(root)
    (folder / "tools.json").write_text("{}")
    assert build(root).rendered == 3


@pytest.mark.parametrize("how", ["deleted", "forgotten"])
def test_a_removed_session_leaves_no_file(root, how):
    if how == "deleted":
        (root / "sessions/two.md").unlink()
    else:
        Archive(root / "sessions").write_tombstone(("claude", "two"))
    build(root)
    assert listed(root / "site") == ["three", "one"]
    assert not [path for path in files(root / "site") if urls.slug("claude", "two") in path]


@pytest.mark.parametrize("damage", [lambda page: page.unlink(), lambda page: page.write_text("<p>half")])
def test_a_lost_or_altered_page_is_made_again(root, damage):
    damage(page_of(root, "one"))
    (root / "site/s/stray.html").write_text("left behind")
    assert build(root).rendered == 1
    assert_same_as_a_first_build(root)


def test_a_damaged_cache_means_a_rebuild(root):
    for file in filter(lambda path: path.is_file(), dirs.cache_dir("projects").rglob("*")):
        file.write_bytes(file.read_bytes()[:-20])
    assert build(root).rendered == 3


def test_a_build_needs_no_cache_folder(root, monkeypatch):
    (root / "file").touch()
    monkeypatch.setattr(dirs.platformdirs, "user_cache_path", lambda *_, **__: root / "file/cache")
    assert build(root).rendered == 3


def test_what_a_killed_build_left_is_not_trusted(root):
    (root / "site/.cca-build").mkdir()
    page_of(root, "one").write_text("half")
    (root / "site/s").rename(root / "site/.cca-build/s")
    build(root)
    assert_same_as_a_first_build(root)


def test_a_full_disk_fails_the_build_and_the_next_one_is_whole(root, monkeypatch):
    def full(path, content):
        raise OSError(errno.ENOSPC, "No space left on device", path)

    save(root, session("two", title="Renamed"))
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(writer, "_put", full)
        build(root)
    build(root)
    assert_same_as_a_first_build(root)


def test_a_damaged_file_costs_only_itself_and_is_named_each_time(root):
    (root / "sessions/two.md").write_text("---\ncca: 99\n---\n")
    for _ in range(2):
        [warning] = build(root).warnings
        assert warning.startswith(f"{root / 'sessions/two.md'} is left out: ")
    assert listed(root / "site") == ["three", "one"]
    assert not page_of(root, "two").exists()


def test_the_cost_of_a_file_that_was_cut_short_is_marked_as_partial(root):
    whole = session("two", "2026-02-10")
    whole.requests.append(Usage("flat", 900_000, key="r2"))
    save(root, whole)
    file = root / "sessions/two.md"
    file.write_bytes(file.read_bytes().partition(b'"r2"')[0])
    [warning] = build(root).warnings
    assert "two.md is damaged" in warning
    assert "$1.00+ <small>leaves out damaged records" in page_of(root, "two").read_text("utf-8")
    assert "1 session without full cost data" in (root / "site/overview.html").read_text("utf-8")


def test_the_site_and_the_list_agree_on_a_title_from_a_late_prompt(root):
    late = session("late", title=None)
    late.events[:0] = [Event("command", "c", "/review", subtype="slash"), Event("reply", "r", "words " * 50_000)]
    save(root, late)
    build(root)
    assert f"<h1>{Archive(root / 'sessions').summary('late.md').title}<" in page_of(root, "late").read_text("utf-8")


def test_the_longer_of_two_copies_is_shown_whichever_came_last(root):
    archive = Archive(root / "sessions")
    archive.save(session("one", "2026-01-10", minutes=5, title="The longer copy"), "other/one.md")
    build(root)
    archive.save(session("one", "2026-01-10", title="The shorter copy"), "one.md")
    build(root)
    assert listed(root / "site") == ["three", "two", "one"]
    assert "The longer copy" in page_of(root, "one").read_text("utf-8")
    assert build(root).rendered == 0
    archive.remove(["other/one.md"])
    build(root)
    assert "The shorter copy" in page_of(root, "one").read_text("utf-8")


def test_months_count_back_from_the_newest_session(root):
    assert build(root, months=2).sessions == 2
    assert not page_of(root, "one").exists()
    assert "1 older session" in (root / "site/index.html").read_text("utf-8")
    save(root, session("four", "2026-05-01"))
    build(root, months=2)
    assert listed(root / "site") == ["four", "three"]
    assert_same_as_a_first_build(root, months=2)


@pytest.mark.parametrize(("months", "old"), [(1, ["2026-02-27"]), (13, []), (10**6, [])])
def test_months_are_calendar_months_and_spare_the_undated(months, old):
    days = ["2026-03-31", "2026-02-28", "2026-02-27", "undated"]
    summaries = [Summary(source="claude", id=day, ended=times.parse(day), totals=Totals()) for day in days]
    assert [summary.id for summary in older_than(months, summaries)] == old


def test_a_session_dated_in_the_future_hides_no_other(root):
    save(root, session("wrong", "2206-03-01"))
    assert build(root, months=2).sessions == 3


def test_workers_that_are_spawned_give_the_same_site(root, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("CCA_START_METHOD", "spawn")
        patch.setenv("CCA_JOBS", "2")
        shutil.rmtree(root / "site")
        assert build(root).rendered == 3
    assert_same_as_a_first_build(root)


@pytest.mark.skipif(sys.platform != "linux", reason="only there are workers forked")
def test_site_wide_pages_from_forked_workers_give_the_same_site(root):
    save(root, session("two", title="Renamed"))
    script = "import sys, pathlib, tests.sites; tests.sites.build(pathlib.Path(sys.argv[1]))"
    variables = os.environ | {"CCA_START_METHOD": "fork", "CCA_JOBS": "2"}
    subprocess.run([sys.executable, "-c", script, root], cwd=Path(__file__).parents[2], env=variables, check=True)
    assert "Renamed" in (root / "site/index.html").read_text("utf-8")
    assert_same_as_a_first_build(root)


def test_an_archive_inside_the_site_folder_is_refused(tmp_path):
    with pytest.raises(CcaError, match="inside site_dir"):
        Build(pipeline.site_for("Shop", Settings()), Settings(), tmp_path / "site/sessions", tmp_path / "site")


def test_any_site_wide_address_renders_on_demand_as_it_was_built(root):
    settings = Settings(section="", models=MODELS)
    with closing(Build(pipeline.site_for("Shop", settings), settings, root / "sessions", root / "site")) as job:
        job.start()
        job.finish()
    built = files(root / "site")
    for url in [path for path in built if not path.startswith(("assets/", "s/"))] + ["assets/css/index.css"]:
        assert built[url] == {file.path: file.content for file in pipeline.render_at(url, job.contents)}[url]
    for url in ("s/000000000000.html", "assets/../main.html", "index.md", ""):
        assert pipeline.render_at(url, job.contents) == []


def test_two_pages_cannot_share_an_address(tmp_path):
    with pytest.raises(ValueError, match=r"a\.html"):
        writer.Writer(tmp_path, None).write([File("a.html", b"1"), File("a.html", b"2")])
