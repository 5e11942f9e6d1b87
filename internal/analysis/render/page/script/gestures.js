// Mouse, touch and keyboard on the timeline.
import { tooltipOf } from "./describe.js";
import { fitSelection } from "./details.js";
import { byID } from "./dom.js";
import { describeHeap } from "./heap.js";
import { shownRows } from "./lanes.js";
import { cover } from "./overlay.js";
import { data } from "./report.js";
import { itemNear, keyOf } from "./selection.js";
import { change, fitted, glide, pan, setHeld, state, view, zoom } from "./state.js";
import { step } from "./steps.js";
import { offerTooltip } from "./tooltip.js";
/** @import { Point } from "./tooltip.js" */

const plot = byID("plot");

// How far a pointer may be from what it means, or move in a click, in pixels.
const mouseSlack = 3, fingerSlack = 10;

/** From 0 at the plot's left to 1 at its right. @param {number} x */
const across = x => (x - plot.getBoundingClientRect().left) / plot.clientWidth;

/** @param {number} x */
const timeUnder = x => state.from + across(x) * (state.to - state.from);

/** @param {Point} at @param {number} slack */
function hit({ x, y }, slack) {
  const lane = shownRows().find(({ element }) => {
    const { top, bottom } = element.getBoundingClientRect();
    return y >= top && y < bottom;
  })?.lane;
  return { lane, item: lane && lane.kind !== "heap" ? itemNear(lane, timeUnder(x), timeUnder(x + slack) - timeUnder(x)) : undefined };
}

/** Each pointer that is down holds on to the time that it touched: one pans, and two zoom as well. */
function followPointers() {
  /** @type {Map<number, {x: number, t: number, firstX: number}>} */
  const down = new Map();
  let isClick = false, isSweep = false;
  /** @param {PointerEvent} event */
  const slackOf = event => event.pointerType === "touch" ? fingerSlack : mouseSlack;
  /** @param {{x: number, t: number}} p */
  const swept = p => ({ start: Math.min(p.t, timeUnder(p.x)), end: Math.max(p.t, timeUnder(p.x)) });
  function holdOn() {
    for (const p of down.values()) p.t = timeUnder(p.x);
  }
  plot.addEventListener("pointerdown", event => {
    if (event.button !== 0) return;
    down.set(event.pointerId, { x: event.clientX, t: 0, firstX: event.clientX });
    holdOn();
    [isClick, isSweep] = [down.size === 1, event.shiftKey];
    plot.setPointerCapture(event.pointerId);
    setHeld(true);
  });
  plot.addEventListener("pointermove", event => {
    const moved = down.get(event.pointerId), [a, b] = down.values();
    if (!moved) return;
    moved.x = event.clientX;
    isClick &&= Math.abs(moved.x - moved.firstX) <= slackOf(event);
    if (isClick) return;
    if (isSweep) return cover(byID("sweep"), swept(moved), view());
    const length = b ? Math.abs(a.t - b.t) / Math.max(Math.abs(across(a.x) - across(b.x)), 0.01) : state.to - state.from;
    glide(a.t - across(a.x) * length, a.t + (1 - across(a.x)) * length);
  });
  plot.addEventListener("pointerup", event => {
    const lifted = down.get(event.pointerId);
    if (lifted && isClick) {
      const { item } = hit(event, slackOf(event));
      change({ selected: item ? keyOf(item) : "" });
    } else if (lifted && isSweep) {
      change(fitted(swept(lifted).start, swept(lifted).end));
    }
    release(event);
  });
  plot.addEventListener("pointercancel", release);
  /** @param {PointerEvent} event */
  function release(event) {
    down.delete(event.pointerId);
    holdOn();
    byID("sweep").hidden = true;
    setHeld(down.size > 0);
  }
}

/** The plain wheel is left to scroll the page. A touchpad's pinch comes as a wheel with Ctrl. @param {WheelEvent} event */
function followWheel(event) {
  const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30, right = scale * event.deltaX, down = scale * event.deltaY;
  if (event.ctrlKey || event.metaKey) zoom(Math.exp(Math.sign(down) * Math.min(Math.abs(down) / 100, 0.4)), across(event.clientX));
  else if (event.shiftKey || Math.abs(right) > Math.abs(down)) pan((right || down) / plot.clientWidth);
  else return;
  event.preventDefault();
}

const zoomIn = () => zoom(0.5), zoomOut = () => zoom(2), zoomAll = () => change(fitted(data.start, data.end));
const panLeft = () => pan(-0.2), panRight = () => pan(0.2);

/** @type {Map<string, () => void>} */
const shortcuts = new Map(Object.entries({
  "+": zoomIn, "=": zoomIn, w: zoomIn, "-": zoomOut, s: zoomOut, 0: zoomAll,
  ArrowLeft: panLeft, a: panLeft, ArrowRight: panRight, d: panRight,
  n: () => step(1), p: () => step(-1), f: fitSelection,
  Escape: () => change(state.selected ? { selected: "" } : { mark: "", skip: 0 }),
}));

export function followGestures() {
  followPointers();
  plot.addEventListener("wheel", followWheel, { passive: false });
  plot.addEventListener("dblclick", fitSelection);
  byID("zoom-in").addEventListener("click", zoomIn);
  byID("zoom-out").addEventListener("click", zoomOut);
  byID("zoom-all").addEventListener("click", zoomAll);
  addEventListener("keydown", event => {
    const action = shortcuts.get(event.key) ?? shortcuts.get(event.key.toLowerCase());
    if (!action || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
  offerTooltip(plot, at => {
    const { lane, item } = hit(at, mouseSlack);
    return lane?.kind === "heap" ? describeHeap(lane.process, timeUnder(at.x)) : item && tooltipOf(item);
  });
}
