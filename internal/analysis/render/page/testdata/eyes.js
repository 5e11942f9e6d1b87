// What a test can see of the page. It knows the markup, and nothing of the script.
const all = selector => [...document.querySelectorAll(selector)].filter(e => e.checkVisibility());
const tidy = e => e.innerText.replace(/\s+/g, " ").trim();
const text = selector => all(selector).map(tidy).join(" | ");
const box = selector => all(selector)[0].getBoundingClientRect();
// A browser owes a page no frame, and a test that gets none should go by what it sees, not hang.
const frame = () => new Promise(resolve => { requestAnimationFrame(resolve); setTimeout(resolve, 2000); });
const frames = async () => { await frame(); await frame(); };

const lane = label => all(".lane").find(e => tidy(e.firstElementChild).startsWith(label));

// The legend's colours, by name.
const legend = () => Object.fromEntries(all("#legend .paint:has(.swatch)").map(e =>
  [tidy(e), getComputedStyle(e.firstChild).color.match(/\d+/g).map(Number)]));

// The names that the legend gives to the pixels of a part of a canvas: "" for none, "?" for another colour.
function pixels(canvas, x = 0, y = 0, width = canvas.width, height = canvas.height) {
  const names = new Map(Object.entries(legend()).reverse().map(([name, rgb]) => [rgb.join(), name]));
  const copy = new OffscreenCanvas(width, height).getContext("2d");
  copy.drawImage(canvas, -x, -y);
  const { data } = copy.getImageData(0, 0, width, height), found = [];
  for (let i = 0; i < data.length; i += 4) found.push(data[i + 3] ? names.get(`${data[i]},${data[i + 1]},${data[i + 2]}`) ?? "?" : "");
  return found;
}
const lanePixels = label => pixels(lane(label).querySelector("canvas"));
const area = (found, name) => found.filter(n => n === name).length;

// The stretches of colour along the foot of a lane, each with where it ends, in tenths of the width.
function stretches(label) {
  const canvas = lane(label).querySelector("canvas"), row = pixels(canvas, 0, canvas.height - 1, canvas.width, 1), found = [];
  row.forEach((name, x) => {
    const tenth = Math.round(10 * (x + 1) / row.length);
    if (name !== row[x + 1] && tenth > (found.at(-1)?.[1] ?? 0)) found.push([name || "nothing", tenth]);
  });
  return found.map(stretch => stretch.join(" ")).join(", ");
}

// Where an element lies across the plot, in tenths.
const across = selector => [box(selector).left, box(selector).right].map(x => Math.round(10 * (x - box("#plot").left) / box("#plot").width)).join(" to ");

// The text that sticks out of its panel, or the page.
const clipped = () => [
  ...all("section :is(td, button, p, li, dd, h2)").filter(e => e.getBoundingClientRect().right > e.closest("section").getBoundingClientRect().right).map(tidy),
  ...document.documentElement.scrollWidth > document.documentElement.clientWidth ? ["the page"] : [],
];

// The cells of tables whose text is squeezed: it takes several lines, with fewer than ten letters to a line.
const squeezed = () => all("td, th").filter(cell => {
  const words = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
  while (words.nextNode()) {
    const range = new Range();
    range.selectNode(words.currentNode);
    const lines = new Set([...range.getClientRects()].map(r => r.top)).size, { data } = words.currentNode;
    if (lines > data.split(" ").length && data.length < 10 * (lines - 1)) return true;
  }
}).map(tidy);

// How far apart two colours look, in the Oklab space, where 0.02 can just be told.
function distance(a, b) {
  const [p, q] = [a, b].map(rgb => {
    const probe = document.body.appendChild(document.createElement("i"));
    probe.style.color = `oklab(from rgb(${rgb.join()}) l a b)`;
    const lab = getComputedStyle(probe).color.match(/-?[\d.]+(e-\d+)?/g).map(Number);
    probe.remove();
    return lab;
  });
  return Math.hypot(...p.map((v, i) => v - q[i]));
}
