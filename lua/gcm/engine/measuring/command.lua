-- What gcm_count measures: one run of a command, with its children.
local Counters = require "gcm.engine.measuring.counters"
local Machine = require "gcm.counters.machine"
local failure = require "gcm.script.failure"
local native = require "gcm.native.counters"
local session = require "gcm.engine.session"

local DEFAULTS = "task-clock,context-switches,cpu-migrations,page-faults,"
  .. "{cycles,instructions},{branches,branch-misses}"
local ALWAYS = "cpu_time,user_time,system_time"

-- What a forked gcm may still touch before it becomes the command.
local FORK_SLACK = 1024 * 1024
local SMALL_PEAK = "The peak working set is an upper bound: the kernel counts the process from before "
  .. "it became the command, when it was as large."

---@param pid integer
---@return integer bytes
local function resident_size(pid)
  local status = Machine.here().read(("/proc/%d/status"):format(pid))
  return 1024 * (math.tointeger(tonumber(status and status:match("VmHWM:%s*(%d+)") or "")) or 0)
end

---@param words string[]
---@param ops integer
return function(words, ops)
  if not words[1] or ops < 0 then
    failure.usage("gcm_count takes a command, and a number of operations that is not negative")
  end
  local settings, comm = session.settings, words[1]:match("[^/]*$")
  local held <close>, pid = native.fork(words, settings.command_to_stderr)
  if not held then
    failure.raise(failure.COMMAND_FAILED, "cannot start a process: %s", pid)
  end
  local meter <close> = native.meter(pid)
  local counters =
    Counters.open(meter, DEFAULTS, { pid = pid, tid = pid, comm = comm }, settings.name or comm, ALWAYS)
  local size_at_fork = resident_size(pid)
  local status, signal, peak = native.run_measurement(held, meter, ops)
  if not status then
    failure.raise(failure.COMMAND_FAILED, "cannot run %s: %s", words[1], signal)
  end
  counters:push_measurement(1)
  counters:push("memory.usage", { working_set = peak })
  if peak <= size_at_fork + FORK_SLACK then
    counters:caveat({ note = SMALL_PEAK })
  end
  if status ~= 0 then
    local how = signal > 0 and "was ended by signal " .. signal or "exited with status " .. status
    failure.raise(failure.COMMAND_FAILED, "%s %s", words[1], how)
  end
end
