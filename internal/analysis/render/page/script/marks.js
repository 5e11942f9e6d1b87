// A mark picks out some of the time, and the gaps that hold it. The page calls it
// a highlight, since the GC marks too. In the URL it is "cause:NAME", "site:N",
// or a flame graph's name and a node, as in "idle:12".
import { idleTree, sharesOf, trees } from "./calltree.js";
import { data, devices, paintNamed, paintOfTag, processes, shortGapPaint } from "./report.js";
import { cached, change, state } from "./state.js";
import { Sums } from "./sums.js";
import { once, Track } from "./track.js";
import { counted } from "./words.js";
/** @import { Feed } from "./calltree.js" */
/** @import { Device } from "./report.js" */

/** Returns the parts of the idle time that a row of the table of sites adds up. @param {number} site */
const feedsOfSite = site => idleTree().feeds.filter(feed => feed.site === site);

/**
 * @typedef {object} Wanted
 * @property {string} name
 * @property {Float64Array[]} shares for each process, how much of each tag's time is marked
 * @property {Feed[]} feeds the marked stacks; a cause has none
 * @property {boolean} [isWork] whether it is GPU work, and not idle time
 */

/** @returns {Wanted | undefined} */
function parseMark() {
  const [kind, value] = state.mark.split(":");
  const n = /^\d+$/.test(value) ? +value : -1;
  const tree = trees.get(kind)?.();
  if (tree && n > 0 && n < tree.parents.length) {
    const feeds = tree.feedsUnder(n);
    return { name: tree.fullLabel(n), shares: sharesOf(feeds), feeds, isWork: kind === "gpu" };
  }
  const paint = paintNamed(value);
  if (kind === "cause" && paint >= 0) {
    const shares = Float64Array.from(paintOfTag, p => +(p === paint));
    return { name: value, shares: processes.map(() => shares), feeds: [] };
  }
  const site = data.sites[n];
  if (kind === "site" && site && n > 0) {
    const feeds = feedsOfSite(n);
    return { name: `${data.paints[site.paint].name} at ${site.where || site.detail}`, shares: sharesOf(feeds), feeds };
  }
}

/**
 * Returns a device's gaps that hold marked time, short ones too, and that time in each.
 * Marked work marks the gap that it ended.
 * @param {Device} device @param {Float64Array} shares
 */
function markedGaps({ gaps, idle }, shares) {
  const pieces = idle.track();
  const [start, end, times] = [0, 1, 2].map(() => new Float64Array(pieces.count));
  let count = 0;
  for (let i = 0, gap = 0; i < pieces.count; i++) {
    while (gaps.end[gap] <= pieces.start[i]) gap++;
    const isShort = !(gaps.start[gap] <= pieces.start[i]);
    const ofWork = isShort ? 0 : shares[gaps.get("tag", gap)];
    const ns = (ofWork || shares[pieces.get("tag", i)]) * (pieces.end[i] - pieces.start[i]);
    if (ns === 0) continue;
    const from = isShort ? pieces.start[i] : gaps.start[gap];
    if (start[count - 1] !== from) {
      start[count] = from;
      end[count] = isShort ? pieces.end[i] : gaps.end[gap];
      count++;
    }
    times[count - 1] += ns;
  }
  return { gaps: new Track(start.slice(0, count), end.slice(0, count)), times: times.slice(0, count) };
}

/** Says which gaps are marked, as in "50 gaps with assist". @param {Wanted} wanted @param {number} count */
function describeMark({ name, feeds, isWork }, count) {
  if (name === data.paints[shortGapPaint].name) return counted(count, "short gap");
  if (isWork) return `${counted(count, "gap")} before ${name}`;
  // Samples are added up over all gaps, so they do not say which gap had which line.
  const isSampled = feeds.some(feed => feed.share < 1) && feeds.every(feed => data.tags[feed.tag].mix);
  return `${counted(count, "gap")} ${isSampled ? "that may include" : "with"} ${name}`;
}

export const mark = cached(() => state.mark, () => {
  const wanted = parseMark();
  if (!wanted) return undefined;
  const byDevice = new Map(devices.map(device => [device, markedGaps(device, wanted.shares[device.idle.process])]));
  const gapCount = [...byDevice.values()].reduce((n, { gaps }) => n + gaps.count, 0);
  const lanes = devices.flatMap(device => wanted.isWork ? device.work : [device.idle]);
  return {
    ...wanted,
    description: describeMark(wanted, gapCount),
    byDevice,
    /** The marked time, in the lanes that can have any. */
    sums: new Map(lanes.map(lane => [
      lane, once(() => new Sums(lane.track(), paintOfTag, data.paints.length, wanted.shares[lane.process])),
    ])),
  };
});

/** Returns the CPU samples of all gaps that stand for a tag's time, most first. The marked ones come before all others.
 * @param {Tag} tag */
export function samplesOf(tag) {
  const feeds = mark()?.feeds.filter(feed => data.tags[feed.tag].mix === tag.mix) ?? [];
  const marked = new Set(feeds.map(feed => feed.stack));
  return data.mixes[tag.mix ?? 0].toSorted((a, b) => +marked.has(b.stack) - +marked.has(a.stack) || b.share - a.share);
}

const hasLongGaps = devices.some(device => device.gaps.count > 0);

/** The gaps that the list shows, and that next and previous go through. @param {Device} device */
export const listedGaps = device =>
  mark()?.byDevice.get(device)?.gaps ?? (hasLongGaps ? device.gaps : device.idle.track());

/** Sets a mark, or clears it if it is set. @param {string} name */
export const toggleMark = name => change({ mark: state.mark === name ? "" : name, skip: 0 });
