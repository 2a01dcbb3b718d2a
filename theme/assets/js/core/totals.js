/// <reference path="shares.js" />

/**
 * A session in the index, as cca_site/site/views/index.py writes it. Unknown is null.
 * @typedef {object} IndexRow
 * @property {string} key
 * @property {string} id
 * @property {string} url
 * @property {string} title
 * @property {string} asked
 * @property {number | null} started
 * @property {string | null} project
 * @property {string | null} user
 * @property {string | null} branch
 * @property {string[]} branches The others that it went on to.
 * @property {string[]} pages The address of the page of `branch`, and of each of `branches`.
 * @property {string} agent
 * @property {string[]} models
 * @property {number[]} prs
 * @property {number | null} cost
 * @property {string[]} unpriced The models that `cost` leaves out.
 * @property {number} estimated The dollars of `cost` that are an estimate.
 * @property {number | null} peak
 * @property {number | null} active
 * @property {number | null} added
 * @property {number | null} removed
 * @property {number | null} errors
 * @property {number} subagents
 * @property {Share[]} shares
 * @property {string} [planner] The key of the session whose plan it carried out.
 * @property {IndexRow} [whole] The session itself, if this row has only the shares that were asked for.
 * @property {[string, string][]} [tabs] Labels and addresses of its other pages.
 * @property {string} [words] What the text filter reads, made when it is first used.
 */

/**
 * @typedef {object} IndexColumn
 * @property {string} name Of the field of a row that it shows.
 * @property {string} label
 * @property {"title" | "time" | "text" | "branches" | "cost" | "count" | "duration" | "lines"} kind
 * @property {string} csv
 * @property {boolean} hidden
 */

/** @typedef {Pick<IndexRow, "cost" | "unpriced" | "estimated" | "peak" | "active" | "added" | "removed">} IndexFigures */
/** @typedef {IndexFigures & { count: number, gaps: string[] }} IndexSum */
/** @typedef {{ key: string, branch: string | null, rows: IndexRow[], sum: IndexSum }} IndexGroup */

