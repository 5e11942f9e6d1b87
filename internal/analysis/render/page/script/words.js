// Formats quantities as package words does.

/** @param {number} v */
const digits = v => v.toFixed(v < 9.995 ? 2 : v < 99.95 ? 1 : 0);

/** @param {number} ns */
export function duration(ns) {
  if (ns < 1000) return `${Math.round(ns)} ns`;
  if (ns < 999.5e3) return `${digits(ns / 1e3)} µs`;
  return ns < 999.5e6 ? `${digits(ns / 1e6)} ms` : `${digits(ns / 1e9)} s`;
}

/** @param {number} kib */
export function size(kib) {
  const units = ["KiB", "MiB", "GiB", "TiB"];
  const unit = Math.min(Math.floor(Math.log2(Math.max(kib, 1)) / 10), units.length - 1);
  return `${digits(kib / 1024 ** unit)} ${units[unit]}`;
}

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
  const share = 100 * part / Math.max(whole, 1);
  return part > 0 && share < 0.05 ? "<0.1%" : `${share.toFixed(1)}%`;
}

/** A time on the report's clock, with enough digits to tell apart times one step apart. @param {number} ns */
export function moment(ns, step = 1e5) {
  return `${(ns / 1e9).toFixed(clamp(9 - Math.floor(Math.log10(step) + 1e-9), 0, 9))} s`;
}

/** @param {number} n */
export const grouped = n => n.toLocaleString("en");

/** @param {number} n @param {string} noun */
export const counted = (n, noun) => `${grouped(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} v @param {number} low @param {number} high */
export const clamp = (v, low, high) => Math.max(low, Math.min(v, high));
