"""Has Jinja compile each template once in a run of the tests.

Compiling is most of a small build. MkDocs keeps no compiled template, and cca keeps its own in the home folder, which
is new for every test. That cache still works as it does for users, above this one.
"""

import hashlib
import marshal
import os

from jinja2 import Environment

folder = None  # where the compiled templates are, once `share` has been called
_compile = Environment.compile
_replace = os.replace  # some tests make it fail


def share(place):
    """Makes this process keep its compiled templates in a folder, and use those that others have put there."""
    global folder
    folder = place
    Environment.compile = _compile_once


def _compile_once(environment, source, name=None, filename=None, raw=False, defer_init=False):
    if raw or not isinstance(source, str):
        return _compile(environment, source, name, filename, raw, defer_init)
    options = {option: value for option, value in vars(environment).items() if isinstance(value, str | bool)}
    key = (source, name, filename, defer_init, options, sorted(environment.extensions))
    file = folder / hashlib.sha256(repr(key).encode()).hexdigest()
    if not file.exists():
        draft = file.with_suffix(f".{os.urandom(8).hex()}")
        draft.write_bytes(marshal.dumps(_compile(environment, source, name, filename, raw, defer_init)))
        _replace(draft, file)
    return marshal.loads(file.read_bytes())
