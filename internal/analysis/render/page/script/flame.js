// The flame graph of the time in view. A leaf has its cause's colour, and the frames above it a tint of that.
import { trees } from "./calltree.js";
import { byID, el, setText } from "./dom.js";
import { look } from "./lanes.js";
import { palette } from "./palette.js";
import { data } from "./report.js";
import { cached, change, everyFrame, redraw, state, view } from "./state.js";
import { Surface } from "./surface.js";
import { offerTooltip } from "./tooltip.js";
import { duration, percent } from "./words.js";
/** @import { CallTree } from "./calltree.js" */
/** @import { Point } from "./tooltip.js" */

/** @typedef {{node: number, depth: number, left: number, right: number, isThin?: boolean}} Box */

const frameHeight = 20, thinnestFrame = 4;

const flameHelp = "A wider box took more time, and its callers are above it. Click one to highlight its gaps.";

const graphName = () => state.graph === "gpu" ? "gpu" : "idle";
const shownTree = () => /** @type {() => CallTree} */ (trees.get(graphName()))();

/** The node that fills the width: the marked one, or the root. */
function chosenNode() {
  const [kind, value] = state.mark.split(":");
  return kind === graphName() && shownTree().parents[+value] !== undefined ? +value : 0;
}

/**
 * @param {CallTree} tree @param {number} width
 * @returns {{boxes: Box[], feet: Box[]}} the frames, and the lowest one over each stretch of the width
 */
function layOut(tree, width) {
  const { weights, firstChild, nextSibling } = tree, top = chosenNode(), scale = width / weights[top];
  const boxes = tree.pathTo(top).map((node, depth) => ({ node, depth, left: 0, right: width })), feet = [];
  for (let i = boxes.length - 1; i < boxes.length && weights[top] > 0; i++) {
    const { node, depth, left } = boxes[i];
    if (!firstChild[node]) feet.push(boxes[i]);
    for (let child = firstChild[node], x = left; child; child = nextSibling[child]) {
      const from = x;
      x += weights[child] * scale;
      if (x - from >= thinnestFrame) boxes.push({ node: child, depth: depth + 1, left: from, right: x });
      // Thin frames still take their room, in the colour of the one that completes each pixel.
      else if (Math.round(x) > Math.round(from)) feet.push({ node: child, depth, left: from, right: x, isThin: true });
    }
  }
  return { boxes, feet };
}

/** Short of room, a function loses its package, a cause its line, and a process all but its number.
 * @param {CallTree} tree @param {number} node @param {number} width */
function labelWithin(tree, node, width) {
  const label = tree.label(node), leaf = tree.leaves.get(node), paint = leaf && data.paints[leaf.tag.paint];
  if (Surface.fits(label, width)) return label;
  if (paint) return paint.isCause ? paint.name : label;
  return label.slice(label.indexOf(tree.processNodes.has(node) ? " " : ".") + 1);
}

/** @param {Surface} surface @param {CallTree} tree @param {{boxes: Box[], feet: Box[]}} layout */
function drawFlame(surface, tree, { boxes, feet }) {
  const colors = palette(), { width, height } = surface, paintAt = new Uint8Array(width).fill(data.paints.length), counts = new Uint32Array(data.paints.length);
  const legible = boxes.filter(box => box.right - box.left > 40);
  for (const { node, depth, left, right, isThin } of feet) {
    const x = Math.round(left), wide = Math.round(right) - x, paint = tree.paints[node];
    paintAt.fill(paint, x, x + wide);
    surface.box(colors.tints[paint].css, x, 0, wide, (depth + 1) * frameHeight);
    if (!isThin) surface.box(colors.paints[paint].css, x, depth * frameHeight, wide, frameHeight);
  }
  // A wide frame takes one colour, or it would look like several frames: that of most of its time, if any has most.
  for (const { depth, left, right } of boxes.filter(box => box.right - box.left > 12 && !tree.leaves.has(box.node))) {
    const x = Math.round(left), wide = Math.round(right) - x;
    counts.fill(0);
    for (let i = x; i < x + wide; i++) counts[paintAt[i]]++;
    const most = counts.findIndex(n => n > 0.6 * wide);
    if (counts[most] !== wide) surface.box((colors.tints[most] ?? colors.mixed).css, x, depth * frameHeight, wide, frameHeight);
  }
  for (let y = frameHeight - 1; y < height; y += frameHeight) surface.box(colors.paper.css, 0, y, width, 1);
  // Frames come in order of depth, so the first at each edge is where that edge begins.
  const hasEdge = new Uint8Array(width + 1).fill(1, 0, 1);
  for (const { depth, left } of boxes) {
    const x = Math.round(left);
    if (!hasEdge[x]) surface.box(colors.paper.css, x, depth * frameHeight, 1, height);
    hasEdge[x] = 1;
  }
  for (const isOwn of [false, true]) {
    surface.setFont(isOwn);
    for (const { node, depth, left, right } of legible.filter(box => isOwn === !!data.frames[tree.frames[box.node]].own)) {
      const isFilled = tree.leaves.has(node) && tree.weights[node] > 0;
      const text = Surface.joinFitting([labelWithin(tree, node, right - left), duration(tree.weights[node])], right - left);
      surface.label(isFilled ? colors.inks[tree.paints[node]] : colors.ink.css, text, left, right, (depth + 0.5) * frameHeight - 0.5);
    }
  }
}

