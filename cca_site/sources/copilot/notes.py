"""Reads the records that tell about the session rather than the conversation."""

from cca_site.model import Event
from cca_site.support.loose import Json, as_count, as_dict, as_text, stated

_CONTEXT = {"system": "systemTokens", "tools": "toolDefinitionsTokens", "conversation": "conversationTokens"}
_SIZES = {"tokens_before": "preCompactionTokens", "tokens_after": "postCompactionTokens"}


def context(data: Json) -> dict[str, int]:
    """What filled the context when the client exited."""
    return _counts(data, _CONTEXT)


def event(kind: str, data: Json) -> Event | None:
    """The event for a record, if it is worth showing."""
    message = as_text(data.get("message"))
    match kind:
        case "session.error":
            return _system("api_error", "error", message, _counts(data, {"code": "statusCode"}))
        case "session.warning":
            return _system("info", "warning", message)
        case "session.info" if data.get("infoType") != "authentication":  # which names the account
            return _system("info", "info", message)
        case "abort":
            return _system("interrupt", "warning", f"Interrupted: {as_text(data.get('reason')).replace('_', ' ')}")
        case "session.model_change" if data.get("previousModel") not in (None, data.get("newModel")):
            return _system("model", "info", f"Switched to {as_text(data.get('newModel'))}")
        case "session.snapshot_rewind":
            return _system("rewind", "info", "Rewound")
        case "session.context_cleared":
            return _system("info", "info", "The context was cleared")
        case "session.truncation":
            return _system(
                "info", "warning", f"{as_count(data.get('tokensRemovedDuringTruncation')):,} tokens were cut"
            )
        case "session.compaction_complete" if data.get("success") is False:
            return _system("info", "warning", f"Compaction failed: {as_text(data.get('error'))}")
        case "session.compaction_complete":
            trigger = data.get("trigger")
            subtype = trigger if trigger in (None, "manual") else "auto"
            text = as_text(data.get("summaryContent"))
            return Event("compaction", text=text, fields=_counts(data, _SIZES) or None, subtype=subtype)
        case "session.task_complete" if data.get("summary"):
            status = "not accepted" if data.get("success") is False else "completed"
            return Event("notice", text=as_text(data["summary"]), fields={"status": status})
        case "session.schedule_created":
            return _system("info", "info", f"Scheduled: {as_text(data.get('displayPrompt') or data.get('prompt'))}")
        case "system.notification":
            about = as_dict(data.get("kind"))
            facts = stated(status=as_text(about.get("status")), agent=as_text(about.get("agentId")))
            text = as_text(data.get("content")).removeprefix("<system_notification>")
            return Event("notice", text=text.removesuffix("</system_notification>").strip(), fields=facts)
        case "subagent.failed":
            return _system("api_error", "error", as_text(data.get("error")))
        case "hook.end":
            return _hook(data)
    return None


def _hook(data: Json) -> Event | None:
    """The event for a hook; None if it passed in silence."""
    said = [value for value in as_dict(data.get("output")).values() if isinstance(value, str)]
    failed = data.get("success") is False
    text = as_text(as_dict(data.get("error")).get("message")) or "\n".join(said)
    if not (text or failed):
        return None
    return _system("hook", "error" if failed else "info", text, {"event": as_text(data.get("hookType"))})


def _system(subtype: str, level: str, text: str, fields: Json | None = None) -> Event:
    return Event("system", text=text, fields=fields or None, subtype=subtype, level=level)


def _counts(data: Json, names: dict[str, str]) -> dict[str, int]:
    return {ours: number for ours, theirs in names.items() if (number := as_count(data.get(theirs)))}
