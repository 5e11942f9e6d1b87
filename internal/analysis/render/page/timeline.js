"use strict";
// Draws the lanes that timeline.go encodes. A frame costs a few binary searches
// for each column of pixels, however many items there are. Text from the report
// only ever goes through fillText and textContent.

const data = JSON.parse(document.getElementById("data").textContent);
const canvas = document.querySelector("canvas");
const pen = canvas.getContext("2d");
const tip = document.getElementById("tip");

// Warm for the collector's causes, cool and grey for the others.
const causeColors = {
  profiler: "#4d4d4d", stw: "#b2182b", assist: "#e8590c", sweep: "#f2c14e", gc_wait: "#8c510a",
  runnable_gc: "#e377a8", runnable: "#8a6fc9", blocked: "#3f87c5", cuda_api: "#2aa198",
  running: "#9ecae1", unknown: "#b5b5b5",
};
const kindColors = { work: "#76b900", gc: "#a52a2a", pauses: "#b2182b" };
const rangeColors = ["#7d8f9c", "#a5b4c0", "#6f88b8", "#8fae9b", "#b0a08a", "#a390b8"];
const LABELS = 92, AXIS = 22, SPACING = 4, NARROWEST = 1000;

// A series is items that do not overlap, with running sums of their lengths.
class Series {
  constructor(capacity, color) {
    this.color = color;
    this.count = 0;
    this.starts = new Float64Array(capacity);
    this.sums = new Float64Array(capacity + 1);
  }
  push(start, length) {
    this.starts[this.count] = start;
    this.sums[this.count + 1] = this.sums[this.count] + length;
    this.count++;
  }
  length(i) { return this.sums[i + 1] - this.sums[i]; }
  // The number of items that start at or before t.
  rank(t) {
    let low = 0, high = this.count;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.starts[middle] <= t) low = middle + 1; else high = middle;
    }
    return low;
  }
  coveredUpTo(t) {
    const i = this.rank(t) - 1;
    return i < 0 ? 0 : this.sums[i] + Math.min(t - this.starts[i], this.length(i));
  }
}

function decode(source) {
  const bytes = atob(source.data);
  let at = 0;
  const varint = () => {
    for (let n = 0, scale = 1; ; scale *= 128) {
      const byte = bytes.charCodeAt(at++);
      n += (byte & 127) * scale;
      if (!(byte & 128)) return n;
    }
  };
  const isGaps = source.kind === "gaps";
  const items = new Series(source.count, kindColors[source.kind] || rangeColors[0]);
  const values = new Uint32Array(source.count);
  let end = source.origin;
  for (let i = 0; i < source.count; i++) {
    const start = end + varint(), length = varint();
    values[i] = varint();
    items.push(start, length);
    end = start + length;
  }
  let layers = [items];
  if (isGaps) {
    const counts = data.causes.map(() => 0);
    values.forEach(cause => counts[cause]++);
    layers = data.causes.map((name, cause) => Object.assign(new Series(counts[cause], causeColors[name]), { name }));
    values.forEach((cause, i) => layers[cause].push(items.starts[i], items.length(i)));
    layers = layers.filter(layer => layer.count > 0);
  }
  const height = isGaps ? 56 : source.kind === "work" ? 34 : 18;
  return { label: source.label, kind: source.kind, isGaps, items, values, layers, height, start: source.origin, end };
}

const lanes = (data.lanes || []).map(decode);
let height = AXIS;
for (const lane of lanes) {
  lane.top = height;
  height += lane.height + SPACING;
}
const whole = { start: Math.min(...lanes.map(l => l.start)), end: Math.max(...lanes.map(l => l.end)) };
whole.end = Math.max(whole.end, whole.start + NARROWEST);
const view = { ...whole };

