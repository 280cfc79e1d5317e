-- Totals the evidence about pauses in hidden instruments, so that every scope has its own.

---@class gcm.why.Tally
---@field package instruments table<string, gcm.Instrument>
local Tally = {}
Tally.__index = Tally

---@param m gcm.Metric
---@return gcm.why.Tally
function Tally.new(m)
  local instruments = {}
  local function hidden(kind, name, unit, by)
    instruments[name] = m[kind](m, "why.evidence." .. name, unit, { hidden = true, by = by })
  end
  hidden("sum", "pauses", "ns", { "cause", "runtime", "traced" })
  hidden("sum", "rival", "ns", { "kind", "comm", "pid" })
  hidden("sum", "straggler", "ns", { "tid", "comm", "state" })
  hidden("sum", "phase", "ns", "name")
  hidden("sum", "basis", "count", { "switches", "wakeups", "cpu_time" })
  hidden("max", "threads", "count")
  hidden("max", "cpus", "count")
  hidden("sum", "major_faults", "count")
  hidden("sum", "blurred", "ns")
  hidden("sum", "user_time", "ns")
  hidden("sum", "system_time", "ns")
  hidden("sum", "thread_time", "ns")
  return setmetatable({ instruments = instruments }, Tally)
end

---@param explained gcm.why.Explained
---@param cause string
function Tally:add(explained, cause)
  local sums, pause, last = self.instruments, explained.pause, explained.straggler
  sums.pauses:add(pause.duration, cause, pause.runtime, explained.traced)
  sums.blurred:add(explained.blurred and pause.duration or nil)
  for _, rival in ipairs(explained.rivals) do
    sums.rival:add(math.floor(rival.time), rival.kind, rival.comm, rival.pid)
  end
  if last then
    sums.straggler:add((pause.safepoint or 0) + (pause.suspension or 0), last.tid, last.comm, last.state)
  end
  if explained.phase then
    sums.phase:add(explained.phase.duration, explained.phase.name)
  end
  sums.threads:add(explained.threads)
  sums.cpus:add(explained.cpus)
  sums.major_faults:add(explained.counters["major-faults"])
  sums.user_time:add(pause.user_time)
  sums.system_time:add(pause.system_time)
  sums.thread_time:add(pause.thread_time)
end

---In `finish`: what the run's recording shows, if the scope has pauses.
---@param basis gcm.SchedulerBasis
function Tally:add_basis(basis)
  local sums = self.instruments
  local cpu_time = sums.thread_time:value() and "thread" or sums.user_time:value() and "process"
  if sums.pauses:value() then
    sums.basis:add(1, basis.switches, basis.wakeups, not basis.switches and cpu_time or nil)
  end
end

---@param rows table[]
---@param by string
---@return table?
local function greatest(rows, by)
  local best
  for _, row in ipairs(rows) do
    best = (not best or row[by] > best[by]) and row or best
  end
  return best
end

---In `conclude`: the scope's evidence, and its longest pause. Nil if it has no pauses.
---@param parts table<string, integer>
---@return gcm.why.Findings?
---@return {max: integer, cause: string}? longest
function Tally:findings(parts)
  local sums = self.instruments
  local pauses, bases = sums.pauses:rows(), sums.basis:rows()
  local usual = greatest(pauses, "total")
  if not usual or not bases[1] then
    return nil
  end
  local found = { parts = parts, basis = bases[1], runtime = usual.runtime, total = 0, traced = false }
  found.unlike = bases[2] ~= nil
  for _, row in ipairs(pauses) do
    found.total, found.traced = found.total + row.total, found.traced or row.traced
  end
  local rival = greatest(sums.rival:rows(), "total")
  found.rival = rival and { kind = rival.kind, comm = rival.comm, pid = rival.pid, time = rival.total }
  found.blurred = sums.blurred:value()
  found.straggler = greatest(sums.straggler:rows(), "total")
  local phase = greatest(sums.phase:rows(), "total")
  found.phase = phase and phase.total * 4 >= found.total and phase.name or nil
  for _, name in ipairs { "threads", "cpus", "major_faults", "user_time", "system_time", "thread_time" } do
    found[name] = sums[name]:value()
  end
  return found, greatest(pauses, "max")
end

return Tally
