/** The viewer's state (level, filter, search and position), which lives in the URL, and what changes it. */
var CcaViewer = (() => {
  const { all, on } = Cca;
  const { root, ITEM, KINDS } = CcaItems;
  const { search, target, position, edge } = CcaToolbar;
  const [nothing] = all("#nothing-shown");
  const NOTHING = ":not(*)";
  /** @type {Record<string, { items: string, notes: string, open: string }>} What each level of detail shows and unfolds. */
  const LEVELS = {
    outline: { items: ".prompt, .command:not(.output), .compaction, .interrupt", notes: ".i-commit, .i-pr, .i-branch", open: NOTHING },
    conversation: { items: ":not(.quiet)", notes: "*", open: NOTHING },
    everything: { items: "*", notes: "*", open: ".run, .rewound, .thinking" },
  };

  let level = Object.hasOwn(LEVELS, CcaAddress.param("level")) ? CcaAddress.param("level") : "conversation";
  let shown = CcaAddress.param("show").split(",").filter((name) => KINDS.some((kind) => kind.name === name));
  let expanded = false;
  /** @type {RegExp[]} */
  let terms = [];
  /** @type {HTMLElement[]} */
  let hits = [];
  /** The id of the item that was last jumped to. */
  let current = "";
  /** @type {Map<string, boolean>} The folds that were opened or closed one by one. */
  const folds = new Map();

  /** A name for a fold that outlasts its element. @param {Element} fold */
  function foldName(fold) {
    return fold.id || `${fold.className} ${(fold.querySelector(ITEM) ?? fold.closest(ITEM))?.id}`;
  }

  /** Opens and closes folds as the level and the reader's own choices say. @param {HTMLElement} within */
  function applyFolds(within) {
    const runs = shown.length ? ".run" : NOTHING;
    const usual = expanded ? "details" : `${LEVELS[level].open}, ${runs}`;
    for (const fold of all("details:not(.detail *)", within)) {
      fold.toggleAttribute("open", (folds.size ? folds.get(foldName(fold)) : undefined) ?? fold.matches(usual));
    }
  }

  /** Hides what the level or the filter leaves out, and whatever that leaves empty. @param {HTMLElement} within */
  function applyVisibility(within) {
    const outline = level === "outline" && !shown.length;
    const filter = KINDS.filter((kind) => shown.includes(kind.name)).map((kind) => kind.selector);
    const kept = filter.join(", ") || LEVELS[level].items;
    const notes = shown.length ? NOTHING : LEVELS[level].notes;
    for (const turn of within.matches("section.turn") ? [within] : all("section.turn", within)) {
      const items = all(ITEM, turn);
      const answer = outline && items.findLast((item) => item.matches(".reply"));
      for (const item of items) item.toggleAttribute("hidden", item !== answer && !item.matches(kept));
      for (const box of all(".run, .in, .say, .act, .rewound", turn)) box.toggleAttribute("hidden", !box.querySelector(`${ITEM}:not([hidden])`));
      for (const note of all(".note", turn)) note.toggleAttribute("hidden", !note.matches(notes));
      for (const box of all(".between, .out, .band", turn).reverse()) box.toggleAttribute("hidden", !box.querySelector(":scope > :not([hidden])"));
      turn.hidden = items.every((item) => item.hidden);
    }
    root.dataset.level = shown.length ? "filtered" : level;
    nothing.hidden = !root.querySelector("section.turn") || Boolean(root.querySelector("section.turn:not([hidden])"));
  }

  /** @param {HTMLElement} element */
  function onScreen(element) {
    const box = element.getBoundingClientRect();
    return box.height > 0 && box.bottom > edge() && box.top < innerHeight;
  }

  /** Shows a new level or filter, and stays at the same turn. */
  function refresh() {
    const turn = root.getBoundingClientRect().top < edge() - 1 && all("section.turn", root).find(onScreen);
    applyVisibility(root);
    applyFolds(root);
    CcaToolbar.showLevel(level);
    CcaToolbar.showFilter(shown);
    CcaAddress.setParams({ level: level === "conversation" ? "" : level, show: shown.join(",") });
    if (turn) CcaHold.to(turn.hidden ? root : turn);
  }

  /** What the stepper moves between. */
  function stops() {
    return target.value === "matches" ? hits : CcaItems.ofKind(target.value);
  }

  function showPosition() {
    const list = stops();
    const index = list.findIndex((item) => item.id === current);
    if (index >= 0) position.value = `${index + 1} of ${list.length}`;
    else position.value = list.length ? "" : "none";
  }

  /**
   * Makes an item the current one, and brings it into view.
   * @param {HTMLElement} item
   * @param {{ open?: boolean, focus?: boolean, id?: string }} how `id` names a part of it: its result.
   */
  async function go(item, { open = true, focus = true, id = item.id }) {
    document.getElementById(current)?.classList.remove("current");
    current = item.id;
    item.classList.add("current");
    CcaItems.expose(item);
    CcaAddress.setParams({ q: search.value.trim() }, id);
    showPosition();
    if (open) await CcaItems.open(item);
    if (current !== item.id) return;
    const part = document.getElementById(id) ?? item;
    const found = open && terms.length ? (CcaFind.uncover(part, terms) ?? CcaFind.uncover(item, terms)) : undefined;
    const below = (/** @type {HTMLElement} */ inner) => inner.getBoundingClientRect().top - item.getBoundingClientRect().top;
    found?.scrollIntoView({ block: "nearest", inline: "center" }); // a long line of code scrolls sideways
    const inner = found ?? part;
    CcaHold.to(below(inner) > innerHeight / 2 ? inner : item);
    if (focus) CcaItems.focus(item);
  }

  /** The next stop after the current item or, once that has been scrolled away, after the screen's top. @param {number} direction */
  function nextStop(direction) {
    const list = stops();
    const here = document.getElementById(current);
    const from = here && onScreen(here) ? here : null;
    const top = edge();
    /** @param {HTMLElement} item */
    const ahead = (item) => {
      if (from) return item !== from && Boolean(from.compareDocumentPosition(item) & Node.DOCUMENT_POSITION_FOLLOWING) === direction > 0;
      const turn = item.closest("section.turn");
      const box = turn?.getBoundingClientRect();
      const within = box && box.top < top && box.bottom > top && !item.matches(".in *") && item.checkVisibility();
      return ((within ? item : turn)?.getBoundingClientRect().top ?? 0) >= top - 1 === direction > 0;
    };
    return direction > 0 ? (list.find(ahead) ?? list[0]) : (list.findLast(ahead) ?? list.at(-1));
  }

  /** @param {number} direction @param {boolean} [focus] */
  function step(direction, focus = true) {
    const item = nextStop(direction);
    if (item) go(item, { open: !["prompts", "calls"].includes(target.value), focus });
  }

  /** Goes to the event that the URL names, or else to the first match of its search. */
  async function follow() {
    const [named] = location.hash.slice(1).split("&");
    // A turn is named after its first event, which a later export may make part of the turn before.
    const id = document.getElementById(named) ? named : named.replace(/^t-/, "m-");
    const words = CcaAddress.param("q");
    if (words && words !== search.value.trim()) {
      search.value = words;
      await find();
    }
    if (!id.startsWith("m-")) return words && hits.length ? go(hits[0], {}) : undefined;
    let item = /** @type {HTMLElement | null | undefined} */ (document.getElementById(id)?.closest(ITEM));
    if (!item) {
      const thread = await CcaItems.data().catch((error) => Cca.warn("The linked message could not be looked up", error));
      if (!thread) return Cca.say("The session's data could not be loaded. Reload the page to try again");
      const event = thread.byKey.get(id.slice(2));
      item = event && CcaItems.rowOf(event);
    }
    if (item) await go(item, { id });
    else Cca.say("That message is not in this session");
  }

  let searches = 0;

  /** Searches for what is in the field. False if a later search has taken its place. */
  async function find() {
    const ticket = ++searches;
    const wanted = CcaQuery.parse(search.value);
    const found = await CcaFind.find(wanted);
    if (ticket !== searches) return false;
    [terms, hits] = [wanted, found];
    CcaFind.show(hits, terms);
    CcaToolbar.showMatches(terms.length ? hits.length : null);
    CcaAddress.setParams({ q: search.value.trim() });
    showPosition();
    return true;
  }

  /**
   * Gives the page's state to content that was swapped in: level, filter, folds, marks and counters.
   * Set `data-thread` on `#thread` first if the data has changed.
   * @param {HTMLElement} [within] A turn, or the whole thread.
   */
  async function apply(within = root) {
    if (within !== root || root.dataset.level) Cca.localize(within);
    applyVisibility(within);
    applyFolds(within);
    CcaItems.enhance(within);
    CcaToolbar.count(shown);
    CcaToolbar.showFilter(shown);
    document.getElementById(current)?.classList.add("current");
    if (search.value) await find();
  }

  function showExpanded() {
    CcaToolbar.expand.textContent = expanded ? "Collapse all" : "Expand all";
    if (!expanded) return;
    // Printing cannot wait for the data, so it is loaded now.
    CcaItems.data()
      .then((thread) => CcaThread.complete(thread))
      .catch((error) => Cca.warn("The session's data could not be loaded for printing", error));
  }

  /** @param {string} name */
  function setLevel(name) {
    level = name;
    folds.clear();
    refresh();
  }

  function toggleAll() {
    expanded = !expanded;
    showExpanded();
    folds.clear();
    refresh();
  }

  /** @param {string[]} names */
  function filter(names) {
    shown = names;
    refresh();
  }

  /** @param {string} kind @param {number} direction @param {boolean} [focus] */
  function jump(kind, direction, focus) {
    if (![...target.options].some((option) => option.value === kind)) return Cca.say(`No ${kind} in this session`);
    target.value = kind;
    step(direction, focus);
  }

  function bindControls() {
    /** @type {Record<string, (button: HTMLElement) => void>} */
    const actions = { back: () => step(-1, false), on: () => step(1, false), expand: toggleAll, unfilter: () => filter([]), files: CcaToolbar.showAllFiles };
    on("click", "[data-do]", (button) => actions[button.dataset.do ?? ""](button));
    on("click", ".toolbar .segmented button", (button) => setLevel(button.getAttribute("value") ?? ""));
    on("click", "[data-jump]", (chip, event) => jump(chip.dataset.jump ?? "", /** @type {MouseEvent} */ (event).shiftKey ? -1 : 1, false));
    on("change", ".filters", () => filter(all(":checked", CcaToolbar.filters).map((box) => box.getAttribute("value") ?? "")));
    on("click", 'a[href^="#m-"]', (link) => link.getAttribute("href") === location.hash && follow());
    on("toggle", "#thread details:not(.detail *)", (fold, event) => {
      if (event.target === fold && (fold.contains(document.activeElement) || fold.matches(".current, :has(.current)"))) {
        folds.set(foldName(fold), fold.hasAttribute("open"));
      }
    });
    on("cca:filled", ".hit", (item) => CcaFind.mark(item, terms));
    target.addEventListener("change", showPosition);
    addEventListener("hashchange", follow);
    document.addEventListener("cca:update", () => {
      CcaToolbar.count(shown);
      if (search.value) find(); // a result may have changed in the data alone
    });
  }

  function bindSearch() {
    let timer = 0;
    const run = async () => {
      timer = 0;
      if (!(await find()) || !hits.length) return;
      target.value = "matches";
      go(hits.find((hit) => hit.id === current) ?? nextStop(1) ?? hits[0], { focus: false });
    };
    search.addEventListener("input", () => {
      clearTimeout(timer);
      timer = setTimeout(run, 150);
    });
    search.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      clearTimeout(timer);
      if (timer) run();
      else if (terms.length) jump("matches", event.shiftKey ? -1 : 1, false);
    });
  }

  function bindKeys() {
    CcaShortcuts.add("j", "Next prompt, or whatever the toolbar is set to", () => step(1));
    CcaShortcuts.add("k", "Previous one", () => step(-1));
    CcaShortcuts.add("p", "Next prompt", () => jump("prompts", 1));
    CcaShortcuts.add("e", "Next error", () => jump("errors", 1));
    CcaShortcuts.add("d", "Next edit", () => jump("edits", 1));
    CcaShortcuts.add("x", "Expand or collapse everything", toggleAll);
    CcaShortcuts.add("/", "Search; Enter goes to the next match", () => search.select() ?? search.focus({ preventScroll: true }));
    CcaShortcuts.add("Escape", "Clear the search, or close the open row", () => {
      const row = document.activeElement?.closest("#thread details[open]");
      if (search.value || document.activeElement === search) {
        search.value = "";
        search.blur();
        find();
      } else if (row) {
        row.removeAttribute("open");
        row.querySelector("summary")?.focus();
      }
    });
  }

  async function start() {
    search.value = CcaAddress.param("q");
    const left = CcaBack.leftAt();
    if (left) {
      ({ expanded, current } = left);
      for (const [name, open] of left.folds) folds.set(name, open);
      showExpanded();
    }
    CcaToolbar.showLevel(level);
    bindControls();
    bindSearch();
    bindKeys();
    await apply();
    await (left ? CcaBack.restore(left) : follow());
    showPosition();
    CcaBack.keep(() => ({ folds: [...folds], expanded, current }));
    root.dataset.ready = "";
  }

  return { apply, ready: start() };
})();
