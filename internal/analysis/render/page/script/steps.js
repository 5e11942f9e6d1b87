// Next and previous: through a range's slowest instances if one is selected, and otherwise through the gaps.
import { listedGaps } from "./marks.js";
import { data, devices, hasGaps, tagOf } from "./report.js";
import { itemAt, keyOf, selection, visit } from "./selection.js";
import { state } from "./state.js";

/** @typedef {{key: string, span: Span}} Destination */

/** @param {number} range @param {number} rank 0 for the slowest */
export const slowKey = (range, rank) => `slow:${range}:${rank}`;

/** Returns the selected range, and its place among the slowest: -1 if it is not one of them. */
function selectedRange() {
  const chosen = selection(), item = chosen?.item, ranges = data.ranges ?? [];
  if (chosen?.slow) return { index: ranges.indexOf(chosen.slow.range), rank: chosen.slow.rank };
  if (item?.lane.kind !== "ranges") return undefined;
  const name = tagOf(item.track, item.index).text;
  const index = ranges.findIndex(range => range.name === name);
  const rank = ranges[index]?.slowest?.findIndex(({ process, start, end }) =>
    process === item.lane.process && start === item.start && end === item.end) ?? -1;
  return rank >= 0 || !hasGaps ? { index, rank } : undefined;
}

/** What next and previous go through now. */
export const stepNoun = () => selectedRange() || !hasGaps ? "slow range" : "gap";

/** @param {1 | -1} direction @returns {Destination | undefined} */
function nearestGap(direction) {
  const chosen = selection(), own = chosen?.item?.lane.device;
  const t = chosen?.start ?? state.from;
  // A highlight may have no gaps on the selection's device.
  const among = own && listedGaps(own).count > 0 ? [own] : devices;
  const near = among.flatMap(device => {
    const gaps = listedGaps(device);
    let index = gaps.after(t);
    if (direction < 0) index--;
    else if (chosen && gaps.start[index] <= t) index++;
    if (index < 0 || index >= gaps.count) return [];
    return itemAt(device.idle, gaps.start[index]) ?? [];
  });
  const [gap] = near.sort((a, b) => direction * (a.start - b.start));
  return gap && { key: keyOf(gap), span: gap };
}

/** Returns where next (1) or previous (-1) leads, if anywhere. @param {1 | -1} direction
 * @returns {Destination | undefined} */
export function destination(direction) {
  if (stepNoun() === "gap") return nearestGap(direction);
  const { index, rank } = selectedRange() ?? { index: 0, rank: -1 };
  const instance = data.ranges?.[index]?.slowest?.[rank + direction];
  return instance && { key: slowKey(index, rank + direction), span: instance };
}

/** @param {1 | -1} direction */
export function step(direction) {
  const to = destination(direction);
  if (to) visit(to.key, to.span);
}
