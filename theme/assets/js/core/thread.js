/**
 * One thing that happened: the fields of `Event` in model/__init__.py, and of `Extras` in site/thread_data.py. Those that are not set are absent.
 * @typedef {object} CcaEvent
 * @property {string} kind
 * @property {string} key
 * @property {string} text
 * @property {number} [time]
 * @property {number} [line]
 * @property {number} [api]
 * @property {string} [tool]
 * @property {string} [call]
 * @property {Record<string, any>} [fields]
 * @property {CcaEdit[]} [edits]
 * @property {number} [added]
 * @property {number} [removed]
 * @property {string} [status]
 * @property {number} [chars]
 * @property {{ media_type: string, data: string | null }[]} [images]
 * @property {string} [mode]
 * @property {string} [branch]
 * @property {string} [agent]
 * @property {boolean} [abandoned]
 * @property {string} [subtype]
 * @property {string} [level]
 * @property {number} weight The characters that it adds to the context.
 * @property {boolean} [unseen] It is not in the history that the model was given.
 * @property {string} [severity]
 * @property {CcaRow} [row] Of a call.
 * @property {{ file: number, check: number }} [long] Of a long result, whose text is only its start until `complete`.
 *
 * @typedef {object} CcaRow `CallRow` in site/views/rows.py.
 * @property {string} kind
 * @property {string} name
 * @property {string} [subject]
 * @property {string} [state]
 * @property {string} [outcome]
 * @property {[number, number]} [lines]
 * @property {string} [took]
 * @property {string} [reason]
 *
 * @typedef {object} CcaTurn `TurnFigures` in site/views/turns.py.
 * @property {number} number
 * @property {string} opener
 * @property {number} size
 * @property {number | null} active
 * @property {number} calls
 * @property {number} errors
 * @property {number} files
 * @property {number} added
 * @property {number} removed
 * @property {string | null} cost
 *
 * @typedef {{ path: string, op: string, text: string }} CcaEdit
 *
 * @typedef {object} CcaAbout What site/views/inspector.py gives. The lists are those of the analysis package.
 * @property {string} title The session's, also in a subagent.
 * @property {Record<string, any>} summary The fields of `Summary` in model/__init__.py.
 * @property {{ usd: number | null, unpriced: string[] }} cost
 * @property {string} [session] In a subagent: its session's id.
 * @property {Record<string, any>} facts Under the names of `cca view --json`.
 * @property {Record<"active_ms" | "idle_ms" | "wall_ms", number | null>} time
 * @property {CcaTurn[]} [turns]
 * @property {Record<string, any>[]} [gaps]
 * @property {[number | null, number, boolean][]} [trend] The index of each step's first event, its context, and whether a compaction came before.
 * @property {Record<string, any>[]} [changes]
 * @property {Record<string, any>[]} [tools]
 * @property {Record<string, any>[]} [models]
 * @property {Record<string, number>} [context]
 * @property {[string, string][]} [setup] Kinds and names.
 * @property {Record<string, any>[]} [agents]
 * @property {Record<string, any>[]} [tasks]
 * @property {Record<string, any>[]} [cron]
 *
 * @typedef {object} CcaThreadData
 * @property {CcaAbout} about
 * @property {CcaEvent[]} events
 * @property {Record<string, any>[]} requests The fields of `Usage` in model/__init__.py.
 * @property {Map<string, CcaEvent>} byKey
 * @property {Map<string, CcaEvent>} results Each call's first result, by the call's key.
 * @property {string[]} resultFiles The addresses of the long results.
 */

