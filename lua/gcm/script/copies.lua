-- gcm.copy, gcm.field and gcm.symbol, for live events and for their copies alike.
local events = require "gcm.native.events"
local failure = require "gcm.script.failure"
local json = require "gcm.json"
local portable = require "gcm.script.portable"
local tables = require "gcm.util.tables"
local types = require "gcm.native.types"

local copies = {}

---The fields that every event has, with their units.
---@type table<string, string>
copies.HEADER =
  { event = "text", time = "time", pid = "id", tid = "id", cpu = "id", comm = "text", stack = "stack" }

---Raises the error for a field that a type does not have.
---@param type_name string
---@param name string
---@param site? string the line to blame, if it is not the one that is running
function copies.no_such_field(type_name, name, site)
  local names =
    tables.append(tables.sorted_keys((types.fields(type_name))), tables.sorted_keys(copies.HEADER))
  local message = ("%s has no field `%s`%s"):format(type_name, name, failure.suggest(name, names))
  if site then
    failure.usage("%s: %s", site, message)
  end
  failure.expect(false, "%s", message)
end

---The metatable of one type's copies, which catches typos as a live event does.
---@param type_name string
---@return table
function copies.shape(type_name)
  local own = types.fields(type_name)
  local shape = { symbols = setmetatable({}, { __mode = "k" }), __tostring = copies.describe }
  function shape.__index(copy, name)
    if name == "args" then
      local args = {}
      for field in pairs(own) do
        args[field] = rawget(copy, field)
      end
      return args
    elseif not (own[name] or copies.HEADER[name] or type(name) ~= "string") then
      own = types.fields(type_name)
      if not own[name] then
        copies.no_such_field(type_name, name)
      end
    end
  end
  return shape
end

---@param e any
---@param action string
local function expect_table(e, action)
  failure.expect(type(e) == "table", "gcm.%s takes an event, not a %s", action, type(e))
end

---@param e any
---@return table
function copies.copy(e)
  local copy = events.copy(e)
  if copy then
    return copy
  end
  expect_table(e, "copy")
  copy = tables.copy(e)
  local shape = getmetatable(e)
  if shape and shape.symbols then
    shape.symbols[copy] = shape.symbols[e]
  end
  return setmetatable(copy, shape)
end

---@param e any
---@param name string
---@return any
function copies.field(e, name)
  local live, value = events.field(e, name)
  if live then
    return value
  end
  expect_table(e, "field")
  return rawget(e, name)
end

---@param e any
---@param name string
---@return string?
function copies.symbol(e, name)
  local live, symbol = events.symbol(e, name)
  if live then
    return symbol
  end
  expect_table(e, "symbol")
  local shape, value = getmetatable(e), e[name]
  local symbols = shape and shape.symbols and shape.symbols[e]
  if symbols and symbols[name] then
    return symbols[name]
  end
  return type(value) == "string" and value or nil
end

---The order of an event's members in JSON. Its own fields come between these, by name.
copies.JSON_ORDER = { event = -6, time = -5, pid = -4, tid = -3, cpu = -2, comm = -1, args = 1, stack = 2 }

---@param record table
---@param fields table<string, gcm.FieldInfo>
local function make_portable(record, fields)
  for name, value in next, record do
    local is_address = fields[name] and fields[name].unit == "address"
    if is_address or type(value) == "userdata" or (type(value) == "table" and name ~= "args") then
      record[name] = portable.value(value, is_address and "address" or nil)
    end
  end
end

---A copy with its stack as frames and its addresses in hex, as `gcm dump` shows it.
---@param e any
---@param known table<string, table<string, gcm.FieldInfo>> keeps the fields of each type between calls
---@return table
function copies.plain(e, known)
  local copy = setmetatable(copies.copy(e), nil)
  local type_name = copy.event or ""
  local fields = known[type_name]
  -- A later version of a type may have more fields.
  for name in next, copy do
    if not fields or not (fields[name] or copies.JSON_ORDER[name]) then
      fields = types.fields(type_name)
      known[type_name] = fields
    end
  end
  make_portable(copy, fields)
  if type(copy.args) == "table" then
    make_portable(copy.args, fields)
  end
  return copy
end

---@param e any
---@return string
function copies.describe(e)
  return json.encode(copies.plain(e, {}), copies.JSON_ORDER)
end

return copies
