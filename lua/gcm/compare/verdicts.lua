-- Decides for each value whether it changed by more than chance and the threshold explain.
local rank_test = require "gcm.compare.rank_test"

local verdicts = {}

local EXACT_FROM = 3

---Values whose samples rank alike are one piece of evidence, so they share one test.
---@class gcm.Test
---@field p number
---@field smallest number the p of samples that do not overlap at all
---@field level? number
---@field significant? boolean

---@param samples gcm.Samples
---@return boolean
local function is_constant(samples)
  local values = samples.values
  return #values >= EXACT_FROM and values[1] == values[#values]
end

---@param spread gcm.Spread
---@return number
function verdicts.centre(spread)
  return spread.mean or spread.median
end

---@param old gcm.Samples
---@param new gcm.Samples
---@param tests table<string, gcm.Test> those made so far
---@return gcm.Test? test nil if none is needed
function verdicts.test(old, new, tests)
  if is_constant(old) and is_constant(new) then
    return nil
  end
  local ranks = rank_test.doubled_ranks(old.values, new.values)
  local worth = math.min(old.independent / #old.values, new.independent / #new.values)
  local pattern = ("%d:%s:%s"):format(#old.values, worth, table.concat(ranks, " "))
  tests[pattern] = tests[pattern]
    or {
      p = rank_test.p(ranks, #old.values, worth),
      smallest = rank_test.smallest_p(#old.values, #new.values),
    }
  return tests[pattern]
end

---Holm's method shares the chance of a false alarm among the tests, since of many one would stand out.
---@param tests table<string, gcm.Test>
---@param alpha number
function verdicts.find_significant(tests, alpha)
  local list = {}
  for _, test in pairs(tests) do
    table.insert(list, test)
  end
  table.sort(list, function(a, b)
    return a.p < b.p
  end)
  local is_significant = true
  for index, test in ipairs(list) do
    is_significant = is_significant and (alpha >= 1 or test.p <= alpha / (#list - index + 1))
    test.significant = is_significant
    test.level = alpha >= 1 and 1 or alpha / #list
  end
end

---@param change gcm.Change that both sides have
---@param test? gcm.Test
---@param threshold number
---@param least number the smallest difference that matters
---@return "worse"|"better"|"same"|"untested" verdict
---@return string? reason for "same"
function verdicts.of(change, test, threshold, least)
  local base, new = change.base, assert(change.new)
  local difference = verdicts.centre(new) - verdicts.centre(base)
  if base.highest and least > 0 then
    -- One busy moment of the machine makes a maximum, so it has to double or halve.
    least = math.max(least, math.min(verdicts.centre(base), verdicts.centre(new)))
  end
  if test and not test.significant and test.smallest > test.level then
    return "untested"
  elseif change.change == 0 then
    return "same", "unchanged"
  elseif change.change and math.abs(change.change) <= threshold then
    return "same", ("within %g %%"):format(threshold * 100)
  elseif math.abs(difference) < least then
    return "same", "too small to matter"
  elseif test and not test.significant then
    return "same", "could be chance"
  elseif test and test.level < 1 and base.low <= new.high and new.low <= base.high then
    -- Runs in a row share the machine's passing load, which the test takes for evidence.
    return "same", "intervals overlap"
  end
  return (difference > 0) == (change.better ~= "higher") and "worse" or "better"
end

---More runs rank in more ways, so that every value may come to need a test of its own.
---@param values integer that are compared
---@param alpha number
---@return integer runs on each side that are enough for any of them
function verdicts.runs_needed(values, alpha)
  local runs = 2
  while rank_test.smallest_p(runs, runs) > alpha / values and runs < 100 do
    runs = runs + 1
  end
  return runs
end

return verdicts
