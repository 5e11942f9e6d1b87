// The tooltip is worked out in every frame from where the mouse is, so it is
// still right when the view moves under a mouse that does not.
import { byID, fill } from "./dom.js";
import { everyFrame, redraw } from "./state.js";
import { clamp } from "./words.js";
/** @import { Child } from "./dom.js" */

/** @typedef {{x: number, y: number}} Point */

/** @type {Map<Element | null, (at: Point) => Child[] | undefined>} */
const describers = new Map();

/** @param {Element} element @param {(at: Point) => Child[] | undefined} describe */
export const offerTooltip = (element, describe) => describers.set(element, describe);

const tipOffset = 14, tipMargin = 6;

export function followMouse() {
  const tip = byID("tip");
  /** @type {Point | undefined} */
  let mouse;
  /** @param {PointerEvent} event */
  function track(event) {
    const isOver = event.pointerType !== "touch" && !event.buttons && event.type !== "pointerleave";
    mouse = isOver ? { x: event.clientX, y: event.clientY } : undefined;
    draw();
  }
  for (const type of /** @type {const} */ (["pointermove", "pointerdown", "pointerup", "pointerleave"])) {
    document.documentElement.addEventListener(type, track);
  }
  addEventListener("scroll", redraw);
  everyFrame(draw);

  function draw() {
    const content = mouse && describers.get(document.elementFromPoint(mouse.x, mouse.y))?.(mouse);
    tip.hidden = !content;
    if (!content || !mouse) return;
    fill(tip, ...content);
    /** @param {number} at @param {number} length @param {number} room */
    const place = (at, length, room) =>
      clamp(at + tipOffset + length + tipMargin > room ? at - tipOffset - length : at + tipOffset, tipMargin, room - length - tipMargin);
    const { clientWidth, clientHeight } = document.documentElement;
    tip.style.translate = `${place(mouse.x, tip.offsetWidth, clientWidth)}px ${place(mouse.y, tip.offsetHeight, clientHeight)}px`;
  }
}