/** @param {CallTree} tree @param {number} node */
const timeOfNode = (tree, node) => `${duration(tree.weights[node])}, ${percent(tree.weights[node], tree.weights[0])} of ${tree.name} in view`;

/** @param {CallTree} tree @param {number} node */
function describeNode(tree, node) {
  const leaf = tree.leaves.get(node), frame = data.frames[tree.frames[node]];
  const [, process] = tree.pathTo(node);
  return [
    el("strong", "", frame.name || tree.label(node)), el("p", "", timeOfNode(tree, node)),
    el("p", "faint", process !== node && tree.processNodes.get(process)),
    el("p", "faint", leaf ? data.paints[leaf.tag.paint].meaning : frame.file),
    el("p", "faint", leaf?.tag.mixNote ?? leaf?.tag.note),
  ];
}

/** @param {number} node */
const chooseNode = node => change({ mark: node && node !== chosenNode() ? `${graphName()}:${node}` : "", skip: 0 });

/** Returns the frame that an arrow key moves to. @param {Box[]} boxes @param {Box} from @param {string} key */
function neighbour(boxes, from, key) {
  const { parents } = shownTree(), level = boxes.filter(box => box.depth === from.depth), at = level.indexOf(from);
  const moves = {
    ArrowUp: boxes.find(box => box.node === parents[from.node]), ArrowDown: boxes.find(box => box.node && parents[box.node] === from.node),
    ArrowLeft: level[at - 1], ArrowRight: level[at + 1],
  };
  return key in moves ? moves[/** @type {keyof moves} */ (key)] ?? from : undefined;
}

export function showFlame() {
  const holder = byID("flame-graph"), surface = new Surface(holder), cursor = byID("flame-cursor");
  /** @type {Box[]} */
  let boxes = [];
  let focused = 0, depths = 1;
  const focusedBox = () => boxes.find(box => box.node === focused) ?? boxes[0];
  /** @param {Point} at */
  function boxAt({ x, y }) {
    const { left, top } = holder.getBoundingClientRect(), depth = Math.floor((y - top) / frameHeight);
    return boxes.find(box => box.depth === depth && box.left <= x - left && x - left < box.right);
  }
  const resetDepths = cached(() => [graphName(), state.mark, state.selected].join(), () => {
    depths = 1;
    for (const name of trees.keys()) byID(`graph-${name}`).ariaPressed = String(name === graphName());
  });
  const draw = cached(() => [look(), holder.clientWidth, graphName(), state.selected, state.from, state.to].join(), () => {
    const tree = shownTree(), width = Math.max(holder.clientWidth, 1);
    tree.weigh(view());
    const layout = layOut(tree, width);
    boxes = layout.boxes;
    resetDepths();
    depths = Math.max(depths, boxes[boxes.length - 1].depth + 1); // if it shrank in a zoom, the page would jump about
    surface.reset(width, depths * frameHeight);
    drawFlame(surface, tree, layout);
  });
  everyFrame(() => {
    draw();
    const box = focusedBox();
    Object.assign(cursor.style, { left: `${box.left}px`, width: `${box.right - box.left}px`, top: `${box.depth * frameHeight}px` });
    const node = holder.matches(":focus-visible") ? box.node : chosenNode(), tree = shownTree();
    setText(byID("flame-status"), node ? `${tree.fullLabel(node)}: ${timeOfNode(tree, node)}` : flameHelp);
  });
  for (const name of trees.keys()) byID(`graph-${name}`).addEventListener("click", () => change({ graph: name }));
  offerTooltip(surface.canvas, at => {
    const box = boxAt(at);
    return box && describeNode(shownTree(), box.node);
  });
  holder.addEventListener("click", event => {
    const box = boxAt(event);
    if (box) chooseNode(focused = box.node);
  });
  holder.addEventListener("keydown", event => {
    const next = neighbour(boxes, focusedBox(), event.key);
    if (next) focused = next.node;
    else if (event.key === "Enter" || event.key === " ") chooseNode(focusedBox().node);
    else return;
    event.preventDefault();
    redraw();
  });
}
