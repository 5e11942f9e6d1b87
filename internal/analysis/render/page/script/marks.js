// A mark picks out some of the time, and the gaps that hold it. In the URL it is
// "cause:NAME", "site:N", or a flame graph's name and a node, as in "idle:12".
import { idleTree, trees } from "./calltree.js";
import { data, devices, paintNamed, paintOfTag } from "./report.js";
import { cached, change, state } from "./state.js";
import { Sums } from "./sums.js";
import { once, Track } from "./track.js";
/** @import { Device } from "./report.js" */

/** Shares is how much of each tag's time is marked. @returns {{name: string, shares: Float64Array, isWork?: boolean} | undefined} */
function parseMark() {
  const [kind, value] = state.mark.split(":"), n = /^\d+$/.test(value) ? +value : -1;
  const tree = trees.get(kind)?.(), site = data.sites?.[n], paint = paintNamed(value);
  if (tree && n > 0 && n < tree.parents.length) return { name: tree.label(n), shares: tree.sharesUnder(n), isWork: kind === "gpu" };
  if (kind === "cause" && paint >= 0) return { name: value, shares: Float64Array.from(paintOfTag, p => +(p === paint)) };
  if (kind === "site" && site) {
    const { name } = data.paints[site.paint];
    const shares = idleTree().sharesWhere(({ tag, stack }) =>
      paintOfTag[tag] === site.paint && (data.stacks[stack].place ?? 0) === site.place && (name !== "cuda_api" || data.tags[tag].text === site.call));
    return { name: `${name} at ${site.where || site.detail}`, shares };
  }
}

/** Returns the marked time in each of a device's gaps. Marked work marks the gap that it ended.
 * @param {Device} device @param {Float64Array} shares */
function markedTimes({ gaps, idle }, shares) {
  const pieces = idle.track(), times = new Float64Array(gaps.count);
  for (let gap = 0; gap < gaps.count; gap++) {
    const ofWork = shares[gaps.get("tag", gap)];
    for (let i = pieces.after(gaps.start[gap]); i < pieces.count && pieces.start[i] < gaps.end[gap]; i++) {
      times[gap] += (ofWork || shares[pieces.get("tag", i)]) * (pieces.end[i] - pieces.start[i]);
    }
  }
  return times;
}

export const mark = cached(() => state.mark, () => {
  const parsed = parseMark();
  if (!parsed) return undefined;
  const byDevice = new Map(devices.map(device => {
    const times = markedTimes(device, parsed.shares);
    /** @param {number} _ @param {number} i */
    const holds = (_, i) => times[i] > 0;
    return [device, { times, gaps: new Track(device.gaps.start.filter(holds), device.gaps.end.filter(holds)) }];
  }));
  const lanes = devices.flatMap(device => parsed.isWork ? device.work : [device.idle]);
  return {
    name: parsed.name,
    phrase: `${parsed.isWork ? "before" : "with"} ${parsed.name}`,
    isWork: parsed.isWork,
    byDevice,
    gapCount: [...byDevice.values()].reduce((n, { gaps }) => n + gaps.count, 0),
    /** The marked time, in the lanes that can have any. */
    sums: new Map(lanes.map(lane => [lane, once(() => new Sums(lane.track(), paintOfTag, data.paints.length, parsed.shares))])),
  };
});

/** Sets a mark, or clears it if it is set. @param {string} name */
export const toggleMark = name => change({ mark: state.mark === name ? "" : name, skip: 0 });
