"""A team's world on this machine: a bare repository, people with clones of it, and a loopback stand-in for GitHub."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler
from io import StringIO
from itertools import chain, count
from types import SimpleNamespace
from unittest import mock
from urllib.parse import parse_qs, urlencode, urlsplit

from cca_site import cli
from cca_site.support import memo
from tests.histories import Transcript

REPOSITORY = "acme/shop"
BRANCH = "cca-sessions"
NO_UPKEEP = "[maintenance]\nauto = false\n[receive]\nautogc = false\n"  # spares each commit, fetch and push a process


def git(folder, *arguments, **options):
    done = subprocess.run(["git", "-C", folder, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def session_id(number):
    return f"{number:08x}-0000-4000-8000-000000000000"


class Person:
    """A home folder of one's own, with a clone in it."""

    def __init__(self, home, origin, name, folder="shop"):
        self.home, self.repo = home, home / folder
        home.mkdir()
        (home / ".gitconfig").write_text(f"[user]\nname = {name}\nemail = {name}@example.com\n{NO_UPKEEP}")
        git(home, "clone", "-q", "--single-branch", origin, self.repo)

    @property
    def env(self):
        return os.environ | {"HOME": str(self.home), "USERPROFILE": str(self.home)}

    def environment(self):
        return mock.patch.dict(os.environ, self.env)

    def git(self, *arguments):
        return git(self.repo, *arguments, env=self.env)

    def git_push(self, *arguments):
        """`git push`, and the process that cca's hook leaves behind. Gives what git and the hook said."""
        import psutil

        try:
            done = subprocess.run(
                ["git", "push", *arguments], cwd=self.repo, env=self.env, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stderr
            return done.stderr
        finally:
            for job in psutil.process_iter(["cmdline", "cwd"]):
                if "--after" in (job.info["cmdline"] or ()) and job.info["cwd"] == os.path.realpath(self.repo):
                    with suppress(psutil.NoSuchProcess):
                        while job.status() != psutil.STATUS_ZOMBIE:  # a container may have nobody to reap it
                            time.sleep(0.02)

    def session(self, number, branch="main", prompt="Run the tests.", cwd=None):
        return Transcript(self.home, cwd or self.repo, session_id(number), branch).turn(prompt)

    def writes(self, session, name, text):
        """A session writes a file, in its history and in the working tree."""
        (self.repo / name).write_text(text)
        return session.tool("Write", {"file_path": str(self.repo / name), "content": text}, "Done", type="create")

    def commit(self, message="Work", branch=None):
        if branch:
            self.git("checkout", "-q", "-b", branch)
        self.git("add", "-A")
        self.git("commit", "-q", "-m", message)
        return self.git("rev-parse", "HEAD")

    def file(self, number):
        (found,) = (self.repo / "sessions").glob(f"**/*-{number:08x}.md")
        return found

    def edit(self, number, old, new):
        text = self.file(number).read_text("utf-8")
        assert old in text
        self.file(number).write_text(text.replace(old, new), "utf-8")

    def set(self, **team):
        from cca_site.team.setting_up import config

        file = self.repo / "mkdocs.yml"
        file.write_text(config.with_team(file.read_text(), team, None))

    def add_pattern(self, name, expression):
        file = self.repo / "mkdocs.yml"
        text = file.read_text()
        if "patterns:" not in text:
            text = text.replace("  - cca:\n", "  - cca:\n      redact:\n        patterns:\n")
        file.write_text(text.replace("patterns:\n", f"patterns:\n          {name}: '{expression}'\n"))

    def cca(self, *arguments, status=0):
        """The command, in this process, which saves starting Python."""
        out, err, before = StringIO(), StringIO(), os.getcwd()
        os.chdir(self.repo)
        memo.clear()
        try:
            with self.environment(), redirect_stdout(out), redirect_stderr(err):
                code = cli.main(list(map(str, arguments)))
        finally:
            os.chdir(before)
        assert code in (status if isinstance(status, tuple) else (status,)), out.getvalue() + err.getvalue()
        return SimpleNamespace(out=out.getvalue(), err=err.getvalue())

    def start(self, *arguments):
        command = [sys.executable, "-m", "cca_site", *arguments]
        return subprocess.Popen(command, cwd=self.repo, env=self.env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


class World:
    def __init__(self, root):
        self.root, self.origin, self.count = root, root / "origin.git", 0
        git(root, "init", "-q", "--bare", self.origin)

    def found(self, *options):
        """The first person, who sets the team up and pushes that."""
        person = self.person("dev")
        person.git("checkout", "-q", "-B", "main")
        person.cca("init", "--yes", "--install-from", "git+https://example.com/cca@1", *options)
        person.git("add", "-A")
        person.git("commit", "-q", "-m", "Start")
        person.git("push", "-q", "origin", "main")
        return person

    def person(self, name, folder="shop"):
        self.count += 1
        return Person(self.root / f"{name}-{self.count}", self.origin, name, folder)

    def files(self):
        if not git(self.origin, "for-each-ref", f"refs/heads/{BRANCH}"):
            return []
        return git(self.origin, "ls-tree", "-r", "--name-only", BRANCH).splitlines()

    def shared(self):
        """The numbers of the sessions on the archive branch."""
        found = (re.search(r"-\d\d-([0-9a-f]{8})\.md$", path) for path in self.files())
        return sorted(int(match[1], 16) for match in found if match)

    def text(self, number):
        (path,) = [path for path in self.files() if path.endswith(f"-{number:08x}.md")]
        return git(self.origin, "show", f"{BRANCH}:{path}")

    def hook(self, script):
        file = self.origin / "hooks/pre-receive"
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"#!/bin/sh\n{script}\n")
        file.chmod(0o755)
        return file

    @contextmanager
    def by_hand(self):
        """A checkout of the archive branch, whose changes are then pushed."""
        self.count += 1
        folder = self.root / f"by-hand-{self.count}"
        git(self.root, "clone", "-q", "-b", BRANCH, self.origin, folder)
        yield folder
        git(folder, "add", "-A")
        git(folder, "commit", "-q", "-m", "By hand")
        git(folder, "push", "-q")


class Api:
    """Pull requests, their commits and comments, runs' artifacts, and Pages. Lists come two to a page."""

    def __init__(self):
        self.url, self.pulls, self.commits, self.comments = "", [], {}, {}
        self.pages = {"build_type": "workflow", "html_url": "https://acme.example/shop/"}
        self.faults = []  # (status, headers, body) to answer with first
        self.requests, self.artifacts = [], {}
        self.page_size, self._clock = 2, count(1)

    def pull(self, number, branch, commits=("0" * 40,), fork=False, merged=None):
        self.pulls = [pull for pull in self.pulls if pull["number"] != number]
        head = {"ref": branch, "sha": commits[-1], "repo": {"full_name": "stranger/shop" if fork else REPOSITORY}}
        base = {"ref": "main", "repo": {"full_name": REPOSITORY}}
        self.pulls.append({"number": number, "head": head, "base": base, "closed_at": merged, "merged_at": merged})
        self.commits[number] = [{"sha": sha} for sha in commits]
        self.comments.setdefault(number, [])

    def comment(self, number, body, login="github-actions[bot]"):
        user = {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}
        made = {
            "id": 1 + sum(map(len, self.comments.values())),
            "body": body,
            "user": user,
            "author_association": "NONE",
            "html_url": f"https://github.com/{REPOSITORY}/pull/{number}#issuecomment-1",
            "updated_at": self._now(),
        }
        self.comments[number].append(made)
        return made

    def bodies(self, number):
        return [comment["body"] for comment in self.comments[number]]

    def _now(self):
        return (datetime(2026, 1, 1) + timedelta(seconds=next(self._clock))).isoformat() + "Z"

    def answer(self, method, target, headers, body):
        self.requests.append((method, target, headers.get("Authorization")))
        if self.faults:
            return self.faults.pop(0)
        if headers.get("Authorization") != "Bearer token":
            return 401, {}, {"message": "Bad credentials"}
        if body and len(body["body"]) > 65_536:
            return 422, {}, {"message": "Validation Failed"}
        url = urlsplit(target)
        query = {name: values[0] for name, values in parse_qs(url.query).items()}
        found = self._find(method, url.path.removeprefix(f"/repos/{REPOSITORY}/").split("/"), query, body)
        if not isinstance(found, list):
            return (404, {}, {"message": "Not Found"}) if found is None else (200, {}, found)
        page = int(query.get("page", 1))
        link = {"Link": f'<{self.url}{url.path}?{urlencode(query | {"page": page + 1})}>; rel="next"'}
        end = page * self.page_size
        return 200, link if len(found) > end else {}, found[end - self.page_size : end]

    def _find(self, method, path, query, body):
        match method, path:
            case "GET", ["pages"]:
                return self.pages
            case "GET", ["pulls"]:
                pulls = [pull for pull in self.pulls if bool(pull["closed_at"]) == (query["state"] == "closed")]
                heads = {
                    pull["number"]: f"{pull['head']['repo']['full_name'][:-5]}:{pull['head']['ref']}" for pull in pulls
                }
                return [pull for pull in pulls if query.get("head") in (None, heads[pull["number"]])]
            case "GET", ["pulls", number]:
                return next((pull for pull in self.pulls if pull["number"] == int(number)), None)
            case "GET", ["pulls", number, "commits"]:
                return self.commits[int(number)]
            case "GET", ["issues", "comments"]:
                every = sorted(chain(*self.comments.values()), key=lambda item: item["updated_at"])
                return [item for item in every if item["updated_at"] >= query.get("since", "")]
            case "DELETE", ["actions", "artifacts", id]:
                return {} if self.artifacts.pop(int(id), None) else None
            case "GET", ["issues", number, "comments"]:
                return self.comments[int(number)]
            case "POST", ["issues", number, "comments"]:
                return self.comment(int(number), body["body"])
            case "PATCH", ["issues", "comments", id]:
                (found,) = [item for items in self.comments.values() for item in items if item["id"] == int(id)]
                found.update(body, updated_at=self._now())
                return found
        return None

    def handler(api):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, headers, body = api.answer(self.command, self.path, self.headers, json.loads(sent or "null"))
                self.send_response(status)
                for name, value in ({"Content-Type": "application/json"} | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(json.dumps(body).encode())

            do_POST = do_PATCH = do_DELETE = do_GET

            def log_message(self, *_):
                pass

        return Handler
