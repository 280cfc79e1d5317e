-- Runs the metrics' m:finish for each scope, and turns an evaluation into a state.
local absence = require "gcm.script.absence"
local failure = require "gcm.script.failure"
local recording = require "gcm.native.recording"
local render = require "gcm.result.render"
local scopes = require "gcm.native.scopes"
local states = require "gcm.result.state"
local tables = require "gcm.util.tables"
local text = require "gcm.util.text"

local collect = {}

---@param evaluation gcm.Evaluation
---@param scope integer
---@param part? gcm.Part without one, only m:conclude is run
local function run_callbacks(evaluation, scope, part)
  evaluation.finishing = scope
  scopes.confine(scope)
  for _, metric in ipairs(evaluation.metrics) do
    for _, callback in ipairs(part and metric.finishes or {}) do
      callback(tables.copy(part))
    end
    for _, callback in ipairs(metric.conclusions) do
      callback()
    end
  end
  evaluation.finishing = nil
  scopes.confine(nil)
end

---@param evaluation gcm.Evaluation
---@param part gcm.Part
function collect.finish(evaluation, part)
  run_callbacks(evaluation, part.id, part)
end

---@param evaluation gcm.Evaluation that has a `merged` total
function collect.conclude(evaluation)
  collect.derive(evaluation, evaluation.merged)
  run_callbacks(evaluation, 0)
end

---Computes the values of m:derived from what the totals hold.
---@param evaluation gcm.Evaluation
---@param totals gcm.Totals
---@param left_out? table<string, any> those that the script has called missing
function collect.derive(evaluation, totals, left_out)
  local merged = evaluation.merged
  evaluation.merged, evaluation.finishing = totals, 0
  for _, metric in ipairs(evaluation.metrics) do
    for _, derived in ipairs(metric.derived_values) do
      if not (left_out and left_out[derived.declaration.name]) then
        derived:update(totals)
      end
    end
  end
  evaluation.merged, evaluation.finishing = merged, nil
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

---A hidden instrument is, if a ratio may read one of its values.
---@param declaration gcm.Declaration
---@param declarations gcm.Declaration[]
---@return boolean
local function is_in_result(declaration, declarations)
  for _, ratio in ipairs(declaration.hidden and declarations or {}) do
    for _, operand in ipairs({ ratio.numerator, ratio.denominator }) do
      if operand:sub(1, #declaration.name) == declaration.name then
        return true
      end
    end
  end
  return not declaration.hidden
end

---@param evaluation gcm.Evaluation
---@param part gcm.Part
---@param absent table<string, string>
---@param origin? integer the recording's start
---@param for_merging? boolean also take the hidden instruments that m:conclude may read
---@return gcm.Totals
function collect.totals(evaluation, part, absent, origin, for_merging)
  local totals = { runs = 1, wall = part.wall, ops = part.ops, data = {}, missing = {} }
  for _, reasons in ipairs({ absent, evaluation.missing[part.id] or {} }) do
    for name, why in pairs(reasons) do
      totals.missing[name] = { why = why, runs = 1, wall = part.wall, ops = part.ops }
    end
  end
  for name, instrument in pairs(evaluation.instruments) do
    if not totals.missing[name] then
      local metric = instrument.metric
      local is_evidence = for_merging and metric.conclusions[1] or metric.derived_values[1]
      local is_kept = is_evidence or is_in_result(instrument.declaration, evaluation.declarations)
      local data, omitted = {}, 0
      if is_kept then
        data, omitted = instrument:collect(part.id, origin)
      end
      totals.data[name] = data
      if omitted and omitted > 0 then
        totals.omitted = totals.omitted or {}
        totals.omitted[name] = omitted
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
  local parts = evaluation.scoping:parts(info)
  parts[1].ops = evaluation.input.ops
  for _, part in ipairs(parts) do
    collect.finish(evaluation, part)
  end
  local state, absent = collect.outline(evaluation, info), collect.absent(evaluation)
  for _, metric in ipairs(evaluation.metrics) do
    if metric.conclusions[1] or metric.derived_values[1] then
      table.insert(state.concluding, metric.definition.name)
    end
  end
  for i, part in ipairs(parts) do
    local totals = collect.totals(evaluation, part, absent, info.start, part.total)
    if part.total then
      state.total = totals
    end
    state.runs[1].results[i] = render(totals, state.instruments, part.name, evaluation.notes[part.id])
  end
  return state
end

return collect
