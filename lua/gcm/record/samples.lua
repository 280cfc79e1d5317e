-- Writes `samples`: memory, cpu.stat and the program's marks. gcm.sources.samples reads it.
local cgroup = require "gcm.record.cgroup"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses

local samples = {}

local MS = 1000000
local FIRST_INTERVAL, MEMORY_INTERVAL, SLOWEST_INTERVAL = 5 * MS, 50 * MS, 1000 * MS
local QUOTA_INTERVAL = 10 * MS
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

---@class gcm.WatchedCgroup
---@field id integer stands for its path, which stays out of the recording
---@field pid integer
---@field quota? integer
---@field period? integer
---@field refreshed integer

---Returns a function that notes which cgroups hold a process.
---@param session gcm.RecordSession
---@return fun(member: gcm.Member|{membership?: string, located?: integer})
local function watch_cgroups(session)
  local mounts = proc.read("self", "mountinfo") or ""
  local watched, count = {}, 0 ---@type table<string, gcm.WatchedCgroup>, integer
  local function sample(directory, group)
    local stat = cgroup.read(directory)
    if stat then
      write(
        session,
        "cpu",
        group.pid,
        group.id,
        stat.periods,
        stat.throttled_periods,
        stat.throttled_time,
        stat.usage,
        group.quota,
        group.period
      )
    end
  end
  local function watch(directory)
    count = count + 1
    local group = { id = count }
    session.loop:after(0, function(now)
      if now - group.refreshed > 3 * SLOWEST_INTERVAL then
        watched[directory] = nil
        return nil
      end
      if not group.quota then
        group.quota, group.period = cgroup.quota(directory) -- one may have been set since
      end
      sample(directory, group)
      return group.quota and QUOTA_INTERVAL or SLOWEST_INTERVAL
    end)
    return group
  end
  session:at_close(function()
    for directory, group in pairs(watched) do
      sample(directory, group)
    end
  end)
  return function(member)
    local membership, now = proc.read(member.pid, "cgroup") or "", processes.now()
    if membership == member.membership and now - member.located < SLOWEST_INTERVAL then
      return
    end
    member.membership, member.located = membership, now
    local own, top = cgroup.locate(membership, mounts)
    for _, directory in ipairs(own and cgroup.limiting(own, top) or {}) do
      local group = watched[directory] or watch(directory)
      watched[directory], group.refreshed = group, now
      group.pid = session.tree.members[group.pid] and group.pid or member.pid
      group.quota, group.period = cgroup.quota(directory)
    end
  end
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
  local note_cgroups = watch_cgroups(session)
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
