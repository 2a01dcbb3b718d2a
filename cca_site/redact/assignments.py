"""Reads `name = value` in environment files, YAML, JSON, code and query strings."""

import re
from typing import Any

from cca_site.model.markers import REDACTED_BYTES
from cca_site.redact import names, shapes, values

_NAME = re.compile(rb"[\w.-]*")
_QUOTED = re.compile(
    rb"""(?:(?:Secret(?:Str)?|\[\]byte|String(?:::from)?|Buffer\.from|Some)\(|[bruL@])?(?:\\{1,7}"([^"\n\\]*+)\\|"(?:"")?((?:[^"\n\\]|\\.)*+)"|'([^'\n]*+)'|`([^`\n]*+)`)"""
)
_BARE = re.compile(rb"""["']?((?:[^\s"'`\\&;,]++|[&;,](?![\w. -]{1,32}[=:]|[\s&"'\\]|$))++)""")
_REST_OF_LINE = re.compile(rb"""[^\s"'`\\]{20,160}+(?=\r?\n|\\n|\Z)""")
_WHOLE = re.compile(rb"""[^\s"'`\\]{10,160}+(?=[ \t]{0,80}(?:\r?\n|\\n|\Z)|[ \t]{1,80}#)""")
_STATEMENT = re.compile(
    r"^[&*]?[A-Za-z_][\w.]*(?:\(.*[()]|\{|\[.*\]|<.*>|\.[A-Za-z_]\w*)?[;,]?$|[;&,][A-Z]?[a-z_]{2}\w*="
)
# Not values: the code between two strings, as in `"secret: " + name + "!"`, and the next assignment or a status.
_JOINED_CODE = re.compile(rb"""\\*["'`] ?\+ ?[A-Za-z_][A-Za-z_.]{2,64}\d?(?:[ (),;]|\+ ?["'`]|$)""", re.MULTILINE)
_NEXT_ASSIGNMENT = re.compile(rb"[A-Z]?[a-z_]{3,32}=(?:\?|[a-z_]{3,32}=)")
_LABEL = re.compile(rb"(?:[a-z] |[:#>] *)[\w.-]+: \Z")  # in a sentence or a comment, or after grep's line number
_BRACED = re.compile(rb"\{([^\s{}]{8,64})\};")  # as ODBC and JDBC quote a value
_NOT_NAMES = (b"--- PASS", b"checksum/secret")  # Go's test results, and Helm's hash of a Secret
_MIN_BARE_PASSWORD = 6  # characters
_NAMES_A_SECRET = frozenset({"password", "passwd", "pwd", "secret", "key", "token", "hash"})
_CODE = re.compile(
    r"^[&*]?[A-Za-z_$@][\w$.:>?!-]*[(\[<{]|^[(\[{<=>:|/]|^[&*!$@]?[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)+!?$"
)
_IDENTIFIER = re.compile(r"[&*!$@:]?[A-Za-z_]\w*[?!:]?")
_LINE_END = re.compile(rb"[ \t]{0,80}(?:\r?\n|\\n|#|\Z)")
_LINE_START = re.compile(rb"(?:\A|\n|\\n)(?:[ \t0-9+-]|\xe2\x86\x92)*\Z")
_LONGEST_NAME = 64  # bytes read backwards for a name, or for the ARN that it is part of
_LONGEST_MARGIN = 48  # bytes of indent, line number or diff sign before a name
_BEFORE_LABEL = 8  # bytes before a name that show it to be a label


