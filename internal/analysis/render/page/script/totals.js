// The tables of the whole run that lead back to the timeline: sites and ranges.
import { appendSome, button, byID, code, el } from "./dom.js";
import { toggleMark } from "./marks.js";
import { mainShare, paintLabel } from "./parts.js";
import { data, hasGaps, processes } from "./report.js";
import { visit } from "./selection.js";
import { everyFrame, state } from "./state.js";
import { slowKey } from "./steps.js";
import { flagCurrent, row, table } from "./table.js";
import { duration, grouped } from "./words.js";
/** @import { Heading } from "./table.js" */

/** @template T @param {string} id @param {Heading[]} headings @param {T[]} items @param {(item: T, i: number) => Element} make */
function showTable(id, headings, items, make) {
  const section = byID(id), body = el("tbody", "");
  section.hidden = items.length === 0;
  section.append(table(headings, body), appendSome(body, [...items.keys()], 8, i => make(items[i], i)));
  return body;
}

export function showSites() {
  showSiteTable("sites", false);
  showSiteTable("start-up-sites", true);
}

/** @param {string} id @param {boolean} isStartUp */
function showSiteTable(id, isStartUp) {
  const sites = [...data.sites.keys()].filter(i => i > 0 && !!data.sites[i].isStartUp === isStartUp);
  const isShared = processes.length > 1;
  /** @type {Heading[]} */
  const headings = [["idle time", "r"], ["cause", "l"], ["where", "l"]];
  if (isShared) headings.splice(2, 0, ["process", "l"]);
  const body = showTable(id, headings, sites, i => {
    const site = data.sites[i];
    const where = el("div", "long", el("code", "", site.where), el("div", "faint", site.detail));
    const owners = el("div", "", ...(site.processes ?? []).map(name => el("div", "short", name)));
    const cells = [duration(site.ns), paintLabel(site.paint), ...isShared ? [owners] : [], where];
    const tr = row(headings, cells, () => {
      toggleMark(`site:${i}`);
      byID("timeline").scrollIntoView({ block: "nearest" });
    });
    tr.dataset.key = `site:${i}`;
    return tr;
  });
  everyFrame(() => flagCurrent(body, state.mark));
}

/** @param {RangeTotal} range @param {number} i */
const slowestButtons = (range, i) => el("span", "slowest", ...(range.slowest ?? []).map((instance, j) => {
  const key = slowKey(i, j);
  const choice = button("", () => visit(key, instance), duration(instance.end - instance.start));
  choice.dataset.key = key;
  return choice;
}));

export function showRanges() {
  const ranges = data.ranges ?? [], hasGPU = ranges.some(range => range.launches > 0);
  /** @type {Heading[]} */
  const headings = [
    ["range", "l"], ["count", "r"], ["total", "r"], ["median", "r"], ["p99", "r"],
    ["time went to", "l"], ["slowest 1%", "l"], ["slowest", "l"],
  ];
  if (hasGPU) headings.push(["GPU time", "r"], ["launches", "r"]);
  const body = showTable("ranges", headings, ranges, (range, i) => row(headings, [
    code(range.name), grouped(range.count), duration(range.cpu), duration(range.p50), duration(range.p99),
    mainShare(range.causes ?? [], range.cpu),
    range.tail ? mainShare([range.tail], range.tail.whole) : "–",
    slowestButtons(range, i),
    ...hasGPU ? [range.gpu ? duration(range.gpu) : "–", grouped(range.launches)] : [],
  ]));
  byID("slowest").hidden &&= hasGaps || ranges.length === 0;
  byID("slowest").addEventListener("click", () => body.querySelector("button")?.click());
  everyFrame(() => flagCurrent(body, state.selected));
}
