// The pauses over time, and all that the result knows about the chosen one.

const PAUSE_TABLES = ["pause.timeline", "why", "pause.longest", "why.worst", "why.threads"];
const PARTS = ["running", "cpu_wait", "throttled", "io", "stopped", "suspending", "unknown"];
const NOT_FACTS = new Set(["start", "duration", "cause", "margin", "lanes", ...PARTS]);
const PAUSE_HELP = "Click a pause, drag to zoom. Keys: ← → in time, ↑ ↓ by length, + − zoom, Esc resets";
const pauseKey = (record) => `${record.input} ${record.start}`;

// One record for each pause, joined from all those tables.
function joinPauses(side) {
  const pauses = new Map();
  const units = new Map();
  for (const table of PAUSE_TABLES.map((name) => instrumentNamed(side, name)?.table).filter(Boolean)) {
    for (const column of table.columns) units.set(column.name, column.unit);
    for (const record of recordsOf(table).filter((row) => isNumber(row.start) && isNumber(row.duration))) {
      const known = pauses.get(pauseKey(record));
      const told = Object.fromEntries(Object.entries(record).filter(([, value]) => value != null));
      if (!known || known.duration === record.duration) pauses.set(pauseKey(record), { ...known, ...told });
      else if (known.duration < record.duration) pauses.set(pauseKey(record), told);
    }
  }
  return { pauses, units };
}

// Says which pauses are drawn, unless all are.
function coverage(side, drawn) {
  const all = (instrumentNamed(side, "pause.timeline") ?? instrumentNamed(side, "why"))?.table;
  const count = all?.count ?? valueNamed(side, "pause.count")?.value;
  if (!(count > drawn)) return null;
  const which = !all ? "the longest; a result saved with --charts has the rest"
    : all.count > all.rows.length ? "the longest of all, and the longest of each moment"
    : "the others have no time of their own";
  return `${plain(drawn)} of ${plain(count)} pauses: ${which}.`;
}

function pauseDetails(pause, units, rank, isTraced) {
  const parts = PARTS.filter((part) => pause[part] > 0 && pause.unknown !== pause.duration);
  const facts = [...units].filter(([name]) => pause[name] != null && !NOT_FACTS.has(name));
  const noLanes = "Thread states are kept for the longest pauses only; --from and --to narrow the report to others.";
  return [
    h("h4", null, h("strong", null, format(pause.duration, "ns")), ` at ${format(pause.start, "time")}`,
      h("span.hint", null, rank === 0 ? "the longest" : rank < 1000 && `no. ${rank + 1} by length`)),
    h("dl.facts", null, facts.map(([name, unit]) =>
      h("div", null, h("dt", null, name.replaceAll("_", " ")), h("dd", null, prose(format(pause[name], unit)))))),
    parts.length > 0 && [
      h("div.split", null, parts.map((part) =>
        h("i", { style: { flexGrow: pause[part], background: colourOf(part) } }))),
      legend(parts.map((part) => [colourOf(part), `${meaningOf(part)} `, h("b", null, format(pause[part], "ns"))])),
    ],
    pause.lanes ? threadLanes(pause) : isTraced && h("p.hint", null, noLanes),
  ];
}

// Under each dot, a column as wide as its pause lasted, where that can be seen. Over them, a ring for the
// chosen pause and the range that is being dragged over.
const markerPlugin = (view) => ({
  id: "marker",
  beforeDatasetsDraw({ ctx, scales, chartArea, data }) {
    const across = (time) => Math.min(Math.max(scales.x.getPixelForValue(time), chartArea.left), chartArea.right);
    ctx.save();
    for (const set of data.datasets) {
      ctx.fillStyle = `${set.borderColor}40`;
      for (const { x, y } of set.data) {
        const [left, top] = [across(x), scales.y.getPixelForValue(y)];
        if (across(x + y) - left > 0.5) ctx.fillRect(left, top, across(x + y) - left, chartArea.bottom - top);
      }
    }
    ctx.restore();
  },
  afterDatasetsDraw({ ctx, scales, chartArea }) {
    const x = scales.x.getPixelForValue(view.chosen.start);
    ctx.save();
    if (x >= chartArea.left && x <= chartArea.right) {
      Object.assign(ctx, { strokeStyle: ink.text, lineWidth: 1.5 });
      ctx.beginPath();
      ctx.arc(x, scales.y.getPixelForValue(view.chosen.duration), 8, 0, 2 * Math.PI);
      ctx.stroke();
    }
    if (view.drag) {
      ctx.fillStyle = `${PALETTE[0]}30`;
      ctx.fillRect(view.drag.from, chartArea.top, view.drag.to - view.drag.from, chartArea.height);
    }
    ctx.restore();
  },
});

