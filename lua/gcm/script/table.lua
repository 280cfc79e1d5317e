-- A script's table of rows. With `top`, it holds at most twice that many per scope.
local events = require "gcm.native.events"
local failure = require "gcm.script.failure"
local ordering = require "gcm.result.rows"
local portable = require "gcm.script.portable"
local scopes = require "gcm.native.scopes"
local tables = require "gcm.util.tables"

---@class gcm.RowTable
---@field declaration gcm.Declaration
---@field metric gcm.MetricEvaluator
---@field by_scope table<integer, table[]>
---@field thresholds table<integer, number> a row that sorts behind it cannot reach the top
---@field floor? number the same for a table that has one scope and the largest rows first
---@field column? string that it is sorted by
---@field names? string[] of its columns, once it has a row
---@field ascending boolean
---@field fed boolean
local Table = {}
Table.__index = Table

local IS_PLAIN = { number = true, string = true, boolean = true }

---@param columns gcm.Column[]
---@return string[]
local function names_of(columns)
  local names = {}
  for i, column in ipairs(columns) do
    names[i] = column.name
  end
  return names
end

---@param declaration gcm.Declaration
---@param option string
---@param column any
local function check_column(declaration, option, column)
  local names = declaration.columns and names_of(declaration.columns) or { column }
  if not tables.find(names, column) then
    local hint = failure.suggest(tostring(column), names)
    failure.expect(false, "`%s` names no column of %s%s", option, declaration.name, hint)
  end
end

---@param declaration gcm.Declaration
local function check_merge(declaration)
  local usage = '`merge` maps columns to "sum", "min" or "max"'
  failure.expect(type(declaration.merge) == "table" and next(declaration.merge), usage)
  for column, how in pairs(declaration.merge) do
    failure.expect(type(column) == "string" and ordering.MERGES[how], usage)
    check_column(declaration, "merge", column)
  end
end

---@param declaration gcm.Declaration
---@param metric gcm.MetricEvaluator
---@return gcm.RowTable
function Table.new(declaration, metric)
  local order = ordering.order_of(declaration.sort)
  for _, key in ipairs(order) do
    check_column(declaration, "sort", key.name)
  end
  if declaration.merge then
    check_merge(declaration)
  end
  local needs_all_rows = declaration.merge or declaration.tree
  failure.expect(not (needs_all_rows and declaration.top), "a table with `merge` or `tree` takes no `top`")
  local first = order[1] or { ascending = false }
  local rows =
    { declaration = declaration, metric = metric, column = first.name, ascending = first.ascending }
  rows.by_scope, rows.thresholds, rows.fed = {}, {}, false
  return setmetatable(rows, Table)
end

---Without declared columns, the first row gives them. A list is taken in the order of the columns.
---@param row table
---@return table
function Table:copy_row(row)
  local declaration = self.declaration
  if not declaration.columns then
    declaration.columns = {}
    for i, name in ipairs(tables.sorted_keys(row)) do
      declaration.columns[i] = { name = tostring(name) }
    end
  end
  self.names = self.names or names_of(declaration.columns)
  local is_list = type(row) == "table" and rawlen(row) > 0
  local copy = is_list and {} or events.pick(row, self.names)
  for i = 1, is_list and #self.names or 0 do
    copy[self.names[i]] = row[i]
  end
  if declaration.tree then
    failure.expect(
      type(row.path) == "table" and row.path[1],
      "a row of a tree needs a `path`, a list of names"
    )
    copy.path = {}
    for i, name in ipairs(row.path) do
      copy.path[i] = tostring(name)
    end
  end
  return copy
end

---@param scope integer
---@param rank any a row's value in the column that sorts
---@return boolean
function Table:is_open_to(scope, rank)
  local threshold = self.thresholds[scope]
  return not threshold or type(rank) ~= "number" or rank == threshold or (rank > threshold) ~= self.ascending
end

---@param rank number
---@return boolean
function Table:admits(rank)
  local first, second = scopes.current()
  return first and self:is_open_to(first, rank) or second and self:is_open_to(second, rank) or false
end

---@param scope integer
---@param row table
function Table:add_to(scope, row)
  local top = self.declaration.top
  if self.thresholds[scope] and not self:is_open_to(scope, row[self.column]) then
    return
  end
  local rows = self.by_scope[scope] or {}
  self.by_scope[scope] = rows
  rows[#rows + 1] = self:copy_row(row)
  if top and #rows // 2 >= top then
    ordering.keep_top(rows, self.declaration)
    local rank = self.column and rows[top][self.column]
    self.thresholds[scope] = type(rank) == "number" and rank or nil
    local by = self.metric.evaluation.settings.by
    if not (self.ascending or by.process or by.iteration or by.window) then
      self.floor = self.thresholds[scope]
    end
  elseif not top and #rows >= 4 * (self.declaration.thinned or math.huge) then
    ordering.keep_top(rows, self.declaration)
  end
end

---@param row table
function Table:add(row)
  local floor = self.floor
  local rank = floor and row and row[self.column]
  if type(rank) == "number" and rank < floor then
    return
  end
  if type(row) ~= "table" and type(row) ~= "userdata" then
    failure.expect(false, "t:add takes a row, such as {name = value}")
  end
  self.fed = true
  local first, second = scopes.current()
  if first then
    self:add_to(first, row)
  end
  if second then
    self:add_to(second, row)
  end
end

---Adds a row per event, from the fields that the columns name. Those that cannot reach the top are
---passed over in C.
---@param pattern string
---@param where? gcm.Where
---@return gcm.RowTable
function Table:observe(pattern, where)
  local set_floor, floor
  local function add(e)
    self:add(e)
    if self.floor ~= floor and math.type(self.floor) == "integer" then
      floor = self.floor
      set_floor(floor --[[@as integer]])
    end
  end
  local subscription = { pattern = pattern, where = where, handler = add, read = {} }
  self.metric:register(subscription)
  set_floor = events.subscribe(self.metric.owner, pattern, where, add, subscription.read, self.column)
  return self
end

---@return boolean fed
---@return boolean got_nil
function Table:status()
  return self.fed, false
end

---The rows of a scope, in the form that outlasts the recording.
---@param scope integer
---@param origin? integer the recording's start
---@return table[]
function Table:collect(scope, origin)
  local rows = self.by_scope[scope] or {}
  self.by_scope[scope] = nil
  ordering.keep_top(rows, self.declaration)
  local units = {}
  for _, column in ipairs(self.declaration.columns or {}) do
    units[column.name] = (column.unit == "time" or column.unit == "address") and column.unit or nil
  end
  for _, row in ipairs(rows) do
    for name, value in next, row do
      if units[name] or not IS_PLAIN[type(value)] then
        row[name] = portable.value(value, units[name], origin)
      end
    end
  end
  return rows
end

function Table:release()
  self.by_scope, self.thresholds, self.floor = {}, {}, nil
end

return Table
