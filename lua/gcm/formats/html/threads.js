// A row of why.threads: a lane for each thread, before, during and after a pause.

const ROLES = {
  collector: "works in this pause",
  application: "another thread of the process",
  rival: "of another process, on a CPU that the collector waited for",
};

function threadLanes({ duration, margin, lanes }) {
  const span = duration + 2 * margin;
  const extent = (from, length) => ({ left: percent((from + margin) / span), width: percent(length / span) });
  const seen = new Set();
  const rows = lanes.map((lane) => {
    const spent = [...groupBy(lane.stretches, ([, , state]) => state)].map(([state, stretches]) => {
      seen.add(state);
      return `${meaningOf(state)} ${format(stretches.reduce((sum, [, length]) => sum + length, 0), "ns")}`;
    });
    const stretches = lane.stretches.map(([from, length, state]) =>
      h("i", {
        style: { ...extent(from, length), background: colourOf(state) },
        title: `${meaningOf(state)}, ${format(length, "ns")}`,
      }));
    return [
      h(`span.thread.${lane.role}`, { title: `${lane.thread}: ${ROLES[lane.role]}` }, lane.thread),
      h("div.lane", { role: "img", "aria-label": spent.join(", ") }, stretches),
    ];
  });
  const band = h("div.band", { style: extent(0, duration) }, h("span", null, `pause, ${format(duration, "ns")}`));
  return [
    h("div.lanes", null, rows, h("div.overlay", null, band)),
    legend([...MEANINGS].filter(([state]) => seen.has(state)).map(([, meaning]) => meaning)),
  ];
}
