-- `require "gcm.busted"` adds assert.within_budget and assert.no_regression. docs/guide/testing.md has them.
local budget = require "gcm.result.budget"
local gcm = require "gcm"
local luassert = require "luassert"
local names = require "gcm.result.names"
local queries = require "gcm.host.queries"
local tables = require "gcm.util.tables"
local words = require "gcm.compare.words"

---The metrics that give the values which the budgets name.
---@param budgets string[]
---@return string[]
local function metrics_for(budgets)
  local engine <close> = gcm.engine({}, {})
  local owners, metrics = {}, {}
  for _, metric in ipairs(assert(queries.ask(engine, "describe", {}))) do
    for _, instrument in ipairs(metric.instruments) do
      for _, name in ipairs(names.values(instrument)) do
        owners[name] = metric.name
      end
    end
  end
  for _, source in ipairs(budgets) do
    local name = assert(budget.parse(source)).name
    table.insert(metrics, owners[name] or name:match("^[^.]*"))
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

---(base, new [, options]). What cannot be tested fails, so that a gate never passes blindly.
---@param state table
---@param arguments table
---@return boolean
local function no_regression(state, arguments)
  local comparison = assert(gcm.compare(arguments[1], arguments[2], arguments[3]))
  local failures = tables.append(words.regressions(comparison), comparison.warnings)
  if not comparison.changes[1] then
    table.insert(failures, "there is no value to compare")
  end
  return conclude(state, failures)
end

luassert:register("assertion", "within_budget", within_budget)
luassert:register("assertion", "no_regression", no_regression)

return gcm
