-- Totals the evidence about pauses in hidden instruments, so that every scope has its own.

---@class gcm.why.Evidence
---@field package instruments table<string, gcm.Instrument>
---@field pauses gcm.Instrument their durations, by cause, runtime and whether the kernel's trace shows them
local Evidence = {}
Evidence.__index = Evidence

---@param m gcm.Metric
---@return gcm.why.Evidence
function Evidence.new(m)
  local instruments = {}
  local function hidden(kind, name, unit, by)
    instruments[name] = m[kind](m, "why.evidence." .. name, unit, { hidden = true, by = by })
  end
  hidden("sum", "pauses", "ns", { "cause", "runtime", "traced" })
  hidden("sum", "competitor", "ns", { "kind", "comm", "pid" })
  hidden("sum", "straggler", "ns", { "tid", "comm", "state" })
  hidden("sum", "phase", "ns", "name")
  hidden("sum", "coverage", "count", { "switches", "wakeups", "estimated", "cpu_time" })
  hidden("sum", "kernel_wait", "ns", { "object", "call" })
  hidden("max", "threads", "count")
  hidden("max", "cpus", "count")
  hidden("sum", "major_faults", "count")
  hidden("sum", "too_short", "ns")
  for _, field in ipairs { "user_time", "system_time", "thread_time" } do
    hidden("sum", field, "ns")
    instruments[field]:observe("gc.pause", field)
  end
  return setmetatable({ instruments = instruments, pauses = instruments.pauses }, Evidence)
end

---@param explained gcm.why.Explained
---@param cause string
function Evidence:add(explained, cause)
  local sums = self.instruments
  local pause, last = explained.pause, explained.straggler
  sums.pauses:add(pause.duration, cause, pause.runtime, explained.traced)
  if explained.too_short then
    sums.too_short:add(pause.duration)
  end
  if not explained.traced then
    return
  end
  for _, competitor in ipairs(explained.competitors) do
    sums.competitor:add(math.floor(competitor.time), competitor.kind, competitor.comm, competitor.pid)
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
  if explained.kernel_wait then
    sums.kernel_wait:add(explained.parts.io, explained.kernel_wait.object, explained.kernel_wait.call)
  end
end

---In `finish`: what the run's recording shows, if the scope has pauses.
---@param coverage gcm.SchedulerCoverage
function Evidence:add_coverage(coverage)
  local sums = self.instruments
  local cpu_time = sums.thread_time:value() and "thread" or sums.user_time:value() and "process"
  if sums.pauses:value() then
    sums.coverage:add(
      1,
      coverage.waits,
      coverage.wakeups,
      coverage.resolution ~= nil,
      not coverage.waits and cpu_time or nil
    )
  end
end

Evidence.add_basis = Evidence.add_coverage -- The released why.lua uses this name.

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
function Evidence:findings(parts)
  local sums = self.instruments
  local pauses, coverages = sums.pauses:rows(), sums.coverage:rows()
  local usual = greatest(pauses, "total")
  if not usual or not coverages[1] then
    return nil
  end
  local found = { parts = parts, coverage = coverages[1], runtime = usual.runtime, total = 0, traced = false }
  found.unlike = coverages[2] ~= nil
  for _, row in ipairs(pauses) do
    found.total = found.total + row.total
    found.traced = found.traced or row.traced
  end
  local competitor = greatest(sums.competitor:rows(), "total")
  if competitor then
    competitor.time = competitor.total
    found.competitor = competitor
  end
  found.too_short = sums.too_short:value()
  found.kernel_wait = greatest(sums.kernel_wait:rows(), "total")
  found.straggler = greatest(sums.straggler:rows(), "total")
  local phase = greatest(sums.phase:rows(), "total")
  found.phase = phase and phase.total * 4 >= found.total and phase.name or nil
  for _, name in ipairs { "threads", "cpus", "major_faults", "user_time", "system_time", "thread_time" } do
    found[name] = sums[name]:value()
  end
  return found, greatest(pauses, "max")
end

return Evidence
