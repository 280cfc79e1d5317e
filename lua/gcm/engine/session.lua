-- What an engine holds between calls.
local failure = require "gcm.script.failure"
local settings = require "gcm.engine.settings"
local states = require "gcm.result.state"

---@class gcm.Session
---@field mode "reading"|"pushing"|"measuring" says where gcm_push sends an event
---@field followed? gcm.Followed the recording that gcm_follow is reading
---@field settings gcm.Settings
---@field loaded gcm.Defined[]
---@field loads string[][] every gcm_load so far, to set up further engines alike
---@field state gcm.State the runs since the last gcm_finish
---@field siblings_read table<string, true> files that one of those runs has read as siblings
---@field finished? gcm.State what `result` was made from
---@field result? gcm.Result
local session = {
  mode = "reading",
  settings = settings.new(),
  loaded = {},
  loads = {},
  state = states.new(),
  siblings_read = {},
}

---@return gcm.Defined[]
function session.metrics()
  if session.settings.report_metrics and not session.loaded[1] then
    return session.settings.report_metrics
  end
  if not session.loaded[1] then
    failure.usage("no metric is loaded; `gcm list` shows them")
  end
  return session.loaded
end

---Totals a further run, or the runs of a saved state.
---@param state gcm.State
function session.add(state)
  local merged, why = states.merge(session.state, state)
  session.state = merged or failure.input("%s", why)
end

return session
