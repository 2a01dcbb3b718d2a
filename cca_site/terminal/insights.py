"""The text and the JSON of `cca insights`.

Unless the whole is asked for, the text fits in 40 lines however narrow the terminal is.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from cca_site.insights import report as reports
from cca_site.insights.evidence import OUTCOMES, Evidence, Merged
from cca_site.insights.report import InsightsReport, Repeated, Saving
from cca_site.model import Identity
from cca_site.support import times
from cca_site.support.lines import line
from cca_site.support.text import NA, clip, compact, dollars, plural
from cca_site.terminal import words
from cca_site.terminal.style import Style
from cca_site.terminal.table import Column, table

SHOWN = 3  # savings, and repeats
_SESSIONS_NAMED = 3  # under a saving or a repeat
_OTHERS_NAMED = 6  # of the repeats that are not shown in full
_INDENT = 4
Json = dict[str, Any]


class InsightsText:
    """Writes a report as lines for a terminal. `whole` shows every entry, with its evidence."""

    def __init__(self, style: Style, evidence: Evidence, handles: Mapping[Identity, str], *, whole: bool) -> None:
        self._style, self._evidence, self._handles, self._whole = style, evidence, handles, whole

    def report(self, report: InsightsReport, before: InsightsReport | None) -> list[str]:
        """The outcomes, savings and repeats. `before` is the period to compare with."""
        head = f"{plural(report.sessions, 'session')}{words.DOT}{report.cost.label}"
        if before:
            head += f" (the period before: {before.sessions:,}{words.DOT}{before.cost.label})"
        more = "" if self._whole else " --all shows the rest."
        return [
            *self._text(head, look="bold"),
            *self._outcomes(report, before),
            "",
            *self._savings(report),
            "",
            *self._repeats(report),
            *self._text(f"--corrections lists {plural(len(report.corrections), 'correction')}.{more}", look="dim"),
        ]

    def corrections(self, report: InsightsReport, wanted: str) -> list[str]:
        """A table of the corrections that hold all of the wanted words."""
        terms = wanted.casefold().split()
        found = [pair for pair in report.corrections if all(term in pair[1].text.casefold() for term in terms)]
        if not found:
            return ["No correction fits."]
        columns = [
            Column("When", [words.when(item.when.time) for _, item in found], "dim", spare=1),
            Column("Session", [self._handle(number) for number, _ in found], "cyan"),
            Column("Correction", [line(item.text) for _, item in found], least=30),
        ]
        return table(self._style, columns)

    def _outcomes(self, report: InsightsReport, before: InsightsReport | None) -> Iterator[str]:
        names = [name for name in OUTCOMES if reports.is_known(name, self._evidence.has_git)]
        outcomes, spent = [report.outcomes[name] for name in names], report.cost.usd
        columns = [
            Column("Outcome", [OUTCOMES[name] for name in names], least=12),
            Column("Cost", [outcome.cost.label for outcome in outcomes], "bold", True),
            Column("Share", [f"{(o.cost.usd or 0) / spent:.0%}" if spent else NA for o in outcomes], right=True),
            Column("Sessions", [words.number(len(outcome.sessions)) for outcome in outcomes], right=True, spare=1),
        ]
        if before:
            columns.append(Column("Before", [before.outcomes[name].cost.label for name in names], right=True, spare=2))
        yield from table(self._style, columns, 2)
        yield from self._text(reports.merged_in_words(report, self._evidence.has_git), 2, most=2)
        if self._whole and report.merged:
            merged = report.merged
            columns = [
                Column("Merged", [line(item.name) for item in merged], "cyan", least=8),
                Column("Cost", [item.cost.label for item in merged], "bold", True),
                Column(
                    "Still there", [f"{item.surviving:,} of {item.lines:,}" for item in merged], right=True, spare=1
                ),
                Column("Title", [line(item.title) for item in merged], least=20),
            ]
            yield from ["", *table(self._style, columns, 2)]

    def _savings(self, report: InsightsReport) -> Iterator[str]:
        if not report.has_enough_usage:
            yield from self._text(f"Savings: not enough yet. They need {reports.ENOUGH_SESSIONS} sessions with a cost.")
        elif not report.savings:
            yield from self._text("Savings: none of the replays saves enough to matter.")
        else:
            yield from self._text("Likely savings (estimates; they overlap, so do not add them up)", look="bold")
        likely = [saving for saving in report.savings if not saving.lever.is_ceiling]
        ceilings = [saving for saving in report.savings if saving.lever.is_ceiling]
        for saving in likely if self._whole else likely[:SHOWN]:
            yield from self._saving(report, saving)
        if self._whole and ceilings:
            yield from self._text("Ceilings (only the most that they can save is known)", look="bold")
            yield from (text for saving in ceilings for text in self._saving(report, saving))
        elif not self._whole and (rest := [*likely[SHOWN:], *ceilings]):
            named = (f"{saving.lever.title.partition(':')[0]} ({saving.label})" for saving in rest)
            yield from self._text(f"Also: {'; '.join(named)}", 2, "dim", most=3)
        if unused := self._evidence.unused:
            names = (f"{item.name} ({'MCP server' if item.kind == 'mcp' else item.kind})" for item in unused)
            yield from self._text(f"Loaded and never used: {', '.join(names)}", 2)

    def _saving(self, report: InsightsReport, saving: Saving) -> Iterator[str]:
        lever = saving.lever
        yield from self._text(f"{saving.label}  {lever.title} ({plural(len(saving.sessions), 'session')})", 2, "green")
        yield from self._text(lever.action, _INDENT, most=2)
        yield from self._text(f"Gives up: {lever.gives_up}", _INDENT, "dim")
        if not self._whole:
            return
        if saving.ceiling > saving.usd:
            yield from self._text(f"Ceiling: {dollars(saving.ceiling)}", _INDENT, "dim")
        if lever.parts:
            parts = ", ".join(f"{name} {compact(tokens)}" for name, tokens in lever.parts)
            yield from self._text(f"Filled by: {parts}", _INDENT, "dim")
        if others := report.overlapping(saving):
            yield from self._text(f"Overlaps: {'; '.join(other.title for other in others)}", _INDENT, "dim")
        yield from self._text(self._sessions(saving.sessions), _INDENT, "dim")

    def _repeats(self, report: InsightsReport) -> Iterator[str]:
        if not report.has_enough_sessions:
            yield from self._text(f"Repeats: not enough yet. They need {reports.REPEATED} sessions.")
        elif not report.repeats:
            yield from self._text(f"Repeats: no failure was met in {reports.REPEATED} sessions or more.")
        else:
            yield from self._text("Repeats", look="bold")
        shown = report.repeats if self._whole else _featured(report.repeats)
        for item in shown:
            yield from self._repeat(item)
        rest = sorted(
            (item for item in report.repeats if item not in shown), key=lambda item: item.repeat.kind == "slip"
        )
        if rest:
            named = [f"{_name(item)} ({len(item.hits)})" for item in rest[:_OTHERS_NAMED]]
            yield from self._text(f"{len(rest):,} more: {', '.join(named)}", 2, "dim", most=2)

    def _repeat(self, item: Repeated) -> Iterator[str]:
        repeat = item.repeat
        facts = (*item.facts, repeat.trend)
        yield from self._text(f"{repeat.summary}: {', '.join(filter(None, facts))}", 2, "yellow")
        if self._whole:
            yield from self._text(f"Example: {repeat.example}", _INDENT, "dim")
            if repeat.fix:
                yield from self._text(f"What worked: {repeat.fix}", _INDENT, "dim")
            yield from self._text(self._sessions([hit.session for hit in item.hits]), _INDENT, "dim")
        yield from self._text(f"Draft: {repeat.draft}", _INDENT)
        yield from self._text(repeat.coverage.text, _INDENT, "dim")

    def _sessions(self, numbers: list[int]) -> str:
        others = f" and {len(numbers) - _SESSIONS_NAMED:,} more" if len(numbers) > _SESSIONS_NAMED else ""
        return f"Sessions: {', '.join(map(self._handle, numbers[:_SESSIONS_NAMED]))}{others}"

    def _handle(self, number: int) -> str:
        session = self._evidence.sessions[number]
        return line(self._handles[session.source, session.id])

    def _text(self, text: str, indent: int = 0, look: str = "", most: int = 1) -> list[str]:
        """Any text as safe, indented lines: at `most` so many, unless the whole report is asked for."""
        lines = self._style.wrap(line(text), indent)
        if not self._whole and len(lines) > most:
            lines[most - 1 :] = [self._style.fit(" ".join(lines[most - 1 :]), indent)]
        return [" " * indent + self._style.paint(part, look) for part in lines]


def _featured(repeats: list[Repeated]) -> list[Repeated]:
    """The few to show in full. Further lint rules, and slips with the agent's tools, would crowd out the others."""
    first_lint = next((item for item in repeats if item.repeat.kind == "lint"), None)
    ranked = sorted(repeats, key=lambda item: item.repeat.kind in ("lint", "slip") and item is not first_lint)
    return [item for item in repeats if item in ranked[:SHOWN]]


