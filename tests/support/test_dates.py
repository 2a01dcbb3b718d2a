from datetime import datetime

import pytest

from cca_site.support.dates import span
from cca_site.support.errors import UsageError

NOW = datetime(2026, 3, 11, 15, 30)  # a Wednesday


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        *(
            (text, "2026-03-01", "2026-03-02")
            for text in ("2026-03-01", "2026/3/1", "1 March", "MAR 1, 2026", "20260301")
        ),
        *((text, "2026-02-25", "2026-02-26") for text in ("25/02/2026", "2/25/26", "25.02.2026", "2 weeks ago")),
        (" Yesterday ", "2026-03-10", "2026-03-11"),
        ("3 days ago", "2026-03-08", "2026-03-09"),
        ("last week", "2026-03-04", "2026-03-05"),
        ("last wednesday", "2026-03-04", "2026-03-05"),
        ("monday", "2026-03-09", "2026-03-10"),
        ("2h", "2026-03-11 13:30", "2026-03-11 13:30"),
        ("now", "2026-03-11 15:30", "2026-03-11 15:30"),
        ("this week", "2026-03-09", "2026-03-11 15:30"),
        ("this month", "2026-03-01", "2026-03-11 15:30"),
        ("this year", "2026-01-01", "2026-03-11 15:30"),
        ("three months ago", "2025-12-11", "2025-12-12"),
        ("last year", "2025-03-11", "2025-03-12"),
        ("yesterday 3pm", "2026-03-10 15:00", "2026-03-10 15:00:00.001"),
        ("monday at 9:05", "2026-03-09 09:05", "2026-03-09 09:05:00.001"),
        ("December", "2025-12-01", "2026-01-01"),
        ("2026-02", "2026-02-01", "2026-03-01"),
        ("2025", "2025-01-01", "2026-01-01"),
    ],
)
def test_spellings(text, start, end):
    assert span(text, NOW) == tuple(datetime.fromisoformat(time).timestamp() * 1000 for time in (start, end))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("03/04/2026", "ambiguous"),
        ("26-03-01", "ambiguous"),
        ("today 25:00", "not a date"),
        ("soon", "not a date"),
        ("7", "not a date"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(UsageError, match=cause):
        span(text, NOW)
