// The cards of a metric. Each follows from an instrument's kind, units and columns.
// A card is {title, help, body} and how it is laid out (wide, quiet, bare); a comparison pairs them by title.

const instrumentsOf = (side) => side.metrics.flatMap((metric) => metric.instruments);
const kindsOfSpan = (side) => [
  ...new Set(
    instrumentsOf(side)
      .map(({ timeline }) => timeline)
      .filter(Boolean),
  ),
];
const valueNamed = (side, name) =>
  instrumentsOf(side)
    .flatMap((instrument) => instrument.values)
    .find((value) => value.name === name);

const tile = (label, { value, unit }, help) =>
  h(
    "div.tile",
    null,
    h("dt", null, label),
    h("dd", null, format(value, unit), help && h("small", null, prose(help))),
  );

// Values named after lengths of time, such as mmu.10ms, form a curve; three sums of one unit, bars.
function valueCards(metric, side) {
  const values = metric.instruments
    .filter((instrument) => instrument.kind !== "histogram")
    .flatMap((instrument) =>
      instrument.values.map((value, i) => ({
        ...value,
        help: i ? null : instrument.help,
        kind: instrument.kind,
      })),
    );
  const windowOf = (value) =>
    value.name
      .match(/\.(\d+)(us|ms|s|min|h)$/)
      ?.slice(1)
      .join(" ");
  const curve = values.filter(windowOf);
  const cards = [];
  if (curve.length > 1) {
    const chart = curveChart(
      metric.name,
      curve.map(windowOf),
      curve.map(({ value }) => value),
      curve[0].unit,
    );
    cards.push({ title: `${metric.name} by window`, body: [chart, tiles(curve, windowOf)] });
  }
  const rest = values.filter(
    (value) =>
      (curve.length < 2 || !curve.includes(value)) &&
      !side.headlines.some(([, { name }]) => name === value.name),
  );
  const alike = groupBy(
    rest.filter((value) => value.kind === "sum"),
    (value) => value.unit,
  );
  const isBarred = (value) => value.kind === "sum" && alike.get(value.unit).length > 2;
  const row = (value) => {
    const most = isBarred(value) && greatest(alike.get(value.unit).map((other) => other.value));
    const background = MEANINGS.get(value.name.split(".").at(-1))?.[0].slice(0, 7);
    const bar =
      most > 0 && h("i", { style: { width: percent(Math.max(value.value, 0) / most), background } });
    return h(
      "tr",
      null,
      h("th", { scope: "row" }, value.name, value.help && h("small", null, prose(value.help))),
      h("td.number.barred", null, h("b", null, format(value.value, value.unit)), h("span.bar", null, bar)),
    );
  };
  if (rest.some(isBarred)) {
    cards.push({ title: "Values", body: h("table.values", null, h("tbody", null, rest.map(row))) });
  } else if (rest.length) {
    const body = h(
      "dl.tiles.loose",
      null,
      rest.map((value) => tile(value.name, value, value.help)),
    );
    cards.push({ title: "Values", wide: true, bare: true, body });
  }
  return cards;
}

const tiles = (values, labelOf) =>
  h(
    "dl.tiles.small",
    null,
    values.map((value) => tile(labelOf(value), value)),
  );

function histogramCard({ name, help, bars, unit, values }) {
  // Sizes, such as those of a heap after each collection, add up to nothing that exists.
  const hidden = unit === "bytes" ? /\.(min|mean|total)$/ : /\.(min|mean)$/;
  const statistics = values.filter((value) => !hidden.test(value.name) && value.value != null);
  const chart = bars?.length > 0 && histogramChart(name, bars, unit);
  const figures = tiles(statistics, (value) => value.name.split(".").at(-1));
  return { title: `${name}: distribution`, help, body: [chart, figures] };
}

// Rows that differ in these are of different heaps, so no line joins them.
const ORIGINS = ["input", "run", "pid", "domain"];
const MOST_LINES = 24;

// A line for each column and origin. With several runs the colour is the run's, and a limit is dashed.
function linesOf(records, columns, pointIn) {
  const origins = [...groupBy(records, (record) => ORIGINS.map((name) => record[name]).join("\t")).values()];
  const hasRuns = new Set(records.map((record) => record.input)).size > 1;
  const isLimit = (column) => column.name.endsWith("limit");
  // Four lines for each run could not be told apart, so only what is left after a collection stays.
  const main = columns.find((column) => column.name.endsWith("after")) ?? columns[0];
  const drawn = hasRuns ? columns.filter((column) => column === main || isLimit(column)) : columns;
  return origins
    .slice(0, MOST_LINES)
    .flatMap((alike) =>
      drawn.map((column, i) => ({
        label: (hasRuns ? `${alike[0].input}: ` : "") + column.name + (isLimit(column) ? " (dashed)" : ""),
        colour: hasRuns ? colourOf(alike[0].input, "input") : PALETTE[i],
        points: alike.filter((record) => isNumber(record[column.name])).map(pointIn(column)),
        joined: true,
        dashed: isLimit(column),
      })),
    )
    .filter(({ points }) => points.length > 0);
}

