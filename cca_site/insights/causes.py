"""Reads from a call's result why it failed, in a form that is the same whoever hit it, with whichever tool.

The rules know the messages of common tools, and nothing of any project. A failing test or a compiler's error is
ordinary work, and has no cause here.
"""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from cca_site.analysis.actions import runners
from cca_site.analysis.threads import tools
from cca_site.analysis.threads.trace import Call
from cca_site.insights import linters
from cca_site.model.facts import shell
from cca_site.support.text import clip, strip_ansi

InRepository = Callable[[str], str | None]  # gives a recorded path from the repository's top, if it lies there

_READ = 12_000  # characters at each end of a result
_LONGEST_LINE = 400
_LONGEST_SUBJECT = 120


class Cause(NamedTuple):
    kind: str  # "path", "lint", "program", "usage", "module", "skill", "hook", "slip" or "error"
    subject: str  # the path, rule, command or message
    example: str  # the line that says so


# Mistakes with the agent's own tools, which each client words in its own way.
_SLIPS = {
    "unread": r"has not been read yet|must read (?:the )?file",
    "stale": r"modified since (?:it was last )?read|unexpectedly modified",
    "ambiguous": r"found (?:\d+|multiple) matches|expected \d+ occurrences? but found",
    "mismatch": r"to replace (?:was )?not found|old_?string not found|could not find (?:the string|old_?string)"
    r"|failed to find expected lines|0 occurrences found",
    "unchanged": r"no changes to (?:make|apply)|must be different",
    "folder": r"EISDIR|is a directory",
    "large": r"exceeds maximum allowed",
}
_SLIP = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _SLIPS.items()), re.IGNORECASE)
_NOT_THE_AGENTS = re.compile(
    r"(?i)sibling tool call|cancell?ed|interrupted|aborted|posix_spawn|doesn't want to|status code \d|InputValidation"
    r"|^API Error"
)
_NO_SUCH_PATH = re.compile(r"(?i)(?:file|path|directory) (?:does not exist|not found)|no such file|ENOENT")
_NO_SUCH_SKILL = re.compile(r"(?i)unknown skill|skill.{0,80}not found")
_SHELL_PATH = re.compile(
    r"^(?:\S+: )?(?:line \d+: )?(?:ls|cat|find|grep|rg|head|tail|sed|wc|cd|stat): (?:cannot \w+ |can't read )?"
    r"['‘]?(?P<path>[^\s:'’]+)['’]?(?: for reading)?: No such file|cd:\d*:? no such file or directory: (?P<folder>\S+)"
)
_PROGRAM = re.compile(r"command not found: ([\w.+-]+)$|(?:^|: )([\w.+-]+): (?:command )?not found$")
_MODULE = re.compile(
    r"No module named '?([\w-]+)'?$|: Cannot find (?:module|package) '((?:@[\w.-]+/)?\w[\w.-]*)'(?:$| imp)"
)
_NO_MATCHES = re.compile(r"^(?:zsh|\(eval\)):(?:\d+:)? no matches found: ")
_USAGE = re.compile(
    r"(?i)^(?:[\w/. -]{1,40}:? )?(?:error: )?(?:(?:unknown|unrecognized|illegal|invalid|unexpected|no such)"
    r" (?:shorthand )?(?:option|flag|argument|switch|subcommand|command)s?|missing script|script not found"
    r"|\*\*\* no rule to make target|no task)[ :]+(?:-- )?[`'\"‘]?(?P<word>[\w:=.-]*\w)"
)
_MAY_LINT = re.compile(
    r"lint|check|ruff|flake8|biome|rubocop|clippy|fmt|format|prettier|black|mypy|commit|push|verify"
    r"|\b(?:make|ci|vet|tox|tsc)\b"
)
# Without one of these, the output of a command that succeeded is not taken for a complaint.
_SHELL_COMPLAINT = re.compile(
    r"not found|no matches found|o such file|option|flag|argument|command|module|script|o rule"
)
_SHOWS_TEXT = frozenset({"cat", "head", "tail", "grep", "rg", "sed", "awk", "echo", "ls", "find", "wc", "cd", "gh"})
_HOOK = re.compile(r"(?i)husky|lefthook|pre-(?:commit|push)|hook (?:failed|declined)")
_ERROR = re.compile(r"(?i)^(?:[\w.-]+: )?(?:error|fatal)\b:? +\S.{9,}|^gh: .{9,}|^! \[rejected\]|^Unknown JSON field")
_GITHUB = re.compile(r"^(?:\{.*\}gh|GraphQL): | \(\w+\)$")  # what gh puts around GitHub's message
_SAYS_NOTHING = re.compile(r"(?i)exit(?:ed with)? (?:code|status)|task failed|command failed|could not compile")
# Hashes, numbers that do not begin a name, absolute or quoted paths, and the branches of a push.
_VARYING = re.compile(r"\b[0-9a-f]{7,}\b|\d+(?!\d|[A-Z][a-z])|(?<!\S)(?:['\"]?[~/]\S+|'\S+/\S+'|\S+ -> \S+)")
_HOOK_CHATTER = re.compile(r"Exit code|[\[>$]|$")
_TAG = re.compile(r"</?tool_use_error>")
# Output this short is all the command's own. In a longer one, a complaint may be quoted by a test or a log.
_FEW_LINES = 12


