-- Makes the result that writers and hosts see from a state.
local fed = require "gcm.result.fed"
local names = require "gcm.result.names"
local render = require "gcm.result.render"
local summary = require "gcm.result.summary"
local text = require "gcm.text"

local FORMAT = 1

---@generic T: table
---@param original T
---@return T
local function shallow_copy(original)
  local copy = {}
  for key, value in pairs(original) do
    copy[key] = value
  end
  return copy
end

---@param state gcm.State
---@return string[]
local function coverage_warnings(state)
  local left_out, warnings = {}, {}
  for _, declaration in ipairs(state.instruments) do
    local gap = not declaration.hidden and state.total.missing[declaration.name]
    if gap and gap.runs < state.total.runs then
      local key = ("%d of %d runs: %s"):format(gap.runs, state.total.runs, gap.why)
      left_out[key] = left_out[key] or {}
      table.insert(left_out[key], declaration.name)
    end
  end
  for i, key in ipairs(text.sorted_keys(left_out)) do
    warnings[i] = ("the total of %s leaves out %s"):format(table.concat(left_out[key], ", "), key)
  end
  return warnings
end

---@param state gcm.State
---@param warmup integer runs
---@return gcm.ScopeResult[]
local function scopes_of_several_runs(state, warmup)
  local results = { render(state.total, state.instruments, {}) }
  for number, run in ipairs(state.runs) do
    for _, original in ipairs(run.results) do
      local scope = shallow_copy(original)
      scope.scope = shallow_copy(original.scope)
      scope.scope.input = run.name
      scope.scope.warmup = scope.scope.warmup or number <= warmup or nil
      table.insert(results, scope)
    end
  end
  return results
end

---@param result gcm.Result
---@param kept table<string, true> metrics
local function keep_only(result, kept)
  local metrics, instruments = {}, {}
  for _, metric in ipairs(result.metrics) do
    metrics[#metrics + 1] = kept[metric.name] and metric or nil
  end
  for _, declaration in ipairs(result.instruments) do
    instruments[#instruments + 1] = kept[declaration.metric] and declaration or nil
    for _, name in ipairs(kept[declaration.metric] and {} or names.of(declaration)) do
      for _, scope in ipairs(result.results) do
        scope.missing[name] = nil
      end
    end
  end
  result.metrics, result.instruments = metrics, instruments
end

---@param state gcm.State with at least one run
---@param options {warmup?: integer, report?: boolean, by: table}
---@return gcm.Result
return function(state, options)
  local single = #state.runs == 1 and state.runs[1]
  local warmup_runs = not options.by.iteration and options.warmup or 0
  local results = single and single.results or scopes_of_several_runs(state, warmup_runs)
  local samples = summary.samples(results)
  ---@type gcm.Result
  local result = {
    format = FORMAT,
    inputs = state.inputs,
    metrics = state.metrics,
    instruments = {},
    results = results,
    summary = summary.of(samples),
    warnings = table.move(state.warnings, 1, #state.warnings, 1, {}),
    started = single and single.started or nil,
    partial = state.partial,
  }
  for _, declaration in ipairs(state.instruments) do
    result.instruments[#result.instruments + 1] = not declaration.hidden and declaration or nil
  end
  for name, group in pairs(summary.by_name(samples) or {}) do
    result.summaries = result.summaries or {}
    result.summaries[name] = summary.of(group)
  end
  for _, warning in ipairs(coverage_warnings(state)) do
    table.insert(result.warnings, warning)
  end
  result.warnings[#result.warnings + 1] = state.partial and "interrupted: the result is partial" or nil
  if options.report then
    keep_only(result, fed.metrics(results[1], result.instruments))
  end
  return result
end
