// Charts, on Chart.js.

const ink = {};
const charts = [];

function readTheme() {
  const style = getComputedStyle(document.body);
  for (const name of ["text", "muted", "line"]) ink[name] = style.getPropertyValue(`--${name}`);
  Chart.defaults.font.family = style.fontFamily;
  for (const { chart } of charts) chart.update();
}

Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false });
Chart.defaults.plugins.legend.display = false;

// Round numbers: 1, 2, 5, 10, or powers of two for bytes.
function placeTicks(scale, unit) {
  const values = [];
  if (scale.type === "logarithmic") {
    const steps = scale.max / scale.min > 1000 ? [1] : [1, 2, 5];
    for (let power = Math.floor(Math.log10(scale.min)); power <= Math.log10(scale.max); power++) {
      values.push(...steps.map((step) => step * 10 ** power));
    }
  } else if (unit.startsWith("bytes") && scale.max > scale.min) {
    const step = 2 ** Math.ceil(Math.log2((scale.max - scale.min) / 6));
    for (let i = Math.ceil(scale.min / step); i * step <= scale.max; i++) values.push(i * step);
  }
  const within = values.filter((value) => value >= scale.min && value <= scale.max);
  if (within.length > 1) scale.ticks = within.map((value) => ({ value }));
}

// Without a unit, an axis of labels.
function axis(unit, more) {
  const ticks = { color: () => ink.muted, maxRotation: 0, autoSkipPadding: 16 };
  const grid = { color: () => ink.line, drawBorder: false, tickColor: "transparent", display: Boolean(unit) };
  if (!unit) return { ticks, grid, ...more };
  Object.assign(ticks, {
    callback: (value) => formatTick(value, unit),
    maxTicksLimit: 9,
    includeBounds: false,
  });
  if (unit === "count") ticks.precision = 0;
  return { type: "linear", ticks, grid, afterBuildTicks: (scale) => placeTicks(scale, unit), ...more };
}

function timeAxis(clock) {
  const { ticks, grid } = axis("ns");
  const labels = new Map();
  const afterBuildTicks = (scale) => {
    if (!(scale.max > scale.min)) return;
    scale.ticks = clock.ticks(scale.min, scale.max, Math.max(2, Math.min(scale.chart.width / 110, 10)));
    for (const { value, label } of scale.ticks) labels.set(value, label);
  };
  Object.assign(ticks, { callback: (value) => labels.get(value), maxTicksLimit: 12 });
  return { type: "linear", bounds: "data", ticks, grid, afterBuildTicks };
}

// Charts with the same label share their vertical scale: see `alignScales`.
function draw(label, config, height) {
  const canvas = h("canvas", { role: "img", "aria-label": label });
  const frame = h("div.chart", { style: { height: `${height ?? 220}px` } }, canvas);
  const chart = new Chart(canvas, config);
  charts.push({ chart, label });
  return { frame, canvas, chart };
}

function alignScales() {
  for (const alike of groupBy(charts, (entry) => entry.label).values()) {
    if (alike.length < 2) continue;
    const heights = alike.map(({ chart }) =>
      greatest(chart.data.datasets.map((set) => greatest(set.data.map((point) => point?.y ?? point)))),
    );
    for (const { chart } of alike) {
      chart.config.options.scales.y.suggestedMax = greatest(heights);
      chart.update();
    }
  }
}

// Gives the same histogram the same ranges on every side.
function alignBars(instruments) {
  for (const alike of groupBy(
    instruments.filter(({ bars }) => bars),
    ({ name }) => name,
  ).values()) {
    const ranges = [...new Map(alike.flatMap(({ bars }) => bars).map((bar) => [bar.to, bar])).values()];
    ranges.sort((a, b) => a.to - b.to);
    for (const instrument of alike) {
      instrument.bars = ranges.map(
        (range) => instrument.bars.find(({ to }) => to === range.to) ?? { ...range, count: 0 },
      );
    }
  }
}

const tooltip = (label, title) => ({ tooltip: { displayColors: false, callbacks: { label, title } } });