/** The index's arithmetic: filters, order, groups and totals. */
var CcaTotals = (() => {
  const FIGURES = ["cost", "peak", "active", "lines"]; // the columns that `sum` covers
  const SHARED_OUT = ["branch", "model", "from", "to"]; // the filters that choose a share of a session
  const UNIT = 1e9; // costs are added as whole numbers, so that their order does not matter
  const alphabet = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });

  /** @param {IndexColumn} column */
  const isFigure = ({ kind }) => ["cost", "count", "duration", "lines"].includes(kind);

  /** Sums, and the peak of the context. What is unknown is left out, and counted in `gaps`. @param {IndexFigures[]} rows */
  function sum(rows) {
    /** @type {IndexSum} */
    const total = { count: rows.length, gaps: [], unpriced: [], estimated: 0, cost: null, peak: null, active: null, added: null, removed: null };
    const gaps = { "without cost data": 0, "partly priced": 0, "without a duration": 0, "without line counts": 0 };
    for (const row of rows) {
      if (row.cost === null) gaps["without cost data"]++;
      else total.cost = (total.cost ?? 0) + Math.round(row.cost * UNIT);
      total.estimated += row.estimated;
      if (row.cost !== null && row.unpriced.length) gaps["partly priced"]++;
      for (const model of row.unpriced) if (!total.unpriced.includes(model)) total.unpriced.push(model);
      if (row.peak !== null) total.peak = Math.max(total.peak ?? 0, row.peak);
      if (row.active === null) gaps["without a duration"]++;
      else total.active = (total.active ?? 0) + row.active;
      if (row.added === null) gaps["without line counts"]++;
      else [total.added, total.removed] = [(total.added ?? 0) + row.added, (total.removed ?? 0) + (row.removed ?? 0)];
    }
    if (total.cost !== null) total.cost /= UNIT;
    total.gaps = Object.entries(gaps).flatMap(([what, count]) => (count ? [`${CcaFormat.number(count)} ${what}`] : []));
    return total;
  }

  /** Text without its case and accents. @param {string} text */
  function fold(text) {
    return text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
  }

  /** @param {IndexRow} row */
  function words(row) {
    return (row.words ??= fold(
      [row.title, row.asked, row.id, row.project, row.user, row.branch, row.agent, ...row.branches, ...row.models]
        .concat(row.prs.map((number) => `pr #${number}`))
        .join("\n"),
    ));
  }

  /** The names that a row has for one of the lists to choose from. @param {IndexRow} row @param {string} name */
  function values(row, name) {
    if (name === "model") return row.shares.flatMap((share) => share.model ?? []);
    const value = row[/** @type {"project" | "user" | "branch" | "agent"} */ (name)];
    return [...(value ? [value] : []), ...(name === "branch" ? row.branches : [])];
  }

  /** @param {IndexRow[]} rows @param {string} name */
  function choices(rows, name) {
    return [...new Set(rows.flatMap((row) => values(row, name)))].sort(alphabet.compare);
  }

  /**
   * Each row's share of the chosen branch, model and period, without the rows that have none.
   * @param {IndexRow[]} rows @param {Record<string, string>} filters @returns {IndexRow[]}
   */
  function narrow(rows, filters) {
    return SHARED_OUT.some((name) => filters[name]) ? CcaShares.narrow(rows, CcaShares.fitting(filters)) : rows;
  }

  /** The rows that pass the filters which `narrow` does not apply. @param {IndexRow[]} rows @param {Record<string, string>} filters */
  function filter(rows, filters) {
    const terms = fold(filters.text ?? "").split(/\s+/).filter(Boolean);
    const chosen = ["project", "user", "agent"].filter((name) => filters[name]);
    return rows.filter(
      (row) =>
        (!filters.errors || row.errors) &&
        (!filters.subagents || row.subagents) &&
        chosen.every((name) => values(row, name).includes(filters[name])) &&
        terms.every((term) => words(row).includes(term)),
    );
  }

  /** What a row is sorted by in a column, or null if that is unknown. @param {any} row @param {string} column */
  function sortValue(row, column) {
    if (column !== "lines") return row[column] ?? null;
    return row.added === null ? null : row.added + row.removed;
  }

  /**
   * Items by one column. Unknown values come last either way, and equal ones keep their order.
   * @template T
   * @param {T[]} items @param {string} order A column, with `-` before it for the largest first.
   * @param {(item: T) => any} [figures]
   */
  function sort(items, order, figures = (item) => item) {
    const [column, sign] = order.startsWith("-") ? [order.slice(1), -1] : [order, 1];
    const pairs = items.map((item) => ({ item, value: sortValue(figures(item), column) }));
    pairs.sort(({ value: a }, { value: b }) => {
      if (a === null || b === null) return Number(a === null) - Number(b === null);
      if (a === b) return 0;
      return sign * (typeof a === "string" ? alphabet.compare(a, b) : a - b);
    });
    return pairs.map(({ item }) => item);
  }

  /**
   * Sorted rows by project and branch. A session is under each of its branches, with its share there.
   * Groups follow their subtotals, or their first rows.
   * @param {IndexRow[]} rows @param {string} order
   * @returns {IndexGroup[]}
   */
  function group(rows, order) {
    const found = CcaShares.group(rows, (share, row) => `${row.project ?? ""}\n${share.branch ?? ""}`);
    const bySum = FIGURES.includes(order.replace("-", ""));
    const groups = [...found].map(([key, parts]) => ({ key, branch: parts[0].shares[0].branch, rows: bySum ? sort(parts, order) : parts, sum: sum(parts) }));
    return bySum ? sort(groups, order, (item) => item.sum) : groups;
  }

  return { FIGURES, SHARED_OUT, isFigure, sum, choices, narrow, filter, sort, group };
})();
