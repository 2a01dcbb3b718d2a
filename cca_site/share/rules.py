"""The patterns that find personal details, each with a hint that saves searching most texts.

The patterns look behind and ahead, which only Python's `re` can do, and that is slow. A hint is an RE2 pattern that
every text with a match also matches, and RE2 tries all the hints in one pass.
"""

import re
from collections.abc import Iterable

import re2

_MAX_MEMORY = 256 << 20  # bytes; RE2's default is too little for the thousands of names that a session can show


class DetailRule:
    """A pattern and its hint. A hint that ignores case has `.` for `i`, which Python also finds in Turkish forms."""

    def __init__(self, pattern: str, *, hint: str) -> None:
        self.pattern, self.hint = re.compile(pattern, re.MULTILINE), hint


class RuleSet:
    """Several rules, in order."""

    def __init__(self, rules: Iterable[DetailRule]) -> None:
        options = re2.Options()
        options.max_mem = _MAX_MEMORY
        self._rules, self._hints = list(rules), re2.Set.SearchSet(options)
        for rule in self._rules:
            self._hints.Add(rule.hint)
        self._hints.Compile()

    def hinted(self, text: str) -> list[DetailRule]:
        """The rules that may find something in a text."""
        return [self._rules[index] for index in sorted(self._hints.Match(text.encode(errors="replace")) or ())]


