-- A script's table with a row for each combination of keys. Each column that aggregates is a hidden
-- instrument with those keys, so the adding is done in C, and the rows are made only at the end.
local absence = require "gcm.script.absence"
local columns = require "gcm.script.columns"
local failure = require "gcm.script.failure"
local native = require "gcm.native.instrument"
local ordering = require "gcm.result.rows"
local tables = require "gcm.util.tables"

---@class gcm.Aggregate
---@field name string
---@field instrument gcm.CellInstrument
---@field columns table<string, string> the name of the column that takes each member of a cell
---@field why_missing? string|false once that is known

---@class gcm.KeyedTable
---@field declaration gcm.Declaration
---@field metric gcm.MetricEvaluator
---@field by string|string[] as it was given
---@field keys string[]
---@field aggregates gcm.Aggregate[]
---@field amend? fun(row: table): table?
---@field totals table<gcm.Aggregate, gcm.CellInstrument>?
---@field rows_of_total? table[] as they were made for `totals`, which spares making them again
---@field names? string[] of its columns, once it has a row
local KeyedTable = {}
KeyedTable.__index = KeyedTable
KeyedTable.PUBLIC = { "sum", "min", "max", "rows" }

---How the rows of several runs combine each member of a cell.
local MERGES = { total = "sum", count = "sum", min = "min", max = "max" }
local MORE_COLUMNS = { "count", "min", "max" }

---Finishes the values that `totals = true` makes.
---@param self gcm.KeyedTable
local function add_totals(self)
  local rows = self:rows()
  if self.metric.evaluation.finishing == 0 then
    self.rows_of_total = rows
  end
  for aggregate, total in pairs(self.totals) do
    local why = self:why_column_is_missing(aggregate)
    if why then
      self.metric:missing(self.declaration.name .. "." .. aggregate.name, why)
    else
      local sum = 0
      for _, row in ipairs(rows) do
        sum = sum + (row[aggregate.name] or 0)
      end
      total:add(sum)
    end
  end
end

---@param self gcm.KeyedTable
local function finish_with_totals(self)
  if self.totals then
    self.metric:finish(function()
      add_totals(self)
    end)
  end
end

---The keys do not travel in the result, where this is a table like any other that has `merge`.
---@param declaration gcm.Declaration
---@param metric gcm.MetricEvaluator
---@param options table
---@return gcm.KeyedTable
function KeyedTable.new(declaration, metric, options)
  failure.expect(not options.merge, "a table with `by` takes no `merge`: its columns say how they merge")
  failure.expect(options.row == nil or type(options.row) == "function", "`row` is a function of a row")
  local self = setmetatable({
    declaration = declaration,
    metric = metric,
    by = options.by,
    keys = columns.names(declaration.by),
    aggregates = {},
    amend = options.row,
  }, KeyedTable)
  if not options.columns then
    declaration.columns = declaration.by
  end
  declaration.by = nil
  declaration.merge = {}
  self.totals = options.totals and {} or nil
  if metric.evaluation.scoping then
    finish_with_totals(self) -- it is made by a handler, and KeyedTable:check has passed
  end
  return self
end

---A column that `columns` names already keeps its place.
---@param name any
---@param unit string
---@param member string of a cell
function KeyedTable:declare_column(name, unit, member)
  local declaration = self.declaration
  failure.expect(type(name) == "string", "a column's name is a text, not a %s", type(name))
  local is_taken = declaration.merge[name] or tables.find(self.keys, name)
  failure.expect(not is_taken, "the table `%s` would have two columns `%s`", declaration.name, name)
  local place = tables.find(columns.names(declaration.columns), name) or #declaration.columns + 1
  declaration.columns[place] = { name = name, unit = unit }
  declaration.merge[name] = MERGES[member]
end

