"""A small client for GitHub's REST API. It follows pages, waits out rate limits, and sends the token to one host."""

import logging
import math
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from email.message import Message
from http.client import HTTPException
from pathlib import Path
from typing import TypeVar
from urllib.error import HTTPError
from urllib.parse import urljoin, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

import msgspec

from cca_site import __version__
from cca_site.model.urls import slug
from cca_site.support.cache import Cache
from cca_site.support.errors import CcaError
from cca_site.team import remotes

log = logging.getLogger(__name__)


T = TypeVar("T")
ATTEMPTS = 5
LONGEST_WAIT = 300  # seconds
NO_TOKEN = "there is no GitHub token: set GH_TOKEN, or run `gh auth login`"
_NEXT = re.compile(r'<([^>]+)>;\s*rel="next"')
_SERVER_ERROR_ATTEMPTS = 3
_BACKOFF = 30  # seconds, doubled for each attempt, if a rate limit names no time
_TIMEOUT, _GH_TIMEOUT = 60, 20  # seconds: for a request, and for `gh auth token`
_MAX_ERROR = 4096  # bytes read of an error's body
_HINTS = {
    401: "The token is wrong or has expired.",
    403: "The token may lack a permission.",
    404: "It does not exist, or the token cannot see it.",
}


class ApiError(CcaError):
    """A request failed. `code` is the HTTP status, if there was an answer."""

    def __init__(self, message: str, code: int | None = None) -> None:
        super().__init__(message)
        self.code = code


class RateLimitError(CcaError):
    """No further request should be made."""


class _NoRedirects(HTTPRedirectHandler):
    """Stops urllib from following redirects, since it would hand the token to whichever host they name."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


class GitHub:
    """The API of one repository."""

    def __init__(self, api: str, repository: str, token: str | None) -> None:
        self.api, self.repository, self.token = api.rstrip("/"), repository, token
        # Answers that are worth keeping. A workflow keeps this folder between runs, where a fork's run can read it.
        self.cache = Cache(Cache.shared("github").folder / slug(self.api, repository))

    @classmethod
    def of(cls, root: Path) -> "GitHub | None":
        """The repository that Actions names, else that of `origin`; None if it has no such address."""
        named = os.environ.get("GITHUB_REPOSITORY")
        host, repository = ("github.com", named) if named else remotes.origin(root) or ("", "")
        if not repository:
            return None
        api = os.environ.get("GITHUB_API_URL")
        if api:  # the token must be for the host that will get it
            host = urlsplit(api).netloc
            if host == "api.github.com" or host.endswith(".ghe.com"):
                host = host.removeprefix("api.")
        if host == "github.com":
            return cls(api or "https://api.github.com", repository, _token(host, "GH_TOKEN", "GITHUB_TOKEN"))
        if api or host.endswith(".ghe.com"):
            token = _token(host, "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_TOKEN", "GITHUB_TOKEN")
            return cls(api or f"https://api.{host}", repository, token)
        return cls(f"https://{host}/api/v3", repository, _token(host, "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"))

    def call(self, path: str, kind: type[T]) -> T:
        """Get one answer. `path` is from the repository's address, or from the API's root if it starts with a slash."""
        return _decode(self._send("GET", self._url(path), None)[0], kind, path)

    def send(self, path: str, method: str, body: object = None) -> None:
        """Make a change, whose answer is of no interest."""
        self._send(method, self._url(path), body)

    def each(self, path: str, kind: type[list[T]]) -> Iterator[T]:
        """The items of every page."""
        url: str | None = f"{self._url(path)}{'&' if '?' in path else '?'}per_page=100"
        visited = set()
        while url and url not in visited:
            visited.add(url)
            data, headers = self._send("GET", url, None)
            yield from _decode(data, kind, path)
            link = _NEXT.search(headers.get("Link", ""))
            url = link[1] if link else None

    def _url(self, path: str) -> str:
        return self.api + (path if path.startswith("/") else f"/repos/{self.repository}/{path}")

    def _send(self, method: str, url: str, body: object) -> tuple[bytes, Message]:
        headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
        headers |= {"User-Agent": f"cca/{__version__}", "Content-Type": "application/json"}
        headers |= {"Authorization": f"Bearer {self.token}"} if self.token else {}
        data = None if body is None else msgspec.json.encode(body)
        for attempt in range(1, ATTEMPTS + 1):
            if urlsplit(url)[:2] != urlsplit(self.api)[:2]:
                raise ApiError(f"{self.api} pointed to another host, {urlsplit(url).netloc}, which was not asked")
            try:
                with build_opener(_NoRedirects).open(
                    Request(url, data, headers, method=method), timeout=_TIMEOUT
                ) as reply:
                    return reply.read(), reply.headers
            except HTTPError as error:
                if error.code in (301, 302, 307, 308):
                    url = urljoin(url, error.headers.get("Location", ""))
                else:
                    _wait_or_raise(error, method, attempt)
            except (OSError, HTTPException) as error:
                raise ApiError(f"{self.api} did not answer: {getattr(error, 'reason', error)}") from error
        raise ApiError(f"{url} redirects too often")


def _wait_or_raise(error: HTTPError, method: str, attempt: int) -> None:
    """Sleep before another attempt at a failed request, or raise if none should be made."""
    text = error.read(_MAX_ERROR).decode(errors="replace")
    said = re.search(r'"message":\s*"((?:[^"\\]|\\.)*)"', text)
    wait = _rate_limit(error, text, attempt)
    if wait is not None:
        if wait > LONGEST_WAIT or attempt == ATTEMPTS:
            raise RateLimitError(f"GitHub's rate limit is reached; run this again in {math.ceil(wait / 60)} min")
        print(f"GitHub's rate limit is reached; waiting {wait:.0f} s…", file=sys.stderr)
        time.sleep(wait)
    elif (
        error.code >= 500 and method != "POST" and attempt < _SERVER_ERROR_ATTEMPTS
    ):  # a POST that failed may still have been made
        time.sleep(attempt)
    else:
        hint = _HINTS.get(error.code, "")
        problem = f"GitHub answered {error.code} to {method} {urlsplit(error.url).path}"
        raise ApiError(f"{problem}: {said[1] if said else error.reason}. {hint}".strip(), error.code) from error


def _rate_limit(error: HTTPError, text: str, attempt: int) -> float | None:
    """The seconds to wait, if that is what the reply asks for."""
    if error.code not in (403, 429):
        return None
    after, reset = error.headers.get("Retry-After", ""), error.headers.get("X-RateLimit-Reset", "")
    if after.isdecimal():
        return int(after)
    if error.headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 0) + 1
    return _BACKOFF << attempt if error.code == 429 or "rate limit" in text.lower() else None


def _decode(data: bytes, kind: type[T], path: str) -> T:
    try:
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ApiError(f"GitHub's answer for {path} cannot be read: {error}") from error


def _token(host: str, *names: str) -> str | None:
    for name in names:
        if token := os.environ.get(name, "").strip():
            return token
    try:
        done = subprocess.run(["gh", "auth", "token", "--hostname", host], capture_output=True, timeout=_GH_TIMEOUT)
    except (OSError, subprocess.TimeoutExpired) as error:
        log.debug("gh gave no token: %s", error)
        return None
    return done.stdout.decode().strip() or None
