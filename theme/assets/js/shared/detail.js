/// <reference path="code.js" />
/** All that is known about one event, as an element. Needs detail.css. */
var CcaDetail = (() => {
  const { el } = Cca;
  const { printable, show } = CcaThread;
  const SHORT = 100; // characters of a value that fits beside its name
  const PROSE = ["prompt", "reply", "thinking", "skill", "teammate", "notice", "compaction"];
  const OPERATIONS = new Map(Object.entries({ create: "Created", write: "Wrote", update: "Changed", delete: "Deleted" }));
  const STATES = new Map(Object.entries({ error: "Failed", rejected: "Rejected", interrupted: "Interrupted" }));

  /** A block's heading. @param {string} label @param {string} content What its button copies. @param {string} [note] */
  function heading(label, content, note = "") {
    const button = el("button", { type: "button", class: "plain i-copy", "aria-label": `Copy ${printable(label)}`, title: "Copy" });
    button.addEventListener("click", () => Cca.copy(printable(content)));
    return el("p", { class: "caption" }, el("b", {}, printable(label)), el("span", {}, printable(note)), button);
  }

  /** The language to highlight a field's value in. @param {string} name @param {unknown} value */
  function languageOf(name, value) {
    if (name === "command" || name === "cmd") return "bash";
    return typeof value === "string" ? "" : "json";
  }

  /** Short values in a grid, and long ones as blocks. @param {Record<string, any>} values */
  function fields(values) {
    const pairs = el("dl", { class: "pairs" });
    const blocks = [];
    for (const [name, value] of Object.entries(values)) {
      const text = show(value);
      const language = languageOf(name, value);
      if (language !== "bash" && text.length <= SHORT && !text.includes("\n")) {
        pairs.append(el("dt", {}, printable(name)), el("dd", {}, text));
      } else blocks.push(heading(name, text), CcaCode.text(text, language, "wrap"));
    }
    return pairs.firstChild ? [pairs, ...blocks] : blocks;
  }

  /** Only formats that cannot hold a script or a link are shown. @param {CcaEvent} event */
  function images(event) {
    return (event.images ?? []).map(({ media_type: type, data }, index) => {
      if (data && /^image\/(png|jpeg|gif|webp)$/.test(type)) return el("img", { src: `data:${type};base64,${data}`, alt: "An image from the session" });
      const problem = data ? "cannot be shown" : "was not archived";
      return el("p", { class: "muted", "data-image": `${encodeURIComponent(event.key)}/images/${index}` }, `An image (${printable(type)}) that ${problem}`);
    });
  }

  /** @param {CcaEvent} call */
  function input(call) {
    if (!call.edits) return [...fields(call.fields ?? {}), ...(call.text ? [CcaCode.text(call.text, "", "wrap")] : [])];
    const diffs = call.edits.flatMap((edit) => [
      heading(call.added === undefined ? "Proposed" : (OPERATIONS.get(edit.op) ?? edit.op), edit.text, edit.path),
      ...(edit.text ? [CcaCode.diff(edit)] : []),
    ]);
    if (!call.fields) return diffs;
    return [...diffs, el("details", { class: "raw" }, el("summary", {}, "Input as sent"), ...fields(call.fields))];
  }

  /** @param {any[]} asked */
  function questions(asked) {
    return asked.map((item) => {
      const options = (Array.isArray(item?.options) ? item.options : []).map((/** @type {any} */ option) =>
        el("li", {}, show(option?.label ?? ""), " ", el("small", {}, show(option?.description ?? ""))),
      );
      const answer = el("p", {}, "Answer: ", el("b", {}, show(item?.answer ?? "n/a")));
      return el("div", { class: "prose" }, el("p", {}, show(item?.question ?? "")), el("ul", {}, ...options), answer);
    });
  }

  /** @param {CcaEvent} result @param {string} path Of the file that it holds, if it is one. */
  function output(result, path) {
    const { exit_code: code, questions: asked, ...others } = result.fields ?? {};
    const cut = result.chars === undefined ? "" : `cut from ${Cca.plural(result.chars, "character")}`;
    const note = [code === undefined ? "" : `exit code ${show(code)}`, cut, result.text || result.images ? "" : "empty"];
    const box = el("div", { class: `outcome ${STATES.has(result.status ?? "") ? result.status : ""}` });
    box.dataset.key = result.key;
    box.append(heading(STATES.get(result.status ?? "") ?? "Result", result.text, note.filter(Boolean).join(" · ")));
    if (Array.isArray(asked)) box.append(...questions(asked));
    if (result.text) box.append(path && !result.status ? CcaCode.file(result.text, path) : CcaCode.text(result.text, "", "wrap"));
    box.append(...images(result));
    if (Object.keys(others).length) box.append(el("details", { class: "raw" }, el("summary", {}, "Recorded facts"), ...fields(others)));
    return box;
  }

  /** @param {CcaEvent} event @param {CcaEvent} [result] */
  function facts(event, result) {
    const took = event.time !== undefined && result?.time !== undefined ? result.time - event.time : -1;
    const parts = [
      event.time === undefined ? "" : new Date(event.time).toLocaleTimeString(),
      took < 0 ? "" : `took ${CcaFormat.took(took)}`,
      event.line === undefined ? "" : `source line ${event.line}`,
    ];
    return el("footer", {}, el("span", {}, parts.filter(Boolean).join(" · ")));
  }

  /**
   * An event, once `CcaThread.complete` has made it whole. A call comes with its result, in an element that has the result's key as `data-key`.
   * @param {CcaEvent} event
   * @param {CcaThreadData} thread
   */
  function render(event, thread) {
    const path = event.row?.kind === "read" ? (event.row.subject ?? "") : ""; // gives the result line numbers and colours
    const box = el("div", { class: "detail" });
    const result = thread.results.get(event.key);
    if (event.kind === "call") {
      box.append(...input(event), result ? output(result, path) : el("p", { class: "muted" }, "No result was recorded."));
    } else if (event.kind === "result") box.append(output(event, path));
    else {
      if (event.text) box.append(PROSE.includes(event.kind) ? CcaCode.prose(event.text) : CcaCode.text(event.text, "", "wrap"));
      else box.append(el("p", { class: "muted" }, "No text was recorded."));
      box.append(...fields(event.fields ?? {}), ...images(event));
    }
    box.append(facts(event, result));
    return box;
  }

  return { render, images };
})();