const plotWidth = () => Math.max(canvas.clientWidth - LABELS, 1);
const timeAt = x => view.start + (x - LABELS) / plotWidth() * (view.end - view.start);
const xAt = t => LABELS + (t - view.start) / (view.end - view.start) * plotWidth();
const theme = name => getComputedStyle(document.body).getPropertyValue(name);
const nameOf = (lane, i) => (lane.isGaps ? data.causes : data.names)[lane.values[i]];

function duration(ns) {
  const [scale, unit] = ns >= 1e9 ? [1e9, "s"] : ns >= 1e6 ? [1e6, "ms"] : ns >= 1e3 ? [1e3, "µs"] : [1, "ns"];
  return `${+(ns / scale).toPrecision(3)} ${unit}`;
}

function drawAxis() {
  const rough = (view.end - view.start) / plotWidth() * 110;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map(n => n * power).find(n => n >= rough);
  const decimals = Math.max(0, 9 - Math.floor(Math.log10(step)));
  for (let n = Math.ceil(view.start / step); n * step < view.end; n++) {
    const x = Math.round(xAt(n * step));
    pen.fillStyle = theme("--line");
    pen.fillRect(x, 4, 1, height);
    pen.fillStyle = theme("--dim");
    pen.fillText(`${(n * step / 1e9).toFixed(decimals)} s`, x + 4, 11);
  }
}

function drawItems(lane, from, to) {
  for (let i = from; i < to; i++) {
    const left = Math.max(xAt(lane.items.starts[i]), LABELS);
    const width = Math.min(xAt(lane.items.starts[i] + lane.items.length(i)), canvas.clientWidth) - left;
    if (width < 0) continue;
    pen.fillStyle = lane.isGaps ? causeColors[nameOf(lane, i)]
      : lane.kind === "ranges" ? rangeColors[lane.values[i] % rangeColors.length] : lane.items.color;
    pen.fillRect(left, lane.top, Math.max(width - (width > 4 ? 0.5 : 0), 0.7), lane.height);
    if (width > 30 && pen.measureText(nameOf(lane, i)).width < width - 6) {
      const [r, g, b] = [1, 3, 5].map(at => parseInt(pen.fillStyle.slice(at, at + 2), 16));
      pen.fillStyle = 0.3 * r + 0.6 * g + 0.1 * b > 125 ? "#111" : "#fff";
      pen.fillText(nameOf(lane, i), left + 3, lane.top + lane.height / 2);
    }
  }
}

// With too many items to tell apart, a column's height is the share of its time that they cover.
function drawDensity(lane) {
  const width = plotWidth(), perColumn = (view.end - view.start) / width;
  const stacked = new Float64Array(width);
  for (const layer of lane.layers) {
    pen.fillStyle = layer.color;
    let before = layer.coveredUpTo(view.start);
    for (let column = 0; column < width; column++) {
      const after = layer.coveredUpTo(view.start + (column + 1) * perColumn);
      let bar = (after - before) / perColumn * lane.height;
      if (bar > 0) {
        if (!lane.isGaps) bar = Math.max(bar, 2);
        stacked[column] += bar;
        pen.fillRect(LABELS + column, lane.top + lane.height - stacked[column], 1, bar);
      }
      before = after;
    }
  }
}

function visible(lane) {
  const from = Math.max(lane.items.rank(view.start) - 1, 0), to = lane.items.rank(view.end);
  return { from, to, dense: to - from > plotWidth() / 2 };
}

function draw() {
  const scale = window.devicePixelRatio || 1;
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * scale;
  canvas.height = height * scale;
  pen.scale(scale, scale);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  pen.fillStyle = theme("--lane");
  for (const lane of lanes) pen.fillRect(LABELS, lane.top, plotWidth(), lane.height);
  drawAxis();
  for (const lane of lanes) {
    pen.fillStyle = theme("--text");
    pen.fillText(lane.label, 0, lane.top + lane.height / 2, LABELS - 6);
    const { from, to, dense } = visible(lane);
    if (dense) drawDensity(lane); else drawItems(lane, from, to);
  }
  document.getElementById("view").textContent = `showing ${duration(view.end - view.start)}`;
}

