// Every gap, or every marked one, a page at a time.
import { rangeAround, workAround } from "./describe.js";
import { byID, el, fill } from "./dom.js";
import { listedGaps, mark, samplesOf } from "./marks.js";
import { mainShare, nameOr, siteLine } from "./parts.js";
import { data, devices, lanes, sharesIn, tagOf } from "./report.js";
import { asWorst, itemAt, keyOf, visit } from "./selection.js";
import { cached, change, everyFrame, state } from "./state.js";
import { fitTables, flagCurrent, row, table } from "./table.js";
import { clamp, counted, duration, grouped, moment } from "./words.js";
/** @import { Child } from "./dom.js" */
/** @import { Device } from "./report.js" */
/** @import { Item } from "./selection.js" */
/** @import { Heading } from "./table.js" */

const gapsToAPage = 10;

/** Each listed gap has a rank: the lowest comes first. */
const ranking = cached(() => `${state.mark} ${state.order}`, () => {
  const ranks = devices.map(device => {
    const { start, end } = listedGaps(device);
    if (state.order === "time") return start;
    return mark()?.byDevice.get(device)?.times.map(ns => -ns) ?? start.map((t, i) => t - end[i]);
  });
  const sorted = new Float64Array(ranks.reduce((n, some) => n + some.length, 0));
  let filled = 0;
  for (const some of ranks) {
    sorted.set(some, filled);
    filled += some.length;
  }
  return { ranks, sorted: sorted.sort() };
});

/** Finds one page of gaps by their ranks, which is much faster than sorting the gaps themselves.
 * @param {number} skip @param {number} count */
function pageOfGaps(skip, count) {
  const { ranks, sorted } = ranking(), wanted = sorted.subarray(skip, skip + count);
  /** @type {(Item | undefined)[]} */
  const found = [];
  let tiesToSkip = skip - sorted.indexOf(wanted[0]);
  devices.forEach((device, d) => ranks[d].forEach((rank, i) => {
    if (rank < wanted[0] || rank > wanted[wanted.length - 1]) return;
    if (rank === wanted[0] && tiesToSkip-- > 0) return;
    let at = wanted.indexOf(rank);
    while (found[at]) at++;
    if (wanted[at] === rank) found[at] = itemAt(device.idle, listedGaps(device).start[i]);
  }));
  return found.filter(gap => gap !== undefined);
}

/** The mark, if it picks out a part of each gap. */
const idleMark = () => mark()?.isWork ? undefined : mark();

/** Where most of a gap's marked time was or, with no mark, most of its main cause. @param {Item} gap */
function mainSite(gap) {
  const worst = asWorst(gap);
  if (worst && !idleMark()) return el("span", "frame", nameOr(worst.where));
  const pieces = gap.lane.track(), [first, stop] = pieces.within(gap);
  const [{ paint }] = sharesIn([gap.lane], gap);
  const marked = idleMark()?.shares[gap.lane.process];
  /** @type {Map<Tag, number>} */
  const times = new Map();
  for (let i = first; i < stop; i++) {
    const tag = tagOf(pieces, i);
    const share = marked ? marked[pieces.get("tag", i)] : +(tag.paint === paint);
    times.set(tag, (times.get(tag) ?? 0) + share * (pieces.end[i] - pieces.start[i]));
  }
  const [tag] = [...times].reduce((a, b) => b[1] > a[1] ? b : a);
  const [sample] = samplesOf(tag);
  if (sample) return el("span", "", siteLine(sample.stack), " ", el("span", "faint", "(most often, in such gaps)"));
  return tag.stack ? el("span", "", tag.isBetween && "after ", siteLine(tag.stack)) : "–";
}

/** @param {Device | undefined} device @param {number} t */
const isInStartUp = (device, t) => !!device && t < device.startUp.end[0];

/** Returns the first gap by rank that the verdict counts, or else the first of all. */
function worstGap() {
  const { ranks } = ranking();
  let best = { rank: Infinity, device: devices[0], start: 0 };
  devices.forEach((device, d) => listedGaps(device).start.forEach((start, i) => {
    const isLeftOut = !!data.steady && isInStartUp(device, start);
    if (!isLeftOut && ranks[d][i] < best.rank) best = { rank: ranks[d][i], device, start };
  }));
  return best.rank < Infinity ? itemAt(best.device.idle, best.start) : pageOfGaps(0, 1).at(0);
}

