// Every gap, or every marked one, a page at a time.
import { rangeAround, workBefore } from "./describe.js";
import { byID, el, fill } from "./dom.js";
import { mark } from "./marks.js";
import { mainShare, nameOr, siteLine } from "./parts.js";
import { data, devices, lanes, sharesIn, tagOf } from "./report.js";
import { itemOf, keyOf, visit } from "./selection.js";
import { cached, change, everyFrame, state } from "./state.js";
import { flagCurrent, row, table } from "./table.js";
import { clamp, duration, grouped, moment } from "./words.js";
/** @import { Child } from "./dom.js" */
/** @import { Item } from "./selection.js" */
/** @import { Heading } from "./table.js" */

const gapsToAPage = 10;

/** Each listed gap has a rank: the lowest comes first. Others have NaN, which sorts last. */
const ranking = cached(() => `${state.mark} ${state.order}`, () => {
  const ranks = devices.map(device => {
    const { start, end } = device.gaps, times = mark()?.byDevice.get(device)?.times;
    return start.map((t, i) => times?.[i] === 0 ? NaN : state.order === "time" ? t : times ? -times[i] : t - end[i]);
  });
  const sorted = new Float64Array(ranks.reduce((n, some) => n + some.length, 0));
  ranks.reduce((at, some) => (sorted.set(some, at), at + some.length), 0);
  return { ranks, sorted: sorted.sort().subarray(0, mark()?.gapCount) };
});

/** Finds one page of gaps by their ranks, which is much faster than sorting the gaps themselves.
 * @param {number} skip @param {number} count */
function pageOfGaps(skip, count) {
  const { ranks, sorted } = ranking(), wanted = sorted.subarray(skip, skip + count);
  /** @type {Item[]} */
  const found = [];
  let tiesToSkip = skip - sorted.indexOf(wanted[0]);
  devices.forEach(({ idle, gaps }, d) => ranks[d].forEach((rank, i) => {
    if (!(rank >= wanted[0] && rank <= wanted[wanted.length - 1]) || rank === wanted[0] && tiesToSkip-- > 0) return;
    let at = wanted.indexOf(rank);
    while (found[at]) at++;
    if (wanted[at] === rank) found[at] = itemOf(idle, gaps, i);
  }));
  return found;
}

/** Where most of a gap's main cause was. @param {Item} gap */
function mainSite(gap) {
  const pieces = gap.lane.track(), [first, stop] = pieces.within(gap), [{ paint }] = sharesIn([gap.lane], gap);
  /** @type {Map<Tag, number>} */
  const times = new Map();
  for (let i = first; i < stop; i++) {
    const tag = tagOf(pieces, i);
    if (tag.paint === paint) times.set(tag, (times.get(tag) ?? 0) + pieces.end[i] - pieces.start[i]);
  }
  const [{ stack, isBetween }] = [...times].reduce((a, b) => b[1] > a[1] ? b : a);
  return stack ? el("span", "", isBetween && "after ", siteLine(stack)) : "–";
}

/** @type {[...Heading, (gap: Item) => Child, boolean][]} the last says whether this report needs the column */
const allGapColumns = [
  ["at", "r", gap => moment(gap.start), true],
  ["length", "r", gap => duration(gap.end - gap.start), true],
  ["main cause", "l", gap => mainShare(sharesIn([gap.lane], gap), gap.end - gap.start), true],
  ["where", "l", mainSite, data.stacks.length > 1],
  ["on", "l", gap => gap.lane.device?.name, devices.length > 1],
  ["after", "l", gap => nameOr(workBefore(gap).text), true],
  ["before", "l", gap => nameOr(tagOf(gap.track, gap.index).text), true],
  ["in range", "l", gap => nameOr(rangeAround(gap)), lanes.some(lane => lane.kind === "ranges")],
];

export function showGapList() {
  const columns = allGapColumns.filter(column => column[3]), headings = columns.map(([text, align]) => /** @type {Heading} */ ([text, align]));
  const body = el("tbody", ""), pageNumber = /** @type {HTMLInputElement} */ (byID("gap-page"));
  const lastPage = () => Math.max(Math.ceil(ranking().sorted.length / gapsToAPage) - 1, 0);
  const page = () => clamp(Math.floor(state.skip / gapsToAPage), 0, lastPage());
  /** @param {number} to */
  const turn = to => change({ skip: gapsToAPage * clamp(Math.floor(to) || 0, 0, lastPage()) });
  byID("gap-table").append(table(headings, body));
  byID("earlier-page").addEventListener("click", () => turn(page() - 1));
  byID("later-page").addEventListener("click", () => turn(page() + 1));
  pageNumber.addEventListener("change", () => turn(pageNumber.valueAsNumber - 1));
  pageNumber.addEventListener("keydown", event => event.stopPropagation()); // digits and arrows are not shortcuts here
  for (const order of ["length", "time"]) byID(`by-${order}`).addEventListener("click", () => change({ order, skip: 0 }));
  byID("longest").addEventListener("click", () => {
    change({ order: "length", skip: 0 });
    for (const gap of pageOfGaps(0, 1)) visit(keyOf(gap), gap);
  });

  everyFrame(cached(() => `${state.mark} ${state.order} ${state.skip}`, () => {
    fill(body, ...pageOfGaps(page() * gapsToAPage, gapsToAPage).map(gap => {
      const tr = row(headings, columns.map(column => column[2](gap)), () => visit(keyOf(gap), gap));
      tr.dataset.key = keyOf(gap);
      return tr;
    }));
    const marked = mark(), isByTime = state.order === "time";
    byID("gap-count").textContent = grouped(ranking().sorted.length) + (marked ? ` ${marked.phrase}` : "");
    byID("gap-pages").textContent = grouped(lastPage() + 1);
    Object.assign(byID("by-length"), { ariaPressed: String(!isByTime), textContent: marked && !marked.isWork ? "Most marked time" : "Longest" });
    byID("by-time").ariaPressed = String(isByTime);
    Object.assign(pageNumber, { max: lastPage() + 1, value: page() + 1 });
  }));
  everyFrame(() => flagCurrent(body, state.selected));
}
