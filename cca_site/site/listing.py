"""sessions.json: the site's sessions as `cca list --json` gives them."""

import msgspec

from cca_site.analysis.lists.rows import row
from cca_site.site.context import Contents, File


def render(contents: Contents) -> list[File]:
    """The view for the route `sessions.json`."""
    site = contents.site
    rows = [row(session.summary, site.prices, site.section) for session in contents.sessions]
    return [File("sessions.json", msgspec.json.encode(rows))]
