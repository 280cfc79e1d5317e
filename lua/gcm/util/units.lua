-- Quantities as people write and read them.
local units = {}

---@type table<string, {[1]: number, [2]: string}>
local SUFFIXES = {
  ns = { 1, "ns" },
  us = { 1000, "ns" },
  ["µs"] = { 1000, "ns" },
  ["μs"] = { 1000, "ns" },
  ms = { 1000000, "ns" },
  s = { 1000000000, "ns" },
  m = { 60000000000, "ns" },
  min = { 60000000000, "ns" },
  h = { 3600000000000, "ns" },
  d = { 86400000000000, "ns" },
  B = { 1, "bytes" },
  kB = { 1000, "bytes" },
  KB = { 1000, "bytes" },
  MB = { 1000000, "bytes" },
  GB = { 1000000000, "bytes" },
  TB = { 1000000000000, "bytes" },
  KiB = { 1 << 10, "bytes" },
  MiB = { 1 << 20, "bytes" },
  GiB = { 1 << 30, "bytes" },
  TiB = { 1 << 40, "bytes" },
  k = { 1000, "count" },
  M = { 1000000, "count" },
  G = { 1000000000, "count" },
  ["%"] = { 0.01, "ratio" },
}

---The nanoseconds in the time that follows the slash of a rate such as "bytes/s".
---@type table<string, integer>
units.PER = { s = 1000000000, min = 60000000000, h = 3600000000000 }

---Reads "10ms", "4 MiB", "5%", "20MB/s" or a bare number, which has no unit.
---@param text string
---@return number? value in ns, bytes or plain
---@return string? unit
function units.parse(text)
  local digits, suffix = text:match("^%s*([+-]?[%d.]+[eE][+-]?%d+)%s*(%S*)%s*$")
  if not digits then
    digits, suffix = text:match("^%s*([+-]?[%d.]+)%s*(%S*)%s*$")
  end
  local number = digits and tonumber(digits)
  if not number or suffix == "" then
    return number, nil
  end
  local amount, per = suffix:match("^(.*)/(%a+)$")
  local known = amount == "" and { 1, "count" } or SUFFIXES[amount or suffix]
  if not known or (per and not units.PER[per]) then
    return nil, nil
  end
  local value = known[2] == "ratio" and number / 100 or (number + 0.0) * known[1]
  local whole = (known[2] == "ns" or math.abs(value) >= 1000) and math.floor(value + 0.5)
  value = whole and math.abs(whole - value) < 1e-3 and whole or value
  return math.tointeger(value) or value, per and known[2] .. "/" .. per or known[2]
end

---@param integer integer
---@return string
local function grouped(integer)
  if integer > -1000 and integer < 1000 then
    return ("%d"):format(integer)
  end
  local sign, digits = ("%d"):format(integer):match("^(-?)(%d+)$")
  return sign .. digits:reverse():gsub("(%d%d%d)", "%1,"):reverse():gsub("^,", "")
end

---A number is shown with three significant digits, or with all its whole ones.
---@param value number
---@return string
local function rounded(value)
  local size = math.abs(value)
  if size >= 99.95 and size < 2 ^ 62 then
    return grouped(math.floor(value + 0.5))
  end
  if size >= 99.95 or size < 0.1 then
    return ("%.3g"):format(value)
  elseif size >= 9.995 then
    return ("%.1f"):format(value)
  elseif size >= 0.9995 then
    return ("%.2f"):format(value)
  end
  return ("%.3f"):format(value)
end

---@param value number
---@return string
local function plain(value)
  local whole = math.tointeger(value)
  return whole and grouped(whole) or rounded(value)
end

local TRUTH_WORDS = { [true] = "yes", [false] = "no" }
local TIMES = { { 3600e9, "h", 2 }, { 60e9, "min", 10 }, { 1e9, "s" }, { 1e6, "ms" }, { 1e3, "µs" } }
local SIZES = { { 2 ^ 40, "TiB" }, { 2 ^ 30, "GiB" }, { 2 ^ 20, "MiB" }, { 2 ^ 10, "KiB" } }

---@param value number
---@param steps {[1]: number, [2]: string, [3]: number?}[] size, name, and from how many on it is used
---@param smallest string
---@return string
local function scaled(value, steps, smallest)
  local size = math.abs(value)
  for index = 1, #steps do
    local step = steps[index]
    if size >= step[1] * (step[3] or 0.9995) then
      return rounded(value / step[1]) .. " " .. step[2]
    end
  end
  return plain(value) .. " " .. smallest
end

---@param value any
---@param unit? string
---@return string
function units.format(value, unit)
  if type(value) ~= "number" then
    return value == nil and "-" or TRUTH_WORDS[value] or tostring(value)
  end
  if unit == "ns" then
    return scaled(value, TIMES, "ns")
  elseif unit == "bytes" then
    return scaled(value, SIZES, "B")
  elseif unit == "time" then
    return ("%.3f s"):format(value / 1e9)
  elseif unit == "ratio" then
    return rounded(value * 100) .. " %"
  elseif math.type(value) == "integer" and (unit == nil or unit == "id" or unit == "address") then
    return (unit == "address" and "0x%x" or "%d"):format(value)
  elseif unit and unit:find("/", 1, true) then
    local amount, per = unit:match("^(.*)(/.*)$")
    return units.format(value, amount) .. per
  end
  return plain(value)
end

return units