def _name(item: Repeated) -> str:
    return clip(item.repeat.summary if item.repeat.kind == "slip" else item.repeat.subject, 50)


def as_json(evidence: Evidence, report: InsightsReport, before: InsightsReport | None) -> Json:
    """The whole report as JSON. docs/json.md describes the fields."""
    sessions = evidence.sessions
    return {
        **_sums(report),
        "has_git": evidence.has_git,
        "enough_for_savings": report.has_enough_usage,
        "enough_for_repeats": report.has_enough_sessions,
        "outcome_sessions": {name: _ids(evidence, outcome.sessions) for name, outcome in report.outcomes.items()},
        "merged": [_merged_json(evidence, item) for item in report.merged],
        "savings": [_saving_json(evidence, report, saving) for saving in report.savings],
        "unused": evidence.unused,
        "repeats": [_repeat_json(evidence, item) for item in report.repeats],
        "corrections": [
            {
                "text": item.text,
                "time": _time(item.when.time),
                "session": sessions[number].id,
                "url": sessions[number].stem + item.place,
            }
            for number, item in report.corrections
        ],
        "before": _sums(before) if before else None,
    }


def _sums(report: InsightsReport) -> Json:
    return {
        "sessions": report.sessions,
        **report.cost.as_json(),
        "outcomes": {f"{name}_usd": _usd(outcome.cost.usd) for name, outcome in report.outcomes.items()},
        "median_merged_usd": _usd(report.median),
        "surviving_share": report.surviving,
    }


