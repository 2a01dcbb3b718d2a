/**
 * What cca_site/site/views/search.py writes.
 * @typedef {object} SearchCatalog
 * @property {[string, number, number][]} fields Each one's name, weight, and bonus for having every term.
 * @property {Record<string, any[]>} sessions By column, oldest first. Times are in minutes.
 * @property {SearchSegment[]} segments
 *
 * @typedef {object} SearchSegment `Segment` in site/search/index.py.
 * @property {string} stem
 * @property {string} version
 * @property {string[]} starts
 * @property {number[]} owners
 * @property {string[]} suffixes
 * @property {number[]} sizes
 * @property {string[]} versions
 * @property {number} sessions
 *
 * @typedef {object} SearchSession
 * @property {string} key
 * @property {number | null} started In milliseconds, as `ended` is.
 * @property {number | null} ended
 * @property {number} recency
 * @property {string} project
 * @property {string} user
 * @property {string[]} branch
 * @property {string} agent
 *
 * @typedef {{ session: SearchSession, url: string, data: string, own: boolean, size: number }} SearchThread `own` is false for a subagent.
 * @typedef {{ thread: SearchThread, score: number, terms: number }} SearchCandidate `terms` is how many it has.
 * @typedef {ReturnType<typeof CcaRanking.open>} SearchIndex
 */

/** Reads the site's search index, and ranks threads by BM25 over the fields that hold each word. */
var CcaRanking = (() => {
  const [K1, B] = [1.2, 0.5];
  const LONGEST = 3; // times the usual size; a thread that is longer still loses no more for it
  const [ZERO, LEAP, LEAP_SIZE] = ["#".charCodeAt(0), "!", 2000]; // how cca_site/site/search/shards.py writes a step

  /** The places that some steps lead to. @param {string} steps */
  function placesOf(steps) {
    const places = [];
    let place = 0;
    for (const step of steps) {
      if (step === LEAP) place += LEAP_SIZE;
      else places.push((place += step.charCodeAt(0) - ZERO));
    }
    return places;
  }

  /** The shards of a segment that may hold a word, or words that start with it. @param {string[]} starts @param {string} word @param {boolean} open */
  function shardsOf(starts, word, open) {
    const first = starts.findLastIndex((start) => start <= word);
    return [...starts.keys()].filter((number) => number === first || (open && number > first && starts[number].startsWith(word)));
  }

  /** @param {Uint16Array<ArrayBuffer>} masks @param {Uint16Array<ArrayBuffer>} others */
  const union = (masks, others) => masks.map((mask, place) => mask | others[place]);

  /** @param {SearchCatalog} catalog @param {(address: string) => Promise<[string, string]>} load */
  function open({ fields, sessions: columns, segments }, load) {
    /** @type {SearchSession[]} */
    const sessions = columns.key.map((key, place) => {
      const started = columns.started[place] === null ? null : columns.started[place] * 60_000;
      const ended = started === null ? null : started + columns.minutes[place] * 60_000;
      const { recency, project, user, branch, agent } = columns;
      return { key, started, ended, recency: recency[place], project: project[place], user: user[place], branch: branch[place], agent: agent[place] };
    });
    /** @type {SearchThread[]} */
    const threads = [];
    let passed = 0;
    const offsets = segments.map(({ owners, suffixes, sizes, versions, sessions: count }) => {
      owners.forEach((owner, place) => {
        const session = sessions[passed + owner];
        const stem = `s/${session.key}${suffixes[place]}`;
        threads.push({ session, url: `${stem}.html`, data: `${stem}.js?${versions[place]}`, own: !suffixes[place], size: sizes[place] });
      });
      passed += count;
      return threads.length - owners.length;
    });
    const usualSize = threads.reduce((sum, { size }) => sum + size, 0) / threads.length;

    /** For each thread, a bit for every field that holds a word. @param {string} option A prefix ends in `*`. */
    async function lookUp(option) {
      const word = option.replace("*", "");
      const masks = new Uint16Array(threads.length);
      const reads = segments.flatMap(({ stem, version, starts }, segment) =>
        shardsOf(starts, word, word !== option).map(async (number) => {
          const [words, steps] = (await load(`${stem}${number}.js?${version}`)).map((list) => list.split(" "));
          words.forEach((found, index) => {
            if (found !== word && (word === option || !found.startsWith(word))) return;
            for (const place of placesOf(steps[index])) masks[offsets[segment] + Math.floor(place / fields.length)] |= 1 << (place % fields.length);
          });
        }),
      );
      await Promise.all(reads);
      return masks;
    }

    // For each set of fields, as bits: what a word in them weighs, and the bonus for having every term in them.
    const subsets = Array.from({ length: 1 << fields.length }, (_, mask) => fields.filter((_, bit) => mask & (1 << bit)));
    const weights = subsets.map((within) => within.reduce((sum, field) => sum + field[1], 0));
    const bonuses = subsets.map((within) => Math.max(0, ...within.map((field) => field[2])));

    /** The threads that have nearly every term, best first. @param {SearchQuery} query @returns {Promise<SearchCandidate[]>} */
    async function rank(query) {
      const needs = query.terms.map(CcaWords.needs);
      const options = [...new Set(needs.flat(2))];
      const masks = await Promise.all(options.map(lookUp));
      const rarity = masks.map((found) => {
        const count = found.reduce((sum, mask) => sum + Number(mask > 0), 0);
        return Math.log(1 + (threads.length - count + 0.5) / (count + 0.5));
      });
      // For each part of each term, the fields of each thread that hold any of its options.
      const held = needs.map((parts) => parts.map((part) => part.map((option) => masks[options.indexOf(option)]).reduce(union)));
      const everyPart = held.flat();
      /** @type {SearchCandidate[]} */
      const candidates = [];
      threads.forEach((thread, place) => {
        const terms = held.filter((parts) => parts.every((found) => found[place])).length;
        if (!terms || terms < query.most) return;
        const length = K1 * (1 - B + B * Math.min(thread.size / usualSize, LONGEST));
        let score = 0;
        masks.forEach((found, option) => {
          const weight = weights[found[place]];
          score += (rarity[option] * weight * (K1 + 1)) / (weight + length);
        });
        const bonus = bonuses[everyPart.reduce((all, found) => all & found[place], bonuses.length - 1)];
        candidates.push({ thread, terms, score: score * terms * (1 + bonus) * thread.session.recency });
      });
      return candidates.sort((a, b) => b.score - a.score);
    }

    return { sessions, weights: Object.fromEntries(fields), rank };
  }

  /**
   * Whether a session passes the filters. `from` and `to` are days in the reader's zone.
   * @param {SearchSession} session @param {Record<string, string>} filters
   */
  function admits({ project, user, branch, agent, started, ended }, filters) {
    const named = Object.entries({ project: [project], user: [user], branch, agent: [agent] });
    return (
      named.every(([name, values]) => !filters[name] || values.includes(filters[name])) &&
      (!filters.from || (ended !== null && ended >= Date.parse(`${filters.from}T00:00`))) &&
      (!filters.to || (started !== null && started <= Date.parse(`${filters.to}T23:59:59.999`)))
    );
  }

  return { open, admits };
})();
