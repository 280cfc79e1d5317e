-- Samples how long tasks were held up for want of a CPU, a disk or memory (the kernel's pressure
-- stall information), and how long a hypervisor kept the CPUs.
local cgroup = require "gcm.record.cgroup"
local proc = require "gcm.record.proc"
local processes = require "gcm.native.processes" ---@type gcm.NativeProcesses

local pressure = {}

local INTERVAL = 1000000000
local RESOURCES = { "cpu", "io", "memory" }
local STEAL = "^cpu " .. (" %d+"):rep(7) .. " (%d+)"

---The figures of the process's cgroup if it has any, and else the machine's.
---@param pid integer
---@param mounts string
---@return string pattern for the path of a resource's file
---@return "cgroup"|"machine" of
local function locate(pid, mounts)
  local path = (proc.read(pid, "cgroup") or ""):match("%f[^\n\0]0::[^\n]*")
  local directory = path and cgroup.locate(path, mounts)
  local is_below_root = directory and proc.read_file(directory .. "/cgroup.type")
  if directory and is_below_root and proc.read_file(directory .. "/cpu.pressure") then
    return directory:gsub("%%", "%%%%") .. "/%s.pressure", "cgroup"
  end
  return "/proc/pressure/%s", "machine"
end

---@param pattern string
---@return table<string, integer> totals in ns; steal time is the mean of the CPUs
local function read_totals(pattern)
  local totals, machine = {}, processes.self()
  for _, resource in ipairs(RESOURCES) do
    local total = (proc.read_file(pattern:format(resource)) or ""):match("^some [^\n]*total=(%d+)")
    totals[resource] = total and tonumber(total) * 1000
  end
  local ticks = proc.head("/proc/stat"):match(STEAL)
  totals.steal = ticks and tonumber(ticks) * machine.tick // machine.cpus
  return totals
end

---@param session gcm.RecordSession
function pressure.start(session)
  local root, mounts = next(session.tree.members), proc.read("self", "mountinfo") or ""
  if not root then
    return
  end
  local pattern, of = locate(root, mounts)
  local before, since = read_totals(pattern), processes.now()
  local function sample()
    local totals, now, amounts = read_totals(pattern), processes.now(), {}
    for index, name in ipairs { "cpu", "io", "memory", "steal" } do
      amounts[index] = totals[name] and before[name] and math.max(totals[name] - before[name], 0) or "-"
    end
    local line = ("%d pressure %d %s %s\n"):format(now, now - since, table.concat(amounts, " "), of)
    session.directory:append("samples", line)
    before, since = totals, now
    return INTERVAL
  end
  session.loop:after(INTERVAL, sample)
  session:at_close(sample)
end

return pressure
