import json
import os
import shutil
import subprocess
import sys

import msgspec
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from cca_site.plugin import deploy
from cca_site.support.errors import CcaError
from cca_site.support.installation import InstallOrigin
from cca_site.team.setting_up import config, source, workflows
from cca_site.workspace import settings
from tests.histories import tree
from tests.team.hosts import git

TEAM = {"site": "encrypted", "project": "shop"}
HASH = "1a2b3c4d" * 5
DEPLOYER = "on: push\njobs:\n  d:\n    steps:\n      - uses: actions/deploy-pages@v5\n"


@pytest.fixture
def solo(world):
    return world.person("dev")


def write(person, path, text):
    (person.repo / path).parent.mkdir(parents=True, exist_ok=True)
    (person.repo / path).write_text(text)


def written(person):
    return sorted(tree(person.repo / ".github/workflows"))


def test_the_default_is_encrypted_and_a_rerun_keeps_choices(solo):
    said = solo.cca("init").out
    team = settings.read(solo.repo / "mkdocs.yml").team
    assert team == settings.Team(project="shop", salt=team.salt) and len(bytes.fromhex(team.salt)) == 16
    assert "Wrote" not in solo.cca("init").out
    assert "CCA_PASSPHRASE" in said and written(solo) == ["cca-notify.yml", "cca-site.yml"]
    solo.cca("init", "--site", "public", "--install-from", f"git+https://example.com/cca@{HASH}")
    before = tree(solo.repo)
    assert "Wrote" not in solo.cca("init").out and tree(solo.repo) == before
    assert settings.read(solo.repo / "mkdocs.yml").team.site == "public"


def test_it_asks_who_may_read(solo, monkeypatch):
    answers = iter(["everyone", "Public", "", "y"])
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("builtins.input", lambda _: next(answers))
    assert "public even when its repository is private" in solo.cca("init").out
    assert settings.read(solo.repo / "mkdocs.yml").team.site == "public"
    assert (solo.repo / ".git/hooks/pre-push").exists()


def test_the_site_address_follows_from_the_repository(solo):
    solo.git("remote", "set-url", "origin", "https://github.com/Acme/Store.git")
    solo.cca("init")
    assert 'site_url: "https://acme.github.io/Store/"' in (solo.repo / "mkdocs.yml").read_text()
    assert settings.read(solo.repo / "mkdocs.yml").team.project == "Store"


@pytest.mark.parametrize(
    "options",
    [
        ["--install-from", "cca-site"],
        ["--install-from", "git+https://dev:word@example.com/cca"],
        ["--remote", "https://dev:word@example.com/a/b"],
        ["--remote", "upstream"],
        ["--branch", "main"],
        ["--branch", "a${{ b }}"],
    ],
)
def test_a_bad_choice_writes_nothing(solo, options):
    solo.git("checkout", "-q", "-B", "main")
    solo.cca("init", *options, status=2 if options[0] == "--install-from" else 1)
    assert os.listdir(solo.repo) == [".git"]


def test_an_existing_pages_site_is_joined_not_replaced(solo):
    write(solo, ".github/workflows/docs.yml", DEPLOYER)
    said = solo.cca("init").out
    assert "will not replace it" in said and "cca pull" in said and "cca pr --comment --all" in said
    assert written(solo) == ["cca-notify.yml", "docs.yml"]
    assert 'WORKFLOW: "docs.yml"' in (solo.repo / ".github/workflows/cca-notify.yml").read_text()


def test_a_gh_pages_branch_is_an_existing_site(solo):
    solo.git("commit", "-q", "--allow-empty", "-m", "Start")
    solo.git("update-ref", "refs/remotes/origin/gh-pages", "HEAD")
    assert "the branch gh-pages" in solo.cca("init").out and written(solo) == []


def test_own_docs_are_published_only_by_choice(solo):
    write(solo, "mkdocs.yml", "site_name: Shop\n")
    write(solo, "docs/index.md", "Internal")
    assert "--publish-docs" in solo.cca("init").out and written(solo) == []
    solo.cca("init", "--publish-docs")
    assert "cca-site.yml" in written(solo)


