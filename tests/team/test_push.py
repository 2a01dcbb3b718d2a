import copy
import os
import shutil

import pytest

from cca_site import workspace
from cca_site.archive.store import Archive
from cca_site.model import Event, Session
from cca_site.support.errors import CcaError
from cca_site.team import remotes
from cca_site.team.mirror import Mirror
from cca_site.team.pushing.push import push
from cca_site.team.pushing.selection import Wanted
from cca_site.team.scaffold import NOTIFY
from cca_site.workspace.settings import Team
from tests.histories import fake_token, tree
from tests.team.hosts import BRANCH, git, session_id


def test_shares_the_recorded_branch_and_leaves_the_clone_alone(world, dev):
    dev.session(1).spawn("a1")
    dev.session(2, "feat")
    dev.session(3, branch=None)  # export infers `main`
    switched = dev.session(4, "feat")
    switched.branch = "main"
    switched.turn()
    (dev.repo / "staged.txt").write_text("work")
    dev.git("add", "staged.txt")

    def gits_own_files():
        return {path: data for path, data in tree(dev.repo / ".git").items() if not path.startswith("cca-")}

    before = gits_own_files()

    assert "Would push" in dev.cca("push", "--dry-run").out
    assert world.files() == []
    assert "1 session with no recorded branch" in dev.cca("push").err
    assert world.shared() == [1, 4]
    assert sum("subagents/agent-a1.md" in path for path in world.files()) == 1
    assert {".github/workflows/cca-notify.yml", "vercel.json"} <= set(world.files())
    assert gits_own_files() == before
    assert dev.git("status", "--porcelain") == "A  staged.txt"

    assert "2 sessions already shared" in dev.cca("push").out
    assert git(world.origin, "rev-list", "--count", BRANCH) == "1"
    dev.cca("push", "00000003")
    assert world.shared() == [1, 3, 4]
    dev.cca("push", "--all")
    assert world.shared() == [1, 2, 3, 4]


def test_shares_nothing_of_teammates_other_projects_or_version_1(world, dev):
    namesake = dev.home / "private/shop"
    git(dev.home, "init", "-q", namesake)
    dev.session(1)
    dev.session(2, cwd=namesake)
    dev.session(3, cwd=dev.home / "gone/shop")
    dev.cca("export", "--all-projects")
    theirs = Session(
        source="claude", id="t", user="reviewer", project="shop", branch="main", events=[Event("prompt", "k", "Hi")]
    )
    Archive(dev.repo / "sessions").save(theirs, "reviewer/main/undated-t.md")
    (dev.repo / "sessions/dev").mkdir()
    old = "---\nsessionId: old\ngitBranch: main\n---\n\n## 🧑 User\n\nHello\n"
    (dev.repo / "sessions/dev/2026-01-01-00-00-00-0000000f.md").write_text(old, "utf-8")

    dev.cca("push", "--all")
    assert [path for path in world.files() if path.endswith(".md")] == ["dev/main/2026-03-01-11-50-02-00000001.md"]
    assert "another project" in dev.cca("push", "00000002", status=1).err
    assert "a session of reviewer" in dev.cca("push", "t", status=1).err


def test_a_push_that_loses_the_race_lands_on_top(world, dev, monkeypatch):
    rival = world.person("api-dev", "shop-2")
    rival.session(2)
    dev.session(1)
    publish = Mirror.publish

    def late(*arguments):
        monkeypatch.setattr(Mirror, "publish", publish)
        assert rival.start("push").wait() == 0
        return publish(*arguments)

    monkeypatch.setattr(Mirror, "publish", late)
    dev.cca("push")
    assert world.shared() == [1, 2]
    assert git(world.origin, "rev-list", "--count", BRANCH) == "2"
    assert 'project: "shop"' in world.text(2)


def test_a_secret_or_a_huge_file_holds_back_only_its_session(world, dev):
    dev.set(max_file_mb=1)
    dev.session(1)
    dev.session(2).tool("Bash", {"command": "echo " + "word " * 300_000}, "")
    dev.session(3)
    dev.cca("export")
    with dev.file(3).open("a") as file:
        file.write("\n")
    stray = dev.file(3).read_text("utf-8").replace(session_id(3), session_id(4)).replace("🧑 User", fake_token())
    dev.file(3).with_name("2026-03-01-11-50-02-00000004.md").write_text(stray, "utf-8")

    said = dev.cca("push", status=1).err
    assert "past the host's limit of 1 MB" in said
    assert "it holds a secret: github" in said.lower()
    assert fake_token() not in said
    assert world.shared() == [1, 3]


