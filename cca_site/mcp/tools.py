"""What each MCP tool answers: the text of the command of its name. A tool's docstring is its description."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from cca_site import workspace as workspaces
from cca_site.analysis import recap
from cca_site.analysis.actions import plans
from cca_site.analysis.lists.filters import Filter
from cca_site.analysis.pricing import Prices
from cca_site.blame import hunks, lines
from cca_site.blame.repository import WorkingTree
from cca_site.export import patterns
from cca_site.export.options import Options
from cca_site.handoff import brief, choice
from cca_site.library import Library
from cca_site.review import Changes, FileDiff, Reviewer
from cca_site.search import finder
from cca_site.search import query as queries
from cca_site.support import dates, git
from cca_site.support.cache import Cache
from cca_site.support.errors import CcaError
from cca_site.terminal import blamed, hits, inspection, reviews
from cca_site.terminal.style import Style
from cca_site.terminal.view import excerpt, viewer

MOST_RESULTS = 50  # sessions that one search gives
_NONE_IGNORED = 1  # the exit status of `git check-ignore`
_PLAIN = Style()


class Tools:
    """The tools for the repository that holds `folder`. Call `refresh` before each."""

    def __init__(self, folder: Path, options: Options) -> None:
        self._folder, self._options = folder, options
        self._workspace = workspaces.find(folder)
        self._root = self._workspace.require_project().root
        self._redactor = patterns.redactor(self._workspace)
        self._library: Library
        self._inputs: object = None  # what the reviewer is made from
        self._reviewer: Reviewer | None = None  # kept between calls, since making one reads every session's footprint

    def all(self) -> list[Callable[..., str]]:
        return [self.search, self.sessions, self.inspect, self.view, self.blame, self.review, self.handoff]

    def refresh(self) -> None:
        """Take in new settings and sessions, and drop those that were forgotten."""
        self._workspace = workspaces.find(self._folder)
        self._redactor = patterns.redactor(self._workspace)
        self._prices = Prices(self._workspace.settings.models)
        library = Library.of_workspace(self._workspace, self._options)
        own = WorkingTree(self._root / ".git", self._root).own(library.summaries, library.summaries)
        library.summaries = [summary for summary in library.summaries if (summary.user, summary.project) in own]
        self._library = library
        inputs = self._workspace.settings, self._redactor.settings, library.stored(), own
        if inputs != self._inputs:
            self._inputs, self._reviewer = inputs, None

    def redact(self, text: str) -> str:
        """A text without its secrets.

        Sessions are stored redacted, but code from the working tree is not, and a pattern may be new.
        """
        return self._redactor.text(text)

    def search(
        self,
        query: str,
        scope: Literal["all", "errors", "similar", "tools", "files"] = "all",
        branch: str = "",
        since: str = "",
        limit: int = 5,
    ) -> str:
        """Find sessions by two or three distinctive words, or a "quoted phrase". Scopes: failed calls, prompts like
        the query, commands, or paths. `since` is a date, or such as "7 days ago". Each hit ends in a key for view."""
        if len(query) > queries.LIMIT:
            raise CcaError(f"the query is past the limit of {queries.LIMIT:,} characters")
        among = _filter(branch, "", since).apply(self._library.summaries)
        limit = min(max(limit, 1), MOST_RESULTS, len(among))
        request = finder.Request(text=query, among=among, limit=limit, scope=None if scope == "all" else scope)
        index = Cache.of(self._workspace.archive, "search").directory() / "project.db"
        found = []
        for result in finder.search(self._library, index, request):
            heading, facts, *rows = hits.lines([result], self._library, _PLAIN)[-2 - len(result.hits) :]
            keys = (f"  [{hit.passage.key}]" if hit.passage.key else "" for hit in result.hits)
            found += [heading + (" (lacks some of the words)" if result.partial else ""), facts]
            found += [*(row + key for row, key in zip(rows, keys, strict=True)), ""]
        return "\n".join(found) or "Nothing matches."

    def sessions(self, branch: str = "", user: str = "", since: str = "") -> str:
        """List sessions, newest first: id, day, branch and title."""
        found = _filter(branch, user, since).apply(self._library.summaries)
        return "\n".join(choice.describe(summary, self._library) for summary in found) or "No session fits."

    def inspect(self, id: str, everything: bool = False) -> str:
        """Sum up one session: what was asked and done, decisions, files, errors and cost."""
        summary = self._library.find(id)
        found = recap.make(self._library.load(summary), self._prices)
        cost = self._prices.cost(summary.usage, summary.rates)
        sequels = plans.carried_out_in(summary, self._library.summaries)
        return "\n".join(inspection.InspectionText(_PLAIN, everything).render(summary, cost, found, sequels))

    def view(
        self, id: str, around: str = "", grep: str = "", tail: int = 0, tools: bool = False, results: bool = False
    ) -> str:
        """Read a session's turns. Narrow it: `around` a message's key or link, those that hold the text `grep`, or the
        last `tail`. `tools` adds the calls, and `results` their output."""
        summary = self._library.find(id)
        session = self._library.load(summary)
        wanted = excerpt.ExcerptOptions(
            tools=tools, verbose=results, grep=grep, tail=max(tail, 0), around=excerpt.key_in(around)
        )
        excerpt.check_key(session, wanted.around)
        shown = excerpt.make(session, summary, self._prices.cost(summary.usage, summary.rates), wanted)
        return "\n".join(viewer.render(_PLAIN, shown))

    def blame(self, path: str, first_line: int = 1, last_line: int = 0) -> str:
        """Say which session and prompt wrote the lines of a file. `path` starts from the top of the repository."""
        file = self._own_file(path)
        text = lines.read(file, path)
        wanted = range(first_line, (last_line or len(hunks.split(text))) + 1)
        found, _ = lines.blame(self._library, WorkingTree(file, self._root), text, wanted)
        if not found:
            return "No session is known to have written these lines."
        return "\n".join(blamed.lines(found, self._library, self._workspace, _PLAIN, paths=False))

    def review(self, target: str = "", everything: bool = False) -> str:
        """Explain a pull request number, branch, commit or BASE..HEAD (default: the work in hand): what was asked,
        where to look first, and its sessions."""
        change = Changes(self._root).find(target or None)
        reviewer = self._reviewer = self._reviewer or Reviewer.of_workspace(self._workspace, self._library)
        files = self._without_ignored(reviewer.code.diff(change))
        review = reviewer.review_of(change, files, reviewer.members(change, files), self._prices)
        if not review.files:
            return f"There is nothing to review: {change.name} changes no file."
        return "\n".join(reviews.as_text(review, self._library, _PLAIN, everything=everything))

    def handoff(self, target: str = "", budget: int = brief.BUDGET) -> str:
        """A brief for carrying on a session's id or a branch (default: the current one): goal, plan, corrections,
        files, tests, open tasks and ending, in `budget` tokens."""
        chosen = choice.choose(target or None, self._library, self._workspace)
        return brief.write(chosen, self._library, self._workspace, budget)

    def _without_ignored(self, files: list[FileDiff]) -> list[FileDiff]:
        """The diffs without the files that git ignores.

        An old commit, or a stash made with --all, can hold a file that git ignores now.
        """
        asked = "".join(f"./{path}\0" for file in files for path in (file.path, file.old_path))
        try:
            found = git.run(self._root, "check-ignore", "-z", "--stdin", stdin=asked.encode()).decode().split("\0")
        except git.GitError as error:
            if error.returncode != _NONE_IGNORED:
                raise
            return files
        ignored = {path.removeprefix("./") for path in found}
        return [file for file in files if not ignored & {file.path, file.old_path}]

    def _own_file(self, path: str) -> Path:
        """A file that git tracks or would add. The error is the same for every other path, so it betrays no file."""
        file = (self._root / path).resolve() if path.isprintable() else self._root
        if self._root in file.parents:
            name = file.relative_to(self._root).as_posix()
            options = ("-z", "--cached", "--others", "--exclude-standard")
            if name in (git.ask(self._root, "ls-files", *options, "--", f":(literal){name}") or "").split("\0"):
                return file
        raise CcaError(f"{path!r} is no file of this repository, or git ignores it")


def _filter(branch: str, user: str, since: str) -> Filter:
    return Filter(branch=branch or None, user=user or None, start=dates.span(since)[0] if since else None)
