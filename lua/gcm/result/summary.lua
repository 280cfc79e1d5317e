-- The median and spread of each value across iterations or runs.
local scope_list = require "gcm.result.scope_list"
local statistics = require "gcm.util.statistics"

local summary = {}

---Finds the scopes that are repeats of one thing: the iterations if there are any, else the runs.
---Warm-up is left out.
---@param results gcm.ScopeResult[]
---@return integer[] indexes
---@return table<string, integer[]> by_name the same, by the name of their iteration
local function find_repeats(results)
  local iterations, by_name, runs, has_iterations = {}, {}, {}, false
  for index, outline in ipairs(scope_list.outlines(results)) do
    local scope = outline.scope
    has_iterations = has_iterations or scope.iteration ~= nil
    if scope.iteration and not scope.warmup then
      iterations[#iterations + 1] = index
      by_name[scope.iteration] = by_name[scope.iteration] or {}
      table.insert(by_name[scope.iteration], index)
    elseif scope.input and not (scope.warmup or scope.start or scope.pid) then
      runs[#runs + 1] = index
    end
  end
  return has_iterations and iterations or runs, by_name
end

---Returns those scopes.
---@param results gcm.ScopeResult[]
---@return gcm.ScopeResult[]
function summary.samples(results)
  local samples = {}
  for place, index in ipairs((find_repeats(results))) do
    samples[place] = results[index]
  end
  return samples
end

---@param samples gcm.ScopeResult[]
---@return table<string, number[]>
function summary.series(samples)
  local series = {}
  for _, sample in ipairs(samples) do
    for name, entry in pairs(sample.values) do
      if entry.value then
        series[name] = series[name] or {}
        table.insert(series[name], entry.value)
      end
    end
  end
  return series
end

---@param column table<integer, number|false>
---@param indexes integer[]
---@param values number[] room for them, which is used again so that it need not grow each time
---@return gcm.Spread?
local function spread_of(column, indexes, values)
  local count = 0
  for place = 1, #indexes do
    local value = column[indexes[place]]
    if value then
      count = count + 1
      values[count] = value
    end
  end
  for place = #values, count + 1, -1 do
    values[place] = nil
  end
  return count > 0 and statistics.spread(values, true) or nil
end

---@param results gcm.ScopeResult[]
---@return table<string, gcm.Spread> spreads
---@return table<string, table<string, gcm.Spread>>? by_name if the iterations have several names
function summary.of(results)
  local indexes, groups = find_repeats(results)
  local spreads, by_name, values = {}, nil, {}
  if next(groups, (next(groups))) then
    by_name = {}
    for name in pairs(groups) do
      by_name[name] = {}
    end
  end
  if indexes[1] then
    for value_name in pairs(scope_list.units(results)) do
      local column = scope_list.column(results, value_name)
      spreads[value_name] = spread_of(column, indexes, values)
      for name, group in pairs(by_name or {}) do
        group[value_name] = spread_of(column, groups[name], values)
      end
    end
  end
  return spreads, by_name
end

return summary
