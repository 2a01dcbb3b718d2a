"""The word lists of one segment of the site's index, and the files that hold them. js/core/ranking.js reads them.

A place is one field of one thread: the thread's number times the number of fields, plus the field's. A word's places
are written as text, each as the step from the one before, which is mostly one character.

Words are sorted and cut into shards, so a prefix is mostly in one of them and their names are mere numbers.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, zip_longest

from cca_site.search.words import expand
from cca_site.site.search.words import FIELDS, ThreadWords

SHARD = 8000  # places in a shard
_STRETCH = 3  # times that many are allowed, to keep together the words that start alike
_STEMS = (3, 4, 5, 6)  # letters that such words may share, the best first
_LAST_CHARACTER = chr(0x10FFFF)
_WORD_COST = 3  # places that a word itself counts as in a shard
_MOST_CHANGED = 0.25  # of a segment's threads; with more, starting afresh is quicker than revising
_ZERO = ord("#")  # the character for a step of 0. JSON would escape most of those before it
_LEAP, _LEAP_SIZE = "!", 2000  # a longer step starts with this character, once for each time that it holds the size

WordList = dict[str, str]  # each word's places, as steps
Shard = tuple[str, str]  # some words, and the steps of each, with spaces between


def revised(listed: WordList, before: list[ThreadWords], now: list[ThreadWords]) -> WordList:
    """The word list of the threads `now`, made from that of the threads `before`. Both may be empty at first.

    Only the threads that differ are gone through, so one changed session costs little in a large segment.
    """
    changed = [number for number, (old, new) in enumerate(zip_longest(before, now)) if old != new]
    if len(changed) > _MOST_CHANGED * len(now):
        listed, before, changed = {}, [], list(range(len(now)))
    gone = _places({number: before[number] for number in changed if number < len(before)})
    come = _places({number: now[number] for number in changed if number < len(now)})
    kept = dict(listed)
    for word in listed.keys() & (gone.keys() | come.keys()):
        old, new = gone.get(word, []), come.pop(word, [])
        if old != new and (places := set(_read(kept.pop(word))).difference(old).union(new)):
            come[word] = sorted(places)
    return kept | _written(come, len(now) * len(FIELDS))


def cut(listed: WordList) -> Iterator[tuple[str, Shard]]:
    """Cut a word list into shards of about SHARD places, each ending where its last word's stem does if that is near.

    With each shard come as many letters of its first word as tell that from the last word before it.
    """
    words = sorted(listed)
    steps = [listed[word] for word in words]
    sizes = list(accumulate([len(text) + _WORD_COST for text in steps], initial=0))  # of all before each word
    start, last = 0, ""
    while start < len(words):
        full = min(bisect_left(sizes, sizes[start] + SHARD), len(words))
        ends = (bisect_left(words, words[full - 1][:length] + _LAST_CHARACTER) for length in _STEMS)
        end = next((end for end in ends if sizes[end] - sizes[start] <= _STRETCH * SHARD), full)
        opening = next(letters for letters in accumulate(words[start]) if letters > last)
        yield opening, (" ".join(words[start:end]), " ".join(steps[start:end]))
        start, last = end, words[end - 1]


def joined(shards: Iterable[Shard]) -> WordList:
    """The word list that some shards were cut from."""
    pairs = (zip(words.split(" "), steps.split(" "), strict=True) for words, steps in shards)
    return dict(chain.from_iterable(pairs))


def _places(threads: dict[int, ThreadWords]) -> dict[str, list[int]]:
    """Where each word is in some threads, which are given by number and in order."""
    by_token: defaultdict[bytes, list[int]] = defaultdict(list)
    for number, thread in threads.items():
        for place, tokens in enumerate(thread.tokens, number * len(FIELDS)):
            for token in tokens.split():
                by_token[token].append(place)
    found: dict[str, list[int]] = {}
    more: defaultdict[str, list[list[int]]] = defaultdict(list)  # for the few words that several tokens hold
    for token, places in by_token.items():
        for word in expand(token):
            if found.setdefault(word, places) is not places:
                more[word].append(places)
    for word, others in more.items():
        found[word] = sorted(set(found[word]).union(*others))
    return found


def _written(found: dict[str, list[int]], count: int) -> WordList:
    """Each word's places as steps. There are `count` places in all."""
    spellings = [_LEAP * (step // _LEAP_SIZE) + chr(_ZERO + step % _LEAP_SIZE) for step in range(count)]
    listed = {}
    for word, places in found.items():
        steps, last = "", 0
        for place in places:
            steps += spellings[place - last]
            last = place
        listed[word] = steps
    return listed


def _read(steps: str) -> Iterator[int]:
    place = 0
    for character in steps:
        if character == _LEAP:
            place += _LEAP_SIZE
        else:
            place += ord(character) - _ZERO
            yield place
