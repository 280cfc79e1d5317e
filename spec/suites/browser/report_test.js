const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { after, afterEach, before, describe, it } = require("node:test");
const Browser = require("./browser.js");

const directory = fs.mkdtempSync(path.join(os.tmpdir(), "gcm-report-"));
const BUILD = process.env.GCM_BUILD ?? "build";
let browser;

function write(name, text) {
  fs.writeFileSync(path.join(directory, name), text);
  return path.join(directory, name);
}

async function open(words, options) {
  const file = path.join(directory, "report.html");
  execFileSync(`${BUILD}/gcm`, [...words, "-o", file], { stdio: "pipe", env: { ...process.env, TZ: "UTC" } });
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
const spot = (seconds, ms) =>
  browser.run(
    (time, length) => {
      const canvas = document.querySelector("#timeline canvas");
      canvas.scrollIntoView({ block: "center" });
      const { scales } = Chart.getChart(canvas);
      const { x, y } = canvas.getBoundingClientRect();
      return { x: x + scales.x.getPixelForValue(time * 1e9), y: y + scales.y.getPixelForValue(length * 1e6) };
    },
    seconds,
    ms,
  );

const range = () =>
  browser.run(() => {
    const { min, max } = Chart.getChart(document.querySelector("#timeline canvas")).scales.x;
    return [min, max].map((time) => Math.round(time / 1e8) / 10);
  });

// The labels of a chart's time axis, and its lines.
const chartNamed = (name) =>
  browser.run((label) => {
    const chart = Chart.getChart(document.querySelector(`canvas[aria-label="${label}"]`));
    const lines = chart.data.datasets.map((set) => ({
      label: set.label,
      colour: set.borderColor,
      y: set.data.map(({ y }) => y),
    }));
    return { ticks: chart.scales.x.ticks.map((tick) => tick.label), lines };
  }, name);

async function type(selector, text) {
  await browser.click(selector);
  await browser.send("Input.insertText", { text });
}

const texts = (selector) =>
  browser.run((wanted) => [...document.querySelectorAll(wanted)].map((node) => node.textContent), selector);
const chartLabels = () =>
  browser.run(() => [...document.querySelectorAll("canvas")].map((node) => node.ariaLabel));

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
    assert.match(await browser.text("#timeline"), /of 50,000 pauses in view are drawn/);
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
    await browser.mouse(await spot(1, 50), await spot(2, 50));
    assert.deepEqual(await range(), [1, 2]);
    for (const key of [...Array(12).fill("ArrowRight"), "ArrowUp", "ArrowUp", "Home"])
      await browser.press(key);
    assert.deepEqual(await range(), [1, 2]);
    assert.match(await browser.text(".details"), / at (0\.910|1\.\d+) s/);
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
    assert.match(await browser.text("#findings"), /waiting for a CPU, mostly behind backup/);
    assert((await texts("#timeline .controls .legend li")).includes("waiting for a CPU"));
    assert.match((await texts(".spent")).join(), /waiting for a CPU \d+ ms, running/);
    assert.doesNotMatch((await texts("td, dd")).join(), /`|=/);
    assert.match((await texts("[data-role='collector']")).join(), /GC Thread#0/);
    assert.match((await texts(".thread")).join(), /backup/);
    const labels = await chartLabels();
    for (const label of ["Distribution of pause", "heap.timeline: sizes over time", "mmu"])
      assert(labels.includes(label));
    const phases = () => browser.text('table[aria-label="phases"] tbody tr:nth-child(2)');
    assert.match(await phases(), /Evacuate Collection Set/);
    await browser.click("button.branch");
    assert.doesNotMatch(await phases(), /Evacuate Collection Set/);
    await browser.click('.frame[title^="backup"]');
    assert.doesNotMatch(await browser.text(".flame"), /java/);
    await browser.press("Escape");
    assert.match(await browser.text(".flame"), /java/);
  });

  it("tells the true density of a zoomed part, and its command draws that part in full", async () => {
    await open(["run", "pause", log("many it's.log", 50000, {})]);
    await browser.mouse(await spot(1000, 1), await spot(1200, 1));
    const [from, to] = await range();
    const [, drawn, all] = (await browser.text(".coverage"))
      .replaceAll(",", "")
      .match(/(\d+) of (?:about )?(\d+) pauses in view/);
    assert(drawn < all / 2 && Math.abs(all - 10 * (to - from)) < 10, `${drawn} of ${all} in ${to - from} s`);
    const heights = await browser.run(() =>
      [...document.querySelectorAll(".density i")].map((bar) => parseFloat(bar.style.height)),
    );
    assert(Math.min(...heights) > 60, "a steady rate is drawn as one");

    const command = await browser.text(".coverage code");
    execFileSync("sh", ["-c", `${path.resolve(BUILD)}/${command}`], { cwd: directory, stdio: "pipe" });
    await browser.open(path.join(directory, "part.html"));
    const part = await browser.text("#timeline > * > :last-child .coverage");
    assert(Math.abs(part.replace(",", "").match(/All (\d+) pauses/)[1] - all) < 10, part);
    assert(Math.abs((await range())[0] - from) < 5, "the axis starts where the part does");
  });

  it("opens with a stall's finding, and draws a lane for each thread of its chain", async () => {
    await open(["report", "examples/traces/tomcat.data"]);
    assert.match(await browser.text(".finding"), /requests waited for rebalancer.*fsync/);
    assert.equal((await chartLabels())[0], "Stalls over time");
    assert.match(await browser.text("[data-role='victim']"), /^http-nio-127\.0\.0\.1-\d+-exec/);
    assert.match(await browser.text("[data-role='culprit']"), /^rebalancer/);
  });

  it("keeps pauses that share a stamp", async () => {
    const lines = [0, 1, 2].map(
      (id) => `[1.000s][info][gc] GC(${id}) Pause Young (Normal) 30M->10M(64M) 0.100ms\n`,
    );
    await open(["run", "pause", write("same.log", `[0.000s][info][gc] Using G1\n${lines.join("")}`)]);
    assert.match(await browser.text(".coverage"), /All 3 pauses/);
  });

  it("tells two runs apart, by the ends of their paths", async () => {
    const small = log("small.log", 30, {});
    const large = write("large.log", fs.readFileSync(small, "utf8").replaceAll("30M->10M", "60M->40M"));
    await open(["run", "pause", "gc", small, large]);
    assert.deepEqual((await texts("#timeline .controls .legend li")).sort(), ["large.log", "small.log"]);
    const { lines } = await chartNamed("collections: sizes over time");
    const levels = lines.map(({ label, y }) => [label, [...new Set(y)].map((bytes) => bytes / 2 ** 20)]);
    assert.deepEqual(levels.sort(), [
      ["large.log: heap_after", [40]],
      ["small.log: heap_after", [10]],
    ]);
    assert.notEqual(lines[0].colour, lines[1].colour);
  });

  it("labels three days in days and hours, or with dates where the log has them", async () => {
    const hours = Array.from({ length: 72 }, (_, hour) => hour);
    const pause = (hour) => `[info][gc] GC(${hour}) Pause Young (Normal) 30M->10M(64M) ${hour + 1}.000ms\n`;
    const uptime = (hour) => `[${hour * 3600 + 1}.000s]`;
    await open(["run", "pause", write("days.log", hours.map((hour) => uptime(hour) + pause(hour)).join(""))]);
    assert((await chartNamed("Pauses over time")).ticks.includes("1 d 12 h"));
    assert.match(await browser.text(".details"), /at 2 d 22:59:59\.9\d\d/);
    const date = (hour) =>
      `[${new Date(Date.UTC(2026, 0, 30, hour, 30)).toISOString().replace("Z", "+0000")}]`;
    await open([
      "run",
      "pause",
      write("dates.log", hours.map((hour) => date(hour) + uptime(hour) + pause(hour)).join("")),
    ]);
    const { ticks } = await chartNamed("Pauses over time");
    assert(ticks.includes("2026-01-31") && ticks.includes("12:00"), ticks.join());
    assert.match(await browser.text(".details"), /at 2026-02-01 23:29:59\.9\d\d/);
  });

  it("filters a table, and sorts a tree within its branches", async () => {
    await open(["run", "pause", log("few.log", 30, { 3: [0.9, "Rare"], 9: [90, "Rare"] })]);
    await type('[aria-label="Filter pause.timeline"]', "rare");
    assert.deepEqual(await texts('table[aria-label="pause.timeline"] td:nth-child(2)'), [
      "90.0 ms",
      "900 µs",
    ]);

    await open(["run", "phases", "examples/trace.data"]);
    const family = () =>
      browser.run(() => {
        const path = [];
        return [...document.querySelectorAll('table[aria-label="phases"] :is(.branch, .leaf)')].map(
          (node) => {
            path.splice(Math.round(parseFloat(node.style.marginLeft) / 1.2), Infinity, node.textContent);
            return path.join(" > ");
          },
        );
      });
    const before = await family();
    await browser.click('table[aria-label="phases"] th button');
    const sorted = await family();
    assert.notDeepEqual(sorted, before);
    assert.deepEqual([...sorted].sort(), [...before].sort());
  });

  it("finds a narrow frame of a flame graph, counts it and resets", async () => {
    const script = write(
      "flame.lua",
      `return require("gcm").metric("flame", "", function(m)
      local stacks = m:stacks("where", "count")
      m:finish(function()
        stacks:add(99998, nil, "main", "wide")
        stacks:add(1, nil, "main", "other", "needle")
        stacks:add(1, nil, "main", "needle")
      end)
    end)`,
    );
    await open(["run", script, log("few.log", 3, {})]);
    await type('section [type="search"]', "needle");
    assert.match(await browser.text(".found-count"), /^2 frames: 2, 0\.00200 % of all/);
    assert.equal((await texts(".frame.found")).length, 2);
    await browser.click("button.reset");
    assert.deepEqual(
      [await texts(".frame.found, .frame.faded"), await browser.text(".found-count")],
      [[], ""],
    );
  });

  it("fits a phone", async () => {
    const sides = [log("a-rather-long-name-of-the-base.log", 30, {}), log("new.log", 30, {})];
    for (const words of [
      ["report", "examples/trace.data"],
      ["compare", "pause", ...sides],
    ]) {
      await open(words, { width: 360 });
      assert.equal(await browser.run(() => document.documentElement.scrollWidth), 360);
    }
  });

  it("follows the system's theme, and switches", async () => {
    const isDark = () =>
      browser.run(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 64);
    await open(["run", "pause", log("few.log", 30, {})], { scheme: "dark" });
    assert.equal(await isDark(), true);
    await browser.click("button.theme");
    assert.equal(await isDark(), false);
  });

  it("draws a user's metric, and keeps its text text", async () => {
    const markup = "</script><img src=x onerror=alert(1)><!--";
    const script = write(
      "own.lua",
      `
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
      end)`,
    );
    await open(["run", script, log("<b>.log", 30, {}), "--by", "1s"]);
    assert.deepEqual(await chartLabels(), [
      "Distribution of freed",
      "rows: sizes over time",
      "own by scope: freed.max",
    ]);
    for (const place of [
      ".finding",
      "h2",
      'table[aria-label="rows"]',
      'table[aria-label="freed"]',
      ".flame",
    ]) {
      assert((await browser.text(place)).includes(markup), place);
    }
    assert.match(await browser.text("h1"), /<b>\.log/);
    assert.deepEqual(await texts("img, h1 b"), []);
  });

  it("sets a comparison side by side, on one scale", async () => {
    await open([
      "compare",
      "pause",
      log("base.log", 30, { 9: [90, "Worst"] }),
      log("new.log", 30, {}),
      "--alpha",
      "1",
    ]);
    assert.match(await browser.text('#verdicts [data-verdict="better"]'), /pause\./);
    const [base, fresh] = await browser.run(() =>
      [...document.querySelectorAll("#timeline canvas")].map((canvas) => ({
        left: canvas.getBoundingClientRect().left,
        top: Chart.getChart(canvas).scales.y.max,
      })),
    );
    assert(base.left < fresh.left && base.top >= 90e6 && fresh.top >= 90e6);
  });
});
