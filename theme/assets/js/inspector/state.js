/** The inspector's state: what is known about the thread, and its downloads. */
var CcaState = (() => {
  const { el } = Cca;
  const { line, words, moment, panel } = CcaParts;
  const { number } = CcaFormat;

  /** A value as an element or as one line of text. @param {unknown} value */
  function shown(value) {
    if (value instanceof Node) return value;
    const text = Array.isArray(value) ? value.join(", ") || "None" : value;
    return line(text, 4000);
  }

  /** @param {[string, unknown][]} rows */
  function list(rows) {
    return el("dl", { class: "state" }, ...rows.flatMap(([name, value]) => [el("dt", {}, name), el("dd", {}, shown(value))]));
  }

  /** @param {CcaAbout} about */
  function identity({ summary, session }) {
    const place = session ? { Session: session, Role: summary.role, Parent: summary.parent } : { Project: summary.project, User: summary.user };
    const branch = summary.branches ?? (summary.branch && `${summary.branch}${summary.branch_inferred ? " (inferred)" : ""}`);
    const fork = summary.fork_of ? { "Forked from": summary.fork_of } : {};
    const times = { Started: moment(summary.started, true), Ended: moment(summary.ended, true) };
    return list(Object.entries({ ID: summary.id, Source: summary.source, "Client version": summary.version, ...place, Folder: summary.cwd, Branch: branch, ...times, Models: summary.models, ...fork }));
  }

  /** @param {CcaThreadData} thread */
  function counts({ about: { summary }, events }) {
    const { prompts, calls, errors, added, removed } = summary.totals;
    const rows = {
      Prompts: number(prompts),
      "Tool calls": number(calls),
      "Tool errors": number(errors),
      Lines: added === undefined ? null : `+${number(added)} −${number(removed)}`,
      Subagents: number(summary.subagents ?? 0),
      Commits: (summary.commits ?? []).map((/** @type {string} */ hash) => hash.slice(0, 7)),
      "Pull requests": (summary.prs ?? []).map((/** @type {{ number: number }} */ pr) => `#${pr.number}`),
      "Last mode": events.findLast((event) => event.mode)?.mode,
      "Results cut": number(events.filter((event) => event.chars !== undefined).length),
    };
    return list(Object.entries({ ...rows, ...(summary.unrecorded ? { "Not recorded": summary.unrecorded } : {}) }));
  }

  /** A thread, then its subagents, with their long results. @param {CcaThreadData} thread */
  async function family(thread) {
    const agents = CcaParts.alone ? [] : (thread.about.agents?.slice(1) ?? []);
    // A subagent's version is not known here, and a browser's cached copy may hold text that has since been removed.
    const threads = [thread, ...(await Promise.all(agents.map((agent) => CcaThread.load(`${agent.data}?${Date.now()}`))))];
    await Promise.all(threads.map((one) => CcaThread.complete(one)));
    return threads;
  }

  /** @param {CcaThreadData} thread */
  function downloads(thread) {
    const formats = /** @type {const} */ ([["JSON", "json", CcaDownload.json], ["Markdown", "md", CcaDownload.markdown]]);
    const note = el("p", { class: "muted", role: "status" });
    const buttons = formats.map(([label, extension, write]) => {
      const button = el("button", { type: "button", class: "button i-down" }, `Download ${label}`);
      button.addEventListener("click", async () => {
        note.textContent = "Preparing the file…";
        try {
          Cca.save(`${thread.about.summary.id.replace(/[^\w-]/g, "_").slice(0, 80)}.${extension}`, write(await family(thread)));
          note.textContent = "";
        } catch (error) {
          note.replaceChildren(el("del", {}, `Nothing was downloaded: ${Cca.reason(error)}.`));
        }
      });
      return button;
    });
    const reach = CcaParts.alone ? "Without subagents, whose own files have theirs" : "With subagents";
    return panel("Download", thread.about.agents ? reach : "", "wide", el("p", { class: "tags" }, ...buttons), note);
  }

  /** @type {CcaView} */
  const view = {
    name: "state",
    has: () => true,
    draw(thread) {
      const { about } = thread;
      const setup = [...Map.groupBy(about.setup ?? [], ([kind]) => kind)];
      return [
        panel(about.session ? "Subagent" : "Session", "", "", identity(about)),
        panel("Figures", about.agents ? "With subagents" : "", "", counts(thread)),
        setup.length > 0 && panel("Setup", "", "wide", list(setup.map(([kind, items]) => [kind === "mcp" ? "MCP" : words(kind), items.map(([, name]) => name)]))),
        downloads(thread),
      ];
    },
  };

  return { view };
})();
