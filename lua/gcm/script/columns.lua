-- The columns of a script's table, and its rows as those columns.
local events = require "gcm.native.events"
local failure = require "gcm.script.failure"
local portable = require "gcm.script.portable"
local tables = require "gcm.util.tables"

local columns = {}

local IS_PLAIN = { number = true, string = true, boolean = true }

---@param list gcm.Column[]
---@return string[]
function columns.names(list)
  local names = {}
  for i, column in ipairs(list) do
    names[i] = column.name
  end
  return names
end

---Raises an error unless the table has the column that one of its options names.
---@param declaration gcm.Declaration
---@param option string
---@param column any
function columns.check(declaration, option, column)
  local names = declaration.columns and columns.names(declaration.columns)
  if names and not tables.find(names, column) then
    local hint = failure.suggest(tostring(column), names)
    failure.expect(false, "`%s` names no column of %s%s", option, declaration.name, hint)
  end
end

---@param row any
function columns.check_row(row)
  if type(row) ~= "table" and type(row) ~= "userdata" then
    failure.expect(false, "t:add takes a row, such as {name = value}")
  end
end

---@param path any
---@return string[]
local function copy_path(path)
  failure.expect(type(path) == "table" and path[1], "a row of a tree needs a `path`, a list of names")
  local copy = {}
  for i, name in ipairs(path) do
    copy[i] = tostring(name)
  end
  return copy
end

---Copies the table's columns out of a row or an event. Without declared columns, the first row gives
---them. A list is taken in the order of the columns.
---@param owner {declaration: gcm.Declaration, names?: string[]}
---@param row table
---@return table
function columns.copy_row(owner, row)
  local declaration = owner.declaration
  if not declaration.columns then
    declaration.columns = {}
    for i, name in ipairs(tables.sorted_keys(row)) do
      declaration.columns[i] = { name = tostring(name) }
    end
  end
  owner.names = owner.names or columns.names(declaration.columns)
  local copy
  if type(row) == "table" and rawlen(row) > 0 then
    copy = {}
    for i, name in ipairs(owner.names) do
      copy[name] = row[i]
    end
  else
    copy = events.pick(row, owner.names)
  end
  if declaration.tree then
    copy.path = copy_path(row.path)
  end
  return copy
end

---Returns a function that turns a row, in place, into the form that outlasts the recording.
---@param declaration gcm.Declaration
---@param origin? integer the recording's start
---@return fun(row: table): table
function columns.portable_rows(declaration, origin)
  local units = { stands_from = "time", stands_to = "time" }
  for _, column in ipairs(declaration.columns or {}) do
    units[column.name] = portable.CONVERTED[column.unit] and column.unit or nil
  end
  return function(row)
    for name, value in next, row do
      if units[name] or not IS_PLAIN[type(value)] then
        row[name] = portable.value(value, units[name], origin)
      end
    end
    return row
  end
end

return columns
