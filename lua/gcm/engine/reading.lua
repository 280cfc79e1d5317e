-- Reads traces as runs of the session.
local FileInput = require "gcm.engine.file_input"
local failure = require "gcm.script.failure"
local files = require "gcm.native.files"
local passes = require "gcm.engine.passes"
local recording = require "gcm.native.recording"
local session = require "gcm.engine.session"
local states = require "gcm.result.state"

local reading = {}

---@param traces string[] one recording
---@param alone? boolean it is the only run, so say which metrics would fit if none has a value
---@return gcm.State? state nil if an earlier run has read the file as a sibling
function reading.state_of(traces, alone)
  local _, identity = files.stat(traces[1] or "")
  if #traces == 1 and session.siblings_read[identity] then
    return nil
  end
  local input <close> = FileInput.new(traces)
  local _ <close> = setmetatable({}, { __close = recording.close })
  local state = passes.whole(input, session.settings, session.metrics())
  for _, sibling in ipairs(input.siblings) do
    session.siblings_read[sibling] = true
  end
  if alone and not session.settings.report then
    require("gcm.engine.hints").name_fitting_metrics(state, input, passes.whole)
  end
  return state
end

---The same for one of many: a bad file gives a state that says so.
---@param trace string
---@return gcm.State?
function reading.state_or_complaint(trace)
  local state, why = failure.unless_bad_input(function()
    return reading.state_of({ trace })
  end)
  if why then
    state = states.new()
    state.inputs[1], state.warnings[1] = { path = trace, error = why }, why
  end
  return state
end

---@param traces string[] a run each
function reading.each(traces)
  local workers = math.min(session.settings.jobs or require("gcm.native.jobs").cpus(), #traces)
  if workers > 1 then
    return require("gcm.engine.parallel").read(traces, workers)
  end
  for _, trace in ipairs(traces) do
    if recording.interrupted() then
      session.state.partial = true
      return
    end
    session.add(reading.state_or_complaint(trace) or states.new())
  end
end

return reading
