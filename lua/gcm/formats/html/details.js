// All that the result knows about one span.

const NOT_FACTS = new Set(["start", "duration", "cause", "margin", "lanes"]);
const NO_LANES = "Thread states are kept for the longest only; --from and --to narrow the report to others.";

function causeBar(span, { causes, phraseOf }) {
  const parts = causes.filter((cause) => span[cause] > 0 && span.unknown !== span.duration);
  const entry = (part) => [colourOf(part), `${phraseOf(part)} `, h("b", null, format(span[part], "ns"))];
  return (
    parts.length > 0 && [
      h(
        "div.split",
        null,
        parts.map((part) => h("i", { style: { flexGrow: span[part], background: colourOf(part) } })),
      ),
      legend(parts.map(entry)),
    ]
  );
}

function spanDetails(span, spans, clock) {
  const rank = spans.byLength.indexOf(span);
  const facts = [...spans.units].filter(
    ([name]) => span[name] != null && !NOT_FACTS.has(name) && !spans.causes.includes(name),
  );
  const fact = ([name, unit]) =>
    h(
      "div",
      null,
      h("dt", null, name.replaceAll("_", " ")),
      h("dd", null, cellContent(span[name], unit, clock)),
    );
  return [
    h(
      "h4",
      null,
      h("strong", null, format(span.duration, "ns")),
      ` at ${clock.moment(span.start)}`,
      h("span.hint", null, rank === 0 ? "the longest" : rank < 1000 && `no. ${rank + 1} by length`),
    ),
    h("dl.facts", null, facts.map(fact)),
    causeBar(span, spans),
    span.lanes ? threadLanes(span, spans.kind) : spans.byLength[0].lanes && h("p.hint", null, NO_LANES),
  ];
}
