import { el } from "./dom.js";
/** @import { Child } from "./dom.js" */

/** A column's heading, and "r" for a number or "l" for text. @typedef {[string, "l" | "r"]} Heading */

/** @param {Heading[]} headings @param {HTMLElement} body */
export function table(headings, body) {
  const head = el("thead", "", el("tr", "", ...headings.map(([text, align]) => el("th", align, text))));
  return el("div", "table", el("table", "", head, body));
}

/** @param {Heading[]} headings @param {Child[]} cells @param {() => void} [choose] what a click or Enter does */
export function row(headings, cells, choose) {
  const tr = el("tr", "", ...cells.map((content, i) => {
    const td = el("td", headings[i][1], content);
    td.dataset.heading = headings[i][0]; // a narrow screen has no room for columns
    return td;
  }));
  if (!choose) return tr;
  tr.tabIndex = 0;
  tr.addEventListener("click", choose);
  tr.addEventListener("keydown", event => {
    const next = { ArrowDown: tr.nextElementSibling, ArrowUp: tr.previousElementSibling }[event.key];
    if (event.key === "Enter" || event.key === " ") choose();
    else if (next instanceof HTMLElement) next.focus();
    else return;
    event.preventDefault();
  });
  return tr;
}

// Under this many pixels, even columns that fit are too thin to read.
const narrowestTable = 560;

/** Stacks the cells of each table whose columns do not fit, and gives the others columns. */
export function fitTables() {
  for (const element of document.querySelectorAll("table")) {
    element.classList.remove("stacked");
    const room = element.parentElement?.clientWidth ?? 0;
    element.classList.toggle("stacked", room < narrowestTable || element.offsetWidth > room);
  }
}

/** Flags the elements whose data-key is key. @param {Element} parent @param {string} key */
export function flagCurrent(parent, key) {
  for (const element of parent.querySelectorAll("[data-key]")) {
    const isCurrent = String(element.getAttribute("data-key") === key);
    if (element.ariaCurrent !== isCurrent) element.ariaCurrent = isCurrent;
  }
}
