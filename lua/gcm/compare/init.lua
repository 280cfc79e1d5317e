-- Compares two sets of results. docs/guide/compare.md explains the rules.
local coverage = require "gcm.result.coverage"
local rank_test = require "gcm.compare.rank_test"
local samples = require "gcm.compare.samples"
local statistics = require "gcm.util.statistics"
local summary = require "gcm.result.summary"
local tables = require "gcm.util.tables"

---@class gcm.Change
---@field group? string the name of the iterations, if there are several
---@field name string
---@field unit string
---@field better "lower"|"higher"
---@field base gcm.Spread
---@field new? gcm.Spread
---@field change? number of the median, as a share of the base's; nil if that is 0
---@field p? number
---@field verdict "worse"|"better"|"same"|"untested"|"missing"

---@class gcm.Comparison
---@field format integer
---@field base string
---@field new string
---@field threshold number
---@field alpha number
---@field changes gcm.Change[]
---@field regressions integer
---@field warnings string[]

---@class gcm.CompareOptions
---@field threshold? number the smallest change that counts, as a share
---@field alpha? number the accepted chance of any false alarm
---@field values? string[] globs
---@field base_name? string
---@field new_name? string

local THRESHOLD, ALPHA = 0.1, 0.05
local EXACT_FROM = 3

---One for all the values whose samples rank alike, since they are one piece of evidence.
---@alias gcm.Test {p: number, smallest: number, level?: number, significant?: boolean}

---@param values number[] sorted
---@return boolean
local function is_exact(values)
  return #values >= EXACT_FROM and values[1] == values[#values]
end

---@param base gcm.ScopeResult[]
---@param name string
---@return gcm.Value
local function entry_of(base, name)
  for _, sample in ipairs(base) do
    if sample.values[name] then
      return sample.values[name]
    end
  end
  return { unit = "count", better = "lower" }
end

---@param change gcm.Change
---@param old number[]
---@param new number[]
---@param tests table<string, gcm.Test>
---@return gcm.Test? test nil if none is needed
local function measure(change, old, new, tests)
  local ranks = rank_test.doubled_ranks(old, new)
  change.base, change.new = statistics.spread(old), statistics.spread(new)
  local difference = change.new.median - change.base.median
  change.change = difference == 0 and 0
    or change.base.median ~= 0 and difference / math.abs(change.base.median)
    or nil
  if is_exact(old) and is_exact(new) then
    return nil
  end
  local pattern = #old .. ":" .. table.concat(ranks, " ")
  tests[pattern] = tests[pattern]
    or { p = rank_test.p(ranks, #old), smallest = rank_test.smallest_p(#old, #new) }
  change.p = tests[pattern].p
  return tests[pattern]
end

---Holm's method: with many values, one would otherwise stand out by chance.
---@param tests table<string, gcm.Test>
---@param alpha number
local function decide(tests, alpha)
  local list, going = {}, true
  for _, test in pairs(tests) do
    table.insert(list, test)
  end
  table.sort(list, function(a, b)
    return a.p < b.p
  end)
  for i, test in ipairs(list) do
    going = going and (alpha >= 1 or test.p <= alpha / (#list - i + 1))
    test.significant, test.level = going, alpha >= 1 and 1 or alpha / #list
  end
end

---@param first gcm.Spread
---@param second gcm.Spread
---@return boolean
local function overlap(first, second)
  return first.low <= second.high and second.low <= first.high
end

---@param change gcm.Change
---@param test? gcm.Test
---@param threshold number
---@return "worse"|"better"|"same"|"untested"
local function verdict_of(change, test, threshold)
  if test and not test.significant then
    return test.smallest > test.level and "untested" or "same"
  elseif change.change and math.abs(change.change) <= threshold then
    return "same"
  elseif test and test.level < 1 and overlap(change.base, change.new) then
    -- Runs in a row share the machine's mood, which the test takes for evidence.
    return "same"
  end
  return (change.new.median > change.base.median) == (change.better ~= "higher") and "worse" or "better"
end

---@param comparison gcm.Comparison
---@param tested table<gcm.Change, gcm.Test>
local function warn_of_gaps(comparison, tested)
  local missing, thinnest = {}, nil
  for _, change in ipairs(comparison.changes) do
    if change.verdict == "missing" then
      table.insert(missing, change.name)
    end
    thinnest = change.verdict == "untested" and change or thinnest
  end
  if missing[1] then
    table.insert(comparison.warnings, ("%s lacks %s"):format(comparison.new, table.concat(missing, ", ")))
  end
  if thinnest then
    local enough = 2
    while rank_test.smallest_p(enough, enough) > tested[thinnest].level do
      enough = enough + 1
    end
    local warning = "too few runs (%d and %d) to tell a change from chance: it takes %d on each side, "
      .. "or --alpha 1 to go by the threshold alone"
    table.insert(comparison.warnings, warning:format(thinnest.base.n, thinnest.new.n, enough))
  end
end

---@param comparison gcm.Comparison
---@param results gcm.Result[]
local function warn_of_loss(comparison, results)
  for _, result in ipairs(results) do
    local loss = coverage.loss(result)
    if loss then
      table.insert(comparison.warnings, loss .. ", so its figures may be too low")
    end
  end
end

---@param base gcm.Result[]
---@param new gcm.Result[]
---@param options gcm.CompareOptions
---@return gcm.Comparison
return function(base, new, options)
  ---@type gcm.Comparison
  local comparison = {
    format = 1,
    base = options.base_name or "base",
    new = options.new_name or "new",
    threshold = options.threshold or THRESHOLD,
    alpha = options.alpha or ALPHA,
    changes = {},
    regressions = 0,
    warnings = {},
  }
  local old_groups, new_groups, tests, tested = samples.groups(base), samples.groups(new), {}, {}
  local names, new_names = tables.sorted_keys(old_groups), tables.sorted_keys(new_groups)
  for _, group in ipairs(names) do
    local old = old_groups[group]
    local counterpart = new_groups[#names == 1 and #new_names == 1 and new_names[1] or group]
    local old_series, new_series = summary.series(old), summary.series(counterpart or {})
    for _, name in ipairs(samples.chosen_values(old, counterpart or old, base[1], options.values)) do
      local entry = entry_of(old, name)
      local change = {
        group = names[2] and group,
        name = name,
        unit = entry.unit,
        better = entry.better,
        verdict = "missing",
      }
      if new_series[name] then
        tested[change] = measure(change, old_series[name], new_series[name], tests)
      else
        change.base = statistics.spread(old_series[name])
      end
      table.insert(comparison.changes, change)
    end
  end
  decide(tests, comparison.alpha)
  for _, change in ipairs(comparison.changes) do
    change.verdict = change.new and verdict_of(change, tested[change], comparison.threshold) or "missing"
    comparison.regressions = comparison.regressions + (change.verdict == "worse" and 1 or 0)
  end
  warn_of_gaps(comparison, tested)
  warn_of_loss(comparison, base)
  warn_of_loss(comparison, new)
  return comparison
end
