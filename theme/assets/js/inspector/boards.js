/// <reference path="parts.js" />
/** The inspector's agents, tasks, scheduled jobs and questions. Python has worked out the first three. */
var CcaBoards = (() => {
  const { el } = Cca;
  const { line, words, moment, away, link, panel } = CcaParts;
  const { NA, number } = CcaFormat;
  const COLUMNS = new Map(Object.entries({ pending: "Pending", in_progress: "In progress", completed: "Completed", cancelled: "Cancelled", deleted: "Removed" }));
  const DONE = ["completed", "cancelled", "deleted"];
  const REPEATS = new Map([[true, "Recurring"], [false, "Once"], [null, `Repeats: ${NA}`]]);
  const ON_CARD = ["subject", "description", "prompt", "schedule", "recurring"];
  /** @typedef {Record<string, any>} Item */
  /** @type {Set<string>} The histories that are open. */
  const open = new Set();

  /** @param {Item} row @param {Item[]} rows */
  function agentCells(row, rows) {
    const top = row === rows[0];
    const title = line(row.title ?? "Untitled", 120);
    const name = el("div", { class: "agent" }, el("span", { class: "badge" }, line(row.role ?? "Session", 40)), " ", top ? title : away(row, [title]));
    if (row.failed) name.append(" ", el("span", { class: "badge failed" }, "Failed"));
    name.append(el("small", {}, line(row.models.join(", ") || null)));
    name.style.setProperty("--depth", String(Math.min(row.depth - rows[0].depth, 8)));
    name.toggleAttribute("data-child", !top && row.parent !== null);
    const parent = rows.find((other) => other.id === row.parent);
    const call = row.spawn && (parent === rows[0] ? link(row.spawn, ["The call"]) : away(parent, ["The call"], row.spawn));
    const origin = parent ? call || "Call unknown" : "Parent unknown";
    return [name, row.cost, row.own_cost, number(row.tool_calls), CcaParts.failures(row.tool_errors), CcaFormat.duration(row.active_ms), top ? "" : origin];
  }

  /** @type {CcaView} */
  const agents = {
    name: "agents",
    has: ({ about }) => (about.agents?.length ?? 1) - 1,
    draw({ about: { agents: rows = [], cost } }) {
      const headings = ["<Agent", "Cost", "Its own", "Calls", "Errors", "Active", "Spawned by"];
      const note = `Cost, calls and errors include an agent's subagents${cost.unpriced.length ? `. Leaves out ${line(cost.unpriced.join(", "))}` : ""}`;
      return [panel("Agents", note, "wide", CcaParts.table("Agent tree", headings, rows, (row) => agentCells(row, rows)))];
    },
  };

  /** What a step changed, in words. @param {[string, any][]} changes */
  function changed(changes) {
    const parts = changes.map(([name, value]) => {
      if (name === "status") return COLUMNS.get(value) ?? line(value);
      if (name === "owner" && value === null) return "Released";
      if (name === "recurring") return value ? "Recurring" : "Once";
      if (name === "stopped") return value ? "Stopped with the client" : "Started again";
      if (name === "deleted") return value ? "Deleted" : "Listed again";
      return `${words(name)}: ${line(Array.isArray(value) ? value.map((id) => `#${id}`).join(", ") : value, 80)}`;
    });
    return parts.join(" · ");
  }

  /** @param {Item} item @param {string} name @param {CcaAbout} about */
  function history(item, name, about) {
    const own = about.session ? about.summary.id : null;
    /** @param {Item} step */
    const draw = (step) => {
      const agent = step.agent === own ? undefined : about.agents?.find((row) => row.id === step.agent);
      const label = [moment(step.time), ` ${line(step.tool ?? "Tool", 40)}`];
      const by = step.agent === own ? "" : ` by ${line(agent?.role ?? "another agent", 40)}`;
      const first = step === item.history[0];
      const news = Object.entries(step.changes).filter(([fact, value]) => !(first && ON_CARD.includes(fact) && value === item[fact]));
      const text = [first && "First seen", changed(news)].filter(Boolean).join(" · ");
      const source = by ? away(agent, label, step.key) : link(step.key, label);
      return el("li", {}, source, by, el("small", {}, text));
    };
    const fold = el("details", { class: "history" }, el("summary", {}, `History (${item.history.length})`));
    const fill = () => fold.open && fold.childElementCount === 1 && fold.append(el("ol", {}, ...item.history.map(draw)));
    fold.open = open.has(name);
    fill();
    fold.addEventListener("toggle", () => (fold.open ? open.add(name) && fill() : open.delete(name)));
    return fold;
  }

  /** @param {unknown} value */
  const paragraph = (value) => (value ? el("p", { class: "text" }, CcaThread.show(value)) : "");

  /** @param {Item} task @param {Map<string, Item>} others By id. @param {CcaAbout} about */
  function card(task, others, about) {
    const facts = [];
    if (task.owner) facts.push(el("span", { class: "i-user" }, line(task.owner, 60)));
    for (const id of task.blocked_by) {
      const waits = others.has(id) && ![task, others.get(id)].some((one) => DONE.includes(one?.status));
      facts.push(el("span", { class: waits ? "badge waits" : "badge", title: line(others.get(id)?.subject ?? "") }, `${waits ? "Blocked by" : "After"} #${line(id, 20)}`));
    }
    for (const id of task.blocks) facts.push(el("span", { class: "badge", title: line(others.get(id)?.subject ?? "") }, `Blocks #${line(id, 20)}`));
    const heading = el("h4", {}, task.list === null ? el("small", {}, `#${line(task.id, 20)} `) : "", line(task.subject, 400));
    const name = `${task.list} ${task.history[0]?.key} ${task.subject}`;
    return el("li", { class: "card" }, heading, paragraph(task.description), el("p", { class: "tags" }, ...facts), history(task, name, about));
  }

  /** @param {Item["list"]} list @param {CcaAbout} about */
  function boardTitle(list, about) {
    if (list === null) return "Tasks";
    const agent = list === about.summary.id ? undefined : about.agents?.find((row) => row.id === list);
    return agent ? `To-do list of ${line(agent.role, 40)}: ${line(agent.title, 60)}` : "To-do list";
  }

  /** @param {Item[]} own @param {CcaAbout} about */
  function board(own, about) {
    const { list } = own[0];
    const others = new Map(own.map((task) => [task.id, task]));
    const groups = Map.groupBy(own, (task) => line(task.status, 40));
    const columns = [...new Set(["pending", "in_progress", "completed", ...groups.keys()])].map((status) => {
      const tasks = groups.get(status) ?? [];
      const cards = el("ul");
      const more = CcaParts.paged(`${list} ${status}`, cards, tasks, (task) => card(task, others, about));
      return el("div", { "data-status": status }, el("h3", { class: "label" }, COLUMNS.get(status) ?? status, el("small", {}, number(tasks.length))), cards, more);
    });
    return panel(boardTitle(list, about), "As last recorded", "wide", el("div", { class: "board" }, ...columns));
  }

  /** @type {CcaView} */
  const tasks = {
    name: "tasks",
    has: ({ about }) => about.tasks?.length ?? 0,
    draw: ({ about }) => [...Map.groupBy(about.tasks ?? [], (task) => JSON.stringify(task.list)).values()].map((own) => board(own, about)),
  };

  /** @param {Item} job */
  function jobState(job) {
    if (job.deleted) return "Deleted";
    return job.stopped ? "Stopped" : "Scheduled";
  }

  /** @type {CcaView} */
  const cron = {
    name: "cron",
    has: ({ about }) => about.cron?.length ?? 0,
    draw({ about }) {
      /** @param {Item} job */
      const draw = (job) => {
        const tags = [jobState(job), REPEATS.get(job.recurring), `#${line(job.id, 40)}`];
        const heading = el("h3", {}, el("code", {}, line(job.schedule)), " ", job.description === job.schedule ? "" : line(job.description ?? ""));
        return el("li", { class: job.deleted || job.stopped ? "card ended" : "card" }, heading, paragraph(job.prompt), el("p", { class: "tags" }, ...tags.map((tag) => el("span", { class: "badge" }, tag ?? NA))), history(job, `cron ${job.id}`, about));
      };
      const cards = el("ul", { class: "cards" });
      return [panel("Scheduled jobs", "As last recorded, which does not mean that a job still runs", "wide", cards, CcaParts.paged("cron", cards, about.cron ?? [], draw))];
    },
  };

  /** @param {CcaThreadData} thread @returns {Item[]} */
  function asked({ events }) {
    return events.flatMap((event) => (event.kind === "result" && Array.isArray(event.fields?.questions) ? event.fields.questions.map((item) => ({ ...item, event })) : []));
  }

  /** @param {Item} item */
  function question({ event, question: text, options, answer }) {
    const choices = (Array.isArray(options) ? options : []).map((option) => {
      const chosen = Boolean(answer) && `, ${answer}, `.includes(`, ${option?.label}, `);
      return el("li", { class: chosen ? "chosen" : "" }, line(option?.label), " ", el("small", {}, line(option?.description ?? "", 400)));
    });
    const answered = el("p", { class: "text" }, "Answer: ", el("b", {}, CcaThread.show(answer || NA)));
    return el("li", { class: "card" }, el("h3", {}, CcaThread.show(text ?? NA)), el("ul", { class: "options" }, ...choices), answered, link(event.key, [moment(event.time, true)]));
  }

  /** @type {CcaView} */
  const questions = {
    name: "questions",
    has: (thread) => asked(thread).length,
    draw(thread) {
      const cards = el("ul", { class: "cards" });
      return [panel("Questions to the user", "", "wide", cards, CcaParts.paged("questions", cards, asked(thread), question))];
    },
  };

  return { agents, tasks, cron, questions };
})();