_NAME = r"\w(?:[\w.-]{0,62}\w)?"
EMAIL = DetailRule(
    r"\b\w[\w.+%'-]{0,63}(?:\[bot\])?@(?!\dx\.)(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}(?![^\W_])", hint=r"\S@\S+\."
)
# Before a home folder may stand nothing, a drive, a compiler's option, or a folder that systems and tools put there.
_MOUNTS = ("var", "usr", "export", "mnt", "nfs", "data", "private", "host", "file", "@fs")
_PATH_START = "|".join(
    [r"(?<![\w.~)\]])", r"(?<=\.\.)", r"(?<=[/\s][a-z])", r"(?<=\s-[a-z])", *(rf"(?<=[/\\]{name})" for name in _MOUNTS)]
)
_SLASH = r"(?:/|\\{1,8})"
HOME = DetailRule(
    rf"(?=[/\\])(?:(?i:{_PATH_START}){_SLASH}(?:home|Users)|(?<=\b[A-Za-z]:){_SLASH}(?i:users)|(?<=\w)\\{{1,8}}home)"
    rf"{_SLASH}(?!Shared\b|Public\b)(?P<name>{_NAME}(?:(?: \w+){{1,2}}(?=\\)|(?: [A-Z]\w+){{1,2}}(?=/))?)"
    rf"|(?<![\w~/])~(?P<tilde>[a-z]{_NAME})(?=/)",
    hint=r"[/\\](?:home|(?i:users))[/\\]|~[a-z]\S+/",
)
IP_ADDRESS = DetailRule(
    r"(?<![^\W_])(?<!\d\.)(?:\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)|ip(?:-\d{1,3}){4}\b)"
    r"|(?<!\w)(?<![0-9a-fA-F]:)(?i:f[cde][0-9a-f]{2}(?::[0-9a-f]{0,4}){2,7})(?![\w:])",
    hint=r"\pN\.\pN+\.\pN+\.\pN|ip-\pN|(?i:f[cde][0-9a-f]{2}:)",
)
HARDWARE_ADDRESS = DetailRule(r"(?i)(?<![\w:])[0-9a-f]{2}(?::[0-9a-f]{2}){5}(?![\w:])", hint=r"(?i)(?::[0-9a-f]{2}){5}")
PRIVATE_HOST = DetailRule(
    r"(?i)(?<![\w.-])\.?(?P<name>(?:[a-z0-9][\w-]{0,62}\.){1,6}"
    r"(?:local|localdomain|lan|internal|intranet|corp|home\.arpa|ts\.net"
    r"|(?:corp|internal|intranet)\.[\w-]+\.(?:com|net|org|io|dev|cloud|(?:co\.)?uk|de|fr)))"
    r"(?![\w(-]|\.\w)",
    hint=r"(?i)\.(?:local|localdoma.n|lan|.nternal|.ntranet|corp|home\.arpa|ts\.net)(?:\W|$)",
)
# Where output or a command shows a login or a host.
SIGHTINGS = [
    # A shell's prompt.
    DetailRule(
        rf"^(?:\([\w.-]+\) )?\[?(?P<login>{_NAME})@(?P<host>{_NAME})(?::[~/]| \S+ ?[%$#\]])", hint=r"\S@\S+[: ]"
    ),
    DetailRule(
        rf"\b(?:ssh|scp|sftp|rsync|mosh) [^\n|;&@]{{0,200}}?(?<![\w.-])(?P<login>{_NAME})@(?P<host>{_NAME})",
        hint="(?:ssh|scp|sftp|rsync|mosh) .*@",
    ),
    DetailRule(rf"^[-dl][-rwxsStT]{{9}}[@+.]? +\d+ +(?P<login>{_NAME}) ", hint=r"[-rwxsStT]{9}[@+.]? +\pN"),  # ls -l
    DetailRule(rf"\b(?:(?:USER|LOGNAME|USERNAME)=|uid=\d+\()(?P<login>{_NAME})", hint="(?:USER|NAME|uid)="),
    DetailRule(
        rf"(?:\b(?:HOSTNAME|COMPUTERNAME)=|^(?:Linux|Darwin) (?=\S+ \d+\.\d+\.\d))(?P<host>{_NAME})",  # also uname -a
        hint=r"NAME=|(?:Linux|Darwin) \S+ \pN",
    ),
    DetailRule(r"github\.com (?:account|as) (?P<login>[\w-]+)", hint=r"github\.com a"),
    DetailRule(rf"\bssh: (?:connect to host|Could not resolve hostname) (?P<host>{_NAME})", hint="ssh: "),
    # ssh's settings.
    DetailRule(rf"^[ \t]+HostName +(?P<host>{_NAME})$(?:\n[ \t]+User +(?P<login>{_NAME})$)?", hint="HostName "),
    DetailRule(rf"^(?P<login>{_NAME}) +\d+ +\d+\.\d +\d+\.\d +\d+ +\d+ ", hint=r"\.\pN +\pN+\.\pN +\pN"),  # ps aux
    DetailRule(rf'"login": ?"(?P<login>{_NAME})"', hint='"login":'),  # GitHub's API
    DetailRule(rf'"hostname": ?"(?P<host>{_NAME})"', hint='"hostname":'),  # logs
    DetailRule(rf"^Author: [^\n<>]{{1,60}} <(?:\d+\+)?(?P<login>{_NAME})@", hint="Author: "),  # git log
    DetailRule(rf"\b(?:ssh|sftp)://(?P<login>{_NAME})@(?P<host>{_NAME})", hint="(?:ssh|sftp)://"),
    DetailRule(
        r"\b(?P<host>\w{1,40}-(?:MacBook|MBP|iMac|Mac-mini|Mac-Studio)[\w-]{0,20}|(?:DESKTOP|LAPTOP)-[A-Z0-9]{7,8}\b)",
        hint="-(?:i?Mac|MBP)|(?:DESKTOP|LAPTOP)-",
    ),
]
SSH_HOST = re.compile(rf"(?:^|[;&|] *)ssh +(?:-[ipJlF] +\S+ +|-[ATnqtv]+ +){{0,6}}({_NAME})(?!\S)")


def encoded_home(names: Iterable[str] = ()) -> DetailRule:
    """A home folder in the name that agents give a project's folder. There, the signs in `names` have become `-`."""
    hyphenated = "".join(f"(?i:{re.sub(r'[^a-z0-9]', '-', name)})|" for name in names if not name.isalnum())
    pattern = rf"(?:(?<![\w-])|(?<=\b[A-Z]-))-(?:home|Users)-(?P<name>{hyphenated}\w+)(?=-)"
    return DetailRule(pattern, hint="-(?:home|Users)-")


def any_of(names: list[str]) -> DetailRule:
    """Any of these lower-case names as a word, in either case. Of two that start alike, the earlier is found."""
    exact = "|".join(map(re.escape, names)) or "(?!)"
    loose = "|".join(re.sub("[^a-hj-z0-9]", ".", name) for name in names) or r"\z."
    return DetailRule(rf"(?i)(?<![^\W_])(?:{exact})(?![^\W_])", hint=rf"(?i)(?:^|[^a-z0-9])(?:{loose})(?:[^a-z0-9]|$)")
