"""Prompts, commands, notes, modes and usage."""

import pytest

from cca_site.model import totals
from tests.sources.claude_logs import Log, recorded, shown


def text(words):
    return {"type": "text", "text": words}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("<div>hi</div>", [("prompt", None, "<div>hi</div>")]),
        ("Why is <command-name> here?", [("prompt", None, "Why is <command-name> here?")]),
        (
            "<command-message>a</command-message>\n<command-name>/audit</command-name><command-args>a<b</command-args>",
            [("command", "slash", "/audit a<b")],
        ),
        ("<local-command-stdout>\x1b[1mSet\x1b[22m</local-command-stdout>", [("command", "output", "Set")]),
        ("<local-command-stdout></local-command-stdout>", []),
        ("<bash-input>ls</bash-input>", [("command", "shell", "ls")]),
        ("<bash-stdout>a</bash-stdout><bash-stderr>b</bash-stderr>", [("command", "output", "a\nb")]),
        ("Caveat: The messages below", [("system", "injected", "Caveat: The messages below")]),
        ([text("[Request interrupted by user]")], [("system", "interrupt", "Request interrupted by user")]),
        (
            [text("<ide_selection>line 9</ide_selection>"), text("Fix it"), text("now")],
            [("system", "injected", "line 9"), ("prompt", None, "Fix it\n\nnow")],
        ),
        (
            "<system_instruction>rules</system_instruction>\n\nFix it",
            [("system", "injected", "rules"), ("prompt", None, "Fix it")],
        ),
        (
            "<task-notification>\n<summary>s</summary>\n<result>a </result> b</result>\n</task-notification>\nSee file",
            [("notice", None, "a </result> b")],
        ),
    ],
)
def test_what_is_written_in_the_users_name(tmp_path, content, expected):
    assert shown(Log().user(content).reply().read(tmp_path))[:-1] == expected


def test_typed_text_is_a_prompt_whatever_it_looks_like(tmp_path):
    session = Log().user("<bash-input>ls</bash-input>", promptSource="typed").read(tmp_path)
    assert shown(session) == [("prompt", None, "<bash-input>ls</bash-input>")]


def test_text_from_the_system_is_no_prompt(tmp_path):
    session = Log().user("Check the review", promptSource="system").reply().read(tmp_path)
    assert shown(session)[0] == ("system", "injected", "Check the review")


def test_several_teammates_in_one_record(tmp_path):
    content = (
        'News:\n<teammate-message teammate_id="tester" summary="a > b">\nPass.\n</teammate-message>\n'
        "<teammate-message teammate_id='reviewer'>\nFine.\n</teammate-message>\nThis came from elsewhere."
    )
    assert [(event.kind, event.text, event.fields) for event in Log().user(content).read(tmp_path).events] == [
        ("teammate", "Pass.", {"from": "tester", "summary": "a > b"}),
        ("teammate", "Fine.", {"from": "reviewer"}),
    ]


@pytest.mark.parametrize("echo", ["nothing", "user", "attachment"])
def test_a_prompt_taken_from_the_queue_counts_once(tmp_path, echo):
    log = Log().user("Start").bare("queue-operation", operation="enqueue", content="<task-notification>")
    log.bare("queue-operation", operation="enqueue", content="Earlier").bare("queue-operation", operation="dequeue")
    log.bare("queue-operation", operation="enqueue", content=[text("Also this")])
    log.bare("queue-operation", operation="remove")
    if echo == "user":
        log.user("Also this")
    elif echo == "attachment":
        log.attach("queued_command", prompt="Also this", commandMode="prompt")
    assert shown(log.read(tmp_path)) == [("prompt", None, "Start"), ("prompt", "queued", "Also this")]


