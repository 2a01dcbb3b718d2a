import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from cca_site.sources import sqlite
from cca_site.sources.sqlite import columns, database_stamp, read_only
from cca_site.support.errors import CcaError

CLIENT = """
import sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None)
for line in sys.stdin:
    database.execute(line)
    print(flush=True)
"""


@contextmanager
def client(path, journal="WAL"):
    """Another process, with the database open and one row in it."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([sys.executable, "-c", CLIENT, path], **pipes) as process:

        def run(*statements):
            for statement in statements:
                print(statement, file=process.stdin)
                assert process.stdout.readline()

        run(f"PRAGMA journal_mode={journal}", "CREATE TABLE t (x)", "INSERT INTO t VALUES (1)")
        yield run


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a b#%é").mkdir()
    return tmp_path / "a b#%é" / "x.db"


def snapshot(path):
    """Windows will not read the locked bytes of a live -shm."""
    files = [file for file in path.parent.iterdir() if sys.platform != "win32" or file.suffix != ".db-shm"]
    return {file.name: (file.read_bytes(), file.stat().st_mtime_ns) for file in files}


def rows(path):
    before = snapshot(path)
    with read_only(path) as database:
        found = [x for (x,) in database.execute("SELECT x FROM t")]
    while sqlite._idle:
        sqlite._idle.popitem()[1].close()
    assert snapshot(path) == before
    return found


def copy_live(path, tmp_path, *endings):
    with client(tmp_path / "live.db") as run:
        run("PRAGMA wal_checkpoint(TRUNCATE)", "INSERT INTO t VALUES (2)")
        for ending in ("", *endings):
            shutil.copy(f"{tmp_path / 'live.db'}{ending}", f"{path}{ending}")


def test_follows_a_running_client(path):
    with client(path) as run:
        stamp = database_stamp(path)
        assert rows(path) == [1]
        run("INSERT INTO t VALUES (2)", "BEGIN", "INSERT INTO t VALUES (3)")
        assert rows(path) == [1, 2]
        assert database_stamp(path) != stamp


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_closed_database(path, journal):
    with client(path, journal):
        pass
    assert rows(path) == [1]


@pytest.mark.parametrize("endings", [["-wal"], ["-wal", "-shm"]] if sys.platform != "win32" else [["-wal"]])
def test_log_that_outlived_its_client(path, tmp_path, endings):
    copy_live(path, tmp_path, *endings)
    assert rows(path) == [1, 2]


@pytest.mark.parametrize("spoil", [lambda log: b"", lambda log: log[:100], lambda log: log[:-1] + b"\xff"])
def test_log_without_a_commit_is_kept(path, tmp_path, spoil):
    copy_live(path, tmp_path, "-wal")
    log = path.with_name("x.db-wal")
    log.write_bytes(spoil(log.read_bytes()))
    assert rows(path) == [1]


def test_locked_or_damaged_database_is_named(path, monkeypatch):
    monkeypatch.setattr(sqlite, "WAIT", 0.01)
    with client(path, "DELETE") as run:
        run("BEGIN EXCLUSIVE")
        with pytest.raises(CcaError, match=r"x\.db: .*locked"), read_only(path) as database:
            columns(database, "t")
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(CcaError, match=r"x\.db: .*not a database"):
        rows(path)


def test_change_under_an_unlocked_read_is_refused(path):
    with client(path):
        pass
    with pytest.raises(CcaError, match="changed while"), read_only(path) as database:
        assert columns(database, "t") == {"x"}
        with closing(sqlite3.connect(path)) as writer, writer:
            writer.execute("INSERT INTO t VALUES (zeroblob(9000))")
    assert len(rows(path)) == 2


def test_log_of_an_emptied_database_is_kept(path, tmp_path):
    copy_live(path, tmp_path, "", "-wal")
    path.write_bytes(b"")
    before = snapshot(path)
    with read_only(path) as database:
        assert columns(database, "t") == set()
    assert snapshot(path) == before
