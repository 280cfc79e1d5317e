-- What the metrics' m:conclude says of the total of several runs, for which no recording is open.
local Evaluation = require "gcm.runtime.evaluation"
local PushedFeed = require "gcm.runtime.pushed_feed"
local harvest = require "gcm.runtime.harvest"
local library = require "gcm.runtime.library"
local session = require "gcm.runtime.session"
local tables = require "gcm.tables"

---The name may come from a saved state, so it is never taken for a path.
---@param name string
---@return gcm.Defined?
local function metric_named(name)
  for _, metric in ipairs(session.loaded) do
    if metric.name == name then
      return metric
    end
  end
  return tables.find(library.metric_names(), name) and library.load(name)[1]
end

---@param state gcm.State
---@return string[] notes
return function(state)
  local metrics = {}
  for _, name in ipairs(state.concluding) do
    metrics[#metrics + 1] = metric_named(name)
  end
  local evaluation <close> = Evaluation.open(PushedFeed.new(), session.settings)
  evaluation:build(metrics)
  evaluation.merged = state.total
  harvest.conclude(evaluation)
  return evaluation.notes[0] or {}
end
