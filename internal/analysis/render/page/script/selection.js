// The selected item. In the URL it is a lane's key and the item's start, as in
// "gpu0:1500", or "slow:N:M" for one of a range's slowest instances.
import { byID } from "./dom.js";
import { data, laneByGoroutine, laneByKey, lanes, tagOf, waitsUpTo } from "./report.js";
import { cached, change, fitted, state } from "./state.js";
/** @import { Lane } from "./report.js" */
/** @import { Track } from "./track.js" */

/** @typedef {Span & {lane: Lane, track: Track, index: number}} Item */
/** @typedef {Span & {item?: Item, slow?: {range: RangeTotal, instance: Instance, rank: number}}} Choice */

/** @param {Lane} lane @param {Track} track @param {number} index @returns {Item} */
const itemOf = (lane, track, index) => ({ ...track.span(index), lane, track, index: index - track.get("earlier", index) });

/** @param {Item} item */
export const isGap = item => item.track === item.lane.device?.gaps;

/** Returns what the profile says of a gap, if it is one of the longest. @param {Item} item */
export const asWorst = item => isGap(item) ? item.lane.device?.worst[item.index] : undefined;

/** @param {Item} item */
export const keyOf = item => `${item.lane.key}:${item.start}`;

/** A lane of idle time is made of gaps, and between them of those too short to count. @param {Lane} lane */
const tracksOf = lane => lane.kind === "idle" && lane.device ? [lane.device.gaps, lane.track()] : [lane.track()];

/** @param {Lane} lane @param {number} t @param {number} reach */
export function itemNear(lane, t, reach) {
  for (const track of tracksOf(lane)) {
    const index = track.pick(t, reach);
    if (index >= 0) return itemOf(lane, track, index);
  }
}

/** @param {Lane} lane @param {number} start */
export function itemAt(lane, start) {
  for (const track of tracksOf(lane)) {
    const index = track.after(start);
    if (track.start[index] === start) return itemOf(lane, track, index);
  }
}

/** @type {() => Choice | undefined} */
export const selection = cached(() => state.selected, () => {
  const [key, first, second] = state.selected.split(":"), lane = laneByKey.get(key);
  const range = data.ranges?.[+first], instance = range?.slowest?.[+second];
  if (key === "slow" && range && instance) {
    const { start, end, process } = instance;
    const item = lanes.filter(l => l.kind === "ranges" && l.process === process).map(l => itemAt(l, start))
      .find(found => found?.end === end && tagOf(found.track, found.index).text === range.name);
    return { start, end, item, slow: { range, instance, rank: +second } };
  }
  const item = lane && lane.kind !== "heap" ? itemAt(lane, +first) : undefined;
  return item && { start: item.start, end: item.end, item };
});

// A long gap can have had any number of wakers.
const mostInvolved = 12;

/** The lanes that explain the selection: its own, its goroutine's, and its wakers' in turn. */
export const involved = cached(() => state.selected, () => {
  const chosen = selection(), item = chosen?.item, found = new Set(item && [item.lane]);
  if (!chosen) return found;
  /** @param {number | undefined} goroutine */
  function add(goroutine) {
    const lane = laneByGoroutine.get(goroutine);
    if (lane && found.size < mostInvolved) found.add(lane);
  }
  add(chosen.slow?.instance.who ?? item?.track.get("who", item.index));
  for (const lane of found) {
    const track = lane.track(), [first, stop] = track.within(chosen);
    if (track.start[0] > chosen.start) add(data.goroutines[lane.goroutine ?? 0].creator);
    for (let i = first; i < stop && found.size < mostInvolved; i++) {
      for (const { who } of waitsUpTo(track.get("wait", i))) add(who);
      if (tagOf(track, i).isPassedOn) add(track.get("who", i));
      add(track.get("waker", i));
    }
  }
  return found;
});

/** A view of a span, with some of what came before and after it. @param {Span} span */
export const around = ({ start, end }) => fitted(start - (end - start) / 2, end + (end - start) / 2);

/** Selects something and brings it into view. @param {string} selected @param {Span} span */
export function visit(selected, span) {
  change({ selected, ...around(span) });
  byID("timeline").scrollIntoView({ block: "nearest" });
}
