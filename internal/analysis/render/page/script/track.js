/** Items in order of time that do not overlap, with a few numbers for each. */
export class Track {
  /** @param {Float64Array} start @param {Float64Array} end @param {Partial<Record<Column, Uint32Array>>} columns */
  constructor(start, end, columns = {}) {
    this.start = start;
    this.end = end;
    this.columns = columns;
    this.count = start.length;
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

  /** Returns the first item that ends after t, or count. None before low does. @param {number} t */
  after(t, low = 0) {
    const end = this.end;
    let high = low;
    // Callers sweep from left to right, so the answer is usually close.
    for (let reach = 1; high < this.count && end[high] <= t; reach *= 4) {
      low = high + 1;
      high += reach;
    }
    for (high = Math.min(high, this.count); low < high;) {
      const middle = (low + high) >>> 1;
      if (end[middle] > t) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  /** Returns the first item that touches a span, and the first after those that do. @param {Span} span */
  within({ start, end }) {
    const first = this.after(start), last = this.after(end, first);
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

/** The inverse of track.add in track.go. @param {PackedTrack} packed */
export function unpack({ origin, count, columns, data }) {
  const bytes = atob(data ?? "");
  let at = 0;
  function varint() {
    for (let n = 0, scale = 1; ; scale *= 128) {
      const byte = bytes.charCodeAt(at++);
      n += (byte & 127) * scale;
      if (!(byte & 128)) return n;
    }
  }
  const start = new Float64Array(count), end = new Float64Array(count);
  const values = columns.map(() => new Uint32Array(count));
  for (let i = 0, t = origin; i < count; i++) {
    start[i] = t += varint();
    end[i] = t += varint();
    for (let c = 0; c < values.length; c++) values[c][i] = varint();
  }
  return new Track(start, end, Object.fromEntries(columns.map((name, c) => [name, values[c]])));
}

/** Returns a function that calls make once. @template T @param {() => T} make @returns {() => T} */
export function once(make) {
  /** @type {T | undefined} */
  let made;
  return () => made ??= make();
}