def _merged_json(evidence: Evidence, item: Merged) -> Json:
    return {
        "name": item.name,
        "number": item.number,
        "title": item.title,
        "time": _time(item.time),
        **item.cost.as_json(),
        "sessions": _ids(evidence, item.sessions),
        "lines": item.lines,
        "surviving_lines": item.surviving,
    }


def _saving_json(evidence: Evidence, report: InsightsReport, saving: Saving) -> Json:
    lever = saving.lever
    return {
        "key": lever.key,
        "title": lever.title,
        "usd": saving.usd,
        "ceiling_usd": saving.ceiling,
        "is_ceiling": lever.is_ceiling,
        "action": lever.action,
        "gives_up": lever.gives_up,
        "overlaps": [other.key for other in report.overlapping(saving)],
        "parts": dict(lever.parts),
        "sessions": _ids(evidence, saving.sessions),
    }


def _repeat_json(evidence: Evidence, item: Repeated) -> Json:
    repeat, coverage = item.repeat, item.repeat.coverage
    return {
        "kind": repeat.kind,
        "summary": repeat.summary,
        "example": repeat.example,
        "sessions": _ids(evidence, [hit.session for hit in item.hits]),
        "urls": [evidence.sessions[hit.session].stem + hit.place for hit in item.hits],
        "failures": item.count,
        "people": item.people,
        "usd": _usd(item.usd),
        "last": _time(item.hits[0].when.time),
        "trend": repeat.trend,
        "fix": repeat.fix,
        "fix_url": repeat.fix_url,
        "draft": repeat.draft,
        "instructions": {
            "state": coverage.state,
            "file": coverage.file,
            "line": coverage.line,
            "changed": _time(coverage.changed),
            "stopped": coverage.stopped,
        },
    }


def _ids(evidence: Evidence, numbers: list[int]) -> list[str]:
    return [evidence.sessions[number].id for number in numbers]


def _usd(usd: float | None) -> float | None:
    return None if usd is None else round(usd, 8)


def _time(time: int | None) -> str | None:
    return None if time is None else times.iso(time)
