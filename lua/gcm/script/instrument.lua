-- A script's sum, min, max, histogram or stacks. The cells and the adding are in C.
local absence = require "gcm.script.absence"
local failure = require "gcm.script.failure"
local histogram = require "gcm.result.histogram"
local native = require "gcm.native.instrument"
local portable = require "gcm.script.portable"
local tables = require "gcm.util.tables"
local cell_math = require "gcm.result.cells"

---@class gcm.CellInstrument
---@field declaration gcm.Declaration
---@field metric gcm.MetricEvaluator
---@field held userdata
---@field add function
---@field add_span function
local Instrument = { PUBLIC = { "add", "add_span", "observe", "value", "rows", "percentile" } }
Instrument.__index = Instrument

local UNPLACED = "some spans have no time; log with a time stamp"

---@param declaration gcm.Declaration
---@param metric gcm.MetricEvaluator
---@param options table as the script gave them
---@return gcm.CellInstrument
function Instrument.new(declaration, metric, options)
  failure.expect(not options.union or declaration.kind == "sum", "only a sum can be a `union`")
  local window = options.window and math.tointeger(options.window)
  if options.window then
    failure.expect(declaration.kind == "max", "only m:max takes a `window`")
    failure.expect(window and window > 0, "`window` is a length of time in whole nanoseconds")
  end
  local kind = options.union and "union" or declaration.kind
  local held, add, add_span = native.new(kind, declaration.by and #declaration.by or 0, window)
  local instrument =
    { declaration = declaration, metric = metric, held = held, add = add, add_span = add_span }
  return setmetatable(instrument, Instrument)
end

---@param pattern string
---@param field string|1
---@param where? gcm.Where
---@return gcm.CellInstrument
function Instrument:observe(pattern, field, where)
  failure.expect(field == 1 or type(field) == "string", "x:observe takes a type, and a field's name or 1")
  local keys = { self.declaration.kind == "stacks" and "stack" or nil }
  for _, key in ipairs(self.declaration.by or {}) do
    table.insert(keys, key.name)
  end
  local name = field ~= 1 and field --[[@as string]] or nil
  local read = name and { [name] = true } or {}
  local subscription = {
    pattern = pattern,
    where = where,
    instrument = self,
    field = name,
    keys = keys,
    read = read,
  }
  self.metric:register(subscription)
  native.observe(self.held, pattern, name, keys, subscription.filter)
  return self
end

---@return gcm.Cell[]
function Instrument:finishing_cells()
  local scope = self.metric.evaluation.finishing
  failure.expect(scope, "an instrument can be read only in m:finish, m:conclude and m:derived")
  local merged = self.metric.evaluation:merged_data(self.declaration.name)
  if merged then
    return tables.copy(merged)
  end
  return native.cells(self.held, scope --[[@as integer]])
end

---@return number?
---@return string? why the value of an instrument with a `window` cannot be known
function Instrument:value()
  if select(3, native.status(self.held)) then
    return nil, UNPLACED
  end
  local evaluation = self.metric.evaluation
  local live = not evaluation.merged and evaluation.finishing
  local whole = cell_math.fold(live and native.folded(self.held, live) or self:finishing_cells())
  return whole.count > 0 and cell_math.value(whole, self.declaration.kind) or nil
end

---@param percent number
---@return number?
function Instrument:percentile(percent)
  failure.expect(self.declaration.kind == "histogram", "only a histogram has percentiles")
  local in_range = type(percent) == "number" and percent >= 0 and percent <= 100
  failure.expect(in_range, "x:percentile takes a number from 0 to 100")
  return histogram.percentile(cell_math.fold(self:finishing_cells()), percent)
end

---@return table[]
function Instrument:rows()
  local rows, has_named_keys = self:finishing_cells(), self.metric.evaluation.merged
  for i, cell in ipairs(rows) do
    ---@type table<string, any>
    local row = { count = cell.count, total = cell.total, min = cell.min, max = cell.max }
    if self.declaration.kind == "histogram" then
      row = histogram.statistics(cell)
    end
    row.value = cell_math.value(cell, self.declaration.kind)
    for place, key in ipairs(self.declaration.by or {}) do
      row[key.name] = cell.keys[has_named_keys and key.name or place]
    end
    rows[i] = row
  end
  return rows
end

---@return boolean has_values
---@return boolean got_nil
function Instrument:status()
  local has_data, got_nil = native.status(self.held)
  return has_data, got_nil
end

---@return string?
function Instrument:why_missing()
  return select(3, native.status(self.held)) and UNPLACED or absence.of(self)
end

---Tags, then the frames from the root.
---@param keys any[] the stack, then tags
---@return table
local function stack_key(keys)
  local path = {}
  for place = 2, 8 do
    if keys[place] ~= nil then
      path[#path + 1] = tostring(keys[place])
    end
  end
  local tags, frames = #path, type(keys[1]) == "userdata" and portable.value(keys[1]) or {}
  for depth = #frames, 1, -1 do
    path[#path + 1] = frames[depth]
  end
  return { frames = path, tags = tags }
end

---@param values any[]
---@param by gcm.Column[]
---@param origin? integer the recording's start
---@return table<string, any>
local function named_keys(values, by, origin)
  local keys = {}
  for place, key in ipairs(by) do
    keys[key.name] = portable.value(values[place], key.unit, origin)
  end
  return keys
end

---@param cell gcm.Cell
---@param origin integer
local function shift_times(cell, origin)
  cell.min, cell.max = cell.min - origin, cell.max - origin
  cell.total = cell.total - origin * cell.count
end

---Returns the cells of a scope, in the form that outlasts the recording.
---@param scope integer
---@param origin? integer the recording's start
---@return gcm.Cell[]
function Instrument:collect(scope, origin)
  local declaration = self.declaration
  local cells, may_repeat = native.cells(self.held, scope), declaration.kind == "stacks"
  for _, cell in ipairs(cells) do
    if declaration.kind == "stacks" then
      cell.keys = stack_key(cell.keys)
    elseif declaration.by then
      cell.keys = named_keys(cell.keys, declaration.by, origin)
      for _, key in pairs(cell.keys) do
        may_repeat = may_repeat or type(key) == "table"
      end
    end
    if declaration.unit == "time" and origin then
      shift_times(cell, origin)
    end
  end
  -- Stacks that differ only in their addresses have become one.
  return may_repeat and cells[2] and cell_math.merge({}, cells) or cells
end

---The same with all keys in one cell, which is enough for the instrument's values.
---@param scope integer
---@param origin? integer
---@return gcm.Cell[]
function Instrument:collect_folded(scope, origin)
  local cells = native.folded(self.held, scope, true)
  if cells[1] and self.declaration.unit == "time" and origin then
    shift_times(cells[1], origin)
  end
  return cells
end

function Instrument:release()
  native.release(self.held)
end

return Instrument
