"""Small sessions with known token counts."""

from itertools import permutations

from hypothesis import strategies as st

from cca_site.analysis.pricing import Prices
from cca_site.model import Event, Session, Usage

PRICES = Prices(
    {
        "m": {"cost": {"input": 3, "output": 15, "cache_write": 3.75, "cache_read": 0.3}},
        "other": {"cost": {"input": 5, "output": 25, "cache_write": 6.25, "cache_read": 0.5}},
    }
)
START = 1_780_000_000_000
MINUTE = 60_000


class Script:
    """Writes one thread. `turn` keeps a warm cache unless it is told otherwise."""

    def __init__(self, id="main", fixed=10_000, **header):
        self.session = Session(source="claude", id=id, cwd="/shop", **header)
        self.clock, self.cached, self.next = START, 0, fixed

    def event(self, kind, after=1000, **facts):
        self.clock += after
        event = Event(kind, f"{self.session.id}{len(self.session.events)}", time=self.clock, **facts)
        self.session.events.append(event)
        return event

    def prompt(self, text="Fix it", after=1000):
        self.next += len(text) // 4
        return self.event("prompt", after, text=text)

    def request(self, input=0, output=0, write=0, read=0, model="m", **more):
        self.session.requests.append(Usage(model, input, output, read, write, time=self.clock + 1000, **more))
        self.event("reply", api=len(self.session.requests) - 1)

    def call(self, tool, target="x", after=0, fields=None, **facts):
        fields = {"command" if tool == "Bash" else "file_path": target, **(fields or {})}
        return self.event("call", after, tool=tool, fields=fields, api=len(self.session.requests) - 1, **facts)

    def result(self, call, chars=0, after=1000, **facts):
        return self.event("result", after, call=call.key, tool=call.tool, chars=chars or None, **facts)

    def turn(self, tool=None, target="x", tokens=100, status=None, cold=False, fields=None, **usage):
        read = 0 if cold else self.cached
        self.request(0, 50, self.next - read, read, **usage)
        self.cached, self.next = self.next, self.next + 50
        if tool is None:
            return None
        call = self.call(tool, target, fields=fields)
        self.result(call, 4 * tokens, status=status)
        self.next += tokens
        return call

    def spawn(self, call, id, **header):
        return Script(id, parent=self.session.id, spawn=call and call.key, **{"role": "Explore"} | header)


def worked_example():
    script = Script()
    script.request(10, 100, 990, 9000)
    script.result(script.call("Read"), 4000)
    script.request(10, 200, 1100, 9990)
    grep, skill = script.call("Grep"), script.call("Skill")
    script.result(grep, 2000)
    script.result(skill, 40)
    script.request(10, 50, 3710, 11090)
    return script.session


# Made once, since making a strategy costs more than drawing from it.
TOKENS = st.sampled_from([0, 7, 900, 6000, 40_000, 75_000, 210_000])
MODELS = st.sampled_from(["m", "m", "m", "other", "claude-sonnet-4-5", "no-such-model"])
REQUEST_COUNTS = st.integers(0, 7)
OFTEN, SELDOM = st.booleans(), st.sampled_from([False] * 9 + [True])
TOOLS = st.lists(st.sampled_from(["Read", "Bash", "Skill", "Agent"]), max_size=3)
STATUSES = st.sampled_from([None, "error"])
INTERRUPTIONS = st.sampled_from([None, None, None, "prompt", "compaction"])
PAUSES = st.sampled_from([0, 70 * MINUTE])
ORDERS = [st.sampled_from(list(permutations(range(size)))) for size in range(4)]


@st.composite
def sessions(draw):
    """Sessions with arbitrary counts, in which contexts jump, shrink and change models, and subagents nest."""
    scripts = [Script()]
    for script in scripts:
        script.prompt()
        for _ in range(draw(REQUEST_COUNTS)):
            write = draw(TOKENS)
            more = {"cache_write_1h": write if draw(OFTEN) else 0, "side": draw(SELDOM)}
            script.request(draw(TOKENS), draw(TOKENS) // 50, write, draw(TOKENS), draw(MODELS), **more)
            calls = [script.call(name, after=500, abandoned=draw(SELDOM)) for name in draw(TOOLS)]
            for call in (calls[place] for place in draw(ORDERS[len(calls)])):
                script.result(call, draw(TOKENS), draw(TOKENS), status=draw(STATUSES))
                if call.tool == "Agent" and len(scripts) < 4:
                    scripts.append(script.spawn(call, f"agent{len(scripts)}x"))
            if kind := draw(INTERRUPTIONS):
                script.event(kind, draw(PAUSES), text="more")
    scripts[0].session.subagents = [script.session for script in reversed(scripts[1:])]
    return scripts[0].session
