"""Sessions whose every string is awkward."""

from hypothesis import strategies as st

from cca_site.model import KINDS, Edit, Event, Image, PullRequest, Session, SetupItem, Usage

START = 1_772_366_400_000
PIECES = [
    *("`", "```", "`" * 40, "~~~", "\n", "\n\n", "\r\n", "\r", " ", "\t", "> ", "- ", "- a: `b`", "---", "-->", "\\"),
    *("<!-- cca:prompt 1 -->", "<!-- cca:data v=2", "<details><summary>Show</summary>", "</details>", "    ", "|"),
    *(
        "<script>",
        "<b>",
        "![x](y)",
        "[a]: b",
        "[a](",
        ")",
        "␊",
        "␦3C;",
        "␛",
        "\x00",
        "\x1b",
        "\x85",
        "\u2028",
        "\ufeff",
    ),
    *("é", "日本語", "🛒", "word", "old → new", "update file", " (json)", ":"),
]


def _join(choices, other):
    """Each byte chooses one of the pieces, or as often three characters of any other text."""
    anything = [other[start : start + 3] for start in range(len(other))] or [""]
    pools = (PIECES, anything)
    return "".join(pools[choice % 2][choice // 2 % len(pools[choice % 2])] for choice in choices)


# Hypothesis takes its time over each draw, so a text is two draws and not several for each of its pieces.
texts = st.builds(_join, st.binary(max_size=14), st.text(max_size=8))
words = texts.map(lambda text: text or "word")
counts = st.integers(0, 600_000)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**60), 2**60) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=4,
)
edits = st.builds(Edit, texts, st.sampled_from(["create", "write", "update", "delete"]), texts)
events = st.builds(
    Event,
    kind=st.sampled_from(KINDS),
    text=texts | texts.map(lambda text: f"{text}\n" * 12),
    time=st.none() | st.integers(START - 1000, START + 10**8),
    tool=st.none() | words,
    fields=st.none() | st.dictionaries(texts, json_values, min_size=1, max_size=3),
    edits=st.none() | st.lists(edits, min_size=1, max_size=2),
    images=st.none() | st.lists(st.builds(Image, texts, st.none() | texts), min_size=1, max_size=2),
    added=st.none() | counts,
    status=st.sampled_from([None, "error", "interrupted"]),
    branch=st.none() | words,
    abandoned=st.booleans(),
)
requests = st.builds(Usage, texts, counts, counts, counts, counts, time=st.just(START), side=st.booleans())
THREAD = {
    "id": words,
    "title": st.none() | words,
    "branch": st.none() | words,
    "cwd": st.none() | texts,
    "events": st.lists(events, max_size=5),
    "requests": st.lists(requests, max_size=3),
    "prs": st.lists(st.builds(PullRequest, counts, texts), max_size=1),
    "setup": st.lists(st.builds(SetupItem, texts, texts), max_size=1),
}


@st.composite
def threads(draw, **facts):
    thread = Session(source="claude", started=START, **{name: draw(values) for name, values in THREAD.items()}, **facts)
    for number, request in enumerate(thread.requests):
        request.key = f"r{number}"
    calls = [number for number, event in enumerate(thread.events) if event.kind == "call"]
    for number, event in enumerate(thread.events):
        event.key = f"e{number}"
        event.api = draw(st.sampled_from([None, *range(len(thread.requests))]))
        if event.kind == "result" and calls:
            call = draw(st.sampled_from(calls))
            event.call, event.tool = f"e{call}", thread.events[call].tool
    return thread
