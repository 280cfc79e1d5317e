// A lane for each thread before, during and after a span, with what it did meanwhile in words.

const ROLES = {
  collector: "collector",
  application: null,
  rival: "another process",
  competitor: "another process",
  chain: "waited for",
};

// A lane whose short stretches were merged brings its exact times.
function timesByState({ stretches, times: exact }, duration) {
  const times = [...groupBy(stretches, ([, , state]) => state)].map(([state, alike]) => [
    state,
    alike.reduce(
      (sum, [from, length]) => sum + Math.max(Math.min(from + length, duration) - Math.max(from, 0), 0),
      0,
    ),
  ]);
  return (exact ? Object.entries(exact) : times).filter(([, time]) => time > 0).sort((a, b) => b[1] - a[1]);
}

function threadLanes({ duration, margin, lanes }, kind) {
  const span = duration + 2 * margin;
  const extent = (from, length) => ({ left: percent((from + margin) / span), width: percent(length / span) });
  const rows = lanes.map((lane) => {
    const spent = timesByState(lane, duration)
      .map(([state, time]) => `${meaningOf(state)} ${format(time, "ns")}`)
      .join(", ");
    const stretches = lane.stretches.map(([from, length, state]) =>
      h("i", { "data-state": state, style: { ...extent(from, length), background: colourOf(state) } }),
    );
    const role = Object.hasOwn(ROLES, lane.role) ? ROLES[lane.role] : lane.role;
    return [
      h("span.thread", { "data-role": lane.role }, lane.thread, role && h("small", null, ` ${role}`)),
      h("div", null, h("div.lane", { "aria-hidden": true }, stretches), h("small.spent", null, spent)),
    ];
  });
  const states = new Set(lanes.flatMap((lane) => lane.stretches.map(([, , state]) => state)));
  const band = h(
    "div.band",
    { style: extent(0, duration) },
    h("span", null, `${kind}, ${format(duration, "ns")}`),
  );
  return [
    h("div.lanes", null, rows, h("div.overlay", null, band)),
    legend([...states].map((state) => [colourOf(state), meaningOf(state)])),
  ];
}
