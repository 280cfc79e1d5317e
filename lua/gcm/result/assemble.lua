-- Makes the result that writers and hosts see from a state.
local coverage = require "gcm.result.coverage"
local names = require "gcm.result.names"
local render = require "gcm.result.render"
local scope_list = require "gcm.result.scope_list"
local summary = require "gcm.result.summary"
local tables = require "gcm.util.tables"

local FORMAT = 1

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
  for i, key in ipairs(tables.sorted_keys(left_out)) do
    warnings[i] = ("the total of %s leaves out %s"):format(table.concat(left_out[key], ", "), key)
  end
  return warnings
end

---What every run has noted holds for their total too, such as that a value is an estimate.
---@param runs gcm.Run[]
---@return string[]
local function common_notes(runs)
  local runs_with = {} ---@type table<string, integer>
  for number, run in ipairs(runs) do
    for _, note in ipairs(run.results[1].notes) do
      if (runs_with[note] or 0) == number - 1 then
        runs_with[note] = number
      end
    end
  end
  return tables.filter(runs[1].results[1].notes, function(note)
    return runs_with[note] == #runs
  end)
end

---@param state gcm.State
---@param warmup integer runs
---@param conclusions string[]
---@return gcm.ScopeResult[]
local function scopes_of_several_runs(state, warmup, conclusions)
  local remarks = tables.filter(common_notes(state.runs), function(note)
    return not tables.find(conclusions, note)
  end)
  local results = { render(state.total, state.instruments, {}, tables.append(conclusions, remarks)) }
  for number, run in ipairs(state.runs) do
    for _, original in ipairs(run.results) do
      local scope = tables.copy(original)
      scope.scope = tables.copy(original.scope)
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
  local unwanted = {}
  for _, declaration in ipairs(result.instruments) do
    if not kept[declaration.metric] then
      tables.append(unwanted, names.of(declaration))
    end
  end
  result.results = scope_list.without_missing(result.results, unwanted)
  result.metrics = tables.filter(result.metrics, function(metric)
    return kept[metric.name]
  end)
  result.instruments = tables.filter(result.instruments, function(declaration)
    return kept[declaration.metric]
  end)
end

---@param state gcm.State with at least one run
---@param options {warmup?: integer, by: table}
---@param conclusions? string[] about the total of several runs
---@return gcm.Result
return function(state, options, conclusions)
  local single = #state.runs == 1 and state.runs[1]
  local warmup_runs = not options.by.iteration and options.warmup or 0
  local results = single and single.results or scopes_of_several_runs(state, warmup_runs, conclusions or {})
  local spreads, spreads_by_name = summary.of(results)
  ---@type gcm.Result
  local result = {
    format = FORMAT,
    inputs = state.inputs,
    metrics = state.metrics,
    instruments = tables.filter(state.instruments, function(declaration)
      return not declaration.hidden
    end),
    results = results,
    summary = spreads,
    summaries = spreads_by_name,
    warnings = tables.append(tables.copy(state.warnings), coverage_warnings(state)),
    started = single and single.started or nil,
    partial = state.partial,
  }
  if state.partial then
    table.insert(result.warnings, "interrupted: the result is partial")
  end
  if state.report then
    keep_only(result, coverage.measured_metrics(results[1], result.instruments))
  end
  return result
end
