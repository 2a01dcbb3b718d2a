"""Reads which rules were broken from the output of common linters."""

import re
from collections.abc import Iterator

FORMATTING = "formatting"  # stands for the rule in every formatter's complaint

_FILE_AND_LINE = r"^(?:\[[\w:.-]+\] )?\S+\.\w+:\d+"
_RULE_AT_THE_END = r" \((?P<rule>[a-z][a-z0-9-]{2,})\)$"
# Of a type checker's errors, only those that enforce a project's strictness. The others are ordinary work.
_STRICT_MYPY = r"no-untyped-def|no-untyped-call|no-any-return|type-arg|unused-ignore|import-untyped|untyped-decorator"
_STRICT_TSC = r"TS(?:6133|6192|6196|7006|7016|7031|1484|1205|2835|4111|4114|2375|2379)"
_RULES = tuple(
    map(
        re.compile,
        (
            _FILE_AND_LINE + r":\d+:? (?P<rule>[A-Z]{1,5}\d{3,4}) ",  # Ruff, Flake8
            _FILE_AND_LINE + r":\d+: (?P<rule>[a-z]+(?:-[a-z0-9]+)+): (?!.*\(\w+\)$)",  # Ruff's preview
            _FILE_AND_LINE + r"(?::\d+)?: (?:(?P<check>[\w-]+): )?.*" + _RULE_AT_THE_END,  # golangci-lint, Pylint
            r"^(?:\[[\w:.-]+\] )?` .*" + _RULE_AT_THE_END,  # the same, after a quoted line break
            _FILE_AND_LINE + r":\d+: [CWE]: (?:\[\w+\] )?(?P<rule>\w+/\w+):",  # RuboCop
            _FILE_AND_LINE + r":\d+ (?:lint|assist)/\w+/(?P<rule>\w+) ",  # Biome
            r"^(?:.+:)?\d+:\d+:? +(?:error|warning|Error:|Warning:) .*\S {2,}(?P<rule>[@a-z][\w@/-]+)$",  # ESLint
            _FILE_AND_LINE + r"(?::\d+)? (?:error |warning )?MD\d{3}/(?P<rule>[\w-]+)",  # markdownlint
            r"^✖ +\S.* \[(?P<rule>[a-z]+(?:-[a-z]+)+)\]$",  # commitlint
            _FILE_AND_LINE + rf"(?::\d+)?: error: .* \[(?P<rule>{_STRICT_MYPY})\]$",
            rf"(?:\(\d+,\d+\):|:\d+:\d+ -) error (?P<rule>{_STRICT_TSC}): ",
            r"^= help: for further information visit \S+rust-clippy\S+#(?P<rule>\w+)",
            r"\^-*\^? (?P<rule>SC\d{4})\b",  # ShellCheck
        ),
    )
)
_ORDINARY_ERRORS = frozenset({"typecheck", "invalid-syntax", "E999"})  # a compiler's, which a linter passes on
_FORMATTERS = frozenset({"gofmt", "gofumpt", "goimports", "prettier/prettier"})
_UNFORMATTED = re.compile(r"\S format ━|[Ww]ould (?:be )?reformat|Code style issues found|^Diff in \S+\.rs")
_FILE_HEADING = re.compile(r"(\S+\.\w+):?")
_ROW_AND_COLUMN = re.compile(r"(\d+:\d+) +(.*)")
_ARROW = "--> "


def broken_rules(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Each rule that the stripped lines name, with the line."""
    for line in with_places(lines):
        named = _first_rule(line)
        rule = named["rule"] if named else None
        if rule in _FORMATTERS or _UNFORMATTED.search(line):
            yield FORMATTING, line.rstrip("━ ")
        elif named and rule and rule not in _ORDINARY_ERRORS:
            check = named.groupdict().get("check")  # some linters bundle checks that have nothing in common
            yield f"{rule}: {check}" if check else rule, line.rstrip("━ ")


def _first_rule(line: str) -> re.Match[str] | None:
    for pattern in _RULES:
        if named := pattern.search(line):
            return named
    return None


def with_places(lines: list[str]) -> Iterator[str]:
    """Each message as `file:row:column: text`, also if its file is in a heading above it or after an arrow below."""
    file = None
    for line, below in zip(lines, [*lines[1:], ""], strict=False):
        if heading := _FILE_HEADING.fullmatch(line):
            file = heading[1]
        if below.startswith(_ARROW):
            yield f"{below.removeprefix(_ARROW)}: {line}"
        elif file and (message := _ROW_AND_COLUMN.match(line)):
            yield f"{file}:{message[1]}: {message[2]}"
        else:
            yield line