---@param kind "sum"|"min"|"max"
---@param name string
---@param unit string
---@param options? table those of an instrument, and the names of further columns
---@return gcm.CellInstrument
function KeyedTable:aggregate(kind, name, unit, options)
  failure.expect(type(self) == "table" and self.aggregates, "call it with a colon, as in t:%s(...)", kind)
  options = tables.copy(options or {})
  local own = kind == "sum" and "total" or kind
  local aggregate = { name = name, columns = { [own] = name } }
  for _, member in ipairs(MORE_COLUMNS) do
    if member ~= own then
      aggregate.columns[member], options[member] = options[member], nil
    end
  end
  -- A hidden column is for `row` and t:rows alone.
  local is_shown = not options.hidden
  if is_shown then
    self:declare_column(name, unit, own)
    self.declaration.sort = self.declaration.sort or (kind == "min" and "+" or "") .. name
    for _, member in ipairs(MORE_COLUMNS) do
      if member ~= own and aggregate.columns[member] then
        self:declare_column(aggregate.columns[member], member == "count" and "count" or unit, member)
      end
    end
  end
  options.by = self.by
  options.hidden = true
  local metric, table_name = self.metric, self.declaration.name
  aggregate.instrument = metric[kind](metric, ("%s[%s]"):format(table_name, name), unit, options)
  table.insert(self.aggregates, aggregate)
  if self.totals and is_shown and kind == "sum" then
    self.totals[aggregate] = metric[kind](metric, table_name .. "." .. name, unit, { help = options.help })
  end
  return aggregate.instrument
end

for _, kind in ipairs { "sum", "min", "max" } do
  KeyedTable[kind] = function(self, ...)
    return KeyedTable.aggregate(self, kind, ...)
  end
end

---@param aggregate gcm.Aggregate
---@return string?
function KeyedTable:why_column_is_missing(aggregate)
  -- The reason is asked for in every scope, and changes only while a recording is still growing.
  if aggregate.why_missing == nil or self.metric.evaluation.input.follow then
    aggregate.why_missing = absence.of(aggregate.instrument) or false
  end
  if aggregate.why_missing and aggregate.instrument:status() then
    return absence.by_declaration(aggregate.instrument)
  end
  return aggregate.why_missing or nil
end

---The table is missing if all its aggregates are.
---@return string?
function KeyedTable:why_missing()
  local first = absence.by_declaration(self)
  if first then
    return first
  end
  for _, aggregate in ipairs(self.aggregates) do
    local why = self:why_column_is_missing(aggregate)
    if not why then
      return nil
    end
    first = first or why
  end
  return first
end

---A sum or a count to which nothing was added is 0, unless the trace cannot supply it.
---@param scope integer
---@return table[] rows with their keys and aggregates
function KeyedTable:join(scope)
  local parts = {}
  for _, aggregate in ipairs(self.aggregates) do
    if not self:why_column_is_missing(aggregate) then
      table.insert(parts, { aggregate.instrument.held, aggregate.columns })
    end
  end
  return native.join(parts, scope, self.keys)
end

---@param scope integer
---@return table[]
function KeyedTable:rows_of(scope)
  local rows = self:join(scope)
  if not self.amend then
    return rows
  end
  local kept = {}
  for _, row in ipairs(rows) do
    local amended = self.amend(row)
    failure.expect(not amended or type(amended) == "table", "`row` returns the row, or nil to leave it out")
    kept[#kept + 1] = amended or nil
  end
  return kept
end

---@return table[] rows of the scope that is being finished, in no order
function KeyedTable:rows()
  local evaluation = self.metric.evaluation
  failure.expect(evaluation.finishing, "a table can be read only in m:finish and m:conclude")
  local merged = evaluation:merged_data(self.declaration.name)
  if merged then
    return tables.copy(merged)
  end
  return self:rows_of(evaluation.finishing --[[@as integer]])
end

---Runs after the metric's function. It raises an error for a table that is incomplete.
function KeyedTable:check()
  -- The totals come after the script's own m:finish, which may still add.
  finish_with_totals(self)
  local usage = "the table `%s` has `by`, so it needs a column such as t:sum(name, unit)"
  failure.expect(next(self.declaration.merge), usage, self.declaration.name)
  for _, key in ipairs(ordering.order_of(self.declaration.sort)) do
    columns.check(self.declaration, "sort", key.name)
  end
end

---The rows of a scope, in the form that outlasts the recording. `top` applies only when they are
---shown, so that the rows of several runs merge exactly.
---@param scope integer
---@param origin? integer the recording's start
---@return table[]
function KeyedTable:collect(scope, origin)
  local rows = scope == 0 and self.rows_of_total or self:rows_of(scope)
  local make_portable = columns.portable_rows(self.declaration, origin)
  self.rows_of_total = nil
  for i, row in ipairs(rows) do
    rows[i] = make_portable(columns.copy_row(self, row))
  end
  return rows
end

function KeyedTable.release() end

return KeyedTable
