-- What the metrics' m:conclude says of the total of several runs, for which no recording is open.
local Evaluation = require "gcm.engine.evaluation"
local PushedInput = require "gcm.engine.pushed_input"
local collect = require "gcm.engine.collect"
local failure = require "gcm.script.failure"
local library = require "gcm.script.library"
local session = require "gcm.engine.session"
local tables = require "gcm.util.tables"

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

---Shipped metrics work on what they have gathered themselves, so a failure is the state's fault.
---@param evaluation gcm.Evaluation
local function conclude_or_blame_state(evaluation)
  local done, why = pcall(collect.conclude, evaluation)
  if not done and type(why) == "string" and why:find("^%S+:%d+: ") then
    failure.input("a saved state is damaged; write it again (%s)", why)
  elseif not done then
    error(why, 0)
  end
end

---@param state gcm.State
---@return string[] notes
return function(state)
  local metrics = {}
  for _, name in ipairs(state.concluding) do
    metrics[#metrics + 1] = metric_named(name)
  end
  local evaluation <close> = Evaluation.open(PushedInput.new(), session.settings)
  evaluation:build(metrics)
  evaluation.merged = state.total
  if tables.any(metrics, function(metric)
    return not metric.shipped
  end) then
    collect.conclude(evaluation)
  else
    conclude_or_blame_state(evaluation)
  end
  return evaluation.notes[0] or {}
end
