"""Estimates the output tokens that Claude Code did not record.

Many of its releases write a reply's usage as the stream opens, when the output count is still a token or two. Two
things tell how long the reply became: its text, and how much larger the next request's context is. Both are in the
archive too, so a stored session gains the estimate without its history. scripts/check_estimates.py fits the weights.
"""

import re
import string
from collections.abc import Container
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct

from cca_site.model import Event, Header, Session, Usage

SOURCE = "claude"  # the one source whose counts are known to be short
_LARGEST_OPENING_COUNT = 50  # tokens; a reply that calls a tool is never finished in fewer
_SHORT = 0.6  # a count below this share of what the text needs is an opening count
_NOT_SYMBOLS = (string.ascii_letters + " ").encode() + bytes(range(128, 256))
_LOADERS = frozenset({"Skill", "ToolSearch"})  # tools that add more to the context than their results show
_NEW_TURN = frozenset({"prompt", "command", "teammate", "notice", "compaction", "skill"})
_GENERATION = re.compile(r"claude-[a-z]+-(\d)(?:[-.](\d)(?!\d))?")
_FIRST_NEW_MODEL = (4, 7)  # from here on, models split text more finely, and their thinking is not recorded
_NEW_TOKENIZER = 1.35  # the most that Anthropic says the same text grows by
_REMINDER_ERROR = 50  # tokens; the client adds notes of its own to the context, and does not record them all
_USUAL_THINKING = 100  # tokens that their replies add to their text, on average
_THINKING_ERROR = 1000  # tokens by which that may well be off


class Weights(Struct, frozen=True):
    """Tokens for each part of a reply and of its results, and how far off each of the two measures tends to be."""

    prose: float = 0.259  # a byte of reply or thinking
    argument: float = 0.137  # a byte of a call's input
    symbol: float = 0.68  # more for each byte of those that is not a letter or a space
    diff: float = 0.44  # a byte of the diff that stands for an edit's old and new text
    call: float = 53
    field: float = 13.5  # each named input of a call
    result_byte: float = 0.32
    result: float = 45.9
    text_error: float = 0.0837  # as a share of the tokens in the text
    diff_error: float = 1.55  # as a share of the tokens in diffs
    growth_error: float = 0.0556  # as a share of the tokens in results


WEIGHTS = Weights()


class Reply(Struct, gc=False):
    """The sizes of what one request wrote, and of what else entered the context before the next."""

    usage: Usage
    prose: int = 0
    arguments: int = 0
    symbols: int = 0
    diffs: int = 0
    calls: int = 0
    fields: int = 0
    results: int = 0
    result_bytes: int = 0
    growth: int | None = None  # of the context; None if something of unknown size came too
    is_mixed: bool = False  # something of unknown size came after it


def is_due(thread: Header) -> bool:
    """Whether a thread may have short counts that were not looked for yet."""
    return thread.source == SOURCE and not thread.estimated


def add(thread: Session, final: Container[str] = ()) -> None:
    """Give an estimate to each request of a thread whose count is short. Those with a key in `final` are not."""
    doubtful = [
        index
        for index, usage in enumerate(thread.requests)
        if usage.output <= _LARGEST_OPENING_COUNT and usage.key not in final and usage.context > 0
    ]
    found = replies(thread, set(doubtful)) if doubtful else []
    for index in doubtful:
        reply = found[index]
        if reply.usage.output < _SHORT * _text_tokens(reply, WEIGHTS):
            reply.usage.estimated_output = max(round(output(reply)) - reply.usage.output, 0)


def add_from_text(usage: Usage, text: str) -> None:
    """Estimate the output of a lone request, of which only the answer is known."""
    add(Session(source=SOURCE, id="", requests=[usage], events=[Event("reply", text=text, api=0)]))


def output(reply: Reply, weights: Weights = WEIGHTS) -> float:
    """The tokens of a reply: the mean of the two measures, weighted by how sure each is."""
    is_new = _is_new(reply.usage.model)
    scale = _NEW_TOKENIZER if is_new else 1
    by_text = scale * _text_tokens(reply, weights) + (_USUAL_THINKING if is_new else 0)
    if reply.growth is None:
        return by_text
    results = scale * reply.result_bytes * weights.result_byte
    by_growth = reply.growth - results - reply.results * weights.result
    text_variance = (by_text * weights.text_error) ** 2 + (reply.diffs * weights.diff * weights.diff_error) ** 2
    growth_variance = (results * weights.growth_error) ** 2 + _REMINDER_ERROR**2
    if is_new:
        text_variance += _THINKING_ERROR**2
    trust = text_variance / (text_variance + growth_variance)
    return max(by_text + trust * (by_growth - by_text), _SHORT * by_text)


def replies(thread: Session, wanted: Container[int] | None = None) -> list[Reply]:
    """What is known of the size of each request's reply. With `wanted`, only those at these indexes are measured."""
    found = [Reply(usage) for usage in thread.requests]
    reply = None  # the latest
    for event in thread.events:
        if event.api is not None:
            reply = found[event.api] if wanted is None or event.api in wanted else None
        if reply is None:
            continue
        kind = event.kind
        if kind == "call":
            _measure_call(event, reply)
        elif kind == "reply" or kind == "thinking":
            if event.api is not None:
                reply.prose += _count_symbols(event.text, reply)
        elif kind in _NEW_TURN or event.images or event.tool in _LOADERS:
            reply.is_mixed = True
        elif kind == "result" or event.subtype == "injected":
            _measure_input(event, reply)
    for reply in found[:1] if thread.role else ():  # a subagent is sent its lists of tools and skills after that one
        reply.is_mixed = True
    contexts = [(reply, reply.usage.context) for reply in found if not reply.usage.side]
    for (reply, before), (following, after) in pairwise(contexts):
        if after > before and not reply.is_mixed and reply.usage.model == following.usage.model:
            reply.growth = after - before
    return found


@lru_cache(maxsize=64)
def _is_new(model: str) -> bool:
    found = _GENERATION.search(model)
    return found is not None and (int(found[1]), int(found[2] or 0)) >= _FIRST_NEW_MODEL


def _text_tokens(reply: Reply, weights: Weights) -> float:
    text = reply.prose * weights.prose + reply.arguments * weights.argument + reply.symbols * weights.symbol
    return text + reply.diffs * weights.diff + reply.calls * weights.call + reply.fields * weights.field


def _measure_input(event: Event, reply: Reply) -> None:
    """Count a result, or the client's own text, that entered the context after the reply."""
    if event.kind == "result":
        reply.results += 1
    previewed = event.fields.get("context_chars") if event.fields else None
    reply.result_bytes += previewed if isinstance(previewed, int) else event.chars or _size(event.text)


def _measure_call(call: Event, reply: Reply) -> None:
    fields = call.fields or {}
    reply.calls += 1
    reply.fields += len(fields)
    reply.arguments += _count_symbols("".join(map(str, fields.values())), reply)
    # An edit has taken its text out of the input, unless it is the diff of a file that was written whole.
    for edit in () if "content" in fields else call.edits or ():
        if edit.op == "update":
            reply.diffs += _size(edit.text)
        else:
            reply.arguments += _count_symbols(edit.text, reply)


def _size(text: str) -> int:
    """A text's size in bytes."""
    return len(text) if text.isascii() else len(text.encode())


def _count_symbols(text: str, reply: Reply) -> int:
    """Add a text's symbols to the reply, and return its size in bytes."""
    data = text.encode()
    reply.symbols += len(data.translate(None, _NOT_SYMBOLS))
    return len(data)
