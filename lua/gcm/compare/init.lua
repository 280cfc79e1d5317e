-- Compares two sets of results. docs/guide/compare.md explains the rules.
local coverage = require "gcm.result.coverage"
local findings = require "gcm.result.findings"
local samples = require "gcm.compare.samples"
local tables = require "gcm.util.tables"
local verdicts = require "gcm.compare.verdicts"
local windows = require "gcm.compare.windows"
local words = require "gcm.compare.words"

---@class gcm.Change
---@field group? string the name of the iterations, if there are several
---@field name string
---@field unit string
---@field better "lower"|"higher"
---@field base gcm.Spread
---@field new? gcm.Spread
---@field change? number as a share of the base's value; nil if that is 0
---@field p? number
---@field verdict "worse"|"better"|"same"|"untested"|"missing"|"context"
---@field reason? string why it counts as the same

---@class gcm.Comparison
---@field format integer
---@field base string
---@field new string
---@field threshold number
---@field alpha number
---@field window? integer the length of the windows that are the samples
---@field changes gcm.Change[]
---@field regressions integer
---@field problems? {gone: string[], new: string[]} the rules that found one on one side only
---@field conclusion? string
---@field warnings string[]

---@class gcm.CompareOptions
---@field threshold? number the smallest change that counts, as a share
---@field alpha? number the accepted chance of any false alarm
---@field values? string[] globs
---@field context? string[] globs of values that are shown but not judged
---@field least? table<string, number> the smallest difference that matters, in each value's own unit
---@field rates? boolean each side is one trace of any length, so totals are compared as rates
---@field warmup? integer windows to leave out
---@field base_name? string
---@field new_name? string

local THRESHOLD = 0.1
-- One trace cannot show how much a second run of the same program would differ from it.
local WINDOW_THRESHOLD = 0.25
local ALPHA = 0.05

---@alias gcm.Pair {group?: string, base: gcm.Side, new: gcm.Side}