let frame = 0;
function show(start, end) {
  const length = Math.min(Math.max(end - start, NARROWEST), whole.end - whole.start);
  view.start = Math.min(Math.max(start, whole.start), whole.end - length);
  view.end = view.start + length;
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(draw);
}

function zoom(factor, around = (view.start + view.end) / 2) {
  factor = Math.max(factor, NARROWEST / (view.end - view.start));
  show(around - (around - view.start) * factor, around + (view.end - around) * factor);
}

function pan(share) {
  const by = share * (view.end - view.start);
  show(view.start + by, view.end + by);
}

function describe(lane, x) {
  const t = timeAt(x), next = timeAt(x + 1);
  if (visible(lane).dense) {
    const share = layer => (layer.coveredUpTo(next) - layer.coveredUpTo(t)) / (next - t);
    return lane.layers.filter(layer => share(layer) > 0)
      .map(layer => `${layer.name || lane.label}: ${(100 * share(layer)).toFixed(1)}% of the time here`).join("\n");
  }
  const i = lane.items.rank(next) - 1;
  if (i < 0 || lane.items.starts[i] + lane.items.length(i) < t) return "";
  return `${nameOf(lane, i)}\n${duration(lane.items.length(i))} at ${(lane.items.starts[i] / 1e9).toFixed(6)} s`;
}

function swatch(cause) {
  const box = document.createElement("span");
  box.className = "swatch";
  box.style.background = causeColors[cause];
  return box;
}

function listen() {
  canvas.addEventListener("wheel", event => {
    event.preventDefault();
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX / plotWidth());
    else zoom(Math.exp(event.deltaY * (event.deltaMode ? 0.05 : 0.002)), timeAt(event.offsetX));
  }, { passive: false });
  let dragX = null;
  canvas.onpointerdown = event => { dragX = event.clientX; canvas.setPointerCapture(event.pointerId); };
  canvas.onpointerup = canvas.onpointercancel = () => { dragX = null; };
  canvas.onpointerleave = () => { tip.hidden = true; };
  canvas.onpointermove = event => {
    if (dragX !== null) {
      pan((dragX - event.clientX) / plotWidth());
      dragX = event.clientX;
    }
    const lane = lanes.find(l => event.offsetY >= l.top && event.offsetY < l.top + l.height);
    tip.textContent = lane && dragX === null && event.offsetX >= LABELS ? describe(lane, event.offsetX) : "";
    tip.hidden = !tip.textContent;
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 8))}px`;
    tip.style.top = `${event.clientY + 14}px`;
  };
  const keys = {
    "+": () => zoom(0.5), "=": () => zoom(0.5), "-": () => zoom(2), 0: () => show(whole.start, whole.end),
    ArrowLeft: () => pan(-0.2), ArrowRight: () => pan(0.2),
  };
  document.onkeydown = event => { if (!event.ctrlKey && !event.metaKey && !event.altKey) keys[event.key]?.(); };
  for (const [id, key] of [["zoom-in", "+"], ["zoom-out", "-"], ["zoom-all", 0]]) document.getElementById(id).onclick = keys[key];
  document.querySelectorAll("#worst tbody tr").forEach((row, i) => {
    row.title = "Show on the timeline";
    row.onclick = () => {
      const [start, end] = data.worst[i];
      show(2 * start - end, 2 * end - start);
      canvas.scrollIntoView({ block: "nearest" });
    };
  });
  window.onresize = () => pan(0);
  matchMedia("(prefers-color-scheme: dark)").onchange = () => pan(0);
}

for (const cell of document.querySelectorAll("#causes tbody td:first-child")) {
  const entry = document.createElement("span");
  entry.append(swatch(cell.textContent), cell.textContent);
  document.getElementById("legend").append(entry);
  cell.prepend(swatch(cell.textContent));
}
if (lanes.length > 0) {
  listen();
  draw();
} else {
  document.getElementById("timeline").hidden = true;
}
