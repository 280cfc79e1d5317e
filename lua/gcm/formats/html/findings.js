// The top of the page: budgets, findings, warnings and the headline figures.

const SHOWN_FINDINGS = 4;
const STATISTICS = {
  count: "",
  p50: "Median",
  p99: "99th percentile",
  max: "Longest",
  total: "Total",
  share: "Share of wall time",
};

// The first sentence is the finding, and the rest is its evidence or advice.
function finding(style, text, advice) {
  const [, first, rest] = text.match(/^(.*?[.!?])\s+([A-Z].*)$/) ?? [text, text];
  return h(
    `p.finding.${style}`,
    null,
    h("strong", null, prose(first)),
    rest && h("span", null, prose(rest)),
    advice && h("span.advice", null, prose(advice)),
  );
}

function warningList(warnings) {
  if (warnings.length <= 3) return warnings.map((warning) => finding("warning", warning));
  return h(
    "details.finding.warning",
    null,
    h("summary", null, "Several warnings about the input"),
    h(
      "ul",
      null,
      warnings.map((warning) => h("li", null, prose(warning))),
    ),
  );
}

// The figures of each kind of span that has a timeline and occurred; without one, the first values.
function headlinesOf(side) {
  const kinds = kindsOfSpan(side).filter(
    (kind, i, all) => valueNamed(side, `${kind}.count`)?.value || all.length === 1,
  );
  const brief = kinds.length > 1 ? ["count", "max", "total", "share"] : Object.keys(STATISTICS);
  const label = (kind, name) =>
    name === "count"
      ? `${kind}s`
      : kinds.length > 1
        ? `${kind}s: ${STATISTICS[name].toLowerCase()}`
        : STATISTICS[name];
  return kinds
    .flatMap((kind) => brief.map((name) => [label(kind, name), valueNamed(side, `${kind}.${name}`)]))
    .filter(([, value]) => value);
}

// Notes that are not sentences are remarks on the recording.
const isSentence = (note) => /^[^a-z]|[.!?]$/.test(note);

function findings(side) {
  const headlines = side.headlines.length
    ? side.headlines
    : instrumentsOf(side)
        .flatMap(({ values }) => values.filter((value) => !/\.(min|mean|p90|p999)$/.test(value.name)))
        .slice(0, 6)
        .map((value) => [value.name, value]);
  const styles = { pass: "good", fail: "bad", unknown: "warning" };
  const notes = side.notes.filter((note) => !side.findings.some(({ evidence }) => evidence === note));
  const all = [
    ...side.findings.map(({ severity, evidence, advice, input }) =>
      finding(severity === "problem" ? "bad" : "note", input ? `${input}: ${evidence}` : evidence, advice),
    ),
    ...notes.filter(isSentence).map((note) => finding(side.findings.length ? "note.minor" : "note", note)),
  ];
  const shown = all.length > SHOWN_FINDINGS + 1 ? SHOWN_FINDINGS : all.length;
  return [
    side.budgets.map((budget) => finding(styles[budget.outcome], budget.message.split("\\x0a")[0])),
    all.slice(0, shown),
    all.length > shown &&
      h(
        "details.further",
        null,
        h("summary", null, `${all.length - shown} further findings and notes`),
        all.slice(shown),
      ),
    warningList(side.warnings),
    h(
      "dl.tiles.headlines",
      null,
      headlines.map(([label, value]) => tile(label, value)),
    ),
    notes.filter((note) => !isSentence(note)).map((note) => h("p.remark", null, prose(note))),
  ];
}
