"""Times as UTC milliseconds."""

from datetime import UTC, datetime, timedelta
from functools import lru_cache

DAY = 86_400_000
LATEST = 253_402_300_799_999  # the end of year 9999
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def parse(text: object) -> int | None:
    """An ISO 8601 time, read as UTC when it has no zone; None if it is anything else."""
    try:
        moment = datetime.fromisoformat(text)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None
    milliseconds = int((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000 + 0.01)
    return milliseconds if 1 < milliseconds <= LATEST else None


def checked(milliseconds: object) -> int | None:
    """A number of milliseconds, if it is a time after 1970 that can be written as a date."""
    return int(milliseconds) if isinstance(milliseconds, (int, float)) and 1 < milliseconds <= LATEST else None


def moment(milliseconds: int) -> datetime:
    """A time as a datetime in UTC."""
    return _EPOCH + timedelta(milliseconds=milliseconds)


def iso(milliseconds: int) -> str:
    """Such as 2026-03-01T11:50:00.000Z."""
    return moment(milliseconds).isoformat(timespec="milliseconds")[:-6] + "Z"


def day(milliseconds: int) -> str:
    """Such as 2026-03-01."""
    return _day(milliseconds // DAY)


@lru_cache(maxsize=4096)
def _day(number: int) -> str:
    return iso(number * DAY)[:10]
