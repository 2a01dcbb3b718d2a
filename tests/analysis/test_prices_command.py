import json
import shutil

import pytest

from cca_site import workspace
from cca_site.analysis.pricing import Prices, price_list
from cca_site.cli import main
from cca_site.model import Bucket
from tests.servers import serving_folder

SAME = {"cost": {"input": 1, "output": 5, "cache_read": 0.1, "cache_write": 1.25}, "limit": {"context": 200_000}}
LISTING = {
    "anthropic": {
        "name": "Anthropic",
        "models": {
            "claude-haiku-4-5": SAME,
            "claude-haiku-4-5-20251001": SAME,
            "claude-opus-5-6": {"cost": {"input": 3, "output": 15}},
            "claude-new\x1b[2J": {"cost": {"input": 2, "output": 8, "context_over_200k": {"input": 4, "output": 9}}},
            "odd": {"cost": {"input": 1, "output": 1, "tiers": [{"tier": {"size": 5}, "input": 2, "output": 2}]}},
            "broken": {"cost": {"input": "free"}},
        },
    },
    "elsewhere": {"models": {"rare": {"cost": {"input": 6, "output": 6}}}},
}


@pytest.fixture
def url(tmp_path, repo, monkeypatch):
    """A mock of models.dev, with the repository as the working folder."""
    monkeypatch.chdir(repo)
    monkeypatch.setenv("no_proxy", "*")
    (tmp_path / "api.json").write_text(json.dumps(LISTING))
    (tmp_path / "page.json").write_text("<html>")
    with serving_folder(tmp_path) as root:
        yield f"{root}/api.json"


def usd(model, day=None):
    return Prices(workspace.find().settings.models).cost([Bucket(model, day, input=10**6)]).usd


def test_sync_only_shows_changes(url, repo, capsys):
    assert main(["prices", "sync", "--url", url]) == 0
    out = capsys.readouterr().out
    assert [line.split() for line in out.splitlines() if line[0] != " "] == [
        ["skipped", "anthropic/broken"],
        ["new", "anthropic/claude-new"],
        ["changed", "anthropic/claude-opus-5-6"],
        ["skipped", "anthropic/odd"],
    ]
    assert "above 200,000: input 4, output 9" in out
    assert [path.name for path in repo.iterdir()] == [".git"]


def test_a_written_change_leaves_the_past_alone(url, capsys):
    command = ["prices", "sync", "--url", url, "--write", "--since-date", "2026-12-25"]
    assert main(command) == 0
    assert [usd("claude-opus-5-6", day) for day in ("2026-12-24", "2026-12-25")] == [4, 3]
    assert usd("rare") is None
    assert main([*command, "elsewhere/rare"]) == 0
    assert (usd("rare"), usd("claude-opus-5-6")) == (6, 3)
    capsys.readouterr()
    assert main(command) == 0
    assert "Nothing to change" in capsys.readouterr().err


@pytest.mark.parametrize(("standard", "before"), [(1, 6), (2, None)])
def test_a_newly_listed_mode_prices_the_past_only_if_the_standard_price_is_the_same(url, tmp_path, standard, before):
    fast = {"modes": {"fast": {"cost": {"input": 6, "output": 30}}}}
    model = {"cost": SAME["cost"] | {"input": standard}, "experimental": fast}
    (tmp_path / "api.json").write_text(json.dumps({"anthropic": {"models": {"claude-haiku-4-5": model}}}))
    assert main(["prices", "sync", "--url", url, "--write", "--since-date", "2026-12-25"]) == 0
    assert [usd("claude-haiku-4-5-fast", day) for day in ("2026-12-24", "2026-12-25")] == [before, 6]
    assert usd("claude-haiku-4-5", "2026-12-24") == 1


def test_the_settings_outrank_synced_prices(url, repo):
    (repo / "mkdocs.yml").write_text("plugins:\n- cca: {models: {claude-opus-5-6: {cost: {input: 1, output: 1}}}}\n")
    assert main(["prices", "sync", "--url", url, "--write"]) == 0
    assert usd("claude-opus-5-6") == 1


def test_the_catalog_is_written_only_in_a_checkout(url, tmp_path, monkeypatch, capsys):
    (tmp_path / "catalog").mkdir()
    copy = shutil.copy(price_list.bundled(), tmp_path / "catalog/prices.json")
    before = copy.read_text().splitlines()
    monkeypatch.setattr(price_list, "bundled", lambda: copy)
    command = ["prices", "sync", "claude-opus-5-6", "--url", url, "--write", "--catalog"]
    assert main(command) == 1
    assert "needs a checkout" in capsys.readouterr().err
    (tmp_path / "pyproject.toml").touch()
    assert main(command) == 0
    assert sum(old != new for old, new in zip(before, copy.read_text().splitlines(), strict=True)) == 1
    assert usd("claude-opus-5-6") == 3


@pytest.mark.parametrize(("name", "cause"), [("gone", "404"), ("page", "not a price list")])
def test_a_bad_answer_is_named(url, repo, capsys, name, cause):
    assert main(["prices", "sync", "--write", "--url", url.replace("api", name)]) == 1
    message = capsys.readouterr().err.splitlines()[-1]
    assert f"{name}.json" in message
    assert cause in message
    assert not (repo / "cca-prices.json").exists()


def test_a_damaged_file_of_synced_prices_is_named(cca, repo):
    (repo / "cca-prices.json").write_text("<<<<<<< HEAD")
    assert "cca-prices.json" in cca("prices", "show", "gpt-5", cwd=repo, status=1).stderr


def test_show(cca):
    out = cca("prices", "show", "claude-opus-4-6[1m]").stdout
    assert "before 2026-03-13: input 5, output 25" in out
    assert "context: 1,000,000 tokens" in out
    assert "no price" in cca("prices", "show", "opus", status=1).stderr


def test_a_new_context_limit_is_a_change_of_its_own(url, tmp_path, capsys):
    models = {"claude-haiku-4-5": SAME | {"limit": {"context": 500_000}}, "unpriced": {}}
    (tmp_path / "api.json").write_text(json.dumps({"anthropic": {"models": models}}))
    assert main(["prices", "sync", "--url", url]) == 0
    out = capsys.readouterr().out
    assert "context: 200,000  ->  500,000" in out and "price:" not in out and "unpriced" not in out
