// A table that can be sorted and filtered, and shows its rows a page at a time.

const FIRST_ROWS = 10;
const FURTHER_ROWS = 100;
const LONG_TEXT = 32;

function compareCells(a, b, direction) {
  if (a == null || b == null) return (a == null) - (b == null);
  return direction * (isNumber(a) && isNumber(b) ? a - b : `${a}`.localeCompare(`${b}`));
}

// A record, such as the sizes of a heap's spaces, is a line for each of its members.
function cellLines(value, unit, clock) {
  if (value == null || typeof value !== "object") return [format(value, unit, clock).trim()];
  if (Array.isArray(value)) return value.map((item) => cellLines(item, unit, clock).join(", "));
  return Object.entries(value)
    .sort()
    .map(([name, member]) => {
      const lines = cellLines(member, unit, clock);
      return typeof member === "object" ? `${name}: ${lines.join(", ")}` : `${name} ${lines[0]}`;
    });
}

function cellContent(value, unit, clock) {
  const lines = cellLines(value, unit, clock);
  if (lines.length <= 1) return prose(lines[0] ?? "");
  const summary = Array.isArray(value) ? `${lines[0]} …` : Object.keys(value).sort().join(", ");
  return h(
    "details",
    null,
    h("summary", null, summary),
    lines.map((line) => h("div", null, line)),
  );
}

// A table with a `level` column is a tree in its own order. Other rows are all children of the root.
function branchesOf(records, isTree) {
  const path = [{ children: [] }];
  for (const record of records) {
    const depth = isTree ? Math.min(record.level + 1, path.length) : 1;
    path.length = depth;
    path.push({ record, children: [] });
    path[depth - 1].children.push(path[depth]);
  }
  return path[0].children;
}

// Options: `bar`, a column to draw; `sort`, one to start by; `action(record)`, a function for a row
// that can be opened.
class SortableTable {
  constructor(name, table, { bar, sort, action } = {}) {
    const records = recordsOf(table);
    Object.assign(this, { table, bar, action, sought: "", order: null });
    this.isTree =
      records.every((record) => Number.isInteger(record.level) && record.level >= 0) &&
      records[0].level === 0;
    this.branches = branchesOf(records, this.isTree);
    const inner = this.branches.flatMap(function below(branch) {
      return branch.children.flatMap((child) => [child, ...below(child)]);
    });
    this.closed = new Set(records.length > 25 ? inner : []);
    this.columns = table.columns.filter(
      (column) =>
        records.some((record) => record[column.name] != null) && !(this.isTree && column.name === "level"),
    );
    this.numeric = new Set(
      this.columns.filter((column) => records.some((record) => isNumber(record[column.name]))),
    );
    this.longest = greatest(records.map((record) => record[bar]));
    this.shown = this.isTree ? 25 : FIRST_ROWS;

    this.headings = this.columns.map((column) =>
      h(
        column.name === bar ? "th.barred" : this.numeric.has(column) ? "th.number" : "th",
        { scope: "col" },
        h("button", { onclick: () => this.sortBy(column) }, column.name),
      ),
    );
    this.body = h("tbody");
    this.count = h("span");
    this.more = h(
      "button",
      { onclick: () => this.change({ shown: this.shown + FURTHER_ROWS }) },
      "Show more",
    );
    const oninput = (event) => this.change({ sought: event.target.value.toLowerCase() });
    const filter = h("input", {
      type: "search",
      "aria-label": `Filter ${name}`,
      placeholder: "Filter",
      oninput,
    });
    this.node = [
      h(
        "div.scroll",
        null,
        h("table", { "aria-label": name }, h("thead", null, h("tr", null, this.headings)), this.body),
      ),
      h("p.more", null, records.length > FIRST_ROWS && filter, this.more, this.count),
    ];
    const first = this.columns.find((column) => column.name === sort);
    if (first) this.sortBy(first);
    else this.change();
  }

  // Every word must be in the row, as it is shown.
  matches(branch) {
    branch.text ??= this.columns
      .flatMap(({ name, unit }) => cellLines(branch.record[name], unit, this.table.clock))
      .join(" ")
      .toLowerCase();
    return this.sought.split(" ").every((word) => branch.text.includes(word));
  }

  // Rows are sorted among their siblings, and a row that matches keeps its parents.
  visible(branches) {
    const { name, direction } = this.order ?? {};
    const sorted = name
      ? [...branches].sort((a, b) => compareCells(a.record[name], b.record[name], direction))
      : branches;
    return sorted.flatMap((branch) => {
      const below = this.sought || !this.closed.has(branch) ? this.visible(branch.children) : [];
      return !this.sought || below.length || this.matches(branch) ? [branch, ...below] : [];
    });
  }

  treeCell(branch, content) {
    const style = { marginLeft: `${1.2 * branch.record.level}em` };
    if (branch.children.length === 0) return h("span.leaf", { style }, content);
    const toggle = () => {
      if (!this.closed.delete(branch)) this.closed.add(branch);
      this.change();
      this.body.rows[this.visible(this.branches).indexOf(branch)].querySelector("button").focus();
    };
    return h("button.branch", { style, "aria-expanded": !this.closed.has(branch), onclick: toggle }, content);
  }

  cell(branch, column, i) {
    const value = branch.record[column.name];
    const content = cellContent(value, column.unit, this.table.clock);
    const open = column.unit === "time" && this.action?.(branch.record);
    if (open)
      return h(
        "td.number",
        null,
        h("button.link", { onclick: open, title: "Show it on the timeline" }, content),
      );
    if (this.isTree && i === 0) return h("td", null, this.treeCell(branch, content));
    if (column.name === this.bar) {
      const width = percent(Math.max(value ?? 0, 0) / (this.longest || 1));
      return h(
        "td.number.barred",
        null,
        h("span", null, content),
        h("span.bar", null, h("i", { style: { width } })),
      );
    }
    return h(
      this.numeric.has(column) ? "td.number" : value?.length > LONG_TEXT ? "td.long" : "td",
      null,
      content,
    );
  }

  change(settings) {
    Object.assign(this, settings);
    const list = this.visible(this.branches);
    this.body.replaceChildren(
      ...list.slice(0, this.shown).map((branch) =>
        h(
          "tr",
          { "data-verdict": branch.record.verdict },
          this.columns.map((column, i) => this.cell(branch, column, i)),
        ),
      ),
    );
    this.more.hidden = this.shown >= list.length;
    const { rows, count } = this.table;
    const matching = this.sought ? ` that match, of ${plain(rows.length)}` : "";
    const kept = count > rows.length ? `, kept from ${plain(count)}` : "";
    const isAll = this.more.hidden && !matching && !kept;
    this.count.textContent = isAll
      ? ""
      : `${this.body.rows.length} of ${plain(list.length)} rows${matching}${kept}`;
  }

  // One way, the other way, then as the table came.
  sortBy(column) {
    const first = this.numeric.has(column) && column.unit !== "time" ? -1 : 1;
    let direction = first;
    if (this.order?.name === column.name) direction = this.order.direction === first ? -first : 0;
    for (const heading of this.headings) heading.removeAttribute("aria-sort");
    const heading = this.headings[this.columns.indexOf(column)];
    if (direction) heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    this.change({ order: direction ? { name: column.name, direction } : null });
  }
}

const sortableTable = (...parameters) => new SortableTable(...parameters).node;