def test_a_shared_copy_is_not_parsed_again_while_it_is_what_export_wrote(world, dev, monkeypatch):
    dev.session(1, "feat")
    dev.session(2, "feat", "Ask ACME-1234.")
    dev.cca("push", "--all")
    with monkeypatch.context() as patch:
        patch.setattr("cca_site.team.pushing.draft.Copies", None)
        assert "Nothing to push" in dev.cca("push").out
    (file,) = (dev.repo / "sessions").rglob("*-00000002.md")
    file.write_text(file.read_text("utf-8").replace("ACME-1234", "them"), "utf-8")
    dev.cca("push")
    assert "ACME-1234" not in world.text(2)


def test_the_scan_in_workers_holds_back_a_secret_too(world, dev, monkeypatch):
    monkeypatch.setenv("CCA_START_METHOD", "spawn")
    monkeypatch.setenv("CCA_JOBS", "2")
    dev.session(1)
    dev.session(2, prompt="PLACEHOLDER")
    dev.cca("export")
    (file,) = (dev.repo / "sessions").rglob("*-00000002.md")
    file.write_text(file.read_text("utf-8") + f"\n{fake_token()}\n", "utf-8")
    with dev.environment():
        result = push(workspace.find(dev.repo), Wanted(everything=True))
    assert world.shared() == [1]
    assert "it holds a secret" in result.held_back[0]


def test_a_branch_rule_is_explained_and_nothing_is_lost(world, dev):
    dev.session(1)
    rule = world.hook("echo 'GH013: Repository rule violations found' >&2; exit 1")
    said = dev.cca("push", status=1).err
    assert "GH013" in said and f"exempt {BRANCH}" in said
    rule.unlink()
    dev.cca("push")
    assert world.shared() == [1]


def test_sessions_land_when_the_workflow_may_not(world, dev):
    dev.session(1)
    rule = world.hook(
        "read old new ref; git ls-tree -r $new | grep -q workflows || exit 0\n"
        "echo 'refusing to allow an OAuth App to create or update workflow' >&2; exit 1"
    )
    assert "starts no deployment" in dev.cca("push").err
    assert world.shared() == [1]
    rule.unlink()
    dev.cca("push")
    assert ".github/workflows/cca-notify.yml" in world.files()


def test_says_what_is_missing(world, dev, repo, cca):
    advice = cca("push", cwd=repo, status=1).stderr
    assert "cca init" in advice and "merge that branch" in advice
    dev.session(1)
    dev.set(branch="main")
    assert "is not an archive" in dev.cca("push", status=1).err
    shutil.rmtree(world.origin)
    assert "cannot read" in dev.cca("push", status=1).err
    dev.git("remote", "remove", "origin")
    assert "no remote named 'origin'" in dev.cca("push", status=1).err
    dev.git("checkout", "-q", "--detach")
    assert "no branch is checked out" in dev.cca("push", status=1).err


def test_a_separate_repository_gets_the_archive(world, dev):
    separate = world.root / "archive.git"
    git(world.root, "init", "-q", "--bare", separate)
    assert "CCA_DISPATCH_TOKEN" in dev.cca("init", "--remote", separate).out
    dev.session(1)
    dev.cca("push")
    assert world.files() == []
    assert "00000001.md" in git(separate, "ls-tree", "-r", "--name-only", BRANCH)


@pytest.mark.parametrize(
    ("status", "kind", "refusal"),
    [
        (200, "application/x-git-upload-pack-advertisement", "anyone can read"),
        (200, "text/html", "cannot tell"),
        (404, "text/plain", "cannot tell"),
        (429, "text/plain", "cannot tell"),
        (503, "text/plain", "cannot tell"),
    ],
)
def test_only_a_demand_for_credentials_proves_a_remote_private(api, status, kind, refusal):
    url = api.url.replace("//", "//dev:word@") + "/shop.git"
    remote = remotes.Remote(url, url)
    api.faults = [(status, {"Content-Type": kind}, "")] * 2
    with pytest.raises(CcaError, match=f"^{refusal}") as caught:
        remotes.check_private(remote, Team())
    assert "word" not in str(caught.value)
    remotes.check_private(remote, Team(public_remote=True))
    if refusal == "cannot tell":
        remotes.check_private(remote, Team(private_remote=True))
    else:
        with pytest.raises(CcaError):
            remotes.check_private(remote, Team(private_remote=True))
    remotes.check_private(remote, Team())  # the faults are used up, and it answers 401
    assert api.requests == [("GET", "/shop.git/info/refs?service=git-upload-pack", None)] * 3


