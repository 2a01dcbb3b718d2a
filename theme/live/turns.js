/** Swaps the changed turns into the Discussion. A message that has not changed keeps its element, and so its state. */
var CcaTurns = (() => {
  const ITEM = '[id^="m-"]';
  const FEW = 3; // changed turns, beyond which the whole thread is gone over at once
  /** @type {Map<string, Element>} Each part of the thread as the server last wrote it, by id. */
  let written = new Map();
  const TURN = /<section id="(t-[^"]*)"[^]*?<\/?section\b>?/g; // up to its end, or to a section inside it
  /** @type {Map<string, string>} The HTML of each of those turns. */
  let texts = new Map();
  let coming = texts; // and of those that `update` will be given next

  /** @param {Iterable<Element>} elements */
  const byId = (elements) => new Map([...elements].map((element) => [element.id, element]));

  /** Before the viewer's scripts change the page. */
  function start() {
    const copy = /** @type {Element | undefined} */ (document.getElementById("thread")?.cloneNode(true));
    written = byId(copy?.children ?? []);
  }

  /** The page's HTML with each unchanged turn left empty, since a long thread is slow to parse. @param {string} html */
  function shortened(html) {
    coming = new Map();
    return html.replace(TURN, (text, id) => {
      if (text.endsWith("</section>")) coming.set(id, text);
      return texts.get(id) === text ? `<section id="${id}" data-unchanged></section>` : text;
    });
  }

  /** @param {HTMLElement} turn From the server. @param {HTMLElement | null} old */
  function swap(turn, old) {
    if (!old) return;
    const [before, kept] = [byId(written.get(turn.id)?.querySelectorAll(ITEM) ?? []), byId(Cca.all(ITEM, old))];
    for (const item of Cca.all(ITEM, turn)) {
      const shown = kept.get(item.id);
      if (shown && !item.querySelector(ITEM) && before.get(item.id)?.isEqualNode(item)) item.replaceWith(shown);
    }
    old.replaceWith(turn);
  }

  /**
   * @param {Element} fresh The server's `#thread`, which is left empty.
   * @returns {boolean} Whether there are new messages.
   */
  function update(fresh) {
    const { root } = CcaItems;
    const count = () => root.querySelectorAll(CcaItems.ITEM).length;
    const had = count();
    const shown = new Map([...root.children].map((part) => [part.id, /** @type {HTMLElement} */ (part)]));
    /** @type {[HTMLElement, Record<string, boolean>][]} */
    const changed = [];
    /** @type {Element | undefined} */
    let last;
    const parts = [...fresh.children].map((part) => (part.hasAttribute("data-unchanged") && written.get(part.id)) || part);
    for (const part of parts) {
      const old = shown.get(part.id) ?? null;
      shown.delete(part.id);
      if (old && (written.get(part.id) === part || written.get(part.id)?.isEqualNode(part))) {
        last = old;
        continue;
      }
      const turn = /** @type {HTMLElement} */ (document.importNode(part, true));
      changed.push([turn, old ? CcaFolds.openness(old) : {}]);
      swap(turn, old);
      if (last && !old) last.after(turn);
      else if (!old) root.prepend(turn);
      last = turn;
    }
    for (const gone of shown.values()) gone.remove();
    [written, texts] = [byId(parts), coming];
    fresh.replaceChildren();
    for (const [turn] of changed.length > FEW ? [[root]] : changed) CcaViewer.apply(turn);
    for (const [turn, open] of changed) CcaFolds.reopen(turn, open);
    return count() > had;
  }

  return { start, shortened, update };
})();
