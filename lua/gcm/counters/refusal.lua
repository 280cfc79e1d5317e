-- Says why the kernel refused an event, and what to do about it.
local Machine = require "gcm.counters.machine"

local refusal = {}

local ERRNO = {
  EPERM = 1,
  ENOENT = 2,
  ESRCH = 3,
  EACCES = 13,
  EBUSY = 16,
  ENODEV = 19,
  EINVAL = 22,
  EMFILE = 24,
  ENOSPC = 28,
  ENOSYS = 38,
  EOPNOTSUPP = 95,
}

local NO_PMU = "this machine has no hardware counters (most virtual machines hide them); "
  .. "use bare metal or a VM with a virtual PMU, or count task-clock"

---@param code integer
---@return boolean
function refusal.is_denial(code)
  return code == ERRNO.EACCES or code == ERRNO.EPERM
end

---@param counter gcm.Counter?
---@param machine gcm.Machine
---@return string
local function explain_denial(counter, machine)
  local level, needed = machine:paranoia(), counter and counter.needs_kernel and 1 or 2
  if level and level > needed and not machine:privileged() then
    return (
      "kernel.perf_event_paranoid is %d, which forbids %s; "
      .. "run `sudo sysctl kernel.perf_event_paranoid=%d`, or run as root"
    ):format(
      level,
      needed == 1 and "counting inside the kernel" or "all counting to ordinary users",
      needed
    )
  elseif machine:has_seccomp_filter() then
    return "a seccomp filter, as in a container, seems to forbid perf_event_open; "
      .. "start the container with `--cap-add PERFMON`"
  elseif machine:privileged() then
    return "the kernel denies it even to root; check SELinux, lockdown and user namespaces"
  end
  return (
    "permission denied with kernel.perf_event_paranoid at %s; other users' processes and "
    .. "whole CPUs need root or CAP_PERFMON"
  ):format(level)
end

local PLAIN = {
  [ERRNO.ESRCH] = "the process does not exist, or has ended",
  [ERRNO.EBUSY] = "another program has the PMU to itself; stop it and try again",
  [ERRNO.EMFILE] = "there are too many open files; raise `ulimit -n` or ask for fewer counters",
  [ERRNO.ENOSPC] = "the PMU has no counter left for it; ask for fewer, or split the group",
  [ERRNO.EINVAL] = "the kernel finds it invalid: its group may need more counters than the CPU has, or "
    .. "its PMU may not take these modifiers or count single processes",
}

---@param code integer an errno of perf_event_open
---@param counter? gcm.Counter
---@param machine? gcm.Machine
---@return string
function refusal.explain(code, counter, machine)
  machine = machine or Machine.here()
  if code == ERRNO.ENOSYS and machine:paranoia() then
    return "this gcm was built with LIBPERF=no, or a sandbox hides perf_event_open; build with plain `make`"
  elseif code == ERRNO.ENOSYS then
    return "this kernel has no perf events; use one with CONFIG_PERF_EVENTS"
  elseif counter and counter.hardware and #machine:core_pmus() == 0 then
    return NO_PMU
  elseif refusal.is_denial(code) then
    return explain_denial(counter, machine)
  elseif code == ERRNO.ENOENT or code == ERRNO.ENODEV or code == ERRNO.EOPNOTSUPP then
    local lacking = counter and counter.hardware and "CPU" or "kernel"
    return ("this %s does not have it, or not with these modifiers; `gcm doctor` lists what it has"):format(
      lacking
    )
  end
  return PLAIN[code] or ("perf_event_open failed with errno %d"):format(code)
end

return refusal
