"""Ordinary acts on one person's two clones, in any order: nothing is lost, and nothing that was removed returns.

Every prompt holds two words that occur nowhere else. `CCA_EXAMPLES=200 pytest tests/team/test_state_machine.py` runs
it for longer.
"""

import os
import re
import shutil
import subprocess
from itertools import count

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from cca_site import workspace
from cca_site.export.storage.state import StateFile
from tests import data_files
from tests.histories import tree
from tests.team.hosts import BRANCH, World, session_id

EXAMPLES = int(os.environ.get("CCA_EXAMPLES", 18))
WORD = re.compile(rb"(?:word|typed)\d{4}")
DATA_FILE = re.compile(rb'[\w.]+\("[^"]*", ?"[\w+/=]+"\)')
clones, choices = st.integers(0, 1), st.integers(0, 99)


def words_in(*folders):
    return {word.decode() for folder in folders for data in tree(folder).values() for word in WORD.findall(data)}


def pick(items, choice):
    return sorted(items)[choice % len(items)]


class TwoClones(RuleBasedStateMachine):
    def __init__(self, folder):
        super().__init__()
        self.world = World(folder)
        first = self.world.found("--site", "public", "--site-url", "https://acme.example/shop/")
        self.people = [first, self.world.person("dev")]
        for person in self.people:
            person.git("fetch", "-q", "origin", "main")
            person.git("checkout", "-q", "-B", "main", "FETCH_HEAD")
            person.git("branch", "old")
        self.numbers = count(1)
        self.histories = [{}, {}]  # each clone's transcripts, by the session's number
        self.session_of = {}  # by word
        self.kept = set()  # words that must stay
        self.removed = {}  # words that must go, each with what an edit typed in its place
        self.forgotten = set()
        self.away = []  # files that were moved out, each with where it was

    @initialize()
    def start(self):
        for clone in (0, 1):
            self.grow(clone, 0)
            self.grow(clone, 0)
            self.export(clone)

    # What agents and people do.

    @rule(clone=clones, choice=choices)
    def grow(self, clone, choice):
        histories, words = self.histories[clone], [f"word{next(self.numbers):04}" for _ in range(2)]
        prompt = f"Ship {words[0]} and then *all* of {words[1]} today."
        if histories and choice % 3:
            number = pick(histories, choice)
            histories[number].turn(prompt)
        else:
            number = next(self.numbers)
            histories[number] = self.people[clone].session(number, prompt=prompt)
        self.session_of |= dict.fromkeys(words, number)
        if number in self.forgotten:
            self.removed |= dict.fromkeys(words)
        else:
            self.kept.update(words)

    @rule(clone=clones, choice=choices)
    def edit(self, clone, choice):
        files = {word: file for file in self.files(clone) for word in self.kept if word in file.read_text("utf-8")}
        if files:
            word, typed = pick(files, choice), f"typed{next(self.numbers):04}"
            files[word].write_text(files[word].read_text("utf-8").replace(word, typed), "utf-8")
            self.kept.remove(word)
            self.removed[word] = typed

    @rule(clone=clones)
    def reformat(self, clone):
        for file in self.files(clone):
            text = file.read_text("utf-8").replace("*all*", "_all_").replace('totals: {"', 'totals:\n  { "')
            file.write_text(text, "utf-8")

    @rule(clone=clones, choice=choices)
    def move_away(self, clone, choice):
        if files := self.files(clone):
            file, folder = pick(files, choice), self.people[clone].home / "away"
            folder.mkdir(exist_ok=True)
            self.away.append((file.rename(folder / f"{next(self.numbers)}.md"), file))

    @rule()
    def move_back(self):
        while self.away:
            moved, file = self.away.pop()
            file.parent.mkdir(parents=True, exist_ok=True)
            moved.replace(file)
        self.note_losses()

    @rule(
        clone=clones, what=st.sampled_from(["history", "git clean", "cache", "data", "a file's text"]), choice=choices
    )
    def delete(self, clone, what, choice):
        person = self.people[clone]
        if what == "git clean":
            person.git("clean", "-fdxq")
        elif what == "a file's text":
            for file in self.files(clone)[choice % 4 :][:1]:
                file.write_bytes(b"")
        else:
            folder = {"history": ".claude", "cache": ".cache", "data": ".local"}[what]
            shutil.rmtree(person.home / folder, ignore_errors=True)
        if what == "history":
            self.histories[clone].clear()
        self.note_losses()

    @rule(clone=clones, branch=st.sampled_from(["main", "old"]))
    def check_out(self, clone, branch):
        self.people[clone].git("checkout", "-q", branch)

    # What cca does.

    @rule(clone=clones)
    def export(self, clone):
        self.cca(clone, "export")

    @rule(clone=clones, everything=st.booleans())
    def push(self, clone, everything):
        self.cca(clone, "push", *(["--all"] if everything else []))

    @rule(clone=clones)
    def pull(self, clone):
        self.cca(clone, "pull")

    @rule(clone=clones, choice=choices)
    def add_pattern(self, clone, choice):
        if self.kept:
            word, person = pick(self.kept, choice), self.people[clone]
            person.git("checkout", "-q", "main")
            person.add_pattern(f"name-{next(self.numbers)}", word.replace("w", "[w]"))  # the settings are no output
            person.git("commit", "-qam", "Hide a name")
            self.kept.remove(word)
            self.removed[word] = None
            self.export(clone)

    @rule(clone=clones, choice=choices)
    def forget(self, clone, choice):
        if numbers := {int(file.stem[-8:], 16) for file in self.files(clone) if file.stat().st_size} - self.forgotten:
            number = pick(numbers, choice)
            words = {word for word, session in self.session_of.items() if session == number}
            self.forgotten.add(number)
            self.kept -= words
            self.removed |= dict.fromkeys(words)
            self.people[clone].cca("forget", session_id(number))

    def teardown(self):
        """Put everything back, let both clones catch up, and look at all that they have made."""
        self.move_back()
        for clone, person in enumerate(self.people):
            self.export(clone)
            space = workspace.find(person.repo)
            with person.environment():
                aside = StateFile(space, space.archive).load().aside
            for _, id in aside:
                person.cca("forget", "--undo", id)
        for clone in (0, 1, 0, 1):
            self.cca(clone, "pull")
            self.cca(clone, "push", "--all", "--yes")
        for clone, person in enumerate(self.people):
            self.cca(clone, "pull")
            person.cca("build")
            assert self.kept <= words_in(person.repo / "sessions")
            site = words_in(person.repo / "site") | data_files_words(person.repo / "site")
            assert self.kept <= site
            outputs = {place: words_in(person.home / place) for place in ("shop/sessions", ".local", ".cache")}
            outputs |= {"site": site, "team": self.shared_words()}
            leaks = [(place, word) for place, words in outputs.items() for word in words & self.removed.keys()]
            assert leaks == []

    # Helpers.

    def cca(self, clone, *arguments):
        """Run a command, which may report sessions that it holds back, but may destroy no last copy."""
        self.people[clone].cca(*arguments, status=(0, 1))
        assert self.kept <= self.surviving_words()

    def files(self, clone):
        return sorted((self.people[clone].repo / "sessions").glob("*/*/*.md"))

    def shared_words(self):
        found = subprocess.run(["git", "-C", self.world.origin, "grep", "-h", "Ship", BRANCH], capture_output=True)
        return {word.decode() for word in WORD.findall(found.stdout)}

    def surviving_words(self):
        places = (".claude", "shop/sessions", ".local", "away")
        return words_in(*(person.home / place for person in self.people for place in places)) | self.shared_words()

    def note_losses(self):
        """A person has destroyed something. cca cannot answer for a word, or an edit, of which no copy is left."""
        surviving = self.surviving_words()
        self.kept &= surviving
        self.removed = {word: typed for word, typed in self.removed.items() if typed is None or typed in surviving}


def data_files_words(site):
    contents = (data for path, data in tree(site).items() if path.endswith(".js") and DATA_FILE.match(data))
    return {word.decode() for content in contents for word in WORD.findall(data_files.inflated(content))}


@pytest.mark.parametrize("examples", [4, pytest.param(EXAMPLES, marks=pytest.mark.exhaustive)])
def test_nothing_is_lost_and_nothing_removed_returns(tmp_path_factory, examples):
    run_state_machine_as_test(
        lambda: TwoClones(tmp_path_factory.mktemp("world")),
        settings=settings(max_examples=examples, stateful_step_count=25, phases=[Phase.generate]),
    )
