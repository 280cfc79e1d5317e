-- The steps that end a scope, whether it is the total or one of many.
local scopes = require "gcm.native.scopes"
local tables = require "gcm.util.tables"

local finishing = {}

local SMALL_HEAP_KB = 8 * 1024

local left_kb = 0 -- by the last collection here

---Lua lets its heap double between collections. Before the result's tables are made, a heap that is
---large makes room for them instead.
function finishing.make_room()
  if collectgarbage("count") > SMALL_HEAP_KB then
    collectgarbage()
    left_kb = collectgarbage("count")
  end
end

---The same at the end of a run. The heap also holds the runs before, so to collect after each of
---thousands would take quadratic time.
function finishing.make_room_if_grown()
  if collectgarbage("count") > 1.25 * left_kb then
    finishing.make_room()
  end
end

---@param evaluation gcm.Evaluation
---@param scope integer
---@param part? gcm.ScopePart without one, only m:conclude is run
function finishing.run_callbacks(evaluation, scope, part)
  evaluation.finishing = scope
  scopes.confine(scope)
  for _, metric in ipairs(evaluation.metrics) do
    if part then
      for _, callback in ipairs(metric.finishes) do
        -- `name` goes into the result, where a script must not be able to change it.
        local shown = tables.copy(part)
        shown.name = nil
        callback(shown)
      end
    end
    for _, callback in ipairs(metric.conclusions) do
      callback()
    end
  end
  evaluation.finishing = nil
  scopes.confine(nil)
end

---Computes the values of m:derived from what the totals hold.
---@param evaluation gcm.Evaluation
---@param totals gcm.Totals
---@param left_out? table<string, any> those that the script has called missing
function finishing.derive(evaluation, totals, left_out)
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

---@param totals gcm.Totals
---@param reasons? table<string, string>
function finishing.set_missing(totals, reasons)
  for name, why in pairs(reasons or {}) do
    totals.missing[name] = { why = why, runs = 1, wall = totals.wall, ops = totals.ops }
  end
end

---@param totals gcm.Totals
---@param name string
---@param data table[]
---@param omitted? integer
function finishing.set_data(totals, name, data, omitted)
  totals.data[name] = data
  if omitted and omitted > 0 then
    totals.omitted = totals.omitted or {}
    totals.omitted[name] = omitted
  end
end

return finishing
