"""Removes what a team may read but an outsider should not: addresses, login and host names, and home folders."""

import ipaddress
import re
from collections import Counter
from collections.abc import Callable, Iterable

from cca_site.analysis.threads import turns
from cca_site.model import Session
from cca_site.model.facts import shell
from cca_site.redact import strings
from cca_site.share import rules
from cca_site.share.escapes import Decoded
from cca_site.share.rules import DetailRule, RuleSet
from cca_site.support.text import printable

KindOf = Callable[[re.Match[str]], str | None]  # the kind of detail that a match is; None if it is harmless
# Each kind's marker, and what the report calls it.
KINDS = {
    "email": "e-mail addresses",
    "home": "home folders",
    "address": "private addresses",
    "host": "host names",
    "login": "login names",
}
_SHORTEST_NAME = 3  # a shorter one is removed only where it is seen to be a name
# Accounts, bots and machines that name nobody. As words they are everywhere in code, so they are not looked for.
_COMMON_NAMES = frozenset(
    """admin administrator app build code data default deploy dev developer docker example foo git guest home host
    index linux localhost login name nobody node path project public root runner server shared staff test ubuntu user
    username users web work you
    bot claude codex copilot cursor dependabot gemini github github-actions noreply opencode renovate vercel""".split()  # noqa: SIM905
)
_SIGNER = re.compile(r"(?i)(?:(?<=author: )|(?<=commit: )|(?<=-by: ))[^\n<>]{1,60} <\[email\]>")  # as git shows one
_CARRIER_RANGE = ipaddress.ip_network("100.64.0.0/10")  # which VPNs such as Tailscale use
_CODE_WORDS = frozenset({"self", "this", "env", "settings", "config", "threading", "options", "opts", "args", "flags"})
# Commands whose whole output is such a name.
_ASKING = {
    **dict.fromkeys(("whoami", "logname", "id -un", "echo $USER"), "login"),
    **dict.fromkeys(("hostname", "hostname -f", "hostname -s", "uname -n", "echo $HOSTNAME"), "host"),
}


