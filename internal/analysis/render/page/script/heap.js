// The heap's lane: its size as an area, under lines for the goal and the limit.
import { el } from "./dom.js";
import { palette } from "./palette.js";
import { facts } from "./parts.js";
import { processes } from "./report.js";
import { Peaks } from "./sums.js";
import { once, unpack } from "./track.js";
import { moment, size } from "./words.js";
/** @import { Surface } from "./surface.js" */

/** A size in KiB over time. 0 means that there is none. */
class Series {
  /** @param {PackedTrack} packed @param {boolean} isStepped whether it holds each value until the next */
  constructor(packed, isStepped) {
    this.track = unpack(packed);
    this.values = this.track.columns.kib ?? new Uint32Array(this.track.count);
    this.peaks = new Peaks(this.values);
    this.peak = this.peaks.highest(0, this.track.count);
    this.isStepped = isStepped;
  }

  /** @param {number} t */
  at(t, next = this.track.after(t)) {
    const { values, track: { start, count } } = this;
    if (this.isStepped || next === 0) return values[next - 1] ?? 0;
    if (next === count) return 0;
    return values[next - 1] + (values[next] - values[next - 1]) * (t - start[next - 1]) / (start[next] - start[next - 1]);
  }

  /** Returns the highest value in each column. @param {Float64Array} edges */
  sample(edges) {
    let first = this.track.after(edges[0]);
    return edges.subarray(1).map((edge, x) => {
      const stop = this.track.after(edge), highest = Math.max(this.at(edges[x], first), this.peaks.highest(first, stop));
      first = stop;
      return highest;
    });
  }
}

// A goal or a limit that is further above the heap than this would flatten it.
const headroom = 4;

const heaps = processes.map(p => once(() => {
  const heap = new Series(p.heap, false), goal = new Series(p.goal, true), limit = new Series(p.limit, true);
  const top = Math.max(1, ...[heap, goal, limit].map(s => s.peak).filter(peak => peak <= headroom * heap.peak));
  return { heap, goal, limit, top };
}));

/** What the lane's height stands for. @param {number} process */
export function heapScale(process) {
  const { top, limit } = heaps[process]();
  return `0 to ${size(top)}` + (limit.peak > top ? `, limit ${size(limit.peak)}` : "");
}

/** @param {Surface} surface @param {number} process @param {Float64Array} edges */
export function drawHeap(surface, process, edges) {
  const { heap, goal, limit, top } = heaps[process](), colors = palette(), { width, height } = surface;
  /** @param {number} kib */
  const rowOf = kib => Math.round((height - 1) - (height - 3) * kib / top);
  surface.withPixels(pixels => {
    /** @param {number} x @param {number} from @param {number} to @param {number} pixel */
    function column(x, from, to, pixel) {
      for (let y = Math.max(from, 0); y <= Math.min(to, height - 1); y++) pixels[y * width + x] = pixel;
    }
    heap.sample(edges).forEach((kib, x) => kib && column(x, rowOf(kib), height, colors.heap.pixel));
    goal.sample(edges).forEach((kib, x, all) => {
      const y = rowOf(kib), before = rowOf(all[x - 1] || kib);
      if (kib) column(x, Math.min(y, before), Math.max(y, before), colors.goal.pixel);
    });
    limit.sample(edges).forEach((kib, x) => kib && x % 8 < 5 && column(x, rowOf(kib) - 1, rowOf(kib), colors.limit.pixel));
  });
}

/** @param {number} process @param {number} t */
export function describeHeap(process, t) {
  const { heap, goal, limit } = heaps[process]();
  /** @param {Series} series */
  const value = series => series.at(t) > 0 && size(series.at(t));
  return [el("strong", "", `Heap at ${moment(t)}`), facts([["size", value(heap) || "not known"], ["goal", value(goal)], ["limit", value(limit)]])];
}
