/**
 * @typedef {object} CcaDiffLine
 * @property {"add" | "remove" | "same" | "hunk"} type
 * @property {string} text Without its sign.
 * @property {number} [number] In the new file, or in the old one for a removed line. Absent when it was not recorded.
 */

/** An edit as lines to show. */
var CcaDiff = (() => {
  /** What a line of a hunk does, by its sign. @param {string} line */
  function typeOf(line) {
    if (line[0] === "+") return "add";
    if (line[0] === "-") return "remove";
    return "same";
  }

  /** @param {CcaEdit} edit @returns {CcaDiffLine[]} */
  function lines(edit) {
    const texts = edit.text ? edit.text.replace(/\n$/, "").split("\n") : [];
    if (edit.op !== "update") {
      return texts.map((text, index) => ({ type: edit.op === "delete" ? "remove" : "add", text, number: index + 1 }));
    }
    let [before, after] = [NaN, NaN];
    return texts.map((line) => {
      if (line.startsWith("@@")) {
        const place = /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(line);
        [before, after] = [Number(place?.[1]), Number(place?.[2])];
        return { type: "hunk", text: line };
      }
      const type = typeOf(line);
      const number = type === "remove" ? before : after;
      if (type !== "add") before++;
      if (type !== "remove") after++;
      return Number.isNaN(number) ? { type, text: line.slice(1) } : { type, text: line.slice(1), number };
    });
  }

  /**
   * A file as an agent read it, with its line numbers taken out of the text; null if it has none.
   * @param {string} text
   * @returns {CcaDiffLine[] | null}
   */
  function numbered(text) {
    /** @type {CcaDiffLine[]} */
    const found = text.replace(/\n$/, "").split("\n").map((line) => {
      const match = /^ *(\d+)(?:\t|→|\| ?|: )/.exec(line);
      return match ? { type: "same", text: line.slice(match[0].length), number: +match[1] } : { type: "hunk", text: line };
    });
    return found.filter((line) => line.type === "same").length * 2 > found.length ? found : null;
  }

  return { lines, numbered };
})();
