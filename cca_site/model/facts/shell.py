"""Splits a shell command into the simple commands that it runs. It reads common usage, and is no full parser."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from cca_site.model import Event

LONGEST = 20_000  # characters of a command that are looked at, not counting its here-documents
_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-?[ ]*['"]?(\w+)['"]?([^\n]*)((?:\n[^\n]*+)*?)(?:\n[ \t]*\1\b|\Z)""")
_DOCUMENT_MARK = re.compile(r" <\0(\d+) ")  # stands for a here-document while the command is split
_TOKEN = re.compile(
    r"""(?x)
      (?P<comment> \#[^\n]* )
    | (?P<redirection> [\d&]?(?:>>?|<)[ ]*&?(?: "[^"\n]*" | [^\s;&|()<>]* ) )
    | (?P<operator> && | \|\| | \|&? | [;&\n()] )
    | (?P<word> (?: [^\s;&|()<>"'$\\]++ | "(?:[^"\\]++|\\.)*+" | '[^']*' | \$\([^()]*\) | \\. | [^\s;&|()<>] )+ )
    """
)
_SAME_AS = {"\n": ";", "|&": "|"}  # operators
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_KEYWORDS = frozenset({"do", "then", "else", "if", "while", "until", "{", "}", "export"})
_SHELLS = frozenset({"sh", "bash", "zsh"})
_COMMAND_FIELDS = ("command", "cmd", "CommandLine")
_FOLDER_FIELDS = ("workdir", "cwd", "working_directory", "dir_path", "Cwd")


class Step(NamedTuple):
    """One simple command."""

    words: list[str]  # without quotes, redirections and leading assignments
    then: str  # the operator that follows it: "&&", "||", "|", ";", "&", or "" after the last
    folder: str  # where it ran, from the folder in which the whole command began; "" for that one
    document: str = ""  # the here-document that it was given
    outputs: tuple[str, ...] = ()  # the files that its output was redirected to


def command_of(call: Event) -> str:
    """The command line of a shell call; empty for any other call."""
    return _first_text(call, _COMMAND_FIELDS)


def steps_of(call: Event) -> list[Step]:
    """The steps of a shell call, beginning in the folder that it names."""
    return steps(command_of(call), _first_text(call, _FOLDER_FIELDS))


@lru_cache(maxsize=256)  # commits, tests, failures and writes each ask about the same commands
def steps(command: str, folder: str = "") -> list[Step]:
    """The simple commands in order, with the effect of each `cd` and of the variables that the command sets."""
    found: list[Step] = []
    variables = {"HOME": "~"}
    outer: list[str] = []  # the folders to which open subshells and `pushd` return
    for raw, operator, document, targets in _split(command):
        words = _expand(raw, variables)
        then = "" if operator in ("(", ")") else operator
        if words:
            found.append(Step(words, then, folder, document, tuple(_expand(targets, variables)) if targets else ()))
        elif then and found and not found[-1].then:
            found[-1] = found[-1]._replace(then=then)
        program = words[0] if words else ""
        if operator == "(" or program == "pushd":
            outer.append(folder)
        if program in ("cd", "pushd"):
            folder = entered(found)
        if outer and (operator == ")" or program == "popd"):
            folder = outer.pop()
    if found and found[-1].then == ";":
        found[-1] = found[-1]._replace(then="")
    return [inner for step in found for inner in _unwrap(step)]


def git_command(step: Step) -> Step | None:
    """A git step as its subcommand with arguments, in the folder that `-C` names; None for another program."""
    if step.words[0].rpartition("/")[2] != "git":
        return None
    words, folder = step.words[1:], step.folder
    while len(words) > 1 and words[0].startswith("-"):
        if words[0] == "-C":
            folder = join(folder, words[1])
        words = words[2:] if words[0] in ("-C", "-c") else words[1:]
    return Step(words, step.then, folder) if words else None


def operands(words: list[str], options_with_value: tuple[str, ...] = ()) -> list[str]:
    """The words that are neither options nor the values of those options."""
    pairs = zip(["", *words], words, strict=False)
    return [word for before, word in pairs if not word.startswith("-") and before not in options_with_value]


def join(folder: str, path: str) -> str:
    """Where a path leads from a folder."""
    is_absolute = path.startswith(("/", "~", "$")) or path[1:2] == ":"
    return path if is_absolute else posixpath.join(folder, path)


def entered(steps: list[Step]) -> str:
    """The folder that the last of these steps, a `cd`, leads to."""
    words, folder = steps[-1].words, steps[-1].folder
    target = words[-1] if len(words) > 1 else "~"
    if target == "-":
        return next((step.folder for step in reversed(steps) if step.folder != folder), folder)
    return folder if "--show-toplevel" in target else join(folder, target)


def _first_text(call: Event, names: tuple[str, ...]) -> str:
    if fields := call.fields:
        for name in names:
            if name in fields and isinstance(value := fields[name], str):
                return value
    return ""


def _split(command: str) -> Iterator[tuple[list[str], str, str, list[str]]]:
    """Each run of words, with the operator that ends it, its here-document, and where its output goes."""
    documents: list[str] = []

    def take_out(found: re.Match[str]) -> str:
        documents.append(found[3].removeprefix("\n"))
        return f" <\0{len(documents) - 1} {found[2]}"

    text = command.replace("\0", "").replace("\r\n", "\n")
    if "<<" in text:
        text = _HERE_DOCUMENT.sub(take_out, text)
    words, document, targets = list[str](), "", list[str]()
    for _comment, redirection, operator, word in _TOKEN.findall(text[:LONGEST].replace("\\\n", " ")):
        if word:
            words.append(_DOCUMENT_MARK.sub("", word) if documents else word)
        elif operator:
            yield words, _SAME_AS.get(operator, operator), document, targets
            words, document, targets = [], "", []
        elif mark := _DOCUMENT_MARK.match(f" {redirection} "):
            document = documents[int(mark[1])]
        elif redirection.startswith(">") and (target := redirection.lstrip("> ")) and not target.startswith("&"):
            targets.append(target)
    yield words, "", document, targets


def _expand(raw: list[str], variables: dict[str, str]) -> list[str]:
    """The words without quotes and keywords. Leading assignments go into `variables`."""
    words: list[str] = []
    for quoted in raw:
        word = quoted[1:-1] if quoted[0] == quoted[-1] and quoted[0] in "\"'" else quoted.replace('"', "")
        if "$" in word:
            word = _VARIABLE.sub(lambda name: variables.get(name[1], name[0]), word)[:LONGEST]
        if not words and (assignment := _ASSIGNMENT.fullmatch(word)):
            variables[assignment[1]] = assignment[2].strip("'")[:500]
        elif words or word not in _KEYWORDS:
            words.append(word)
    return words


def _unwrap(step: Step) -> list[Step]:
    """The steps of `bash -c SCRIPT`; any other step as it is."""
    words = step.words
    is_script = len(words) > 2 and words[-2] in ("-c", "-lc", "-ec") and posixpath.basename(words[0]) in _SHELLS
    inner = steps(words[-1], step.folder) if is_script else []
    return [*inner[:-1], inner[-1]._replace(then=step.then)] if inner else [step]
