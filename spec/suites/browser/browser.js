// Drives headless Chromium over its debugging pipe.
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

class Browser {
  // What the page threw, logged as an error or asked the network for.
  problems = [];
  #awaited = new Map();
  #lastId = 0;

  static async start(directory) {
    const browser = new Browser(directory);
    const { targetId } = await browser.send("Target.createTarget", { url: "about:blank" });
    browser.sessionId = (await browser.send("Target.attachToTarget", { targetId, flatten: true })).sessionId;
    for (const domain of ["Page", "Runtime", "Log", "Network"]) await browser.send(`${domain}.enable`);
    return browser;
  }

  constructor(directory) {
    const flags = [
      "--headless",
      "--remote-debugging-pipe",
      "--disable-gpu",
      "--disable-dev-shm-usage",
      "--disable-background-networking",
      "--disable-component-update",
      "--no-first-run",
      "--hide-scrollbars",
      "--host-resolver-rules=MAP * ~NOTFOUND",
      `--user-data-dir=${path.join(directory, "profile")}`,
    ];
    // Chromium's sandbox does not start as root.
    if (process.getuid() === 0) flags.push("--no-sandbox");
    const stdio = ["ignore", "ignore", "ignore", "pipe", "pipe"];
    this.child = spawn(process.env.CHROMIUM ?? "chromium", flags, { stdio });
    let rest = "";
    this.child.stdio[4].setEncoding("utf8").on("data", (chunk) => {
      const messages = (rest + chunk).split("\0");
      rest = messages.pop();
      for (const message of messages) this.#receive(JSON.parse(message));
    });
  }

  #receive({ id, method, params, result, error }) {
    if (method === "Runtime.exceptionThrown")
      this.problems.push(params.exceptionDetails.exception.description);
    if (method === "Log.entryAdded" && params.entry.level === "error") this.problems.push(params.entry.text);
    if (method === "Network.requestWillBeSent" && params.type !== "Document")
      this.problems.push(params.request.url);
    this.#awaited.get(id ?? method)?.(error ? Promise.reject(new Error(error.message)) : result);
    this.#awaited.delete(id ?? method);
  }

  #reply(key) {
    return new Promise((resolve) => this.#awaited.set(key, resolve));
  }

  send(method, params) {
    const id = ++this.#lastId;
    this.child.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.sessionId })}\0`);
    return this.#reply(id);
  }

  async open(file, { width = 1280, height = 1000, scheme = "light" } = {}) {
    await this.send("Emulation.setDeviceMetricsOverride", {
      width,
      height,
      deviceScaleFactor: 1,
      mobile: false,
    });
    await this.send("Emulation.setEmulatedMedia", {
      features: [{ name: "prefers-color-scheme", value: scheme }],
    });
    const url = pathToFileURL(file).href;
    await Promise.all([this.#reply("Page.loadEventFired"), this.send("Page.navigate", { url })]);
    await this.run(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  }

  // Calls a function in the page.
  async run(code, ...values) {
    const expression = `(${code})(...${JSON.stringify(values)})`;
    const { result, exceptionDetails } = await this.send("Runtime.evaluate", {
      expression,
      returnByValue: true,
      awaitPromise: true,
    });
    if (exceptionDetails) throw new Error([result.description, ...this.problems].join("\n"));
    return result.value;
  }

  text(selector) {
    return this.run((wanted) => document.querySelector(wanted).textContent, selector);
  }

  // A click, or a drag if the second point is given.
  async mouse(from, to = from) {
    for (const [type, point] of [
      ["mousePressed", from],
      ["mouseMoved", to],
      ["mouseReleased", to],
    ]) {
      await this.send("Input.dispatchMouseEvent", { type, ...point, button: "left", clickCount: 1 });
    }
  }

  async click(selector) {
    await this.mouse(
      await this.run((wanted) => {
        const element = document.querySelector(wanted);
        element.scrollIntoView({ block: "center" });
        const { x, y, width, height } = element.getBoundingClientRect();
        return { x: x + width / 2, y: y + height / 2 };
      }, selector),
    );
  }

  async press(key) {
    const windowsVirtualKeyCode = { Tab: 9, Enter: 13 }[key];
    const text = key === "Enter" ? "\r" : undefined;
    await this.send("Input.dispatchKeyEvent", { type: "keyDown", key, windowsVirtualKeyCode, text });
    await this.send("Input.dispatchKeyEvent", { type: "keyUp", key, windowsVirtualKeyCode });
  }

  async screenshot(file) {
    fs.writeFileSync(file, (await this.send("Page.captureScreenshot")).data, "base64");
  }

  async close() {
    this.sessionId = undefined;
    this.send("Browser.close");
    await once(this.child, "exit");
  }
}

module.exports = Browser;
