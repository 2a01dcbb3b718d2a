/// <reference path="../core/loader.js" />
/// <reference path="../core/format.js" />
/** What every page is made of: elements, local times, passing messages and menus. */
var Cca = (() => {
  /**
   * A new element. Strings among its children are text, never HTML.
   * @template {keyof HTMLElementTagNameMap} Tag
   * @param {Tag} tag
   * @param {Record<string, string>} [attributes]
   * @param {...(Node | string)} children
   */
  function el(tag, attributes = {}, ...children) {
    return filled(document.createElement(tag), attributes, children);
  }

  /** @param {string} tag @param {Record<string, string>} attributes @param {...Node} children */
  function svg(tag, attributes, ...children) {
    return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
  }

  /** @template {Element} Made @param {Made} element @param {Record<string, string>} attributes @param {(Node | string)[]} children */
  function filled(element, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children);
    return element;
  }

  /** @param {string} selector @param {ParentNode} [within] */
  function all(selector, within = document) {
    return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
  }

  /**
   * Listens on the document, so that elements which come later are covered too.
   * @param {string} type @param {string} selector @param {(element: HTMLElement, event: Event) => void} action
   */
  function on(type, selector, action) {
    /** @param {Event} event */
    const listener = (event) => {
      const element = event.target instanceof Element && event.target.closest(selector);
      if (element) action(/** @type {HTMLElement} */ (element), event);
    };
    document.addEventListener(type, listener, type === "toggle"); // which does not bubble
  }

  /** @param {() => void} action */
  function whenParsed(action) {
    if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", action);
    else action();
  }

  /** @type {Map<string, Intl.DateTimeFormat>} */
  const formats = new Map();

  /** A moment in the reader's zone. @param {number} milliseconds @param {string} [style] "full", "day" or "clock" */
  function time(milliseconds, style = "full") {
    const format =
      formats.get(style) ??
      new Intl.DateTimeFormat(undefined, {
        dateStyle: style === "clock" ? undefined : "medium",
        timeStyle: style === "day" ? undefined : "short",
      });
    formats.set(style, format);
    return format.format(milliseconds);
  }

  /** Shows each `<time datetime>` in the reader's zone, in the style of its `data-style`. @param {ParentNode} within */
  function localize(within) {
    for (const element of all("time[datetime]", within)) {
      const stamp = element.getAttribute("datetime") ?? "";
      if (!stamp.includes("T")) continue;
      element.title = stamp;
      element.textContent = time(Date.parse(stamp), element.dataset.style);
    }
  }

  /** @param {number} count @param {string} noun @param {string} [nouns] */
  function plural(count, noun, nouns = `${noun}s`) {
    return `${CcaFormat.number(count)} ${count === 1 ? noun : nouns}`;
  }

  /** What was thrown, in words. @param {unknown} error */
  function reason(error) {
    return error instanceof Error ? error.message : String(error);
  }

  /**
   * Logs a failure that the page can do without, and so does not show. As a `catch` handler's result, it is undefined.
   * @param {string} message @param {unknown} error @returns {undefined}
   */
  function warn(message, error) {
    console.warn(`cca: ${message}:`, error);
  }

  const toast = el("div", { class: "toast", role: "status" });
  let toastTimer = 0;

  /** Shows a passing message. @param {string} message */
  function say(message) {
    toast.textContent = message;
    clearTimeout(toastTimer);
    toastTimer = setTimeout(() => toast.replaceChildren(), 2000);
  }

  /** Shows a text, selected, for the reader to copy. @param {string} text */
  function offerToCopy(text) {
    const field = el("textarea", { class: "field", readonly: "", rows: text.includes("\n") ? "10" : "3", "aria-label": "Text to copy" }, text);
    const close = el("button", { type: "button", class: "button" }, "Close");
    const note = el("p", {}, "The browser does not let this page copy. The text is selected: copy it yourself.");
    const dialog = el("dialog", { class: "copying", "aria-label": "Copy" }, note, field, close);
    close.addEventListener("click", () => dialog.close());
    dialog.addEventListener("close", () => dialog.remove());
    toast.before(dialog);
    dialog.showModal();
    field.select();
    return dialog;
  }

  /** The clipboard is refused over plain HTTP, among other places, where the older command may still work. @param {string} text @param {string} [done] */
  async function copy(text, done = "Copied") {
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      const dialog = offerToCopy(text);
      if (!document.execCommand("copy")) return;
      dialog.close();
    }
    say(done);
  }

  /** Downloads a text. @param {string} name @param {string} text */
  function save(name, text, type = "application/octet-stream") {
    const href = URL.createObjectURL(new Blob([text], { type }));
    el("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  /**
   * A row of buttons of which one is pressed.
   * @param {string} label @param {string[]} values @param {string} current @param {(value: string) => void} action
   */
  function segmented(label, values, current, action) {
    const buttons = values.map((value) => {
      const attributes = { type: "button", value, "aria-pressed": String(value === current) };
      const button = el("button", attributes, value[0].toUpperCase() + value.slice(1));
      button.addEventListener("click", () => {
        for (const other of buttons) other.setAttribute("aria-pressed", String(other === button));
        action(value);
      });
      return button;
    });
    return el("div", { class: "segmented", role: "group", "aria-label": label }, ...buttons);
  }

  /** A button that opens a panel. @param {string} label @param {string} icon @param {...Node} content */
  function menu(label, icon, ...content) {
    const summary = el("summary", { class: `button i-${icon}` }, label);
    return el("details", { class: "menu" }, summary, el("div", {}, ...content));
  }

  /** @param {Element | null} [kept] */
  function closeMenus(kept) {
    const open = all(".cca .menu[open]").filter((element) => element !== kept);
    for (const element of open) element.removeAttribute("open");
    return open;
  }

  on("click", "*", (element) => closeMenus(element.closest(".menu")));
  whenParsed(() => {
    localize(document);
    document.body.append(toast);
  });

  return { toast, el, svg, all, on, whenParsed, time, localize, plural, reason, warn, say, copy, save, segmented, menu, closeMenus };
})();
