-- The median and spread of each value across iterations or runs.
local statistics = require "gcm.util.statistics"

local summary = {}

---The scopes that are repeats of one thing: the iterations if there are any, else the runs. Warm-up
---is left out.
---@param results gcm.ScopeResult[]
---@return gcm.ScopeResult[]
function summary.samples(results)
  local iterations, runs, has_iterations = {}, {}, false
  for _, result in ipairs(results) do
    local scope = result.scope
    has_iterations = has_iterations or scope.iteration ~= nil
    if scope.iteration and not scope.warmup then
      iterations[#iterations + 1] = result
    elseif scope.input and not (scope.warmup or scope.start or scope.pid) then
      runs[#runs + 1] = result
    end
  end
  return has_iterations and iterations or runs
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

---@param samples gcm.ScopeResult[]
---@return table<string, gcm.Spread>
function summary.of(samples)
  local spreads = {}
  for name, values in pairs(summary.series(samples)) do
    spreads[name] = statistics.spread(values)
  end
  return spreads
end

---@param samples gcm.ScopeResult[]
---@return table<string, gcm.ScopeResult[]>? groups by the iterations' name, if there are several
function summary.by_name(samples)
  local groups = {}
  for _, sample in ipairs(samples) do
    local name = sample.scope.iteration or ""
    groups[name] = groups[name] or {}
    table.insert(groups[name], sample)
  end
  return next(groups, (next(groups))) and groups or nil
end

return summary
