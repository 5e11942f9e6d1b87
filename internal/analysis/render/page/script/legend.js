// Every colour on the page. The causes come with their idle time in view, and can be chosen.
import { button, byID, el, fill, setText } from "./dom.js";
import { mark, toggleMark } from "./marks.js";
import { paintVariable } from "./palette.js";
import { paintLabel, swatch } from "./parts.js";
import { data, devices, hasGaps, paintOfTag, processes, sharesIn } from "./report.js";
import { cached, change, everyFrame, fitted, state, view } from "./state.js";
import { clamp, duration, percent } from "./words.js";

/** @param {string} color @param {string} shape @param {string} name @param {string} meaning */
const legendEntry = (color, shape, name, meaning) =>
  el("li", "", el("span", "paint", swatch(color, shape), name), " ", el("span", "faint", meaning));

/** @param {number[]} paints */
function otherEntries(paints) {
  const hasHeap = processes.some(p => p.heap.count > 0);
  const hasLimit = processes.some(p => p.limit.count > 0);
  const hasWakers = data.goroutines.some(g => g.role === "waker");
  return [
    ...paints.map(paint => legendEntry(paintVariable(paint), "swatch", data.paints[paint].name, data.paints[paint].meaning)),
    hasHeap && legendEntry("var(--heap)", "swatch", "heap", "the size of Go's heap, with its garbage"),
    hasHeap && legendEntry("var(--goal)", "swatch line", "goal", "the heap size by which the GC tries to finish"),
    hasLimit && legendEntry("var(--limit)", "swatch dashes", "limit", "the memory limit, GOMEMLIMIT"),
    legendEntry("var(--ink)", "swatch speck", "dot", "something too short to draw; zoom in to see it"),
    hasGaps && legendEntry("var(--mark)", "swatch line", "highlight", "gaps with the cause or code that you clicked"),
    devices.length > 0 && legendEntry("var(--mixed)", "swatch", "mixed", "a flame graph box with several causes"),
    hasWakers && legendEntry("var(--ink)", "arrow", "arrow", "points from a goroutine to one that it woke or started"),
  ];
}

/** Says whether the figures include start-up, since the verdict's do not. @param {[number, number]} steady */
function showPhase(steady) {
  const hasStartUp = () => state.from < steady[0];
  byID("phase").hidden = false;
  byID("switch-phase").addEventListener("click", () =>
    change(hasStartUp() ? fitted(...steady) : fitted(data.start, data.end)));
  everyFrame(() => {
    const [text, action] = hasStartUp()
      ? ["These figures include start-up, which the verdict leaves out.", "Leave it out"]
      : ["These figures leave out start-up, as the verdict does.", "Include it"];
    setText(byID("phase-text"), text);
    setText(byID("switch-phase"), action);
  });
}

/** Devices can be idle at the same time, and processes can share one. So the figures are those of one at a time. */
function showDeviceChoice() {
  const choice = /** @type {HTMLSelectElement} */ (byID("device"));
  choice.hidden = devices.length < 2;
  fill(choice, ...devices.map(device => el("option", "", device.name)));
  choice.addEventListener("change", () => change({ device: choice.selectedIndex }));
  choice.addEventListener("keydown", event => event.stopPropagation()); // arrows and letters are not shortcuts here
  everyFrame(cached(() => `${state.device}`, () => { choice.selectedIndex = chosenDevice(); }));
}

const chosenDevice = () => clamp(state.device, 0, devices.length - 1);

export function showLegend() {
  showDeviceChoice();
  if (data.steady) showPhase(data.steady);
  const idle = devices.map(d => d.idle), stalled = idle.slice(data.stalled, data.stalled + 1);
  const ranked = [...sharesIn(stalled, data), ...sharesIn(idle, data)].map(share => share.paint);
  const used = [...new Set([...ranked, ...paintOfTag.slice(1).sort()])];
  const causes = used.filter(paint => data.paints[paint].isCause).map(paint => {
    const name = `cause:${data.paints[paint].name}`, figure = el("span", "figure");
    const entry = button("", () => toggleMark(name), paintLabel(paint), " ", figure, " ", el("span", "faint", data.paints[paint].meaning));
    entry.disabled = !ranked.includes(paint);
    return { paint, name, figure, entry };
  });
  fill(byID("causes"), ...causes.map(({ entry }) => el("li", "", entry)));
  fill(byID("colors"), ...otherEntries(used.filter(paint => !data.paints[paint].isCause).sort((a, b) => a - b)));
  byID("unmark").addEventListener("click", () => change({ mark: "", skip: 0 }));

  everyFrame(cached(() => `${state.from} ${state.to} ${state.device}`, () => {
    if (idle.length === 0) return;
    const shares = sharesIn([idle[chosenDevice()]], view());
    const whole = shares.filter(share => data.paints[share.paint].isIdle).reduce((sum, share) => sum + share.ns, 0);
    for (const { paint, figure } of causes) {
      const ns = shares.find(share => share.paint === paint)?.ns;
      setText(figure, ns ? `${duration(ns)} · ${data.paints[paint].isIdle ? percent(ns, whole) : "not idle"}` : "");
    }
    setText(byID("idle-in-view"), `${duration(whole)} in view`);
  }));
  everyFrame(cached(() => state.mark, () => {
    const marked = mark();
    for (const { name, entry } of causes) entry.ariaPressed = String(name === state.mark);
    byID("unmark").hidden = !marked;
    if (marked) byID("marked").textContent = marked.description;
  }));
}