function histogramChart(name, bars, unit) {
  const range = (bar) => `${formatTick(bar.from, unit)} to ${formatTick(bar.to, unit)}`;
  return draw(`Distribution of ${name}`, {
    type: "bar",
    data: {
      labels: bars.map((bar) => `≥ ${formatTick(bar.from, unit)}`),
      datasets: [
        {
          data: bars.map((bar) => bar.count || null),
          backgroundColor: PALETTE[0],
          borderRadius: 3,
          minBarLength: 3,
          categoryPercentage: 0.96,
          maxBarThickness: 90,
        },
      ],
    },
    options: {
      scales: { x: axis(), y: axis("count") },
      interaction: { mode: "index", intersect: false },
      plugins: tooltip(
        (item) => format(item.raw, "count"),
        ([item]) => range(bars[item.dataIndex]),
      ),
    },
  }).frame;
}

// Values at a few named points, such as the MMU's windows.
function curveChart(name, labels, values, unit) {
  const line = {
    borderColor: PALETTE[0],
    pointBackgroundColor: PALETTE[0],
    backgroundColor: `${PALETTE[0]}22`,
  };
  return draw(name, {
    type: "line",
    data: {
      labels,
      datasets: [{ data: values, fill: true, borderWidth: 2, pointRadius: 4, clip: 8, ...line }],
    },
    options: {
      scales: { x: axis(), y: axis(unit, { beginAtZero: true, max: unit === "ratio" ? 1 : undefined }) },
      interaction: { mode: "index", intersect: false },
      plugins: tooltip(
        (item) => format(item.raw, unit),
        ([item]) => item.label,
      ),
    },
  }).frame;
}

// A series is {label, colour, points: [{x, y}], joined, dashed}.
function datasetsOf(series) {
  const count = series.reduce((sum, { points }) => sum + points.length, 0);
  const radius = count > 300 ? 2.5 : 4;
  return series.map(({ label, colour, points, joined, dashed }) => ({
    label,
    // The rarest are drawn on top.
    order: points.length,
    data: points.sort((a, b) => a.x - b.x),
    showLine: Boolean(joined),
    borderColor: colour,
    backgroundColor: `${colour}d0`,
    borderWidth: joined ? 1.5 : 0,
    borderDash: dashed ? [6, 4] : [],
    pointBorderWidth: 0,
    pointRadius: !joined ? radius : count > 300 || dashed ? 0 : 2.5,
    pointHoverRadius: radius + 2,
  }));
}

// Without a clock, the points are counted along the axis.
function seriesConfig(series, clock, yUnit) {
  const across = (item) => item.raw.label ?? format(item.raw.x, "time", clock);
  return {
    type: "scatter",
    data: { datasets: datasetsOf(series) },
    options: {
      scales: {
        x: clock ? timeAxis(clock) : axis("count", { beginAtZero: true }),
        y: axis(yUnit, { beginAtZero: true, grace: "4%" }),
      },
      interaction: { mode: "nearest", intersect: false },
      plugins: {
        tooltip: {
          filter: (_, place) => place === 0,
          ...tooltip(
            (item) => `${item.dataset.label}: ${format(item.raw.y, yUnit)}`,
            ([item]) => across(item),
          ).tooltip,
        },
      },
    },
  };
}

function seriesChart(name, series, clock, yUnit) {
  const { frame } = draw(name, seriesConfig(series, clock, yUnit));
  return [legend([...new Map(series.map(({ colour, label }) => [label, [colour, label]])).values()]), frame];
}

// A series for each of the column's commonest values, and one for all the rest.
function seriesBy(records, column, pointOf, labelOf = meaningOf) {
  const groups = [...groupBy(records, (record) => format(record[column] ?? "unknown"))];
  groups.sort((a, b) => b[1].length - a[1].length);
  const rest = groups.splice(PALETTE.length).flatMap(([, members]) => members);
  const series = groups.map(([name, members]) => ({
    label: labelOf(name),
    colour: colourOf(name, column),
    points: members.map(pointOf),
  }));
  return rest.length ? [...series, { label: "others", colour: GREY, points: rest.map(pointOf) }] : series;
}
