"""The two lines over what `cca search` or `cca blame` found in a session."""

from cca_site.library import Library
from cca_site.model import UNTITLED, Summary
from cca_site.sources import registry
from cca_site.support.lines import columns, line
from cca_site.terminal import words
from cca_site.terminal.style import Style


def heading(summary: Summary, time: int | None, project: str | None, library: Library, style: Style) -> list[str]:
    """A session's short id and title; under them the local day of `time`, its branch, person and agent."""
    handle = line(library.handles[summary.identity])
    title = style.fit(line(summary.title) or UNTITLED, columns(handle) + 2)
    day = time and words.day(time)
    facts = (day, project, summary.branch, summary.user, registry.label(summary.source))
    return [
        f"{style.paint(handle, 'yellow')}  {style.paint(title, 'bold')}",
        "  " + style.paint(style.fit(line(" · ".join(str(fact) for fact in facts if fact)), 2), "dim"),
    ]
