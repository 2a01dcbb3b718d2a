"""A repository with known authorship: people and agents change its files, and some of the agents' work is dropped.

The code is cut from Python's own library, so it repeats itself as real code does.
"""

import argparse
import ast
import difflib
import random
import tarfile
from collections import Counter
from pathlib import Path

from cca_site.blame.hunks import weight
from cca_site.blame.replay import Made, authors
from cca_site.model import Edit
from cca_site.model.edits import from_unified, replacement

HOUR = 3_600_000
CODE = [Path(module.__file__).read_text("utf-8").splitlines() for module in (argparse, ast, difflib, tarfile)]


class File:
    """Its lines are pairs of text and the step that wrote it."""

    def __init__(self, seed, steps, blind=0):
        self.blind = blind  # the weight of writes of the whole file that come with no diff
        self.random = random.Random(seed)
        self.edits, self.step = [], 0
        self.read = {}  # by step: the file that a write replaced, which every other one has on record
        self.lines = self.code(120)
        if seed % 2:
            self.record(Edit("a.py", "create", text_of(self.lines)))
        for self.step in range(1, steps + 1):
            self.advance()

    def code(self, size):
        source = self.random.choice(CODE)
        start = self.random.randrange(len(source) - size)
        return [(text, self.step) for text in source[start : start + size]]

    def changed(self):
        """The lines after one insertion, replacement, deletion, tweak or copy, and the range that they differ in."""
        lines, pick = self.lines, self.random
        at = pick.randrange(len(lines))
        kind = pick.choices(["insert", "replace", "delete", "tweak", "copy"], [35, 30, 8, 22, 5])[0]
        end = at if kind in ("insert", "copy") else min(at + (1 if kind == "tweak" else pick.randint(1, 6)), len(lines))
        if kind == "tweak":
            new = [(f"{lines[at][0]} or fallback_{self.step}", self.step)]
        elif kind == "copy":
            start = pick.randrange(len(lines))
            new = [(text, self.step) for text, _ in lines[start : start + pick.randint(1, 4)]]
        else:
            new = [] if kind == "delete" else self.code(pick.choice([1, 2, 3, 5, 8, 15, 30]))
        kept = dict(lines[at:end])  # a line that a replacement repeats keeps its author
        return lines[:at] + [(text, kept.pop(text, step)) for text, step in new] + lines[end:], at, end

    def advance(self):
        after, at, end = self.changed()
        actor = self.random.choices(["person", "patch", "strings", "write", "dropped"], [25, 50, 15, self.blind, 10])[0]
        old, new = ([text for text, _ in lines] for lines in (self.lines, after))
        if actor in ("patch", "dropped"):
            self.record(from_unified("a.py", "\n".join(difflib.unified_diff(old, new, lineterm=""))))
        elif actor == "strings":
            start, stop = max(at - self.random.randint(0, 1) - (at == end), 0), len(old) - end
            self.record(replacement("a.py", text_of(self.lines[start:end]), text_of(after[start : len(new) - stop])))
        elif actor == "write":
            self.record(Edit("a.py", "write", text_of(after)))
            self.read[self.step] = text_of(self.lines) if self.step % 2 else None
        if actor != "dropped":
            self.lines = after

    def replaced(self, made):
        return self.read[made.session]

    def record(self, edit):
        self.edits.append(Made(edit, self.step * HOUR + 1, self.step, f"branch-{self.step}"))


def text_of(lines):
    return "".join(f"{text}\n" for text, _ in lines)


def score(seeds, steps, git=True, blind=0):
    """Counts of `right`, `wrong` and `missed` lines, by whether they hold `code` or are `bare`: blank, or a bracket.

    With `git`, each change is committed within half a day, as by a squash merge.
    """
    counts = Counter()
    for seed in seeds:
        file = File(seed, steps, blind)
        recorded = {made.session for made in file.edits}
        merged = {number: -(-step // 12) * 12 * HOUR + HOUR // 2 for number, (_, step) in enumerate(file.lines, 1)}
        found = authors(text_of(file.lines), file.edits, merged if git else None, file.replaced).edits
        for number, (text, step) in enumerate(file.lines, 1):
            kind = "code" if weight(text) else "bare"
            right = number in found and found[number].session == step
            counts[kind, "right"] += right
            counts[kind, "wrong"] += number in found and not right
            counts[kind, "missed"] += step in recorded and not right
    return counts


def rates(counts, kinds=("code", "bare")):
    """Precision and recall."""
    right, wrong, missed = (sum(counts[kind, name] for kind in kinds) for name in ("right", "wrong", "missed"))
    return right / (right + wrong), right / (right + missed)
