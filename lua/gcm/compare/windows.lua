-- One trace as a side of a comparison: its windows of time are the samples. Traces differ in length, so
-- totals become rates and shares. Windows are not independent, so they count for less than their number.
local names = require "gcm.result.names"
local statistics = require "gcm.util.statistics"
local tables = require "gcm.util.tables"

local windows = {}

---A value of the comparison, and the value of the result that it is made from.
---@class gcm.WindowValue
---@field name string
---@field source string
---@field unit string
---@field per? integer the ns of a rate's denominator

---@param declaration gcm.Declaration
---@param source string
---@param unit? string
---@return gcm.WindowValue
local function rate(declaration, source, unit)
  local stem = declaration.name:gsub("%.count$", "")
  if unit == "ns" then
    return { name = stem .. ".share", source = source, unit = "ratio", per = 1 }
  end
  return { name = stem .. ".rate", source = source, unit = (unit or "count") .. "/s", per = 1000000000 }
end

---@param declaration gcm.Declaration
---@return gcm.WindowValue[]
local function values_of(declaration)
  local name, unit = declaration.name, declaration.unit or "count"
  if declaration.kind == "sum" then
    return { rate(declaration, name, unit) }
  elseif declaration.kind ~= "histogram" then
    return { names.values(declaration)[1] and { name = name, source = name, unit = unit } or nil }
  end
  return {
    rate(declaration, name .. ".count", "count"),
    { name = name .. ".p50", source = name .. ".p50", unit = unit },
    { name = name .. ".max", source = name .. ".max", unit = unit },
    unit == "ns" and rate(declaration, name .. ".total", unit) or nil,
  }
end

---A rate that the metric has already, as `pause` has its share, is not made again.
---@param result gcm.Result
---@return gcm.WindowValue[]
local function all_values(result)
  local list, is_rate_given = {}, {}
  for _, declaration in ipairs(result.instruments) do
    if declaration.denominator == "wall" then
      is_rate_given[declaration.name], is_rate_given[declaration.numerator] = true, true
    end
  end
  for _, declaration in ipairs(result.instruments) do
    for _, value in ipairs(values_of(declaration)) do
      if not (value.per and (is_rate_given[value.name] or is_rate_given[value.source])) then
        table.insert(list, value)
      end
    end
  end
  return list
end

---@param result gcm.Result
---@return gcm.ScopeResult[] windows none unless the result is of one run, divided by time alone
function windows.of(result)
  local list = {}
  for index = 2, #result.results do
    local window = result.results[index]
    local scope = window.scope
    if scope.input or scope.pid or scope.iteration or not scope.duration then
      return {}
    end
    table.insert(list, window)
  end
  return list
end

---Half the width of the 95 % confidence interval of a mean.
---@param values number[] in the order of time
---@return number margin
---@return number independent how many independent samples the values are worth
local function margin_of_mean(values)
  local deviation, correlation = statistics.serial(values)
  -- The usual estimate of the correlation between neighbours is too low in a short series.
  correlation = math.max(correlation + (1 + 3 * correlation) / #values, 0)
  -- More than this is a trend or a step, which has widened the deviation already.
  correlation = math.min(correlation, 0.5)
  local independent = math.max(#values * (1 - correlation) / (1 + correlation), math.min(#values, 2))
  -- This is within 5 % of Student's t from two degrees of freedom on.
  local freedom = math.max(independent - 1, 1)
  local t = 1.96 + 2.4 / freedom + 4 / freedom ^ 2
  return t * deviation / math.sqrt(independent), independent
end

---@param list gcm.ScopeResult[]
---@param value gcm.WindowValue
---@param width integer of a whole window
---@return gcm.Samples?
local function samples_of(list, value, width)
  local values, entry = {}, nil
  local sum, weight = 0, 0
  for _, window in ipairs(list) do
    local found, wall = window.values[value.source], window.wall or 0
    -- A part of a window counts for the mean of a rate, but is too short to be a sample.
    local is_whole = 2 * wall > width
    if found and found.value and wall > 0 and (is_whole or value.per) then
      local amount = value.per and found.value * value.per / wall or found.value
      entry = found
      sum, weight = sum + amount * wall, weight + wall
      values[#values + 1] = is_whole and amount or nil
    end
  end
  if not (entry and values[1]) then
    return nil
  end
  local mean = sum / weight
  local margin, independent = margin_of_mean(values)
  local spread = statistics.spread(values)
  spread.mean = mean
  spread.highest = value.source:find("%.max$") and values[#values] or nil
  spread.low = values[1] >= 0 and math.max(mean - margin, 0) or mean - margin
  spread.high = mean + margin
  local better = entry.better
  return { values = values, spread = spread, independent = independent, unit = value.unit, better = better }
end

---@param result gcm.Result without windows, its total is the one sample
---@param warmup integer windows to leave out
---@return gcm.Side
function windows.side(result, warmup)
  local list = windows.of(result)
  list = list[1] and table.move(list, math.min(warmup + 1, #list), #list, 1, {}) or { result.results[1] }
  local width = 0
  for _, window in ipairs(list) do
    width = math.max(width, window.wall or 0)
  end
  ---@type gcm.Side
  local side = { samples = {}, order = {}, sources = {}, width = width }
  for _, value in ipairs(all_values(result)) do
    if not tables.find(side.order, value.name) then
      side.samples[value.name] = samples_of(list, value, width)
      side.sources[value.name] = value.source
      table.insert(side.order, value.name)
    end
  end
  return side
end

local FEWEST, USUAL, MOST = 8, 20, 2000
local SHORTEST = 500000000
local FEWEST_PAUSES = 30

---The length of window that suits two traces: the shorter one gets twenty, or ten if pauses are rare.
---@param base gcm.ScopeResult
---@param new gcm.ScopeResult
---@return integer? ns nil if they are too short to be divided
function windows.width_for(base, new)
  local shorter, longer = math.min(base.wall or 0, new.wall or 0), math.max(base.wall or 0, new.wall or 0)
  local counts = {}
  for _, total in ipairs { base, new } do
    local pauses = total.values["pause.count"]
    counts[#counts + 1] = pauses and pauses.value
  end
  if counts[2] and math.max(counts[1], counts[2]) < FEWEST_PAUSES then
    return nil
  end
  local is_sparse = counts[2] and math.min(counts[1], counts[2]) < 4 * USUAL
  local width = math.max(shorter // (is_sparse and USUAL // 2 or USUAL), longer // MOST, SHORTEST) + 1
  return shorter >= FEWEST * width and width or nil
end

return windows