---@param base gcm.Result[]
---@param new gcm.Result[]
---@return gcm.Pair[]
local function pairs_of_repeats(base, new)
  local old_groups, new_groups = samples.groups(base), samples.groups(new)
  local names, new_names = tables.sorted_keys(old_groups), tables.sorted_keys(new_groups)
  local list = {}
  for index, group in ipairs(names) do
    local counterpart = new_groups[#names == 1 and #new_names == 1 and new_names[1] or group]
    list[index] = {
      group = names[2] and group,
      base = samples.side(old_groups[group], base[1]),
      new = samples.side(counterpart or {}, new[1] or base[1]),
    }
  end
  return list
end

---@param pair gcm.Pair
---@param name string
---@return gcm.Change
local function change_of(pair, name)
  local old, new = pair.base.samples[name], pair.new.samples[name]
  ---@type gcm.Change
  local change = {
    group = pair.group,
    name = name,
    unit = old.unit,
    better = old.better or "lower",
    base = old.spread,
    new = new and new.spread,
    verdict = "missing",
  }
  if new then
    local before = verdicts.centre(old.spread)
    local difference = verdicts.centre(new.spread) - before
    if difference == 0 then
      change.change = 0
    elseif before ~= 0 then
      change.change = difference / math.abs(before)
    end
  end
  return change
end

---@param comparison gcm.Comparison
---@param list gcm.Pair[]
---@param options gcm.CompareOptions
local function add_changes(comparison, list, options)
  local tests, test_of = {}, {}
  for _, pair in ipairs(list) do
    for _, name in ipairs(samples.chosen_values(pair.base, pair.new, options.values)) do
      local change = change_of(pair, name)
      if samples.matches(options.context or {}, name) then
        change.verdict = "context"
      elseif change.new then
        test_of[change] = verdicts.test(pair.base.samples[name], pair.new.samples[name], tests)
      end
      table.insert(comparison.changes, change)
    end
  end
  verdicts.find_significant(tests, comparison.alpha)
  for _, change in ipairs(comparison.changes) do
    if change.new and change.verdict ~= "context" then
      change.p = test_of[change] and test_of[change].p
      local least = options.least and options.least[change.name]
      change.verdict, change.reason = verdicts.of(change, test_of[change], comparison.threshold, least or 0)
    end
    if change.verdict == "worse" then
      comparison.regressions = comparison.regressions + 1
    end
  end
end

---@param comparison gcm.Comparison
---@param rates? boolean
local function warn_of_gaps(comparison, rates)
  local missing, untested = {}, nil
  for _, change in ipairs(comparison.changes) do
    if change.verdict == "missing" then
      table.insert(missing, change.name)
    elseif change.verdict == "untested" then
      untested = change
    end
  end
  if missing[1] then
    table.insert(comparison.warnings, ("%s lacks %s"):format(comparison.new, table.concat(missing, ", ")))
  end
  if not untested then
    return
  end
  local warning = "too few %s (%d and %d) to tell a change from chance: it takes %d on each side, "
    .. "or --alpha 1 to go by the threshold alone"
  if rates and not comparison.window then
    warning = warning .. "; longer traces, or --by TIME, would be compared window by window"
  end
  local needed = verdicts.runs_needed(#comparison.changes - #missing, comparison.alpha)
  local samples_are = comparison.window and "windows with a value" or "runs"
  table.insert(comparison.warnings, warning:format(samples_are, untested.base.n, untested.new.n, needed))
end

---@param result gcm.Result
---@return table<string, string> outcomes of the rules of `diagnose`
local function outcomes_of(result)
  local outcomes = {}
  for _, row in ipairs(result.results[1].tables["diagnosis.rules"] or {}) do
    outcomes[tostring(row.rule)] = row.outcome
  end
  return outcomes
end

---A rule that the other trace could not feed says nothing about it.
---@param result gcm.Result
---@param other gcm.Result
---@return string[] rules
local function problems_only_in(result, other)
  local rules, others = {}, outcomes_of(other)
  for _, finding in ipairs(findings.ranked(result)) do
    local outcome = finding.metric == "diagnose" and finding.severity == "problem" and others[finding.rule]
    if outcome and outcome ~= "problem" and outcome ~= "unchecked" then
      table.insert(rules, finding.rule)
    end
  end
  return rules
end

---@param base gcm.Result[]
---@param new gcm.Result[]
---@param options gcm.CompareOptions
---@return gcm.Comparison
return function(base, new, options)
  local has_windows = #base == 1 and #new == 1 and windows.of(base[1])[2] and windows.of(new[1])[2]
  ---@type gcm.Comparison
  local comparison = {
    format = 1,
    base = options.base_name or "base",
    new = options.new_name or "new",
    threshold = options.threshold or has_windows and WINDOW_THRESHOLD or THRESHOLD,
    alpha = options.alpha or ALPHA,
    changes = {},
    regressions = 0,
    warnings = {},
  }
  if has_windows or options.rates then
    local pair =
      { base = windows.side(base[1], options.warmup or 0), new = windows.side(new[1], options.warmup or 0) }
    comparison.window = has_windows and pair.base.width or nil
    comparison.problems =
      { gone = problems_only_in(base[1], new[1]), new = problems_only_in(new[1], base[1]) }
    add_changes(comparison, { pair }, options)
    if has_windows and pair.base.width ~= pair.new.width then
      table.insert(
        comparison.warnings,
        "the windows of the two sides differ in length; give both the same --by"
      )
    end
  else
    add_changes(comparison, pairs_of_repeats(base, new), options)
  end
  warn_of_gaps(comparison, options.rates)
  for _, result in ipairs(tables.append(tables.copy(base), new)) do
    local loss = coverage.loss(result)
    if loss then
      table.insert(comparison.warnings, loss .. ", so its figures may be too low")
    end
  end
  comparison.conclusion = words.conclusion(comparison)
  return comparison
end
