-- The `m` of a metric: declares instruments, and takes notes and reasons.
local Evaluator = require "gcm.script.evaluator"
local Instrument = require "gcm.script.instrument"
local Table = require "gcm.script.table"
local failure = require "gcm.script.failure"
local names = require "gcm.result.names"
local scopes = require "gcm.native.scopes"
local thread_states = require "gcm.script.thread_states"
local units = require "gcm.util.units"

---@class gcm.MetricEvaluator: gcm.BaseEvaluator
---@field finishes function[]
---@field conclusions function[]
---@field needed string[] the types without which it has no values
---@field counters string[] what m:counter asked for, each as it would follow -e
local Metric = Evaluator.extend()

Metric.at = scopes.at
Metric.starts = scopes.starts
Metric.states = thread_states.list

local UNITS = { ns = true, time = true, bytes = true, count = true, ratio = true }
local COLUMN_UNITS = { address = true, id = true, text = true, boolean = true, table = true, stack = true }
local OPTIONS = {
  instrument = {
    by = true,
    better = true,
    help = true,
    top = true,
    hidden = true,
    union = true,
    rows_only = true,
    window = true,
  },
  counter = { period = true },
  table = {
    columns = true,
    by = true,
    row = true,
    totals = true,
    top = true,
    sort = true,
    merge = true,
    tree = true,
    help = true,
    findings = true,
    timeline = true,
  },
}

---@param definition gcm.Defined
---@param evaluation gcm.Evaluation
---@return gcm.MetricEvaluator
function Metric.build(definition, evaluation)
  local metric = Evaluator.new(Metric, definition, evaluation)
  metric.finishes, metric.conclusions, metric.counters, metric.needed = {}, {}, {}, {}
  thread_states.prepare(definition.build)
  definition.build(metric)
  return metric
end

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
local function declare(metric, kind, name, unit, options)
  failure.expect(type(metric) == "table", "call it with a colon, as in m:%s(...)", kind)
  failure.expect(type(name) == "string" and name:find("^%S+$"), "m:%s takes a name without spaces", kind)
  failure.expect(
    kind == "table" or is_unit(unit),
    "the unit of `%s` must be ns, time, bytes, count or ratio, not %s",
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
  table.insert(metric.evaluation.declarations, declaration)
  return declaration
end

for _, kind in ipairs({ "sum", "min", "max", "histogram", "stacks" }) do
  Metric[kind] = function(metric, name, unit, options)
    local instrument =
      Instrument.new(declare(metric, kind, name, unit, options or {}), metric, options or {})
    metric.evaluation.instruments[name] = instrument
    return instrument
  end
end

---@param name string
---@param options? table
---@return gcm.RowTable
function Metric:table(name, options)
  local declaration = declare(self, "table", name, nil, options or {})
  if self:charted() and not (declaration.top or declaration.merge or declaration.tree) then
    local thinning = require "gcm.result.thinning"
    declaration.thinned = thinning.axes(declaration.columns or {}) and thinning.ROWS
  end
  local rows = Table.new(declaration, self, options or {})
  self.evaluation.instruments[name] = rows
  return rows
end

---@param name string
---@param unit string
---@param numerator string
---@param denominator string
---@param options? table
function Metric:ratio(name, unit, numerator, denominator, options)
  local named = type(numerator) == "string" and type(denominator) == "string"
  failure.expect(named, "m:ratio takes a name, a unit and the names of two values")
  local declaration = declare(self, "ratio", name, unit, options or {})
  declaration.numerator, declaration.denominator = numerator, denominator
end

---@param name string
---@param options? {period?: integer}
---@return gcm.CounterDescription
function Metric:counter(name, options)
  failure.expect(type(name) == "string" and name:find("^%S+$"), "m:counter takes the name of a counter")
  check_options(options or {}, OPTIONS.counter)
  local spelling = require "gcm.counters.spelling"
  local counter, period = spelling.describe(name), options and options.period
  local fits = not period
    or math.type(period) == "integer" and period >= (counter.generic and counter.minimum_period or 1)
  failure.expect(fits, "the period of %s must be a whole number from %d up", name, counter.minimum_period)
  table.insert(self.counters, period and spelling.with_period(name, period) or name)
  return counter
end

---@param time integer
---@return string
function Metric.when(_, time)
  local info = require("gcm.native.recording").describe()
  local start = info.start or 0
  local started = info.to_unix and start + info.to_unix
  return require("gcm.util.clock").moment(time - start, started, info.stop and info.stop - start)
end

---@return boolean
function Metric:charted()
  return self.evaluation.settings.charts == true
end

---@param callback function
function Metric:finish(callback)
  failure.expect(type(callback) == "function", "m:finish takes a function")
  table.insert(self.finishes, callback)
end

---@param callback function
function Metric:conclude(callback)
  failure.expect(type(callback) == "function", "m:conclude takes a function")
  table.insert(self.conclusions, callback)
end

---@param pattern string
function Metric:needs(pattern)
  self:has(pattern) -- for the error, if it is misspelt
  table.insert(self.needed, pattern)
end

---@param name string
---@param why string
function Metric:missing(name, why)
  failure.expect(type(name) == "string" and type(why) == "string", "m:missing takes a name and the reason")
  local evaluation = self.evaluation
  local where = evaluation.finishing or "everywhere"
  evaluation.missing[where] = evaluation.missing[where] or {}
  evaluation.missing[where][name] = why
end

local NOTE_LIMIT = 1000

---@param note string
function Metric:note(note)
  failure.expect(type(note) == "string", "m:note takes a text")
  local notes = self.evaluation.notes
  for _, scope in ipairs({ scopes.current() }) do
    local list = notes[scope] or {}
    notes[scope] = list
    if #list < NOTE_LIMIT then
      table.insert(list, note)
    else
      list[NOTE_LIMIT + 1] = "further notes are left out"
    end
  end
end

return Metric