def test_images_rejections_and_interruptions():
    session = recorded("6436")
    (image,) = session.events[0].images
    assert image.media_type == "image/png"
    assert image.data.startswith("iVBOR")
    assert [(event.kind, event.status) for event in session.events if event.status] == [
        ("result", "rejected"),
        ("reply", "interrupted"),
    ]
    assert shown(session, "prompt")[-1] == ("prompt", "queued", "Also mention the footer.")


def test_retries_and_api_errors():
    session = recorded("062f")
    notes = [(event.subtype, event.fields) for event in session.events if event.level in ("warning", "error")]
    assert notes == [*(("retry", {"attempt": n}) for n in (1, 1, 2, 3)), ("api_error", {"code": 400})]
    assert totals.models([session]) == ["claude-haiku-5-5", "claude-sonnet-5-6"]
    assert session.problems == {}


def test_hooks_and_older_notes(tmp_path):
    log = Log().user("Go").add("system", content="Running \x1b[1mPostToolUse:Edit\x1b[22m...")
    log.attach("hook_non_blocking_error", hookName="Stop:lint", hookEvent="Stop", stderr="bad", exitCode=1)
    log.add("system", subtype="stop_hook_summary", hookInfos=[{"command": "lint"}], hookErrors=["failed"])
    error = {"status": 529, "error": {"type": "error", "error": {"message": "Overloaded"}}}
    log.add("system", subtype="api_error", error=error, retryAttempt=2)
    assert [(e.subtype, e.level, e.text, e.fields) for e in log.read(tmp_path).events[1:]] == [
        ("hook", "info", "Running PostToolUse:Edit...", {"name": "PostToolUse:Edit", "event": "PostToolUse"}),
        ("hook", "error", "bad", {"name": "Stop:lint", "event": "Stop", "exit_code": 1}),
        ("hook", "error", "failed", {"name": "Stop", "event": "Stop"}),
        ("retry", "warning", "Overloaded", {"code": 529, "attempt": 2}),
    ]


def test_modes_compaction_and_title():
    session = recorded("3dec")
    assert [event.mode for event in session.events if event.mode] == ["default", "plan", "acceptEdits"]
    (compaction,) = (event for event in session.events if event.kind == "compaction")
    assert (compaction.subtype, compaction.fields) == ("manual", {"tokens_before": 16487, "tokens_after": 3227})
    assert "So far: tax is rounded half up" in compaction.text
    assert [(usage.model, usage.output) for usage in session.requests if usage.side] == [("claude-sonnet-5-6", 213)]
    assert session.title == "Tax: half-up <rounding>"


def test_skills_and_setup():
    session = recorded("4356")
    (skill,) = (event for event in session.events if event.kind == "skill")
    assert skill.fields == {"name": "changelog"}
    assert [event.tool for event in session.events if event.key == skill.call] == ["Skill"]
    setup = {(item.kind, item.name): item for item in session.setup}
    assert setup["skill", "changelog"].description == "House rules for a changelog"
    assert setup["agent", "Explore"].scope == "built-in"
    assert setup["instructions", "/home/dev/shop/CLAUDE.md"].scope == "project"


def test_a_request_counts_once_with_its_largest_output(tmp_path):
    log = Log().user("Go")
    for output in (3, 90, 3):
        log.reply(request="one", usage={"input_tokens": 5, "output_tokens": output, "cache_read_input_tokens": None})
    session = log.read(tmp_path)
    assert [(usage.input, usage.output, usage.cache_read) for usage in session.requests] == [(5, 90, 0)]
    assert [event.api for event in session.events] == [None, 0, 0, 0]


def test_what_changes_the_price_is_kept(tmp_path):
    usage = {
        "cache_creation_input_tokens": 30,
        "cache_creation": {"ephemeral_5m_input_tokens": 10, "ephemeral_1h_input_tokens": 20},
        "speed": "fast",
        "server_tool_use": {"web_search_requests": 2},
        "iterations": [{"type": "message"}, {"type": "advisor_message", "model": "big", "input_tokens": 7}],
    }
    own, advisor = Log().reply(request="one", usage=usage).reply(request="one", usage=usage).read(tmp_path).requests
    assert (own.cache_write, own.cache_write_1h, own.variant, own.searches) == (30, 20, "fast", 2)
    assert (advisor.model, advisor.input, advisor.side) == ("big", 7, True)


