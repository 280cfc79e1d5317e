-- Writes `samples`: memory, cpu.stat, pressure and marks. gcm.sources.samples reads it.
local pressure = require "gcm.record.pressure"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses
local throttling = require "gcm.record.throttling"

local samples = {}

local MS = 1000000
local FIRST_INTERVAL, MEMORY_INTERVAL, SLOWEST_INTERVAL = 5 * MS, 50 * MS, 1000 * MS
-- With many processes, looking less often keeps the cost to this part of one CPU.
local CPU_SHARE = 1 / 400

---@param session gcm.RecordSession
---@param kind string
---@param ... integer|string|nil
local function write(session, kind, ...)
  local words = table.pack(...)
  for index = 1, words.n do
    words[index] = words[index] or "-"
  end
  session.directory:append("samples", ("%d %s %s\n"):format(processes.now(), kind, table.concat(words, " ")))
end

samples.write = write

---The kernel keeps the peaks, so one that came and went between two looks is still reported.
---@param session gcm.RecordSession
---@param member gcm.Member|{before?: gcm.ProcessStatus}
local function sample_memory(session, member)
  local now, before = member.status, member.before
  if not now.resident then
    return
  end
  local function missed(key)
    local peak = now[key .. "_peak"]
    local earlier = before and before[key .. "_peak"] or session.options.pid and peak or 0
    return peak > now[key] and peak > earlier and peak or nil
  end
  local name = now.name:gsub("%c", "?")
  if missed("resident") or missed("virtual") then
    write(session, "memory", member.pid, missed("resident"), missed("virtual"), name)
  end
  write(session, "memory", member.pid, now.resident, now.virtual, name)
  member.before = now
end

---Notes when the recording begins and ends, so that a reader can tell if it was cut short.
---@param session gcm.RecordSession
function samples.frame(session)
  write(session, "recording", "begins")
  session:at_close(function()
    write(session, "recording", "ends")
  end)
end

---@param session gcm.RecordSession
---@param counter string
---@param why string
function samples.note_unavailable(session, counter, why)
  write(session, "unavailable", counter:gsub("%s", ""), why)
end

---Samples the session's processes from now on.
---@param session gcm.RecordSession
function samples.start(session)
  local note_cgroups = throttling.start(session)
  pressure.start(session)
  local interval = FIRST_INTERVAL
  session.loop:after(0, function()
    local began = processes.now("cpu")
    session:look_around()
    for _, member in pairs(session.tree.members) do
      sample_memory(session, member)
      note_cgroups(member)
    end
    local affordable = math.floor((processes.now("cpu") - began) / CPU_SHARE)
    -- A short program is seen often at its start, whatever that costs.
    interval = math.min(interval * 2, math.max(MEMORY_INTERVAL, affordable), SLOWEST_INTERVAL)
    return interval
  end)
end

return samples
