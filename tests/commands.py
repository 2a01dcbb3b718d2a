"""Runs `python -m MODULE` in a process of its own, without paying for Python's start and the imports each time.

The process is forked from a server that has imported cca and MkDocs (tests/preloaded.py). Its exit status, streams,
environment and folder are real. A test about start-up, pipes or limits calls `subprocess` itself.
"""

import multiprocessing.connection
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import chdir, suppress
from pathlib import Path

from tests import templates

ROOT = Path(__file__).parents[1]
FORKED = ("cca_site", "mkdocs")  # ProperDocs must be imported before MkDocs is
READ_AT_START = ("PYTHON", "LC_")  # prefixes of the variables that only a new interpreter obeys
TIMEOUT = 300

_lock = threading.Lock()  # multiprocessing reads every child's exit status as it starts one, and it can be read once


def run(module, *arguments, cwd, env=None, input=""):
    """Runs a module to its end, and gives a `subprocess.CompletedProcess` with text in it."""
    with tempfile.TemporaryDirectory() as folder:
        streams = stdin, stdout, stderr = [Path(folder, name) for name in ("stdin", "stdout", "stderr")]
        stdin.write_text(input, "utf-8")
        process = start(module, *arguments, cwd=cwd, env=env, streams=streams)
        try:
            status = process.wait(TIMEOUT)
        finally:
            process.kill()
        return subprocess.CompletedProcess(arguments, status, stdout.read_text("utf-8"), stderr.read_text("utf-8"))


def start(module, *arguments, cwd, streams, env=None):
    """Starts a module with three files as its standard streams, and gives a `subprocess.Popen` or the like."""
    argv, env = [module, *map(str, arguments)], dict(os.environ if env is None else env)
    if _may_fork(module, env):
        return Forked(argv, os.path.abspath(cwd), env, streams)
    with open(streams[0]) as stdin, open(streams[1], "a") as stdout, open(streams[2], "a") as stderr:
        options = {"stdin": stdin, "stdout": stdout, "stderr": stderr}
        if sys.platform != "win32":
            options["preexec_fn"] = _heed_ctrl_c
        return subprocess.Popen([sys.executable, "-m", *argv], cwd=cwd, env=env, **options)


def _may_fork(module, env):
    is_test = templates.folder is not None  # the benchmark starts its servers here too, and must time a real start
    needs_new_interpreter = module not in FORKED or any(name.startswith(READ_AT_START) for name in env)
    return is_test and sys.platform != "win32" and not needs_new_interpreter


class Forked:
    """A forked process, with the methods of `subprocess.Popen` that the tests use."""

    def __init__(self, argv, cwd, env, streams):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["tests.preloaded"])
        self.args = argv
        self._process = context.Process(target=_main, args=(argv, cwd, env, streams, templates.folder))
        with _lock, chdir(ROOT):  # the first start brings up the server, which finds `tests` in its folder
            self._process.start()
        self.pid = self._process.pid

    def poll(self):
        with _lock:
            return self._process.exitcode

    returncode = property(poll)

    def wait(self, timeout=None):
        if not multiprocessing.connection.wait([self._process.sentinel], timeout):
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _heed_ctrl_c():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs ignore it


def _main(argv, cwd, env, streams, compiled_templates):
    """Makes the forked process what a new interpreter would be, and runs the module."""
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    _heed_ctrl_c()
    sys.stdin = sys.__stdin__ = _reopen(0, streams[0], "r", errors="surrogateescape")
    sys.stdout = sys.__stdout__ = _reopen(1, streams[1], "a", errors="surrogateescape")
    sys.stderr = sys.__stderr__ = _reopen(2, streams[2], "a", errors="backslashreplace", buffering=1)
    templates.share(compiled_templates)
    sys.argv = argv
    sys.modules.pop(f"{argv[0]}.__main__", None)
    runpy.run_module(argv[0], run_name="__main__")


def _reopen(descriptor, path, mode, **options):
    with open(path, mode) as file:
        os.dup2(file.fileno(), descriptor)
    return open(descriptor, mode, encoding="utf-8", closefd=False, **options)
