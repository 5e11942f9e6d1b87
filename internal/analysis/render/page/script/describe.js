// Says what an item of the timeline is: briefly in a tooltip, or in full.
import { code, el } from "./dom.js";
import { facts, nameOr, shareBar, shareLine, siteLine, stackView } from "./parts.js";
import { data, goroutineName, lanes, processes, sharesIn, tagOf } from "./report.js";
import { asWorst, isGap } from "./selection.js";
import { duration, moment } from "./words.js";
/** @import { Child } from "./dom.js" */
/** @import { Item } from "./selection.js" */

/** @param {Tag} tag */
export const captionOf = tag => tag.text || data.paints[tag.paint].name;

/** @param {Item} item */
export function titleOf(item) {
  const length = duration(item.end - item.start);
  if (item.lane.kind === "idle") return `${isGap(item) ? "Gap" : "Short gap"} of ${length}`;
  const tag = tagOf(item.track, item.index), isState = item.lane.kind === "goroutine";
  return `${item.track.isBlended(item.index) ? "Several states" : isState ? data.paints[tag.paint].name : captionOf(tag)}, ${length}`;
}

/** @param {Item} item */
export const placeOf = item => `at ${moment(item.start)} · ${item.lane.device?.name ?? processes[item.lane.process].name}`;

/** @param {number} goroutine */
export const whoLine = goroutine => goroutine > 0 && el("span", "who", goroutineName(goroutine));

/** Returns the launcher's innermost range over most of a gap. @param {Item} gap */
export function rangeAround(gap) {
  const launcher = gap.track.get("who", gap.index);
  let name, shortest = Infinity;
  for (const lane of lanes.filter(l => l.kind === "ranges" && l.process === gap.lane.process)) {
    const track = lane.track(), i = track.after((gap.start + gap.end) / 2), { start, end } = track.span(i), owner = track.get("who", i);
    const isMost = 2 * (Math.min(end, gap.end) - Math.max(start, gap.start)) > gap.end - gap.start;
    if (isMost && end - start <= shortest && (owner === launcher || !owner || !launcher)) [name, shortest] = [tagOf(track, i).text, end - start];
  }
  return name;
}

/** Returns the tags of the GPU's work on either side of a gap. @param {Item} gap */
export function workAround(gap) {
  if (isGap(gap)) return { previous: data.tags[gap.track.get("before", gap.index)], next: tagOf(gap.track, gap.index) };
  // A short gap does not record them, to keep the page small.
  let previous = data.tags[0], next = data.tags[0];
  for (const lane of gap.lane.device?.work ?? []) {
    const track = lane.track(), i = track.after(gap.start);
    if (track.end[i - 1] === gap.start) previous = tagOf(track, i - 1);
    if (track.start[i] === gap.end) next = tagOf(track, i);
  }
  return { previous, next };
}

/** @param {Item} item @param {boolean} isFull whether to give whole stacks */
export function factsOf(item, isFull) {
  const { track, index, lane } = item, tag = tagOf(track, index), who = whoLine(track.get("who", index));
  const stack = isFull ? stackView : siteLine;
  if (lane.kind === "idle") {
    const range = rangeAround(item), { previous, next } = workAround(item);
    const where = asWorst(item)?.where;
    return facts([
      ["main line", !!where && el("code", "", where)],
      ["previous work", nameOr(previous.text), isFull && stack(previous.stack)],
      ["next work", nameOr(next.text), isFull && stack(next.stack)],
      ["launched by", who, isFull && !!tag.note && el("p", "faint", tag.note)],
      ["in range", range !== undefined && code(range)],
    ]);
  }
  if (track.isBlended(index)) return el("p", "faint", blendNote);
  if (lane.kind === "goroutine") {
    return el("div", "", el("p", "", ...sentence(tag, track.get("who", index)), "."),
      facts([["at", !tag.isBetween && stack(tag.stack)], ["woken by", whoLine(track.get("waker", index)), stack(tag.wakerStack)]]));
  }
  const term = { startup: "", work: "launched by", pauses: "paused by", cycles: "started by", ranges: "started by", heap: "" }[lane.kind];
  return el("div", "", facts([[term, who, isFull ? stackView(tag.stack, true) : stack(tag.stack)]]), el("p", "faint", tag.note));
}

/** Says who did what. @param {Tag} tag @param {number} who @returns {Child[]} */
export const sentence = ({ subject, says = "", text = "" }, who) =>
  [whoLine(who) || subject, ` ${says}`, !says.includes(text) && ` (${text})`];

export const blendNote = "The report says how long each state lasted, but not their order.";

/** @param {Item} item @returns {Child[]} */
export function tooltipOf(item) {
  const length = item.end - item.start, shares = isGap(item) || item.track.isBlended(item.index) ? sharesIn([item.lane], item) : [];
  return [
    el("strong", "", titleOf(item)), el("p", "faint", placeOf(item)),
    shares.length > 0 && shareBar(shares, length), ...shares.map(share => shareLine(share, length)),
    factsOf(item, false),
  ];
}
