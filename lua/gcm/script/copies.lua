-- gcm.copy, gcm.field and gcm.symbol, for live events and for their copies alike.
local events = require "gcm.native.events"
local failure = require "gcm.script.failure"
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
  local shape = { symbols = setmetatable({}, { __mode = "k" }) }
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

return copies
