// The timeline's rows: which are shown, and what is drawn in each.
import { evenEdges, flagColumns, snapEdges, stackColumns } from "./columns.js";
import { captionOf } from "./describe.js";
import { byID, el, fill, setText } from "./dom.js";
import { drawHeap, heapScale } from "./heap.js";
import { mark } from "./marks.js";
import { palette, theme } from "./palette.js";
import { data, lanes, processes, siteOf, tagOf } from "./report.js";
import { involved } from "./selection.js";
import { cached, change, everyFrame, state, view } from "./state.js";
import { Surface } from "./surface.js";
import { counted } from "./words.js";
/** @import { Lane } from "./report.js" */

/** @typedef {{lane: Lane, element: HTMLElement, name: HTMLElement, surface: Surface, draw: () => void}} Row */

const laneHeights = { startup: 18, work: 22, idle: 52, cycles: 18, pauses: 18, heap: 48, ranges: 18, goroutine: 28 };
export const flagRows = 3;

const roleWords = { launcher: "launches work", waker: "others wait for it" };

/** @param {Lane} lane */
function sublabelOf(lane) {
  if (lane.kind === "heap") return heapScale(lane.process);
  const { id, name, role } = data.goroutines[lane.goroutine ?? 0];
  return [name && `goroutine ${id}`, role && roleWords[role]].filter(Boolean).join(" · ");
}

/** @param {Lane} lane @param {Tag} tag */
function labelParts(lane, tag) {
  if (lane.kind !== "idle" && lane.kind !== "goroutine") return [captionOf(tag)];
  return [data.paints[tag.paint].name, tag.text, tag.isBetween ? "" : siteOf(tag.stack)?.short];
}

/** @param {Surface} surface @param {Lane} lane @param {Float64Array} edges */
function drawItems(surface, lane, edges) {
  const [first, stop] = lane.track().within(view());
  if (first === stop) return;
  const colors = palette(), track = lane.track(), marked = mark(), markedSums = marked?.sums.get(lane)?.();
  const top = lane.kind === "idle" ? flagRows + 2 : 0, height = surface.height - top;
  const wide = snapEdges(edges, track), flagged = top && lane.device && marked?.byDevice.get(lane.device);
  surface.withPixels(pixels => {
    stackColumns(pixels, edges, { sums: [lane.sums()], colors: markedSums ? colors.dimmed : colors.paints, top, height, speck: colors.ink });
    if (markedSums) stackColumns(pixels, edges, { sums: [markedSums], colors: colors.paints, top, height });
    if (flagged) flagColumns(pixels, edges, flagged.gaps, colors.mark, flagRows);
  });
  wide.forEach(({ index, left, right }, i) => {
    const tag = tagOf(track, index), previous = wide[i - 1], { start, end } = track.span(index);
    if (right - left < 12 || track.end[index] - track.start[index] < 0.8 * (end - start)) return; // or a blend with no one colour
    if (previous?.right === left && tagOf(track, previous.index).paint === tag.paint) surface.box(colors.paper.css, left, top, 1, height);
    const isDimmed = markedSums && markedSums.shareOf[track.get("tag", index)] < 0.5;
    surface.label(isDimmed ? colors.faint.css : colors.inks[tag.paint], Surface.joinFitting(labelParts(lane, tag), right - left), left, right, top + height / 2);
  });
}

export const plotWidth = () => Math.max(byID("plot").clientWidth, 1);

/** Everything but the view that a drawing depends on. */
export const look = () => [byID("plot").clientWidth, devicePixelRatio, theme(), state.mark].join();

/** @type {Map<Lane, Row>} */
const madeRows = new Map();
let scene = "", sceneWidth = 1; // read once a frame, since reading the layout is slow

/** @param {Lane} lane */
function rowOfLane(lane) {
  const made = madeRows.get(lane);
  if (made) return made;
  const name = el("span", "", lane.label), label = el("div", "label", name, el("small", "", sublabelOf(lane)));
  label.title = `${lane.label} ${sublabelOf(lane)}`;
  const element = el("div", `lane ${lane.kind}`, label), surface = new Surface(element);
  surface.reset(1, laneHeights[lane.kind]);
  const draw = cached(() => scene, () => {
    surface.reset(sceneWidth, laneHeights[lane.kind]);
    const edges = evenEdges(view(), sceneWidth);
    if (lane.kind === "heap") drawHeap(surface, lane.process, edges);
    else drawItems(surface, lane, edges);
  });
  const fresh = { lane, element, name, surface, draw };
  madeRows.set(lane, fresh);
  return fresh;
}

const lanesAtATime = 24;

/** @param {Lane[]} some @param {Lane} lane */
const countLike = (some, lane) => some.filter(other => other.group === lane.group).length;

/** The rows that are on the page, from the top. */
export const shownRows = cached(() => `${state.more} ${state.selected}`, () => {
  const shown = lanes.filter(lane => lane.rank < Math.max(state.more, 0) || involved().has(lane)), rows = shown.map(rowOfLane);
  // A row that is empty must not suggest that the hidden ones are too.
  for (const { lane, name } of rows.filter(row => row.lane.group && row.lane.label)) {
    const some = countLike(shown, lane), all = countLike(lanes, lane);
    setText(name, some < all ? `${lane.label} (${some} of ${all})` : lane.label);
  }
  fill(byID("rows"), ...rows.flatMap(({ lane, element }, i) => {
    element.classList.toggle("involved", involved().has(lane));
    const isFirst = processes.length > 1 && lane.process !== rows[i - 1]?.lane.process;
    return [isFirst && el("h3", "", processes[lane.process].name), element];
  }));
  const left = lanes.length - rows.length;
  Object.assign(byID("more-lanes"), { hidden: left === 0, textContent: `Show more (${counted(left, "row")} hidden)` });
  byID("fewer-lanes").hidden = state.more <= 0;
  return rows;
});

// With more rows than this, only those on the screen are drawn.
const alwaysDrawn = 30, scrollMargin = 200;

/** @param {Row} row */
function isNearView({ element }) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > -scrollMargin && top < innerHeight + scrollMargin;
}

export function showLanes() {
  byID("more-lanes").addEventListener("click", () => change({ more: Math.max(state.more, 0) + lanesAtATime }));
  byID("fewer-lanes").addEventListener("click", () => change({ more: 0 }));
  everyFrame(() => {
    const near = shownRows().length <= alwaysDrawn ? shownRows() : shownRows().filter(isNearView);
    [scene, sceneWidth] = [`${look()} ${state.from} ${state.to}`, plotWidth()];
    for (const { draw } of near) draw();
  });
}
