/** @import { Track } from "./track.js" */

/**
 * Adds up a track's time in any span, by class, with work that does not grow
 * with the span. It keeps running totals for each block of items, so that only
 * the items at the span's two ends are read.
 */
export class Sums {
  /**
   * @param {Track} track @param {Uint32Array} classOf for each tag @param {number} classes
   * @param {Float64Array} shareOf for each tag, how much of its time counts
   */
  constructor(track, classOf, classes, shareOf) {
    this.track = track;
    this.tags = track.columns.tag ?? new Uint32Array(track.count);
    this.earlier = track.columns.earlier;
    this.later = track.columns.later;
    this.classOf = classOf;
    this.shareOf = shareOf;
    this.classes = classes;
    this.block = Math.max(16, classes); // so the totals take one number for each item at most
    const blocks = Math.floor(track.count / this.block), running = new Float64Array(blocks && classes);
    this.before = new Float64Array((blocks + 1) * running.length);
    for (let b = 1; b <= blocks; b++) {
      this.addItems(running, (b - 1) * this.block, b * this.block, 1);
      this.before.set(running, b * classes);
    }
  }

  /** Adds each class's time between from and to into totals. @param {Float64Array} totals @param {number} from @param {number} to */
  add(totals, from, to) {
    const { track, block, classes, before } = this;
    const first = track.after(from), last = track.after(to);
    if (first === track.count) return;
    const inner = this.addEdge(totals, from, to, first);
    if (last < inner) return;
    const stop = last === track.count ? last : last - (this.earlier?.[last] ?? 0);
    if (last < track.count) this.addEdge(totals, from, to, last);
    const low = Math.ceil(inner / block), high = Math.floor(stop / block);
    if (low < high) {
      this.addItems(totals, inner, low * block, 1);
      for (let c = 0; c < classes; c++) totals[c] += before[high * classes + c] - before[low * classes + c];
    }
    this.addItems(totals, low < high ? high * block : inner, stop, 1);
  }

  /** Adds the part of an item, or of its blend, that lies between from and to, and returns the next item.
   * @param {Float64Array} totals @param {number} from @param {number} to @param {number} i */
  addEdge(totals, from, to, i) {
    const first = i - (this.earlier?.[i] ?? 0), last = i + (this.later?.[i] ?? 0);
    const start = this.track.start[first], end = this.track.end[last], ns = Math.min(end, to) - Math.max(start, from);
    if (ns > 0) this.addItems(totals, first, last + 1, ns / (end - start));
    return last + 1;
  }

  /** @param {Float64Array} totals @param {number} i @param {number} stop @param {number} share */
  addItems(totals, i, stop, share) {
    const { tags, classOf, shareOf, track: { start, end } } = this;
    for (; i < stop; i++) totals[classOf[tags[i]]] += (end[i] - start[i]) * shareOf[tags[i]] * share;
  }
}

/** Returns each class's time in a span, over several tracks. @param {Sums[]} all @param {number} classes @param {Span} span */
export function total(all, classes, { start, end }) {
  const totals = new Float64Array(classes);
  for (const sums of all) sums.add(totals, start, end);
  return totals;
}

/** Finds the highest of any run of values, with work that grows only with its logarithm. */
export class Peaks {
  /** @param {Uint32Array} values */
  constructor(values) {
    this.levels = [values];
    for (let below = values; below.length > 1; this.levels.push(below)) {
      const pairs = below;
      below = new Uint32Array(pairs.length >> 1).map((_, i) => Math.max(pairs[2 * i], pairs[2 * i + 1]));
    }
  }

  /** @param {number} first @param {number} stop */
  highest(first, stop) {
    let peak = 0;
    for (let level = 0; first < stop; level++, first >>= 1, stop >>= 1) {
      if (first & 1) peak = Math.max(peak, this.levels[level][first++]);
      if (stop & 1) peak = Math.max(peak, this.levels[level][--stop]);
    }
    return peak;
  }
}