def test_the_workflow_asks_github_before_it_deploys(solo, api):
    solo.cca("init")
    solo.cca("init", "--check-pages")
    api.pages["build_type"] = "legacy"
    assert "would be replaced" in solo.cca("init", "--check-pages", status=1).err
    api.pages = None
    assert "Settings > Pages" in solo.cca("init", "--check-pages", status=1).err
    write(solo, ".github/workflows/docs.yml", DEPLOYER)
    assert "docs.yml also deploys" in solo.cca("init", "--check-pages", status=1).err


def test_a_team_with_no_site_needs_no_pages_and_publishes_nothing(solo):
    write(solo, "mkdocs.yml", "site_name: Shop\n")
    write(solo, "docs/index.md", "Internal")
    assert "free plan has no Pages; there, run `cca init --site none`" in solo.cca("init", "--publish-docs").out
    said = solo.cca("init", "--site", "none").out
    assert "Unpublish" in said and "CCA_PASSPHRASE" not in said and "as the source" not in said
    assert "pages" not in (solo.repo / ".github/workflows/cca-site.yml").read_text()
    with pytest.raises(CcaError, match="no site"):
        deploy.check(settings.read(solo.repo / "mkdocs.yml"))
    assert "--publish-docs" in solo.cca("init", "--site", "public").out  # having a workflow was no consent to that


def test_no_site_is_refused_while_another_workflow_publishes_the_sessions(solo):
    write(solo, ".github/workflows/docs.yml", DEPLOYER + "      - run: cca pull\n")
    assert "docs.yml would go on publishing" in solo.cca("init", "--site", "none", status=1).err


def test_the_source_is_named_and_can_be_overridden(solo):
    address, file = f"git+https://example.com/cca@{HASH}", solo.repo / ".github/workflows/cca-site.yml"
    write(solo, file, f'# Written by `cca init`.\n  CCA_SOURCE: "{address}"\n  uses: actions/deploy-pages@v5\n')  # 0.1
    for _ in range(2):
        said = solo.cca("init").out
        assert address in said and "If that address is private" in said
        assert f"${{{{ secrets.CCA_SOURCE || vars.CCA_SOURCE || '{address}' }}}}" in file.read_text()


PLANS = [
    workflows.WorkflowPlan(
        source=url,
        branch="cca/s",
        default_branch="main",
        folder=folder,
        separate=separate,
        repository="a/b",
        has_site=has_site,
    )
    for has_site in (True, False)
    for url, folder, separate in [("git+https://example.com/cca@1", ".", False), (None, "the docs", True)]
]


@pytest.mark.parametrize("host", ["github.com", "acme.ghe.com", "git.acme.example"])
def test_the_deployment_is_started_on_the_workflows_own_host(host):
    (step,) = yaml.safe_load(workflows.render("notify", PLANS[0]))["jobs"]["notify"]["steps"]
    script = 'gh() { echo "$GH_HOST $GH_TOKEN $GH_ENTERPRISE_TOKEN" >&2; }\n' + step["run"]
    env = os.environ | {"GITHUB_SERVER_URL": f"https://{host}", "GH_TOKEN": "t"}
    done = subprocess.run(["bash", "-ec", script], env=env, capture_output=True, text=True)
    assert done.stderr.splitlines() == [f"{host} t t"] * 2


