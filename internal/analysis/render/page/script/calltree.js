// The flame graphs' trees. A leaf is a cause or a kernel, under the stack it had.
import { allOfTag, data, devices, position, siteOf, stacksOf, withoutInternals } from "./report.js";
import { Sums, total } from "./sums.js";
import { once } from "./track.js";
/** @import { Lane } from "./report.js" */

// Tags that share their samples would each have a leaf for every sample, so one stands for all.
const pools = new Map(data.tags.map((tag, i) => [`${tag.mix} ${tag.paint}`, i]));
const pooledTag = Uint32Array.from(data.tags, (tag, i) => tag.mix ? pools.get(`${tag.mix} ${tag.paint}`) ?? i : i);

export class CallTree {
  /** @param {string} name @param {Lane[]} lanes @param {(tag: Tag, stack: number) => string} leafName */
  constructor(name, lanes, leafName) {
    this.sums = lanes.map(lane => new Sums(lane.track(), pooledTag, data.tags.length, allOfTag));
    // A node is an index into these. The root is 0, and a parent comes before its children.
    this.parents = [0];
    this.frames = [0];
    /** @type {Map<number, {name: string, tag: Tag}>} */
    this.leaves = new Map();
    /** Where each tag's time goes. @type {(Sampled & {tag: number, leaf: number})[]} */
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
    total(this.sums, data.tags.length, data).forEach((ns, i) => {
      if (ns === 0) return;
      const tag = data.tags[i];
      for (const { stack, share } of stacksOf(tag)) {
        const caller = withoutInternals(stack).reduceRight(
          (parent, frame) => child(parent * functions.length + functions[frame], parent, frame), 0);
        const name = leafName(tag, stack), leaf = child(`${caller} ${tag.paint} ${name}`, caller, 0);
        this.leaves.set(leaf, { name, tag });
        this.feeds.push({ tag: i, leaf, stack, share });
      }
    });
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
    const { weights, heaviest, paints, parents } = this, totals = total(this.sums, data.tags.length, span);
    weights.fill(0);
    heaviest.fill(0);
    for (const { tag, leaf, share } of this.feeds) {
      heaviest[leaf] = weights[leaf] += totals[tag] * share;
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
    return node === 0 ? this.name : this.leaves.get(node)?.name ?? data.frames[this.frames[node]].short;
  }

  /** Returns the nodes from the root down to node. @param {number} node */
  pathTo(node) {
    const path = [node];
    while (node > 0) path.push(node = this.parents[node]);
    return path.reverse();
  }

  /** Returns how much of each tag's time goes to the leaves that pass a test. @param {(feed: CallTree["feeds"][0]) => boolean} test */
  sharesWhere(test) {
    const shares = new Float64Array(data.tags.length);
    for (const feed of this.feeds.filter(test)) shares[feed.tag] += feed.share;
    return shares.map((_, tag) => shares[pooledTag[tag]]);
  }

  /** @param {number} top */
  sharesUnder(top) {
    const isUnder = new Uint8Array(this.parents.length);
    for (let node = top; node < isUnder.length; node++) isUnder[node] = node === top ? 1 : isUnder[this.parents[node]];
    return this.sharesWhere(feed => isUnder[feed.leaf] > 0);
  }
}

/** @param {Tag} tag @param {number} stack */
function causeAndLine(tag, stack) {
  const site = siteOf(stack);
  return data.paints[tag.paint].name + (site ? ` ${tag.isBetween && !tag.mix ? "after" : "at"} ${position(site)}` : "");
}

export const idleTree = once(() => new CallTree("all idle time", devices.map(d => d.idle), causeAndLine));

export const trees = new Map([
  ["idle", idleTree],
  ["gpu", once(() => new CallTree("all GPU time", devices.flatMap(d => d.work), tag => tag.text || "unnamed"))],
]);
