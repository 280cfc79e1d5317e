const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { after, afterEach, before, describe, it } = require("node:test");
const Browser = require("./browser.js");

const directory = fs.mkdtempSync(path.join(os.tmpdir(), "gcm-report-"));
let browser;

function write(name, text) {
  fs.writeFileSync(path.join(directory, name), text);
  return path.join(directory, name);
}

async function open(words, options) {
  const file = path.join(directory, "report.html");
  execFileSync(`${process.env.GCM_BUILD ?? "build"}/gcm`, [...words, "-o", file], { stdio: "pipe" });
  await browser.open(file, options);
  return file;
}

// A JVM log with a pause of 2 to 5 ms every tenth of a second; `special` maps some to [ms, reason].
function log(name, count, special) {
  const lines = Array.from({ length: count }, (_, i) => {
    const [ms, reason] = special[i] ?? [2 + ((i * 7919) % 3000) / 1000, "Allocation Failure"];
    return `[${((i + 1) / 10).toFixed(3)}s][info][gc] GC(${i}) Pause Young (${reason}) 30M->10M(64M) ${ms.toFixed(3)}ms\n`;
  });
  return write(name, `[0.000s][info][gc] Using Serial\n${lines.join("")}`);
}

// Where the timeline's axes put a time and a length.
const spot = (seconds, ms) => browser.run((time, length) => {
  const canvas = document.querySelector("#timeline canvas");
  canvas.scrollIntoView({ block: "center" });
  const { scales } = Chart.getChart(canvas);
  const { x, y } = canvas.getBoundingClientRect();
  return { x: x + scales.x.getPixelForValue(time * 1e9), y: y + scales.y.getPixelForValue(length * 1e6) };
}, seconds, ms);

const texts = (selector) =>
  browser.run((wanted) => [...document.querySelectorAll(wanted)].map((node) => node.textContent), selector);
const chartLabels = () => browser.run(() => [...document.querySelectorAll("canvas")].map((node) => node.ariaLabel));

