/// <reference path="../core/thread.js" />

/**
 * What views/dashboard/ puts in the page.
 * @typedef {object} DashboardData
 * @property {{ href: string, address: string }[]} threads Each one's viewer and data. The page's own is first.
 * @property {Record<string, { width: number, places: number[], events: number[] }>} lanes The timeline's dots by row, and their events' numbers.
 * @property {[string, string][]} kinds What is billed: each one's field in a request, and its label.
 * @property {number[][]} costs By request and kind, in millionths of a dollar.
 * @property {[string, DashboardDiff[]][]} diffs By file.
 *
 * @typedef {{ thread: number, key: string, edits: number[] }} DashboardDiff
 */

/** The threads that a dashboard tells of. */
var CcaDashboardThreads = (() => {
  /** @type {WeakMap<object, Promise<CcaThreadData>>} */
  const loading = new WeakMap();

  /** @param {DashboardData} data @param {number} number */
  function load(data, number) {
    const source = data.threads[number];
    const thread = loading.get(source) ?? CcaThread.load(source.address);
    loading.set(source, thread);
    thread.catch(() => loading.delete(source)); // the caller gets the error; the next call tries again
    return thread;
  }

  /** The address of a message in its viewer. @param {DashboardData} data @param {number} number @param {string} [key] */
  function href(data, number, key) {
    return data.threads[number].href + (key === undefined ? "" : `#m-${encodeURIComponent(key)}`);
  }

  /** What to show when a thread's data cannot be had. @param {unknown} error */
  function failure(error) {
    return Cca.el("p", { class: "note", role: "alert" }, `The session's data is missing: ${Cca.reason(error)}.`);
  }

  return { load, href, failure };
})();
