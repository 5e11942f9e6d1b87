import { byID } from "./dom.js";

/** Items in order of time that do not overlap, with a few numbers for each. */
export class Track {
  /** @param {Float64Array} start @param {Float64Array} end @param {Partial<Record<Column, Uint32Array>>} columns */
  constructor(start, end, columns = {}) {
    this.start = start;
    this.end = end;
    this.columns = columns;
    this.count = start.length;
    // A search of millions of items would spend its time waiting for memory, so
    // it starts from the first item that ends in each bucket of time.
    const buckets = 1 + (this.count >> 3);
    this.origin = start[0] ?? 0;
    this.bucketsPerTime = buckets / ((end[this.count - 1] ?? 0) - this.origin + 1);
    this.firstIn = new Uint32Array(buckets + 1).fill(this.count);
    for (let i = 0, next = 0; i < this.count; i++) {
      for (const bucket = this.bucketOf(end[i]); next <= bucket; next++) this.firstIn[next] = i;
    }
  }

  /** @param {Column} column @param {number} i */
  get(column, i) {
    return this.columns[column]?.[i] ?? 0;
  }

  /** Whether an item is one of several that share a span in an order that is not known; see blend.go. @param {number} i */
  isBlended(i) {
    return this.get("earlier", i) + this.get("later", i) > 0;
  }

  /** Returns an item's span, or its blend's. @param {number} i @returns {Span} */
  span(i) {
    return { start: this.start[i - this.get("earlier", i)], end: this.end[i + this.get("later", i)] };
  }

  /** @param {number} t */
  bucketOf(t) {
    return Math.max(Math.min(Math.floor((t - this.origin) * this.bucketsPerTime), this.firstIn.length - 2), 0);
  }

  /** Returns the first item that ends after t, or count. @param {number} t */
  after(t) {
    const end = this.end, bucket = this.bucketOf(t);
    let low = this.firstIn[bucket], high = this.firstIn[bucket + 1];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (end[middle] > t) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  /** Returns the first item that touches a span, and the first after those that do. @param {Span} span */
  within({ start, end }) {
    const first = this.after(start), last = this.after(end);
    return [first, last < this.count && this.start[last] < end ? last + 1 : last];
  }

  /** Returns the item that a pointer at t means: the one under it, or the longest within reach, or -1.
   * @param {number} t @param {number} reach */
  pick(t, reach) {
    const under = this.after(t);
    if (this.start[under] <= t && this.end[under] - this.start[under] > reach) return under;
    const [first, last] = this.within({ start: t - reach, end: t + reach }), most = 4096;
    let best = -1, longest = -1;
    for (let i = Math.max(first, under - most); i < Math.min(last, under + most); i++) {
      if (this.end[i] - this.start[i] > longest) [best, longest] = [i, this.end[i] - this.start[i]];
    }
    return best;
  }
}

const packedTracks = byID("tracks").textContent;

/** The inverse of track.add in track.go. @param {PackedTrack} packed */
export function unpack({ origin, count, columns, text }) {
  const bytes = atob(packedTracks.slice(...text)), numbers = new Float64Array(2 + columns.length);
  const start = new Float64Array(count), end = new Float64Array(count);
  /** A column that is all zeros takes no room. @type {(Uint32Array | undefined)[]} */
  const values = columns.map(() => undefined);
  for (let i = 0, at = 0, t = origin; i < count; i++) {
    for (let flags = bytes.charCodeAt(at++), n = 0; flags; flags >>= 1, n++) {
      if (!(flags & 1)) continue;
      let value = 0;
      for (let scale = 1, byte = 128; byte & 128; scale *= 128) value += ((byte = bytes.charCodeAt(at++)) & 127) * scale;
      numbers[n] = value;
    }
    start[i] = t += numbers[0];
    end[i] = t += numbers[1];
    for (let c = 0; c < values.length; c++) {
      if (numbers[2 + c] !== 0) (values[c] ??= new Uint32Array(count))[i] = numbers[2 + c];
    }
  }
  return new Track(start, end, Object.fromEntries(columns.map((name, c) => [name, values[c]])));
}

/** Returns a function that calls make once. @template T @param {() => T} make @returns {() => T} */
export function once(make) {
  /** @type {T | undefined} */
  let made;
  return () => made ??= make();
}
