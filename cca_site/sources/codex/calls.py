"""Pairs tool calls with their outputs.

In code mode the model calls one tool, `exec`, with a script. The commands and patches that the script ran are what
a reader wants, so they take its place; a script that left no such events stays a call itself.
"""

import re
from collections import deque
from dataclasses import dataclass, field

import msgspec

from cca_site.model import Event
from cca_site.sources.codex import messages, outputs
from cca_site.sources.codex.state import State
from cca_site.sources.outcomes import note_shell
from cca_site.sources.thread import as_fields
from cca_site.support.loose import Json, as_dict, as_text, objects, unwrap, unwrap_object

_PLAIN_CALL = re.compile(r"(?:text\(await tools\.(\w+)\((.*)\)\)|await tools\.(\w+)\((.*)\));?")
_CLUE_LENGTH = 80  # characters of a command that are looked for in a script
_MAX_YIELDED = 50  # ended scripts that are remembered


@dataclass
class _Script:
    """An `exec` call, with the results of the calls that it has made so far."""

    call: Event
    source: str
    plain_calls: int  # how many calls it makes, if it does nothing else
    results: list[Event] = field(default_factory=list)

    def mentions(self, text: str) -> bool:
        """Whether the script holds the start of `text`, plain or as a JSON string."""
        start = text[:_CLUE_LENGTH]
        return start in self.source or msgspec.json.encode(start)[1:-1].decode() in self.source


