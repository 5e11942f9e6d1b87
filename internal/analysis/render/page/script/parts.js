// Small pieces that several panels show.
import { appendSome, code, el } from "./dom.js";
import { paintVariable } from "./palette.js";
import { data, siteOf } from "./report.js";
import { duration, percent } from "./words.js";
/** @import { Child } from "./dom.js" */

/** @param {string} color */
export function swatch(color, className = "swatch") {
  const element = el("i", className);
  element.style.color = color;
  return element;
}

/** @param {number} paint */
export const paintLabel = paint => el("span", "paint", swatch(paintVariable(paint)), data.paints[paint].name);

/** @param {Share[]} shares @param {number} whole */
export function shareBar(shares, whole) {
  const bar = el("span", "bar", ...shares.map(({ paint, ns }) => {
    const part = swatch(paintVariable(paint), "");
    part.style.width = `${100 * ns / whole}%`;
    return part;
  }));
  bar.title = shares.map(({ paint, ns }) => `${data.paints[paint].name} ${percent(ns, whole)}`).join(", ");
  return bar;
}

/** @param {Share} share @param {number} whole */
export const shareLine = ({ paint, ns }, whole) =>
  el("div", "share", paintLabel(paint), " ", el("span", "", duration(ns)), " ", el("span", "faint", percent(ns, whole)));

/** A bar, and the largest share in words. @param {Share[]} shares largest first @param {number} whole */
export const mainShare = (shares, whole) => shares.length === 0 ? "–" :
  el("span", "main", shareBar(shares, whole), `${data.paints[shares[0].paint].name} ${(100 * shares[0].ns / whole).toFixed(0)}%`);

/** @param {Frame} frame */
function frameLine(frame) {
  const line = el("span", "frame", el("code", "", frame.short), " ", el("span", "faint", frame.file && frame.position));
  line.title = `${frame.name}\n${frame.file}`;
  return line;
}

/** The frame to look at first. @param {number | undefined} stack */
export function siteLine(stack) {
  const site = siteOf(stack), { caller, inC } = data.stacks[stack ?? 0], line = site && frameLine(site);
  if (caller) line?.append(" ", el("span", "faint", `← ${data.frames[caller].short}`));
  if (inC) line?.append(", in ", frameLine(data.frames[inC]));
  return line;
}

/** A stack, innermost first, which can be folded to its site. @param {number | undefined} stack */
export function stackView(stack, isOpen = false) {
  const { frames, site } = data.stacks[stack ?? 0];
  if (frames.length === 0) return false;
  const list = el("ol", "");
  const more = appendSome(list, [...frames.keys()], Math.max(site + 8, 12),
    i => el("li", i === site ? "site" : data.frames[frames[i]].own ? "" : "faint", frameLine(data.frames[frames[i]])));
  const view = el("details", "stack", el("summary", "", siteLine(stack)), list, more);
  view.open = isOpen;
  return view;
}

/** A list of terms and values, without those that have no value. @param {[string, ...Child[]][]} rows */
export const facts = rows => el("dl", "", ...rows.filter(([, ...values]) => values.some(Boolean))
  .flatMap(([term, ...values]) => [el("dt", "", term), el("dd", "", ...values)]));

/** @param {string | undefined} text */
export const nameOr = text => text ? code(text) : "–";
