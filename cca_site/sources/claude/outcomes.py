"""Reads tool results: their status, patch, commit, pull request, subagent and saved output, less the boilerplate."""

import os
import re

from cca_site.model import Event, Session
from cca_site.sources.claude import boards, changes
from cca_site.sources.claude.records import Block, Outcome, Record, present
from cca_site.sources.claude.state import State
from cca_site.sources.outcomes import PR_URL, note_shell, restore_output
from cca_site.support.loose import as_dict, as_integer, as_text, dig

SPAWNS = frozenset({"Agent", "Task"})
_REFUSALS = (
    "The user doesn't want to ",
    "[Request interrupted by user",
    "Claude requested permissions to ",
    "Permission to use ",
    "Permission for this ",
    "User rejected tool use",
    "User chose to stay in plan mode",
    "Tool use rejected",
)
_NOTHING = Outcome()
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\b")
_AGENT_ID = re.compile(r"^\s{0,8}agent(?:Id|_id): ([\w@-]+)", re.MULTILINE)
_RUN_ID = re.compile(r"\bwf_[\w-]+")
_SAVED_TO = re.compile(r"saved to: (.+)")

_OPEN, _CLOSE = "\n<system-reminder>", "</system-reminder>"
_CLOSES_WITHIN = 2 * len(_CLOSE)  # characters at the end of a result that ends in a reminder
# How the reminders begin that say the same in every session. Others stay: they may hold a hook's or the user's words.
_STOCK_REMINDERS = (
    "Whenever you read a file",
    "The TodoWrite tool hasn't been used recently",
    "The task tools haven't been used recently",
    "This is a reminder that your todo list",
    "Your todo list has changed",
)
_RESUME_ADVICE = re.compile(r"(?m) \((?<=\S \()(?:for resuming to|internal ID -|This is an internal ID) .{0,300}\)$")
# Instructions to the model, by the tool whose result has them.
_INSTRUCTIONS = {
    "TodoWrite": re.compile(r" Ensure that you continue to use the todo list[^\n]*"),
    "EnterPlanMode": re.compile(r"(?s) You should now focus on exploring.*"),
    **dict.fromkeys(SPAWNS, _RESUME_ADVICE),
}
_PREVIEW_HEADER = 2000  # characters within which a preview names the file with the whole output


def add_result(state: State, record: Record, block: Block, event: Event) -> None:
    """Complete a result, and add it to the thread."""
    call_id, recorded = block.tool_use_id, record.tool_use_result
    outcome = recorded if isinstance(recorded, Outcome) else _NOTHING
    if block.is_error:
        event.status = "rejected" if record.tool_denial_kind or event.text.startswith(_REFUSALS) else "error"
    elif outcome.interrupted is True:
        event.status = "interrupted"
    if event.text.startswith("<persisted-output>"):
        _restore(state, event, outcome)
    call = state.calls.get(call_id)
    tool = None if call is None else call.tool
    if call is None or tool == "Read":
        pass
    elif tool == "Bash" or tool == "PowerShell":
        _shell(state, as_text((call.fields or {}).get("command")), outcome, event)
    elif state.pending_edits.pop(call_id, None):
        changes.take_edits(call, None if outcome is _NOTHING else outcome, event.text)
    elif tool in SPAWNS or tool == "Skill":
        if agent := as_text(outcome.agent_id) or "".join(_AGENT_ID.findall(event.text)[-1:]):
            state.spawned.setdefault(agent, call)
        if not event.status:  # older releases record no setup, so what was used is all that is known of it
            given = call.fields or {}
            state.offer("agent", as_text(given.get("subagent_type")))
            state.offer("skill", as_text(given.get("skill") or given.get("command")))
    elif tool == "Workflow":
        if run := as_text(outcome.run_id) or "".join(_RUN_ID.findall(event.text)[:1]):
            state.spawned.setdefault(run, call)
    elif tool in boards.READERS and outcome.success is not False and (not event.status or tool == "AskUserQuestion"):
        event.fields = boards.READERS[tool](call.fields or {}, outcome, event.text) or event.fields
    state.result(call_id, event)
    if tool in ("ExitPlanMode", "exit_plan_mode") and not event.status:
        state.leave_plan(record, (event.time, event.line or 0))


def _shell(state: State, command: str, outcome: Outcome, event: Event) -> None:
    code = _EXIT_CODE.match(event.text) if event.status else None
    note_shell(state.session, command, event, code and int(code[1]))
    if not outcome.git_operation:
        return
    # The client also sees what the output does not show.
    facts, pr = event.fields or {}, as_dict(dig(outcome.git_operation, "pr"))
    if "commit" not in facts and (sha := as_text(dig(outcome.git_operation, "commit", "sha"))):
        facts["commit"] = sha
        if sha not in state.session.commits:
            state.session.commits.append(sha)
    if pr.get("action") == "created" and (number := as_integer(pr.get("number"))) is not None:
        url = as_text(pr.get("url"))
        facts |= present(pr=url)
        state.link_pr(number, url or None, link[1] if (link := PR_URL.match(url)) else None)
    event.fields = facts or None


def _restore(state: State, event: Event, outcome: Outcome) -> None:
    """Replace the preview of a long output with the saved file.

    The recorded path is not trusted: only its file name is used, inside this session's own folder.
    """
    stated = as_text(outcome.persisted_output_path) or "".join(_SAVED_TO.findall(event.text[:_PREVIEW_HEADER])[:1])
    name = re.split(r"[/\\:]", stated.strip())[-1]
    for folder in state.shared.folders:
        if restore_output(event, os.path.join(folder, "tool-results", name), state.shared.problems):
            return


def drop_boilerplate(session: Session) -> None:
    """Remove the client's stock reminders and advice from every result. Call it once subagents are attached."""
    for thread in session.threads:
        for event in thread.events:
            if event.kind != "result":
                continue
            if _CLOSE in event.text[-_CLOSES_WITHIN:]:
                event.text = _without_reminders(event.text)
            if event.tool in _INSTRUCTIONS:
                event.text = _INSTRUCTIONS[event.tool].sub("", event.text)


def _without_reminders(text: str) -> str:
    """Drop the stock reminders from those that end a result. One further up is part of what the tool returned."""
    end, kept = len(text), list[str]()
    while (start := text.rfind(_OPEN, 0, end)) >= 0:
        reminder, closed, rest = text[start + len(_OPEN) : end].partition(_CLOSE)
        if not closed or rest.strip():
            break
        if not reminder.lstrip().startswith(_STOCK_REMINDERS):
            kept.append(text[start:end])
        end = start
    shorter = "".join([text[:end], *reversed(kept)])
    return shorter.removesuffix("\n") if len(shorter) < len(text) else text
