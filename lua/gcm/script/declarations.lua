-- Checks what a script says of an instrument, and makes the declaration that goes into the result.
local absence = require "gcm.script.absence"
local failure = require "gcm.script.failure"
local names = require "gcm.result.names"
local units = require "gcm.util.units"

---@param words string
---@return table<string, true>
local function set_of(words)
  local set = {}
  for word in words:gmatch("%S+") do
    set[word] = true
  end
  return set
end

local UNITS = set_of "ns time bytes count ratio number"
local COLUMN_UNITS = set_of "address id text boolean table stack syscall errno"
local OPTIONS = {
  instrument = set_of "by better help top hidden union rows_only window from",
  derived = set_of "better help hidden",
  table = set_of "columns top sort merge tree help findings timeline by row totals from",
}

---@param unit any
---@return boolean
local function is_unit(unit)
  local amount, per = tostring(unit):match("^(.*)/(.*)$")
  return UNITS[amount or unit] ~= nil and (not per or units.PER[per] ~= nil)
end

---@param given string|string[]|nil each "name" or "name:unit"
---@return gcm.Column[]?
local function parse_columns(given)
  local columns = {}
  for i, column in ipairs(type(given) == "table" and given or { given }) do
    failure.expect(type(column) == "string", 'a column or a key is "name" or "name:unit"')
    local name, unit = tostring(column):match("^(.*):(.*)$")
    failure.expect(not unit or is_unit(unit) or COLUMN_UNITS[unit], "`%s` has no known unit", column)
    columns[i] = { name = name or column, unit = unit }
  end
  return columns[1] and columns
end

---@param options table
---@param allowed table<string, true>
local function check_options(options, allowed)
  failure.check_options(options, allowed)
  local better, top = options.better, options.top
  failure.expect(not better or better == "lower" or better == "higher", '`better` is "lower" or "higher"')
  failure.expect(not top or (math.type(top) == "integer" and top > 0), "`top` is a number of rows")
end

---@param declaration gcm.Declaration
local function check_columns(declaration)
  local seen = {}
  for _, column in ipairs(declaration.columns or {}) do
    local clash = "the table `%s` would have two columns `%s`; rename the column or key"
    failure.expect(not seen[column.name], clash, declaration.name, column.name)
    seen[column.name] = true
  end
end

---@param declaration gcm.Declaration
---@param evaluation gcm.Evaluation
local function take_names(declaration, evaluation)
  local taken, wanted = evaluation.names, names.of(declaration)
  if declaration.kind == "sum" then
    wanted = names.values(declaration)
  end
  for _, name in ipairs(wanted) do
    failure.expect(not taken[name], "the name `%s` is taken already, by the metric %s", name, taken[name])
    taken[name] = declaration.metric
  end
end

---@param metric gcm.MetricEvaluator
---@param kind string
---@param name string
---@param unit? string
---@param options table
---@return gcm.Declaration
return function(metric, kind, name, unit, options)
  failure.expect(type(name) == "string" and name:find("^%S+$"), "m:%s takes a name without spaces", kind)
  failure.expect(
    kind == "table" or is_unit(unit),
    "the unit of `%s` must be ns, time, bytes, count, ratio or number, not %s",
    name,
    unit
  )
  local of_times = "a histogram takes amounts; give `%s` the unit ns, or use m:min and m:max for times"
  failure.expect(kind ~= "histogram" or unit ~= "time", of_times, name)
  check_options(options, OPTIONS[kind] or OPTIONS.instrument)
  ---@type gcm.Declaration
  local declaration = {
    name = name,
    metric = metric.definition.name,
    kind = kind,
    unit = unit,
    better = kind ~= "table" and (options.better or "lower") or nil,
    help = options.help,
    hidden = options.hidden or nil,
    rows_only = options.rows_only or nil,
    top = options.top,
    sort = options.sort,
    merge = options.merge,
    tree = options.tree or nil,
    findings = options.findings or nil,
    timeline = options.timeline,
    by = parse_columns(options.by),
    columns = parse_columns(options.columns),
  }
  declaration.columns = declaration.columns or names.columns(declaration)
  check_columns(declaration)
  take_names(declaration, metric.evaluation)
  if options.from then
    failure.expect(kind ~= "ratio", "a ratio takes no `from`: it is missing when what it divides is")
    metric.requirements[name] = absence.requirements(options.from)
  end
  table.insert(metric.evaluation.declarations, declaration)
  return declaration
end
