-- Finds the cgroups that limit a process's CPU time, and reads their cpu.stat (v1 and v2).
local proc = require "gcm.record.proc"

local cgroup = {}

local MOUNT = "%f[^\n\0]%S+ %S+ %S+ (%S+) (%S+) [^\n]- %- (%S+) %S+ ([^\n]*)"

---@param text string as mountinfo writes it
---@return string
local function unescape(text)
  return (text:gsub("\\([0-3][0-7][0-7])", function(octal)
    return string.char(tonumber(octal, 8))
  end))
end

---The directory of the cgroup with the CPU controller, and the mount point above it.
---@param membership string /proc/PID/cgroup
---@param mounts string /proc/self/mountinfo
---@return string? directory
---@return string top
function cgroup.locate(membership, mounts)
  local path, is_v1 = membership:match("%f[^\n\0]0::([^\n]*)"), false
  for controllers, v1_path in membership:gmatch("%f[^\n\0]%d+:([^:\n]+):([^\n]*)") do
    if ("," .. controllers .. ","):find(",cpu,", 1, true) then
      path, is_v1 = v1_path, true
    end
  end
  for root, top, type, options in mounts:gmatch(MOUNT) do
    local fits = is_v1 and type == "cgroup" and ("," .. options .. ","):find(",cpu,", 1, true)
      or not is_v1 and type == "cgroup2"
    root, top = unescape(root):gsub("/$", ""), unescape(top)
    if path and fits and (path .. "/"):sub(1, #root + 1) == root .. "/" and not path:find("^/%.%.") then
      return top .. path:sub(#root + 1):gsub("/$", ""), top
    end
  end
  return nil, ""
end

---@param text string?
---@param scale integer
---@return integer?
local function scaled(text, scale)
  return text and math.tointeger(tonumber(text) * scale)
end

---@param directory string
---@return integer? quota ns of CPU time per period; nil without a limit
---@return integer? period
function cgroup.quota(directory)
  local limit = proc.read_file(directory .. "/cpu.max")
    or (proc.read_file(directory .. "/cpu.cfs_quota_us") or "")
      .. (proc.read_file(directory .. "/cpu.cfs_period_us") or "")
  local quota, period = limit:match("^(%d+)%s+(%d+)")
  return scaled(quota, 1000), scaled(period, 1000)
end

---Whether the mount starts at the true root, and not at a container's own cgroup.
---@param top string
---@return boolean
local function shows_all(top)
  if proc.read_file(top .. "/cgroup.controllers") then
    return not proc.read_file(top .. "/cgroup.type")
  end
  return proc.read_file(top .. "/release_agent") ~= nil
end

---From Linux 6.6 on, this is how long a cgroup was throttled by any quota, its own or one above it.
---@param directory string
---@return integer? ns
function cgroup.throttled_by_any(directory)
  local text = proc.read_file(directory .. "/cpu.stat.local") or ""
  return scaled(text:match("throttled_usec (%d+)"), 1000) or scaled(text:match("throttled_time (%d+)"), 1)
end

---The cgroups whose statistics tell of a process's throttling. A quota further up holds too.
---@param directory string the process's own
---@param top string
---@return string[] directories none if there may be a quota that cannot be seen
---@return boolean is_local whether to ask `throttled_by_any`
function cgroup.limiting(directory, top)
  local found, above, is_whole = {}, directory, shows_all(top)
  while #above >= #top do
    if not is_whole and cgroup.throttled_by_any(above) then
      return { above }, true
    elseif cgroup.quota(above) then
      table.insert(found, above)
    end
    above = above:match("^(.*)/") or ""
  end
  if is_whole and not found[1] then
    return { directory }, false
  end
  return found, false
end

---@param directory string
---@return {periods?: integer, throttled_periods?: integer, throttled_time?: integer, usage?: integer}?
function cgroup.read(directory)
  local text = proc.read_file(directory .. "/cpu.stat")
  if not text then
    return nil
  end
  local stat = {}
  for key, value in text:gmatch("%f[%w_]([%w_]+) (%d+)") do
    stat[key] = value
  end
  return {
    periods = scaled(stat.nr_periods, 1),
    throttled_periods = scaled(stat.nr_throttled, 1),
    throttled_time = scaled(stat.throttled_usec, 1000) or scaled(stat.throttled_time, 1),
    usage = scaled(stat.usage_usec, 1000)
      or scaled((proc.read_file(directory .. "/cpuacct.usage") or ""):match("%d+"), 1),
  }
end

return cgroup
