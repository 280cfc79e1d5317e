// Spans over time, with their density below and the details of the chosen one.

const TIMELINE_HELP = "Click to choose, drag to zoom. Keys: ← → in time, ↑ ↓ by length, + − zoom, Esc resets";
const DENSITY_SLICES = 120;

// Under each dot, a column as wide as its span lasted, where that can be seen, and a shade over the
// time of the spans that it stands for. Over them, a ring for the chosen span and the dragged range.
const markerPlugin = (view) => ({
  id: "marker",
  beforeDatasetsDraw({ ctx, scales, chartArea, data }) {
    const across = (time) =>
      Math.min(Math.max(scales.x.getPixelForValue(time), chartArea.left), chartArea.right);
    const column = (from, to, height) => {
      const top = scales.y.getPixelForValue(height);
      if (across(to) - across(from) > 0.5)
        ctx.fillRect(across(from), top, across(to) - across(from), chartArea.bottom - top);
    };
    ctx.save();
    ctx.fillStyle = `${GREY}40`;
    for (const { from, to, record } of view.spans.groups) column(from, to, record.duration);
    for (const set of data.datasets) {
      ctx.fillStyle = `${set.borderColor}40`;
      for (const { x, y } of set.data) column(x, x + y, y);
    }
    ctx.restore();
  },
  afterDatasetsDraw({ ctx, scales, chartArea }) {
    Object.assign(view.density.style, { marginLeft: `${chartArea.left}px`, width: `${chartArea.width}px` });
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

// Rows count from the recording's start, also in a report of a later part of it.
function wholeRange(side, spans) {
  const first = Math.min(spans.byTime[0].start, ...spans.groups.map(({ from }) => from));
  const last = greatest([
    ...spans.byTime.map(({ start, duration }) => start + duration),
    ...spans.groups.map(({ to }) => to),
  ]);
  const length = side.runs > 1 ? last : (side.wall ?? last);
  if (spans.byTime.at(-1).start <= length) return [Math.min(first, 0), Math.max(length, 1.005 * last, 1)];
  const margin = Math.max(length - (last - first), (last - first) / 50) / 2;
  return [first - margin, last + margin];
}

class Timeline {
  constructor(side, spans) {
    Object.assign(this, { side, spans, chosen: spans.byLength[0], whole: wholeRange(side, spans) });
    this.title = `${spans.kind.replace(/^./, (letter) => letter.toUpperCase())}s over time`;
    const config = { ...seriesConfig([], side.clock, "ns"), plugins: [markerPlugin(this)] };
    this.density = h("div.density", { role: "img" });
    Object.assign(this, draw(this.title, config, 250));
    this.legend = h("div");
    this.coverage = h("p.hint.coverage");
    this.details = h("div.details", { "aria-live": "polite" });
    this.node = [
      h("div.controls", null, this.legend, this.controls()),
      this.frame,
      this.density,
      this.coverage,
      h("p.hint.help", null, TIMELINE_HELP),
      this.details,
    ];
    this.listen();
    this.zoom();
    this.choose(this.chosen);
  }

  controls() {
    const { byTime } = this.spans;
    const tells = (name) => byTime.some((span) => span[name] != null && span[name] !== "unknown");
    const varies = (name) => byTime.some((span) => span[name] !== this.chosen[name]);
    const names = ["cause", "reason", "name", "culprit", "pid", "input"].filter(tells);
    // Without thread states, a cause is only a guess from CPU time.
    const preferred = [
      varies("input") && "input",
      this.chosen.lanes && "cause",
      ...names.slice(1).filter(varies),
    ];
    const first = preferred.find((name) => names.includes(name)) ?? names[0];
    const setScale = (event) => {
      const isLog = event.target.checked;
      const { y } = this.chart.config.options.scales;
      Object.assign(y, { type: isLog ? "logarithmic" : "linear", beginAtZero: !isLog });
      this.chart.update();
    };
    this.colour(first);
    this.reset = h("button", { hidden: "", onclick: () => this.zoom() }, "Reset zoom");
    return h(
      "div.controls",
      null,
      this.reset,
      names.length > 1 && chooser("Colour by", names, first, (name) => this.colour(name)),
      h("label", null, h("input", { type: "checkbox", onchange: setScale }), "Log scale"),
    );
  }

  colour(column) {
    const series = seriesBy(
      this.spans.byTime,
      column,
      (span) => ({ x: span.start, y: span.duration }),
      this.spans.phraseOf,
    );
    this.chart.data.datasets = datasetsOf(series);
    this.legend.replaceChildren(legend(series.map(({ colour, label }) => [colour, label])));
    this.chart.update();
  }

  // Without a range: everything.
  zoom(from = -Infinity, to = Infinity) {
    const [min, max] = [Math.max(from, this.whole[0]), Math.min(to, this.whole[1])];
    if (min >= max) return;
    this.range = [min, max];
    Object.assign(this.chart.config.options.scales.x, { min, max });
    this.reset.hidden = min === this.whole[0] && max === this.whole[1];
    this.chart.update();
    this.describeRange();
    const visible = this.spans.within(min, max);
    if (visible.length && !visible.includes(this.chosen)) this.choose(this.inView(this.spans.byLength)[0]);
  }

  inView(list) {
    const visible = new Set(this.spans.within(...this.range));
    return list.filter((span) => visible.has(span));
  }

  describeRange() {
    const { kind, count, isWhole, byTime } = this.spans;
    const [min, max] = this.range;
    const { counts, width, isExact, total } = this.spans.density(min, max, DENSITY_SLICES);
    const drawn = byTime.filter(({ start }) => start >= min && start <= max).length;
    const most = greatest(counts);
    const caption = `The strip counts the ${kind}s in each ${format(width, "ns")}, up to ${plain(Math.round(most))}.`;
    Object.assign(this.density, { hidden: !isWhole || count <= DENSITY_SLICES, ariaLabel: caption });
    this.density.replaceChildren(
      ...counts.map((part) => h("i", { style: { height: percent(part / (most || 1)) } })),
    );
    const parts = [];
    if (!isWhole) {
      parts.push(
        `Only ${plain(byTime.length)} of ${plain(count)} ${kind}s are in this result; \`--charts\` keeps the rest.`,
      );
    } else if (total > drawn) {
      parts.push(
        `${plain(drawn)} of ${isExact ? "" : "about "}${plain(total)} ${kind}s in view are drawn:`,
        "the longest of each moment, over a shade for the others.",
      );
    } else {
      parts.push(
        `${drawn === 1 ? `The one ${kind}` : `All ${plain(drawn)} ${kind}s`} in view ${drawn === 1 ? "is" : "are"} drawn.`,
      );
    }
    if (!this.density.hidden) parts.push(caption);
    const isThinned = isWhole && total > drawn && !this.reset.hidden;
    this.coverage.replaceChildren(
      h("span", null, prose(parts.join(" ")), isThinned && this.command(min, max, total)),
    );
  }

  command(min, max, total) {
    const lead = total <= this.spans.groups.length ? " For this part in full: " : " For more of this part: ";
    const { traces, runs } = this.side;
    const seconds = (time) => `${Math.max(time, 0) / 1000}s`;
    const words = runs > 1 ? traces[this.chosen.input] : traces[""];
    const range = `--from ${seconds(Math.floor(min / 1e6))} --to ${seconds(Math.ceil(max / 1e6))}`;
    return words && [lead, h("code", null, `gcm report ${words} ${range} -o part.html`)];
  }

  zoomAround(time, factor) {
    const half = Math.max(((this.range[1] - this.range[0]) * factor) / 2, this.chosen.duration, 1000);
    const middle = Math.min(Math.max(time, this.whole[0] + half), this.whole[1] - half);
    if (2 * half >= this.whole[1] - this.whole[0]) this.zoom();
    else this.zoom(middle - half, middle + half);
  }

  choose(span) {
    if (!span) return;
    this.chosen = span;
    this.details.replaceChildren(h("div", null, spanDetails(span, this.spans, this.side.clock)));
    this.chart.draw();
  }

  // For a table's row: a function that shows its span, if it is one.
  opener(record) {
    const span = this.spans.ofRecord.get(record);
    return (
      span &&
      (() => {
        this.choose(span);
        if (this.inView([span]).length === 0) this.zoomAround(span.start, 1);
        this.canvas.focus({ preventScroll: true });
        this.frame.closest(".card").scrollIntoView();
      })
    );
  }

  release(event) {
    const { from, to } = this.drag ?? {};
    this.drag = null;
    if (Math.abs(to - from) > 6) {
      this.zoom(
        ...[from, to].sort((a, b) => a - b).map((pixel) => this.chart.scales.x.getValueForPixel(pixel)),
      );
    } else {
      this.choose(this.spanAt(event.offsetX, event.offsetY));
    }
  }

  // The one whose column is there, or else whose dot is nearest.
  spanAt(x, y) {
    const { scales } = this.chart;
    const distance = ({ start, duration }) => {
      const [left, right] = [start, start + duration].map((time) => scales.x.getPixelForValue(time));
      const top = scales.y.getPixelForValue(duration);
      return x >= left && x <= right && y > top && right - left > 6 ? 0 : Math.hypot(x - left, y - top);
    };
    const visible = this.inView(this.spans.byLength);
    return visible.reduce((best, span) => (distance(span) < distance(best) ? span : best), visible[0]);
  }

  listen() {
    const step = (list, by) => () => {
      const visible = this.inView(list);
      this.choose(visible[visible.indexOf(this.chosen) + by]);
    };
    const { byTime, byLength } = this.spans;
    const focus = () =>
      this.inView([this.chosen]).length ? this.chosen.start : (this.range[0] + this.range[1]) / 2;
    Object.assign(this.canvas, { tabIndex: 0, role: "application", ariaDescription: TIMELINE_HELP });
    const handlers = {
      keydown: onKeys({
        ArrowLeft: step(byTime, -1),
        ArrowRight: step(byTime, 1),
        ArrowUp: step(byLength, -1),
        ArrowDown: step(byLength, 1),
        Home: () => this.choose(this.inView(byLength)[0]),
        "+": () => this.zoomAround(focus(), 0.5),
        "-": () => this.zoomAround(focus(), 2),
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
