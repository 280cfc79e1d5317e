// The spans of a timeline, such as pauses or stalls: the rows of its tables, joined.

const spanKey = (record) => `${record.input} ${record.start} ${record.duration}`;
const isSpan = (record) => isNumber(record.start) && isNumber(record.duration);

// The key of each row. Spans that share a start and a length are told apart by their order.
function keysOf(table) {
  const seen = new Map();
  return new Map(
    recordsOf(table)
      .filter(isSpan)
      .map((record) => {
        seen.set(spanKey(record), (seen.get(spanKey(record)) ?? 0) + 1);
        return [record, `${spanKey(record)} ${seen.get(spanKey(record))}`];
      }),
  );
}

class Spans {
  constructor(side, kind) {
    const instruments = instrumentsOf(side).filter(({ timeline, table }) => timeline === kind && table);
    const byKey = new Map();
    this.kind = kind;
    this.units = new Map();
    this.ofRecord = new Map();
    for (const { table } of instruments) {
      for (const column of table.columns) this.units.set(column.name, column.unit);
      for (const [record, key] of keysOf(table)) {
        if (!byKey.has(key)) byKey.set(key, {});
        Object.assign(
          byKey.get(key),
          Object.fromEntries(Object.entries(record).filter(([, cell]) => cell != null)),
        );
        this.ofRecord.set(record, byKey.get(key));
      }
    }
    this.byTime = [...byKey.values()].sort((a, b) => a.start - b.start);
    this.byLength = [...this.byTime].sort((a, b) => b.duration - a.duration);

    // The table that stands for the most spans says how many there are at each time.
    const fullest = instruments.map(({ table }) => table).sort((a, b) => b.count - a.count)[0];
    this.count = Math.max(valueNamed(side, `${kind}.count`)?.value ?? 0, fullest?.count ?? 0);
    this.groups = recordsOf(fullest ?? { rows: [] })
      .map((record, i) => {
        const [count, time, from, to] = fullest.groups?.[i] ?? [];
        const alone = { count: 1, time: record.duration, from: record.start, to: record.start };
        return {
          record,
          ...(count ? { count, time, from: from ?? record.start, to: to ?? record.start } : alone),
        };
      })
      .filter(({ record }) => isSpan(record));
    this.isWhole = this.groups.reduce((sum, { count }) => sum + count, 0) >= this.count;

    const listed = side.metrics
      .filter((metric) => metric.instruments.some((one) => instruments.includes(one)))
      .flatMap((metric) => metric.instruments)
      .filter(isListOfCauses)
      .flatMap(({ table }) => recordsOf(table));
    const names = listed.length ? listed.map(({ cause }) => cause) : [...MEANINGS.keys()];
    // A metric may word a cause in its own way: to `why`, running is the collector's own work.
    const phrases = new Map(listed.map(({ cause, phrase }) => [cause, phrase]));
    this.phraseOf = (cause) => phrases.get(cause) ?? meaningOf(cause);
    this.causes = [...new Set(names)].filter((name) => this.units.get(name) === "ns");
  }

  within(min, max) {
    return this.byTime.filter(({ start, duration }) => start <= max && start + duration >= min);
  }

  // How many began in each of so many equal slices. A row that stands for others is spread evenly
  // over their time, so a count is exact only if no such row crosses the edge of the range.
  density(min, max, slices) {
    const width = (max - min) / slices;
    const sliceOf = (time) => Math.min(Math.max(Math.floor((time - min) / width), 0), slices - 1);
    const counts = Array.from({ length: slices }, () => 0);
    let isExact = true;
    for (const { count, from, to } of this.groups.filter((group) => group.to >= min && group.from <= max)) {
      isExact &&= from >= min && to <= max;
      for (let i = sliceOf(from); i <= sliceOf(to); i++) {
        const overlap = Math.min(to, min + (i + 1) * width) - Math.max(from, min + i * width);
        counts[i] += to > from ? (count * overlap) / (to - from) : count;
      }
    }
    return { counts, width, isExact, total: Math.round(counts.reduce((sum, count) => sum + count, 0)) };
  }
}
