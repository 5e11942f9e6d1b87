// What the user is looking at. All of it is in the URL's fragment.
import { data } from "./report.js";
import { clamp } from "./words.js";

const initial = {
  from: data.first[0],
  to: data.first[1],
  selected: "", // see selection.js
  mark: "", // see marks.js
  device: data.stalled, // whose figures the legend has
  graph: "idle",
  order: "length", // of the list of gaps
  skip: 0, // gaps before the list's first
  more: 0, // extra lanes
};

/** @typedef {typeof initial} State */

/** @type {Readonly<State>} */
export const state = { ...initial };

/** @returns {Span} */
export const view = () => ({ start: state.from, end: state.to });

const shortestView = 100;

/** Returns the view nearest to the one asked for that lies within the run. @param {number} from @param {number} to */
export function fitted(from, to) {
  const length = Math.round(Math.min(Math.max(to - from, shortestView), data.end - data.start));
  from = Math.round(clamp((from + to - length) / 2, data.start, data.end - length));
  return { from, to: from + length };
}

function toFragment() {
  const changed = Object.entries(state).filter(([key, value]) => value !== initial[/** @type {keyof State} */ (key)]);
  return "#" + changed.map(([key, value]) => `${key}=${encodeURIComponent(value).replaceAll("%3A", ":")}`).join("&");
}

function readFragment() {
  const given = new URLSearchParams(location.hash.slice(1));
  Object.assign(state, Object.fromEntries(Object.entries(initial).map(([key, usual]) => {
    const text = given.get(key) || usual;
    return [key, typeof usual === "string" ? text : Number.isSafeInteger(+text) ? +text : usual];
  })));
  Object.assign(state, state.from < state.to ? fitted(state.from, state.to) : fitted(...data.first));
}

/** @type {(() => void)[]} */
const painters = [];
let isFrameDue = false;

/** Calls paint for every frame. @param {() => void} paint */
export const everyFrame = paint => painters.push(paint);

/** Returns a function that calls make again only when key's result has changed.
 * @template T @param {() => string} key @param {() => T} make @returns {() => T} */
export function cached(key, make) {
  /** @type {{key: string, value: T} | undefined} */
  let last;
  return () => {
    const now = key();
    if (last?.key !== now) last = { key: now, value: make() };
    return last.value;
  };
}

export function drawFrame() {
  isFrameDue = false;
  for (const paint of painters) paint();
}

export function redraw() {
  if (!isFrameDue) requestAnimationFrame(drawFrame);
  isFrameDue = true;
}

// A zoom or a pan is many small changes, which together are one step of the
// history. Browsers also refuse to rewrite the URL many times a second.
const gesturePause = 250;
let pauseTimer = 0;
let hasStep = false; // whether the gesture has made its step
let isHeld = false; // whether a finger or the mouse's button is down

/** Brings the URL up to date. It also ends the gesture, unless that is a drag which has only paused. */
function settle() {
  clearTimeout(pauseTimer);
  if (hasStep) history.replaceState(null, "", toFragment());
  if (!isHeld) hasStep = false;
}

/** Begins or ends a drag, which is one step however long it takes. @param {boolean} isDown */
export function setHeld(isDown) {
  if (isDown === isHeld) return;
  isHeld = false;
  settle();
  isHeld = isDown;
}

/** @param {Partial<State>} patch @returns {boolean} whether it changed anything */
function apply(patch) {
  const before = toFragment();
  Object.assign(state, patch);
  redraw();
  return toFragment() !== before;
}

/** Makes a change that Back undoes. @param {Partial<State>} patch */
export function change(patch) {
  settle();
  if (apply(patch)) history.pushState(null, "", toFragment());
}

/** Moves the view, as a part of a gesture. @param {number} from @param {number} to */
export function glide(from, to) {
  if (!apply(fitted(from, to))) return;
  if (!hasStep) history.pushState(null, "", toFragment());
  hasStep = true;
  clearTimeout(pauseTimer);
  pauseTimer = setTimeout(settle, gesturePause);
}

/** @param {number} factor of the view's length @param {number} fixed the place that stays, from 0 to 1 */
export function zoom(factor, fixed = 0.5) {
  const length = state.to - state.from, t = state.from + fixed * length;
  const next = Math.max(length * factor, shortestView);
  glide(t - fixed * next, t + (1 - fixed) * next);
}

/** @param {number} lengths of the view */
export function pan(lengths) {
  const by = lengths * (state.to - state.from);
  glide(state.from + by, state.to + by);
}

export function followURL() {
  readFragment();
  addEventListener("popstate", () => {
    clearTimeout(pauseTimer);
    hasStep = false;
    readFragment();
    redraw();
  });
}
