/**
 * A word, a compound or a quoted phrase: `Term` in cca_site/search/query.py.
 * @typedef {object} SearchTerm
 * @property {string[]} parts
 * @property {boolean} quoted
 * @property {string | null} prefix What a word may start with to count as the last part.
 *
 * @typedef {object} SearchQuery
 * @property {SearchTerm[]} terms
 * @property {SearchTerm | null} phrase Everything as it was typed, if that is more than one part.
 * @property {number} most How many terms a near miss must have.
 */

/** Splits a query as cca_site/search/words.py and query.py do. Both pass tests/search/cases.json. */
var CcaWords = (() => {
  const LONGEST = 32;
  const UNSPACED = /[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\u{20000}-\u{323af}]/gu;
  // eslint-disable-next-line no-misleading-character-class -- each mark is meant on its own
  const DROPPED = /[\xad\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u200c\u200d\ufe00-\ufe0f]/g;
  /** @type {Record<string, string>} */
  const SPELT = { ß: "ss", ẞ: "SS", Σ: "σ", ς: "σ", ø: "o", Ø: "O", ł: "l", Ł: "L", đ: "d", Đ: "D", ı: "i" };
  const HUMP = /[A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))/g;
  const HUMP_HERE = new RegExp(HUMP, "y");
  /** A home folder at the start of a path. The archive writes it as `~`. */
  const HOME = /(?<![^\s"'`“‘(=])(?:(?:\/mnt\/[a-z]|\/[a-zA-Z]|\/var|[a-zA-Z]:)?[/\\](?:home|Users)[/\\][^/\\\s]+|\/root)(?=[/\\]\S)/g;
  const FILLER = new Set(
    `a about an and are as at be by can did do does for from had has have how i in into is it me my of on or our
     so that the then there this to was we were what when where which who why will with you
     cant didnt doesnt dont isnt wasnt wont im ive weve`.split(/\s+/),
  );
  const ENDINGS = [
    /^(.{3,})(?:ies|ied)$/,
    /^(.*[aeiou]([bdgmnprt]))\2(?:ing|ed)$/,
    /^(?=.{3,}(?:ing|ed)$)(.*[aeiouy].*)(?:ing|(?<!e)ed)$/,
    /^(.+(?:x|ss|sh)|.{4,})es$/,
    /^(.{2,}[^isu])s$/,
    /^(.{4,})[ey]$/,
  ];

  /** @param {string} text */
  const isAscii = (text) => !/[\x80-\uffff]/.test(text);
  /** @param {string} word */
  const shorten = (word) => [...word].slice(0, LONGEST).join("");
  /** Whether it is all in scripts without spaces, where each character is a part. @param {string} text */
  const isUnspaced = (text) => !text.replace(UNSPACED, "");

  /** Text without accents or other forms of a letter. @param {string} text */
  function plain(text) {
    return text.replace(/[\x80-\uffff]+/g, (run) =>
      Array.from(run.normalize("NFKD").replace(DROPPED, ""), (character) => SPELT[character] ?? character).join("").normalize("NFC"),
    );
  }

  /** Whether a capital there starts a part. @param {string} text @param {number} place */
  function isHump(text, place) {
    HUMP_HERE.lastIndex = place;
    return HUMP_HERE.test(text);
  }

  /** The parts of every word and compound, in lower case. @param {string} text */
  function split(text) {
    return plain(text).replace(UNSPACED, " $& ").replace(HUMP, " $&").toLowerCase().match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];
  }

  /** An English word without its ending. @param {string} word */
  function stem(word) {
    const stems = /^[a-z]+$/.test(word) ? ENDINGS.map((ending) => ending.exec(word)?.[1] ?? "") : [];
    return stems.find((found) => found.length >= 3) ?? word;
  }

  /** @param {string[]} parts @returns {SearchTerm} */
  function term(parts, quoted = false) {
    const last = parts[parts.length - 1];
    const shortestPrefix = /^\d+$/.test(last) ? 7 : 3;
    const isTooShort = isAscii(last) && last.length < shortestPrefix;
    const whole = quoted || isUnspaced(last) || isTooShort;
    if (whole) return { parts, quoted, prefix: null };
    return { parts, quoted, prefix: shorten(parts.length === 1 ? stem(last) : last) };
  }

  /** Each two neighbours as one word. @param {string[]} parts */
  function pairs(parts) {
    return parts.slice(1).map((part, place) => shorten(parts[place] + part));
  }

  /** For each part, the words of an index that satisfy it. One that ends in `*` is a prefix. @param {SearchTerm} term */
  function needs({ parts, prefix }) {
    const joined = pairs(parts);
    const whole = parts.length >= 3 && parts.length <= 5 && isAscii(parts.join("")) ? [shorten(parts.join(""))] : [];
    const found = parts.map((part, place) => {
      const near = joined.slice(Math.max(place - 1, 0), place + 1);
      return near.some(isUnspaced) ? near.filter(isUnspaced) : [shorten(part), ...near, ...whole];
    });
    if (prefix) found.at(-1)?.push(`${prefix}*`);
    return found;
  }

  /** Only quotation marks mean anything. @param {string} text @returns {SearchQuery} */
  function parse(text) {
    const typed = [...text.replace(HOME, "~").matchAll(/["“”„]([^"“”„]*)["“”„]|[^\s"“”„]+/g)].flatMap(([piece, quoted]) => {
      const parts = split(quoted ?? piece.replace(/['’]s\b/g, ""));
      return parts.length ? [term(parts, quoted !== undefined)] : [];
    });
    const telling = typed.filter(({ parts, quoted }) => quoted || !FILLER.has(parts.join("")));
    const terms = [...new Map((telling.length ? telling : typed).map((found) => [JSON.stringify(found), found])).values()];
    const everything = typed.flatMap(({ parts }) => parts);
    const most = terms.length > 2 ? Math.floor((terms.length * 3) / 5) + 1 : terms.length;
    return { terms, phrase: everything.length > 1 ? term(everything, typed.at(-1)?.quoted) : null, most };
  }

  return { HOME, plain, isHump, isUnspaced, term, pairs, needs, parse };
})();
