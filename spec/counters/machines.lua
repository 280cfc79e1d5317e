-- Made-up machines, as /sys and /proc would describe them.
local Machine = require "gcm.counters.machine"

local machines = {}

local DEVICES = "/sys/bus/event_source/devices/"

local function machine(pmu_files, other_files)
  local files = {
    ["/proc/cpuinfo"] = "vendor_id\t: GenuineIntel",
    ["/proc/sys/kernel/perf_event_paranoid"] = "2",
    ["/proc/self/status"] = "CapEff:\t0000000000000000\nSeccomp:\t0",
    ["/sys/kernel/tracing/events/header_page"] = "",
    ["/sys/kernel/tracing/events/sched/sched_switch/id"] = "314",
  }
  local pmus = {}
  for path, text in pairs(pmu_files) do
    files[DEVICES .. path] = text
    pmus[#pmus + 1] = path:match("^(.*)/type$")
  end
  for path, text in pairs(other_files or {}) do
    files[path] = text
  end
  table.sort(pmus)
  return Machine.new({
    read = function(path)
      return files[path]
    end,
    list = function()
      return pmus
    end,
    encode = function() end,
    suggest = function()
      return ""
    end,
  })
end

function machines.virtual()
  return machine({ ["software/type"] = "1" })
end

function machines.plain(other_files)
  return machine({
    ["cpu/type"] = "4",
    ["cpu/format/event"] = "config:0-7,32-35",
    ["cpu/format/umask"] = "config:8-15",
    ["cpu/format/edge"] = "config:18",
    ["cpu/format/ldlat"] = "config1:0-15",
    ["cpu/events/mem-loads"] = "event=0xcd,umask=0x1,ldlat=3",
  }, other_files)
end

function machines.arm()
  return machine(
    { ["armv8/type"] = "8", ["armv8/cpus"] = "0-3" },
    { ["/proc/cpuinfo"] = "CPU implementer\t: 0x41" }
  )
end

function machines.hybrid()
  return machine({
    ["cpu_core/type"] = "4",
    ["cpu_core/cpus"] = "0-7",
    ["cpu_atom/type"] = "10",
    ["cpu_atom/cpus"] = "8-15",
  })
end

return machines
