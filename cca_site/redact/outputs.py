"""Finds a secret that stands bare in an answer, where only the command or the question before it says what it is."""

import re
from collections.abc import Iterator

from cca_site.model import Event
from cca_site.redact import shapes
from cca_site.redact.candidates import Shape, shape_of
from cca_site.redact.hints import linear
from cca_site.redact.keys import MARGIN, Span

MAX_ANSWER = 4000  # characters; a longer one is a listing or a log
_MAX_QUESTION = 600  # characters of it that are read
_FEW_LINES = 3
_NOT_THE_QUESTION = frozenset({"description", "prompt", "pattern"})  # fields of a call
_NAMES_SECRET = linear(  # in lower case
    r"(?:password|passwd|passphrase|_pass|secret|token|key|credential|cred|decrypt(?:ion)?)s?(?:[^a-z]|$)"
    r"|secrets|secretstring|pwgen|openssl rand|urandom|vault|keychain|op read|pass show"
)
_PRINTS_IDS = re.compile(r"\b(?:git|docker|podman) (?!exec|compose exec|config|credential)|sum\b|uuid")
_PRINTS_PASSWORD = re.compile(r"""(?i)(?:printenv |echo "?\$\{?|\.data\.|field=|/secrets/)[\w-]*pass(?:word|wd)?\b""")
_PEM_BLOCK = re.compile(rb"(?s)-----BEGIN.*?(?:-----END|\Z)")
_BARE_LINE = re.compile(rb"""(?m)^%b[ \t]*+["'`]?([^\s"'`]{6,}+)["'`]?[ \t]*+\r?$""" % MARGIN)


def question_for_secret(event: Event) -> str | None:
    """What a call, a typed command or the end of a reply asks for, if its words name a secret."""
    if event.edits:
        return None
    if event.kind == "call":
        fields = (event.fields or {}).items()
        inputs = [str(value)[:_MAX_QUESTION] for name, value in fields if name not in _NOT_THE_QUESTION]
        question = " ".join([event.tool or "", *inputs])
    else:
        question = event.text[-_MAX_QUESTION:]
    return question if _NAMES_SECRET.search(question.lower().encode(errors="replace")) else None


def secret_spans(question: str, answer: bytes) -> Iterator[Span]:
    """The lines of an answer that are a secret and nothing else."""
    blocks = [range(*block.span()) for block in _PEM_BLOCK.finditer(answer)]  # a certificate stays; keys have a rule
    lines = answer.strip().count(b"\n") + 1
    for line in _BARE_LINE.finditer(answer):
        is_in_block = any(line.start(1) in block for block in blocks)
        if not is_in_block and _is_secret(line[1].decode(errors="replace"), question, lines):
            yield line.span(1)


def _is_secret(value: str, asked: str, lines: int) -> bool:
    """Whether a line of an answer is a secret.

    The more `lines` the answer has, the less the question says of any one of them.
    """
    is_alone = lines == 1
    if value in asked:  # the command's own text, echoed
        return False
    if is_alone and _PRINTS_PASSWORD.search(asked):
        return shapes.is_filled_in(value) and not value.startswith("/")
    shape = shape_of(value)
    if shape is Shape.HASH:
        return lines <= _FEW_LINES and not _PRINTS_IDS.search(asked)
    if shape is Shape.WEAK_PASSWORD:
        return is_alone
    if shape is None:
        is_password = shapes.is_random_password(value) and not shapes.is_code_or_path(value)
        is_key = len(value) >= shapes.LONG_KEY and shapes.has_generated_run(value) and not re.search("[/.:]", value)
        return is_password or (is_alone and is_key)
    return True
