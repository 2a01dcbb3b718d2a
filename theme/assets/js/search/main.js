/** The search page. Its query and filters are kept in the URL's fragment, which no server sees. */
(async () => {
  const BATCH = 3; // threads that are read at once, and put in order by their text
  const WIDEST = 12; // and once several batches in a row have lacked a phrase
  const PATIENCE = 60; // threads that may turn out to lack a phrase before the reader is asked whether to go on
  const FEW = 3; // with fewer sessions than this, and the terms scattered in each, near misses follow
  const PAUSE = 120; // milliseconds after a keystroke
  const { el, all, plural } = Cca;
  const [page] = all(".search");
  const [tally, list, end, tips] = [".tally", ".results", ".end", ".tips"].map((selector) => all(selector, page)[0]);
  const fields = /** @type {HTMLInputElement[]} */ (all("[name]", page));
  const [box, ...filters] = fields;
  page.addEventListener("submit", (event) => event.preventDefault());

  /**
   * @typedef {object} Search
   * @property {SearchQuery} query
   * @property {SearchMatcher} matcher
   * @property {SearchCandidate[]} candidates
   * @property {SearchCandidate[]} waiting Those that are not yet read.
   * @property {boolean} near Whether it has gone on to threads that lack a term.
   * @property {boolean} sure Whether one message had every term.
   * @property {boolean} busy
   * @property {Set<SearchThread>} unread Threads whose files could not be loaded.
   * @property {Map<SearchSession, HTMLElement>} cards
   */
  /** @type {Search | null} */
  let current = null;
  let searches = 0;
  let timer = 0;

  /** @param {unknown} error */
  function fail(error) {
    list.replaceChildren();
    end.replaceChildren();
    tally.textContent = `Search is not available: ${Cca.reason(error)}. Try reloading the page.`;
    list.ariaBusy = "false";
  }

  /** @type {SearchIndex} */
  let index;
  try {
    index = CcaRanking.open(await CcaLoader.load(page.dataset.catalog ?? ""), CcaLoader.load);
  } catch (error) {
    return fail(error);
  }
  document.documentElement.dataset.updates = "";
  let latest = Promise.resolve(index);
  let catalog = page.dataset.catalog;
  document.addEventListener("cca:update", update);
  const projects = new Set(index.sessions.map((session) => session.project)).size > 1;

  /** @returns {Record<string, string>} */
  const state = () => Object.fromEntries(fields.map((field) => [field.name, field.value]));

  /** @param {string} label @param {string} action */
  const button = (label, action) => el("button", { type: "button", class: "button", "data-action": action }, label);

  /** @param {Search} search */
  function showTally({ matcher, waiting, near, cards, unread }) {
    const sessions = new Set([...cards.keys(), ...waiting.map(({ thread }) => thread.session)]).size;
    const unsure = sessions > cards.size && !matcher.certain(near);
    const count = unsure ? `${plural(cards.size, "session")} so far, ${CcaFormat.number(sessions - cards.size)} more to check` : plural(sessions, "session");
    const notes = [sessions && count, unread.size && `${plural(unread.size, "transcript")} could not be loaded`];
    tally.textContent = notes.filter(Boolean).join(". ") || "No results";
  }

  function showNothing() {
    const chosen = state();
    const searched = plural(index.sessions.filter((session) => CcaRanking.admits(session, chosen)).length, "session");
    const text = `Nothing matches “${box.value.trim()}” in the titles, prompts, replies, commands, paths, added lines, errors and output of ${searched}.`;
    end.append(el("p", { class: "empty" }, text, ...(filters.some((field) => field.value) ? [button("Clear the filters", "reset")] : [])));
  }

  /** Reads the next threads, and shows those that match. @param {Search} search @param {number} count */
  async function readBatch(search, count) {
    const { query, matcher, near, cards } = search;
    const how = { matcher, near, best: query.phrase ? 2 : 1, weights: index.weights };
    // The tally tells the reader how many transcripts could not be loaded.
    const reads = search.waiting.splice(0, count).map((candidate) => CcaReading.read(candidate, how).catch(() => void search.unread.add(candidate.thread)));
    const matches = (await Promise.all(reads)).flatMap((match) => (match ? [match] : []));
    if (search !== current) return;
    for (const match of matches.sort((a, b) => b.score - a.score)) {
      const card = cards.get(match.thread.session) ?? CcaCards.card(match, matcher, projects);
      if (near && ![...cards.values()].some((other) => other.matches(".near"))) {
        card.classList.add("near");
        card.prepend(el("p", { class: "label" }, "With most of the words, but not all"));
      }
      search.sure ||= match.passages.some(({ closeness }) => closeness >= 1);
      cards.set(match.thread.session, card);
      CcaCards.addHits(card, match, matcher);
    }
    if (list.ariaBusy === "true") list.replaceChildren();
    list.ariaBusy = "false";
    list.append(...[...cards.values()].slice(list.childElementCount));
  }

  /** Shows more sessions, up to `wanted` at least. @param {Search} search */
  async function extend(search, wanted = search.cards.size + 1) {
    search.busy = true;
    let missed = 0;
    do {
      const [before, count] = [search.cards.size, Math.min(Math.max(missed, BATCH), WIDEST)];
      await readBatch(search, count);
      if (search !== current) return;
      missed = search.cards.size > before ? 0 : missed + count;
      const { waiting, cards, near, sure, query, candidates } = search;
      if (!waiting.length && cards.size < FEW && !sure && !near && query.most < query.terms.length) {
        Object.assign(search, { near: true, waiting: candidates.filter(({ thread }) => !cards.has(thread.session)) });
        wanted = Math.max(wanted, cards.size + 1);
      }
      showTally(search);
    } while (search.waiting.length && search.cards.size < wanted && missed < PATIENCE);
    search.busy = false;
    if (search.waiting.length) end.replaceChildren(button(missed ? "Keep looking" : "Show more", "more"));
    else end.replaceChildren();
    if (!search.waiting.length && !search.cards.size && !search.unread.size) showNothing();
    page.dataset.ready = "";
    nearEnd.unobserve(end); // so that it reports again if the end is still near
    if (!missed) nearEnd.observe(end);
  }

  /** @param {number} [wanted] How many sessions to show. */
  async function run(wanted) {
    clearTimeout(timer);
    const [ticket, chosen, query] = [++searches, state(), CcaWords.parse(box.value)];
    current = null;
    CcaAddress.setParams({ q: "" }); // one that came after a `?`
    CcaAddress.setParams({}, String(new URLSearchParams(Object.entries(chosen).filter(([, value]) => value))));
    for (const field of filters) field.classList.toggle("set", Boolean(field.value));
    tips.hidden = query.terms.length > 0;
    end.replaceChildren();
    if (!query.terms.length) {
      list.replaceChildren();
      tally.textContent = box.value.trim() ? "Type a word or a number: punctuation is not searched." : "";
      page.dataset.ready = "";
      return;
    }
    delete page.dataset.ready;
    list.ariaBusy = "true";
    index = await latest;
    const ranking = index.rank(query).catch((error) => void (ticket === searches && fail(error)));
    Cca.time(0, "day"); // the first date takes the browser 20 ms, which it now has to spare
    const ranked = await ranking;
    if (!ranked || ticket !== searches) return;
    const candidates = ranked.filter(({ thread }) => CcaRanking.admits(thread.session, chosen));
    const waiting = candidates.filter(({ terms }) => terms === query.terms.length);
    current = { query, matcher: CcaMatching.matcher(query), candidates, waiting, near: false, sure: false, busy: false, unread: new Set(), cards: new Map() };
    await extend(current, wanted);
  }

  /** Where the reader is, in a form that outlasts the results' elements and the page. */
  function place() {
    const link = document.activeElement?.closest(".results a");
    return { cards: list.childElementCount, top: scrollY, link: link?.getAttribute("href") };
  }

  /** Searches, and returns to a place in the results. @param {ReturnType<typeof place> | null} left */
  async function runAndReturn(left) {
    await run(left?.cards);
    if (left?.top) scrollTo(0, left.top);
    all("a", list).find((link) => link.getAttribute("href") === left?.link)?.focus({ preventScroll: true });
  }

  /** Searches again in a new index, so that new text is found and removed text goes. */
  async function update() {
    if (catalog === page.dataset.catalog) return;
    catalog = page.dataset.catalog;
    latest = CcaLoader.load(catalog ?? "").then((found) => CcaRanking.open(found, CcaLoader.load), () => index);
    index = await latest;
    for (const field of filters) choose(field, field.value);
    await runAndReturn(place());
  }

  /** Sets a field. A list gets the index's names to choose from. @param {HTMLInputElement} field @param {string} value */
  function choose(field, value) {
    if (field.tagName === "SELECT") {
      const name = /** @type {"project" | "user" | "branch" | "agent"} */ (field.name);
      const names = [...new Set([...index.sessions.flatMap((session) => session[name]), value])].filter(Boolean).sort();
      field.replaceChildren(field.children[0], ...names.map((option) => el("option", { value: option }, option)));
      field.hidden = names.length < 2 && !value;
    }
    if (field.value !== value) field.value = value;
  }

  function recall() {
    const chosen = new URLSearchParams(location.hash.slice(1));
    for (const field of fields) choose(field, chosen.get(field.name) ?? (field === box ? CcaAddress.param("q") : ""));
  }

  /** Moves the focus to another link. @param {number} step */
  function move(step) {
    const links = all("a", list);
    (links[links.findIndex((link) => link === document.activeElement) + step] ?? (step < 0 ? box : null))?.focus();
  }

  const more = () => current && !current.busy && current.waiting.length && extend(current);
  const nearEnd = new IntersectionObserver((entries) => entries.at(-1)?.isIntersecting && more(), { rootMargin: "100px" });

  box.addEventListener("input", () => {
    clearTimeout(timer);
    delete page.dataset.ready;
    timer = setTimeout(run, PAUSE);
  });
  box.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && run());
  for (const field of filters) field.addEventListener("change", () => run());
  page.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || event.isComposing || !(event.target === box || list.contains(document.activeElement))) return;
    event.preventDefault();
    move(step);
  });
  Cca.on("click", "[data-action=more]", more);
  Cca.on("click", "[data-action=reset]", () => {
    for (const field of filters) field.value = "";
    run();
  });
  // So that Back finds its place.
  Cca.on("click", ".results a", () => history.replaceState(place(), ""));
  addEventListener("hashchange", () => {
    recall();
    run();
  });
  CcaShortcuts.add("/", "Search", () => box.select() ?? box.focus());
  CcaShortcuts.add("j", "Next result", () => move(1));
  CcaShortcuts.add("k", "Previous result", () => move(-1));

  const [typed, left] = [box.value, history.state]; // typed while the catalog was on its way
  recall();
  box.value = typed || box.value;
  await runAndReturn(left);
})();
