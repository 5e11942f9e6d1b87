// The strip that shows the whole run, and the axis under it.
import { evenEdges, flagColumns, stackColumns } from "./columns.js";
import { byID, setText } from "./dom.js";
import { flagRows, look, plotWidth } from "./lanes.js";
import { mark } from "./marks.js";
import { cover } from "./overlay.js";
import { palette } from "./palette.js";
import { data, devices, lanes } from "./report.js";
import { selection } from "./selection.js";
import { cached, everyFrame, glide, pan, setHeld, state, view } from "./state.js";
import { Surface } from "./surface.js";
import { clamp, duration, moment } from "./words.js";

const overviewHeight = 34, axisHeight = 20, tickSpacing = 110;

/** @param {Surface} surface */
function drawOverview(surface) {
  const some = devices.length ? devices.map(d => d.idle) : lanes.filter(lane => lane.kind === "cycles");
  const colors = palette(), edges = evenEdges(data, plotWidth());
  surface.reset(plotWidth(), overviewHeight);
  surface.withPixels(pixels => {
    stackColumns(pixels, edges, { sums: some.map(lane => lane.sums()), colors: colors.paints, top: flagRows + 1, height: overviewHeight - flagRows - 1 });
    for (const { gaps } of mark()?.byDevice.values() ?? []) flagColumns(pixels, edges, gaps, colors.mark, flagRows);
  });
}

/** @param {Surface} surface */
function drawAxis(surface) {
  const width = plotWidth(), perPixel = (state.to - state.from) / width, { faint } = palette();
  const decade = 10 ** Math.floor(Math.log10(Math.max(perPixel * tickSpacing, 1)));
  const step = decade * ([1, 2, 5].find(n => n * decade >= perPixel * tickSpacing) ?? 10);
  surface.reset(width, axisHeight);
  for (let t = Math.ceil(state.from / step) * step; t < state.to; t += step) {
    const x = Math.floor((t - state.from) / perPixel), text = moment(t, step);
    surface.box(faint.css, x, 6, 1, axisHeight - 6);
    if (x + 7 * text.length + 8 <= width) surface.label(faint.css, text, x, width, 11);
  }
}

/** A drag moves the window if it starts inside it, and otherwise draws a new one. @param {HTMLElement} strip */
function dragWindow(strip) {
  /** @param {PointerEvent} event */
  function timeAt(event) {
    const box = strip.getBoundingClientRect();
    return data.start + clamp((event.clientX - box.left) / box.width, 0, 1) * (data.end - data.start);
  }
  /** @type {{t: number, x: number, held?: Span, hasMoved?: boolean} | undefined} */
  let drag;
  strip.addEventListener("pointerdown", event => {
    const t = timeAt(event), isWhole = state.to - state.from === data.end - data.start;
    drag = { t, x: event.clientX, held: !isWhole && t >= state.from && t <= state.to ? view() : undefined };
    strip.setPointerCapture(event.pointerId);
    setHeld(true);
  });
  strip.addEventListener("pointermove", event => {
    if (!drag || !(drag.hasMoved ||= Math.abs(event.clientX - drag.x) > 3)) return;
    const t = timeAt(event);
    if (drag.held) glide(drag.held.start + t - drag.t, drag.held.end + t - drag.t);
    else glide(Math.min(t, drag.t), Math.max(t, drag.t));
  });
  strip.addEventListener("pointerup", () => {
    if (drag && !drag.hasMoved) pan((drag.t - state.from) / (state.to - state.from) - 0.5);
    setHeld(false);
  });
  strip.addEventListener("lostpointercapture", () => {
    drag = undefined;
    setHeld(false);
  });
}

export function showOverview() {
  const strip = byID("overview"), overview = new Surface(strip), axis = new Surface(byID("axis"));
  dragWindow(strip);
  everyFrame(cached(look, () => drawOverview(overview)));
  everyFrame(() => {
    drawAxis(axis);
    const length = state.to - state.from;
    cover(byID("window"), view(), data);
    cover(byID("overview-highlight"), selection(), data);
    setText(byID("view"), `${duration(length)} from ${moment(state.from, Math.max(length / 1000, 1))}`);
  });
}