// Times are dots, coloured by the run or else the first column of words that varies; sizes are lines.
function timeCards({ name, table, ranked }) {
  const time = table.columns.find((column) => column.unit === "time")?.name;
  const records = recordsOf(table).filter((record) => isNumber(record[time]));
  if (!time || records.length < (ranked ? FIRST_ROWS + 1 : 2)) return [];
  const having = (column) => records.filter((record) => isNumber(record[column.name]));
  const amounts = table.columns.filter((column) => isAmount(column) && having(column).length > 0);
  const pointIn = (column) => (record) => ({ x: record[time], y: record[column.name] });
  const kinds = (column) => new Set(records.map((record) => record[column.name])).size;
  const words = table.columns.find(
    (column) =>
      records.some((record) => typeof record[column.name] === "string") &&
      kinds(column) > 1 &&
      kinds(column) <= 16,
  );
  return [...groupBy(amounts, (column) => column.unit)].map(([unit, alike]) => {
    const first = alike.find((column) => column.name === ranked) ?? alike[0];
    const columns = unit === "ns" ? [first] : alike.slice(0, 4);
    let series = [{ label: first.name, colour: PALETTE[0], points: having(first).map(pointIn(first)) }];
    if (unit !== "ns") series = linesOf(records, columns, pointIn);
    else if (words) series = seriesBy(having(first), words.name, pointIn(first));
    const subject = unit === "bytes" ? "sizes" : columns.map((column) => column.name).join(", ");
    const title = `${name}: ${subject} over time`;
    return { title, body: seriesChart(title, series, table.clock, unit) };
  });
}

// Any one value across the scopes of --by, or across runs.
function scopesCard({ name, table, ranked }) {
  const columns = table.columns.filter(isAmount);
  const records = recordsOf(table);
  const isTimed = records.every((record) => isNumber(record.start));
  const holder = h("div");
  const show = (chosen) => {
    const places = new Map(records.map((record, i) => [record, i + 1]));
    const pointOf = (record) => ({
      x: isTimed ? record.start : places.get(record),
      y: record[chosen],
      label: record.scope,
    });
    const series = isTimed
      ? linesOf(records, [{ name: chosen }], () => pointOf)
      : [
          {
            label: chosen,
            colour: PALETTE[0],
            points: records.map(pointOf).filter((point) => isNumber(point.y)),
          },
        ];
    const { unit } = columns.find((column) => column.name === chosen);
    const stale = charts.findIndex(({ chart }) => holder.contains(chart.canvas));
    if (stale >= 0) charts.splice(stale, 1)[0].chart.destroy();
    const config = seriesConfig(series, isTimed && table.clock, unit);
    if (!isTimed && records.length <= 12) {
      Object.assign(config.options.scales.x, { min: 0.5, max: records.length + 0.5 });
      config.options.scales.x.afterBuildTicks = (scale) =>
        (scale.ticks = records.map((_, i) => ({ value: i + 1 })));
      config.options.scales.x.ticks.callback = (place) => records[place - 1].scope;
    }
    holder.replaceChildren(draw(`${name}: ${chosen}`, config).frame);
  };
  show(ranked);
  const choice = h(
    "div.controls",
    null,
    chooser(
      "Value",
      columns.map((column) => column.name),
      ranked,
      show,
    ),
  );
  return { title: name, wide: true, body: [choice, holder, sortableTable(name, table, { bar: ranked })] };
}

function tableCard({ name, help, keys, table, ranked, timeline }, timelines) {
  const amounts = table.columns.filter(isAmount).map((column) => column.name);
  const bar =
    [ranked, "total", "value", "duration"].find((column) => amounts.includes(column)) ??
    table.columns.find(isAmount)?.name;
  const filled = table.columns.filter((_, i) => table.rows.some((row) => row[i] != null));
  return {
    title: keys ? `${name} by ${keys.map((key) => key.name).join(", ")}` : name,
    help: keys ? null : help,
    wide: filled.length > 4,
    body: sortableTable(name, table, {
      bar,
      sort: timeline && "duration",
      action: (record) => timelines.get(timeline)?.opener(record),
    }),
  };
}

function cardsOf(instrument, timelines) {
  const { name, kind, help, unit, table, flame, keys, timeline } = instrument;
  if (kind === "scopes") return [scopesCard(instrument)];
  if (flame) return [{ title: name, help, wide: true, body: flameGraph(name, flame, unit) }];
  const cards = kind === "histogram" && instrument.values.length ? [histogramCard(instrument)] : [];
  const onlyRepeats = keys && table?.rows.length === 1 && keys.every((_, i) => table.rows[0][i] == null);
  if (!table || onlyRepeats) return cards;
  const charted = timeline ? [] : timeCards(instrument);
  return [...cards, ...charted, tableCard(instrument, timelines)];
}

// The top of the page shows findings, and the timelines show causes and lanes. A metric's longest
// spans only repeat its table of all of them, if that has the same columns.
function isShownElsewhere(instrument, metric) {
  const names = ({ table }) => table?.columns.map((column) => column.name).join();
  const repeats = (other) => other !== instrument && !other.ranked && names(other) === names(instrument);
  return (
    instrument.findings ||
    isListOfCauses(instrument) ||
    instrument.table?.columns.some((column) => column.name === "lanes") ||
    (instrument.timeline && instrument.ranked && metric.instruments.some(repeats))
  );
}

function metricCards(metric, side, timelines) {
  const cards = metric.instruments
    .filter((instrument) => !isShownElsewhere(instrument, metric))
    .flatMap((instrument) => cardsOf(instrument, timelines));
  const gaps = groupBy(
    metric.instruments.filter(({ missing }) => missing),
    ({ missing }) => missing,
  );
  const reasons = [...gaps].map(([why, lacking]) =>
    h("p", null, h("b", null, lacking.map(({ name }) => name).join(", ")), ": ", prose(why)),
  );
  if (reasons.length) cards.push({ title: "Missing", wide: true, quiet: true, body: reasons });
  const place = (card) => (card.bare ? 0 : card.wide ? 2 : 1);
  return [...valueCards(metric, side), ...cards].sort((a, b) => place(a) - place(b));
}
