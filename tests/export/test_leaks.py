"""Ways round a removal: a resumed copy, a stored session that is older than a pattern, a wipe, and another project."""

import json
import shutil
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from cca_site import workspace
from cca_site.export.options import Options
from cca_site.library import Library
from cca_site.mcp.tools import Tools
from cca_site.sources import registry
from tests.e2e.test_share import unpacked
from tests.export.test_export import PATH
from tests.export.test_keeping import SECRET, edit, holds
from tests.export.test_rules import configure
from tests.histories import Transcript, tree
from tests.review.team import CART

COPY = "cccccccc-0000-4000-8000-000000000002"
TICKET = "      redact:\n        patterns:\n          ticket: 'ZQ[0-9]{400}END'"


def resume(original, id=COPY):
    """A copy as older releases make it: the same records under a new session id, with no mark."""
    copy = Transcript(original.home, original.cwd, id, start=original.clock)
    for line in original.path.read_text().splitlines():
        copy.raw(json.dumps(json.loads(line) | {"sessionId": id}) + "\n")
    copy.parent = original.parent
    return copy


def prompts(folder, id, **options):
    library = Library.of_workspace(workspace.find(folder), Options(**options))
    session = library.load(library.find(id))
    return [event.text for event in session.events if event.kind == "prompt"], len(session.requests)


@pytest.mark.parametrize("removal", ["forgotten", "forgotten unexported", "edited", "set aside", "none"])
def test_a_resumed_copy_does_not_repeat_a_deleted_original(cca, home, repo, transcript, export, archive, removal):
    transcript.turn(SECRET)
    if removal != "forgotten unexported":
        export()
    if removal.startswith("forgotten"):
        cca("forget", transcript.id, cwd=repo)
    elif removal == "edited":
        edit(archive, SECRET, "gone")
    elif removal == "set aside":
        (archive.root / PATH).unlink()
    export()
    copy = resume(transcript).turn("Go on.")
    copy.raw(json.dumps({"type": "summary", "summary": SECRET, "leafUuid": transcript.parent}) + "\n")
    transcript.path.unlink()
    assert prompts(repo, COPY) == (["Go on."], 2)
    export()
    copy.turn("And on.")
    export()
    assert prompts(repo, COPY) == (["Go on.", "And on."], 4)
    assert holds(archive.root, SECRET) == (removal == "none")
    if removal != "set aside":
        export(archive=home / "out", all_projects=True)
        assert holds(home / "out", SECRET) == (removal == "none")


def test_a_resumed_copy_loses_what_its_original_gained_after_it_was_forgotten(cca, repo, transcript, export, archive):
    export()
    cca("forget", transcript.id, cwd=repo)
    transcript.turn(SECRET)
    export()
    resume(transcript).turn("Go on.")
    transcript.path.unlink()
    export()
    assert prompts(repo, COPY) == (["Go on."], 2)
    assert not holds(archive.root, SECRET)


def test_forgetting_a_copy_does_not_forget_the_original_that_it_repeats(cca, home, repo, transcript, export):
    transcript.turn(SECRET)
    copy = resume(transcript).turn("Go on.")
    export()
    cca("forget", COPY, cwd=repo)
    transcript.path.rename(home / "away")
    export()
    (home / "away").rename(transcript.path)
    copy.path.unlink()
    cca("export", home / "out", cwd=repo)
    assert holds(home / "out", SECRET)


def test_a_forgotten_history_that_cannot_be_read_stops_no_export(cca, repo, transcript, export, monkeypatch):
    export()
    cca("forget", transcript.id, cwd=repo)
    transcript.turn()
    monkeypatch.setattr(registry.load("claude"), "read", lambda candidate: 1 / 0)
    assert not export().failures


def test_a_copy_of_a_copy_keeps_what_neither_original_stored(repo, transcript, export):
    middle = resume(transcript, "middle").turn("Second.")
    export()
    resume(middle.turn("Never exported.")).turn("Go on.")
    Transcript(transcript.home, repo, "unrelated").turn("At the same time.")
    transcript.path.unlink(), middle.path.unlink()
    export()
    assert prompts(repo, COPY) == (["Never exported.", "Go on."], 4)
    assert prompts(repo, "unrelated") == (["At the same time."], 2)


