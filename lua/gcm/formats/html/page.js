// The page: findings, the timelines, then a section for each metric. A comparison has two sides.

const page = JSON.parse(document.getElementById("data").textContent);
const isComparison = page.sides.length > 1;

function provenance(side) {
  const kinds = [...new Set(side.inputs.map((input) => input.kind).filter(Boolean))];
  return [
    kinds.join(" + "),
    `${plain(side.events)} events`,
    side.wall != null && format(side.wall, "ns"),
    side.clock.isTimeOfDay && `${side.clock.date()} ${side.zone.name}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function verdicts({ conclusion, regressions, changes, warnings }) {
  const names = ["value", "base", "base interval", "new", "new interval", "change", "p", "verdict"];
  const urgency = ["worse", "better", "missing", "untested", "same"];
  const rows = [...changes]
    .sort((a, b) => urgency.indexOf(a.verdict) - urgency.indexOf(b.verdict))
    .map(({ cells, change }) =>
      cells
        .map((cell, i) => (names[i] === "change" ? change : cell) ?? cell)
        .map((cell) => (cell === "" ? null : cell)),
    );
  const table = { columns: names.map((name) => ({ name, unit: name === "change" ? "ratio" : null })), rows };
  const isOpen = changes.every(({ verdict }) => verdict === "untested" || verdict === "missing");
  return [
    finding(regressions ? "bad" : isOpen ? "warning" : "good", conclusion),
    warningList(warnings),
    rows.length > 0 && h("div.card", null, sortableTable("Changes", table)),
  ];
}

function cardNode({ title, help, wide, quiet, bare, body }) {
  const classes = [!bare && "card", wide && !isComparison && "wide", quiet && "quiet"].filter(Boolean);
  return h(
    ["div", ...classes].join("."),
    null,
    !bare && h("h3", null, title, help && h("small", null, prose(help))),
    body,
  );
}

// One list of cards for each side. A half-width card that would stand alone takes the whole row.
function grid(lists) {
  if (!isComparison) {
    const narrow = lists[0].filter((card) => !card.wide);
    if (narrow.length % 2) narrow.at(-1).wide = true;
    return h("div.grid", null, lists[0].map(cardNode));
  }
  const titles = [...new Set(lists.flat().map((card) => card.title))];
  const absent = (title) => ({ title, quiet: true, body: h("p", null, "Not on this side.") });
  return h(
    "div.grid.paired",
    null,
    titles.map((title) =>
      lists.map((cards) => cardNode(cards.find((card) => card.title === title) ?? absent(title))),
    ),
  );
}

function timelinesOf(side) {
  const all = kindsOfSpan(side)
    .map((kind) => new Spans(side, kind))
    .filter((spans) => spans.byTime.length > 0);
  return new Map(all.map((spans) => [spans.kind, new Timeline(side, spans)]));
}

function sections() {
  const timelines = page.sides.map(timelinesOf);
  const metrics = [
    ...groupBy(
      page.sides.flatMap((side) => side.metrics),
      (metric) => metric.name,
    ).values(),
  ].map(([metric]) => metric);
  const cardsOn = (side, i, name) =>
    side.metrics
      .filter((metric) => metric.name === name)
      .flatMap((metric) => metricCards(metric, side, timelines[i]));
  const charted = timelines.map((all) =>
    [...all.values()].map(({ title, node }) => ({ title, wide: true, body: node })),
  );
  return {
    timeline: h("section", { id: "timeline" }, grid(charted)),
    metrics: metrics
      .map(({ name, description }, number) => {
        const cards = page.sides.map((side, i) => cardsOn(side, i, name));
        const id = `metric-${number}`;
        const node = h("section", { id }, h("h2", null, name, h("small", null, description)), grid(cards));
        return cards.flat().length > 0 && { node, link: h("a", { href: `#${id}` }, name) };
      })
      .filter(Boolean),
  };
}

function themeButton() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = (isDark) => {
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    button.textContent = isDark ? "Light" : "Dark";
    readTheme();
  };
  const button = h("button.theme", {
    onclick: () => apply(document.documentElement.dataset.theme !== "dark"),
  });
  system.addEventListener("change", () => apply(system.matches));
  apply(system.matches);
  return button;
}

function render() {
  const theme = themeButton();
  for (const side of page.sides) {
    side.clock = new Clock(side);
    side.headlines = headlinesOf(side);
    learnCauses(side);
    for (const { table } of instrumentsOf(side)) Object.assign(table ?? {}, { clock: side.clock });
  }
  alignBars(page.sides.flatMap(instrumentsOf));
  const { timeline, metrics } = sections();
  const sideHeadings =
    isComparison &&
    h(
      "div.grid.paired.sides",
      null,
      page.labels.map((label, i) => h("p", null, h("b", null, i ? "New" : "Base"), ` ${label}`)),
    );
  const summaries = isComparison
    ? h(
        "div.grid.paired",
        null,
        page.sides.map((side) => h("div", null, h("p.hint", null, provenance(side)), findings(side))),
      )
    : findings(page.sides[0]);
  document.body.append(
    h(
      "header",
      null,
      h("a.brand", { href: "#" }, "gcm"),
      h(
        "nav",
        { "aria-label": "Metrics" },
        metrics.map(({ link }) => link),
      ),
      theme,
    ),
    h(
      "main",
      null,
      h("h1", null, page.title, !isComparison && h("small", null, provenance(page.sides[0]))),
      isComparison && h("section", { id: "verdicts" }, verdicts(page.comparison)),
      sideHeadings,
      h("section", { id: "findings", "aria-label": "Findings" }, summaries),
      timeline,
      metrics.map(({ node }) => node),
    ),
    h(
      "footer",
      null,
      `Written by gcm. Charts by Chart.js ${Chart.version}, © Chart.js Contributors, MIT licence.`,
    ),
  );
  alignScales();
}

render();
