-- Samples cpu.stat of the cgroups whose quotas hold for the recorded processes.
local cgroup = require "gcm.record.cgroup"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses

local throttling = {}

local MS = 1000000
-- With a quota; with one that may be there unseen; and with none.
local QUOTA_INTERVAL, UNSEEN_INTERVAL, SLOWEST_INTERVAL = 10 * MS, 50 * MS, 250 * MS
local IDLE_AFTER, IDLE_INTERVAL = 1000 * MS, 30 * MS
-- A quota can be set, and a process moved, at any time.
local LOCATE_INTERVAL, FORGET_AFTER = 200 * MS, 3000 * MS

---@class gcm.WatchedCgroup
---@field id integer stands for its path, which stays out of the recording
---@field directory string
---@field is_local boolean see `cgroup.limiting`
---@field pid integer
---@field cpus integer that it may use
---@field quota? integer
---@field period? integer
---@field refreshed integer when a recorded process was last seen in it
---@field usage? integer at the last reading
---@field busy_at? integer when that last rose by much
---@field has_throttled? boolean

---@param session gcm.RecordSession
---@param group gcm.WatchedCgroup
local function sample(session, group)
  local stat = cgroup.read(group.directory)
  if not stat then
    return
  end
  local throttled = group.is_local and cgroup.throttled_by_any(group.directory) or stat.throttled_time
  local counts = ("%s %s %s"):format(stat.periods or "-", stat.throttled_periods or "-", throttled or "-")
  local rest = ("%s %s %s %d"):format(stat.usage or "-", group.quota or "-", group.period or "-", group.cpus)
  local line = ("%d cpu %d %d %s %s\n"):format(processes.now(), group.pid, group.id, counts, rest)
  session.directory:append("samples", line)
  group.has_throttled = (throttled or 0) > 0
  if not stat.usage or stat.usage - (group.usage or 0) > 2 * MS then
    group.busy_at = processes.now()
  end
  group.usage = stat.usage
end

---@param session gcm.RecordSession
---@param group gcm.WatchedCgroup
---@param watched table<string, gcm.WatchedCgroup>
local function keep_sampling(session, group, watched)
  session.loop:after(0, function(now)
    if now - group.refreshed > FORGET_AFTER then
      watched[group.directory] = nil
      return nil
    end
    sample(session, group)
    if group.quota or (group.is_local and group.has_throttled) then
      return now - (group.busy_at or now) > IDLE_AFTER and IDLE_INTERVAL or QUOTA_INTERVAL
    end
    return group.is_local and UNSEEN_INTERVAL or SLOWEST_INTERVAL
  end)
end

---@param pid integer
---@return integer
local function usable_cpus(pid)
  local list, count = (proc.read(pid, "status") or ""):match("\nCpus_allowed_list:%s*(%S+)") or "", 0
  for first, last in list:gmatch("(%d+)%-?(%d*)") do
    count = count + (tonumber(last) or tonumber(first)) - tonumber(first) + 1
  end
  local online = processes.self().cpus
  return count > 0 and math.min(count, online) or online
end

---Returns a function that notes which cgroups hold a process.
---@param session gcm.RecordSession
---@return fun(member: gcm.Member)
function throttling.start(session)
  local mounts = proc.read("self", "mountinfo") or ""
  local watched, count = {}, 0 ---@type table<string, gcm.WatchedCgroup>, integer
  local located, located_at = {}, 0 -- the memberships that have lately been looked into
  session:at_close(function()
    for _, group in pairs(watched) do
      sample(session, group)
    end
  end)
  return function(member)
    local membership, now = proc.read(member.pid, "cgroup") or "", processes.now()
    if now - located_at > LOCATE_INTERVAL then
      located, located_at = {}, now
    end
    if located[membership] then
      return
    end
    located[membership] = true
    local own, top = cgroup.locate(membership, mounts)
    if not own then
      return
    end
    local directories, is_local = cgroup.limiting(own, top)
    for _, directory in ipairs(directories) do
      local group = watched[directory]
      if not group then
        count = count + 1
        group = { id = count, directory = directory, is_local = is_local, pid = 0, cpus = 0, refreshed = 0 }
        watched[directory] = group
        keep_sampling(session, group, watched)
      end
      group.refreshed = now
      group.pid = session.tree.members[group.pid] and group.pid or member.pid
      group.quota, group.period = cgroup.quota(directory)
      group.cpus = usable_cpus(member.pid)
    end
  end
end

return throttling
