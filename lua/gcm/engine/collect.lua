-- Runs the metrics' m:finish for each scope, and turns an evaluation into a state.
local absence = require "gcm.script.absence"
local failure = require "gcm.script.failure"
local finishing = require "gcm.engine.finishing"
local names = require "gcm.result.names"
local recording = require "gcm.native.recording"
local render = require "gcm.result.render"
local states = require "gcm.result.state"
local tables = require "gcm.util.tables"
local text = require "gcm.util.text"

local collect = { derive = finishing.derive }

---@param evaluation gcm.Evaluation
---@param part gcm.ScopePart
function collect.finish(evaluation, part)
  finishing.run_callbacks(evaluation, part.id, part)
end

---@param evaluation gcm.Evaluation that has a `merged` total
function collect.conclude(evaluation)
  collect.derive(evaluation, evaluation.merged)
  finishing.run_callbacks(evaluation, 0)
end

---What is missing in every scope.
---@param evaluation gcm.Evaluation
---@return table<string, string>
function collect.absent(evaluation)
  local absent = {}
  for name, instrument in pairs(evaluation.instruments) do
    absent[name] = (instrument.why_missing or absence.of)(instrument)
  end
  for name, why in pairs(evaluation.missing.everywhere or {}) do
    absent[name] = why
  end
  return absent
end

---@param evaluation gcm.Evaluation
---@param part gcm.ScopePart
---@param absent table<string, string>
---@param origin? integer the recording's start
---@param for_merging? boolean also take the hidden instruments that m:conclude may read
---@return gcm.Totals
function collect.totals(evaluation, part, absent, origin, for_merging)
  local totals = { runs = 1, wall = part.wall, ops = part.ops, data = {}, missing = {} }
  finishing.set_missing(totals, absent)
  finishing.set_missing(totals, evaluation.missing[part.id])
  for name, instrument in pairs(evaluation.instruments) do
    if not totals.missing[name] then
      local metric = instrument.metric
      local is_evidence = for_merging and metric.conclusions[1] or metric.derived_values[1]
      if is_evidence or names.is_in_result(instrument.declaration, evaluation.declarations) then
        finishing.set_data(totals, name, instrument:collect(part.id, origin))
      else
        totals.data[name] = {}
      end
    end
  end
  collect.derive(evaluation, totals, tables.copy(totals.missing))
  return totals
end

---@param evaluation gcm.Evaluation
local function check_ratios(evaluation)
  local known = evaluation.names
  for _, declaration in ipairs(evaluation.declarations) do
    for _, operand in ipairs({ declaration.numerator, declaration.denominator }) do
      if not known[operand] and operand ~= "wall" and operand ~= "ops" then
        local hint = failure.suggest(operand, tables.sorted_keys(known))
        failure.usage("the ratio %s divides `%s`, which is no value%s", declaration.name, operand, hint)
      end
    end
  end
end

---The inputs and warnings of the open recording.
---@param input gcm.RunInput
---@return gcm.Input[]
---@return string[]
function collect.inputs(input)
  local info = recording.describe()
  local warnings = tables.append(info.warnings, input.warnings)
  for _, file in ipairs(info.inputs) do
    file.rank, file.events = nil, input.count or file.events
    if file.lost > 0 then
      local lost = text.counted(file.lost, "event")
      table.insert(warnings, ("%s: lost %s, so figures may be too low"):format(file.path, lost))
    end
  end
  if info.late > 0 then
    local late = text.counted(info.late, "event")
    table.insert(warnings, ("%s: %s out of order took the time of the one before"):format(input.name, late))
  end
  return info.inputs, warnings
end

---A state of one run, without its figures.
---@param evaluation gcm.Evaluation
---@param info gcm.RecordingInfo
---@return gcm.State
function collect.outline(evaluation, info)
  local state = states.new()
  state.instruments, state.partial = evaluation.declarations, evaluation.partial
  state.report = evaluation.settings.report or nil
  state.inputs, state.warnings = collect.inputs(evaluation.input)
  for i, metric in ipairs(evaluation.metrics) do
    state.metrics[i] = { name = metric.definition.name, description = metric.definition.description }
  end
  local started = info.start and info.to_unix and info.start + info.to_unix
  state.runs[1] = { name = evaluation.input.name, started = started, results = {} }
  return state
end

---After Evaluation:flush.
---@param evaluation gcm.Evaluation
---@return gcm.State
function collect.state(evaluation)
  check_ratios(evaluation)
  local info = recording.describe()
  local total, scope_count = evaluation.scoping:finish(info)
  total.ops = evaluation.input.ops
  collect.finish(evaluation, total)
  local scope_results = scope_count > 0 and require "gcm.engine.scope_results"
  local remarks = scope_results and scope_results.finish(evaluation, total, info.start) or {}
  local state, absent = collect.outline(evaluation, info), collect.absent(evaluation)
  for _, metric in ipairs(evaluation.metrics) do
    if metric.conclusions[1] or metric.derived_values[1] then
      table.insert(state.concluding, metric.definition.name)
    end
  end
  finishing.make_room_if_grown()
  state.total = collect.totals(evaluation, total, absent, info.start, true)
  local result = render(state.total, state.instruments, total.name, evaluation.notes[total.id])
  state.runs[1].results = { result }
  if scope_results then
    state.runs[1].results = scope_results.render(evaluation, total, info.start, absent, remarks, result)
  end
  return state
end

return collect