@pytest.mark.parametrize("plan", PLANS)
def test_workflows_pass_actionlint(plan, repo):
    if shutil.which("actionlint") is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no actionlint on PATH")
    for path, text in workflows.files(plan).items():
        (repo / path).parent.mkdir(parents=True, exist_ok=True)
        (repo / path).write_text(text)
    done = subprocess.run(["actionlint"], cwd=repo, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("plan", PLANS)
def test_workflows_hold_least_permissions_and_run_nothing_foreign(plan):
    site, notify = (yaml.safe_load(text) for text in workflows.files(plan).values())
    jobs = site["jobs"] | notify["jobs"]
    assert site["permissions"] == notify["permissions"] == {}
    writes = {
        name: sorted(key for key, how in job["permissions"].items() if how == "write") for name, job in jobs.items()
    }
    assert writes.pop("notify") == ["actions"]
    if plan.has_site:
        assert writes == {"build": [], "deploy": ["id-token", "pages"], "comment": ["pull-requests"]}
        assert "deploy" in jobs["comment"]["needs"]
    else:
        assert writes == {"find": [], "review": ["actions", "pull-requests"]}
    checkouts = (step for job in jobs.values() for step in job["steps"] if "checkout" in step.get("uses", ""))
    assert all(step["with"] == {"persist-credentials": False} for step in checkouts)  # so, the default branch
    assert set(site[True]) == {"workflow_dispatch"}  # YAML's `on`; Pages can drop a repeated commit under another
    assert set(notify[True]) == {"push", "pull_request"}  # public repositories block pull_request_target
    assert notify[True]["push"]["branches"] == [plan.branch, plan.default_branch]
    assert "head.repo.full_name == github.repository" in jobs["notify"]["if"]
    assert not any("${{" in step.get("run", "") for job in jobs.values() for step in job["steps"])
    assert not any("uses" in step for step in jobs["notify"]["steps"])


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (
            {"url": "https://dev:x@example.com/cca", "vcs_info": {"commit_id": HASH}},
            f"git+https://example.com/cca@{HASH}",
        ),
        (
            {"url": "ssh://git@example.com/a/cca", "vcs_info": {"commit_id": HASH}},
            f"git+https://example.com/a/cca@{HASH}",
        ),
        (
            {"url": "https://example.com/c.whl", "archive_info": {"hashes": {"sha256": "ab"}}},
            "https://example.com/c.whl#sha256=ab",
        ),
        ({"url": "file:///c.whl", "archive_info": {}}, None),
    ],
)
def test_the_workflow_installs_what_was_installed_here(record, expected):
    assert source.pinned(msgspec.convert(record, InstallOrigin)) == expected


def test_a_copy_from_a_clone_names_a_commit_that_was_pushed(repo):
    record = msgspec.convert({"url": repo.as_uri(), "dir_info": {"editable": True}}, InstallOrigin)
    git(repo, "remote", "add", "origin", "https://example.com/cca.git")
    assert source.pinned(record) is None
    git(repo, "update-ref", "refs/remotes/origin/main", "HEAD")
    assert source.pinned(record) == f"git+https://example.com/cca.git@{git(repo, 'rev-parse', 'HEAD')}"


PLUGINS = [
    "",
    "plugins:\n- search # mine\n",
    "plugins:\n    - cca # bare\n    - tags\n",
    "plugins:\n  - cca:\n  - tags\n",
    "plugins:\n  search:\n    lang: [en,\n      de]\n",
    "plugins:\n  - material/cca:\n      redact:\n        allow:\n          - |\n            x\n\n  - tags\n",
    "plugins:\n  - cca:\n      team: # ours\n        branch: b # kept\n      user: !ENV WHO\n",
    "plugins:\n  - cca:\n      team:\n",
]
TAILS = ["", "# end", "nav:\n  - a.md\n", "x: !!python/name:a.b\ny:\n"]


@given(
    st.sampled_from(PLUGINS), st.sampled_from(TAILS), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\ufeff"])
)
def test_mkdocs_yml_only_gains(tmp_path_factory, plugins, tail, newline, mark):
    text = f"{mark}# Head\nsite_name: Café\n{plugins}{tail}".replace("\n", newline)
    edited = config.with_team(text, TEAM, "https://acme.example/")
    rest = iter(edited.replace("cca: #", "cca #").split(newline))
    assert all(line in rest for line in text.split(newline) if line)
    assert "\n" not in edited.replace(newline, "")
    file = tmp_path_factory.getbasetemp() / "mkdocs.yml"
    file.write_bytes(edited.encode())
    assert settings.read(file).team.project == "shop" and (bool(plugins) or "- search" in edited)
    assert config.with_team(edited, {"site": "public"}, None) == edited.replace("encrypted", "public")


