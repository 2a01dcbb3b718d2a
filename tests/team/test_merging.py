"""One person on two machines, and teammates who pull."""

import json
import shutil

import pytest

from cca_site import workspace
from cca_site.archive.store import Archive
from cca_site.team import shared
from tests.histories import tree
from tests.team.hosts import BRANCH, git, session_id


def copy_history(transcript, person):
    """The session as it stands, on another machine."""
    other = person.session(int(transcript.id[:8], 16))
    other.path.write_text(transcript.path.read_text().replace(json.dumps(transcript.cwd), json.dumps(other.cwd)))
    other.count, other.parent, other.clock = transcript.count, transcript.parent, transcript.clock
    return other


def listed(person):
    return sorted(int(row.id[:8], 16) for row in Archive(person.repo / "sessions").summaries())


@pytest.fixture
def laptop(world, dev):
    return world.person("dev")


def test_an_older_copy_never_replaces_a_newer(world, dev, laptop):
    session = dev.session(1)
    copy_history(session, laptop)
    session.turn("Now the cart.")
    dev.cca("push")
    assert "1 session already shared" in laptop.cca("push").out
    assert "Now the cart." in world.text(1)
    laptop.cca("export", "--force")
    assert "Now the cart." in laptop.file(1).read_text("utf-8")
    assert "edited" not in laptop.file(1).read_text("utf-8")


def test_two_machines_merge_and_settle(world, dev, laptop):
    session = dev.session(1)
    other = copy_history(session, laptop)
    session.turn("On the desk.").spawn("a1")
    other.count += 100
    other.turn("On the train.")
    for person in (dev, laptop, dev):
        person.cca("push")
    text = world.text(1)
    assert "On the desk." in text and "On the train." in text and '"prompts": 3' in text
    assert "edited" not in text
    assert any("agent-a1" in path for path in world.files())
    assert all("Nothing to push" in person.cca("push").out for person in (laptop, dev))


def test_edits_win_over_a_longer_copy_and_later_edits_over_earlier(world, dev, laptop):
    session = dev.session(1, prompt="Bill Initech and Hooli.")
    other = copy_history(session, laptop)
    dev.cca("push")
    dev.edit(1, "Initech", "a customer")
    dev.cca("push", "--branch", "another")  # a correction goes with any push
    other.turn("Go on.")
    laptop.cca("push")
    assert "Bill a customer and Hooli." in world.text(1) and "Go on." in world.text(1)

    dev.edit(1, "Hooli", "a second, longer name")
    dev.cca("push")
    other.turn("And on.")
    laptop.cca("push")
    assert "Bill a customer and a second, longer name." in world.text(1) and "And on." in world.text(1)
    assert "Hooli" not in laptop.file(1).read_text("utf-8")


def test_a_new_title_reaches_teammates_and_outlasts_growth(world, dev):
    def titles():
        dev.cca("push")
        for person in (dev, kim):
            person.cca("pull")
        return [row.title for person in (dev, kim) for row in Archive(person.repo / "sessions").summaries()]

    kim, session = world.person("kim"), dev.session(1, prompt="hi")
    assert titles() == ["hi", "hi"]
    dev.cca("rename", session.id, "Round the totals")
    session.turn("And the tax.")
    assert titles() == ["Round the totals", "Round the totals"]
    kim.cca("rename", session.id, "My own name")
    dev.cca("rename", session.id, "A second thought")
    session.turn("And the fees.")
    assert titles() == ["A second thought", "My own name"]
    assert "And the fees." in kim.cca("view", session.id).out


def test_an_edit_made_on_the_host_is_kept(world, dev):
    session = dev.session(1, prompt="Bill Initech.")
    dev.cca("push")
    with world.by_hand() as folder:
        (file,) = folder.glob("dev/main/*.md")
        file.write_text(file.read_text("utf-8").replace("Initech", "someone else"), "utf-8")
    session.turn("Go on.")
    dev.cca("push")
    assert "Initech" not in world.text(1) and "Go on." in world.text(1)


