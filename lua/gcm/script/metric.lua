-- The `m` of a metric: declares instruments, and takes notes and reasons.
local Evaluator = require "gcm.script.evaluator"
local Instrument = require "gcm.script.instrument"
local Table = require "gcm.script.table"
local absence = require "gcm.script.absence"
local declare = require "gcm.script.declarations"
local failure = require "gcm.script.failure"
local handle = require "gcm.script.handle"
local history = require "gcm.script.history"
local scopes = require "gcm.native.scopes"
local tables = require "gcm.util.tables"

---@class gcm.MetricEvaluator: gcm.BaseEvaluator
---@field finishes function[]
---@field conclusions function[]
---@field derived_values gcm.DerivedValue[]
---@field needed gcm.Requirement[] without which it has no values
---@field requirements table<string, gcm.Requirement[]> the `from` of each instrument that has one
---@field history table<gcm.HistoryKind, any> what is being kept for it
---@field counters string[] what m:counter asked for, each as it would follow -e
local Metric = Evaluator.extend {
  "sum",
  "min",
  "max",
  "histogram",
  "stacks",
  "table",
  "ratio",
  "derived",
  "states",
  "explain",
  "instant",
  "thread",
  "samples",
  "at",
  "starts",
  "scopes",
  "finish",
  "conclude",
  "needs",
  "missing",
  "note",
  "when",
  "counter",
  "charted",
}

Metric.at = scopes.at
Metric.starts = scopes.starts
Metric.scopes = scopes.current
Metric.states = history.states
Metric.explain = history.explain
Metric.thread = history.thread
Metric.samples = history.samples

---@param definition gcm.Defined
---@param evaluation gcm.Evaluation
---@param kept gcm.HistoryKind[] to keep even if the metric's function does not ask
---@return gcm.MetricEvaluator
function Metric.build(definition, evaluation, kept)
  local metric = Evaluator.new(Metric, definition, evaluation)
  metric.finishes = {}
  metric.conclusions = {}
  metric.derived_values = {}
  metric.needed = {}
  metric.requirements = {}
  metric.history = {}
  metric.counters = {}
  for _, kind in ipairs(kept) do
    history.keep(metric, kind)
  end
  definition.build(handle.of(metric))
  return metric
end

for _, kind in ipairs({ "sum", "min", "max", "histogram", "stacks" }) do
  Metric[kind] = function(metric, name, unit, options)
    options = options or {}
    local instrument = Instrument.new(declare(metric, kind, name, unit, options), metric, options)
    metric.evaluation.instruments[name] = instrument
    return instrument
  end
end

---@param name string
---@param options? table
---@return gcm.RowTable|gcm.RowLog|gcm.KeyedTable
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
---@param unit string
---@param compute function
---@param options? table
---@return gcm.DerivedValue
function Metric:derived(name, unit, compute, options)
  failure.expect(type(compute) == "function", "m:derived takes a name, a unit and a function")
  local declaration = declare(self, "derived", name, unit, options or {})
  local derived = require("gcm.script.derived").new(declaration, self, compute)
  table.insert(self.derived_values, derived)
  return derived
end

---@param name string
---@param options? {period?: integer}
---@return gcm.CounterDescription
function Metric:counter(name, options)
  failure.expect(type(name) == "string" and name:find("^%S+$"), "m:counter takes the name of a counter")
  failure.check_options(options or {}, { period = true })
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

---@param ... any
---@return integer from
---@return integer to
function Metric:instant(...)
  return require("gcm.script.instants").resolve(self, ...)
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

---@param from any
function Metric:needs(from)
  tables.append(self.needed, absence.requirements(from))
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