def test_a_new_pattern_applies_before_a_stored_quotation_is_clipped(cca, home, repo, export, archive):
    prompt, file = f"Close ticket ZQ{'7' * 400}END now.", repo / "cart.py"
    session = Transcript(home, repo, start=datetime.now(UTC) - timedelta(minutes=1)).prompt(prompt)
    session.tool("Write", {"file_path": str(file), "content": CART}, "Created", type="create")
    file.write_text(CART)
    export()
    shutil.rmtree(home / ".claude")
    configure(repo, TICKET)
    before = tree(archive.root)
    tools = Tools(repo, Options())
    tools.refresh()
    answers = [tools.sessions(), tools.search("ticket"), tools.inspect("479c"), tools.handoff("479c"), tools.review()]
    answers = [tools.redact(text) for text in answers]
    answers += [cca(*command, cwd=repo).stdout for command in (["handoff", "479c"], ["review", "--json"])]
    cca("share", "479c", "-o", home / "shared.html", cwd=repo)
    for text in [*answers, unpacked((home / "shared.html").read_text("utf-8"))]:
        assert "Close ticket" in text and "ZQ777777" not in text
    assert tree(archive.root) == before


def test_a_subagent_stays_set_aside_after_a_wipe(home, repo, transcript, export, archive):
    transcript.spawn("a1"), transcript.spawn("a2")
    export()
    next(archive.root.rglob("agent-a1.md")).unlink()
    export()
    shutil.rmtree(archive.root)
    for _ in ("with the history", "without it"):
        library = Library.of_workspace(workspace.find(repo), Options())
        assert [agent.id for agent in library.load(library.last()).subagents] == ["a2"]
        shutil.rmtree(home / ".claude", ignore_errors=True)


@pytest.mark.parametrize("pattern", ["configured", "added later", "remembered"])
def test_all_projects_gives_each_session_its_own_projects_patterns(home, repo, transcript, export, pattern):
    other = home / "bakery"
    subprocess.run(["git", "init", "-q", other], check=True)
    Transcript(home, other, "theirs").turn("Bill Initech.")
    transcript.turn("Initech is no secret here.")
    if pattern == "added later":
        export(other), export(archive=home / "out", all_projects=True)
        assert prompts(repo, "theirs", all_projects=True)[0] == ["Bill Initech."]
    configure(other, "      redact:\n        patterns:\n          client: Initech")
    if pattern == "remembered":
        export(other)
        (other / "mkdocs.yml").unlink()
    assert prompts(repo, "theirs", all_projects=True)[0] == ["Bill [REDACTED:client]."]
    export(archive=home / "out", all_projects=True)
    assert not holds(home / "out", "Bill Initech") and holds(home / "out", "Initech is no secret")


@pytest.mark.parametrize(
    ("lines", "cause"),
    [("      redact: {patterns: {client: Initech", "mkdocs.yml is not valid YAML"), ("INHERIT: base.yml", "base.yml")],
)
def test_all_projects_holds_back_a_project_whose_patterns_cannot_be_read(home, transcript, export, lines, cause):
    other = home / "bakery"
    subprocess.run(["git", "init", "-q", other], check=True)
    Transcript(home, other, "theirs").turn("Bill Initech.")
    configure(other, lines)
    report = export(archive=home / "out", all_projects=True)
    (failure,) = report.failures
    assert str(other / cause) in failure
    assert len(report.new) == 1 and not holds(home / "out", "Initech")
    configure(other, "      redact:\n        patterns: {client: Initech}")
    assert not export(archive=home / "out", all_projects=True).failures
    assert holds(home / "out", "Bill [REDACTED:client].")


def test_a_resumed_copy_with_nothing_of_its_own_is_no_session(cca, repo, transcript, export, archive):
    transcript.turn(SECRET)
    export()
    cca("forget", transcript.id, cwd=repo)
    resume(transcript)
    transcript.path.unlink()
    assert export().new == [] and not holds(archive.root, SECRET)
