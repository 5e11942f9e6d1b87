import { el } from "./dom.js";

/** @param {HTMLCanvasElement} canvas */
function penOf(canvas) {
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("this browser cannot draw on a canvas");
  return pen;
}

const fontSize = 11, letterWidth = 0.602 * fontSize, textInset = 4;

/** A canvas that is drawn on in CSS pixels, and is sharp on any screen. */
export class Surface {
  /** @param {Element} parent */
  constructor(parent) {
    this.canvas = parent.appendChild(el("canvas", ""));
    this.pen = penOf(this.canvas);
    this.width = this.height = 0;
    this.image = new ImageData(1, 1);
  }

  /** Clears it, and gives it a size. @param {number} width @param {number} height */
  reset(width, height) {
    const { canvas, pen } = this, across = Math.round(width * devicePixelRatio), down = Math.round(height * devicePixelRatio);
    if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
    if (height !== this.height) canvas.style.height = `${height}px`;
    Object.assign(this, { width, height });
    pen.setTransform(across / width, 0, 0, down / height, 0, 0);
    pen.clearRect(0, 0, width, height);
    pen.imageSmoothingEnabled = false;
    pen.textBaseline = "middle";
    this.setFont(false);
  }

  /** @param {boolean} isBold */
  setFont(isBold) {
    this.pen.font = `${isBold ? "bold " : ""}${fontSize}px Menlo, "DejaVu Sans Mono", Consolas, monospace`;
  }

  /** @param {string} css @param {number} x @param {number} y @param {number} width @param {number} height */
  box(css, x, y, width, height) {
    this.pen.fillStyle = css;
    this.pen.fillRect(x, y, width, height);
  }

  /** @param {string} text @param {number} width */
  static fits(text, width) {
    return text.length * letterWidth <= width - 2 * textInset;
  }

  /** Joins as many of parts as fit whole in a width, and at least the first. @param {(string | undefined)[]} parts @param {number} width */
  static joinFitting(parts, width) {
    const given = parts.filter(Boolean);
    while (given.length > 1 && !Surface.fits(given.join(" · "), width)) given.pop();
    return given.join(" · ");
  }

  /** Writes as much of text as fits between left and right, if that is worth reading.
   * @param {string} css @param {string} text @param {number} left @param {number} right @param {number} y */
  label(css, text, left, right, y) {
    const room = right - left - 2 * textInset, letters = Math.floor(room / letterWidth);
    if (letters < Math.min(text.length, 5) || !text) return;
    this.pen.fillStyle = css;
    this.pen.fillText(text.length > letters ? `${text.slice(0, letters - 1)}…` : text, left + textInset, y + 0.5, room);
  }

  /**
   * Lets paint set single pixels, which is far cheaper than a box for each.
   * @param {(pixels: Uint32Array) => void} paint gets them row by row
   */
  withPixels(paint) {
    const { width, height } = this;
    if (scratch.width < width || scratch.height < height) {
      Object.assign(scratch, { width: Math.max(scratch.width, width), height: Math.max(scratch.height, height) });
    }
    if (this.image.width !== width || this.image.height !== height) this.image = new ImageData(width, height);
    paint(new Uint32Array(this.image.data.buffer).fill(0));
    if (devicePixelRatio === 1) return this.pen.putImageData(this.image, 0, 0);
    penOf(scratch).putImageData(this.image, 0, 0);
    this.pen.drawImage(scratch, 0, 0, width, height, 0, 0, width, height);
  }
}

const scratch = el("canvas", "");
