// The chain of goroutines from the one that launched the GPU's next work to the one that held it up.
import { whoLine } from "./describe.js";
import { appendSome, el } from "./dom.js";
import { facts, stackView } from "./parts.js";
import { waitsUpTo } from "./report.js";

// A chain can be any length, and most have no more waits than this.
const waitsAtFirst = 6;

/**
 * Shows who waited for whom, and where.
 * @param {number} last the last wait of the chain
 * @param {number} culprit the goroutine that the last wait was for, or 0 if that is unknown
 */
export function chainView(last, culprit) {
  const waits = waitsUpTo(last);
  if (waits.length === 0) return false;
  const list = el("ol", "");
  const more = appendSome(list, [...waits.keys()], waitsAtFirst, i => {
    const { who, says, stack, wakerStack } = waits[i];
    const awaited = whoLine(waits[i + 1]?.who ?? culprit) || "another goroutine";
    return el("li", "",
      el("p", "", whoLine(who) || "A goroutine", ` ${says} `, awaited, "."),
      facts([["waited at", stackView(stack)], ["woken at", stackView(wakerStack)]]));
  });
  return el("div", "chain", el("p", "faint", "The chain of waits:"), list, more);
}
