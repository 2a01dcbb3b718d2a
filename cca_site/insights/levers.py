"""The ways to spend less: what each is, and what it saves in each `Spend`.

Those that cut the starting context need the whole team or git, so their savings are worked out here. The others were
replayed when each record was made.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median, mode, quantiles

from cca_site.analysis.pricing import PICO
from cca_site.insights import advice, replay
from cca_site.insights.evidence import MICRO, Lever, Unused
from cca_site.insights.instructions import Instructions
from cca_site.insights.records import Record, Spend
from cca_site.insights.report import ENOUGH_SESSIONS
from cca_site.model import Summary
from cca_site.sources import registry
from cca_site.support.text import compact, plural
from cca_site.support.times import LATEST

KEYS = ("start", "instructions", "unused", "compact", "pause", "reads", "hour", "subagents")
SHORT_INSTRUCTIONS = 2_000  # tokens; a file of this size is not worth shortening
_NAMES_SHOWN = 5
_NOT_AT_THE_START = ("limit", "used", "conversation", "messages", "summarized")  # parts of a client's breakdown


class Levers:
    def __init__(self, sessions: Sequence[tuple[Summary, Record]], instructions: Instructions) -> None:
        self._sessions, self._instructions = sessions, instructions
        self._starts: dict[str, list[int]] = defaultdict(list)  # by agent, since each has its own system prompt
        for summary, record in sessions:
            if record.start and not record.opens_with_command:
                self._starts[summary.source].append(record.start)
        self._targets = {
            source: int(quantiles(starts, method="inclusive")[0])
            for source, starts in self._starts.items()
            if len(starts) >= ENOUGH_SESSIONS
        }
        used = {name for _, record in sessions for name in record.used}
        listed = Counter((kind, name) for _, record in sessions for kind, name, _ in record.loaded if name not in used)
        self.unused = [Unused(*item, count) for item, count in listed.most_common() if count >= ENOUGH_SESSIONS]
        self._unused_names = {item.name for item in self.unused}
        self._helped: dict[str, Counter[str]] = defaultdict(Counter)  # by lever: the sessions of each agent
        self.cuts = [self._cuts(summary, record) for summary, record in sessions]
        for (summary, record), cuts in zip(sessions, self.cuts, strict=True):
            replayed = {key for spend in record.spends for key, (_, most) in spend.saved.items() if most > 0}
            for key in replayed.union(cuts):
                self._helped[key][summary.source] += 1

    def _cuts(self, summary: Summary, record: Record) -> dict[str, int]:
        """The tokens that each lever takes out of a session's starting context."""
        start = record.start or 0
        # What has been taken out of the file since cannot be saved again.
        tokens_at = self._instructions.tokens
        instructions = min(tokens_at(summary.source, summary.started), tokens_at(summary.source, LATEST))
        cuts = {
            "start": 0 if record.opens_with_command else start - self._targets.get(summary.source, start),
            "instructions": instructions - max(instructions // 2, SHORT_INSTRUCTIONS),
            "unused": sum(tokens for _, name, tokens in record.loaded if name in self._unused_names),
        }
        return {key: min(tokens, start) for key, tokens in cuts.items() if tokens > 0}

    @staticmethod
    def saved(spends: Sequence[Spend], cuts: dict[str, int]) -> list[int]:
        """`Row.saved` of some spends together."""
        carrying = sum([spend.carrying for spend in spends])
        picodollars = [0] * (2 * len(KEYS))
        for key, tokens in cuts.items():
            place = 2 * KEYS.index(key)
            picodollars[place] = picodollars[place + 1] = tokens * carrying
        for spend in spends:
            for key, (likely, ceiling) in spend.saved.items():
                place = 2 * KEYS.index(key)
                picodollars[place] += likely
                picodollars[place + 1] += ceiling
        return [amount // (PICO // MICRO) for amount in picodollars]

    def describe(self) -> list[Lever]:
        """The levers, in the order of KEYS."""
        compact_at, cap = compact(replay.COMPACT_AT), compact(replay.READ_CAP)
        return [
            self._start(),
            self._shorter_instructions(),
            self._remove_unused(),
            Lever(
                key="compact",
                title=f"Compact at {compact_at} tokens",
                action=self._action(f"Compact once the context passes {compact_at} tokens", "compact"),
                gives_up="The detail of the earlier conversation, so some files are read again.",
                overlaps=["pause", "reads", "subagents"],
            ),
            Lever(
                key="pause",
                title="Compact, or start afresh, before a long pause",
                action=self._action("Before a break of over 15 minutes, compact or start a new session", "pause"),
                gives_up="The detail of the earlier conversation, and you must know that a pause is coming.",
                overlaps=["compact", "hour", "reads"],
            ),
            Lever(
                key="reads",
                title=f"Cap reads at {cap} tokens",
                action=self._action("Have large files read in parts", "reads"),
                gives_up="The rest of each file. Whatever the agent then reads of it comes off the saving.",
                overlaps=["compact", "pause", "subagents"],
                is_ceiling=True,
            ),
            Lever(
                key="hour",
                title="Keep the cache for an hour",
                action=self._action("Ask for the one-hour prompt cache", "hour"),
                gives_up="Every cache write costs more, which is already taken off.",
                overlaps=["pause"],
            ),
            Lever(
                key="subagents",
                title="Run subagents on a cheaper model",
                action=self._cheaper_subagents(),
                gives_up="Some quality in their work. The replay assumes that they need no more tokens.",
                overlaps=["compact", "reads"],
            ),
        ]

    def _agents(self, key: str) -> list[str]:
        """The agents in whose sessions a lever saves anything, the one with the most such sessions first."""
        return [source for source, _ in self._helped[key].most_common()]

    def _action(self, habit: str, key: str) -> str:
        """A habit, with the setting for it in each agent that it would help, if the catalog has one."""
        settings = ((source, advice.setting(source, key)) for source in self._agents(key))
        known = [f"{registry.label(source)}: {setting}" for source, setting in settings if setting]
        return f"{habit} ({'; '.join(known)})." if known else f"{habit}."

    def _start(self) -> Lever:
        source = next(iter(self._agents("start")), "")
        title = "Start with less context"
        if source:
            target = self._targets[source]
            larger = [start for start in self._starts[source] if start > target]
            title += f": {compact(target)} tokens, not {compact(sum(larger) // len(larger))}"
        return Lever(
            key="start",
            title=title,
            action=self._action(
                "Match the leanest quarter of sessions: turn off unneeded MCP servers, plugins and memory", "start"
            ),
            gives_up="Tools and notes that are no longer at hand without asking.",
            overlaps=["instructions", "unused"],
            parts=self._parts(source),
        )

    def _parts(self, source: str) -> list[tuple[str, int]]:
        """What fills an agent's median starting context, as far as that is recorded."""
        own = [(summary, record) for summary, record in self._sessions if summary.source == source and record.start]
        if not own:
            return []
        recorded: dict[str, list[int]] = defaultdict(list)
        for _, record in own:
            for name, tokens in record.breakdown.items():
                if not name.lower().startswith(_NOT_AT_THE_START):
                    recorded[name].append(tokens)
        if not recorded:
            file = self._instructions.name_for(source)
            for summary, record in own:
                recorded[file].append(self._instructions.tokens(source, summary.started))
                recorded["The list of skills"].append(sum(tokens for _, _, tokens in record.loaded))
        parts = [(name, int(median(sizes))) for name, sizes in recorded.items() if median(sizes)]
        rest = int(median(self._starts[source])) - sum(tokens for _, tokens in parts)
        return [*parts, ("System prompt, tools and the rest", rest)] if parts and rest > 0 else parts

    def _shorter_instructions(self) -> Lever:
        source = next(iter(self._agents("instructions")), "")
        name = self._instructions.name_for(source)
        size = compact(self._instructions.tokens(source, LATEST))
        return Lever(
            key="instructions",
            title=f"Halve {name}, now about {size} tokens",
            action=f"Move what few tasks need out of {name}, into files that it only names.",
            gives_up="The agent must open those files when it needs them, and may not.",
            overlaps=["start"],
        )

    def _remove_unused(self) -> Lever:
        names = [item.name for item in self.unused if item.kind == "skill"]
        listed = ", ".join(names[:_NAMES_SHOWN]) + (" and others" if len(names) > _NAMES_SHOWN else "")
        return Lever(
            key="unused",
            title=f"Remove {plural(len(names), 'skill')} that no session used",
            action=self._action(f"Turn off {listed}", "unused"),
            gives_up="They are not at hand on the day that one is needed.",
            overlaps=["start"],
        )

    def _cheaper_subagents(self) -> str:
        """The advice to run subagents on a cheaper model.

        The example is for the agent that it would help most often.
        """
        source = next(iter(self._agents("subagents")), "")
        own = (record.cheaper_model for summary, record in self._sessions if summary.source == source)
        models = list(filter(None, own))
        example = f", such as {mode(models)}" if models else ""
        return self._action(f"Give each subagent the next cheaper model{example}", "subagents")
