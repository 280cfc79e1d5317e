-- pprof's gzipped protocol buffer. Field numbers are those of profile.proto in google/pprof.
local gzip = require "gcm.native.gzip"
local stacks_of = require "gcm.result.stacks"
local text = require "gcm.util.text"

local PROFILE = {
  sample_type = 1,
  sample = 2,
  mapping = 3,
  location = 4,
  ["function"] = 5,
  string = 6,
  time = 9,
  duration = 10,
  default_sample_type = 14,
}
local UNITS = { ns = "nanoseconds", time = "nanoseconds" }

---@param number integer
---@return string
local function varint(number)
  local bytes = ""
  while number & ~0x7f ~= 0 do
    bytes, number = bytes .. string.char(number & 0x7f | 0x80), number >> 7
  end
  return bytes .. string.char(number)
end

---@param field integer
---@param value integer|string bytes for a text, a message or a packed list
---@return string
local function encode(field, value)
  if type(value) == "string" then
    return varint(field << 3 | 2) .. varint(#value) .. value
  end
  return varint(field << 3) .. varint(value)
end

---@param value number
---@return integer
local function rounded(value)
  return math.tointeger(value) or math.tointeger((value + 0.5) // 1) or math.maxinteger
end

---A table that numbers its keys from `first` as they are asked for, and reports each once.
---@param first integer
---@param introduce fun(key: string, number: integer)
---@return table<string, integer>
local function numbering(first, introduce)
  local upcoming = first
  return setmetatable({}, {
    __index = function(numbers, key)
      local number = upcoming
      numbers[key], upcoming = number, number + 1
      introduce(key, number)
      return number
    end,
  })
end

---@param tables gcm.StackTable[]
---@param add fun(field: string, value: integer|string)
local function add_stacks(tables, add)
  local strings = numbering(0, function(string)
    add("string", text.printable(string))
  end)
  local empty = strings[""]
  -- One mapping that is marked as having its functions, so that pprof looks for no binary.
  add("mapping", encode(1, 1) .. encode(5, empty) .. encode(7, 1))
  local locations = numbering(1, function(name, id)
    add("function", encode(1, id) .. encode(2, strings[name]))
    add("location", encode(1, id) .. encode(2, 1) .. encode(4, encode(1, id)))
  end)
  for place, stacks in ipairs(tables) do
    local name, unit = stacks.declaration.name, stacks.declaration.unit or "count"
    add("sample_type", encode(1, strings[name]) .. encode(2, strings[UNITS[unit] or unit]))
    for _, row in ipairs(stacks.rows) do
      local ids = {}
      for i = #row.frames, 1, -1 do
        ids[#ids + 1] = varint(locations[tostring(row.frames[i])])
      end
      local values = ("\0"):rep(place - 1) .. varint(rounded(row.value)) .. ("\0"):rep(#tables - place)
      add("sample", encode(1, table.concat(ids)) .. encode(2, values))
    end
  end
  add("default_sample_type", strings[tables[1].declaration.name])
end

---@type gcm.Writer
return function(result, write, options)
  local tables, why = stacks_of(result, options)
  if not tables then
    return why
  end
  local fields = {}
  ---@param field string
  ---@param value integer|string|nil
  local function add(field, value)
    if value then
      fields[#fields + 1] = encode(PROFILE[field], value)
    end
  end
  add_stacks(tables, add)
  add("time", result.started)
  add("duration", result.results[1].wall)
  write(gzip.compress(table.concat(fields)))
end
