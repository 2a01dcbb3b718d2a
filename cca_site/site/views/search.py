"""The search page, and the catalog that leads it into the index. Its template is cca/search.html."""

from typing import Any

from msgspec import Struct

from cca_site.model import Summary, urls
from cca_site.search import passages, query
from cca_site.site.context import Contents, File
from cca_site.site.data import address, data_file
from cca_site.site.search import index as search_index
from cca_site.site.search.words import FIELDS
from cca_site.sources import registry
from cca_site.support.text import printable

_MINUTE = 60_000  # milliseconds


class SearchPage(Struct, kw_only=True):
    """What cca/search.html shows."""

    catalog: str  # its address
    sessions: int
    longest_query: int  # characters
    files: list[File]


def view(contents: Contents) -> SearchPage:
    """Build the index's segments, and the catalog that lists them."""
    if contents.site.search_cache is None:
        raise ValueError("the search index is made from the words in the site's cache")
    sessions = contents.sessions[::-1]
    built = search_index.build(sessions, contents.site.search_cache, contents.archive)
    # The same as `SearchCatalog` in js/core/ranking.js.
    catalog = {
        "fields": [(name, passages.WEIGHTS[name], passages.TOGETHER.get(name, 0)) for name in FIELDS],
        "sessions": _columns([session.summary for session in sessions]),
        "segments": [one.segment for one in built],
    }
    file = data_file(f"{search_index.FOLDER}/catalog.js", catalog)
    shards = [shard for one in built for shard in one.files]
    return SearchPage(catalog=address(file), sessions=len(sessions), longest_query=query.LIMIT, files=[*shards, file])


def _columns(summaries: list[Summary]) -> dict[str, list[Any]]:
    """What the filters and the ranking need of each session. By column, it compresses to half."""
    newest = max((summary.ended or summary.started or 0 for summary in summaries), default=0)
    return {
        "key": [urls.slug(summary.source, summary.id) for summary in summaries],
        "started": [summary.started and summary.started // _MINUTE for summary in summaries],
        "minutes": [max((summary.ended or 0) - (summary.started or 0), 0) // _MINUTE for summary in summaries],
        "recency": [round(passages.recency(summary, newest), 2) for summary in summaries],
        "project": [printable(summary.project or "") for summary in summaries],
        "user": [printable(summary.user or "") for summary in summaries],
        "branch": [
            [printable(name) for name in dict.fromkeys([summary.branch, *summary.branches]) if name]
            for summary in summaries
        ],
        "agent": [printable(registry.label(summary.source)) for summary in summaries],
    }
