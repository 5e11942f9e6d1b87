// What is drawn across the lanes: the selection, and links from wakers to woken.
import { byID } from "./dom.js";
import { plotWidth, shownRows } from "./lanes.js";
import { data, laneByGoroutine } from "./report.js";
import { involved, selection } from "./selection.js";
import { everyFrame, state, view } from "./state.js";
import { clamp } from "./words.js";
/** @import { Lane } from "./report.js" */

/** Places an element over a span of a view, or hides it. A span stays visible however short it is.
 * @param {HTMLElement} element @param {Span | undefined} span @param {Span} within */
export function cover(element, span, within) {
  element.hidden = !span || span.end < within.start || span.start > within.end;
  if (!span) return;
  const [left, right] = [span.start, span.end].map(t => clamp(100 * (t - within.start) / (within.end - within.start), -1, 101));
  Object.assign(element.style, { left: `${left}%`, width: `${right - left}%` });
}

// Links that are closer than this, on average, would hide the lanes.
const linkSpacing = 24;

/** @typedef {Map<Lane | undefined, {top: number, bottom: number}>} Places */

/** Returns an SVG path of the links that end in some lanes within a span: all of them or, if they are too many, none.
 * @param {Iterable<Lane | undefined>} some @param {Span} span @param {Places} places */
function linkPath(some, span, places) {
  const width = plotWidth(), most = width / linkSpacing;
  /** @type {string[]} */
  const links = [];
  /** @param {number | undefined} goroutine @param {{top: number, bottom: number}} woken @param {number} t */
  function link(goroutine, woken, t) {
    const waker = places.get(laneByGoroutine.get(goroutine)), x = Math.round(width * (t - state.from) / (state.to - state.from));
    if (!waker || t < span.start || t > span.end || x < 0 || x > width) return;
    const from = (waker.top + waker.bottom) / 2, way = from < woken.top ? 1 : -1, to = (woken.top + woken.bottom) / 2 - 2 * way;
    links.push(`M${x - 2} ${from}a2 2 0 1 0 4 0a2 2 0 1 0-4 0M${x} ${from}V${to}l-3 ${-6 * way}h6l-3 ${6 * way}`);
  }
  for (const lane of some) {
    const woken = places.get(lane);
    if (lane?.kind !== "goroutine" || !woken) continue;
    const track = lane.track(), [first, stop] = track.within(span);
    if (stop - first > 32 * most) return "";
    for (let i = first; i < stop; i++) {
      if (!track.isBlended(i)) link(track.get("waker", i), woken, track.end[i]);
    }
    link(data.goroutines[lane.goroutine ?? 0].creator, woken, track.start[0]);
  }
  return links.length > most ? "" : links.join("");
}

export function showOverlay() {
  everyFrame(() => {
    const origin = byID("plot").getBoundingClientRect().top, chosen = selection();
    const places = new Map(shownRows().map(({ lane, surface }) => {
      const { top, bottom } = surface.canvas.getBoundingClientRect();
      return [lane, { top: top - origin, bottom: bottom - origin }];
    }));
    const own = chosen?.item && places.get(chosen.item.lane), outline = byID("outline");
    byID("links").setAttribute("d", linkPath(places.keys(), view(), places));
    byID("chosen-links").setAttribute("d", chosen ? linkPath(involved(), chosen, places) : "");
    cover(byID("highlight"), chosen, view());
    cover(outline, own && chosen, view());
    if (own) Object.assign(outline.style, { top: `${own.top}px`, height: `${own.bottom - own.top}px` });
  });
}
