-- The whole result as JSON, with a line for each input, value and row.
local json = require "gcm.json"
local tables = require "gcm.util.tables"

local KEY_ORDER = "format inputs results summary scope values tables missing notes path name metric kind "
  .. "input value unit better events lost truncated from to median low high n"

---@type table<string, integer>
local RANKS = {}
for key in KEY_ORDER:gmatch("%S+") do
  RANKS[key] = KEY_ORDER:find("%f[%a]" .. key .. "%f[%A]") - #KEY_ORDER - 1
end

local OBJECT = { __jsonobject = true }

---How each part of the result is laid out: the shape of a list's items or a map's values under `each`,
---of an object's members by name. What has no shape goes on one line.
local SPREADS = { map = true }
local SHAPE = {
  inputs = {},
  metrics = {},
  instruments = {},
  warnings = {},
  budgets = {},
  summary = SPREADS,
  summaries = { map = true, each = SPREADS },
  results = {
    each = {
      map = true,
      scope = { inline = true },
      values = { map = true, each = { inline = true, nullable = "value" } },
      tables = { map = true, each = { each = { inline = true } } },
      histograms = { map = true },
      missing = { map = true },
      notes = {},
    },
  },
  map = true,
}

---@param value table
---@param shape table
---@return string
local function inline_object(value, shape)
  local object = tables.copy(value)
  if shape.nullable and object[shape.nullable] == nil then
    object[shape.nullable] = json.null
  end
  return json.encode(setmetatable(object, OBJECT), RANKS)
end

---@param value table
---@param shape table
---@return string[]
local function keys_in_order(value, shape)
  local keys = tables.sorted_keys(value)
  if not shape.each then
    table.sort(keys, function(a, b)
      return (RANKS[a] or 0) < (RANKS[b] or 0) or (RANKS[a] == RANKS[b] and a < b)
    end)
  end
  return keys
end

---@param write fun(text: string)
---@param value any
---@param shape? table
---@param indent string
local function put(write, value, shape, indent)
  if not shape then
    return write(json.encode(value, RANKS))
  elseif shape.inline then
    return write(inline_object(value, shape))
  end
  local inner, separator = indent .. "  ", "\n"
  if shape.map then
    write("{")
    for _, key in ipairs(keys_in_order(value, shape)) do
      write(separator .. inner .. json.encode(key) .. ": ")
      local own = type(shape[key]) == "table" and shape[key]
      put(write, value[key], shape.each or own or nil, inner)
      separator = ",\n"
    end
  else
    write("[")
    for _, item in ipairs(value) do
      write(separator .. inner)
      put(write, item, shape.each, inner)
      separator = ",\n"
    end
  end
  if separator ~= "\n" then
    write("\n" .. indent)
  end
  write(shape.map and "}" or "]")
end

---@type gcm.Writer
return function(result, write)
  put(write, result, SHAPE, "")
  write("\n")
end