/** Reads the data files that cca_site/site/thread_data.py writes. */
var CcaThread = (() => {
  const RISING = ["time", "line", "api"]; // each value is the difference from the one before
  const SURROGATES = /[\ud800-\udbff]/g; // each starts a character that takes two units of a string
  const NO_TOKENS = { input: 0, output: 0, cache_read: 0, cache_write: 0, cache_write_1h: 0, searches: 0 };
  // eslint-disable-next-line no-control-regex -- terminal sequences and control characters are what it removes
  const UNPRINTABLE = /\x1b(?:\[[0-?]{0,64}[ -/]{0,8}[@-~]|\][^\x07\x1b]{0,2048}(?:\x07|\x1b\\))|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

  /** @type {WeakMap<CcaEvent, string>} */
  const contents = new WeakMap();
  /** @type {WeakSet<CcaEvent>} */
  const completed = new WeakSet();

  /** @param {Record<string, any[]>} columns */
  function records(columns) {
    const found = (Object.values(columns)[0] ?? []).map(() => /** @type {Record<string, any>} */ ({}));
    for (const [name, values] of Object.entries(columns)) {
      const rising = RISING.includes(name);
      let sum = 0;
      values.forEach((value, index) => {
        if (value !== null && value !== false) found[index][name] = rising ? (sum += value) : value;
      });
    }
    return found;
  }

  /** @param {{ columns: Record<string, any[]>, bodies: Record<string, any[][]> }} chunk */
  function eventsOf({ columns, bodies }) {
    const byTool = new Map(Object.entries(bodies).map(([tool, own]) => [tool, own.values()]));
    return records(columns).map((event) => {
      const [text, fields, edits, row] = byTool.get(event.tool ?? "")?.next().value ?? [];
      event.weight ??= text.length - (text.match(SURROGATES)?.length ?? 0);
      return /** @type {CcaEvent} */ (Object.assign(event, { text }, fields && { fields }, edits && { edits }, row && { row }));
    });
  }

  /** A thread, with only the start of each long result. @param {string} address Of its head file. @returns {Promise<CcaThreadData>} */
  async function load(address) {
    const head = await CcaLoader.load(address);
    const earlier = await Promise.all(head.earlier.map(CcaLoader.load));
    const events = [...earlier, head.events].flatMap(eventsOf);
    const byKey = new Map(events.map((event) => [event.key, event]));
    const results = new Map();
    for (const event of events) {
      const answers = event.kind === "result" && byKey.get(event.call ?? "")?.kind === "call";
      if (answers && !results.has(event.call)) results.set(event.call, event);
    }
    const requests = records(head.requests).map((request) => ({ ...NO_TOKENS, ...request }));
    return { about: head.about, events, requests, byKey, results, resultFiles: head.results };
  }

  /** Whether all of an event's text is at hand. @param {CcaEvent} [event] */
  function isWhole(event) {
    return !event?.long || completed.has(event);
  }

  /** Gives long results their whole text. @param {CcaThreadData} thread @param {(CcaEvent | undefined)[]} events */
  async function complete(thread, events = thread.events) {
    const loads = events.map(async (event) => {
      if (!event?.long || isWhole(event)) return;
      const text = (await CcaLoader.load(thread.resultFiles[event.long.file]))[event.key];
      if (text === undefined) throw new Error("it has changed since this page was loaded");
      event.text = text;
      completed.add(event);
      contents.delete(event);
    });
    await Promise.all(loads);
  }

  /** Changes when an event or its result does, whether or not they are whole. @param {CcaThreadData} thread @param {string} key */
  function version(thread, key) {
    const events = [thread.byKey.get(key), thread.results.get(key)];
    return JSON.stringify(events.map((event) => (event?.long ? { ...event, text: "", long: event.long.check } : event)));
  }

  /** Text without terminal sequences or controls, as `printable` in support/text.py. @param {string} text */
  function printable(text) {
    return text.replace(UNPRINTABLE, "");
  }

  /** The start of a text on one line, cut between characters. @param {string} text @param {number} width */
  function line(text, width) {
    const start = text.trimStart();
    const plain = printable(start.slice(0, 4 * width)).replace(/\s+/g, " ").trim();
    const whole = plain.length <= width && !start.slice(4 * width).trim();
    return whole ? plain : `${plain.slice(0, width - 1).replace(/[\ud800-\udbff]$/, "")}…`;
  }

  /** A field's value as it is shown. @param {unknown} value */
  function show(value) {
    return printable(typeof value === "string" ? value : JSON.stringify(value, null, 2));
  }

  /** All of an event's text, for a search. @param {CcaEvent} [event] */
  function content(event) {
    if (!event) return "";
    const known = contents.get(event);
    if (known !== undefined) return known;
    const fields = Object.values(event.fields ?? {}).map(show);
    const edits = (event.edits ?? []).map((edit) => printable(`${edit.path}\n${edit.text}`));
    const text = [printable(event.text), ...fields, ...edits].join("\n");
    contents.set(event, text);
    return text;
  }

  return { load, isWhole, complete, version, printable, line, show, content };
})();
