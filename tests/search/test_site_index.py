import re
import shutil

import pytest

from cca_site.model import urls
from cca_site.site.search import index as search_index
from cca_site.support import dirs
from tests import data_files
from tests.search.sample import sessions, talk
from tests.sites import build, files, save


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr(search_index, "FEWEST", 2)
    monkeypatch.setattr(search_index, "MOST", 2)
    save(tmp_path, *sessions())
    return tmp_path


def index(root):
    build(root)
    return files(root / "site/search-index")


def words(shards):
    packed = (data for name, data in shards.items() if name != "catalog.js")
    return {word for data in packed for word in data_files.unpack(data)[0].split()}


def test_no_name_holds_a_word(root):
    found = index(root)
    assert {"postgres", "narwhal", "walrus"} <= words(found) and "warmup" not in words(found)
    assert all(re.fullmatch(r"catalog\.js|[0-9a-f]{12}-\d+\.js", name) for name in found)


def test_only_the_segment_of_a_changed_session_is_made_again(root, monkeypatch):
    index(root)
    made, make = [], search_index._Job.__call__
    monkeypatch.setattr(search_index._Job, "__call__", lambda job, group: made.append(group) or make(job, group))
    index(root)
    assert made == []
    save(root, talk("aaaa1111-login", "Only the quagga is left"))
    found = words(index(root))
    assert [len(group) for group in made] == [2]
    assert "quagga" in found and "postgres" not in found


def test_a_revised_segment_is_the_one_that_a_first_build_makes(tmp_path):
    save(tmp_path, *(talk(f"talk-{number}", f"Feed walrus{number} some fish") for number in range(8)))
    index(tmp_path)
    save(tmp_path, talk("talk-3", "Feed the quagga"))
    revised = index(tmp_path)
    assert "quagga" in words(revised) and "walrus3" not in words(revised)
    shutil.rmtree(dirs.cache_dir("projects"))
    assert index(tmp_path) == revised


def test_a_lost_cache_gives_the_same_index(root):
    before = index(root)
    (cache,) = dirs.cache_dir("projects").glob("*/builds/*/*/search")
    for file in cache.iterdir():
        file.write_bytes(b"damaged")
    assert index(root) == before


def test_a_removed_session_leaves_the_index_and_the_cache(root):
    index(root)
    (root / "sessions/aaaa1111-login.md").unlink()
    assert "postgres" not in words(index(root))
    (cache,) = dirs.cache_dir("projects").glob("*/builds/*/*/search")
    assert not any(b"postgres" in data for data in files(cache).values())


def test_few_cuts_move_when_an_old_session_goes():
    members = [search_index.IndexedSession(urls.slug(str(number)), "", "") for number in range(3000)]
    before, after = search_index.split(members), search_index.split(members[:500] + members[501:])
    assert [member for group in before for member in group] == members
    assert sum(group not in before for group in after) <= 2 and len(before) > 5
