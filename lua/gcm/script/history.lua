-- What a metric can look back at: m:states, m:thread and m:samples. Each must be kept from the first
-- event on, and costs time, so it is kept only once a metric asks. If that is while events are being
-- read, the reading starts again.
local failure = require "gcm.script.failure"
local native = require "gcm.native.history"
local sandbox = require "gcm.script.sandbox"
local states = require "gcm.native.states"

---@alias gcm.HistoryKind "states"|"threads"|"samples"

local history = {}

---@type table<gcm.HistoryKind, fun(metric: gcm.MetricEvaluator): any>
local KEEPERS = {
  states = function()
    states.keep_history()
    return true
  end,
  threads = function(metric)
    return require("gcm.script.threads").follow(metric)
  end,
  samples = function(metric)
    local evaluation = metric.evaluation
    evaluation.samples = evaluation.samples or native.keep_samples()
    return evaluation.samples
  end,
}

---@type gcm.HistoryKind[]
history.KINDS = { "states", "threads", "samples" }

---@param metric gcm.MetricEvaluator
---@param kind gcm.HistoryKind
---@return any kept
function history.keep(metric, kind)
  local evaluation = metric.evaluation
  if not metric.history[kind] then
    if evaluation.scoping then
      evaluation.lacks_history = kind
      sandbox.is_muted = not metric.definition.shipped
      failure.expect(false, "no history of %s was kept; ask for it where the metric is built", kind)
    end
    metric.history[kind] = KEEPERS[kind](metric)
  end
  return metric.history[kind]
end

---@param metric gcm.MetricEvaluator
---@param ... any none only asks for the history
---@return gcm.ThreadState[]?
function history.states(metric, ...)
  history.keep(metric, "states")
  if select("#", ...) > 0 then
    return states.list(metric, ...)
  end
end

---@param metric gcm.MetricEvaluator
---@param ... any none only asks for the history
---@return gcm.Part[]?
function history.explain(metric, ...)
  history.keep(metric, "states")
  if select("#", ...) > 0 then
    return states.explain(metric, ...)
  end
end

---@param metric gcm.MetricEvaluator
---@param id? integer
---@param field? "tid"|"local_tid"|"thread"
---@return gcm.Thread?
function history.thread(metric, id, field)
  return history.keep(metric, "threads"):find(id, field)
end

---@param metric gcm.MetricEvaluator
---@param ... any none only asks for the history
---@return gcm.Sample[]?
---@return boolean? complete
function history.samples(metric, ...)
  local ring = history.keep(metric, "samples")
  if select("#", ...) == 0 then
    return
  end
  local from, to, tids = ...
  local usage = "m:samples takes two times, and a list of tids if you like"
  failure.expect(math.type(from) and math.type(to) and (tids == nil or type(tids) == "table"), usage)
  local wanted
  if tids then
    wanted = {}
    for _, tid in ipairs(tids) do
      wanted[tid] = true
    end
  end
  return native.samples(ring, math.ceil(from), math.ceil(to), wanted)
end

return history
