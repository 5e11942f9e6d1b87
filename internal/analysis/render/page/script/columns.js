// Draws tracks as a stacked bar for each column of pixels. A colour's height is
// its share of the column's time, so areas are in proportion at every zoom.
import { data } from "./report.js";
/** @import { Color } from "./palette.js" */
/** @import { Sums } from "./sums.js" */
/** @import { Track } from "./track.js" */

// An item of this many pixels has edges of its own.
const wideItem = 3;

/** Returns the times at the edges of equal columns. @param {Span} span @param {number} width */
export function evenEdges({ start, end }, width) {
  const edges = new Float64Array(width + 1);
  for (let x = 0; x <= width; x++) edges[x] = start + x * (end - start) / width;
  return edges;
}

/**
 * Moves the nearest edge to each end of each wide item, which would otherwise end in a stub.
 * @param {Float64Array} edges @param {Track} track
 * @returns {{index: number, left: number, right: number}[]} the wide items
 */
export function snapEdges(edges, track) {
  const width = edges.length - 1, from = edges[0], step = (edges[width] - from) / width, wide = [];
  for (let x = 0, done = 0; x < width; x += wideItem) {
    const middle = from + (x + 0.5) * step, index = track.after(middle);
    if (index === track.count) break;
    const { start, end } = track.span(index);
    if (start > middle || end - start < wideItem * step) continue;
    const left = Math.max(Math.round((start - from) / step), done), right = Math.max(Math.min(Math.round((end - from) / step), width), x + 1);
    edges[left] = Math.max(start, edges[left] - step / 2);
    edges[right] = Math.min(end, edges[right] + step / 2);
    wide.push({ index: index - track.get("earlier", index), left, right });
    done = right;
    x = right - wideItem;
  }
  return wide;
}

// Rounding each column at a different height lets a share of under one pixel
// show in its due part of the columns. Steps of the golden ratio spread best.
const goldenRatio = 0.6180339887;

/**
 * @param {Uint32Array} pixels @param {Float64Array} edges
 * @param {object} bars
 * @param {Sums[]} bars.sums by paint; a full bar is all of them busy
 * @param {Color[]} bars.colors
 * @param {number} bars.top @param {number} bars.height
 * @param {Color} [bars.speck] for a column whose time is too little to show
 */
export function stackColumns(pixels, edges, { sums, colors, top, height, speck }) {
  const width = edges.length - 1, paints = data.paints.length, bottom = top + height - 1;
  const totals = new Float64Array(paints);
  for (let x = 0; x < width; x++) {
    const from = edges[x], to = edges[x + 1];
    for (let i = 0; i < sums.length; i++) sums[i].add(totals, from, to);
    const scale = height / (to - from) / sums.length, rounding = 0.01 + 0.98 * (x * goldenRatio % 1);
    let level = 0, y = 0;
    for (let paint = 0; paint < paints; paint++) {
      if (totals[paint] === 0) continue;
      level += totals[paint] * scale;
      totals[paint] = 0;
      const stop = Math.min(Math.floor(level + rounding), height), pixel = colors[paint].pixel;
      for (; y < stop; y++) pixels[(bottom - y) * width + x] = pixel;
    }
    if (speck && level > 0 && y === 0) pixels[bottom * width + x] = pixels[(bottom - 1) * width + x] = speck.pixel;
  }
}

/** Fills the first rows of each column that touches an item.
 * @param {Uint32Array} pixels @param {Float64Array} edges @param {Track} track @param {Color} color @param {number} rows */
export function flagColumns(pixels, edges, track, color, rows) {
  const width = edges.length - 1;
  for (let x = 0; x < width; x++) {
    const i = track.after(edges[x]);
    if (i === track.count || track.start[i] >= edges[x + 1]) continue;
    for (let y = 0; y < rows; y++) pixels[y * width + x] = color.pixel;
  }
}
