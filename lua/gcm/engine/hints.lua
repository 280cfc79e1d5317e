-- What to tell someone whose trace can supply none of the metrics that they asked for.
local failure = require "gcm.script.failure"
local coverage = require "gcm.result.coverage"
local library = require "gcm.script.library"
local text = require "gcm.util.text"
local types = require "gcm.native.types"
local units = require "gcm.util.units"

local hints = {}

local SHOWN_TYPES = 6
local SAMPLED_EVENTS = 20000

---@param state gcm.State of one run
---@return boolean
local function has_no_values(state)
  local total = state.runs[1].results[1]
  return next(total.missing) ~= nil and not next(coverage.measured_metrics(total, state.instruments))
end

---While the recording is open.
---@param state gcm.State of one run
function hints.list_contents(state)
  local total = state.runs[1].results[1]
  if not has_no_values(state) then
    return
  end
  local held = {}
  for _, name in ipairs(types.matching("*")) do
    local _, _, count, origin = types.status(name)
    if origin ~= "uniform" and count > 0 then
      table.insert(held, { name = name, count = count })
    end
  end
  table.sort(held, function(a, b)
    return a.count > b.count or (a.count == b.count and a.name < b.name)
  end)
  local words = {}
  for i = 1, math.min(#held, SHOWN_TYPES) do
    words[i] = ("%s (%s)"):format(held[i].name, units.format(held[i].count, "count"))
  end
  if held[SHOWN_TYPES + 1] then
    words[#words + 1] = "and " .. text.counted(#held - SHOWN_TYPES, "more type")
  end
  table.insert(total.notes, ("It holds %s."):format(words[1] and table.concat(words, ", ") or "no events"))
end

---Reads the start of the trace again, with every shipped metric.
---@param state gcm.State of one run
---@param input gcm.FileInput
---@param evaluate fun(input: gcm.RunInput, settings: gcm.Settings, metrics: gcm.Defined[]): gcm.State
function hints.name_fitting_metrics(state, input, evaluate)
  local total = state.runs[1].results[1]
  if not has_no_values(state) or state.partial then
    return
  end
  input.most_events = SAMPLED_EVENTS
  local all = not input.has_pipe
    and failure.unless_bad_input(function()
      local settings = require("gcm.engine.settings").new()
      return evaluate(input, settings, library.shipped_metrics())
    end)
  if not all then
    table.insert(total.notes, "`gcm report` runs the shipped metrics that fit it.")
    return
  end
  local fitting, names = coverage.measured_metrics(all.runs[1].results[1], all.instruments), {}
  for _, metric in ipairs(all.metrics) do
    if fitting[metric.name] then
      table.insert(names, metric.name)
    end
  end
  table.insert(
    total.notes,
    names[1] and ("These shipped metrics fit it: %s."):format(table.concat(names, ", "))
      or "No shipped metric fits it; `gcm events` shows what a script of your own could read."
  )
end

return hints
