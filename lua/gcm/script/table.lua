-- A script's table of rows. This one orders or merges them, and holds at most twice as many per scope
-- as are needed. Table.new also chooses the other two kinds, row_log.lua and keyed_table.lua.
local columns = require "gcm.script.columns"
local events = require "gcm.native.events"
local failure = require "gcm.script.failure"
local ordering = require "gcm.result.rows"
local scopes = require "gcm.native.scopes"

---@class gcm.RowTable
---@field declaration gcm.Declaration
---@field metric gcm.MetricEvaluator
---@field by_scope table<integer, table[]>
---@field added table<integer, integer> how many rows each scope was given, up to `counted`
---@field counted integer how many rows the output tells of, if it does not need them all; else 0
---@field limit integer how many rows a scope needs
---@field in_scopes boolean whether the rows of scopes other than the total are needed
---@field thresholds table<integer, number> a row that sorts behind it cannot be among those needed
---@field floor? number the same for a table with `top` that has one scope and the largest rows first
---@field column? string that it is sorted by
---@field names? string[] of its columns, once it has a row
---@field ascending boolean
---@field has_data boolean
local Table = {}
Table.__index = Table
Table.PUBLIC = { "add", "admits", "observe" }

---@param declaration gcm.Declaration
local function check_merge(declaration)
  local usage = '`merge` maps columns to "sum", "min" or "max"'
  failure.expect(type(declaration.merge) == "table" and next(declaration.merge), usage)
  for column, how in pairs(declaration.merge) do
    failure.expect(type(column) == "string" and ordering.MERGES[how], usage)
    columns.check(declaration, "merge", column)
  end
end

---@param declaration gcm.Declaration
---@param metric gcm.MetricEvaluator
---@param options table as the script gave them
---@return gcm.RowTable|gcm.RowLog|gcm.KeyedTable
function Table.new(declaration, metric, options)
  if options.by then
    declaration.thinned = nil
    return require("gcm.script.keyed_table").new(declaration, metric, options)
  end
  failure.expect(not (options.row or options.totals), "only a table with `by` takes `row` or `totals`")
  local order = ordering.order_of(declaration.sort)
  for _, key in ipairs(order) do
    columns.check(declaration, "sort", key.name)
  end
  if declaration.merge then
    check_merge(declaration)
  end
  local needs_all_rows = declaration.merge or declaration.tree
  failure.expect(not (needs_all_rows and declaration.top), "a table with `merge` or `tree` takes no `top`")
  local needed = require("gcm.result.needed").of(declaration, metric.evaluation)
  if declaration.thinned or not (order[1] or declaration.top or needs_all_rows) then
    return require("gcm.script.row_log").new(declaration, metric, needed)
  end
  local most = declaration.top or math.maxinteger
  local limit = math.min(most, needed.rows or most)
  return setmetatable({
    declaration = declaration,
    metric = metric,
    column = order[1] and order[1].name,
    ascending = order[1] ~= nil and order[1].ascending,
    limit = limit,
    counted = limit < most and most or 0,
    in_scopes = needed.in_scopes,
    by_scope = {},
    added = {},
    thresholds = {},
    has_data = false,
  }, Table)
end

---@param scope integer
---@param rank any a row's value in the column that sorts
---@return boolean
function Table:is_open_to(scope, rank)
  if scope ~= 0 and not self.in_scopes then
    return false
  end
  local threshold = self.thresholds[scope]
  return not threshold or type(rank) ~= "number" or rank == threshold or (rank > threshold) ~= self.ascending
end

---@param scope integer?
---@return boolean
function Table:is_counting(scope)
  return scope ~= nil and (scope == 0 or self.in_scopes) and (self.added[scope] or 0) < self.counted
end

---A row that is not kept may still count.
---@param rank number
---@return boolean
---@return number? least below which no row will be admitted until the next m:finish, if that is known
function Table:admits(rank)
  local first, second = scopes.current()
  if self:is_counting(first) or self:is_counting(second) then
    return true
  end
  local floor = self.floor
  if floor and type(rank) == "number" and rank < floor then
    return false, floor
  end
  return first and self:is_open_to(first, rank) or second and self:is_open_to(second, rank) or false
end

---@param scope integer
---@param rows table[]
function Table:cut(scope, rows)
  ordering.keep_top(rows, self.declaration, self.limit)
  local rank = self.column and rows[#rows][self.column]
  self.thresholds[scope] = type(rank) == "number" and rank or nil
  local by = self.metric.evaluation.settings.by
  local has_scopes = self.in_scopes and (by.process or by.iteration or by.window)
  if self.declaration.top and not self.ascending and not has_scopes and not self:is_counting(scope) then
    self.floor = self.thresholds[scope]
  end
end

---@param scope integer
---@param row table
function Table:add_to(scope, row)
  if scope ~= 0 and not self.in_scopes then
    return
  end
  if self:is_counting(scope) then
    self.added[scope] = (self.added[scope] or 0) + 1
  end
  if self.thresholds[scope] and not self:is_open_to(scope, row[self.column]) then
    return
  end
  local rows = self.by_scope[scope] or {}
  self.by_scope[scope] = rows
  rows[#rows + 1] = columns.copy_row(self, row)
  if #rows // 2 >= self.limit then
    self:cut(scope, rows)
  end
end

---@param row table
function Table:add(row)
  local floor = self.floor
  local rank = floor and row and row[self.column]
  if type(rank) == "number" and rank < floor then
    return
  end
  columns.check_row(row)
  self.has_data = true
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
  local subscription = { pattern = pattern, where = where, handler = add, instrument = self, read = {} }
  self.metric:register(subscription)
  set_floor =
    events.subscribe(self.metric.owner, pattern, subscription.filter, add, subscription.read, self.column)
  return self
end

---@return boolean has_data
---@return boolean got_nil
function Table:status()
  return self.has_data, false
end

---Takes out the rows of a scope, in the form that outlasts the recording.
---@param scope integer
---@param origin? integer the recording's start
---@return table[] rows
---@return integer omitted how many more there were
function Table:collect(scope, origin)
  local rows, added = self.by_scope[scope] or {}, self.added[scope]
  self.by_scope[scope], self.added[scope] = nil, nil
  ordering.keep_top(rows, self.declaration, self.limit)
  local make_portable = columns.portable_rows(self.declaration, origin)
  for _, row in ipairs(rows) do
    make_portable(row)
  end
  return rows, added and added - #rows or 0
end

function Table:release()
  self.by_scope, self.added, self.thresholds = {}, {}, {}
  self.floor = nil
end

return Table
