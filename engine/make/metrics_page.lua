-- Writes docs/reference/metrics.md from what the shipped metrics declare, as the given command
-- lists it, and from the comment at the top of each script.
local json = require "dkjson"

local INTRODUCTION = [[
# Metrics and their values

<!-- `make docs` writes this page from the scripts in metrics/. Change those, not this. -->

`gcm run METRIC TRACE` runs one of these metrics, and `gcm report TRACE` runs all that fit the trace.
A [budget](budgets.md) can name any value below. `gcm list METRIC` prints the same facts, also for your
own scripts.

A histogram `NAME` gives the values `NAME.count`, `.total`, `.mean`, `.min`, `.p50`, `.p90`, `.p99`,
`.p999` and `.max`. A sum also gives `NAME.per_op` where iterations have an operation count. Lower is
better unless a row says otherwise. A value that the trace cannot supply is
[missing](glossary.md#missing-null-and-zero), never 0.
]]

local UNITS = { ns = "time", time = "instant", ratio = "share" }

---@param format string
---@param ... any
local function line(format, ...)
  io.write(format:format(...), "\n")
end

---@param text? string
---@return string
local function cell(text)
  return ((text or ""):gsub("|", "\\|"))
end

---@param items table[]
---@param keeps fun(item: table): any
---@return table[]
local function those(items, keeps)
  local kept = {}
  for _, item in ipairs(items) do
    if keeps(item) then
      table.insert(kept, item)
    end
  end
  return kept
end

---@param items (string|{name: string})[]
---@return string
local function quoted(items)
  local words = {}
  for i, item in ipairs(items) do
    words[i] = ("`%s`"):format(type(item) == "table" and item.name or item)
  end
  return table.concat(words, ", ")
end

---@param name string of a metric
local function write_comment(name)
  local is_first = true
  for text in io.lines(("metrics/%s.lua"):format(name)) do
    if not text:find("^%-%-") then
      return
    end
    line("%s%s", is_first and "\n" or "", (text:gsub("^%-%- ?", "")))
    is_first = false
  end
end

---@param instrument table
---@return string
local function meaning_of(instrument)
  local words = { instrument.help }
  if instrument.numerator and not instrument.help then
    table.insert(words, ("`%s` divided by `%s`"):format(instrument.numerator, instrument.denominator))
  end
  if instrument.better == "higher" then
    table.insert(words, "higher is better")
  end
  return cell(table.concat(words, "; "))
end

---@param instruments table[]
local function write_values(instruments)
  local values = those(instruments, function(instrument)
    return instrument.kind ~= "table" and instrument.kind ~= "stacks" and not instrument.rows_only
  end)
  if values[1] then
    line("\n| Value | Kind | Unit | Meaning |\n|---|---|---|---|")
  end
  for _, value in ipairs(values) do
    line(
      "| `%s` | %s | %s | %s |",
      value.name,
      value.kind,
      UNITS[value.unit] or value.unit,
      meaning_of(value)
    )
  end
end

---@param instruments table[]
local function write_tables(instruments)
  local listed = those(instruments, function(instrument)
    return instrument.columns or instrument.kind == "table"
  end)
  if listed[1] then
    line("\n| Table | Holds | Columns |\n|---|---|---|")
  end
  for _, rows in ipairs(listed) do
    local holds = cell(rows.help)
    if rows.by and not rows.rows_only then
      holds = ("`%s` by %s"):format(rows.name, quoted(rows.by))
    end
    line("| `%s` | %s | %s |", rows.name, holds, quoted(rows.columns or {}))
  end
end

---@param metric table
local function write_parameters(metric)
  if metric.params[1] then
    line("\n| `--set` | Default | Meaning |\n|---|---|---|")
  end
  for _, param in ipairs(metric.params) do
    local default = param.default == "" and "none" or tostring(param.default)
    line("| `%s.%s` | %s | %s |", metric.name, param.name, cell(default), cell(param.help))
  end
end

local listing <close> = assert(io.popen(("GCM_PATH= %s list --format json"):format(arg[1])))
local metrics = assert(json.decode(listing:read("a"))) --[[@as table[] ]]

line("%s\n| Metric | Tells |\n|---|---|", INTRODUCTION)
for _, metric in ipairs(metrics) do
  line("| [`%s`](#%s) | %s |", metric.name, metric.name, cell(metric.description))
end
for _, metric in ipairs(metrics) do
  line("\n## %s\n\n%s.\nIt reads %s.", metric.name, metric.description, quoted(metric.events))
  write_comment(metric.name)
  write_values(metric.instruments)
  write_tables(metric.instruments)
  write_parameters(metric)
end