class PauseView {
  constructor(side, { pauses, units }) {
    Object.assign(this, { pauses, units });
    this.byTime = [...pauses.values()].sort((a, b) => a.start - b.start);
    this.byLength = [...this.byTime].sort((a, b) => b.duration - a.duration);
    this.chosen = this.byLength[0];
    this.isTraced = this.byTime.some((pause) => pause.lanes);
    const config = { ...seriesConfig([], "time", "ns"), plugins: [markerPlugin(this)] };
    const end = Math.max(side.runs > 1 ? 0 : side.wall ?? 0, 1.01 * this.byTime.at(-1).start + this.byTime.at(-1).duration);
    config.options.scales.x.suggestedMax = end;
    Object.assign(this, draw("Pauses over time", config, 250));
    this.legend = h("div");
    this.details = h("div.details", { "aria-live": "polite" });
    this.node = [
      h("div.controls", null, this.legend, this.controls()),
      this.frame,
      h("div.controls", null, h("p.hint", null, coverage(side, pauses.size)), h("p.hint.help", null, PAUSE_HELP)),
      this.details,
    ];
    this.listen();
    this.choose(this.chosen);
  }

  controls() {
    const tells = (name) => this.byTime.some((pause) => pause[name] != null && pause[name] !== "unknown");
    const varies = (name) => this.byTime.some((pause) => pause[name] !== this.chosen[name]);
    const names = ["cause", "reason", "name", "pid", "input"].filter(tells);
    const first = (this.isTraced && names[0]) || names.find((name) => name !== "cause" && varies(name)) || names[0];
    const setScale = (event) => {
      const isLog = event.target.checked;
      const { y } = this.chart.config.options.scales;
      Object.assign(y, { type: isLog ? "logarithmic" : "linear", beginAtZero: !isLog });
      this.chart.update();
    };
    this.colour(first);
    this.reset = h("button", { hidden: "", onclick: () => this.zoom() }, "Reset zoom");
    return h("div.controls", null, this.reset,
      names.length > 1 && chooser("Colour by", names, first, (name) => this.colour(name)),
      h("label", null, h("input", { type: "checkbox", onchange: setScale }), "Log scale"));
  }

  colour(column) {
    const series = seriesBy(this.byTime, column, (pause) => ({ x: pause.start, y: pause.duration }));
    this.chart.data.datasets = datasetsOf(series);
    this.legend.replaceChildren(legend(series.map(({ colour, label }) => [colour, label])));
    this.chart.update();
  }

  // Without a range: everything.
  zoom(min, max) {
    Object.assign(this.chart.config.options.scales.x, { min, max });
    this.reset.hidden = min === undefined;
    this.chart.update();
  }

  zoomAroundChosen(factor) {
    const { min, max } = this.chart.scales.x;
    const half = Math.max(((max - min) * factor) / 2, this.chosen.duration, 1000);
    if (factor > 1 && half > this.byTime.at(-1).start / 2) this.zoom();
    else this.zoom(this.chosen.start - half, this.chosen.start + half);
  }

  choose(pause) {
    if (!pause) return;
    this.chosen = pause;
    const details = pauseDetails(pause, this.units, this.byLength.indexOf(pause), this.isTraced);
    this.details.replaceChildren(h("div", null, details));
    const { min, max } = this.chart.scales.x;
    if (!this.reset.hidden && (pause.start < min || pause.start > max)) this.zoomAroundChosen(1);
    else this.chart.draw();
  }

  // For a table's row: a function that shows its pause, if it is one.
  opener(record) {
    const pause = this.pauses.get(pauseKey(record));
    return pause && (() => {
      this.choose(pause);
      this.canvas.focus({ preventScroll: true });
      this.frame.closest(".card").scrollIntoView();
    });
  }

  release(event) {
    const { from, to } = this.drag ?? {};
    this.drag = null;
    if (Math.abs(to - from) > 6) {
      this.zoom(...[from, to].sort((a, b) => a - b).map((pixel) => this.chart.scales.x.getValueForPixel(pixel)));
    } else {
      this.choose(this.pauseAt(event.offsetX, event.offsetY));
    }
  }

  // The one whose column is there, or else whose dot is nearest.
  pauseAt(x, y) {
    const { scales } = this.chart;
    const distance = ({ start, duration }) => {
      const [left, right] = [start, start + duration].map((time) => scales.x.getPixelForValue(time));
      const top = scales.y.getPixelForValue(duration);
      return x >= left && x <= right && y > top && right - left > 6 ? 0 : Math.hypot(x - left, y - top);
    };
    return this.byLength.reduce((best, pause) => (distance(pause) < distance(best) ? pause : best));
  }

  listen() {
    const step = (list, by) => () => this.choose(list[list.indexOf(this.chosen) + by]);
    Object.assign(this.canvas, { tabIndex: 0, role: "application", ariaDescription: PAUSE_HELP });
    const handlers = {
      keydown: onKeys({
        ArrowLeft: step(this.byTime, -1),
        ArrowRight: step(this.byTime, 1),
        ArrowUp: step(this.byLength, -1),
        ArrowDown: step(this.byLength, 1),
        Home: () => this.choose(this.byLength[0]),
        "+": () => this.zoomAroundChosen(0.5),
        "-": () => this.zoomAroundChosen(2),
        Escape: () => this.zoom(),
      }),
      pointerdown: (event) => {
        this.canvas.setPointerCapture(event.pointerId);
        this.drag = { from: event.offsetX, to: event.offsetX };
      },
      pointermove: (event) => {
        if (!this.drag) return;
        this.drag.to = event.offsetX;
        this.chart.draw();
      },
      pointerup: (event) => this.release(event),
      pointercancel: () => (this.drag = null),
    };
    for (const [name, handler] of Object.entries(handlers)) this.canvas.addEventListener(name, handler);
  }
}
