-- Reads many traces at a time, on further engines that are set up like this one. Their states are
-- totalled in the order of the traces, so the result is that of one engine.
local files = require "gcm.native.files"
local jobs = require "gcm.native.jobs"
local session = require "gcm.engine.session"
local state_file = require "gcm.result.state_file"

local parallel = {}

---@param traces string[] a run each
---@param workers integer
function parallel.read(traces, workers)
  local identities, sizes, done, total = {}, {}, 0, 0
  for i, trace in ipairs(traces) do
    local kind, identity, size = files.stat(trace)
    identities[i], sizes[i] = identity, kind and size or 0
    total = total + sizes[i]
  end
  local pool <close> =
    jobs.start({ settings = session.settings.given, loads = session.loads }, traces, workers)
  for i = 1, #traces do
    local answer = pool:next(done, total)
    if not answer then
      session.state.partial = true
      return
    elseif not session.siblings_read[identities[i]] then
      session.add(state_file.unpack(answer.state) --[[@as gcm.State]])
      for _, sibling in ipairs(answer.siblings) do
        session.siblings_read[sibling] = true
      end
    end
    done = done + sizes[i]
  end
end

return parallel
