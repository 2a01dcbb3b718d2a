/** The Inspector tab. All of its state is in the URL: the view, its filters, the position and the open event. */
var CcaInspector = (() => {
  const { el, all, on } = Cca;
  const { param, setParams } = CcaAddress;
  const { agents, tasks, cron, questions } = CcaBoards;
  const VIEWS = [CcaEventViews.events, CcaTimeline.view, CcaContext.view, agents, tasks, cron, questions, CcaEventViews.logs, CcaState.view];
  const PARAMETERS = ["find", "type", "issues", "severity", "scope", "turns", "event", "at", "y"];
  const { root } = CcaParts;
  const [menu, tools, report] = ["nav", ".tools", ".report"].map((selector) => all(selector, root)[0]);
  /** @type {Map<string, Record<string, string>>} The parameters with which each view was left. */
  const left = new Map();
  /** @type {CcaThreadData} */
  let thread;
  let view = VIEWS[0];
  let shows = 0;
  let scrollTimer = 0;

  /** Writes the position into the URL: a list's top row, or else the pixels scrolled. */
  function keepPosition() {
    clearTimeout(scrollTimer);
    if (!root.isConnected || param("inspect") !== view.name) return;
    const at = CcaList.position();
    setParams({ at, y: at || !scrollY ? "" : String(Math.round(scrollY)) });
    left.set(view.name, Object.fromEntries(PARAMETERS.map((name) => [name, param(name)])));
  }

  /** The address of a view as it was left: with "" of the Discussion, with null of the last view. @param {string | null} name */
  function address(name) {
    keepPosition();
    name ??= view.name;
    return CcaAddress.href({ inspect: name, ...Object.fromEntries(PARAMETERS.map((one) => [one, ""])), ...left.get(name) }, "");
  }

  function drawMenu() {
    const focused = menu.contains(document.activeElement) && document.activeElement?.getAttribute("data-view");
    const links = VIEWS.flatMap((one) => {
      const has = one.has(thread);
      const count = has === true ? "" : el("small", {}, CcaFormat.number(+has));
      const link = el("a", { href: `?inspect=${one.name}`, "data-view": one.name }, CcaParts.words(one.name), count);
      link.ariaCurrent = one === view ? "page" : null;
      return has ? [link] : [];
    });
    menu.replaceChildren(...links);
    links.find((link) => link.dataset.view === focused)?.focus({ preventScroll: true });
    const current = links.find((link) => link.ariaCurrent);
    if (current) menu.scrollLeft = current.offsetLeft - (menu.clientWidth - current.offsetWidth) / 2;
  }

  /** A search finds what is at hand at once, and is drawn again when the long results have come. */
  function drawView() {
    report.replaceChildren(...view.draw(thread).flatMap((part) => part || []));
    CcaList.paint();
    if (!param("find") || thread.events.every(CcaThread.isWhole)) return;
    CcaThread.complete(thread).then(
      () => root.isConnected && drawView(),
      () => Cca.say("Long results cannot be loaded: only their start was searched"),
    );
  }

  /** Reads the thread, in the version that the page names now. */
  async function load() {
    const asked = CcaItems.data();
    const found = await asked;
    if (asked !== CcaItems.data()) return load();
    if (found !== thread) setTimeout(() => CcaEventViews.warm(found.events), 100);
    thread = found;
  }

  /** Shows what the URL says. */
  async function show() {
    const ticket = ++shows;
    clearTimeout(scrollTimer);
    delete root.dataset.view;
    CcaShortcuts.use(KEYS);
    const failure = await load().catch((/** @type {Error} */ error) => error);
    if (ticket !== shows) return;
    if (!root.isConnected) CcaItems.root.before(root);
    if (failure) return report.replaceChildren(el("p", { class: "empty", role: "alert" }, `The session's data cannot be shown: ${failure.message}. Reload the page to try again.`));
    const present = VIEWS.filter((one) => one.has(thread));
    view = present.find((one) => one.name === param("inspect")) ?? present[0];
    const call = thread.byKey.get(param("event"))?.call ?? "";
    const inRow = view === VIEWS[0] && thread.results.get(call)?.key === param("event"); // a result is in its call's row
    setParams({ inspect: view.name, event: inRow ? call : param("event") });
    tools.replaceChildren(...(view.tools ?? []));
    for (const field of tools.querySelectorAll("input")) {
      if (field.type === "checkbox") field.checked = Boolean(param(field.name));
      else field.value = param(field.name);
    }
    drawMenu();
    drawView();
    CcaDrawer.show(thread, param("event"));
    if (!CcaList.reveal(param("at"), true)) scrollTo(0, +param("y") || 0);
    if (!param("at")) CcaList.reveal(param("event"), false);
    if (param("event") && CcaDrawer.element.hidden) Cca.say("That event is not in this session");
    CcaList.paint();
    root.dataset.view = view.name;
  }

  function leave() {
    shows++;
    root.remove();
    CcaShortcuts.use(null);
  }

  /** Takes in a session that has grown. A reader at the end of a list stays at its end; any other stays put. */
  async function update() {
    const before = thread;
    if (!root.dataset.view || !root.isConnected) return;
    await load().catch((error) => Cca.warn("The inspector could not be updated", error)); // the next update tries again
    if (thread === before || !root.isConnected) return;
    const following = CcaList.listed() && scrollY > 0 && scrollY + innerHeight >= document.documentElement.scrollHeight - 4;
    const [at, y] = [CcaList.position(), scrollY];
    const focused = report.contains(document.activeElement) && document.activeElement?.getAttribute("data-event");
    drawMenu();
    drawView();
    CcaDrawer.show(thread, param("event"));
    scrollTo(0, following ? document.documentElement.scrollHeight : y);
    if (!following && at !== CcaList.position()) CcaList.reveal(at, true);
    CcaList.paint();
    if (focused) focusOn(focused);
  }

  /** @param {string} key */
  function focusOn(key) {
    all("a[data-event]", report).find((link) => link.dataset.event === key)?.focus({ preventScroll: true });
  }

  /** Opens the drawer at an event, or with "" closes it. @param {string} key */
  function open(key) {
    const before = param("event");
    setParams({ event: key });
    CcaDrawer.show(thread, key);
    CcaList.paint();
    if (!key) focusOn(before);
    else if (!CcaDrawer.element.querySelector("header :focus")) CcaDrawer.element.focus({ preventScroll: true });
  }

  /**
   * The nearest wanted event after or before the open one. If none is open, the first from the top of the list as shown.
   * @param {number} direction @param {(event: CcaEvent) => boolean} wanted
   */
  function nextEvent(direction, wanted) {
    const events = CcaList.listed() ?? CcaLookup.paired(thread);
    const here = events.findIndex((event) => event.key === param("event"));
    if (here < 0) {
      const top = Math.max(events.findIndex((event) => event.key === param("at")), 0);
      return events.slice(top).find(wanted);
    }
    if (direction > 0) return events.slice(here + 1).find(wanted);
    return events.slice(0, here).findLast(wanted);
  }

  /** Opens the next or the previous event of the list. @param {number} direction @param {(event: CcaEvent) => boolean} [wanted] */
  function step(direction, wanted = () => true) {
    const next = nextEvent(direction, wanted);
    if (!next) return Cca.say("There are no more");
    CcaList.reveal(next.key, false);
    open(next.key);
  }

  /** A field's value as the address holds it. @param {HTMLInputElement} field */
  function fieldValue(field) {
    if (field.type !== "checkbox") return field.value;
    return field.checked ? "1" : "";
  }

  /** @param {HTMLElement} control */
  function filter(control) {
    const field = /** @type {HTMLInputElement} */ (control);
    setParams({ [field.name]: fieldValue(field), at: "", y: "" });
    scrollTo(0, Math.min(scrollY, root.offsetTop));
    drawView();
  }

  async function focusSearch() {
    if (!tools.querySelector("[name=find]")) await CcaRoute.go(address("events"));
    const field = tools.querySelector("input");
    field?.focus({ preventScroll: true });
    field?.select();
  }

  function escape() {
    const field = tools.querySelector("input");
    if (!CcaDrawer.element.hidden) open("");
    else if (field && (field.value || document.activeElement === field)) {
      field.value = "";
      field.blur();
      filter(field);
    } else for (const fold of all("details[open]", report)) fold.removeAttribute("open");
  }

  const KEYS = new Map(
    Object.entries({
      j: { label: "Open the next event", action: () => thread && step(1) },
      k: { label: "Open the previous one", action: () => thread && step(-1) },
      e: { label: "Open the next issue", action: () => thread && step(1, (event) => CcaLookup.isIssue(event, thread)) },
      "/": { label: "Search the events or the log", action: focusSearch },
      Escape: { label: "Close the drawer, clear the search, or fold what is open", action: escape },
    }),
  );

  /** Handles a plain click on a link in this page. @param {string} selector @param {(link: HTMLElement) => void} action */
  function follow(selector, action) {
    on("click", `#inspector ${selector}`, (link, event) => {
      if (!CcaRoute.plain(event)) return;
      event.preventDefault();
      action(link);
    });
  }

  /** @type {Record<string, () => void>} */
  const actions = { back: () => step(-1), on: () => step(1), close: () => open(""), link: () => Cca.copy(location.href, "Link copied") };
  follow("[data-drawer]", (button) => actions[button.dataset.drawer ?? ""]());
  follow("[data-event]", (link) => open(link.dataset.event ?? ""));
  follow("a[data-view]", (link) => CcaRoute.go(address(link.dataset.view ?? "")));
  follow("[data-route]", (link) => {
    keepPosition();
    CcaRoute.go(link.getAttribute("href") ?? "");
  });
  on("input", "#inspector .tools [name]", filter);
  document.addEventListener("cca:update", update);
  addEventListener("scroll", () => {
    clearTimeout(scrollTimer);
    scrollTimer = setTimeout(keepPosition, 300);
  });

  return { show, leave, address };
})();
