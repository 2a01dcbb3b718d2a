"""Writes and reads an archive file's front matter, which holds all that an index needs."""

import re
from datetime import date
from typing import Any

import msgspec
from msgspec.structs import astuple

from cca_site.archive.codec.escapes import escape_json
from cca_site.archive.codec.schema import MAX_COUNT, VERSION, Descendants, FrontMatter, UsageEntry
from cca_site.model import Bucket, Header, Rates, Session, Summary, Totals, totals
from cca_site.model.revision import REVISION, revise
from cca_site.support import times
from cca_site.support.errors import CcaError
from cca_site.support.jsonl import BAD_JSON

LIMIT = 4 << 20  # bytes
YAML_LIMIT = 8 << 10  # bytes that are not JSON; PyYAML needs minutes for a megabyte of brackets
_BLOCK = re.compile(rb"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_VERSION_LINE = re.compile(rb"^cca:[ \t]*\d", re.MULTILINE)
_ENTRY_END = re.compile(rb"\n(?=[A-Za-z_])")
_PLAIN = tuple(name for name in Header.__struct_fields__ if name not in ("started", "ended"))
_VERSION_WITHIN = 200  # bytes at the start of a file
_MAX_ERROR = 200  # characters shown of PyYAML's message


def write(thread: Session, order: int) -> bytes:
    """The front matter of a session, or of the subagent at `order` (from 1)."""
    branches, revised = totals.branches(thread), revise(thread)
    standing = _commits(revised)
    front = FrontMatter(
        VERSION,
        **{name: getattr(thread, name) for name in _PLAIN},
        revision=REVISION,
        void_commits=[name for name in _commits(thread) if name not in standing],
        branches=[] if branches == [thread.branch] else branches,
        started=None if thread.started is None else times.iso(thread.started),
        ended=None if thread.ended is None else times.iso(thread.ended),
        order=order,
        setup=thread.setup,
        context=thread.context,
        totals=totals.count(revised),
        usage=_entries(totals.buckets(revised.requests)),
        subagents=_descendants(revised.subagents),
    )
    front.planned_in = revised.planned_in
    lines = [
        b"%s: %s\n" % (name.encode(), msgspec.json.format(msgspec.json.encode(value), indent=0))
        for name, value in msgspec.to_builtins(front).items()
    ]
    return b"---\n%s---\n" % escape_json(b"".join(lines))


def split(data: bytes) -> tuple[FrontMatter, int] | None:
    """The front matter and where it ends; None if the file is not in this format or a later one."""
    block = _BLOCK.match(data, 0, LIMIT)
    if block is None:
        if data.lstrip().startswith(b"---") and _VERSION_LINE.search(data, 0, _VERSION_WITHIN):
            raise CcaError("its front matter has no closing `---`")
        return None
    if not _VERSION_LINE.search(block[1]):
        return None
    values = _values(block[1])
    if values.get("cca") != VERSION:
        raise CcaError(f"it has format version {values.get('cca')}, and this cca reads up to {VERSION}: update cca")
    try:
        return _within_range(msgspec.convert(values, FrontMatter)), block.end()
    except msgspec.ValidationError as error:
        raise CcaError(f"its front matter is damaged: {str(error).replace('`$.', '`')}") from error


def is_outdated(start: bytes) -> bool:
    """Whether a file's figures were counted by other rules than today's, so that its events must be read."""
    return b"\nrevision: %d\n" % REVISION not in start.partition(b"\n---\n")[0]


def header(front: FrontMatter) -> dict[str, Any]:
    """The fields of a model.Header."""
    facts = {name: getattr(front, name) for name in _PLAIN}
    return facts | {"started": times.parse(front.started), "ended": times.parse(front.ended)}


def summary(front: FrontMatter, path: str) -> Summary:
    """The index row, with no title unless the source gave one."""
    own, below = front.totals or Totals(), front.subagents or Descendants()
    facts = header(front)
    names = [*(entry.model for entry in front.usage), *front.models, *below.models]
    facts.update(
        models=[name for name in dict.fromkeys(names) if name],
        rates=below.rates | front.rates,
        commits=[name for name in dict.fromkeys(front.commits + below.commits) if name not in front.void_commits],
        prs=totals.distinct_prs(front.prs + below.prs),
    )
    return Summary(
        **facts,
        totals=totals.combine([own, below.totals or Totals()]) if below.count else own,
        usage=[Bucket(*astuple(entry)) for entry in front.usage + below.usage],
        subagents=below.count,
        branches=front.branches or ([front.branch] if front.branch and not front.branch_inferred else []),
        path=path,
    )


def _within_range(front: FrontMatter) -> FrontMatter:
    """Drop the numbers that no count can be, since the model's types accept any integer."""
    for part in (front, front.subagents) if front.subagents else (front,):
        if part.totals is not None and not _are_counts(*astuple(part.totals)):
            part.totals = Totals(*(value if _are_counts(value) else None for value in astuple(part.totals)))
        part.rates = {model: rates for model, rates in part.rates.items() if _are_sound(rates)}
        part.prs = [pr for pr in part.prs if _are_counts(pr.number)]
    front.context = {name: size for name, size in front.context.items() if _are_counts(size)}
    return front


def _are_sound(rates: Rates) -> bool:
    numbers = (rates.input, rates.output, rates.cache_read, rates.cache_write, rates.context, rates.over)
    return _are_counts(*numbers) and all(map(_are_sound, rates.tiers))


def _are_counts(*values: int | None) -> bool:
    return all(value is None or 0 <= value <= MAX_COUNT for value in values)


def _commits(session: Session) -> dict[str, None]:
    return dict.fromkeys(name for thread in session.threads for name in thread.commits)


def _entries(buckets: list[Bucket]) -> list[UsageEntry]:
    return [UsageEntry(*astuple(bucket)) for bucket in buckets]


def _descendants(subagents: list[Session]) -> Descendants | None:
    if not subagents:
        return None
    together = totals.combine([totals.count(agent) for agent in subagents])
    together.active = None
    usage = _entries(totals.buckets(request for agent in subagents for request in agent.requests))
    return Descendants(len(subagents), together, usage, **totals.gathered(subagents))


def _values(block: bytes) -> dict[str, Any]:
    """Parse the entries as JSON, which is what we write, and the rest as YAML."""
    values, typed = {}, []
    for entry in _ENTRY_END.split(block):
        name, _, value = entry.partition(b": ")
        try:
            values[name.decode()] = msgspec.json.decode(value)
        except BAD_JSON:
            typed.append(entry)
    return values | _yaml_values(b"\n".join(typed)) if typed else values


def _yaml_values(block: bytes) -> dict[str, Any]:
    """Parse entries that a person typed, which may be YAML that is not JSON."""
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    if len(block) > YAML_LIMIT:
        raise CcaError(f"its front matter is damaged: over {YAML_LIMIT >> 10} KB of it is not JSON")
    text = block.decode(errors="replace")
    try:
        if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)):
            raise CcaError("its front matter uses a YAML alias")  # a few lines of them can stand for gigabytes
        values = YAMLHandler().load(text, Loader=yaml.SafeLoader)
        msgspec.json.encode(values, enc_hook=str)  # refuses half of a surrogate pair
    except Exception as error:  # for a bad tag, PyYAML raises KeyError, AttributeError and more
        raise CcaError(f"its front matter is not valid YAML: {' '.join(str(error).split())[:_MAX_ERROR]}") from error
    if not isinstance(values, dict):
        raise CcaError("its front matter must hold `name: value` lines")
    return {name: value.isoformat() if isinstance(value, date) else value for name, value in values.items()}
