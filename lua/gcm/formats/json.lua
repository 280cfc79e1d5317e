-- The whole result as JSON, with a line for each input, value and row.
local json = require "gcm.json"
local text = require "gcm.text"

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
  local object = {}
  for key, member in pairs(value) do
    object[key] = member
  end
  if shape.nullable and object[shape.nullable] == nil then
    object[shape.nullable] = json.null
  end
  return json.encode(setmetatable(object, OBJECT), RANKS)
end

---@param write fun(text: string)
---@param value any
---@param shape? table
---@param indent string
local function put(write, value, shape, indent)
  if not shape or shape.inline then
    return write(shape and inline_object(value, shape) or json.encode(value, RANKS))
  end
  local keys = shape.map and text.sorted_keys(value) or value
  if shape.map and not shape.each then
    table.sort(keys, function(a, b)
      return (RANKS[a] or 0) < (RANKS[b] or 0) or (RANKS[a] == RANKS[b] and a < b)
    end)
  end
  write(shape.map and "{" or "[")
  for i, key in ipairs(keys) do
    write((i > 1 and ",\n  " or "\n  ") .. indent .. (shape.map and json.encode(key) .. ": " or ""))
    local member = shape.each or type(shape[key]) == "table" and shape[key] or nil
    put(write, shape.map and value[key] or not shape.map and key, member, indent .. "  ")
  end
  write((keys[1] and "\n" .. indent or "") .. (shape.map and "}" or "]"))
end

---@type gcm.Writer
return function(result, write)
  put(write, result, SHAPE, "")
  write("\n")
end
