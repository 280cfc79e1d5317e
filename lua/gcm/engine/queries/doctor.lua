-- What this machine can count and trace, found by trying it on gcm's own thread.
local Machine = require "gcm.counters.machine"
local catalogue = require "gcm.counters.catalogue"
local counting = require "gcm.counters.counting"
local failure = require "gcm.script.failure"
local names = require "gcm.counters.names"
local native = require "gcm.native.counters"

---@class gcm.Ability
---@field name string
---@field available boolean
---@field detail? string why not and what to do, or what limits it
---@field [string] any for a counter, also what the catalogue says

---@param machine gcm.Machine
---@param counter gcm.Counter
---@return gcm.Ability
local function try(machine, counter)
  local meter <close> = native.meter()
  local open = counting.open(meter, { { counter } }, machine)[1]
  return {
    name = counter.name,
    available = not open.missing,
    detail = open.missing
      or open.from_usage and "through getrusage, for `gcm stat` and regions"
      or open.user_only and counter.unit ~= "ns" and "user mode only, unless kernel.perf_event_paranoid is 1"
      or nil,
  }
end

---@param machine gcm.Machine
---@param lists string[]
---@return gcm.Ability[]
local function try_all(machine, lists)
  local groups, problem = names.parse(lists, machine)
  local findings = {}
  for _, group in ipairs(groups or failure.usage("%s", problem)) do
    for _, counter in ipairs(group) do
      local finding, entry = try(machine, counter), catalogue.find(counter.name)
      finding.unit, finding.better, finding.period = counter.unit, counter.better, counter.period
      finding.minimum_period, finding.aliases = counter.minimum_period, entry and entry.aliases
      table.insert(findings, finding)
    end
  end
  return findings
end

---@param name string
---@param problem string|false|nil
---@return gcm.Ability
local function finding(name, problem)
  return { name = name, available = not problem, detail = problem or nil }
end

---@param machine gcm.Machine
---@return gcm.Ability[]
local function tracing(machine)
  local own, switch = table.unpack(try_all(machine, { "cpu-clock:u", "sched:sched_switch" }))
  local own_problem, switch_problem = not own.available and own.detail, not switch.available and switch.detail
  local may_trace_all = machine:privileged() or machine:paranoia() == -1
  local has_schedstat = machine.read("/proc/self/schedstat")
  local has_cpu_stat = machine.read("/sys/fs/cgroup/cpu.stat") or machine.read("/sys/fs/cgroup/cpu/cpu.stat")
  return {
    finding("samples and context switches of your own processes", own_problem),
    finding("why threads wait, estimated from /proc", not has_schedstat and "the kernel has no schedstat"),
    finding("wakeups and why threads wait", own_problem or switch_problem),
    finding(
      "who else had the CPU",
      own_problem or switch_problem or not may_trace_all and "tracing all CPUs needs root or CAP_PERFMON"
    ),
    finding("throttling by a CPU quota", not has_cpu_stat and "no cpu.stat is mounted under /sys/fs/cgroup"),
  }
end

---@param wanted string[] counters; none: the whole catalogue
---@param answer fun(report: table)
return function(wanted, answer)
  local machine, pmus, all = Machine.here(), {}, {}
  for i, pmu in ipairs(machine:core_pmus()) do
    pmus[i] = pmu.name
  end
  for i, entry in ipairs(catalogue.entries) do
    all[i] = entry.name
  end
  answer {
    kernel = machine.read("/proc/sys/kernel/osrelease"),
    perf_event_paranoid = machine:paranoia(),
    privileged = machine:privileged(),
    pmus = pmus,
    counters = try_all(machine, wanted[1] and wanted or all),
    tracing = tracing(machine),
  }
end
