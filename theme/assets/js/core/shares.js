/**
 * @typedef {object} Figures Unknown is null.
 * @property {number | null} cost
 * @property {number} estimated The dollars of `cost` that are an estimate.
 * @property {string[]} unpriced What `cost` leaves out.
 * @property {number | null} sent Tokens.
 * @property {number} cached Of those sent.
 * @property {number | null} peak
 * @property {number | null} active
 * @property {number | null} added
 * @property {number | null} removed
 * @property {number | null} errors
 */

/**
 * What a session did on one branch, with one model, on one UTC day, as cca_site/site/views/shares.py writes it.
 * `place` is that of its branch among the session's.
 * @typedef {Figures & { branch: string | null, place: number, model: string | null, day: string | null }} Share
 */

/** Adds up shares as cca_site/analysis/lists/shares.py does. Any figure of a branch, a model or a period comes from here. */
var CcaShares = (() => {
  const ADDED_UP = /** @type {const} */ (["cost", "sent", "active", "added", "removed", "errors"]);

  /** True also for requests whose usage or price is unknown. @param {Figures} figures */
  const hasRequests = ({ cost, unpriced }) => cost !== null || unpriced.length > 0;

  /** The sums of what is known, and the highest peak. @param {Figures[]} items @returns {Figures} */
  function add(items) {
    /** @type {Figures} */
    const total = { cost: null, estimated: 0, unpriced: [], sent: null, cached: 0, peak: null, active: null, added: null, removed: null, errors: null };
    for (const item of items) {
      for (const name of ADDED_UP) {
        const value = item[name];
        if (value !== null) total[name] = (total[name] ?? 0) + value;
      }
      total.estimated += item.estimated;
      total.cached += item.cached;
      if (item.peak !== null) total.peak = Math.max(total.peak ?? 0, item.peak);
      for (const name of item.unpriced) if (!total.unpriced.includes(name)) total.unpriced.push(name);
    }
    return total;
  }

  /**
   * A session with only some of its shares, and their figures in place of its own. `whole` is the session as it was.
   * @template {{ shares: Share[], whole?: any }} Session
   * @param {Session} session @param {Share[]} shares @returns {Session & Figures}
   */
  function part(session, shares) {
    /** @type {Session} */
    const whole = session.whole ?? session;
    const figures = add(shares);
    const requestsLieElsewhere = !hasRequests(figures) && whole.shares.some((share) => share.sent);
    if (requestsLieElsewhere) figures.cost = 0;
    return { ...session, ...figures, shares, whole };
  }

  /**
   * The part of each session that is wanted, without the sessions that have none.
   * @template {{ shares: Share[] }} Session
   * @param {Session[]} sessions @param {(share: Share, session: Session) => boolean} wanted
   */
  function narrow(sessions, wanted) {
    const parts = [];
    for (const session of sessions) {
      const shares = session.shares.filter((share) => wanted(share, session));
      if (shares.length) parts.push(part(session, shares));
    }
    return parts;
  }

  /**
   * Sorts shares into named groups. A session is once in each group where it has any.
   * @template {{ shares: Share[] }} Session
   * @param {Session[]} sessions @param {(share: Share, session: Session) => string} nameOf
   */
  function group(sessions, nameOf) {
    /** @type {Map<string, Session[]>} */
    const groups = new Map();
    for (const session of sessions) {
      const names = session.shares.map((share) => nameOf(share, session));
      names.forEach((name, place) => {
        if (names.indexOf(name) < place) return; // an earlier share had it
        const isWhole = names.every((other) => other === name);
        const own = isWhole ? session : part(session, session.shares.filter((_, other) => names[other] === name));
        const members = groups.get(name);
        if (members) members.push(own);
        else groups.set(name, [own]);
      });
    }
    return groups;
  }

  /** The test for shares that have this branch, model and period. An empty one fits all. @param {Record<string, string>} labels */
  function fitting({ branch, model, from, to }) {
    return (/** @type {Share} */ share) =>
      (!branch || share.branch === branch) &&
      (!model || share.model === model) &&
      (!from || (share.day !== null && share.day >= from)) &&
      (!to || (share.day !== null && share.day <= to));
  }

  return { add, narrow, group, fitting };
})();
