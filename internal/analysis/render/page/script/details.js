// The panel that explains the selection.
import { chainView } from "./chain.js";
import { factsOf, placeOf, sentence, titleOf, whoLine } from "./describe.js";
import { appendSome, byID, el, fill } from "./dom.js";
import { mark, samplesOf } from "./marks.js";
import { facts, shareBar, shareLine, stackView } from "./parts.js";
import { data, laneByGoroutine, processes, sharesIn, tagOf, withoutInternals } from "./report.js";
import { around, asWorst, isGap, selection } from "./selection.js";
import { cached, change, everyFrame, state } from "./state.js";
import { destination, step, stepNoun } from "./steps.js";
import { duration, grouped, moment, percent } from "./words.js";
/** @import { Child } from "./dom.js" */
/** @import { Lane } from "./report.js" */
/** @import { Choice } from "./selection.js" */

/** @typedef {{tag: Tag, who: number, waker: number, wait: number, ns: number, isBlended: boolean}} Reason */

/** Sums a lane's time in a span by all that is known of it, largest first. @param {Lane} lane @param {Span} span */
function reasonsIn(lane, span) {
  /** @type {Map<string, Reason>} */
  const reasons = new Map();
  const track = lane.track(), [first, stop] = track.within(span);
  for (let i = first - track.get("earlier", first); i < stop + track.get("later", stop - 1); i++) {
    const { start, end } = track.span(i);
    const who = track.get("who", i), waker = track.get("waker", i), wait = track.get("wait", i);
    const key = `${track.get("tag", i)} ${who} ${waker} ${wait}`;
    const reason = reasons.get(key) ?? { tag: tagOf(track, i), who, waker, wait, ns: 0, isBlended: false };
    reason.ns += (track.end[i] - track.start[i]) * (Math.min(end, span.end) - Math.max(start, span.start)) / (end - start || 1);
    reason.isBlended ||= track.isBlended(i);
    reasons.set(key, reason);
  }
  return withoutRepeats([...reasons.values()].sort(byTime)).sort(byTime);
}

/** @param {Reason} a @param {Reason} b */
const byTime = (a, b) => b.ns - a.ns;

/** Sums the reasons that differ only deep in the runtime into the first of them. @param {Reason[]} reasons */
function withoutRepeats(reasons) {
  /** @type {Map<string, Reason>} */
  const kept = new Map();
  for (const reason of reasons) {
    const { tag, who, waker, wait } = reason;
    const outward = { ...tag, stack: withoutInternals(tag.stack), next: withoutInternals(tag.next) };
    const key = JSON.stringify([outward, who, waker, wait]), first = kept.get(key);
    kept.set(key, first ? { ...first, ns: first.ns + reason.ns, isBlended: first.isBlended || reason.isBlended } : reason);
  }
  return [...kept.values()];
}

/** Sums the samples of each line and caller, under the stack of the first. @param {Sampled[]} samples */
function byLine(samples) {
  /** @type {Map<string, Sampled>} */
  const lines = new Map();
  for (const sample of samples) {
    const { frames, site, caller, inC } = data.stacks[sample.stack];
    const key = `${frames[site]} ${caller} ${inC}`, first = lines.get(key);
    lines.set(key, first ? { ...first, share: first.share + sample.share } : sample);
  }
  return [...lines.values()];
}

/** Where in the code a tag's time went. @param {Tag} tag @param {boolean} isOpen @returns {Child[]} */
function stacksView(tag, isOpen) {
  // A long gap has samples of its own. A highlight of code comes from those of all gaps, which must then be shown.
  const item = selection()?.item, isMarked = !!mark()?.feeds.length;
  const ofGap = item && tag.mix && !isMarked ? asWorst(item)?.mixes[tag.paint] : undefined;
  const samples = byLine(ofGap ?? samplesOf(tag)).slice(0, 3);
  const source = ofGap ? "These shares come from samples." : "These shares come from the samples of all such gaps together.";
  const own = tag.isBetween
    ? facts([["ran from", stackView(tag.stack)], ["up to", stackView(tag.next)]])
    : stackView(tag.stack, isOpen);
  return [
    own, el("p", "faint", tag.note), !!tag.mix && el("p", "faint", `${tag.mixNote ?? ""} ${source}`),
    facts(samples.map(({ stack, share }) => [percent(share * 100, 100), stackView(stack)])),
  ];
}

/** @param {Reason} reason @param {boolean} isOpen @param {boolean} isAlone */
function reasonView({ tag, who, waker, wait, ns, isBlended }, isOpen, isAlone) {
  return el("div", "reason",
    el("p", "", !isAlone && el("b", "", `${duration(ns)}: `), ...sentence(tag, who), "."),
    ...stacksView(tag, isOpen),
    facts([["woken by", whoLine(waker), stackView(tag.wakerStack)]]),
    chainView(wait, tag.isPassedOn ? who : 0),
    isBlended && el("p", "faint", "The report says how long this took, but not exactly when."));
}

