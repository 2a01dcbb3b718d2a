/** Where the reader is in the index's table: noted before its rows are drawn again, or the page is left, and put back. */
var CcaIndexPlace = (() => {
  /**
   * @typedef {object} IndexPlace
   * @property {[string, number][]} seen A selector of each row on the screen, and how far from its top the row is.
   * @property {string | null} focus A selector of the control that has the keyboard.
   */

  /** A session can be listed under several branches, so its row is found by its group too. @param {HTMLElement} row */
  function selector({ dataset }) {
    const attributes = ["group", "key"].filter((name) => dataset[name] !== undefined);
    return `tr${attributes.map((name) => `[data-${name}="${CSS.escape(dataset[name] ?? "")}"]`).join("")}`;
  }

  /** @param {HTMLElement} body The table's. @param {Element | null} focused @returns {IndexPlace} */
  function note(body, focused) {
    const rows = Cca.all("tr:not(.more)", body);
    const onScreen = rows.filter((row) => {
      const { top, bottom } = row.getBoundingClientRect();
      return bottom > 0 && top < innerHeight;
    });
    const own = rows.find((row) => row.contains(focused));
    // The row that is being pointed at or typed on matters most. At the very top, new rows are there to be seen.
    const first = onScreen.find((row) => row === own) ?? onScreen.find((row) => row.matches(":hover"));
    const byImportance = first ? [first, ...onScreen] : onScreen;
    const anchors = scrollY ? byImportance : [];
    const control = focused?.matches("a") ? `a[href="${CSS.escape(focused.getAttribute("href") ?? "")}"]` : "input";
    return { seen: anchors.map((row) => [selector(row), row.getBoundingClientRect().top]), focus: own ? `${selector(own)} ${control}` : null };
  }

  /** @param {HTMLElement} body @param {IndexPlace} place */
  function restore(body, { seen, focus }) {
    if (focus) Cca.all(focus, body)[0]?.focus({ preventScroll: true });
    for (const [name, top] of seen) {
      const row = body.querySelector(name);
      if (row) return scrollBy({ top: row.getBoundingClientRect().top - top, behavior: "instant" });
    }
  }

  return { note, restore };
})();