class Calls:
    """Adds a thread's calls and results, from both response items and interface events."""

    def __init__(self, state: State) -> None:
        self._state, self._thread = state, state.thread
        self._scripts: dict[str, _Script] = {}  # those that have not ended
        self._yielded: deque[_Script] = deque(maxlen=_MAX_YIELDED)  # ended while their command was still running
        self._outcomes: dict[str, Json] = {}  # events that came before the output of their call
        self._last = ""

    def call(self, kind: str, item: Json) -> None:
        """Add the call in a response item."""
        name = self._last = as_text(item.get("call_id") or item.get("id")) or f"{self._state.stamp}:{self._state.line}"
        tool, space = as_text(item.get("name")) or kind.removesuffix("_call"), as_text(item.get("namespace"))
        given = item.get("arguments", item.get("input", item.get("action")))
        event = self._begin(name)
        self._state.unbilled.append(event)
        if tool == "exec" and isinstance(given, str):
            plain = [_PLAIN_CALL.fullmatch(line) for line in given.strip().split("\n")]
            self._scripts[name] = _Script(event, given, len(plain) if all(plain) else 0)
            if len(plain) == 1 and (only := plain[0]):
                argument = only[2] or only[4]
                if (inner := unwrap(argument)) is not argument:
                    tool, given = only[1] or only[3], inner
        elif kind == "image_generation_call":
            given = {"prompt": as_text(item.get("revised_prompt"))}
        elif kind != "custom_tool_call" and isinstance(given, str):
            given = unwrap_object(given) or (None if given == "{}" else given)
        if space.startswith("mcp"):
            tool = f"{space.removesuffix('__')}__{tool}"
        outputs.describe_call(event, tool, as_fields(given))
        if kind in ("web_search_call", "image_generation_call"):  # run by the service, with no output record
            self._end(name, Event("result", status="error" if item.get("status") == "failed" else None))

    def output(self, item: Json) -> None:
        """Add the result in a response item."""
        name = as_text(item.get("call_id"))
        content = item.get("output", item.get("tools"))
        script = self._scripts.pop(name, None)
        result, code = outputs.result(content, self._outcomes.pop(name, {}))
        if script and script.results:
            self._close(name, script, result, code)
            return
        if script:
            self._yielded.append(script)
        if call := self._thread.calls.get(name):
            outputs.add_facts(self._state.session, call, result, code)
        self._end(name, result)

    def command(self, event: Json) -> None:
        """Handle the event for a command that has ended."""
        name, command = _call_id(event), outputs.command_line(event.get("command"))
        output = as_text(event.get("aggregated_output")) or as_text(event.get("stdout")) + as_text(event.get("stderr"))
        if event.get("source") == "user_shell":
            messages.typed_command(self._state, command, output)
        elif name in self._thread.calls:
            self._outcomes[name] = event
        elif not self._is_late(command):
            result = Event("result", text=output, status=outputs.status_of(event))
            note_shell(self._state.session, command, result, event.get("exit_code"))
            self._inner(name, command, Event("call", tool="exec_command", fields={"cmd": command}), result)

    def patch(self, event: Json) -> None:
        """Handle a patch that was applied or refused. Unlike the call, the event has line numbers and deleted text."""
        name, edits = _call_id(event), outputs.changes(event)
        if call := self._thread.calls.get(name):
            call.edits = edits or call.edits
            self._outcomes[name] = event
        else:
            text = as_text(event.get("stdout")) + as_text(event.get("stderr"))
            result = Event("result", text=text, status=outputs.status_of(event))
            self._inner(name, "apply_patch", Event("call", tool="apply_patch", edits=edits or None), result)

    def mcp(self, event: Json) -> None:
        """Handle the event for an MCP call that has ended."""
        name, invocation = _call_id(event), as_dict(event.get("invocation")) or event
        outcome = as_dict(event.get("result"))
        answer = as_dict(outcome.get("Ok")) or outcome
        if "Err" in outcome or answer.get("isError") or answer.get("is_error"):
            event["status"] = "failed"
        if name in self._thread.calls:
            self._outcomes[name] = event
            return
        tool, error = as_text(invocation.get("tool")), outcome.get("Err") or as_dict(event.get("error")).get("message")
        call = Event("call", tool=f"mcp__{as_text(invocation.get('server'))}__{tool}")
        call.fields = as_fields(invocation.get("arguments"))
        text = "\n".join(messages.texts(answer.get("content") or error))
        images = [image for part in objects(answer.get("content")) for image in outputs.take_images(part)]
        result = Event("result", text=text, status=outputs.status_of(event), images=images or None)
        self._inner(name, tool, call, result)

    def spawned(self, event: Json) -> None:
        """Tie a subagent that has started to its call."""
        call = self._thread.calls.get(_call_id(event))
        if call and event.get("kind") == "started":
            call.agent = as_text(event.get("agent_thread_id")) or None

    def _begin(self, name: str) -> Event:
        return self._thread.call(name, self._state.stamped(Event("call")))

    def _end(self, name: str, result: Event) -> None:
        self._thread.result(name, self._state.stamped(result))

    def _is_late(self, command: str) -> bool:
        """Whether a script has already been shown for this command, which outlived it."""
        if not self._yielded or any(script.mentions(command) for script in self._scripts.values()):
            return False
        script = next((script for script in self._yielded if script.mentions(command)), None)
        if script:
            self._yielded.remove(script)
        return script is not None

    def _inner(self, name: str, clue: str, made: Event, result: Event) -> None:
        """Add a call that a script made. Nothing says which open script, so prefer one that mentions `clue`."""
        scripts = sorted(self._scripts.items(), key=lambda pair: (not pair[1].mentions(clue), bool(pair[1].results)))
        owner, script = scripts[0] if scripts else (self._last, None)
        if script and not script.results:
            name, call = owner, script.call
            if call.tool == made.tool and call.fields and not made.edits:
                made.fields = call.fields
            if not script.plain_calls:
                made.fields = {**(made.fields or {}), "script": script.source}
        else:
            call = self._begin(name)
            self._share_request(call, self._thread.calls.get(owner))
        call.tool, call.fields, call.edits = made.tool, made.fields, made.edits
        if script:
            script.results.append(result)
        self._end(name, result)

    def _share_request(self, call: Event, script: Event | None) -> None:
        if script and script.api is not None:
            call.api = script.api
        else:
            self._state.unbilled.append(call)

    def _close(self, name: str, script: _Script, result: Event, code: int | None) -> None:
        """Keep what the script's own output adds to the results of its calls."""
        threw = result.status and code is None
        counted = script.results[-1:] if threw else script.results  # where the same failure may have shown
        if result.status and not any(inner.status for inner in counted):
            call = self._begin(name + "\0script")
            call.tool, call.fields, call.api = "exec", {"input": script.source}, script.call.api
            self._end(name + "\0script", result)
        elif script.plain_calls != len(script.results) and result.text not in [inner.text for inner in script.results]:
            self._state.add(Event("system", text=result.text, fields={"name": "script output"}, subtype="injected"))


def _call_id(event: Json) -> str:
    return as_text(event.get("call_id") or event.get("id") or event.get("event_id"))