/** @param {Lane} lane @param {Span} span */
function causesView(lane, span) {
  const reasons = reasonsIn(lane, span);
  return sharesIn([lane], span).map((share, rank) => {
    const own = reasons.filter(reason => reason.tag.paint === share.paint), list = el("div", "");
    const more = appendSome(list, own, 2, reason => reasonView(reason, rank === 0 && reason === own[0], own.length === 1));
    const cause = el("details", "cause", el("summary", "", shareLine(share, span.end - span.start)), list, more);
    cause.open = 20 * share.ns > span.end - span.start; // less is not worth the room
    return cause;
  });
}

/** The profile explains short gaps only as a whole. @returns {Child[]} */
function shortGapsView() {
  const causes = data.shortGaps ?? [], whole = causes.reduce((sum, share) => sum + share.ns, 0);
  return [
    el("h3", "", "All short gaps together, estimated"), shareBar(causes, whole), ...causes.map(share => shareLine(share, whole)),
    el("p", "faint", "To see the cause of this one, run gonvtx with a lower --min-gap."),
  ];
}

/** @param {Choice} chosen @returns {{title: string, body: Child[]}} */
function explain(chosen) {
  const { item, slow } = chosen, length = chosen.end - chosen.start;
  const who = slow?.instance.who ?? item?.track.get("who", item.index) ?? 0, own = laneByGoroutine.get(who);
  const meanwhile = own && (slow || item?.lane.kind === "ranges") ? [el("h3", "", "What its goroutine did meanwhile"), ...causesView(own, chosen)] : [];
  if (slow) {
    // The causes include what its wakers lost. If they lost nothing, the goroutine's own states say the same.
    const causes = slow.instance.causes ?? [], states = own ? sharesIn([own], chosen) : [];
    const isNews = causes.some(({ paint, ns }) => 100 * Math.abs(ns - (states.find(s => s.paint === paint)?.ns ?? 0)) > length);
    return {
      title: `${slow.range.name}, ${duration(length)}`,
      body: [
        el("p", "faint", `at ${moment(chosen.start)} · ${processes[slow.instance.process].name}`),
        shareBar(causes, length), ...isNews ? causes.map(share => shareLine(share, length)) : [],
        facts([
          ["slowest", `number ${slow.rank + 1} of ${grouped(slow.range.count)}`],
          ["median", duration(slow.range.p50)],
          ["started by", whoLine(who)],
        ]),
        ...meanwhile,
      ],
    };
  }
  if (!item) return { title: "", body: [] };
  const place = el("p", "faint", placeOf(item));
  if (item.lane.kind === "idle" && !isGap(item)) {
    return { title: titleOf(item), body: [place, factsOf(item, true), ...shortGapsView()] };
  }
  const body = isGap(item)
    ? [place, shareBar(sharesIn([item.lane], item), length), factsOf(item, true), ...causesView(item.lane, item)]
    : item.lane.kind === "goroutine" ? [place, ...causesView(item.lane, item)] : [place, factsOf(item, true), ...meanwhile];
  return { title: titleOf(item), body };
}

/** Says where a button leads, and dims it if that is nowhere. It is not disabled, which would take the focus from it.
 * @param {string} id @param {1 | -1} direction @param {string} word @param {string} key */
function labelStep(id, direction, word, key) {
  const element = byID(id);
  element.ariaLabel = `${word} ${stepNoun()}`;
  element.title = `${element.ariaLabel} (${key})`;
  element.ariaDisabled = String(!destination(direction));
}

export function showDetails() {
  byID("previous").addEventListener("click", () => step(-1));
  byID("next").addEventListener("click", () => step(1));
  byID("fit").addEventListener("click", fitSelection);
  byID("deselect").addEventListener("click", () => change({ selected: "" }));
  everyFrame(cached(() => `${state.selected} ${state.mark}`, () => {
    const chosen = selection();
    // The button that had the focus may be about to go.
    if (byID(chosen ? "invitation" : "details").contains(document.activeElement)) byID("plot").focus({ preventScroll: true });
    byID("details").hidden = !chosen;
    byID("invitation").hidden = !!chosen;
    if (!chosen) return;
    labelStep("previous", -1, "Previous", "P");
    labelStep("next", 1, "Next", "N");
    const { title, body } = explain(chosen);
    byID("details-title").textContent = title;
    fill(byID("details-body"), ...body);
  }));
}

export function fitSelection() {
  const chosen = selection();
  if (chosen) change(around(chosen));
}