def test_push_asks_the_address_that_it_would_push_to(world, dev, api):
    dev.git("remote", "set-url", "--push", "origin", f"{api.url}/shop.git")
    dev.session(1)
    api.faults = [(200, {"Content-Type": "application/x-git-upload-pack-advertisement"}, "")]
    assert "anyone can read" in dev.cca("push", status=1).err
    assert len(api.requests) == 1


def test_the_archive_token_and_the_clones_own_settings_reach_git(dev, api, monkeypatch):
    dev.git("remote", "set-url", "origin", f"{api.url}/shop.git")
    dev.git("config", "http.extraheader", "Authorization: Basic own")
    api.faults = [(404, {}, "")] * 2
    dev.cca("pull", status=1)
    monkeypatch.setenv("CCA_ARCHIVE_TOKEN", "t")
    dev.cca("pull", status=1)
    assert [sent for _, _, sent in api.requests] == ["Basic own", "Basic eC1hY2Nlc3MtdG9rZW46dA=="]


@pytest.mark.parametrize(
    "url",
    ["git@example.com:acme/shop.git", "ssh://git@example.com:22/acme/shop.git", "https://dev:x@example.com/acme/shop/"],
)
def test_addresses_of_one_repository(url):
    assert remotes.hosted(url) == ("example.com", "acme/shop")
    assert not remotes.is_local(url)


@pytest.mark.skipif(os.name == "nt", reason="the hook's rule is a shell script")
def test_the_pre_push_hook_shares_what_is_pushed_and_never_fails_it(world, dev):
    dev.cca("init", "--pre-push")
    dev.session(1, "feat")
    dev.session(2, "main")
    dev.session(3, "fix")
    for name in ("feat", "fix"):
        dev.git("branch", name)
    dev.git_push("origin", "feat")
    assert world.shared() == [1]

    world.hook(f"! grep -q {BRANCH}")
    dev.git_push("origin", "fix")
    assert git(world.origin, "rev-parse", "fix") and world.shared() == [1]
    assert "did not take the push" in dev.cca("push", "--dry-run").err
    dev.cca("init", "--pre-push", "--remove")
    assert not (dev.repo / ".git/hooks/pre-push").exists()


@pytest.mark.skipif(os.name == "nt", reason="the remote's rule is a shell script")
def test_the_hook_shares_nothing_unless_the_team_gets_the_branch(world, dev):
    dev.cca("init", "--pre-push")
    git(world.root, "init", "-q", "--bare", "backup.git")
    dev.session(1), dev.session(2, "feat")
    dev.git("branch", "feat")
    dev.git_push("--dry-run", "origin", "feat")
    dev.git_push(world.root / "backup.git", "main", "feat")  # the team has this very `main` already
    world.hook("! grep -q feat")
    with pytest.raises(AssertionError, match="failed to push"):
        dev.git_push("origin", "feat")
    assert world.shared() == []


def test_a_session_past_the_hosts_limit_is_shortened_only_in_the_pushed_copy(world, dev):
    dev.set(max_file_mb=1)
    lines = [f"parcel {number} left the depot" for number in range(60_000)]
    session = dev.session(1).turn(output="\n".join(lines)).turn(output="\n".join(lines[:200]).upper())
    assert "cut to fit" in dev.cca("push").err
    text = world.text(1)
    assert "characters cut" in text and "parcel 30000 " not in text and "PARCEL 100 " in text
    assert "Nothing to push" in dev.cca("push").out
    session.turn("Go on.")
    dev.cca("push"), dev.cca("pull")
    local = dev.file(1).read_text("utf-8")
    assert "Go on." in world.text(1) and "parcel 30000 " in local and "edited" not in local


def test_the_hook_follows_no_branch_to_another_remote(world, dev):
    dev.cca("init", "--pre-push")
    elsewhere = world.root / "elsewhere.git"
    git(world.root, "init", "-q", "--bare", elsewhere)
    dev.set(remote=str(elsewhere))
    dev.session(1, "feat")
    dev.git("branch", "feat")
    dev.git_push("origin", "feat")
    assert git(elsewhere, "for-each-ref") == ""

    dev.cca("push", "--branch", "feat")
    dev.session(2, "fix")
    dev.git("branch", "fix")
    dev.git_push("origin", "fix")
    assert git(elsewhere, "rev-list", "--count", BRANCH) == "2"


