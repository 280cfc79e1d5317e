-- The run that a host's pushed events form.
local Evaluation = require "gcm.engine.evaluation"
local PushedInput = require "gcm.engine.pushed_input"
local collect = require "gcm.engine.collect"
local passes = require "gcm.engine.passes"
local recording = require "gcm.native.recording"
local session = require "gcm.engine.session"

local pushing = {}

-- The first events wait, so that m:has and the start of a short list are known as they are for a
-- file. With --by iteration all of them do, for the first pass.
local HELD_LIMIT = 4096

---@type gcm.PushedInput?
local input
---@type gcm.Evaluation? once events are delivered as they come
local streaming

---@param name string
---@param fields table
function pushing.push(name, fields)
  local current, evaluation = input or PushedInput.new(), streaming
  -- An error gives the run up.
  input, streaming = nil, nil
  if evaluation then
    current:deliver(name, fields)
  else
    session.metrics()
    current:hold(name, fields)
    if #current.events >= HELD_LIMIT and not session.settings.by.iteration then
      evaluation = passes.start(current, session.settings, session.metrics())
      current:read()
      current.events = {}
    end
  end
  input, streaming = current, evaluation
end

---The run that is under way, or a new one with this name.
---@param name string
---@return gcm.PushedInput
function pushing.run(name)
  input = input or PushedInput.new(name)
  return input
end

---The loaded metrics as built, to learn what they ask for.
---@return gcm.MetricEvaluator[]
function pushing.metrics()
  if streaming then
    return streaming.metrics
  end
  local evaluation <close> = Evaluation.open(PushedInput.new(), session.settings)
  evaluation:build(session.metrics())
  return evaluation.metrics
end

---Ends the run, if there is one.
function pushing.finish()
  local current, evaluation <close> = input, streaming
  input, streaming = nil, nil
  if evaluation then
    recording.drain()
    evaluation:flush()
    session.add(collect.state(evaluation))
  elseif current then
    session.add(passes.whole(current, session.settings, session.metrics()))
  end
end

return pushing
