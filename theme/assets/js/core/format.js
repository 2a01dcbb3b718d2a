/** Figures as people read them, to the letter as cca_site/support/text.py writes them. */
var CcaFormat = (() => {
  const NA = "n/a";
  const HALF_A_CENT = 0.005; // a smaller estimate does not change what is shown

  /** `toFixed`, but an exact half goes to the even digit, as in Python. @param {number} value @param {number} digits */
  function fixed(value, digits) {
    const half = (value * 2 ** (digits + 1)) % 2 === 1;
    return (half ? (2 * Math.round((value * 10 ** digits) / 2)) / 10 ** digits : value).toFixed(digits);
  }

  /** With commas between its thousands. @param {number | string | null | undefined} count */
  function number(count) {
    return String(count ?? NA).replace(/(?<!\.\d*)\B(?=(\d{3})+\b)/g, ",");
  }

  /** @param {number | null} usd */
  function dollars(usd) {
    if (usd === null) return NA;
    return usd > 0 && usd < 0.005 ? "<$0.01" : `$${number(fixed(usd, 2))}`;
  }

  /**
   * Dollars, with `~` if a part is estimated and `+` if a part is left out, as `Cost.label` has them.
   * @param {number | null} usd @param {number} estimated @param {string[]} unpriced
   */
  function cost(usd, estimated, unpriced) {
    if (usd === null) return NA;
    const prefix = estimated >= HALF_A_CENT ? "~" : "";
    const suffix = unpriced.length ? "+" : "";
    return `${prefix}${dollars(usd)}${suffix}`;
  }

  /** Such as 950, 12.3k, 140k or 1.2M. @param {number | null} count */
  function compact(count) {
    if (count === null) return NA;
    for (const [suffix, unit] of Object.entries({ B: 1e9, M: 1e6, k: 1e3 })) {
      if (count >= unit * 0.9995) return fixed(count / unit, count < 99.95 * unit ? 1 : 0).replace(/\.0$/, "") + suffix;
    }
    return String(count);
  }

  /** Such as 0.4s, 12s, 3m 05s, 1h 10m or 2d 3h. @param {number | null} milliseconds */
  function duration(milliseconds) {
    if (milliseconds === null) return NA;
    if (milliseconds < 9950) return `${fixed(milliseconds / 1000, 1).replace(/\.0$/, "")}s`;
    const all = Math.floor((milliseconds + 500) / 1000);
    const [hours, minutes, seconds] = [Math.floor(all / 3600), Math.floor(all / 60) % 60, all % 60];
    if (hours >= 48) return `${Math.floor(hours / 24)}d ${hours % 24}h`;
    if (hours) return `${hours}h ${String(minutes).padStart(2, "0")}m`;
    return minutes ? `${minutes}m ${String(seconds).padStart(2, "0")}s` : `${seconds}s`;
  }

  /** Like `duration`, but exact below a second. @param {number | null} milliseconds */
  function took(milliseconds) {
    return milliseconds !== null && milliseconds < 1000 ? `${milliseconds} ms` : duration(milliseconds);
  }

  return { NA, HALF_A_CENT, number, dollars, cost, compact, duration, took };
})();