def test_pull_follows_the_team_and_keeps_local_work(world, dev):
    mate = world.person("api-dev")
    assert "Nothing has been pushed" in mate.cca("pull").out
    session = dev.session(1)
    session.spawn("a1")
    dev.cca("push")
    mate.session(2)
    mate.cca("export")
    assert "1 new" in mate.cca("pull").out
    session.turn("More.")
    dev.cca("push")
    assert "0 new, 1 updated" in mate.cca("pull").out
    assert tree(mate.repo / "sessions/dev") == tree(dev.repo / "sessions/dev")
    assert "0 new, 0 updated" in mate.cca("pull").out
    assert listed(mate) == [1, 2]

    mate.edit(1, "More.", "Defaced.")
    assert "--for-everyone" in mate.cca("push", "--all", status=1).err
    mate.cca("push", "--all")  # once said, it is a private matter
    assert world.shared() == [1, 2] and "Defaced" not in world.text(1)


def test_pull_keeps_an_edit_to_a_pulled_file(dev, laptop):
    session = dev.session(1, prompt="Bill Initech.")
    dev.cca("push")
    laptop.cca("pull")
    laptop.edit(1, "Initech", "someone else")
    session.turn("Go on.")
    dev.cca("push")
    for person, command in ((laptop, "pull"), (laptop, "push"), (dev, "pull")):
        person.cca(command)
        text = person.file(1).read_text("utf-8")
        assert "Initech" not in text and "Go on." in text


def test_forget_travels_and_wins(world, dev, laptop):
    mate = world.person("api-dev")
    session = dev.session(1)
    session.spawn("a1")
    dev.session(2)
    dev.session(3, "private")
    dev.cca("push")
    mate.cca("pull")
    copy_history(session, laptop).turn("Later.")

    assert "Git's history" in dev.cca("forget", "00000001").out
    dev.cca("forget", "00000003")
    assert f"remove {session_id(1)}" in dev.cca("push").out
    assert world.shared() == [2] and not any("subagents" in path for path in world.files())
    assert sum("forgotten" in path for path in world.files()) == 1
    laptop.cca("push")
    assert world.shared() == [2] and listed(laptop) == []
    assert "1 removed" in mate.cca("pull").out and listed(mate) == [2]

    dev.cca("forget", "--undo", "00000001")
    dev.cca("push")
    assert world.shared() == [2] and listed(dev) == [1, 2]
    dev.cca("push", "00000001")
    assert world.shared() == [1, 2] and not any("forgotten" in path for path in world.files())


def test_a_forgotten_subagent_goes_for_the_team(world, dev):
    mate = world.person("api-dev")
    dev.session(1, "feat").spawn("a1")
    dev.cca("push", "--all")
    mate.cca("pull")
    dev.cca("forget", "00000001/a1")
    dev.cca("push")
    mate.cca("pull")
    assert world.shared() == [1] and not any("agent-a1" in path for path in world.files())
    assert not list((mate.repo / "sessions").rglob("agent-*"))


def test_dropping_a_teammates_session_is_private(world, dev):
    mate = world.person("api-dev")
    for number in (1, 2, 3):
        dev.session(number)
    dev.cca("push")
    mate.cca("pull")
    mate.file(1).unlink()
    assert "this machine only" in mate.cca("forget", "00000002").out
    mate.session(4)
    mate.cca("push", status=1)
    mate.cca("pull")
    assert world.shared() == [1, 2, 3, 4] and listed(mate) == [3, 4]
    mate.cca("forget", "--undo", "00000001")
    mate.cca("pull")
    assert listed(mate) == [1, 3, 4]


def test_pull_takes_only_sessions_and_chooses_their_paths(world, dev, tmp_path):
    dev.session(1)
    dev.cca("push")
    good = world.text(1) + "\n"

    def numbered(number):
        return good.replace(session_id(1), session_id(number))

    with world.by_hand() as folder:
        (folder / "link.md").symlink_to(dev.file(1))
        (folder / ".gitignore").write_text("!*\n")
        (folder / "page.html").write_text("<script>")
        (folder / "odd\\name: .md").write_text(numbered(2).replace('user: "dev"', 'user: "../../out"'), "utf-8")
        (folder / "huge.md").write_text(numbered(3) + " " * (1 << 20), "utf-8")
        (folder / "future.md").write_text(numbered(4).replace("cca: 2", "cca: 9"), "utf-8")
        (folder / ".cca/forgotten").mkdir()
        (folder / ".cca/forgotten/bad.json").write_text("{")
    mate = world.person("api-dev")
    mate.set(max_file_mb=1)
    said = mate.cca("pull").err
    assert "huge.md: it is past the limit" in said and "future.md: it has format version 9" in said
    files = {path for path in tree(mate.repo / "sessions") if not path.startswith(".")}
    assert files == {f"{user}/main/2026-03-01-11-50-02-0000000{n}.md" for user, n in (("dev", 1), ("out", 2))}
    assert (mate.repo / "sessions/.gitignore").read_text() == "*\n"

    dev.session(5)
    dev.cca("push")
    assert "page.html" in git(world.origin, "ls-tree", "--name-only", BRANCH) and 5 in world.shared()


