"""A value that turns out to be a secret only after it was stored."""

import pytest

from cca_site import workspace
from cca_site.export import run
from cca_site.export.options import Options
from cca_site.export.watch import recent
from tests.histories import Transcript, tree

VALUE = "k3vq8rt1" + "xwb7ncy5"


@pytest.mark.parametrize("history_is_whole", [True, False])
def test_it_leaves_the_stored_text_the_title_and_the_subagents(home, repo, export, archive, history_is_whole):
    transcript = Transcript(home, repo).turn(f"Run it with {VALUE}")
    child = transcript.spawn("a1", answer=f"I ran it with {VALUE}")
    transcript.record("custom-title", customTitle=f"Run {VALUE}")
    export()
    assert sum(VALUE.encode() in data for data in tree(archive.root).values()) == 2
    if not history_is_whole:
        transcript.path.write_text("")
        child.path.unlink()
    transcript.turn("What is set?", f"DB_PASSWORD={VALUE}")
    export()
    stored = b"".join(tree(archive.root).values())
    assert b"I ran it with [REDACTED:secret]" in stored
    assert VALUE.encode() not in stored


def test_it_leaves_a_session_that_a_watcher_holds_in_memory(home, repo, archive, monkeypatch):
    monkeypatch.setattr(recent, "LARGE", 0)
    transcript, memory = Transcript(home, repo).turn(f"Run it with {VALUE}"), recent.Recent()
    run.export(workspace.find(repo), Options(), recent=memory)
    transcript.path.write_text("")
    transcript.turn("What is set?", f"DB_PASSWORD={VALUE}")
    run.export(workspace.find(repo), Options(), recent=memory)
    stored = b"".join(tree(archive.root).values())
    assert b"Run it with [REDACTED:secret]" in stored and VALUE.encode() not in stored
