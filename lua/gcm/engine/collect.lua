-- Runs the metrics' m:finish for each scope, and turns an evaluation into a state.
local Renderer = require "gcm.result.renderer"
local absence = require "gcm.script.absence"
local failure = require "gcm.script.failure"
local needed = require "gcm.result.needed"
local packed = require "gcm.native.packed"
local recording = require "gcm.native.recording"
local render = require "gcm.result.render"
local scope_list = require "gcm.result.scope_list"
local scopes = require "gcm.native.scopes"
local states = require "gcm.result.state"
local tables = require "gcm.util.tables"
local text = require "gcm.util.text"

local collect = {}

---@param evaluation gcm.Evaluation
---@param scope integer
---@param part? gcm.ScopePart without one, only m:conclude is run
local function run_callbacks(evaluation, scope, part)
  evaluation.finishing = scope
  scopes.confine(scope)
  for _, metric in ipairs(evaluation.metrics) do
    if part then
      for _, callback in ipairs(metric.finishes) do
        callback(tables.copy(part))
      end
    end
    for _, callback in ipairs(metric.conclusions) do
      callback()
    end
  end
  evaluation.finishing = nil
  scopes.confine(nil)
end

---@param evaluation gcm.Evaluation
---@param part gcm.ScopePart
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

---An instrument is in the result unless it is hidden and no ratio reads any of its values.
---@param declaration gcm.Declaration
---@param declarations gcm.Declaration[]
---@return boolean
local function is_in_result(declaration, declarations)
  if not declaration.hidden then
    return true
  end
  for _, ratio in ipairs(declarations) do
    for _, operand in ipairs({ ratio.numerator, ratio.denominator }) do
      if operand:sub(1, #declaration.name) == declaration.name then
        return true
      end
    end
  end
  return false
end

---@param totals gcm.Totals
---@param reasons? table<string, string>
local function set_missing(totals, reasons)
  for name, why in pairs(reasons or {}) do
    totals.missing[name] = { why = why, runs = 1, wall = totals.wall, ops = totals.ops }
  end
end

---@param totals gcm.Totals
---@param name string
---@param data table[]
---@param omitted? integer
local function set_data(totals, name, data, omitted)
  totals.data[name] = data
  if omitted and omitted > 0 then
    totals.omitted = totals.omitted or {}
    totals.omitted[name] = omitted
  end
end

---@param evaluation gcm.Evaluation
---@param part gcm.ScopePart
---@param absent table<string, string>
---@param origin? integer the recording's start
---@param for_merging? boolean also take the hidden instruments that m:conclude may read
---@return gcm.Totals
function collect.totals(evaluation, part, absent, origin, for_merging)
  local totals = { runs = 1, wall = part.wall, ops = part.ops, data = {}, missing = {} }
  set_missing(totals, absent)
  set_missing(totals, evaluation.missing[part.id])
  for name, instrument in pairs(evaluation.instruments) do
    if not totals.missing[name] then
      local metric = instrument.metric
      local is_evidence = for_merging and metric.conclusions[1] or metric.derived_values[1]
      if is_evidence or is_in_result(instrument.declaration, evaluation.declarations) then
        set_data(totals, name, instrument:collect(part.id, origin))
      else
        totals.data[name] = {}
      end
    end
  end
  collect.derive(evaluation, totals, tables.copy(totals.missing))
  return totals
end

---Runs m:finish for every scope but the total. Returns what the callbacks said of each scope, packed,
---since they may say much the same of very many.
---@param evaluation gcm.Evaluation
---@param total gcm.ScopePart
---@param origin? integer
---@return {missing?: table<string, string>, notes?: string[]}[]
local function finish_scopes(evaluation, total, origin)
  local remarks = packed.new()
  local has_callbacks = tables.any(evaluation.metrics, function(metric)
    return metric.finishes[1] or metric.conclusions[1]
  end)
  local has_notes = next(evaluation.notes, (next(evaluation.notes))) ~= nil -- beside the total's
  if has_callbacks or has_notes then
    for _, part in evaluation.scoping:each(total, origin) do
      collect.finish(evaluation, part)
      local missing, notes = evaluation.missing[part.id], evaluation.notes[part.id]
      packed.append(remarks, (missing or notes) and { missing = missing, notes = notes })
      evaluation.missing[part.id], evaluation.notes[part.id] = nil, nil
    end
  end
  return remarks
end

---Returns the instruments whose data a scope's result needs, each with the method that takes it.
---@param evaluation gcm.Evaluation
---@param absent table<string, string>
---@param with_tables boolean
---@return {name: string, instrument: table, take: function}[]
local function sources_of_scopes(evaluation, absent, with_tables)
  local sources = {}
  for name, instrument in pairs(evaluation.instruments) do
    local declaration = instrument.declaration
    local is_evidence = instrument.metric.derived_values[1] ~= nil
    local take = instrument.collect_folded
    if is_evidence or (with_tables and not declaration.hidden) then
      take = instrument.collect
    end
    if take and not absent[name] and (is_evidence or is_in_result(declaration, evaluation.declarations)) then
      table.insert(sources, { name = name, instrument = instrument, take = take })
    end
  end
  return sources
end

---@param evaluation gcm.Evaluation
---@param total gcm.ScopePart
---@param origin? integer
---@param absent table<string, string>
---@param remarks table[]
---@param total_result gcm.ScopeResult
---@return gcm.ScopeResult[] results of the total, then of its scopes
local function render_scopes(evaluation, total, origin, absent, remarks, total_result)
  local with_tables = needed.in_scopes(evaluation)
  local sources = sources_of_scopes(evaluation, absent, with_tables)
  local list = scope_list.builder(Renderer.new(evaluation.declarations, absent, with_tables), total_result)
  local everywhere = { missing = {} }
  set_missing(everywhere, absent)
  local missing_everywhere = { __index = everywhere.missing }
  for place, part in evaluation.scoping:each(total, origin) do
    local missing, remark = setmetatable({}, missing_everywhere), remarks[place]
    local totals = { runs = 1, wall = part.wall, ops = part.ops, data = {}, missing = missing }
    if remark then
      set_missing(totals, remark.missing)
    end
    for _, source in ipairs(sources) do
      set_data(totals, source.name, source.take(source.instrument, part.id, origin))
    end
    collect.derive(evaluation, totals)
    list:add(totals, part.name, remark and remark.notes)
  end
  return list:results()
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
  local remarks = finish_scopes(evaluation, total, info.start)
  local state, absent = collect.outline(evaluation, info), collect.absent(evaluation)
  for _, metric in ipairs(evaluation.metrics) do
    if metric.conclusions[1] or metric.derived_values[1] then
      table.insert(state.concluding, metric.definition.name)
    end
  end
  state.total = collect.totals(evaluation, total, absent, info.start, true)
  local result = render(state.total, state.instruments, total.name, evaluation.notes[total.id])
  state.runs[1].results = { result }
  if scope_count > 0 then
    state.runs[1].results = render_scopes(evaluation, total, info.start, absent, remarks, result)
  end
  return state
end

return collect
