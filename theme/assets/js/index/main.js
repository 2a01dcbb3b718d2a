/// <reference path="../shared/period-picker.js" />

/** The index: filters, order, groups and the selection, all kept in the URL's fragment, which no server sees. */
(async () => {
  const PAGE = 50; // rows drawn at a time
  const GROUP_PAGE = 10; // rows under a branch until it is opened, so that a busy one buries no other
  const FILTERS = ["text", "project", "user", "branch", "agent", "model", "from", "to", "errors", "subagents"];
  const NEWEST_FIRST = "-started";
  const { el, all, plural } = Cca;
  document.documentElement.dataset.updates = "";
  const [page] = all(".index");
  /** @param {string} selector */
  const one = (selector) => all(selector, page)[0];
  const [body, end] = [one("tbody"), one(".end")];
  const fields = /** @type {HTMLInputElement[]} */ (all("[data-filter]", page));

  /** @type {HTMLElement[]} The controls that are clicked while the data is on its way. */
  const early = [];
  /** @param {Event} event */
  const note = ({ target }) => target instanceof HTMLElement && target.matches("[data-tick], [data-sort], [data-toggle], [data-action]") && early.push(target);
  page.addEventListener("click", note);

  /** @type {IndexRow[]} */
  let rows;
  let address = page.dataset.rows ?? "";
  /** @returns {IndexColumn[]} */
  const allColumns = () => JSON.parse(page.dataset.columns ?? "[]");
  try {
    rows = await CcaLoader.load(address);
  } catch (error) {
    one(".filters").replaceChildren(`Filters and totals are off. ${Cca.reason(error)}.`);
    return;
  } finally {
    page.removeEventListener("click", note);
  }

  /** @type {Record<string, string>} The filters, `sort` and `group`. */
  let state = {};
  /** @type {Set<string>} The groups that show all their rows. */
  const opened = new Set(history.state?.ccaOpened);
  /** The rows with the chosen shares, in order. Typing in the text filter does not make them again. */
  let sorted = { settings: "", order: NEWEST_FIRST, rows };
  /** @type {IndexRow[]} What passes the filters, in order. */
  let matching = [];
  /** @type {IndexRow[]} The same as they are listed: in groups, a session is there once for each branch. */
  let listed = [];
  /** @type {WeakMap<Element, IndexRow>} What each line of the table shows. */
  const shownIn = new WeakMap();
  /** @type {Map<string, IndexGroup>} */
  let groups = new Map();
  /** @type {(() => HTMLElement)[]} Each makes a line of the table. */
  let lines = [];
  /** @type {IndexRow | undefined} Where a range that is ticked with Shift starts. */
  let lastTicked;

  /** What the totals and the exports cover: the ticked rows that match, or with none ticked, all that match. */
  function covered() {
    return CcaIndexSelection.isEmpty() ? matching : CcaIndexSelection.within(matching);
  }

  /** @param {HTMLInputElement} box */
  function rowsOf(box) {
    if (box.dataset.tick === "all") return matching;
    if (box.dataset.tick === "group") return groups.get(box.value)?.rows ?? [];
    const row = shownIn.get(box.closest("tr") ?? box);
    return row ? [row] : [];
  }

  function showTicks() {
    for (const box of /** @type {HTMLInputElement[]} */ (all("[data-tick]", page))) {
      const extent = CcaIndexSelection.extent(rowsOf(box));
      box.checked = extent === "all";
      box.indeterminate = extent === "some";
      if (box.dataset.tick === "row") box.closest("tr")?.classList.toggle("ticked", extent !== "none");
    }
  }

  /** How a cost compares with that of the period before, under the same filters. @param {number | null} cost */
  function comparison(cost) {
    const period = CcaPeriod.read(state.from, state.to);
    const earlier = CcaPeriod.neighbour(period, -1);
    if (!earlier) return "";
    const before = CcaTotals.sum(CcaTotals.filter(CcaTotals.narrow(rows, { ...state, ...earlier }), state));
    return `Cost: ${CcaPeriod.compare(period, cost, before.cost, before.count ? CcaTabular.cost(before) : "nothing")}`;
  }

  function showTotals() {
    const selecting = !CcaIndexSelection.isEmpty();
    const sum = CcaTotals.sum(covered());
    const hidden = selecting ? CcaIndexSelection.within(rows).length - sum.count : 0;
    const outOf = matching.length < rows.length ? `${CcaFormat.number(sum.count)} of ` : "";
    const parts = {
      count: [selecting ? `${plural(sum.count, "session")} selected` : outOf + plural(rows.length, "session")],
      gaps: [[...sum.gaps, ...(hidden ? [`${CcaFormat.number(hidden)} more filtered out`] : [])].join(", ")],
      cost: [CcaTabular.cost(sum)],
      peak: [CcaFormat.compact(sum.peak)],
      active: [CcaFormat.duration(sum.active)],
      lines: CcaIndexRows.lines(sum),
    };
    for (const [name, content] of Object.entries(parts)) one(`[data-total=${name}]`).replaceChildren(...content);
    one(".comparison").textContent = selecting ? "" : comparison(sum.cost);
    page.classList.toggle("selecting", selecting);
    one("[data-action=clear]").hidden = !selecting;
  }

  /** Draws the lines that are missing up to `count`. @param {number} count */
  function extend(count) {
    body.append(...lines.slice(body.childElementCount, count).map((make) => make()));
    end.replaceChildren();
    if (lines.length > count) end.append(el("button", { type: "button", class: "button", "data-action": "more" }, "Show more"));
    if (!lines.length) {
      const scope = state.text ? ` “${state.text}” in its title, first prompt, branch, author, agent, model, PR or id` : " these filters";
      const reset = el("button", { type: "button", class: "button", "data-action": "reset" }, "Clear the filters");
      end.append(el("p", { class: "empty" }, `No session matches${scope}.`, reset));
    }
    showTicks();
  }

  /** @param {number} [count] How many lines to draw. */
  function draw(count = PAGE) {
    const order = state.sort || NEWEST_FIRST;
    const settings = JSON.stringify([order, ...CcaTotals.SHARED_OUT.map((name) => state[name])]);
    if (sorted.settings !== settings) sorted = { settings, order, rows: CcaTotals.sort(CcaTotals.narrow(rows, state), order) };
    matching = CcaTotals.filter(sorted.rows, state);
    const dearest = matching.reduce((most, row) => Math.max(most, row.cost ?? 0), 0);
    const columns = allColumns().filter((column) => !column.hidden);
    /** @param {IndexRow} row @param {IndexGroup} [group] */
    const line = (row, group) => () => {
      const made = CcaIndexRows.session(row, columns, dearest);
      shownIn.set(made, row);
      if (group) made.dataset.group = group.key;
      return made;
    };
    /** A group's heading, its rows, and a line that offers those left out. @param {IndexGroup} group */
    const groupLines = (group) => {
      const shown = opened.has(group.key) ? group.rows : group.rows.slice(0, GROUP_PAGE);
      const rest = group.rows.length - shown.length;
      const last = rest ? [() => CcaIndexRows.more(group, rest, columns)] : [];
      return [() => CcaIndexRows.heading(group, columns), ...shown.map((row) => line(row, group)), ...last];
    };
    const found = state.group ? CcaTotals.group(matching, order) : [];
    groups = new Map(found.map((group) => [group.key, group]));
    listed = state.group ? found.flatMap((group) => group.rows) : matching;
    lines = state.group ? found.flatMap(groupLines) : matching.map((row) => line(row));
    body.replaceChildren();
    extend(count);
    showControls(order);
    offerSearch();
    showTotals();
  }

  /** A column's `aria-sort`: null unless the table is sorted by it. @param {string} order @param {string | undefined} column */
  function sortDirection(order, column) {
    if (order === column) return "ascending";
    if (order === `-${column}`) return "descending";
    return null;
  }

  /** @param {string} order */
  function showControls(order) {
    showPeriod?.(CcaPeriod.read(state.from, state.to));
    for (const field of fields) {
      const value = state[field.dataset.filter ?? ""] ?? "";
      if (field.value !== value) field.value = value;
    }
    for (const button of all("[data-toggle]", page)) button.ariaPressed = String(Boolean(state[button.dataset.toggle ?? ""]));
    for (const button of all("[data-sort]", page)) {
      /** @type {HTMLElement} */ (button.parentElement).ariaSort = sortDirection(order, button.dataset.sort);
    }
  }

  /** The filter sees only titles and facts, so it offers its words to the search page. */
  function offerSearch() {
    if (!one(".deeper")) return;
    const { text = "", project, user, branch, agent } = state;
    const values = Object.entries({ q: text, project, user, branch, agent }).filter(([, value]) => value);
    one(".deeper").hidden = !text.trim();
    one(".deeper a").setAttribute("href", `search.html#${new URLSearchParams(values)}`);
    one(".deeper a").textContent = `Search the transcripts for “${text.trim()}”`;
  }

  function remember() {
    const values = Object.entries({ ...state, selected: CcaIndexSelection.encode(rows) }).filter(([, value]) => value);
    CcaAddress.setParams({}, String(new URLSearchParams(values)));
  }

  /** @param {number} [count] How many lines to draw at least. */
  function recall(count = 0) {
    const { selected = "", ...rest } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
    CcaIndexSelection.decode(rows, selected);
    state = Object.fromEntries([...FILTERS, "sort", "group"].map((name) => [name, rest[name] ?? ""]));
    Object.assign(state, CcaPeriod.read(state.from, state.to));
    for (const list of fields.filter((field) => field.tagName === "SELECT")) {
      const name = list.dataset.filter ?? "";
      const names = [...new Set([...CcaTotals.choices(rows, name), state[name]])].filter(Boolean);
      if ([...list.children].slice(1).map((option) => option.textContent).join("\n") === names.join("\n") && count) continue; // it may be open
      list.replaceChildren(list.children[0], ...names.map((value) => el("option", { value }, value)));
      list.hidden = names.length < 2 && !state[name];
    }
    draw(Math.max(PAGE, count, history.state?.ccaLines ?? 0));
  }

  /** @param {Record<string, string>} values */
  function change(values) {
    Object.assign(state, values);
    draw();
    remember();
  }

  /** @param {IndexRow[]} members @param {boolean} on */
  function select(members, on) {
    CcaIndexSelection.set(members, on);
    showTicks();
    showTotals();
    remember();
  }

  /** @param {HTMLInputElement} box @param {boolean} range */
  function onTick(box, range) {
    const own = box.dataset.tick === "row" ? rowsOf(box)[0] : undefined;
    const ends = range && own && lastTicked ? [lastTicked, own] : [];
    const place = (/** @type {IndexRow} */ end) => listed.findIndex((row) => row.shares.includes(end.shares[0]));
    const [from, to] = ends.map(place).sort((a, b) => a - b);
    lastTicked = own;
    select(from >= 0 ? listed.slice(from, to + 1) : rowsOf(box), box.checked);
  }

  /** @param {string} column */
  function onSort(column) {
    const largestFirst = allColumns().some((one) => one.name === column && (one.kind === "time" || CcaTotals.isFigure(one)));
    const [first, second] = largestFirst ? [`-${column}`, column] : [column, `-${column}`];
    const order = sorted.order === first ? second : first;
    change({ sort: order === NEWEST_FIRST ? "" : order });
  }

  /** @param {HTMLElement} button */
  function onOpen(button) {
    const place = [...body.children].findIndex((line) => line.contains(button));
    opened.add(button.dataset.open ?? "");
    draw(Math.max(body.childElementCount, place + PAGE));
    body.children[place].querySelector("a")?.focus();
    keepForBack();
  }

  /** Puts in the history's entry what the address does not hold, so that Back returns to it. @param {Element} [link] The one being followed. */
  function keepForBack(link) {
    const ccaPlace = link && CcaIndexPlace.note(body, link);
    history.replaceState({ ...history.state, ccaLines: body.childElementCount, ccaOpened: [...opened], ccaPlace }, "");
  }

  /** Moves the focus to another session's link. @param {number} step */
  function move(step) {
    const links = all("td.c-title a", body);
    const place = links.findIndex((link) => link.closest("tr")?.contains(document.activeElement));
    links[Math.max(place + step, 0)]?.focus();
  }

  /** @type {Record<string, () => void>} */
  const actions = {
    clear: () => select(rows, false),
    reset: () => change(Object.fromEntries(FILTERS.map((name) => [name, ""]))),
    more() {
      extend(body.childElementCount + PAGE);
      keepForBack();
    },
    markdown: () => Cca.copy(CcaTabular.markdown(covered(), allColumns(), CcaLoader.root), `Copied ${plural(covered().length, "session")}`),
    csv: () => Cca.save("sessions.csv", CcaTabular.csv(covered(), allColumns(), CcaLoader.root), "text/csv"),
  };

  page.addEventListener("click", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    const { tick, sort, toggle, action, open } = target.dataset;
    if (tick) onTick(/** @type {HTMLInputElement} */ (target), event.shiftKey);
    else if (sort) onSort(sort);
    else if (toggle) change({ [toggle]: state[toggle] ? "" : "1" });
    else if (action) actions[action]();
    else if (open) onOpen(target);
    else if (target.matches("tbody a")) keepForBack(target);
  });
  for (const field of fields) field.addEventListener("input", () => change({ [field.dataset.filter ?? ""]: field.value }));
  const showPeriod = one(".period") ? CcaPeriodPicker.attach(one(".period"), change) : undefined;
  addEventListener("beforeprint", () => extend(lines.length));
  addEventListener("hashchange", () => recall());
  CcaShortcuts.add("/", "Filter", () => fields[0].focus());
  CcaShortcuts.add("j", "Next session", () => move(1));
  CcaShortcuts.add("k", "Previous session", () => move(-1));
  CcaShortcuts.add("x", "Select this session", () => document.activeElement?.closest("tr")?.querySelector("input")?.click());
  CcaShortcuts.add("Escape", "Clear the filters, then the selection", () => {
    actions[FILTERS.some((name) => state[name]) ? "reset" : "clear"]();
    fields[0].blur();
  });

  const setBarHeight = () => page.style.setProperty("--under-bar", `${one(".bar").offsetHeight || one(".totals").offsetHeight}px`);
  new ResizeObserver(setBarHeight).observe(one(".totals"));

  const typed = fields[0].value; // while the data was on its way
  recall();
  if (typed && typed !== state.text) change({ text: typed });
  for (const control of early) control.click();
  if (history.state?.ccaPlace) {
    const { ccaPlace } = history.state;
    keepForBack(); // without the place: a later reload stays where the reader is then
    CcaIndexPlace.restore(body, ccaPlace);
  }
  const nearEnd = new IntersectionObserver(
    (entries) => {
      if (!entries.at(-1)?.isIntersecting || lines.length === body.childElementCount) return;
      actions.more();
      nearEnd.unobserve(end); // so that it reports again if the end is still near
      nearEnd.observe(end);
    },
    { rootMargin: "600px" },
  );
  nearEnd.observe(end);

  /** A served page names other data when the sessions change. */
  async function refresh() {
    if (address === page.dataset.rows) return;
    const wanted = (address = page.dataset.rows ?? "");
    const fresh = await CcaLoader.load(wanted).catch((error) => Cca.warn("The list could not be updated", error)); // the next update tries again
    if (!fresh || wanted !== address) return;
    const place = CcaIndexPlace.note(body, document.activeElement);
    const added = Math.max(fresh.length - rows.length, 0);
    rows = fresh;
    sorted.settings = "";
    recall(body.childElementCount + 2 * added); // each may bring a group's heading
    CcaIndexPlace.restore(body, place);
  }
  document.addEventListener("cca:update", refresh);
  page.dataset.ready = "";
  refresh();
})();
