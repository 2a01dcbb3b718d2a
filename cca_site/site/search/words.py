"""A session's share of the site's search index. It is made once, by the worker that renders the session."""

from hashlib import sha256

import msgspec
from deflate import crc32
from msgspec import Struct

from cca_site.model import Session, Summary, urls
from cca_site.search import passages, words
from cca_site.support.cache import Cache

# The site's index says only which threads hold a word, and roughly where; the browser then reads the threads. So each
# of its fields stands for several of the terminal's, and a word is listed under few of them.
FIELDS = ("title", "about", "asked", "prompt", "error", "reply", "call", "output")
_MERGED = {"file": "call", "listing": "output", "edit": "output"}
# What a read or a search returned is the repository's own text, and most of a session's. Only its end is indexed.
END = 300  # characters
_BATCH = 1000  # events that are encoded at once, so that a long session is not held twice


class ThreadWords(Struct, array_like=True, gc=False):
    """The searchable words of one thread."""

    suffix: str  # what its address adds to the session's
    size: int  # how many tokens it has
    version: str  # changes with its text, so that a browser reads no older copy of its data
    tokens: list[bytes]  # of each of FIELDS, with spaces between


def gather(session: Session, summary: Summary) -> list[ThreadWords]:
    """The threads that have anything to search."""
    stem = urls.thread_stem(session.source, session.id)
    threads = []
    for thread in session.threads:
        found = passages.of_thread(session, thread)
        if not found:
            continue
        texts = _texts(found + passages.of_summary(summary) if thread is session else found)
        tokens = _tokens(texts)
        own = stem if thread is session else urls.thread_stem(session.source, session.id, thread.id)
        size, version = sum(map(len, tokens)), _version(thread, summary)
        threads.append(ThreadWords(own.removeprefix(stem), size, version, [b" ".join(field) for field in tokens]))
    return threads


def store(threads: list[ThreadWords], cache: Cache) -> str:
    """Put a session's words in the cache, and return their name there, which is a hash of them."""
    packed = msgspec.msgpack.encode(threads)
    name = sha256(packed).hexdigest()[:20]
    cache.put(name, msgspec.Raw(packed))
    return name


def _texts(found: list[passages.Passage]) -> dict[str, list[str]]:
    """The texts of each of FIELDS."""
    texts: dict[str, list[str]] = {field: [] for field in FIELDS}
    for passage in found:
        if passage.field != "thinking":
            text = passages.ending(passage.text, END) if passage.field == "listing" else passage.text
            texts[_MERGED.get(passage.field, passage.field)].append(text)
    return texts


def _tokens(texts: dict[str, list[str]]) -> list[set[bytes]]:
    """The distinct tokens of each of FIELDS.

    Output counts least and is most of the text, so it lists only the tokens that no other field has.
    """
    tokens = {field: words.tokens(parts, keep_paths=field != "output") for field, parts in texts.items()}
    tokens["output"].difference_update(*(tokens[field] for field in FIELDS if field != "output"))
    return list(tokens.values())


def _version(thread: Session, summary: Summary) -> str:
    check = crc32(msgspec.msgpack.encode(summary.title))
    for start in range(0, len(thread.events), _BATCH):
        check = crc32(msgspec.msgpack.encode(thread.events[start : start + _BATCH]), check)
    return f"{check:x}"
