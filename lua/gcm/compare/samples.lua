-- The repeats that one side of a comparison has, and which of their values are worth comparing.
local display = require "gcm.result.display"
local summary = require "gcm.result.summary"
local tables = require "gcm.util.tables"

local samples = {}

---Each result gives its iterations, else its runs, else its total.
---@param results gcm.Result[]
---@return table<string, gcm.ScopeResult[]> groups by the name of the iterations, or ""
function samples.groups(results)
  local groups = {}
  for _, result in ipairs(results) do
    local repeats = summary.samples(result.results)
    for _, sample in ipairs(repeats[1] and repeats or { result.results[1] }) do
      local name = sample.scope.iteration or ""
      groups[name] = groups[name] or {}
      table.insert(groups[name], sample)
    end
  end
  return groups
end

---@param glob string
---@param name string
---@return boolean
local function matches(glob, name)
  local pattern = glob:gsub("/op$", ".per_op"):gsub("%p", function(mark)
    return mark == "*" and ".*" or mark == "?" and "." or "%" .. mark
  end)
  return name:find("^" .. pattern .. "$") ~= nil
end

local TELLING = { count = true, total = true, p50 = true, p99 = true, max = true }

---Leaves out what only repeats another value, or depends on how many operations were run.
---@param name string
---@param series table<string, number[]>
---@param only_per_op boolean
---@return boolean
local function is_telling(name, series, only_per_op)
  local stem, statistic = name:match("^(.*)%.(%w+)$")
  local counts = stem and series[stem .. ".total"] and series[stem .. ".count"]
  if only_per_op or series[name .. ".per_op"] then
    return name:find("%.per_op$") ~= nil
  elseif not counts then
    return true
  end
  for _, count in ipairs(counts) do
    if count ~= 1 then
      return TELLING[statistic] or false
    end
  end
  return statistic == "mean" and not series[stem .. ".per_op"]
end

---@param base gcm.ScopeResult[]
---@param new gcm.ScopeResult[]
---@param result gcm.Result that gives the reading order
---@param globs? string[] the values asked for
---@return string[] names of the base's values
function samples.chosen_values(base, new, result, globs)
  local series, chosen, seen = summary.series(base), {}, {}
  local only_per_op = (base[1].scope.ops and new[1].scope.ops and base[1].scope.ops ~= new[1].scope.ops)
    or false
  for _, list in ipairs({ display.value_order(result), tables.sorted_keys(series) }) do
    for _, name in ipairs(list) do
      local wanted = not (globs and globs[1]) and is_telling(name, series, only_per_op)
      for _, glob in ipairs(globs or {}) do
        wanted = wanted or matches(glob, name)
      end
      if wanted and series[name] and not seen[name] then
        table.insert(chosen, name)
      end
      seen[name] = true
    end
  end
  return chosen
end

return samples
