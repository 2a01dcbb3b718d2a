from cca_site.analysis.threads import health
from cca_site.model import Event, Session
from tests.site import sample


def test_the_log_has_failures_and_notes_but_not_what_was_injected():
    thread = sample.everything()
    thread.events += [
        Event("system", "a", subtype="retry"),
        Event("system", "b", subtype="api_error"),
        Event("system", "c", subtype="injected", level="info"),
        Event("system", "d", subtype="hook", level="error"),
        Event("result", "e", tool="Edit", status="rejected"),
    ]
    assert [(entry["level"], entry["type"], entry["name"]) for entry in health.logs(thread)] == [
        ("error", "tool", "Bash"),
        ("info", "hook", "lint"),
        ("info", "rewind", None),
        ("info", "compaction", None),
        ("warning", "retry", None),
        ("error", "api_error", None),
        ("error", "hook", None),
        ("warning", "tool", "Edit"),
    ]


def test_tool_figures_leave_unknown_what_was_not_recorded():
    events = [Event("call", "unanswered", tool="Read")]
    for name, wait, status, rewound in (
        ("a", 30, None, 0),
        ("b", 10, "error", 0),
        ("c", 20, None, 0),
        ("d", 9, None, 1),
    ):
        call, result = sample.call(name, "Bash", None, "four", status=status, abandoned=bool(rewound))
        call.time, result.time, result.chars = 100, 100 + wait, 1000 if status else None
        events += [call, result]
    thread = Session(source="claude", id="main", events=events)
    assert [tuple(row.values()) for row in health.tool_figures(thread)] == [
        ("Bash", 3, 1, 0, 20, 30, 60, 1008, 1000),
        ("Read", 1, 0, 0, None, None, None, None, None),
    ]
    thread.unrecorded = ["errors"]
    assert health.tool_figures(thread)[0]["errors"] is None
