/** Draws a review's diff, or a file's blame, into the page's `[data-code]`. */
(() => {
  const { el, all, on } = Cca;
  const OPEN_LINES = 6000; // files beyond these stay closed until they are asked for
  const SLICE = 500; // lines that are drawn before the browser has its turn
  const [FEW, MANY] = [3, 12]; // files: a table of contents is left out for few, and folded for many
  /** @type {ReturnType<typeof CcaFiles.make>[]} */
  let files = [];
  let shown = ""; // the address of the data

  /** @param {HTMLElement} holder */
  async function draw(holder) {
    const address = (shown = holder.dataset.code ?? "");
    /** @type {CcaCodeView} */
    const view = { ...(await CcaLoader.load(address)), root: holder.dataset.root, isDiff: holder.dataset.kind === "diff" };
    if (address !== shown) return;
    files = view.files.map((file) => CcaFiles.make(view, file));
    holder.replaceChildren(...contents(view.files), ...files.map(({ element }) => element));
    let [room, drawn] = [OPEN_LINES, 0];
    for (const { file, lines, open } of files) {
      if (lines >= room || (file.status === "deleted" && files.length > 1)) continue;
      open();
      room -= lines + 1;
      drawn += lines + 1;
      if (drawn < SLICE) continue;
      holder.dataset.ready = "";
      drawn = 0;
      await new Promise((resolve) => setTimeout(resolve));
    }
    holder.dataset.ready = "";
  }

  /** @param {CcaFile[]} listed */
  function contents(listed) {
    if (listed.length <= FEW) return [];
    const list = el("ul", { class: "contents" });
    for (const file of listed) list.append(el("li", {}, el("a", { href: `#${file.anchor}` }, file.path), ...CcaFiles.size(file)));
    return [listed.length > MANY ? el("details", {}, el("summary", {}, Cca.plural(listed.length, "file")), list) : list];
  }

  /** @param {HTMLElement} element @param {ScrollLogicalPosition} block */
  function goTo(element, block = "start") {
    if (element.tabIndex < 0) element.tabIndex = -1; // which lets it take the focus
    element.focus({ preventScroll: true });
    element.scrollIntoView({ block });
  }

  /** Shows the file or line that an address names: see `line_anchor` in model/urls.py. @param {string} hash */
  function reveal(hash) {
    const [, anchor, line] = /^#(L-\w+)(?:-(\d+))?$/.exec(hash) ?? [];
    const target = files.find(({ file }) => file.anchor === anchor);
    if (!target) return document.getElementById(hash.slice(1))?.scrollIntoView();
    target.open();
    const row = line ? target.find(Number(line)) : undefined;
    for (const old of all(".found")) old.classList.remove("found");
    row?.classList.add("found");
    goTo(row ?? /** @type {HTMLElement} */ (target.element.firstElementChild));
  }

  /** Goes to the next element below the top of the window, or the last above it. @param {string} selector @param {1 | -1} direction */
  function step(selector, direction) {
    const NEAR = 2; // pixels
    const offset = (/** @type {HTMLElement} */ element) => element.getBoundingClientRect().top - parseFloat(getComputedStyle(element).scrollMarginTop);
    const found = all(selector).filter((element) => element.checkVisibility() && direction * offset(element) > NEAR);
    const next = found.at(direction > 0 ? 0 : -1);
    if (next) goTo(next);
  }

  /** @param {HTMLElement} quote */
  function toggle(quote) {
    quote.ariaExpanded = String(quote.ariaExpanded !== "true");
  }

  /** Marks the lines that a reason wrote. @param {HTMLElement} reason @param {boolean} isLit */
  function light(reason, isLit) {
    const rows = reason.closest(".block")?.querySelectorAll(`.lines > [data-reason="${reason.dataset.reason}"]`);
    for (const row of rows ?? []) row.classList.toggle("lit", isLit);
  }

  async function update() {
    const [holder] = all("[data-code]");
    if (!holder || (holder.dataset.code === shown && holder.firstChild)) return;
    const isFirst = !shown;
    try {
      await draw(holder);
    } catch (error) {
      holder.replaceChildren(el("p", { class: "note" }, `The lines could not be shown: ${Cca.reason(error)}`));
    }
    if (isFirst && location.hash) reveal(location.hash);
  }

  on("click", ".quote[aria-expanded]", (quote, event) => {
    const isLink = event.target instanceof Element && event.target.closest("a[href]");
    if (!isLink && getSelection()?.isCollapsed) toggle(quote);
  });
  on("keydown", ".quote[aria-expanded]", (quote, event) => {
    if (event.target === quote && /** @type {KeyboardEvent} */ (event).key === "Enter") toggle(quote);
  });
  on("click", 'a[href^="#L-"]', (link) => link.getAttribute("href") === location.hash && reveal(location.hash));
  for (const type of ["mouseover", "focusin"]) on(type, ".reason", (reason) => light(reason, true));
  for (const type of ["mouseout", "focusout"]) on(type, ".reason", (reason) => light(reason, false));
  addEventListener("hashchange", () => reveal(location.hash));
  CcaShortcuts.add("j", "Next hunk", () => step(".code .block", 1));
  CcaShortcuts.add("k", "Previous hunk", () => step(".code .block", -1));
  CcaShortcuts.add("n", "Next file", () => step(".code .file", 1));
  CcaShortcuts.add("p", "Previous file", () => step(".code .file", -1));
  document.documentElement.dataset.updates = "";
  document.addEventListener("cca:update", update);
  Cca.whenParsed(update);
})();
