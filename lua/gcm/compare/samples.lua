-- The repeats that one side of a comparison has, and which of their values are worth comparing.
local display = require "gcm.result.display"
local statistics = require "gcm.util.statistics"
local summary = require "gcm.result.summary"
local tables = require "gcm.util.tables"

local samples = {}

---What one side has of one value.
---@class gcm.Samples
---@field values number[] sorted
---@field spread gcm.Spread
---@field independent number how many independent samples they are worth
---@field unit string
---@field better? "lower"|"higher"

---@class gcm.Side
---@field samples table<string, gcm.Samples>
---@field order string[] the names in reading order
---@field sources? table<string, string> of windows: the value of the result that each is made from
---@field width? integer of a window
---@field ops? number of one repeat

---Each result gives its iterations, else its runs, else its total.
---@param results gcm.Result[]
---@return table<string, gcm.ScopeResult[]> groups by the name of the iterations, or ""
function samples.groups(results)
  local groups = {}
  for _, result in ipairs(results) do
    local repeats = summary.samples(result.results)
    if not repeats[1] then
      repeats = { result.results[1] }
    end
    for _, sample in ipairs(repeats) do
      local name = sample.scope.iteration or ""
      groups[name] = groups[name] or {}
      table.insert(groups[name], sample)
    end
  end
  return groups
end

---@param repeats gcm.ScopeResult[]
---@param result gcm.Result that gives the reading order
---@return gcm.Side
function samples.side(repeats, result)
  ---@type gcm.Side
  local side = { samples = {}, order = {}, ops = repeats[1] and repeats[1].scope.ops }
  local series = summary.series(repeats)
  for _, name in ipairs(tables.append(display.value_order(result), tables.sorted_keys(series))) do
    local values = series[name]
    if values and not side.samples[name] then
      local index = 1
      while not repeats[index].values[name] do
        index = index + 1
      end
      local entry = repeats[index].values[name]
      local spread = statistics.spread(values)
      side.samples[name] =
        { values = values, spread = spread, independent = #values, unit = entry.unit, better = entry.better }
      table.insert(side.order, name)
    end
  end
  return side
end

---@param globs string[]
---@param name? string
---@return boolean
function samples.matches(globs, name)
  return name ~= nil
    and tables.any(globs, function(glob)
      local pattern = glob:gsub("/op$", ".per_op"):gsub("%p", function(mark)
        return mark == "*" and ".*" or mark == "?" and "." or "%" .. mark
      end)
      return name:find("^" .. pattern .. "$")
    end)
end

local USUAL_STATISTICS = { count = true, total = true, p50 = true, p99 = true, max = true }

---A value is left out by default if it only repeats another, or depends on how many operations were run.
---@param name string
---@param all table<string, gcm.Samples>
---@param only_per_op boolean
---@return boolean
local function is_usual(name, all, only_per_op)
  local stem, statistic = name:match("^(.*)%.(%w+)$")
  local counts = stem and all[stem .. ".total"] and all[stem .. ".count"]
  if only_per_op or all[name .. ".per_op"] then
    return name:find("%.per_op$") ~= nil
  elseif not counts then
    return true
  elseif counts.values[1] ~= 1 or counts.values[#counts.values] ~= 1 then
    return USUAL_STATISTICS[statistic] or false
  end
  return statistic == "mean" and not all[stem .. ".per_op"]
end

---@param base gcm.Side
---@param new gcm.Side
---@param globs? string[] the values asked for
---@return string[] names of the base's values
function samples.chosen_values(base, new, globs)
  local only_per_op = base.ops ~= nil and new.ops ~= nil and base.ops ~= new.ops
  return tables.filter(base.order, function(name)
    if not base.samples[name] then
      return false
    elseif globs and globs[1] then
      return samples.matches(globs, name) or samples.matches(globs, base.sources and base.sources[name])
    end
    return is_usual(name, base.samples, only_per_op)
  end)
end

return samples