class Remover:
    """Learns names from a whole session, and then removes them from any part of it. `removed` counts by kind."""

    def __init__(self, session: Session, logins: Iterable[str], hosts: Iterable[str]) -> None:
        self.removed: dict[str, Counter[str]] = {kind: Counter() for kind in KINDS}
        self._names: dict[str, str] = {}  # the kind of each, in lower case
        self._sightings = RuleSet([rules.HOME, rules.encoded_home(), *rules.SIGHTINGS])
        self._seen: set[str] = set()  # texts that have been looked at
        self._harmless: set[str] = set()  # texts that hold nothing to remove
        for kind, given in (("login", logins), ("host", hosts)):
            for name in given:
                self._learn(kind, name)
        for thread in session.threads:
            strings.rewrite_thread(thread, self._look)
            results = turns.results(thread)
            for call in (event for event in thread.events if event.key in results):
                self._learn_from_command(shell.command_of(call), results[call.key].text)
        names = sorted(self._names, key=len, reverse=True)
        self._removals: dict[DetailRule, KindOf] = {  # in the order that they are made
            rules.EMAIL: lambda found: "email",
            rules.HOME: lambda found: "home",
            rules.encoded_home(names): lambda found: "home",
            rules.IP_ADDRESS: lambda found: "address" if _is_private(found[0]) else None,
            rules.HARDWARE_ADDRESS: lambda found: "address",
            rules.PRIVATE_HOST: lambda found: None if _is_code(found) else "host",
            rules.any_of(names): lambda found: self._names.get(found[0].lower(), "login"),
        }
        self._removal_hints = RuleSet(self._removals)

    def clean(self, session: Session) -> None:
        """Remove the personal details from a session, in place."""
        for thread in session.threads:
            strings.rewrite_thread(thread, self._rewrite)
            thread.user = None

    def _learn(self, kind: str, name: str) -> None:
        name = name.lower()
        is_telling = len(name) >= _SHORTEST_NAME and name not in _COMMON_NAMES and re.search(r"[^\W\d]", name)
        if is_telling and re.fullmatch(r"[\w. -]{1,100}", name) and not (kind == "host" and _is_public(name)):
            self._names.setdefault(name, kind)
            if kind == "host" and name.endswith(".local"):  # a Mac goes by both
                self._learn(kind, name.removesuffix(".local"))

    def _learn_from_command(self, command: str, output: str) -> None:
        for host in rules.SSH_HOST.findall(command):
            self._learn("host", host)
        kinds = [_ASKING.get(step.strip()) for step in re.split(r"&&|;|\n", command.strip())]
        answers = output.strip().splitlines()
        if len(kinds) == len(answers):
            for kind, answer in zip(kinds, answers, strict=True):
                if kind:
                    self._learn(kind, answer.strip().rpartition("\\")[2])

    def _look(self, text: str, name: str | None = None, *, diff: bool = False) -> str:
        """Learn the names that a text shows, and leave it as it is."""
        if text in self._seen:
            return text
        self._seen.add(text)
        for reading in Decoded(printable(text)).readings:
            for rule in self._sightings.hinted(reading):
                for found in rule.pattern.finditer(reading):
                    for group, seen in found.groupdict().items():
                        self._learn("host" if group == "host" else "login", seen or "")
        return text

    def _rewrite(self, text: str, name: str | None = None, *, diff: bool = False) -> str:
        """The text with a marker for each detail.

        Colour codes can split a name that the page would show whole, so a text with a name in it loses them.
        """
        if text in self._harmless:
            return text
        plain = printable(text.replace("\r\n", "\n"))
        decoded = Decoded(plain)
        hinted = self._hinted(decoded)
        for rule in self._removals:
            if rule in hinted and (new := self._replace(rule, decoded)) != decoded.original:
                decoded = Decoded(_SIGNER.sub("<[email]>", new) if rule is rules.EMAIL else new)
                hinted = self._hinted(decoded)
        if decoded.original != plain:
            return decoded.original
        self._harmless.add(text)
        return text

    def _hinted(self, decoded: Decoded) -> list[DetailRule]:
        return [rule for reading in decoded.readings for rule in self._removal_hints.hinted(reading)]

    def _replace(self, rule: DetailRule, decoded: Decoded) -> str:
        """Put a marker for each match that has a kind: first in the decoded text, then in what is left as written."""

        def marker(found: re.Match[str]) -> str | None:
            kind = self._removals[rule](found)
            if kind is None:
                return None
            self.removed[kind][found[0]] += 1
            return f"/[{kind}]" if rule is rules.HOME else f"[{kind}]"

        text = decoded.original
        if decoded.text != text:
            parts, end = [], 0
            for found in rule.pattern.finditer(decoded.text):
                if mark := marker(found):
                    parts += [text[end : decoded.in_original(found.start())], mark]
                    end = decoded.in_original(found.end())
            text = "".join(parts) + text[end:]
        return rule.pattern.sub(lambda found: marker(found) or found[0], text)


def drop_images(session: Session) -> int:
    """Leave out every image, since no rule can read one. Gives their number."""
    images = [image for thread in session.threads for event in thread.events for image in event.images or ()]
    count = sum(image.data is not None for image in images)
    for image in images:
        image.data = None
    return count


def _is_private(text: str) -> bool:
    try:
        address = ipaddress.ip_address(text.removeprefix("ip-").replace("-", "."))
    except ValueError:  # such as a version number
        return False
    names_nobody = address.is_loopback or address.is_unspecified or address.is_reserved
    return (address.is_private or address in _CARRIER_RANGE) and not names_nobody


def _is_public(host: str) -> bool:
    return host in ("github.com", "gitlab.com", "bitbucket.org")


def _is_code(host: re.Match[str]) -> bool:
    """Whether it is an attribute or a file, such as `self.internal` or `.env.local`."""
    labels = host["name"].lower().split(".")
    return labels[0] in _CODE_WORDS and (len(labels) == 2 or host[0].startswith("."))
