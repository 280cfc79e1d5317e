// Elements, numbers and colours. Text reaches the page through `h` alone, which never parses it.

// h("div.card", {title: "…", onclick: fn}, children…); a child that is null or false is skipped.
function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

// Names in backticks are set as code.
const prose = (text) => text.split(/`([^`]*)`/).map((part, i) => (i % 2 ? h("code", null, part) : part));

// A keydown handler that calls the action named after the key.
const onKeys = (actions) => (event) => {
  if (!Object.hasOwn(actions, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  actions[event.key]();
};

function chooser(label, names, chosen, choose) {
  const options = names.map((name) => h("option", { selected: name === chosen ? "" : null }, name));
  return h(
    "label",
    null,
    label,
    h("select", { onchange: (e) => choose(names[e.target.selectedIndex]) }, options),
  );
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const isNumber = (value) => typeof value === "number";
const greatest = (values) =>
  values.reduce((most, value) => (isNumber(value) && value > most ? value : most), 0);
const percent = (share) => `${100 * share}%`;

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const STEPS = {
  ns: [
    [3600e9, "h", 2],
    [60e9, "min", 10],
    [1e9, "s"],
    [1e6, "ms"],
    [1e3, "µs"],
    [1, "ns", 0],
  ],
  bytes: [
    [2 ** 40, "TiB"],
    [2 ** 30, "GiB"],
    [2 ** 20, "MiB"],
    [2 ** 10, "KiB"],
    [1, "B", 0],
  ],
};

const rounded = (value) =>
  Math.abs(value) >= 99.95 || value === 0 ? WHOLE.format(value) : value.toPrecision(3);
const plain = (value) => (Number.isInteger(value) ? WHOLE.format(value) : rounded(value));

// As the command prints it.
function format(value, unit, clock) {
  if (!isNumber(value))
    return value == null ? "–" : value === true ? "yes" : value === false ? "no" : `${value}`;
  const [amount, per] = (unit ?? "id").split("/");
  if (per) return `${format(value, amount)}/${per}`;
  if (amount === "time") return (clock ?? new Clock({})).moment(value);
  if (amount === "ratio") return `${rounded(100 * value)} %`;
  if (amount === "id" && Number.isInteger(value)) return `${value}`;
  const step = STEPS[amount]?.find(([size, , from]) => Math.abs(value) >= size * (from ?? 0.9995));
  return step ? `${step[0] === 1 ? plain(value) : rounded(value / step[0])} ${step[1]}` : plain(value);
}

// For an axis: no zeros after the point.
function formatTick(value, unit) {
  return value === 0
    ? "0"
    : format(value, unit)
        .replace(/(\.\d*?)0+(?= |$)/, "$1")
        .replace(/\.(?= |$)/, "");
}

const isAmount = (column) => /^(ns|bytes|count|ratio)(\/|$)/.test(column.unit ?? "");

// A table's rows as objects.
function recordsOf(table) {
  table.records ??= table.rows.map((row) =>
    Object.fromEntries(table.columns.map((column, i) => [column.name, row[i]])),
  );
  return table.records;
}

// Each reads on a light and on a dark page.
const PALETTE = ["#3b82f6", "#f08c1a", "#14b8a6", "#e5484d", "#a06cf0", "#c9a400", "#e861b0", "#62a82c"];
const GREY = "#8d96a5";
// The states of a thread. A result adds its own causes.
const MEANINGS = new Map([
  ["running", [PALETTE[0], "running"]],
  ["cpu_wait", [PALETTE[1], "waiting for a CPU"]],
  ["runnable", [PALETTE[1], "waiting for a CPU"]],
  ["suspending", [PALETTE[2], "waiting for threads to halt"]],
  ["throttled", [PALETTE[3], "throttled by a CPU quota"]],
  ["io", [PALETTE[4], "waiting for a disk"]],
  ["safepoint", [PALETTE[7], "reaching the safepoint"]],
  ["stopped", [PALETTE[6], "stopped"]],
  ["sleeping", ["#b9c2d0", "sleeping"]],
  ["unknown", [GREY, "unknown"]],
]);
const isListOfCauses = ({ table }) =>
  ["cause", "phrase"].every((name) => table?.columns.some((column) => column.name === name));

function learnCauses(side) {
  for (const { cause, phrase, color } of instrumentsOf(side)
    .filter(isListOfCauses)
    .flatMap(({ table }) => recordsOf(table))) {
    const colour = /^#[0-9a-f]{6}$/i.test(color) ? color : colourOf(cause, "cause");
    MEANINGS.set(cause, [colour, MEANINGS.get(cause)?.[1] ?? phrase ?? cause]);
  }
}

const meaningOf = (name) => MEANINGS.get(name)?.[1] ?? name;

// A name keeps its colour within a family, also across the sides of a comparison.
const families = new Map();
function colourOf(name, family) {
  if (MEANINGS.has(name)) return MEANINGS.get(name)[0];
  if (!families.has(family)) families.set(family, []);
  const known = families.get(family);
  if (!known.includes(name)) known.push(name);
  return PALETTE[known.indexOf(name)] ?? GREY;
}

const swatch = (colour) => h("i.swatch", { style: { background: colour } });
const legend = (entries) =>
  h(
    "ul.legend",
    null,
    entries.map(([colour, ...label]) => h("li", null, swatch(colour), label)),
  );
