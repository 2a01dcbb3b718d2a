"""Real servers and watchers, on loopback, for as long as a test needs them."""

import http.client
import json
import os
import signal
import socket
import tempfile
import time
from contextlib import contextmanager, suppress

from cca_site.support.files import write_atomic
from tests import commands


def until(condition, seconds=60):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def edit(file, old, new):
    """In one step, so that no watcher meets the file empty."""
    assert old.encode() in file.read_bytes()
    write_atomic(file, file.read_bytes().replace(old.encode(), new.encode()))


class Program:
    def __init__(self, cwd, *arguments):
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115 - closed by `stop`
        self.process = commands.start(*arguments, cwd=cwd, streams=(os.devnull, self._log.name, self._log.name))

    @property
    def output(self):
        with open(self._log.name, encoding="utf-8") as file:
            return file.read()

    def says(self, text):
        until(lambda: text in self.output or self.process.poll() is not None)
        assert text in self.output, self.output

    def stop(self):
        """Ctrl-C, which must end it cleanly."""
        self.process.send_signal(signal.SIGINT)
        try:
            status = self.process.wait(60)
        finally:
            self.process.kill()
        output = self.output
        self._log.close()
        assert (status, "Traceback" in output) == (0, False), output


class Server(Program):
    def __init__(self, cwd, *arguments, host="127.0.0.1"):
        # The port of a connection that has just closed is not handed out again for a while, but a server may take it.
        with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_connection(probe.getsockname()):
            self.port = probe.getsockname()[1]
            probe.accept()[0].close()
        self.url = f"http://127.0.0.1:{self.port}/"
        if arguments[0] in ("mkdocs", "properdocs"):
            super().__init__(cwd, *arguments, "-a", f"{host}:{self.port}")
        else:
            super().__init__(cwd, "cca_site", *arguments, "--no-open", "--host", host, "--port", self.port)

    def get(self, path, method="GET", **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request(method, f"/{path}", headers={name.replace("_", "-"): x for name, x in headers.items()})
        answer = connection.getresponse()
        answer.body = answer.read()
        connection.close()
        return answer

    def json(self, path, status=200):
        answer = self.get(path)
        assert answer.status == status, answer.body
        return json.loads(answer.body)

    def titles(self, section=""):
        return [row["title"] for row in self.json(f"{section}sessions.json")]


@contextmanager
def serving(cwd, *arguments, **options):
    server = Server(cwd, *(arguments or ["serve"]), **options)
    try:
        server.says("Serving on")
        yield server
    except BaseException:
        print(server.output)
        with suppress(AssertionError):
            server.stop()
        raise
    server.stop()


@contextmanager
def watching(cwd, *options):
    program = Program(cwd, "cca_site", "export", "--watch", *options)
    try:
        program.says("Watching")
        yield program
    finally:
        program.stop()


def other_id(number):
    return f"{number:08x}-0000-4000-8000-000000000000"