def of_call(source: str, call: Call, in_repository: InRepository) -> list[Cause]:
    """Each cause in a call's result, once. A pipe hides a command's exit code, so its output is read in any case."""
    result = call.result
    if result is None or result.status in ("rejected", "interrupted"):
        return []
    failed = has_failed(call)
    if call.kind == "shell":
        found = _of_command(call, result.text, failed, in_repository)
    elif failed:
        found = _of_tool(source, call, _TAG.sub("", result.text[:_READ]).strip(), in_repository)
    else:
        return []
    distinct: dict[tuple[str, str], Cause] = {}
    for cause in found:
        distinct.setdefault((cause.kind, cause.subject), cause)
    return list(distinct.values())


def has_failed(call: Call) -> bool:
    return call.result is not None and (
        call.result.status == "error" or bool((call.result.fields or {}).get("exit_code"))
    )


def path_of(source: str, call: Call) -> str:
    """The file or folder that a call of the agent's own tools names."""
    fields = call.event.fields or {}
    if call.kind == "search":
        places = (fields.get(name) for name in ("path", "dir_path", "target_directory"))
        return next((place for place in places if isinstance(place, str)), "")
    return tools.target(source, call.event) if call.kind in ("read", "edit") else ""


def _of_tool(source: str, call: Call, text: str, in_repository: InRepository) -> Iterator[Cause]:
    line = text.removeprefix("### Error\n").partition("\n")[0][:_LONGEST_LINE]  # some MCP servers answer in Markdown
    if not line or _NOT_THE_AGENTS.search(line):
        return
    if call.kind in ("read", "edit", "search") and (slip := _SLIP.search(line)):
        yield Cause("slip", slip.lastgroup or "", line)
    elif call.kind == "skill" and _NO_SUCH_SKILL.search(line):
        yield Cause("skill", clip(tools.target(source, call.event), _LONGEST_SUBJECT), line)
    elif _NO_SUCH_PATH.search(line):
        if (named := path_of(source, call)) and (path := in_repository(named)):
            yield Cause("path", path, line)
    else:
        yield Cause("error", f"{tools.label(call.event.tool or 'A tool')}: {_pattern(line)}", line)


