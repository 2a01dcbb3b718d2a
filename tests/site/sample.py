"""A small session with one of everything, and the means to render it."""

from collections import deque
from html.parser import HTMLParser

from cca_site.analysis.pricing import Prices
from cca_site.model import Edit, Event, PullRequest, Rates, Session, Usage
from cca_site.site import assets
from cca_site.site import session as pages
from cca_site.site.context import Site
from cca_site.site.data import data_file
from cca_site.site.threads import Family
from tests import data_files

START = 1_772_365_800_000
HOSTILE = (
    '"><img src=https://example.com/a.png onerror=alert(1)></script><script>alert(2)</script>\t'
    "![i](https://example.com/b.png) [l](javascript:alert(3)) \x1b[31mred\x1b[0m <!--"
)
LOG = "\n".join("the buried needle" if number == 100 else f"order {number} checked" for number in range(200))


def site(section="sessions"):
    return Site(name="Shop", title="Sessions", section=section, prices=Prices())


def dollar(key):
    """A request that costs one dollar."""
    return Usage("shop-model", input=1_000_000, key=key)


def call(key, tool, fields, output, *, status=None, facts=None, abandoned=False, **more):
    return [
        Event("call", key, tool=tool, fields=fields, abandoned=abandoned, **more),
        Event("result", f"{key}r", output, tool=tool, call=key, status=status, fields=facts, abandoned=abandoned),
    ]


def timed(events):
    for index, event in enumerate(events):
        event.time, event.line = START + 2000 * index, index + 1
    return events


def everything():
    change = Edit(
        "/work/shop/cart.py", "update", "@@ -3,2 +3,2 @@\n def total():\n-    return 0\n+    return sum(prices)"
    )
    reads = [call(f"read{n}", "Read", {"file_path": f"/work/shop/m{n}.py"}, f"   7\timport m{n}") for n in range(3)]
    events = [
        Event("prompt", "ask", "Fix the **cart** total."),
        Event("thinking", "think", "Perhaps rounding is at fault.", api=0),
        Event("reply", "plan", "I will look.\n\n```python\nreturn cart.total(1)\n```", api=0),
        *(event for pair in reads for event in pair),
        *call("edit", "Edit", {"file_path": change.path}, "Updated", edits=[change], added=1, removed=1),
        *call("test", "Bash", {"command": "pytest"}, "one\nAssertionError: 3 != 4\n=====\n", status="error"),
        *call("log", "Bash", {"command": "git commit"}, LOG, facts={"commit": "abc1234def", "subject": "Fix it"}),
        Event("system", "hook", "lint passed", subtype="hook", fields={"name": "lint"}),
        *call("spawn", "Agent", {"description": "Survey"}, "Two files.", agent="helper"),
        Event("skill", "skill", "Always round half up.", fields={"name": "rounding"}),
        Event("reply", "done", "The total is fixed.", api=1),
        Event("prompt", "oops", "Delete everything.", abandoned=True),
        *call("wipe", "Bash", {"command": "rm old.txt"}, "", abandoned=True, api=2),
        Event("system", "rewind", "Rewound one turn", subtype="rewind"),
        Event("command", "slash", "/compact", subtype="slash"),
        Event("command", "printed", "Compacted", subtype="output"),
        Event("compaction", "summary", "So far: the cart.", subtype="manual", fields={"tokens_before": 9000}),
        Event("teammate", "mate", '{"type": "idle", "task": 3}', fields={"from": "reviewer", "summary": "Idle"}),
        Event("notice", "bell", "The survey ended", fields={"status": "completed", "agent": "helper"}),
        Event("prompt", "again", "Now ship it."),
        Event("call", "cut", tool="Bash", fields={"command": "git push"}),
        Event("result", "stray", "late output", call="missing"),
        Event("future", "novel", "A kind from a later release"),
        Event("reply", "last", "Shipped.", api=3),
    ]
    helper = Session(source="claude", id="helper", role="Explore", parent="main", spawn="spawn", requests=[dollar("h")])
    helper.events = timed([Event("prompt", "task", "Survey the code."), Event("reply", "answer", "Two files.", api=0)])
    return Session(
        source="claude",
        id="main",
        title="Cart total",
        user="dev",
        cwd="/work/shop",
        branch="feat/cart",
        started=START,
        rates={"shop-model": Rates(1_000_000, 1_000_000)},
        commits=["abc1234def"],
        prs=[PullRequest(42, "https://github.com/example/shop/pull/42")],
        events=timed(events),
        requests=[dollar(f"q{number}") for number in range(4)],
        subagents=[helper],
    )


def hostile():
    """`everything`, with markup in every field that a transcript can fill."""
    session = everything()
    session.commits, session.prs = [HOSTILE], [PullRequest(1, "javascript:alert(4)")]
    session.subagents[0].role = session.fork_of = HOSTILE
    names = ("from", "summary", "name", "status", "commit", "subject", "pr", "command", "questions", HOSTILE)
    for thread in session.threads:
        thread.title = thread.user = thread.branch = thread.requests[0].model = HOSTILE
        for event in thread.events:
            event.text = event.tool = event.mode = event.branch = event.subtype = event.level = HOSTILE
            event.fields = dict.fromkeys(names, HOSTILE)
            event.edits = event.edits and [Edit(HOSTILE, HOSTILE, HOSTILE)]
    return session


_families = deque(maxlen=16)  # the latest, since a view does not keep its family alive


def thread(session, site, agent=None):
    """The view of the session, or of one of its subagents."""
    _families.append(Family(session, site, pages.TABS))
    return _families[-1].thread(agent)


def render(session, section="sessions"):
    """Its files' text by path. The session's own page comes first."""
    return {file.path: data_files.text(file.content) for file in pages.render(session, site(section))}


def publish(session, folder):
    """Writes its pages and the assets, and gives the address of its viewer."""
    files = pages.render(session, site())
    if session.fork_of or session.planned_in:  # its page looks for its origin in the index's data
        files.append(data_file("index-rows.js", []))
    for file in [*files, *assets.of(site().theme).files()]:
        (folder / file.path).parent.mkdir(parents=True, exist_ok=True)
        (folder / file.path).write_bytes(file.content)
    return (folder / files[0].path).as_uri()


class Parsed(HTMLParser):
    """A page's tags, each with its attributes, and its text."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def values(self, name):
        return [attributes[name] for _, attributes in self.tags if name in attributes]
