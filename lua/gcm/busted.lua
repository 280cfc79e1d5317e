-- `require "gcm.busted"` adds three assertions, which docs/guide/testing.md explains.
local gcm = require "gcm"
local luassert = require "luassert"
local tables = require "gcm.util.tables"
local words = require "gcm.compare.words"

---The metrics that give the values which the budgets name.
---@param budgets string[]
---@return string[]
local function metrics_for(budgets)
  local metrics = {}
  for i, metric in ipairs((require "gcm.host.metrics_for"(budgets))) do
    metrics[i] = metric.load
  end
  return metrics
end

---Whether counting a command gives these metrics; the others need a recording.
---@param metrics string[]
---@return boolean
local function are_counted(metrics)
  return not tables.any(metrics, function(metric)
    return metric ~= "duration" and metric ~= "counters" and metric ~= "memory"
  end)
end

---@param subject any a result, a function, a command's words, a trace's path or gcm.events
---@param budgets string[]
---@param options table
---@return gcm.HostResult
local function result_of(subject, budgets, options)
  if type(subject) == "table" and subject.results then
    return subject
  end
  local is_command = type(subject) == "table" and subject[1] ~= nil
  if type(subject) == "function" or (is_command and are_counted(metrics_for(budgets))) then
    return assert(gcm.measure(subject, options))
  end
  local settings = tables.copy(options)
  settings.metrics = nil
  local metrics = options.metrics or metrics_for(budgets)
  return assert((is_command and gcm.record or gcm.run)(metrics, subject, settings))
end

---@param state table luassert's
---@param failures string[]
---@return boolean
local function conclude(state, failures)
  state.failure_message = failures[1] and table.concat(failures, "\n") or "it holds, though it should not"
  return not failures[1]
end

---(subject, budget or budgets [, options])
---@param state table
---@param arguments table
---@return boolean
local function within_budget(state, arguments)
  local budgets = type(arguments[2]) == "table" and arguments[2] or { arguments[2] }
  assert(arguments[1] and budgets[1], "assert.within_budget takes something to measure and a budget")
  local result, failures = result_of(arguments[1], budgets, arguments[3] or {}), {}
  for _, source in ipairs(budgets) do
    failures[#failures + 1] = select(2, result:check(source))
  end
  return conclude(state, failures)
end

local COMPARE_OPTIONS = { "threshold", "alpha", "values", "base_name", "new_name" }

---@param subject any
---@return boolean
local function can_be_run(subject)
  return type(subject) == "function" or (type(subject) == "table" and subject[1] ~= nil)
end

---(base, new [, options]). What cannot be tested fails, so that a gate never passes blindly.
---@param state table
---@param arguments table
---@return boolean
local function no_regression(state, arguments)
  local base, new, options = arguments[1], arguments[2], arguments[3] or {}
  if can_be_run(base) then
    local measuring = tables.copy(options)
    for _, name in ipairs(COMPARE_OPTIONS) do
      measuring[name] = nil
    end
    base, new = assert(gcm.measure_in_turns(base, new, measuring))
  end
  local comparison = assert(gcm.compare(base, new --[[@as gcm.Result]], options))
  local failures = tables.append(words.regressions(comparison), comparison.warnings)
  if not comparison.changes[1] then
    table.insert(failures, "there is no value to compare")
  end
  return conclude(state, failures)
end

---(name, subject [, options]). The environment says where baselines are, and whether to save them.
---@param state table
---@param arguments table
---@return boolean
local function within_baseline(state, arguments)
  local baseline = require "gcm.host.baseline"
  local name, result, options = arguments[1], arguments[2], tables.copy(arguments[3] or {})
  assert(type(name) == "string" and result, "assert.within_baseline takes a name and something to measure")
  local values = options.values
  options.values = nil
  if can_be_run(result) then
    result = assert(gcm.measure(result, options))
  end
  local held_to, saved_in = os.getenv("GCM_BASELINE") or "", os.getenv("GCM_SAVE_BASELINE") or ""
  local failures = held_to ~= "" and baseline.check(held_to, name, result, values) or {}
  if saved_in ~= "" then
    baseline.save(saved_in, name, result)
  end
  return conclude(state, failures)
end

luassert:register("assertion", "within_baseline", within_baseline)
luassert:register("assertion", "within_budget", within_budget)
luassert:register("assertion", "no_regression", no_regression)

return gcm
