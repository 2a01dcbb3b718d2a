"""Figures and foreign text, as people read them."""

import os
import re

NA = "n/a"
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_HARMLESS = bytes(code for code in range(128) if not _CONTROLS.match(chr(code)))
_ANSI = re.compile(r"\x1b(?:\[[0-?]{0,64}[ -/]{0,8}[@-~]|\][^\x07\x1b]{0,2048}(?:\x07|\x1b\\))")


def strip_ansi(text: str) -> str:
    """Text without colour codes and other terminal sequences."""
    return _ANSI.sub("", text) if "\x1b" in text else text


def printable(text: str) -> str:
    """Text that cannot control a terminal."""
    if text.isprintable():
        return text
    unusual = text.encode(errors="replace").translate(None, _HARMLESS)  # many times quicker than searching it all
    if not unusual or not _CONTROLS.search(unusual.decode()):
        return text
    return _CONTROLS.sub("", strip_ansi(text))


def short_path(path: object) -> str:
    """A path from the current folder if it lies there, else with the home folder as `~`."""
    text = str(path)
    for folder, mark in ((os.getcwd(), ""), (os.path.expanduser("~"), "~" + os.sep)):
        if text.startswith(folder + os.sep):
            return mark + text[len(folder) + 1 :]
    return text


def clip(text: str, length: int, *, trim: bool = False) -> str:
    """At most `length` characters, ending in … if there were more. `trim` drops a space before that mark."""
    if len(text) <= length:
        return text
    return (text[: length - 1].rstrip() if trim else text[: length - 1]) + "…"


def clip_start(text: str, length: int) -> str:
    """Like `clip`, but the end survives, as a path's file name should."""
    return text if len(text) <= length else "…" + text[1 - length :]


def plural(count: int, noun: str) -> str:
    """Such as "1 session" or "1,200 sessions"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def dollars(usd: float | None) -> str:
    """Such as $1.20, <$0.01 or n/a."""
    if usd is None:
        return NA
    return "<$0.01" if 0 < usd < 0.005 else f"${usd:,.2f}"


def compact(count: int | None) -> str:
    """Such as 950, 12.3k, 140k or 1.2M."""
    if count is None:
        return NA
    for unit, suffix in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if count >= unit * 0.9995:  # or 999,500 would round to 1000k
            decimals = 1 if count < 99.95 * unit else 0  # three digits at most
            return f"{count / unit:.{decimals}f}".removesuffix(".0") + suffix
    return str(count)


def duration(milliseconds: int | None) -> str:
    """Such as 0.4s, 12s, 3m 05s, 1h 10m or 2d 3h."""
    if milliseconds is None:
        return NA
    if milliseconds < 9950:  # it rounds to less than ten seconds
        return f"{milliseconds / 1000:.1f}".removesuffix(".0") + "s"
    minutes, seconds = divmod((milliseconds + 500) // 1000, 60)
    hours, minutes = divmod(minutes, 60)
    if hours >= 48:
        return f"{hours // 24}d {hours % 24}h"
    if hours:
        return f"{hours}h {minutes:02}m"
    return f"{minutes}m {seconds:02}s" if minutes else f"{seconds}s"
