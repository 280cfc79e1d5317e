-- Reads many traces at a time, on further engines that are set up like this one. Their states are
-- totalled in the order of the traces, so the result is that of one engine.
local files = require "gcm.native.files"
local jobs = require "gcm.native.jobs"
local session = require "gcm.runtime.session"
local stored = require "gcm.result.stored"
local tables = require "gcm.tables"

local parallel = {}

---In a worker, once.
---@param setup {settings: string[][], loads: string[][]}
function parallel.set_up(setup)
  local runtime = require "gcm.runtime"
  for _, setting in ipairs(setup.settings) do
    runtime.configure(setting[1], setting[2])
  end
  runtime.configure("jobs", "1")
  for _, load in ipairs(setup.loads) do
    runtime.load(load[1], load[2])
  end
end

---In a worker, for each trace.
---@param trace string
---@return {state: table, siblings: string[]}
function parallel.work(trace)
  session.claimed = {}
  local state = require("gcm.runtime.reading").state_or_complaint(trace) --[[@as gcm.State]]
  return { state = stored.pack(state), siblings = tables.sorted_keys(session.claimed) }
end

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
    elseif not session.claimed[identities[i]] then
      session.add(stored.unpack(answer.state) --[[@as gcm.State]])
      for _, sibling in ipairs(answer.siblings) do
        session.claimed[sibling] = true
      end
    end
    done = done + sizes[i]
  end
end

return parallel
