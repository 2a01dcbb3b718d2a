/// <reference path="../shared/detail.js" />
/** The messages and rows on the page: their kinds, their folds, and how one is brought into view. */
var CcaItems = (() => {
  const { el, all } = Cca;
  const root = /** @type {HTMLElement} */ (document.getElementById("thread"));
  const ITEM = '[id^="m-"]:not(.outcome)';

  /** What is counted, jumped between and filtered. */
  const KINDS = [
    { name: "prompts", one: "prompt", column: 0, icon: "user", selector: ".prompt" },
    { name: "commands", one: "command", column: 0, icon: "shell", selector: ".command", counted: ":not(.output)" },
    { name: "teammates", one: "teammate", column: 0, icon: "message", selector: ".teammate" },
    { name: "notices", one: "notice", column: 0, icon: "bell", selector: ".notice" },
    { name: "compactions", one: "compaction", column: 0, icon: "compact", selector: ".compaction" },
    { name: "replies", one: "reply", column: 1, icon: "agent", selector: ".reply" },
    { name: "thinking", one: "thinking", column: 1, icon: "thinking", selector: ".thinking" },
    { name: "system", one: "system", column: 1, icon: "info", selector: ".system" },
    { name: "calls", one: "call", column: 2, icon: "tool", selector: ".call" },
    { name: "results", one: "result", column: 2, icon: "file", selector: ".call:not(.pending), .result" },
    { name: "errors", one: "error", column: 2, icon: "error", selector: ".error, .rejected, .call:has(+ .sub[data-errors])" },
    { name: "edits", one: "edit", column: 2, icon: "edit", selector: ".call.edit" },
    { name: "subagents", one: "subagent", column: 2, icon: "fork", selector: ".call:has(+ .sub)" },
    { name: "skills", one: "skill", column: 2, icon: "skill", selector: ".skill-prompt" },
  ];

  /** The items of a kind. Rewound ones do not count, here as in the session's figures. @param {string} name */
  function ofKind(name) {
    const kind = KINDS.find((candidate) => candidate.name === name);
    // A browser finds a plain class several times as fast as the whole selector.
    return kind ? all(kind.selector, root).filter((item) => item.matches(`${ITEM}${kind.counted ?? ""}:not(.gone)`)) : [];
  }

  /** @type {{ address: string, value: Promise<CcaThreadData> } | undefined} */
  let latest;
  let shownAddress = root.dataset.thread;
  /** @type {WeakMap<Element, string>} The version of the event that each fold was filled from. */
  const filledFrom = new WeakMap();

  /** The thread's data. It is loaded when first needed, and again when the page names another version. */
  function data() {
    const address = root.dataset.thread ?? "";
    if (latest?.address !== address) {
      latest = { address, value: CcaThread.load(address) };
      latest.value.catch(() => (latest = undefined)); // the caller gets the error; the next call tries again
    }
    return latest.value;
  }

  /** @param {Element} item */
  const keyOf = (item) => item.id.slice(2);

  /** The row that shows an event: for a result, its call's. @param {CcaEvent} event */
  function rowOf(event) {
    const own = document.getElementById(`m-${event.key}`);
    return /** @type {HTMLElement | null} */ (own ? own.closest(ITEM) : document.getElementById(`m-${event.call}`));
  }

  /** @param {string} [label] */
  function linkButton(label = "") {
    return el("button", { type: "button", class: "plain i-link", "data-link": "", "aria-label": "Copy link", title: "Copy link" }, label);
  }

  /** Builds what a fold opens to, once. @param {HTMLElement} fold */
  async function fill(fold) {
    const item = fold.matches(".images") ? fold.closest(ITEM) : fold;
    if (!item?.matches(ITEM) || !fold.matches("details")) return;
    const filled = () => fold.querySelector(":scope > .detail:not(.failure)");
    if (filled()) return;
    let box;
    try {
      const thread = await data();
      const event = thread.byKey.get(keyOf(item));
      if (!event) throw new Error("it is newer than this page");
      await CcaThread.complete(thread, [event, thread.results.get(event.key)]);
      if (filled()) return;
      filledFrom.set(fold, CcaThread.version(thread, event.key));
      box = fold === item ? detail(event, thread) : el("div", { class: "detail" }, ...CcaDetail.images(event));
    } catch (error) {
      box = el("p", { class: "detail failure", role: "alert" }, `The session's data cannot be shown: ${Cca.reason(error)}. Reload the page to try again.`);
    }
    fold.querySelector(":scope > .failure")?.remove();
    fold.append(box);
    fold.dispatchEvent(new Event("cca:filled", { bubbles: true }));
  }

  /** Fills again the folds whose event has changed in the data, as a result does when it is edited or redacted. */
  async function refill() {
    const folds = all("details:has(> .detail)", root);
    const thread = folds.length ? await data().catch((error) => Cca.warn("The session's data could not be reloaded", error)) : undefined;
    for (const fold of folds) {
      const item = fold.closest(ITEM);
      if (thread && item && filledFrom.get(fold) === CcaThread.version(thread, keyOf(item))) continue;
      fold.querySelector(":scope > .detail")?.remove();
      if (fold.hasAttribute("open")) fill(fold);
    }
  }

  /** @param {CcaEvent} event @param {CcaThreadData} thread */
  function detail(event, thread) {
    const box = CcaDetail.render(event, thread);
    for (const result of all(".outcome", box)) if (result.dataset.key !== event.key) result.id = `m-${result.dataset.key}`;
    box.lastElementChild?.append(linkButton("Copy link"));
    return box;
  }

  /** Work that waits until its element is near the screen. */
  const nearby = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) {
        if (!isIntersecting) continue;
        nearby.unobserve(target);
        if (target instanceof HTMLDetailsElement) {
          if (target.open) fill(target);
        } else finish(/** @type {HTMLElement} */ (target));
      }
    },
    { rootMargin: "800px" },
  );

  /** Gives a message its colours, its link, and a way to unclamp it. @param {HTMLElement} message */
  function finish(message) {
    if (message.querySelector(":scope > [data-link]")) return;
    for (const pre of all("pre[data-lang]", message)) CcaCode.colour(pre);
    for (const box of all("pre, table", message)) box.tabIndex = 0; // it may scroll
    message.append(linkButton());
    if (message.matches(".in > *") && message.scrollHeight > 300) {
      message.classList.add("clamped");
      message.append(el("button", { type: "button", class: "unclamp", "aria-label": "Show all of this message", "aria-expanded": "false" }));
    }
    message.dispatchEvent(new Event("cca:filled", { bubbles: true }));
  }

  /** @param {Element} message @param {boolean} whole */
  function unclamp(message, whole) {
    message.classList.toggle("whole", whole);
    message.querySelector(":scope > .unclamp")?.setAttribute("aria-expanded", String(whole));
  }

  /** Prepares content that came with the page, or was swapped in. @param {HTMLElement} within */
  function enhance(within) {
    for (const element of all(`div${ITEM}, details[open]`, within)) nearby.observe(element);
    previewThoughts(within);
  }

  /** Puts the first words of each thought in its row. Without the data the rows do as they are. @param {HTMLElement} within */
  async function previewThoughts(within) {
    const rows = all(".thinking", within);
    if (!rows.length) return;
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))); // after the page is drawn
    const thread = await data().catch((error) => Cca.warn("The thinking previews could not be loaded", error));
    for (const row of rows) {
      const text = CcaThread.line(thread?.byKey.get(keyOf(row))?.text ?? "", 160);
      row.querySelector("summary > span")?.remove();
      row.querySelector("summary")?.append(el("span", {}, " ", text.replaceAll("**", "")));
    }
  }

  /** Opens the folds around an item, and shows it whatever the level and the filter. @param {HTMLElement} item */
  function expose(item) {
    for (let node = item.parentElement; node && node !== root; node = node.parentElement) {
      if (node instanceof HTMLDetailsElement) node.open = true;
      node.hidden = false;
    }
    item.hidden = false;
  }

  /** Opens an item itself. @param {HTMLElement} item */
  async function open(item) {
    if (item instanceof HTMLDetailsElement) {
      item.open = true;
      await fill(item);
    } else {
      finish(item);
      unclamp(item, true);
    }
  }

  /** Gives an item the keyboard. @param {HTMLElement} item */
  function focus(item) {
    const handle = item.matches("details") ? /** @type {HTMLElement} */ (item.firstElementChild) : item;
    if (handle === item) item.tabIndex = -1;
    handle.focus({ preventScroll: true });
  }

  document.addEventListener("cca:update", () => {
    if (root.dataset.thread === shownAddress) return; // only other sessions have changed
    shownAddress = root.dataset.thread;
    refill();
    previewThoughts(root);
  });
  Cca.on("toggle", "#thread details[open]", (fold) => nearby.observe(fold));
  addEventListener("beforeprint", () => all("details[open]", root).forEach(fill));
  Cca.on("click", ".unclamp", (button) => {
    const message = /** @type {HTMLElement} */ (button.parentElement);
    unclamp(message, button.ariaExpanded !== "true");
    if (message.getBoundingClientRect().top < CcaToolbar.edge()) CcaHold.to(message); // it has stopped sticking
  });
  for (const type of ["click", "keyup"]) Cca.on(type, "[data-level=outline] .reply", (reply) => unclamp(reply, true));
  Cca.on("click", "[data-link]", (button) => {
    const page = CcaAddress.param("page"); // in a shared file, which holds several
    const address = `${location.href.split(/[?#]/)[0]}${page && `?page=${page}`}#${button.closest(ITEM)?.id}`;
    Cca.copy(address, "Link copied");
  });

  return { root, ITEM, KINDS, ofKind, data, keyOf, rowOf, enhance, expose, open, focus };
})();
