// A session's cost, peak context and duration without some of its tool calls.
// cca_site/analysis/accounting/simulation.py builds the model and describes its columns.

/**
 * @typedef {object} SimModel
 * @property {boolean} priced
 * @property {number | null} active
 * @property {{parent: number, spawn: number, steps: number, calls: number, cost: number}[]} threads
 * @property {number[]} context
 * @property {number[]} pool
 * @property {number[]} unit
 * @property {number[]} weight
 * @property {number[]} entry
 * @property {number[]} end
 * @property {number[]} start
 * @property {number[]} stop
 */

/** @typedef {{usd: number | null, peak: number | null, active: number | null, context: number[]}} SimOutcome */

/* exported CcaSim */
var CcaSim = (() => {
  const PICO = 1e12;

  /**
   * The time in which at least one ticked call ran, so that parallel calls count once.
   * @param {SimModel} model
   * @param {Set<number>} unticked
   */
  function busy(model, unticked) {
    let total = 0;
    let reached = 0;
    model.stop.forEach((stop, call) => {
      if (!unticked.has(call) && stop > reached) {
        total += stop - Math.max(model.start[call], reached);
        reached = stop;
      }
    });
    return total;
  }

  /**
   * For each thread, whether it never ran, because its spawn or an ancestor's is unticked.
   * @param {SimModel} model
   * @param {Set<number>} unticked
   */
  function goneThreads(model, unticked) {
    /** @type {boolean[]} */
    const gone = [];
    for (const { parent, spawn } of model.threads) {
      gone.push((spawn >= 0 && unticked.has(spawn)) || (parent >= 0 && gone[parent]));
    }
    return gone;
  }

  /**
   * @param {SimModel} model
   * @param {Iterable<number>} off The numbers of the unticked calls. Others, as from an old link, are ignored.
   * @returns {SimOutcome}
   */
  function simulate(model, off) {
    const unticked = new Set(off);
    const change = new Float64Array(model.context.length + 1);
    model.weight.forEach((weight, call) => {
      if (unticked.has(call)) {
        change[model.entry[call]] += weight;
        change[model.end[call]] -= weight;
      }
    });
    const gone = goneThreads(model, unticked);
    /** @type {number[]} */
    const context = [];
    let cost = 0;
    let removed = 0;
    model.threads.forEach((thread, number) => {
      let own = thread.cost;
      for (let left = thread.steps; left > 0; left--) {
        const step = context.length;
        removed += change[step];
        const tokens = Math.min(removed, model.pool[step]);
        context.push(gone[number] ? 0 : model.context[step] - tokens);
        own -= tokens * model.unit[step];
      }
      if (!gone[number]) cost += own;
    });
    return {
      usd: model.priced ? cost / PICO : null,
      peak: context.length ? context.reduce((most, size) => Math.max(most, size)) : null,
      active: model.active === null ? null : model.active - busy(model, new Set()) + busy(model, unticked),
      context,
    };
  }

  return { simulate, goneThreads };
})();
