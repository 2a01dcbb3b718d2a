/// <reference path="lookup.js" />
/// <reference path="parts.js" />
/** The inspector's two lists: every event, and the log. */
var CcaEventViews = (() => {
  const { el } = Cca;
  const { line, words, choice, offer } = CcaParts;
  const { number } = CcaFormat;
  const { level } = CcaLookup;
  const { content } = CcaThread;
  const WARMED = 500; // events whose text is prepared for a search in one idle moment

  /** Prepares for the first search while the reader is still looking. @param {CcaEvent[]} events */
  function warm(events, start = 0) {
    events.slice(start, start + WARMED).forEach(content);
    if (start + WARMED < events.length) setTimeout(() => warm(events, start + WARMED));
  }

  /** @param {string} label */
  function searchField(label) {
    const field = el("input", { type: "search", name: "find", class: "field", placeholder: "Search", "aria-label": label });
    return el("label", { class: "find i-search" }, field);
  }

  /** Those that hold every word that is searched for, with their results. @param {CcaEvent[]} events @param {CcaThreadData} thread */
  function search(events, thread) {
    const terms = CcaQuery.parse(CcaAddress.param("find"));
    if (!terms.length) return events;
    return events.filter((event) => CcaQuery.matches(terms, event.tool ?? event.subtype ?? "", content(event), content(thread.results.get(event.key))));
  }

  /** @param {string} title @param {CcaEvent[]} events @param {number} total @param {(event: CcaEvent) => HTMLElement} draw */
  function listing(title, events, total, draw) {
    const count = events.length === total ? Cca.plural(total, "row") : `${number(events.length)} of ${Cca.plural(total, "row")}`;
    const list = events.length ? CcaList.of(events, draw) : el("p", { class: "empty" }, "Nothing matches.");
    const columns = el("div", { class: "captions", "aria-hidden": "true" }, el("small", {}, "Line"), el("span", { class: "when" }, "Time"), el("span", {}, "Type"));
    const lined = events.some((event) => event.line !== undefined); // a history in a database has no lines
    return CcaParts.panel(title, el("output", {}, count), `wide listing${lined ? "" : " unlined"}`, ...(events.length ? [columns] : []), list);
  }

  /** The narrowest type that the filter offers for an event. @param {CcaEvent} event */
  function typeOf(event) {
    if (event.kind === "call") return `call:${event.tool ?? ""}`;
    if (event.kind !== "system") return event.kind;
    return event.subtype === "unknown" ? `unknown:${line(event.text, 60)}` : `system:${event.subtype ?? ""}`;
  }

  /** Each kind, then its tools or subtypes. @param {CcaEvent[]} events */
  function types(events) {
    const kinds = [...Map.groupBy(Map.groupBy(events, typeOf), ([type]) => type.split(":")[0])];
    return kinds.flatMap(([kind, parts]) => [
      [kind, `${words(kind)} (${number(CcaLookup.sum(parts.map(([, own]) => own.length)))})`],
      ...parts.filter(([type]) => type !== kind).map(([type, own]) => [type, `\u2003${line(type.slice(kind.length + 1) || "other", 60)} (${number(own.length)})`]),
    ]);
  }

  /** A call has its result in its row. @param {CcaEvent} event @param {CcaThreadData} thread */
  function eventRow(event, thread) {
    const result = thread.results.get(event.key);
    const lines = result?.line && result.line !== event.line ? `${event.line ?? CcaFormat.NA}–${result.line}` : undefined;
    const status = event.status ?? (event.kind === "result" ? "result" : "");
    const end = event.row ? CcaList.outcome(event.row) : line(status);
    return CcaList.row(event, { end, lines, level: level(result ?? event) });
  }

  const type = choice("type", "Type of event");
  const issueCount = el("small");

  /** @type {CcaView} */
  const events = {
    name: "events",
    has: (thread) => thread.events.length > 0,
    tools: [searchField("Search the events"), type, el("label", { class: "tick" }, el("input", { type: "checkbox", name: "issues" }), "Issues", issueCount)],
    draw(thread) {
      const rows = CcaLookup.paired(thread);
      const issues = rows.filter((event) => CcaLookup.isIssue(event, thread));
      const wanted = offer(type, [["", "All types"], ...types(rows)]);
      const typed = (CcaAddress.param("issues") ? issues : rows).filter((event) => !wanted || `${typeOf(event)}:`.startsWith(`${wanted}:`));
      issueCount.textContent = number(issues.length);
      return [listing("Events", search(typed, thread), rows.length, (event) => eventRow(event, thread))];
    },
  };

  const severity = choice("severity", "Level");

  /** @type {CcaView} */
  const logs = {
    name: "logs",
    has: (thread) => thread.events.filter(level).length,
    tools: [searchField("Search the log"), severity],
    draw(thread) {
      const entries = thread.events.filter(level);
      const levels = Map.groupBy(entries, level);
      const present = CcaLookup.LEVELS.filter((name) => levels.has(name));
      const wanted = offer(severity, [["", "All levels"], ...present.map((name) => [name, `${words(name)} (${number(levels.get(name)?.length)})`])]);
      /** @param {CcaEvent} event */
      const draw = (event) => {
        const call = event.kind === "result" && thread.byKey.get(event.call ?? "")?.row;
        const text = call ? [call.subject, call.reason || line(event.text)].filter(Boolean).join(" · ") : undefined;
        return CcaList.row(event, { text, level: level(event), end: level(event) });
      };
      return [listing("Logs", search(levels.get(wanted) ?? entries, thread), entries.length, draw)];
    },
  };

  return { events, logs, listing, warm };
})();