def test_the_lines_for_an_existing_hook_leave_it_its_input_and_status(world, dev):
    hook, theirs = dev.repo / ".git/hooks/pre-push", "cat > ../heard\ntest ! -e ../red\n"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(theirs)
    lines = dev.cca("init", "--pre-push").out.partition("\n\n")[2]
    hook.write_text(f"#!/bin/sh -e\n{lines}{theirs}")
    hook.chmod(0o755)
    dev.session(1, "feat")
    dev.git("branch", "feat")
    (dev.home / "red").touch()
    with pytest.raises(AssertionError, match="failed to push"):
        dev.git_push("origin", "feat")
    (dev.home / "red").unlink()
    dev.git_push("origin", "feat")
    assert world.shared() == [1] and (dev.home / "heard").read_text().startswith("refs/heads/feat ")


def test_lines_added_to_our_hook_are_kept(dev):
    dev.cca("init", "--pre-push")
    hook = dev.repo / ".git/hooks/pre-push"
    changed = hook.read_text().replace("exit 0", "make test")
    hook.write_text(changed)
    assert "left alone" in dev.cca("init", "--pre-push").out
    assert "by hand" in dev.cca("init", "--pre-push", "--remove").out
    assert hook.read_text() == changed


def test_a_throttled_public_repository_is_not_taken_for_private(api, monkeypatch):
    monkeypatch.setattr(remotes, "_APIS", {api.url.partition("//")[2]: api.url})
    remote = remotes.Remote(*[f"{api.url}/acme/shop.git"] * 2)
    api.faults = [(401, {}, ""), (200, {}, {"private": False}), (401, {}, ""), (404, {}, {})]
    with pytest.raises(CcaError, match="anyone can read"):
        remotes.check_private(remote, Team())
    remotes.check_private(remote, Team())
    assert api.requests[1::2] == [("GET", "/repos/acme/shop", None)] * 2


def test_what_was_taken_out_in_another_worktree_stays_out(world, dev):
    other = copy.copy(dev)
    other.repo = dev.home / "feat"
    dev.git("worktree", "add", "-q", "-b", "feat", other.repo)
    other.session(1, "feat", "Call the zebra now")
    other.session(2, "feat")
    for person in (dev, other):
        person.cca("export")
    file = dev.file(1)
    text = file.read_text("utf-8")
    file.unlink()  # as an editor saves, which ends the hard link
    file.write_text(text.replace("the zebra ", ""), "utf-8")
    dev.file(2).unlink()
    other.cca("push")
    assert world.shared() == [1] and "zebra" not in world.text(1)


def test_an_archive_that_projects_share_gives_only_this_ones(world, dev):
    config = dev.repo / "mkdocs.yml"
    config.write_text(config.read_text().replace('archive: "sessions"', "archive: ~/all"))
    other = copy.copy(dev)
    other.repo = dev.home / "private"
    git(dev.home, "init", "-q", other.repo)
    other.session(2)
    other.cca("export", dev.home / "all")
    other.session(3, cwd=other.repo / "gone")
    dev.session(1)
    dev.cca("push")
    assert world.shared() == [1]
    shutil.rmtree(other.repo / ".git")
    dev.cca("push", "00000002", status=1)


def test_the_push_after_an_init_renews_the_archive_branchs_workflow(world, dev):
    def there():
        return git(world.origin, "show", f"{BRANCH}:{NOTIFY}")

    behind = world.person("api-dev")
    dev.session(1), behind.session(2)
    dev.cca("push")
    (dev.repo / ".github/workflows/cca-site.yml").unlink()
    (dev.repo / ".github/workflows/docs.yml").write_text("jobs: {a: {steps: [{uses: actions/deploy-pages@v4}]}}")
    dev.cca("init", "--yes")
    dev.cca("push", "--dry-run")
    assert "docs.yml" not in there()
    dev.cca("push")
    behind.cca("push")
    assert 'WORKFLOW: "docs.yml"' in there()

    with world.by_hand() as folder:
        (folder / NOTIFY).write_text("name: our own\n")
    dev.cca("init", "--yes")
    dev.cca("push")
    assert there() == "name: our own"


def test_a_session_that_cannot_be_exported_fails_the_push_but_not_the_others(world, dev):
    dev.session(1)
    dev.cca("export")
    dev.edit(1, "<!-- cca:data", "")
    dev.session(2)
    assert "no longer line up" in dev.cca("push", session_id(2), status=1).err
    assert world.shared() == [2]