@pytest.mark.parametrize(
    "text",
    ["plugins: [search]\n", "INHERIT: base.yml\n", "x: &p\n  - search\nplugins: *p\n", "plugins:\n  - cca: {}\n"],
)
def test_what_cannot_be_edited_safely_is_printed(solo, text):
    write(solo, "base.yml", "plugins:\n  - tags\n")
    write(solo, "mkdocs.yml", text)
    assert 'site: "encrypted"' in solo.cca("init").out
    assert (solo.repo / "mkdocs.yml").read_text() == text


def test_the_claude_hook_exports_and_leaves_other_settings_alone(solo):
    theirs = {"env": {"A": "é"}, "hooks": {"SessionEnd": [{"hooks": [{"type": "command", "command": "true"}]}]}}
    file = solo.repo / ".claude/settings.local.json"
    before = (json.dumps(theirs, indent=4, ensure_ascii=False) + "\n").replace("\n", "\r\n").encode()
    file.parent.mkdir()
    file.write_bytes(before)
    for _ in range(2):
        solo.cca("init", "--hook")
    assert solo.git("status", "--porcelain") == ""
    _, group = json.loads(file.read_bytes())["hooks"]["SessionEnd"]
    solo.session(1)
    env = solo.env | {"CLAUDE_PROJECT_DIR": str(solo.repo)}
    subprocess.run(["sh", "-c", group["hooks"][0]["command"]], cwd=solo.home, env=env, input=b"{}", check=True)
    assert solo.file(1) and settings.read(solo.repo / "mkdocs.yml").team is None
    solo.edit(1, "<!-- cca:data", "")
    failed = subprocess.run(["sh", "-c", group["hooks"][0]["command"]], env=env, input=b"{}", capture_output=True)
    assert failed.returncode == 1 and b"incomplete" in failed.stderr  # only status 2 blocks, and stderr is what shows

    solo.cca("init", "--hook", "--remove")
    assert file.read_bytes() == before
    for broken in ("{,}", "[]", '{"hooks": {"SessionEnd": {}}}'):
        file.write_text(broken)
        assert "left alone" in solo.cca("init", "--hook", status=1).err and file.read_text() == broken


def test_someone_elses_pre_push_hook_is_kept(solo):
    write(solo, ".git/hooks/pre-push", "make test\n")
    assert "cca_site push --pre-push" in solo.cca("init", "--pre-push").out
    assert settings.read(solo.repo / "mkdocs.yml").team is not None
    solo.cca("init", "--pre-push", "--remove")
    assert (solo.repo / ".git/hooks/pre-push").read_text() == "make test\n"


@pytest.mark.parametrize("name", ["", "cca-site"])
def test_the_workflow_never_installs_by_name(name):
    (step,) = yaml.safe_load(workflows.render("install", PLANS[1]))
    script = "python() { echo installed; }\n" + step["run"]
    done = subprocess.run(
        ["bash", "-ec", script], env=os.environ | {"CCA_SOURCE": name}, capture_output=True, text=True
    )
    assert done.returncode == 1 and "Set CCA_SOURCE" in done.stdout


def test_a_hook_that_the_team_shares_gets_no_path_of_this_machine(solo):
    solo.git("config", "core.hooksPath", ".githooks")
    assert "&& cca push --pre-push" in solo.cca("init", "--pre-push").out
    assert not (solo.repo / ".githooks").exists()


def test_removing_the_only_hook_leaves_no_trace_in_the_settings(solo):
    write(solo, ".claude/settings.local.json", '{"model": "opus"}')
    solo.cca("init", "--hook")
    assert "Removed" in solo.cca("init", "--hook", "--remove").out
    assert json.loads((solo.repo / ".claude/settings.local.json").read_text()) == {"model": "opus"}
    assert "has no Claude Code hook" in solo.cca("init", "--hook", "--remove").out


def test_a_workflow_that_the_team_took_over_is_left_alone(solo):
    write(solo, ".github/workflows/cca-notify.yml", "name: Ours\n")
    assert "left alone" in solo.cca("init").out
    assert (solo.repo / ".github/workflows/cca-notify.yml").read_text() == "name: Ours\n"
