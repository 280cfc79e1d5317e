// A table that sorts by any column and shows its rows a page at a time.

const FIRST_ROWS = 10;
const FURTHER_ROWS = 100;

function compareCells(a, b, direction) {
  if (a == null || b == null) return (a == null) - (b == null);
  return direction * (isNumber(a) && isNumber(b) ? a - b : `${a}`.localeCompare(`${b}`));
}

// A table with a `level` column is a tree in its own order; these are its rows outside closed branches.
function openBranches(records, closed) {
  let hiddenBelow = Infinity;
  return records.filter((record) => {
    if (record.level > hiddenBelow) return false;
    hiddenBelow = closed.has(record) ? record.level : Infinity;
    return true;
  });
}

// Options: `bar`, a column to draw; `sort`, one to start by; `action(record)`, a function for a row that can be opened.
function sortableTable(name, table, { bar, sort, action } = {}) {
  const records = recordsOf(table);
  const isTree = records.every((record) => Number.isInteger(record.level)) && records[0].level === 0;
  const parents = new Set(isTree ? records.filter((record, i) => records[i + 1]?.level > record.level) : []);
  const closed = new Set([...parents].filter((record) => record.level > 0 && records.length > 25));
  const columns = table.columns.filter((column) =>
    records.some((record) => record[column.name] != null) && !(isTree && column.name === "level"));
  const numeric = new Set(columns.filter((column) => records.some((record) => isNumber(record[column.name]))));
  const longest = greatest(records.map((record) => record[bar]));
  const body = h("tbody");
  const footer = h("p.more");
  let shown = isTree ? 25 : FIRST_ROWS;
  let order = null;

  function branch(record, label) {
    const toggle = () => {
      if (!closed.delete(record)) closed.add(record);
      fill();
      body.rows[openBranches(records, closed).indexOf(record)].querySelector("button").focus();
    };
    const style = { marginLeft: `${1.2 * record.level}em` };
    return parents.has(record)
      ? h("button.branch", { style, "aria-expanded": !closed.has(record), onclick: toggle }, label)
      : h("span.leaf", { style }, label);
  }

  function cell(record, column, i) {
    const label = format(record[column.name], column.unit).trim();
    const open = column.unit === "time" && action?.(record);
    if (open) return h("td.number", null, h("button.link", { onclick: open, title: "Show this pause" }, label));
    if (isTree && i === 0 && !order) return h("td", null, branch(record, label));
    if (column.name !== bar) {
      return h(numeric.has(column) ? "td.number" : "td", { title: label.length > 40 ? label : null }, label);
    }
    const width = percent(Math.max(record[bar] ?? 0, 0) / (longest || 1));
    return h("td.number.barred", null, h("span", null, label), h("span.bar", null, h("i", { style: { width } })));
  }

  function fill() {
    const list = order
      ? [...records].sort((a, b) => compareCells(a[order.name], b[order.name], order.direction))
      : isTree ? openBranches(records, closed) : records;
    body.replaceChildren(...list.slice(0, shown).map((record) =>
      h("tr", { "data-verdict": record.verdict }, columns.map((column, i) => cell(record, column, i)))));
    more.hidden = shown >= list.length;
    const kept = table.count > records.length ? `, kept from ${plain(table.count)}` : "";
    count.textContent = more.hidden && !kept ? "" : `${body.rows.length} of ${plain(list.length)} rows${kept}`;
  }

  // One way, the other way, then as the table came.
  function sortBy(column, heading) {
    const first = numeric.has(column) && column.unit !== "time" ? -1 : 1;
    const direction = order?.name !== column.name ? first : order.direction === first ? -first : 0;
    order = direction ? { name: column.name, direction } : null;
    for (const other of headings) other.removeAttribute("aria-sort");
    if (order) heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    fill();
  }

  const headings = columns.map((column, i) =>
    h(column.name === bar ? "th.barred" : numeric.has(column) ? "th.number" : "th", { scope: "col" },
      h("button", { onclick: () => sortBy(column, headings[i]) }, column.name)));
  const count = h("span");
  const more = h("button", { onclick: () => { shown += FURTHER_ROWS; fill(); } }, "Show more");
  footer.append(more, count);
  const first = columns.findIndex((column) => column.name === sort);
  if (first >= 0) sortBy(columns[first], headings[first]);
  else fill();
  const grid = h("table", { "aria-label": name }, h("thead", null, h("tr", null, headings)), body);
  return [h("div.scroll", null, grid), footer];
}
