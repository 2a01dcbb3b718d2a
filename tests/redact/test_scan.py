import errno
import json
import os
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cca_site.archive.codec import writer
from cca_site.cli import main
from cca_site.export import prepare
from cca_site.export.scan import Leak, scan_bytes
from cca_site.model import Edit, Event, Session
from tests.redact import planted
from tests.redact.test_redactor import DEFAULT, PIECES, SAMPLES, TOKEN, session


def scanned(holder):
    return [leak for thread in holder.threads for leak in scan_bytes(writer.render(thread), "a.md", DEFAULT)]


def example():
    call = Event("call", "b", tool="Bash", fields={"command": "ls", "n": [1]}, edits=[Edit("a", "update", "@@\n+a")])
    return writer.render(
        session(Event("prompt", "a", "Hi\n\nthere"), call, Event("result", "c", "a\n" * 12), title="A")
    )


@pytest.mark.parametrize("text", [text for _, text, _ in SAMPLES], ids=[sample[0] for sample in SAMPLES])
def test_it_finds_what_export_would_remove_and_then_nothing(text):
    for place, holder in planted.sessions(text):
        assert len(scanned(holder)) == 1, place
        DEFAULT.session(holder)
        assert scanned(holder) == [], place


@given(st.lists(st.sampled_from([*PIECES, "\n```\n", "\n> ", "\n- password: "]), max_size=6).map("".join))
def test_a_fresh_export_is_clean(text):
    for place, holder in planted.sessions(text):
        DEFAULT.session(holder)
        assert scanned(holder) == [], place


def test_half_a_statement_at_a_cut_is_no_secret():
    head = "." * (prepare.HEAD - 21) + " DB_PASSWORD=get_from"
    holder = session(Event("result", "a", head + "_vault() " + "." * 3000))
    assert DEFAULT.session(holder) == {}
    holder.events[0].text = prepare.shorten(holder.events[0])
    assert DEFAULT.find(holder.events[0].text) != []
    assert scanned(holder) == []
    holder.events[0].text = holder.events[0].text.replace("get_from", TOKEN)
    assert [leak.kind for leak in scanned(holder)] == ["github-token"]


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
@pytest.mark.parametrize("own_line", [True, False])
def test_a_token_typed_anywhere_is_found_on_its_line(ending, own_line):
    lines = example().split(b"\n")
    for index, line in enumerate(lines):
        typed = [TOKEN.encode(), line] if own_line else [line + b" " + TOKEN.encode()]
        data = ending.join([*lines[:index], *typed, *lines[index + 1 :]])
        assert scan_bytes(data, "a.md", DEFAULT) == [Leak("a.md", index + 1, "github-token")], line


def test_a_key_pasted_into_a_prompt_is_one_finding():
    key = "\n".join(planted.key_lines(random.Random(0)))
    data = writer.render(Session(source="claude", id="s", events=[Event("prompt", "a", key)]))
    assert [leak.kind for leak in scan_bytes(data, "a.md", DEFAULT)] == ["private-key"]


def test_the_command_says_where_but_not_what(cca, repo):
    assert "no such archive" in cca("scan", cwd=repo, status=1).stderr
    file = repo / "sessions" / "a.md"
    file.parent.mkdir()
    file.write_bytes(example())
    assert cca("scan", cwd=repo).stdout == ""
    file.write_bytes(example().replace(b"there", TOKEN.encode()))
    line = example().split(b"\n").index(b"> there") + 1
    path = str(file.relative_to(repo))
    done = cca("scan", cwd=repo, status=1)
    assert done.stdout == f"{path}:{line}: github-token\n"
    assert TOKEN not in done.stderr
    listed = json.loads(cca("scan", "sessions", "--json", cwd=repo, status=1).stdout)
    assert listed == [{"path": path, "line": line, "kind": "github-token"}]
    (repo / "mkdocs.yml").write_text(f"plugins:\n  - cca:\n      redact:\n        allow: [{TOKEN}]\n")
    assert json.loads(cca("scan", "--json", cwd=repo).stdout) == []


def test_a_folder_that_cannot_be_listed_is_no_pass(repo, monkeypatch, capsys):
    def scandir(path, real=os.scandir):
        if os.path.basename(path) == "locked":
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return real(path)

    (repo / "sessions/locked").mkdir(parents=True)
    monkeypatch.chdir(repo)
    monkeypatch.setattr(os, "scandir", scandir)
    assert main(["scan"]) == 1
    said = capsys.readouterr().err
    assert "locked" in said and "No secrets" not in said


def test_a_token_in_the_data_block_is_found_on_its_line():
    data = writer.render(session(Event("prompt", "a", "Hi"), Event("reply", "b", "Done.", mode=TOKEN)))
    (line,) = (number for number, text in enumerate(data.split(b"\n"), 1) if TOKEN.encode() in text)
    assert scan_bytes(data, "a.md", DEFAULT) == [Leak("a.md", line, "github-token")]


@pytest.mark.parametrize("typed", ["{%s}", "[%s]"])
def test_a_token_in_broken_json_is_found(typed):
    data = example().replace(b"[1]", (typed % TOKEN).encode()).replace(b'"A"', (typed % TOKEN).encode())
    assert [leak.kind for leak in scan_bytes(data, "a.md", DEFAULT)] == ["github-token"] * 2