def secret_span(data: bytes, match: Any) -> tuple[int, int] | None:
    """Where the secret is, given a match of a name's last word and the operator after it."""
    end_of_name, at = match.span(1)
    name = _NAME.match(data[max(end_of_name - _LONGEST_NAME, 0) : end_of_name][::-1])[0][::-1].decode()  # type: ignore[index]
    start = end_of_name - len(name)
    if start and data[start - 1] == ord("\\"):  # the letter of an escape such as \n
        name, start = name[1:], start + 1
    if name == "PWD" and data.endswith(b";", 0, start):  # in a connection string, so not the shell's folder
        name = "Pwd"
    if names.name_class(name) is None or data.endswith(_NOT_NAMES, 0, end_of_name) or _is_in_arn(data, start):
        return None
    if _JOINED_CODE.match(data, at) or _NEXT_ASSIGNMENT.match(data, at):
        return None
    gap = match[1].decode()
    if quoted := _QUOTED.match(data, at):
        group = quoted.lastindex or 0
        value = quoted[group].decode(errors="replace")
        # In `input("Password: ") + f("x")`, the quote ends a string.
        is_string = value[:1] not in "),;" or shapes.is_key_with_punctuation(value)
        return quoted.span(group) if is_string and values.is_secret_literal(name, value) else None
    if gap == " := " and not name.isupper():  # Go, where a string has quotes; Make's variables are in capitals
        return None
    line = _REST_OF_LINE.match(data, at) if gap == "=" and name.isupper() else None
    if line and shapes.is_key_with_punctuation(line[0].decode(errors="replace")):
        return line.span()
    if (
        gap == "="
        and (braced := _BRACED.match(data, at))
        and shapes.looks_like_password(braced[1].decode(errors="replace"))
    ):
        return braced.span(1)
    if span := _generated_password(data, name, start, at):
        return span
    if not (bare := _BARE.match(data, at, at + shapes.MAX_JUDGED)):  # or a line of assignments takes quadratic time
        return None
    if REDACTED_BYTES in bare[1] or b"..." in bare[1]:
        return None
    alone = bool(_LINE_END.match(data, bare.end())) and _starts_line(data, start)
    if not _is_bare_secret(name, gap, bare[1].rstrip(b").}]").decode(errors="replace"), alone):
        return None
    whole = _BARE.match(data, at) or bare
    return whole.start(1), whole.start(1) + len(whole[1].rstrip(b").}]"))


def _generated_password(data: bytes, name: str, start: int, at: int) -> tuple[int, int] | None:
    """Where a random password is, if it is the whole value.

    In a file of settings a value is the rest of its line, and brackets in it need not mean code.
    """
    whole = _WHOLE.match(data, at)
    if not whole or names.name_class(name) == names.TOKEN:
        return None
    if not (name.isupper() or _starts_line(data, start) or _LABEL.search(data, max(start - _BEFORE_LABEL, 0), at)):
        return None
    value = whole[0].decode(errors="replace")
    return whole.span() if not _STATEMENT.search(value) and shapes.is_random_password(value) else None


def _is_in_arn(data: bytes, start: int) -> bool:
    """Whether the name is part of an ARN, as in `arn:aws:secretsmanager:eu-west-1:111122223333:secret:shop-db`."""
    return data.endswith(b":", 0, start) and b"arn:aws" in data[max(start - _LONGEST_NAME, 0) : start]


def _starts_line(data: bytes, start: int) -> bool:
    return bool(_LINE_START.search(data[max(start - _LONGEST_MARGIN, 0) : start]))


def _is_bare_secret(name: str, gap: str, value: str, alone: bool) -> bool:
    """Whether a value without quotes is a secret, and not code. `alone` says that the assignment fills its line."""
    if not values.is_secret_literal(name, value, quoted=False):
        return False
    in_environment = name.isupper() and (gap == "=" or (gap == ": " and alone))
    in_file = alone and gap in (": ", "=")
    parts = names.words(value)
    if _CODE.search(value):
        if re.fullmatch(r"[\w.]+", value):
            generated = _NAMES_A_SECRET.isdisjoint(parts) and _has_random_part(value)
            return generated or (in_environment and shapes.is_more_than_a_word(value) and "env" not in parts)
        call = re.match(r"[&*]?[A-Za-z_$@.:>?!-]*[(\[<{]|=", value)
        return not call and (in_environment or in_file or value[0] == "/") and shapes.is_generated(value)
    if in_environment:
        return True
    password = names.name_class(name) == names.PASSWORD
    if not _IDENTIFIER.fullmatch(value):
        return shapes.is_more_than_a_word(value) or (
            password and len(value) >= _MIN_BARE_PASSWORD and (alone or gap == "=")
        )
    if not _NAMES_A_SECRET.isdisjoint(parts) and not (password and re.search(r"\d\d!?$", value)):
        return False
    if shapes.is_more_than_a_word(value) and value[0].isalpha():
        return password or alone or gap == "=" or shapes.is_generated(value)
    return password and in_file and value.isalpha() and value.islower() and len(value) >= _MIN_BARE_PASSWORD


def _has_random_part(dotted: str) -> bool:
    return any(len(part) >= shapes.MIN_KEY and shapes.is_generated(part) for part in dotted.split("."))
