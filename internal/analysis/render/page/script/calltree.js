// The flame graphs' trees. A leaf is a cause or a kernel, under the stack it had.
import { allOfTag, data, devices, processes, siteOf, stacksOf, withoutInternals } from "./report.js";
import { Sums, total } from "./sums.js";
import { once } from "./track.js";
/** @import { Lane } from "./report.js" */

// Tags that share their samples would each have a leaf for every sample, so one stands for all.
const pools = new Map(data.tags.map((tag, i) => [`${tag.mix} ${tag.paint}`, i]));
const pooledTag = Uint32Array.from(data.tags, (tag, i) => tag.mix ? pools.get(`${tag.mix} ${tag.paint}`) ?? i : i);

/** A part of one tag's time in one process, and the leaf that it goes to. ns is that part over the whole run.
 * @typedef {Sampled & {process: number, tag: number, leaf: number, ns: number}} Feed */

/** Returns, for each process, how much of each tag's time some feeds take. @param {Feed[]} feeds */
export function sharesOf(feeds) {
  const pooled = processes.map(() => new Float64Array(data.tags.length));
  for (const { process, tag, share } of feeds) pooled[process][tag] += share;
  return pooled.map(shares => shares.map((_, tag) => shares[pooledTag[tag]]));
}

export class CallTree {
  /** @param {string} name @param {Lane[]} lanes @param {(tag: Tag, stack: number) => string} leafName */
  constructor(name, lanes, leafName) {
    /** The sums of each process's lanes. */
    this.sums = processes.map((_, process) => lanes
      .filter(lane => lane.process === process)
      .map(lane => new Sums(lane.track(), pooledTag, data.tags.length, allOfTag)));
    // A node is an index into these. The root is 0, and a parent comes before its children.
    this.parents = [0];
    this.frames = [0];
    /** @type {Map<number, {name: string, tag: Tag}>} */
    this.leaves = new Map();
    /** With several processes, each has a node under the root. This has their names. @type {Map<number, string>} */
    this.processNodes = new Map();
    /** @type {Feed[]} */
    this.feeds = [];
    this.name = name;
    this.grow(leafName);
    const count = this.parents.length;
    this.weights = new Float64Array(count);
    /** The paint of the heaviest leaf under each node, for nodes too thin to show their leaves. */
    this.paints = new Uint8Array(count);
    this.heaviest = new Float64Array(count);
    this.firstChild = new Uint32Array(count);
    this.nextSibling = new Uint32Array(count);
    this.link();
  }

  /** @param {(tag: Tag, stack: number) => string} leafName */
  grow(leafName) {
    /** @type {Map<string | number, number>} */
    const known = new Map();
    /** @param {string | number} key @param {number} parent @param {number} frame */
    const child = (key, parent, frame) => {
      if (!known.has(key)) {
        known.set(key, this.parents.push(parent) - 1);
        this.frames.push(frame);
      }
      return known.get(key) ?? 0;
    };
    const byName = new Map(data.frames.map((frame, i) => [frame.name, i]));
    const functions = data.frames.map(frame => byName.get(frame.name) ?? 0);
    this.totalsIn(data).forEach((totals, process) => totals.forEach((ns, i) => {
      const paint = data.paints[data.tags[i].paint];
      // A gap can hold another process's work, which is not idle time.
      if (ns === 0 || paint.isCause && !paint.isIdle) return;
      let root = 0;
      if (processes.length > 1) {
        root = child(`process ${process}`, 0, 0);
        this.processNodes.set(root, processes[process].name);
      }
      const tag = data.tags[i];
      for (const { stack, share, site } of stacksOf(tag)) {
        const caller = withoutInternals(stack).reduceRight(
          (parent, frame) => child(parent * functions.length + functions[frame], parent, frame), root);
        const name = leafName(tag, stack), leaf = child(`${caller} ${tag.paint} ${name}`, caller, 0);
        this.leaves.set(leaf, { name, tag });
        this.feeds.push({ process, tag: i, leaf, stack, share, site, ns: ns * share });
      }
    }));
  }

  /** Returns each tag's time in a span, for each process. @param {Span} span */
  totalsIn(span) {
    return this.sums.map(sums => total(sums, sums.length > 0 ? data.tags.length : 0, span));
  }

  /** Orders children by their time in the whole run, so that frames keep their places as the view moves. */
  link() {
    this.weigh(data);
    const nodes = Uint32Array.from(this.parents.keys()).subarray(1).sort((a, b) => this.weights[a] - this.weights[b]);
    for (const node of nodes) {
      this.nextSibling[node] = this.firstChild[this.parents[node]];
      this.firstChild[this.parents[node]] = node;
    }
  }

  /** Sets weights to each node's time in a span. @param {Span} span */
  weigh(span) {
    const { weights, heaviest, paints, parents } = this, totals = this.totalsIn(span);
    weights.fill(0);
    heaviest.fill(0);
    for (const { process, tag, leaf, share } of this.feeds) {
      heaviest[leaf] = weights[leaf] += totals[process][tag] * share;
      paints[leaf] = data.tags[tag].paint;
    }
    for (let node = parents.length - 1; node > 0; node--) {
      if (weights[node] === 0) continue;
      const parent = parents[node];
      weights[parent] += weights[node];
      if (heaviest[node] > heaviest[parent]) {
        heaviest[parent] = heaviest[node];
        paints[parent] = paints[node];
      }
    }
  }

  /** @param {number} node */
  label(node) {
    if (node === 0) return this.name;
    return this.processNodes.get(node) ?? this.leaves.get(node)?.name ?? data.frames[this.frames[node]].short;
  }

  /** Returns the label, with the process if there are several. @param {number} node */
  fullLabel(node) {
    const [, top] = this.pathTo(node);
    const process = top !== node && this.processNodes.get(top);
    return process ? `${this.label(node)} in ${process}` : this.label(node);
  }

  /** Returns the nodes from the root down to node. @param {number} node */
  pathTo(node) {
    const path = [node];
    while (node > 0) path.push(node = this.parents[node]);
    return path.reverse();
  }

  /** @param {number} top */
  feedsUnder(top) {
    const isUnder = new Uint8Array(this.parents.length);
    for (let node = top; node < isUnder.length; node++) isUnder[node] = node === top ? 1 : isUnder[this.parents[node]];
    return this.feeds.filter(feed => isUnder[feed.leaf] > 0);
  }
}

/** @param {Tag} tag @param {number} stack */
function causeAndLine(tag, stack) {
  const site = siteOf(stack);
  return data.paints[tag.paint].name + (site ? ` ${tag.isBetween && !tag.mix ? "after" : "at"} ${site.position}` : "");
}

// Devices can be idle at the same time, so their sum can be longer than the run.
const idleName = devices.length > 1 ? `the idle time of ${devices.length} timelines, added up` : "all idle time";

export const idleTree = once(() => new CallTree(idleName, devices.map(d => d.idle), causeAndLine));

export const trees = new Map([
  ["idle", idleTree],
  ["gpu", once(() => new CallTree(`all ${data.device} time`, devices.flatMap(d => d.work), tag => tag.text || "unnamed"))],
]);
