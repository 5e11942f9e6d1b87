// The style sheet's colours, for the canvases.
import { byID, el } from "./dom.js";
import { data } from "./report.js";
import { cached, redraw } from "./state.js";

/** @typedef {{css: string, pixel: number, rgb: number[]}} Color */

/** @param {number[]} rgb @returns {Color} */
function color(rgb) {
  const pixel = new Uint32Array(Uint8Array.of(...rgb, 255).buffer)[0];
  return { css: `rgb(${rgb.join()})`, pixel, rgb };
}

/** @param {number} paint */
export const paintVariable = paint => `var(--${data.paints[paint].name.replaceAll(" ", "_")}, var(--unknown))`;

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

export const theme = () => document.documentElement.dataset.theme ?? (prefersDark.matches ? "dark" : "light");

export const palette = cached(theme, () => {
  const probe = document.body.appendChild(el("span", ""));
  /** @param {string} value */
  function resolve(value) {
    probe.style.color = value;
    return color((getComputedStyle(probe).color.match(/[\d.]+/g) ?? []).slice(0, 3).map(Number));
  }
  const [paper, ink, faint, mixed, mark, heap, goal, limit] =
    ["card", "ink", "faint", "mixed", "mark", "heap", "goal", "limit"].map(name => resolve(`var(--${name})`));
  const paints = data.paints.map((_, paint) => resolve(paintVariable(paint)));
  probe.remove();
  /** @param {number} strength */
  const tinted = strength => paints.map(({ rgb }) => color(rgb.map((v, i) => Math.round(strength * v + (1 - strength) * paper.rgb[i]))));
  const inks = paints.map(({ rgb: [r, g, b] }) => 0.3 * r + 0.59 * g + 0.11 * b > 135 ? "#10141a" : "#fff");
  return { paper, ink, faint, mixed, mark, heap, goal, limit, paints, inks, tints: tinted(0.38), dimmed: tinted(0.2) };
});

const themeKey = "gonvtx-theme";

/** Calls use with the browser's storage, unless the user has blocked it. @param {(storage: Storage) => void} use */
function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    // The theme then lasts until the page is closed.
  }
}

export function followTheme() {
  const { dataset } = document.documentElement;
  withStorage(storage => {
    const saved = storage.getItem(themeKey);
    if (saved) dataset.theme = saved;
  });
  prefersDark.addEventListener("change", redraw);
  byID("theme").addEventListener("click", () => {
    dataset.theme = theme() === "dark" ? "light" : "dark";
    withStorage(storage => storage.setItem(themeKey, theme()));
    redraw();
  });
}
