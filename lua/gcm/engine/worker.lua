-- The side of `--jobs` that runs in a worker's engine.
local engine = require "gcm.engine"
local reading = require "gcm.engine.reading"
local session = require "gcm.engine.session"
local state_file = require "gcm.result.state_file"
local tables = require "gcm.util.tables"

local worker = {}

---This is called once.
---@param setup {settings: string[][], loads: string[][]}
function worker.set_up(setup)
  for _, setting in ipairs(setup.settings) do
    engine.configure(setting[1], setting[2])
  end
  engine.configure("jobs", "1")
  for _, load in ipairs(setup.loads) do
    engine.load(load[1], load[2])
  end
end

---This is called for each trace.
---@param trace string
---@return {state: table, siblings: string[]}
function worker.work(trace)
  session.siblings_read = {}
  local state = reading.state_or_complaint(trace) --[[@as gcm.State]]
  return { state = state_file.pack(state), siblings = tables.sorted_keys(session.siblings_read) }
end

return worker
