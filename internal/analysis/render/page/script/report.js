// The report, as lanes. A lane is one row of the timeline.
import { byID } from "./dom.js";
import { Sums, total } from "./sums.js";
import { once, unpack } from "./track.js";
/** @import { Track } from "./track.js" */

/** @type {Data} */
export const data = JSON.parse(byID("data").textContent);
export const processes = data.processes ?? [];
export const paintOfTag = Uint32Array.from(data.tags, tag => tag.paint);
export const allOfTag = new Float64Array(data.tags.length).fill(1);

/** @param {string} name */
export const paintNamed = name => data.paints.findIndex(paint => paint.name === name);
export const shortGapPaint = paintNamed("short gaps");

/**
 * @typedef {object} Lane
 * @property {string} key names it in the URL
 * @property {"startup" | "work" | "idle" | "cycles" | "pauses" | "heap" | "ranges" | "goroutine"} kind
 * @property {string} label
 * @property {number} process
 * @property {number} rank among the lanes of its group, less the number that are shown at first
 * @property {string} [group] the same for the rows of one kind of thing
 * @property {() => Track} track
 * @property {() => Sums} sums by paint
 * @property {number} [goroutine]
 * @property {Device} [device]
 */

/** @typedef {{name: string, gaps: Track, worst: DeviceData["worst"], startUp: Track, idle: Lane, work: Lane[]}} Device */

/** @type {Lane[]} */
export const lanes = [];
/** @type {Device[]} */
export const devices = [];

/** @param {Omit<Lane, "track" | "sums">} fields @param {PackedTrack} packed @returns {Lane} */
function addLane(fields, packed) {
  const track = once(() => unpack(packed));
  const lane = { ...fields, track, sums: once(() => new Sums(track(), paintOfTag, data.paints.length, allOfTag)) };
  if (packed.count > 0 || fields.kind === "idle") lanes.push(lane);
  return lane;
}

// With more processes than this, each shows little more than its devices at first.
const isCrowded = processes.length > 2;
const firstLanes = { work: isCrowded ? 1 : 4, ranges: isCrowded ? 0 : 3, goroutines: isCrowded ? 0 : 4 };

/** @param {DeviceData} d @param {number} process */
function addDevice(d, process) {
  const key = `gpu${devices.length}`;
  addLane({ key: `start${devices.length}`, kind: "startup", label: "start-up", process, rank: -1 }, d.startUp);
  const work = d.work.map((row, i) =>
    addLane({ key: `${key}.${i}`, kind: "work", label: i ? "" : d.label, process, group: key, rank: i - firstLanes.work }, row));
  const idle = addLane({ key, kind: "idle", label: "idle, by cause", process, rank: -1 }, d.idle);
  const device = { name: d.name, gaps: unpack(d.gaps), worst: d.worst, startUp: unpack(d.startUp), idle, work };
  for (const lane of [idle, ...work]) lane.device = device;
  devices.push(device);
}

processes.forEach((p, process) => {
  for (const d of p.devices ?? []) addDevice(d, process);
  addLane({ key: `gc${process}`, kind: "cycles", label: "GC cycles", process, rank: -1 }, p.cycles);
  addLane({ key: `stw${process}`, kind: "pauses", label: "program paused", process, rank: isCrowded ? 0 : -1 }, p.pauses);
  addLane({ key: `heap${process}`, kind: "heap", label: "heap", process, rank: isCrowded ? 0 : -1 }, p.heap);
  p.ranges?.forEach((row, i) =>
    addLane({ key: `range${process}.${i}`, kind: "ranges", label: i ? "" : "your ranges", process, group: `range${process}`, rank: i - firstLanes.ranges }, row));
  p.goroutines?.forEach((goroutine, i) => {
    const { id, name, states, isMinor } = data.goroutines[goroutine], rank = Math.max(i - firstLanes.goroutines, isMinor ? 0 : -1);
    if (states) addLane({ key: `g${process}.${id}`, kind: "goroutine", label: name ?? `goroutine ${id}`, process, goroutine, rank }, states);
  });
});

export const hasGaps = devices.some(device => device.idle.track().count > 0);
export const laneByKey = new Map(lanes.map(lane => [lane.key, lane]));
export const laneByGoroutine = new Map(lanes.filter(lane => lane.goroutine).map(lane => [lane.goroutine, lane]));

/** @param {Track} track @param {number} i */
export const tagOf = (track, i) => data.tags[track.get("tag", i)];

/** Returns the time of each paint in a span of some lanes, largest first. @param {Lane[]} some @param {Span} span @returns {Share[]} */
export function sharesIn(some, span) {
  const totals = total(some.map(lane => lane.sums()), data.paints.length, span);
  return Array.from(totals, (ns, paint) => ({ paint, ns })).filter(share => share.ns > 0).sort((a, b) => b.ns - a.ns);
}

/** @param {number | undefined} stack @returns {Frame | undefined} */
export function siteOf(stack) {
  const { frames, site } = data.stacks[stack ?? 0];
  return site < 0 ? undefined : data.frames[frames[site]];
}

/** Keeps the function by which a stack entered the runtime, and none of those below it. @param {number | undefined} stack */
export function withoutInternals(stack) {
  const { frames } = data.stacks[stack ?? 0], outside = frames.findIndex(frame => !data.frames[frame].isRuntime);
  return outside > 1 ? frames.slice(outside - 1) : frames;
}

/** The stacks that a tag's time goes to. @param {Tag} tag @returns {Sampled[]} */
export const stacksOf = tag =>
  tag.mix ? data.mixes[tag.mix] : [{ stack: tag.stack ?? 0, share: 1, site: tag.site }];

/** Returns the waits of a chain, the launcher's first. @param {number | undefined} last */
export function waitsUpTo(last) {
  const waits = [];
  for (let at = last; at; at = data.waits[at].before) waits.push(data.waits[at]);
  return waits.reverse();
}

/** @param {number} goroutine */
export function goroutineName(goroutine) {
  const { id, name } = data.goroutines[goroutine];
  return name ? `${name} (goroutine ${id})` : `goroutine ${id}`;
}
