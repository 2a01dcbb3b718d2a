"""Our one comment on each pull request, as GitHub holds it.

A comment starts with a hidden receipt of what it was made from. All of a repository's comments are listed once, and
after that only the new and edited ones, so finding the comments that are out of date takes about one request.
"""

import logging
import re
import time
from functools import cached_property
from urllib.parse import urlencode

import msgspec
from msgspec import Struct

from cca_site.team.github import ApiError, GitHub

MARKER = "<!-- cca:sessions -->"
_RECEIPT = re.compile(rf"{MARKER}<!-- (\{{.*?\}}) -->")
_PULL_COMMENT = re.compile(r"/pull/(\d+)#")  # comments on plain issues are in the same list

log = logging.getLogger(__name__)


class Receipt(Struct, omit_defaults=True):
    """What a comment was made from. It holds hashes only, and is empty for one that release 0.1 wrote."""

    sessions: list[str] = []
    content: str = ""  # differs when text of those sessions, or who may see it, does
    change: str = ""  # differs when anything else that the comment shows does
    artifact: int | None = None  # the attached review


class Post(Struct):
    """One of our comments."""

    id: int
    receipt: Receipt


class _User(Struct):
    login: str = ""
    type: str = ""


class _Comment(Struct):
    id: int
    body: str | None = None
    user: _User | None = None
    author_association: str = ""
    html_url: str = ""
    updated_at: str = ""


class _Known(Struct):
    receipts: dict[int, Receipt] = {}  # by the pull request's number
    until: str = ""  # when the last comment that was listed had been edited


class Posts:
    """Finds and writes our comments in one repository."""

    def __init__(self, github: GitHub) -> None:
        self._github = github
        self._known = github.cache.get("comments", _Known) or _Known()
        self._last_write = float("-inf")

    def receipts(self) -> dict[int, Receipt]:
        """The receipts of all our comments, on closed pull requests too. A deleted comment's may be among them."""
        known = self._known
        query = {"sort": "updated", "direction": "asc"} | ({"since": known.until} if known.until else {})
        try:
            for comment in self._github.each(f"issues/comments?{urlencode(query)}", list[_Comment]):
                if (place := _PULL_COMMENT.search(comment.html_url)) and self._is_ours(comment):
                    known.receipts[int(place[1])] = _receipt(comment)
                known.until = comment.updated_at
        finally:  # after a rate limit, the next run goes on from here
            self._github.cache.put("comments", known)
        return dict(known.receipts)

    def find(self, number: int) -> Post | None:
        """Our comment on one pull request, as it is now."""
        found = next(filter(self._is_ours, self._github.each(f"issues/{number}/comments", list[_Comment])), None)
        if found is None and number in self._known.receipts:
            del self._known.receipts[number]
            self._github.cache.put("comments", self._known)
        return Post(found.id, _receipt(found)) if found else None

    def write(self, number: int, before: Post | None, receipt: Receipt, text: str) -> None:
        """Create or replace our comment. The review that it led to is deleted, since it may hold removed text."""
        refusal = None
        if before and before.receipt.artifact not in (None, receipt.artifact):
            try:
                self._change(f"actions/artifacts/{before.receipt.artifact}", "DELETE")
            except ApiError as error:
                if error.code == 403:  # no later run would fare better, and the comment may hold removed text too
                    refusal = error
                elif error.code in (404, 410):
                    log.debug("the attached review has already gone: %s", error)
                else:
                    raise
        body = {"body": f"{MARKER}<!-- {msgspec.json.encode(receipt).decode()} -->\n{text}"}
        if before:
            self._change(f"issues/comments/{before.id}", "PATCH", body)
        else:
            self._change(f"issues/{number}/comments", "POST", body)
        if refusal:
            raise ApiError(f"the comment is updated, but its old attachment must be deleted by hand. {refusal}")

    def _change(self, path: str, method: str, body: object = None) -> None:
        time.sleep(max(self._last_write + 1 - time.monotonic(), 0))  # GitHub asks for a second between writes
        self._github.send(path, method, body)
        self._last_write = time.monotonic()

    def _is_ours(self, comment: _Comment) -> bool:
        """Whether a comment has our marker and a trusted author.

        A stranger who copied the marker could change our links after we wrote them.
        """
        user = comment.user or _User()
        trusted = user.type == "Bot" or comment.author_association in ("OWNER", "MEMBER", "COLLABORATOR")
        return (comment.body or "").startswith(MARKER) and (trusted or user.login == self._login)

    @cached_property
    def _login(self) -> str | None:
        try:
            return self._github.call("/user", _User).login
        except ApiError as error:
            log.debug("a workflow's token has no user: %s", error)
            return None


def _receipt(comment: _Comment) -> Receipt:
    found = _RECEIPT.match(comment.body or "")
    try:
        return msgspec.json.decode(found[1], type=Receipt) if found else Receipt()
    except msgspec.DecodeError as error:
        log.debug("comment %s was edited by hand: %s", comment.id, error)
        return Receipt()