def _of_command(call: Call, output: str, failed: bool, in_repository: InRepository) -> Iterator[Cause]:
    may_lint = _MAY_LINT.search(shell.command_of(call.event))
    if len(output) > 2 * _READ:
        output = f"{output[:_READ]}\n{output[-_READ:]}"
    is_short = output.count("\n") < _FEW_LINES
    if not (failed or may_lint or (is_short and _SHELL_COMPLAINT.search(output))):
        return
    steps = shell.steps_of(call.event)
    if not steps or _NOT_THE_AGENTS.search(output.partition("\n")[0]):
        return
    lines = [line[:_LONGEST_LINE].strip().removeprefix("at ") for line in strip_ansi(output).splitlines()]
    runs_tests = any(runners.runs_tests(step.words) for step in steps)
    lints = may_lint and not all(map(only_shows_text, steps))
    found = [Cause("lint", *broken) for broken in linters.broken_rules(lines)] if lints else []
    if failed or is_short:
        own = lines[:_FEW_LINES] if runs_tests else lines[:_FEW_LINES] + lines[_FEW_LINES:][-_FEW_LINES:]
        found += filter(None, (_complaint(line, steps, in_repository) for line in own))
    if failed and not found and not runs_tests:
        found += _other_failure(list(linters.with_places(lines)), steps)
    yield from found


def only_shows_text(step: shell.Step) -> bool:
    """Whether a step cannot have run a linter or a formatter. A commit or a push can, through its hooks."""
    git = shell.git_command(step)
    return git.words[0] not in ("commit", "push") if git else step.words[0] in _SHOWS_TEXT


def _complaint(line: str, steps: list[shell.Step], in_repository: InRepository) -> Cause | None:
    """What the shell or a program says is wrong with the command itself."""
    if missing := _SHELL_PATH.search(line):
        named = missing["path"] or missing["folder"]
        step = _step_with(named, steps)
        path = in_repository(shell.join(step.folder, named)) if step else None
        return Cause("path", path, line) if path else None
    if missing := _PROGRAM.search(line):
        return Cause("program", missing[1] or missing[2], line)
    if missing := _MODULE.search(line):
        return Cause("module", missing[1] or missing[2], line)
    if _NO_MATCHES.search(line):
        return Cause("slip", "glob", line)
    if (refused := _USAGE.search(line)) and (step := _step_with(refused["word"], steps)):
        word = next(word for word in step.words[1:] if _is_word(refused["word"], word))
        between = [before for before in step.words[1 : step.words.index(word, 1)][:2] if before.isalpha()]
        return Cause("usage", " ".join([posixpath.basename(step.words[0]), *between, word.partition("=")[0]]), line)
    return None


def _step_with(named: str, steps: list[shell.Step]) -> shell.Step | None:
    """The step that was given the argument which an error names."""
    return next((step for step in steps if any(_is_word(named, word) for word in step.words[1:])), None)


def _is_word(named: str, word: str) -> bool:
    """Whether what an error names is this word of the command.

    An error may name an option without its dashes, or one letter of several.
    """
    bare = named.lstrip("-").partition("=")[0]
    is_letter_of = len(bare) == 1 and re.fullmatch(r"-[A-Za-z]+", word) is not None and bare in word
    return is_letter_of or bare == word.lstrip("-").partition("=")[0]


def _other_failure(lines: list[str], steps: list[shell.Step]) -> Iterator[Cause]:
    """A git hook that refused, else the first line that states an error."""
    hooked = [git.words[0] for git in map(shell.git_command, steps) if git and git.words[0] in ("commit", "push")]
    signs = (line for line in lines if _HOOK.search(line) or runners.FAILED.search(line) or line.startswith("$ "))
    if hooked and (sign := next(signs, None)):
        first_words = next((line for line in lines if not _HOOK_CHATTER.match(line)), sign)
        yield Cause("hook", f"git {hooked[0]}", next(filter(_ERROR.search, reversed(lines)), first_words))
        return
    messages = (f"gh: {_GITHUB.sub('', line)}" if _GITHUB.match(line) else line for line in lines)
    if stated := next((line for line in messages if _ERROR.search(line) and not _SAYS_NOTHING.search(line)), None):
        yield Cause("error", _pattern(stated), stated)


def _pattern(message: str) -> str:
    """A message without what differs from one time to the next."""
    return clip(" ".join(_VARYING.sub("…", message).split()), _LONGEST_SUBJECT)
