"""The repository's instructions files, such as AGENTS.md, as they were at each time. They are only ever read."""

import re
from bisect import bisect_right
from collections.abc import Collection
from functools import cached_property, lru_cache
from typing import NamedTuple

from cca_site.analysis.accounting.ledger import DEFAULT_RATIO
from cca_site.insights import advice
from cca_site.review import Code
from cca_site.support import git
from cca_site.support.cache import Cache

_INCLUDES_USUAL = re.compile(r"@(?:\.\.?/)?AGENTS\.md|\A(?:\.\.?/)?AGENTS\.md\s*\Z")  # an import, or a link's target


class Version(NamedTuple):
    time: int  # when it reached the default branch
    commit: str
    files: dict[str, str]  # the text of each


class Instructions:
    """The repository's instructions files, such as AGENTS.md, through their history.

    `versions` is oldest first, and None without git.
    """

    def __init__(self, versions: list[Version] | None = None) -> None:
        self.is_known, self.versions = versions is not None, versions or []
        self._times = [version.time for version in self.versions]
        self._tokens: dict[tuple[str, int], int] = {}  # by agent, and how many versions there had been

    @classmethod
    def read(cls, code: Code, tip: str, sources: Collection[str], cache: Cache) -> "Instructions":
        """The files that these agents load, from the history of the default branch."""
        names = sorted({advice.USUAL_INSTRUCTIONS}.union(*map(advice.instructions_files, sources)))
        options = ("--first-parent", "--reverse", "--no-show-signature", "--format=%ct %H")
        commits = [row.split() for row in (git.ask(code.root, "log", *options, tip, "--", *names) or "").splitlines()]
        known_names, known = cache.get("instructions", tuple[list[str], list[Version]]) or (names, [])
        texts = {version.commit: version.files for version in known if known_names == names}
        versions = [
            Version(int(seconds) * 1000, commit, texts[commit] if commit in texts else _files(code, commit, names))
            for seconds, commit in commits
        ]
        if versions != known:
            cache.put("instructions", (names, versions))
        return cls(versions)

    @cached_property
    def every_line(self) -> str:
        """Each line that any version has had, once. It is far quicker to search than the versions one by one."""
        texts = (text for version in self.versions for text in version.files.values())
        return "\n".join(dict.fromkeys(line for text in texts for line in text.split("\n")))

    def tokens(self, source: str, time: int | None) -> int:
        """About how much of them an agent loaded at that time."""
        place = bisect_right(self._times, time or 0)
        if (source, place) not in self._tokens:
            files = self.versions[place - 1].files if place else {}
            size = sum(len(files[name]) for name in _loaded(files, source))
            self._tokens[source, place] = int(min(size, advice.instructions_limit(source) or size) * DEFAULT_RATIO)
        return self._tokens[source, place]

    def name_for(self, source: str) -> str:
        """The file in which to write for an agent."""
        files = self.versions[-1].files if self.versions else {}
        loaded = _loaded(files, source)
        return max(loaded, key=lambda name: len(files[name])) if loaded else advice.instructions_files(source)[0]

    def loaded_by(self, sources: Collection[str]) -> list[Version]:
        """The versions, with only the files that any of these agents loads."""
        return [
            version._replace(
                files={name: version.files[name] for one in sources for name in _loaded(version.files, one)}
            )
            for version in self.versions
        ]


def _files(code: Code, commit: str, names: list[str]) -> dict[str, str]:
    return {name: text.removeprefix("\ufeff").replace("\r\n", "\n") for name, text in code.read(commit, names).items()}


def _loaded(files: dict[str, str], source: str) -> list[str]:
    """An agent's own files, and the common one if they are a link to it or import it."""
    own = [name for name in advice.instructions_files(source) if name in files]
    usual = advice.USUAL_INSTRUCTIONS
    is_included = any(_includes_usual(files[name]) for name in own)
    return [*own, usual] if is_included and usual in files and usual not in own else own


@lru_cache(maxsize=256)  # every repeat asks about the same few versions
def _includes_usual(text: str) -> bool:
    return _INCLUDES_USUAL.search(text) is not None