/** @param {Item} gap */
const startOf = gap => el("span", "", moment(gap.start),
  isInStartUp(gap.lane.device, gap.start) && el("small", "under", "in start-up"),
  devices.length > 1 && el("small", "under", gap.lane.device?.name));

/** @typedef {{heading: Heading, cell: (gap: Item) => Child, isNeeded?: boolean}} GapColumn */

/** Returns the columns that this report needs. */
function gapColumns() {
  /** @type {GapColumn[]} */
  const all = [
    { heading: ["starts at", "r"], cell: startOf },
    { heading: ["length", "r"], cell: gap => duration(gap.end - gap.start) },
    { heading: ["main cause", "l"], cell: gap => mainShare(sharesIn([gap.lane], gap), gap.end - gap.start) },
    { heading: [idleMark() ? "highlighted code" : "code", "l"], cell: mainSite, isNeeded: data.stacks.length > 1 },
    { heading: ["previous work", "l"], cell: gap => nameOr(workAround(gap).previous.text) },
    { heading: ["next work", "l"], cell: gap => nameOr(workAround(gap).next.text) },
    {
      heading: ["in range", "l"],
      cell: gap => nameOr(rangeAround(gap)),
      isNeeded: lanes.some(lane => lane.kind === "ranges"),
    },
  ];
  return all.filter(column => column.isNeeded ?? true);
}

/** @param {Item[]} gaps */
function gapTable(gaps) {
  if (gaps.length === 0) return el("p", "faint", "No gap matches the highlight. Press Esc to clear it.");
  const columns = gapColumns(), headings = columns.map(column => column.heading);
  return table(headings, el("tbody", "", ...gaps.map(gap => {
    const tr = row(headings, columns.map(column => column.cell(gap)), () => visit(keyOf(gap), gap));
    tr.dataset.key = keyOf(gap);
    return tr;
  })));
}

export function showGapList() {
  const pageNumber = /** @type {HTMLInputElement} */ (byID("gap-page"));
  const lastPage = () => Math.max(Math.ceil(ranking().sorted.length / gapsToAPage) - 1, 0);
  const page = () => clamp(Math.floor(state.skip / gapsToAPage), 0, lastPage());
  /** @param {number} to */
  const turn = to => change({ skip: gapsToAPage * clamp(Math.floor(to) || 0, 0, lastPage()) });
  byID("earlier-page").addEventListener("click", () => turn(page() - 1));
  byID("later-page").addEventListener("click", () => turn(page() + 1));
  pageNumber.addEventListener("change", () => turn(pageNumber.valueAsNumber - 1));
  pageNumber.addEventListener("keydown", event => event.stopPropagation()); // digits and arrows are not shortcuts here
  for (const order of ["length", "time"]) {
    byID(`by-${order}`).addEventListener("click", () => change({ order, skip: 0 }));
  }
  byID("longest").addEventListener("click", () => {
    change({ order: "length", skip: 0 });
    const gap = worstGap();
    if (gap) visit(keyOf(gap), gap);
  });

  everyFrame(cached(() => `${state.mark} ${state.order} ${state.skip}`, () => {
    const count = ranking().sorted.length, isByTime = state.order === "time";
    fill(byID("gap-table"), gapTable(pageOfGaps(page() * gapsToAPage, gapsToAPage)));
    byID("gap-count").textContent = mark()?.description ?? counted(count, "gap");
    byID("gap-pages").textContent = grouped(lastPage() + 1);
    byID("by-length").textContent = idleMark() ? "Most highlighted first" : "Longest first";
    byID("by-length").ariaPressed = String(!isByTime);
    byID("by-time").ariaPressed = String(isByTime);
    byID("longest").toggleAttribute("disabled", count === 0);
    Object.assign(pageNumber, { max: lastPage() + 1, value: page() + 1 });
    fitTables();
  }));
  everyFrame(() => flagCurrent(byID("gap-table"), state.selected));
}
