"""Visits every string of a thread that came from a history."""

from typing import Any, Protocol

from cca_site.model import Session
from cca_site.redact import names


class Rewrite(Protocol):
    """A function that redacts one string."""

    def __call__(self, text: str, name: str | None = None, *, diff: bool = False) -> str:
        """The text to keep. `name` is that of its field, if that may make it a secret; a `diff` keeps its signs."""


def rewrite_thread(thread: Session, rewrite: Rewrite) -> None:
    """Replace each string in place. Images' data is left alone."""

    def attributes(owner: object, *attribute_names: str) -> None:
        for name in attribute_names:
            if value := getattr(owner, name):
                setattr(owner, name, rewrite_value(value, rewrite))

    attributes(thread, "title", "project", "user", "cwd", "worktrees", "branch", "version", "role")
    attributes(thread, "models", "commits", "context")
    thread.rates = {rewrite(model): rates for model, rates in thread.rates.items()}
    for pr in thread.prs:
        attributes(pr, "url", "repository")
    for item in thread.setup:
        attributes(item, "name", "description", "scope")
    for request in thread.requests:
        attributes(request, "model", "branch", "provider", "variant")
    for event in thread.events:
        event.text = event.text and rewrite(event.text)
        event.fields = event.fields and _rewrite_fields(event.fields, rewrite)
        event.tool = event.tool and rewrite(event.tool)
        if event.mode or event.branch or event.subtype:
            attributes(event, "mode", "branch", "subtype")
        for edit in event.edits or ():
            edit.path, edit.text = rewrite(edit.path), rewrite(edit.text, diff=edit.op == "update")
        for image in event.images or ():
            image.media_type = rewrite(image.media_type)


def rewrite_value(value: Any, rewrite: Rewrite, name: str | None = None) -> Any:
    """A copy of a JSON value, with each string replaced, the names of fields too."""
    if isinstance(value, str):
        return rewrite(value, name)
    if isinstance(value, dict):
        return _rewrite_fields(value, rewrite)
    if isinstance(value, list | tuple):
        return [rewrite_value(item, rewrite, name) for item in value]
    if name and type(value) is int and names.name_class(name) == names.PASSWORD:
        text = rewrite(str(value), name)
        return value if text == str(value) else text
    return value


def _rewrite_fields(fields: dict[str, Any], rewrite: Rewrite) -> dict[str, Any]:
    copy: dict[str, Any] = {}
    for key, item in fields.items():
        label = (fields.get("name") or fields.get("key")) if key == "value" else key
        name = label if isinstance(label, str) and names.may_name_secret(label) else None
        new = rewrite(key)
        while new != key and (new in copy or new in fields):  # two secrets became the same marker
            new += f" {len(copy)}"
        copy[new] = rewrite_value(item, rewrite, name)
    return copy
