/// <reference path="../core/thread.js" />

/** @typedef {SimCall & { thread: number, event: CcaEvent }} SimRow */

/** The calls of the simulation, and their rows in its table. */
var CcaSimRows = (() => {
  const { el } = Cca;
  const ICONS = new Map(Object.entries({ read: "file", spawn: "fork", question: "help", mcp: "plug", other: "tool" }));
  /** @type {Map<string | undefined, string>} The label of each state in which a call did not succeed. */
  const FAILURES = new Map([["error", "failed"], ["rejected", "rejected"]]);
  const DOLLAR = 1e6;

  /** With a third decimal where cents would hide the differences. @param {number} micros @param {number} dearest */
  function money(micros, dearest) {
    if (!micros) return "$0";
    if (dearest >= DOLLAR) return CcaFormat.dollars(micros / DOLLAR);
    return micros < 500 ? "<$0.001" : `$${(micros / DOLLAR).toFixed(3)}`;
  }

  /** The calls in the model's order, which is thread by thread. @param {SimPage} data @returns {Promise<SimRow[]>} */
  async function load(data) {
    const threads = data.threads.map(async ({ prefix, address }, thread) => {
      const events = address ? (await CcaThread.load(address)).events : [];
      return events.filter((event) => event.kind === "call").map((event) => ({ id: prefix + event.key, tool: event.tool ?? "", thread, event }));
    });
    return (await Promise.all(threads)).flat();
  }

  /** @param {SimPage} data @param {SimRow[]} calls @returns {(number: number, box: HTMLInputElement) => HTMLElement} Makes a call's row around its checkbox. */
  function maker({ model, savings, estimated, targets, threads }, calls) {
    const spawns = new Set(model.threads.map((thread) => thread.spawn));
    const estimates = new Set(estimated);
    const dearest = savings.reduce((most, saving) => Math.max(most, saving), 0);
    const worth = dearest ? savings : model.weight;
    const most = worth.reduce((top, amount) => Math.max(top, amount), 1);

    return (number, box) => {
      const { event, thread } = calls[number];
      const { name = "", kind = "other", subject = "", state } = event.row ?? {};
      const target = targets[number] ?? subject;
      const failure = FAILURES.get(state);
      const { href, role } = threads[thread];
      box.setAttribute("aria-label", `${name} ${target}`);
      const attributes = { href: `${href}#m-${encodeURIComponent(event.key)}`, title: target || name, class: `i-${ICONS.get(kind) ?? kind}` };
      const link = el("a", attributes, el("b", {}, name), el("code", {}, target));
      const notes = [role && `in ${role}`, spawns.has(number) && "with its subagent", event.abandoned && "rewound"];
      const badges = notes.flatMap((note) => (note ? [el("small", { class: "badge" }, note)] : []));
      const amount = model.priced ? money(savings[number], dearest) : CcaFormat.NA;
      const isSlight = !model.priced || !savings[number] || amount.startsWith("<");
      const meter = el("meter", { value: String(worth[number] / most), "aria-hidden": "true" });
      return el(
        "tr",
        {},
        el("td", {}, el("label", {}, box)),
        el("td", {}, el("div", {}, link, failure ? el("del", {}, failure) : "", ...badges)),
        el("td", {}, CcaFormat.compact(model.weight[number]), estimates.has(number) ? el("abbr", { title: "Estimated: it shared a turn" }, "*") : ""),
        el("td", {}, CcaFormat.number(model.end[number] - model.entry[number])),
        el("td", {}, el("div", {}, meter, el("b", isSlight ? { class: "slight" } : {}, amount))),
      );
    };
  }

  return { load, maker };
})();
