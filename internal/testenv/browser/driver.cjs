// Lends Puppeteer to the Go package in this folder. Each line of stdin is a
// command, and each line of stdout is the reply to one, both in JSON.
const { createInterface } = require("node:readline");
const puppeteer = require("puppeteer-core");

/** @typedef {{X: number, Y: number}} Point */

/** @type {puppeteer.Browser | undefined} */
let browser;
/** @type {puppeteer.Page} */
let page;
/** The errors that the page has logged or thrown since the last reply. @type {string[]} */
const consoleErrors = [];

const commands = {
  /** @param {puppeteer.LaunchOptions & {timeout: number}} options */
  async launch(options) {
    browser = await puppeteer.launch({ ...options, protocolTimeout: options.timeout });
    page = await browser.newPage();
    page.setDefaultTimeout(options.timeout);
    page.on("pageerror", error => consoleErrors.push(String(error)));
    page.on("console", message => {
      if (message.type() === "error") consoleErrors.push(message.text());
    });
  },
  /** @param {string} url */
  async open(url) {
    await page.goto(url);
  },
  async reload() {
    await page.reload();
  },
  /** @param {number} width @param {number} height @param {number} deviceScaleFactor */
  resize: (width, height, deviceScaleFactor) => page.setViewport({ width, height, deviceScaleFactor }),
  /** @param {string} expression */
  evaluate: expression => page.evaluate(expression),
  /** @param {puppeteer.KeyInput} key */
  keyDown: key => page.keyboard.down(key),
  /** @param {puppeteer.KeyInput} key */
  keyUp: key => page.keyboard.up(key),
  /** @param {Point} to */
  mouseMove: to => page.mouse.move(to.X, to.Y),
  mouseDown: () => page.mouse.down(),
  mouseUp: () => page.mouse.up(),
  /** @param {number} deltaX @param {number} deltaY */
  wheel: (deltaX, deltaY) => page.mouse.wheel({ deltaX, deltaY }),
  /** @param {Point[][]} paths one for each finger, all of one length */
  async touch(paths) {
    const fingers = [];
    for (const [first] of paths) fingers.push(await page.touchscreen.touchStart(first.X, first.Y));
    for (let step = 1; step < paths[0].length; step++) {
      for (const [i, finger] of fingers.entries()) await finger.move(paths[i][step].X, paths[i][step].Y);
    }
    for (const finger of fingers) await finger.end();
  },
};

async function serve() {
  for await (const line of createInterface({ input: process.stdin })) {
    /** @type {{Name: keyof commands, Args: unknown[] | null}} */
    const command = JSON.parse(line);
    let value, failure;
    try {
      value = await Reflect.apply(commands[command.Name], undefined, command.Args ?? []);
    } catch (error) {
      failure = String(error);
    }
    console.log(JSON.stringify({ value, failure, consoleErrors: consoleErrors.splice(0) }));
  }
  // stdin also ends if the test is killed, so no browser is left behind.
  await browser?.close();
}

serve();
