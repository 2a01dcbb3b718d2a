/// <reference path="../core/highlight.js" />
/** One file of a diff or of a blame, whose lines are drawn when they are wanted. */
var CcaFiles = (() => {
  const { el, plural } = Cca;
  const STEP = 2000; // lines that are drawn at a time
  const CLASSES = /** @type {Record<string, string>} */ ({ "+": "added", "-": "removed" });
  const OMITTED = /** @type {Record<string, string>} */ ({
    binary: "This is a binary file.",
    generated: "This file is generated, so its lines are left out.",
    missing: "The clone lacks this file's content.",
    large: "This file has too many lines to show.",
  });

  /** @param {CcaFile} file */
  function size(file) {
    const { number } = CcaFormat;
    const added = file.added ? [el("ins", {}, `+${number(file.added)}`)] : [];
    return file.removed ? [...added, el("del", {}, `−${number(file.removed)}`)] : added;
  }

  /** @param {CcaFile} file */
  function length(file) {
    return file.hunks.reduce((sum, hunk) => sum + hunk.marks.length, 0);
  }

  /** @param {CcaLine} line */
  function row(line) {
    const isUntraced = line.mark === "+" && line.reason === null;
    const number = line.mark === "-" || !line.number ? "" : line.number;
    const made = el("div", { "data-n": `${number} ${line.mark === "-" ? "−" : line.mark}`, "data-line": String(line.number) });
    made.className = `${CLASSES[line.mark] ?? ""}${isUntraced ? " untraced" : ""}`;
    if (line.reason !== null) made.dataset.reason = String(line.reason);
    return made;
  }

  /** A run of lines that the site withholds takes one row. @param {CcaLine[]} lines @param {string} language */
  function drawLines(lines, language) {
    const tokens = CcaHighlight.lines(lines.map((line) => line.text ?? ""), language);
    const box = el("div", { class: "lines" });
    let withheld = 0;
    lines.forEach((line, index) => {
      const next = lines[index + 1];
      if (line.text !== null) {
        const made = box.appendChild(row(line));
        made.append(...tokens[index].map(([type, text]) => (type ? el("span", { class: `t-${type}` }, text) : text)));
      } else if (next?.text === null && next.mark === line.mark) {
        withheld++;
      } else {
        const made = box.appendChild(row(lines[index - withheld]));
        made.classList.add("withheld");
        made.append(`${plural(withheld + 1, "line")} that only git has`);
        withheld = 0;
      }
    });
    return box;
  }

  /** The file's parts, each with the number of lines in it. @param {CcaCodeView} view @param {CcaFile} file */
  function* parts(view, file) {
    const language = CcaHighlight.languageOf(file.path);
    const quoted = new Set();
    for (const hunk of file.hunks) {
      if (hunk.start > 1 || hunk !== file.hunks[0]) yield { element: el("p", { class: "heading" }, hunk.heading || "…"), lines: 0 };
      for (const block of CcaBlocks.split(hunk)) {
        for (let start = 0; start < block.length; start += STEP) {
          const lines = block.slice(start, start + STEP);
          const element = el("div", { class: "block" }, drawLines(lines, language), CcaReasons.draw(view, lines, quoted));
          yield { element, lines: lines.length };
        }
      }
    }
  }

  /** @param {CcaCodeView} view @param {CcaFile} file */
  function make(view, file) {
    const name = file.old_path ? `${file.old_path} → ${file.path}` : file.path;
    const remark = file.omitted ?? (file.status === "modified" ? "" : file.status);
    const badges = remark ? [el("span", { class: "badge" }, remark)] : [];
    const facts = view.isDiff ? [...badges, ...size(file)] : [];
    const element = el("details", { class: "file", id: file.anchor }, el("summary", {}, el("b", {}, name), ...facts));
    const more = el("button", { type: "button", class: "button more" });
    const waiting = parts(view, file);
    let left = length(file);
    let isStarted = false;

    /** Draws the next lines, and says whether any remain. */
    function drawMore() {
      more.remove();
      for (let drawn = 0; drawn < STEP && left > 0; ) {
        const part = waiting.next().value;
        if (!part) break;
        element.append(part.element);
        drawn += part.lines;
        left -= part.lines;
      }
      more.textContent = `Show more (${plural(left, "line")} left)`;
      if (left > 0) element.append(more);
      return left > 0;
    }

    function open() {
      element.setAttribute("open", "");
      if (isStarted) return;
      isStarted = true;
      if (left) drawMore();
      else element.append(el("p", { class: "note" }, OMITTED[file.omitted ?? ""] ?? "No line changed."));
    }

    /** The row of a line in the new file, or else the last one before it. @param {number} number */
    function find(number) {
      const rows = () => /** @type {HTMLElement[]} */ ([...element.querySelectorAll("[data-line]")]);
      open();
      while (left > 0 && Number(rows().at(-1)?.dataset.line) < number) drawMore();
      const drawn = rows();
      const own = drawn.filter((row) => Number(row.dataset.line) === number);
      return own.at(-1) ?? drawn.findLast((row) => Number(row.dataset.line) < number) ?? drawn[0];
    }

    more.addEventListener("click", () => drawMore() && more.focus({ preventScroll: true }));
    element.addEventListener("toggle", () => element.hasAttribute("open") && open());
    return { file, element, open, find, lines: Math.min(left, STEP) };
  }

  return { make, size };
})();