describe("the HTML report", { timeout: 300000 }, () => {
  before(async () => {
    browser = await Browser.start(directory);
  });
  afterEach(() => assert.deepEqual(browser.problems.splice(0), []));
  after(async () => {
    await browser.close();
    fs.rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
  });

  it("finds a known pause among 50,000 by a click on it", async () => {
    const special = { 9999: [90, "Worst"], 31415: [61.5, "Sought"], 40000: [75, "Second"] };
    await open(["run", "pause", log("many.log", 50000, special)]);
    assert.match(await browser.text(".details"), /^90\.0 ms at 999\.910 s.*Worst/);
    await browser.mouse(await spot(3141.5, 61.5));
    assert.match(await browser.text(".details"), /^61\.5 ms at 3141\.53\d s.*Sought.*31415/);
    assert.match(await browser.text("#timeline"), /of 50,000 pauses/);
  });

  it("steps through pauses by key, and zooms by dragging", async () => {
    await open(["run", "pause", log("few.log", 30, { 9: [90, "Worst"], 20: [40, "Second"] })]);
    for (let i = 0; i < 10 && !(await browser.run(() => document.activeElement.matches("canvas"))); i++) {
      await browser.press("Tab");
    }
    await browser.press("ArrowDown");
    assert.match(await browser.text(".details"), /^40\.0 ms.*Second/);
    await browser.press("ArrowRight");
    assert.match(await browser.text(".details"), /collection21/);
    const range = () => browser.run(() => {
      const { min, max } = Chart.getChart(document.querySelector("#timeline canvas")).scales.x;
      return [min, max].map((time) => Math.round(time / 1e8) / 10);
    });
    await browser.mouse(await spot(1, 50), await spot(2, 50));
    assert.deepEqual(await range(), [1, 2]);
    await browser.press("Escape");
    assert.deepEqual(await range(), [0, 3]);
    await browser.click('#timeline [type="checkbox"]');
    const [low, middle, high] = [await spot(1, 2.5), await spot(1, 15), await spot(1, 90)].map(({ y }) => y);
    assert(Math.abs(low - middle - (middle - high)) < 1, "equal ratios are equally far apart");
  });

  it("sorts a table by value, and opens a pause from it", async () => {
    await open(["run", "pause", log("few.log", 30, { 3: [0.9, "Least"], 9: [90, "Worst"] })]);
    const table = 'table[aria-label="pause.timeline"]';
    await browser.click(`${table} th:nth-child(2) button`);
    assert.deepEqual((await texts(`${table} td:nth-child(2)`)).slice(0, 2), ["900 µs", "2.00 ms"]);
    await browser.click(`${table} td button`);
    assert.match(await browser.text(".details"), /^900 µs.*Least/);
  });

  it("shows the example's finding, charts, thread states, phases and flame graph", async () => {
    await open(["report", "examples/trace.data"]);
    assert.match(await browser.text(".finding"), /waiting for a CPU, mostly behind backup/);
    assert.deepEqual((await texts("#timeline .controls .legend li")).sort(), ["running", "waiting for a CPU"]);
    assert.match((await texts(".thread.collector")).join(), /GC Thread#0/);
    assert.match((await texts(".thread.rival")).join(), /backup/);
    const labels = await chartLabels();
    for (const label of ["Distribution of pause", "collections: sizes over time", "mmu"]) assert(labels.includes(label));
    const phases = () => browser.text('table[aria-label="phases"] tbody tr:nth-child(2)');
    assert.match(await phases(), /Evacuate Collection Set/);
    await browser.click("button.branch");
    assert.doesNotMatch(await phases(), /Evacuate Collection Set/);
    await browser.click('.frame[title^="backup"]');
    assert.doesNotMatch(await browser.text(".flame"), /java/);
    await browser.press("Escape");
    assert.match(await browser.text(".flame"), /java/);
  });

  it("follows the system's theme, and switches", async () => {
    const isDark = () => browser.run(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 64);
    await open(["run", "pause", log("few.log", 30, {})], { scheme: "dark" });
    assert.equal(await isDark(), true);
    await browser.click("button.theme");
    assert.equal(await isDark(), false);
  });

  it("draws a user's metric, and keeps its text text", async () => {
    const markup = "</script><img src=x onerror=alert(1)><!--";
    const script = write("own.lua", `
      local gcm, markup = require "gcm", ${JSON.stringify(markup)}
      return gcm.metric("own", markup, function(m)
        local freed = m:histogram("freed", "ns", { by = "who" })
        local rows = m:table("rows", { columns = { "at:time", "size:bytes", "who" } })
        local stacks = m:stacks("where", "count")
        m:on("gc.collection", function(e)
          freed:add(e.duration * (e.number + 1), markup)
          rows:add { at = e.start, size = e.heap_after, who = markup }
          stacks:add(1, nil, markup)
        end)
        m:finish(function() m:note(markup) end)
      end)`);
    await open(["run", script, log("<b>.log", 30, {}), "--by", "1s"]);
    assert.deepEqual(await chartLabels(), ["Distribution of freed", "rows: sizes over time", "own by scope: freed.max"]);
    for (const place of [".finding", "h2", 'table[aria-label="rows"]', 'table[aria-label="freed"]', ".flame"]) {
      assert((await browser.text(place)).includes(markup), place);
    }
    assert.match(await browser.text("h1"), /<b>\.log/);
    assert.deepEqual(await texts("img, h1 b"), []);
  });

  it("sets a comparison side by side, on one scale", async () => {
    await open(["compare", "pause", log("base.log", 30, { 9: [90, "Worst"] }), log("new.log", 30, {}), "--alpha", "1"]);
    assert.match(await browser.text('#verdicts [data-verdict="better"]'), /pause\./);
    const [base, fresh] = await browser.run(() => [...document.querySelectorAll("#timeline canvas")].map((canvas) =>
      ({ left: canvas.getBoundingClientRect().left, top: Chart.getChart(canvas).scales.y.max })));
    assert(base.left < fresh.left && base.top >= 90e6 && fresh.top >= 90e6);
  });
});
