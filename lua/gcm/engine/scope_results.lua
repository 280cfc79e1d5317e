-- The results of a recording's scopes, of which there can be hundreds of thousands. Nothing is kept of
-- one as Lua tables once the next has begun.
local Renderer = require "gcm.result.renderer"
local finishing = require "gcm.engine.finishing"
local names = require "gcm.result.names"
local needed = require "gcm.result.needed"
local packed = require "gcm.native.packed"
local scope_list = require "gcm.result.scope_list"
local tables = require "gcm.util.tables"

local scope_results = {}

---Runs m:finish for every scope but the total. Returns what the callbacks said of each scope, packed,
---since they may say much the same of very many.
---@param evaluation gcm.Evaluation
---@param total gcm.ScopePart
---@param origin? integer
---@return {missing?: table<string, string>, notes?: string[]}[]
function scope_results.finish(evaluation, total, origin)
  local remarks = packed.new()
  local has_callbacks = tables.any(evaluation.metrics, function(metric)
    return metric.finishes[1] or metric.conclusions[1]
  end)
  local has_notes = next(evaluation.notes, (next(evaluation.notes))) ~= nil -- beside the total's
  if has_callbacks or has_notes then
    for _, part in evaluation.scoping:each(total, origin) do
      finishing.run_callbacks(evaluation, part.id, part)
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
    if
      take
      and not absent[name]
      and (is_evidence or names.is_in_result(declaration, evaluation.declarations))
    then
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
function scope_results.render(evaluation, total, origin, absent, remarks, total_result)
  local with_tables = needed.in_scopes(evaluation)
  local sources = sources_of_scopes(evaluation, absent, with_tables)
  local list = scope_list.builder(Renderer.new(evaluation.declarations, absent, with_tables), total_result)
  local everywhere = { missing = {} }
  finishing.set_missing(everywhere, absent)
  local missing_everywhere = { __index = everywhere.missing }
  for place, part in evaluation.scoping:each(total, origin) do
    local missing, remark = setmetatable({}, missing_everywhere), remarks[place]
    local totals = { runs = 1, wall = part.wall, ops = part.ops, data = {}, missing = missing }
    if remark then
      finishing.set_missing(totals, remark.missing)
    end
    for _, source in ipairs(sources) do
      finishing.set_data(totals, source.name, source.take(source.instrument, part.id, origin))
    end
    finishing.derive(evaluation, totals, missing)
    list:add(totals, part.name, remark and remark.notes)
  end
  return list:results()
end

return scope_results