def test_checkout_holds_exactly_what_was_pushed(world, dev, tmp_path):
    session = dev.session(1)
    session.spawn("a1")
    dev.session(2, "private")
    dev.cca("push")
    pushed = tree(dev.repo / "sessions/dev/main")
    session.turn("Not pushed.")
    dev.cca("export")
    folder = tmp_path / "out"
    shared.checkout(workspace.find(dev.repo), folder)
    assert [row.id for row in Archive(folder).summaries()] == [session_id(1)]
    assert tree(folder / "dev/main") == pushed


def test_edits_to_the_branch_commits_and_prs_outlive_a_merge(world, dev, laptop):
    session = dev.session(1)
    for sha in ("abc1234", "bcd2345"):
        session.tool("Bash", {"command": "git commit"}, "done", gitOperation={"commit": {"sha": sha}})
    dev.cca("push")
    laptop.cca("pull")
    dev.edit(1, 'commits: ["abc1234", ', 'prs: [{"number": 7}]\ncommits: ["fed4321", ')
    dev.edit(1, 'branch: "main"', 'branch: "tidy"')
    laptop.edit(1, '"bcd2345"]', '"eee5555"]')
    for person in (dev, laptop, dev):
        person.cca("push", "--all")
    session.turn()
    dev.cca("push", "--all")
    laptop.cca("pull")
    for person in (dev, laptop):
        (row,) = Archive(person.repo / "sessions").summaries()
        assert (row.branch, sorted(row.commits), [pr.number for pr in row.prs]) == ("tidy", ["eee5555", "fed4321"], [7])


def test_namesakes_cannot_remove_or_change_each_others_sessions(world, dev, laptop):
    namesake = world.person("dev")
    namesake.git("config", "user.email", "dev@elsewhere.example")
    dev.session(1), dev.session(2).spawn("a1"), dev.session(3), namesake.session(4)
    assert "CCA_USER" not in dev.cca("push").err
    assert "CCA_USER" in namesake.cca("push").err
    before = world.text(3)
    namesake.cca("pull")
    namesake.cca("forget", session_id(1))
    namesake.cca("forget", f"{session_id(2)}/a1")
    namesake.edit(3, "Run the tests.", "Defaced.")
    assert "CCA_USER" not in namesake.cca("push", "--all", status=1).err
    assert "another person named dev" in namesake.cca("push", session_id(3), status=1).err
    dev.cca("pull")
    assert world.shared() == listed(dev) == [1, 2, 3, 4] and world.text(3) == before
    assert any("agent-a1" in path for path in world.files())

    laptop.cca("pull")  # the same person, who may
    laptop.cca("forget", session_id(1))
    laptop.cca("forget", session_id(4))
    assert "CCA_USER" in laptop.cca("push", status=1).err
    assert world.shared() == [2, 3, 4]


def test_an_edit_with_nothing_local_to_compare_it_with_reaches_the_team(world, dev, laptop):
    dev.session(1, prompt="Count the quokkas.")
    dev.cca("push")
    file = laptop.repo / dev.file(1).relative_to(dev.repo)
    shutil.copytree(dev.repo / "sessions", laptop.repo / "sessions", dirs_exist_ok=True)
    file.write_text(file.read_text("utf-8").replace("quokkas", "animals"), "utf-8")
    laptop.cca("push")
    assert "quokkas" not in world.text(1) and "animals" in world.text(1)
    dev.cca("push")
    assert "quokkas" not in world.text(1)
