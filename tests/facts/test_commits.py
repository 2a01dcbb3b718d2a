import pytest

from cca_site.model.facts import commits
from cca_site.sources.outcomes import note_shell
from tests.analysis.sessions import Script


def committing(*runs):
    """Each run is a command and what it printed."""
    script = Script(branch="feat/vat")
    for command, output in runs:
        note_shell(script.session, command, script.result(script.call("Bash", command), text=output))
    return script.session


def hashes(session):
    return [commit.hash for commit in commits.made_by(session)]


@pytest.mark.parametrize(
    "command",
    [
        "cd /tmp/x && git commit -m Try",
        "git -C ../admin commit -m Try",
        'dir=$(mktemp -d)\ncd "$dir"\ngit commit -m Try',
        "git init sandbox && (cd sandbox; git commit -m Try)",
        "git clone https://example.com/a/lib.git && cd lib && git commit -m Try",
        "git clone https://example.com/a/lib/ && cd lib && git commit -m Try",
        "git clone ../lib/.git && cd lib && git commit -m Try",
        "git clone -o up -c a.b=c git@example.com:lib.git && cd lib && git commit -m Try",
        "bash -c 'cd ~/notes && git commit -m Try'",
    ],
)
def test_a_commit_in_another_repository_is_void(command):
    session = committing((command, "[main abc1234] Try"))
    assert (hashes(session), commits.void(session)) == ([], {"abc1234"})


@pytest.mark.parametrize(
    "command",
    [
        "cd web && git commit -m Try",
        "git -C /shop/.worktrees/2 commit -m Try",
        "(cd /tmp && ls) && git commit -m Try",
        "cd /tmp && ls && cd - && git commit -m Try",
        "cd $(git rev-parse --show-toplevel) && git commit -m Try",
        "git commit -m \"$(cat <<'EOF'\ncd /tmp; git commit\nEOF\n)\"",
        "git init && git commit -m Try",
    ],
)
def test_a_commit_in_this_repository_stands(command):
    assert hashes(committing((command, "[main abc1234] Try"))) == ["abc1234"]


@pytest.mark.parametrize("command", ["cd /tmp/x && git init", "cd /tmp/x", "cd", "cd /tmp/x && cd /shop && cd -"])
def test_a_shell_that_stayed_in_another_repository_is_told_by_the_branch(command):
    away, back = ("git commit -m A", "[master aaaaaaa] A"), ("git commit -m B", "[feat/vat bbbbbbb] B")
    assert hashes(committing((command, ""), away, back)) == ["bbbbbbb"]


def test_only_the_last_form_of_an_amended_commit_stands():
    session = committing(
        ("git commit -m Rates", "[feat/vat aaaaaaa] Rates"),
        ("git commit -m Totals", "[feat/vat bbbbbbb] Totals"),
        ("git commit --amend --no-edit", "[feat/vat ccccccc] Totals"),
        ("git commit --amend -m 'Round totals'", "[feat/vat ddddddd] Round totals"),
        ("git commit --amend --no-edit", "[feat/vat eeeeeee] Made by the person"),
    )
    assert (hashes(session), commits.void(session)) == (["aaaaaaa", "ddddddd", "eeeeeee"], {"bbbbbbb", "ccccccc"})


def test_a_commit_picked_again_onto_its_own_branch_stands_once():
    session = committing(
        ("git commit -m Rates", "[feat/vat aaaaaaa] Rates"),
        ("git reset --hard main && git cherry-pick aaaaaaa", "[feat/vat bbbbbbb] Rates"),
        ("git checkout release && git cherry-pick bbbbbbb", "[release ccccccc] Rates"),
    )
    assert hashes(session) == ["bbbbbbb", "ccccccc"]


@pytest.mark.parametrize(
    ("reset", "subject", "standing"),
    [
        ("git reset --soft HEAD~1", "Round totals", "ac"),
        ("git reset HEAD^", "Totals", "ac"),
        ("git reset --soft HEAD~2", "Both", "c"),
        ("git reset --hard aaaaaaa", "Totals", "ac"),
        ("git branch spare && git reset --hard HEAD~1", "Other work", "abc"),
        ("git reset HEAD~1 -- cart.py", "Totals", "abc"),
        ("git -C /tmp/x reset HEAD~1", "Other work", "abc"),
        ("git reset cart.py", "Totals", "abc"),
    ],
)
def test_a_commit_undone_by_a_reset_and_made_again_stands_once(reset, subject, standing):
    session = committing(
        ("git commit -m Rates", "[feat/vat aaaaaaa] Rates"),
        ("git commit -m Totals", "[feat/vat bbbbbbb] Totals"),
        (reset, ""),
        (f"git commit -m '{subject}'", f"[feat/vat ccccccc] {subject}"),
    )
    assert hashes(session) == [letter * 7 for letter in standing]


def test_a_quiet_amend_is_known_by_the_log_that_follows():
    quiet = "git commit -q --amend --no-edit && git log --oneline -2", "bbbbbbb Rates\n1234567 Start"
    assert hashes(committing(("git commit -m Rates", "[feat/vat aaaaaaa] Rates"), quiet)) == ["bbbbbbb"]
