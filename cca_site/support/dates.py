"""Dates as people type them, in the local time zone."""

import re
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from time import tzname

from cca_site.support.errors import UsageError

_UNIT = r"(minute|min|hour|hr|h|day|d|week|wk|w|month|mo|year|yr|y)s?"
_AGO = re.compile(rf"(?:(\d{{1,4}}) ?|an? |(?:last|past) (?:(\d{{1,4}}) )?){_UNIT}(?: ago)?")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NEAR = {"yesterday": -1, "today": 0, "tomorrow": 1}
_NUMBER_WORDS = "one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: str(number) for number, word in enumerate(_NUMBER_WORDS.split(), 1)}
_CLOCK = re.compile(r"(.+?) (?:at )?(\d{1,2}(?::\d\d){1,2}(?: ?[ap]m)?|\d{1,2} ?[ap]m)")
_DAY_MONTH = re.compile(r"(\d{1,2})[/.-](\d{1,2})(?:[/.-](\d{2}|\d{4}))?(?: .*)?")


def span(text: str, now: datetime | None = None) -> tuple[int, int]:
    """The first millisecond that the text names, and the one after its last: a day, a month, a year or an instant."""
    now = now or datetime.now()
    text = re.sub(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]", r"\1-\2-\3", text)
    words = " ".join(_NUMBERS.get(word, word) for word in text.lower().split())
    words = re.sub(r"^(\w+)[._](\w+)[._]ago$", r"\1 \2 ago", words)  # as git takes it
    try:
        start, end = _relative(words, now) or _with_clock(words, now) or _absolute(text.strip(), words, now)
        return int(start.timestamp() * 1000), int(end.timestamp() * 1000)
    except (ValueError, OverflowError, OSError) as error:
        raise UsageError(f"{text!r} is not a date. Try 2026-03-01, 1 March, yesterday or '3 days ago'") from error


def _day(day: date) -> tuple[datetime, datetime]:
    start = datetime.combine(day, time())
    return start, start + timedelta(days=1)


def _relative(words: str, now: datetime) -> tuple[datetime, datetime] | None:
    today = now.date()
    if words == "now":
        return now, now
    if words in _NEAR:
        return _day(today + timedelta(days=_NEAR[words]))
    if words in ("this week", "this month", "this year"):
        firsts = {"week": today - timedelta(days=today.weekday()), "month": today.replace(day=1)}
        return _day(firsts.get(words[5:], today.replace(month=1, day=1)))[0], now
    name = words.removeprefix("last ")
    for number, weekday in enumerate(_WEEKDAYS):
        if name in (weekday, weekday[:3]):
            days_ago = (today.weekday() - number) % 7
            if days_ago == 0 and words.startswith("last "):
                days_ago = 7
            return _day(today - timedelta(days=days_ago))
    match = _AGO.fullmatch(words)
    if match is None:
        return None
    count, unit = int(match[1] or match[2] or 1), match[3]
    if unit.startswith(("mi", "h")):
        moment = now - timedelta(minutes=count * (60 if unit.startswith("h") else 1))
        return moment, moment
    if unit.startswith(("d", "w")):
        return _day(today - timedelta(days=count * (7 if unit.startswith("w") else 1)))
    from dateutil.relativedelta import relativedelta

    return _day(today - relativedelta(months=count * (12 if unit.startswith("y") else 1)))


def _with_clock(words: str, now: datetime) -> tuple[datetime, datetime] | None:
    """The moment that a relative day with a time names, such as `yesterday 3pm`; None for other words."""
    match = _CLOCK.fullmatch(words)
    day = _relative(match[1], now) if match else None
    if match is None or day is None:
        return None
    from dateutil.parser import parse

    moment = datetime.combine(day[0].date(), parse(match[2]).time())
    return moment, moment + timedelta(milliseconds=1)


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    """The time zone of a typed date; None for the local one.

    Abbreviations stand for different zones in different places, so only the local one's are taken.
    """
    if offset is None and name and name not in tzname:
        raise UsageError(f"the time zone {name} is ambiguous. Give its offset, such as -05:00")
    return None if offset is None else timezone(timedelta(seconds=offset))


def _absolute(text: str, words: str, now: datetime) -> tuple[datetime, datetime]:
    from dateutil.parser import parse
    from dateutil.relativedelta import relativedelta

    numbers = _DAY_MONTH.fullmatch(words)
    if numbers and int(numbers[1]) != int(numbers[2]) and max(int(numbers[1]), int(numbers[2])) <= 12:
        raise UsageError(f"{text!r} is ambiguous: day or month could come first. Write it as YYYY-MM-DD")
    if re.fullmatch(r"(1[3-9]|[23]\d)-\d\d-[0-3]\d", words) and words[:2] != words[-2:]:
        raise UsageError(f"{text!r} is ambiguous: day or year could come first. Write it as YYYY-MM-DD")
    # Two defaults that differ in every part show which parts were typed.
    first, second = (parse(text, default=day, tzinfos=_zone) for day in (datetime(2000, 1, 1), datetime(2004, 3, 2, 1)))
    if first.year != second.year:
        if first.month != second.month:
            raise ValueError(text)
        is_still_to_come = (first.month, first.day) > (now.month, now.day)
        first = first.replace(year=now.year - 1 if is_still_to_come else now.year)
    if first.hour == second.hour:
        return first, first + timedelta(milliseconds=1)
    if first.day == second.day:
        return _day(first.date())
    return first, first + relativedelta(months=1 if first.month == second.month else 12)