def test_a_detached_head_is_no_branch(tmp_path):
    assert Log(gitBranch="HEAD").user("Go").read(tmp_path).branch is None


@pytest.mark.parametrize("then", ["delivered", "crashed", "resumed"])
def test_a_prompt_that_left_the_queue_is_kept_once(tmp_path, then):
    log = Log().user("Watch the deploy").reply()
    log.add("queue-operation", operation="enqueue", content="Then tidy up").add("queue-operation", operation="dequeue")
    if then == "delivered":
        log.user("Then tidy up")
    elif then == "resumed":
        log.start = 600
        log.user("Where were we?")
    said = [text for _, _, text in shown(log.read(tmp_path), "prompt")]
    assert said == ["Watch the deploy", "Then tidy up", *(["Where were we?"] if then == "resumed" else [])]


def test_a_background_task_in_the_queue_is_no_prompt(tmp_path):
    log = Log().user("Review it").reply()
    log.bare("queue-operation", operation="enqueue", content='{"task_id":"a1","task_type":"local_agent"}')
    assert len(shown(log.bare("queue-operation", operation="remove").read(tmp_path), "prompt")) == 1


def test_a_rename_a_goal_and_stopped_jobs_are_understood(tmp_path):
    log = Log().user("Look at the totals").reply()
    log.add(
        "system",
        subtype="local_command",
        content="<local-command-stdout>Session renamed to: Sums</local-command-stdout>",
    )
    log.attach("goal_status", condition="Tests pass", met=True, reason="All 12 did.")
    session = log.attach("session_cron_carry", tasks=[], ended=["j1"]).read(tmp_path)
    goal, jobs = session.events[-2:]
    assert (session.title, session.problems, goal.text) == ("Sums", {}, "Goal met: Tests pass\nAll 12 did.")
    assert jobs.fields == {"cron": [{"id": "j1", "stopped": True}]}


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (Log().user("<user-memory-input>Use tabs</user-memory-input>"), ("slash", None, "# Use tabs")),
        (Log().add("system", subtype="local_command", content="/status"), ("slash", None, "/status")),
        (
            Log().add("system", subtype="microcompact_boundary", microcompactMetadata={"tokensSaved": 9}),
            ("info", "info", "Old tool results were cleared from the context"),
        ),
        (Log().attach("goal_status", condition="Green", sentinel=True), ("info", "info", "Goal set: Green")),
        (Log().attach("hook_stopped_continuation", message="Enough"), ("hook", "warning", "Enough")),
    ],
)
def test_rarer_notes(tmp_path, log, expected):
    first = log.reply().read(tmp_path).events[0]
    assert (first.subtype, first.level, first.text) == expected


def test_a_prompt_taken_back_from_the_queue_was_never_sent(tmp_path):
    log = Log().user("Start").bare("queue-operation", operation="enqueue", content="Draft")
    log.bare("queue-operation", operation="popAll").bare("queue-operation", operation="enqueue", content="Final")
    session = log.bare("queue-operation", operation="remove").read(tmp_path)
    assert [event.text for event in session.events] == ["Start", "Final"]


@pytest.mark.parametrize(("server", "in_tools"), [("docs", "docs"), ("plugin:shop:docs", "plugin_shop_docs")])
def test_an_mcp_server_is_listed_once(tmp_path, server, in_tools):
    log = Log().user("Go").attach("deferred_tools_delta", addedNames=["WebFetch", f"mcp__{in_tools}__find"])
    session = log.attach("mcp_instructions_delta", addedNames=[server]).read(tmp_path)
    assert [(item.kind, item.name) for item in session.setup] == [("mcp", in_tools)]
