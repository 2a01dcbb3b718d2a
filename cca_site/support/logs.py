"""Shows the package's log on stderr, for `cca -v`."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from cca_site.support.text import printable


class _Printable(logging.Formatter):
    """Formats log lines without control characters.

    A line may quote a history, which must not reach the terminal as escape codes.
    """

    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


@contextmanager
def logging_to_stderr(verbosity: int) -> Iterator[None]:
    """Show INFO at a verbosity of 1, and DEBUG too at 2."""
    logger, handler = logging.getLogger("cca_site"), logging.StreamHandler()
    handler.setFormatter(_Printable("cca: %(message)s"))
    if verbosity:
        logger.addHandler(handler)
        logger.setLevel(logging.INFO if verbosity == 1 else logging.DEBUG)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)
