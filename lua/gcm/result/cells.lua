-- Combines the cells of instruments without loss.
local json = require "gcm.json"

---@class gcm.Cell
---@field keys table
---@field count integer
---@field total number
---@field min number nil while the count is 0, like max
---@field max number
---@field buckets? table<integer, integer>

local cells = {}

---A sum that goes on as a float where an integer would wrap around.
---@param a number
---@param b number
---@return number
local function plus(a, b)
  local sum = a + b
  local wrapped = math.type(sum) == "integer" and (a < 0) == (b < 0) and (sum < 0) ~= (a < 0)
  return wrapped and a + 0.0 + b or sum
end

---@param into gcm.Cell
---@param cell gcm.Cell
local function absorb(into, cell)
  into.count, into.total = into.count + cell.count, plus(into.total, cell.total)
  into.min = math.min(into.min or cell.min, cell.min)
  into.max = math.max(into.max or cell.max, cell.max)
  if cell.buckets then
    local buckets = into.buckets or {}
    into.buckets = buckets
    for bucket, count in pairs(cell.buckets) do
      buckets[bucket] = (buckets[bucket] or 0) + count
    end
  end
end

---One cell for all keys.
---@param list gcm.Cell[]
---@return gcm.Cell
function cells.fold(list)
  if #list == 1 then
    return list[1]
  end
  local whole = { keys = {}, count = 0, total = 0 }
  for _, cell in ipairs(list) do
    absorb(whole, cell)
  end
  return whole
end

---@type table<gcm.Cell[], table<string, gcm.Cell>>
local indexes = setmetatable({}, { __mode = "k" })

---Adds cells to a list, which takes them over.
---@param into gcm.Cell[]
---@param list gcm.Cell[]
---@return gcm.Cell[] into
function cells.merge(into, list)
  local index = indexes[into]
  if not index then
    index = {}
    indexes[into] = index
    for _, cell in ipairs(into) do
      index[json.encode(cell.keys)] = cell
    end
  end
  for _, cell in ipairs(list) do
    local identity = json.encode(cell.keys)
    if index[identity] then
      absorb(index[identity], cell)
    else
      index[identity], into[#into + 1] = cell, cell
    end
  end
  return into
end

---@param cell gcm.Cell
---@param kind string of the instrument
---@return number?
function cells.value(cell, kind)
  if kind == "min" or kind == "max" then
    return cell[kind]
  elseif kind == "derived" then
    return cell.max
  end
  return cell.total
end

return cells
