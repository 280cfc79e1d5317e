-- Puts the split of some pauses into words: the cause, the evidence for it, and what to try.
local gcm = require "gcm"
local causes = require "gcm.causes"
local competitors = require "gcm.why.competitors"
local scheduler = require "gcm.scheduler"

---What is known about some pauses together. A figure that the trace lacks is nil.
---@class gcm.why.Findings
---@field parts table<string, integer> with `safepoint`, which is outside the total
---@field total integer
---@field coverage {switches: boolean, wakeups: boolean, estimated: boolean}
---@field unlike? boolean the runs' recordings tell different things
---@field traced boolean
---@field too_short? number the time in pauses that are shorter than the error of their clock
---@field runtime? string
---@field competitor? gcm.why.Competitor the greatest
---@field straggler? gcm.why.Straggler the most costly
---@field phase? string one that took a good part of the time
---@field kernel_wait? gcm.why.KernelWait the uninterruptible wait that took most time
---@field threads? integer the most that were awake in one pause
---@field cpus? integer the most that one pause used
---@field major_faults? integer
---@field user_time? integer
---@field system_time? integer
---@field thread_time? integer

local verdict = {}

-- The share of pause time from which something outside the collector is named.
local BLAME = 0.3
local OUTSIDE = { "cpu_wait", "throttled", "io", "stopped", "suspending", "safepoint" }

---@param found gcm.why.Findings
---@param key string a cause, or `fewer_threads`
---@return string? advice that the runtime's description has
local function runtime_advice(found, key)
  local description = gcm.runtimes()[found.runtime]
  return description and description.advice and description.advice[key]
end

---@param parts table<string, integer>
---@param total integer
---@param name string
local function share(parts, total, name)
  local whole = total + (name == "safepoint" and parts.safepoint or 0)
  return whole > 0 and (parts[name] or 0) / whole or 0
end

---@param fraction number
local function percent(fraction)
  return ("%.0f %%"):format(100 * fraction)
end

---The part to blame: the greatest outside the collector if it is great enough, else `running` or
---`unknown`.
---@param parts table<string, integer>
---@param total integer
---@return string
function verdict.cause(parts, total)
  local own, unknown = parts.running or 0, parts.unknown or 0
  if own + unknown == total and (parts.safepoint or 0) < BLAME * total then
    return own >= unknown and "running" or "unknown"
  end
  local cause
  for index = 1, #OUTSIDE do
    local name = OUTSIDE[index]
    local time = parts[name]
    if time and time > 0 and share(parts, total, name) >= BLAME and (not cause or time > parts[cause]) then
      cause = name
    end
  end
  return cause or own >= unknown and "running" or "unknown"
end

---@type table<string, string>
verdict.PHRASES = {}
for _, part in ipairs(causes.of_pauses) do
  verdict.PHRASES[part.name] = part.phrase
end

---@param found gcm.why.Findings
local function fewer_threads(found)
  local setting = runtime_advice(found, "fewer_threads")
  return "fewer collector threads" .. (setting and (" (%s)"):format(setting) or "")
end

-- For each cause: the evidence, which ends the sentence, and the advice.
---@type table<string, fun(found: gcm.why.Findings): string, string>
local EXPLAIN = {}

function EXPLAIN.running(found)
  return found.phase and (", most of all in `%s`"):format(found.phase) or "",
    "Look at the live heap, the allocation rate and the collector's settings: `gcm run gc phases alloc`."
end

function EXPLAIN.cpu_wait(found)
  local competitor = found.competitor or { kind = "unknown", time = 0 }
  local most = competitor.time * 2 > found.parts.cpu_wait and "mostly" or "most of all"
  if competitor.kind == "unknown" and found.coverage.estimated then
    local suspects = found.parts.throttled and "threads" or "threads, or a CPU quota,"
    return (", behind %s that /proc cannot name"):format(suspects), "To name them, record as root."
  elseif competitor.kind == "unknown" and found.parts.throttled then
    return (", %s behind threads that were not recorded"):format(most),
      "To name them, record all CPUs: `gcm record` as root, without --own."
  elseif competitor.kind == "unknown" then
    return "",
      "Another process or a CPU quota held it back; to name which, record all CPUs: `gcm record` as root."
  elseif competitor.kind == "idle" then
    return ", " .. most .. " while that CPU was idle",
      "Look for a CPU quota (`gcm record` reads cpu.stat), deep idle states or a hypervisor's steal time."
  end
  local evidence = (", %s behind %s"):format(most, competitors.name(competitor))
  if competitor.kind == "collector" then
    local crowd = found.cpus
      and (": %d threads on %d CPU%s"):format(found.threads, found.cpus, found.cpus == 1 and "" or "s")
    return evidence .. (crowd or ""), ("Try %s or more CPUs."):format(fewer_threads(found))
  elseif competitor.kind == "crowd" then
    return evidence, "The CPUs are overloaded: add some, or see what uses them with `gcm run threads`."
  elseif competitor.kind == "sibling" then
    return evidence, "Give the process more CPUs, or that thread less to do."
  end
  return evidence, "Move that work to other CPUs or lower its priority (cpuset, cpu.weight, nice)."
end

function EXPLAIN.throttled(found)
  local alternative = (found.threads or 1) > 1 and ", or try " .. fewer_threads(found) or ""
  return ", as estimated from cpu.stat", ("Raise or remove the CPU limit (cpu.max)%s."):format(alternative)
end

function EXPLAIN.io(found)
  if (found.major_faults or 0) > 0 then
    return (", with %s major page faults"):format(gcm.format(found.major_faults, "count")),
      "The heap is being paged in: add memory, shrink the heap or turn swap off for this process."
  end
  local wait = found.kernel_wait or {}
  local evidence = wait.call and " in " .. wait.call or ""
  if wait.object and not wait.object:find("disk") then
    return evidence, "See which thread holds it, with `gcm record -g` and `gcm run blocked`."
  end
  return evidence,
    "Look for a swapped-out heap, or a GC log or mapped file on a slow disk: `gcm run blocked`."
end

function EXPLAIN.stopped()
  return "", "Find what sends SIGSTOP or attaches to the process."
end

local STRAGGLER_ADVICE = {
  running = "That thread ran on without a safepoint poll: look for a long loop or a bulk copy in it.",
  runnable = "That thread was waiting for a CPU: give the process more CPUs or fewer busy threads.",
  io = "That thread was waiting for a disk: look for swap or a mapped file.",
  stopped = "That thread was stopped by a signal or a debugger.",
}

function EXPLAIN.suspending(found)
  local last = found.straggler
  if last then
    return ("; `%s` (tid %d) was last"):format(last.comm or "?", last.tid), STRAGGLER_ADVICE[last.state]
  end
  return "",
    found.traced and "No one thread held it up: look at `gcm run sched-latency`."
      or "To see which thread was last, record with `gcm record -- COMMAND`."
end

EXPLAIN.safepoint = EXPLAIN.suspending

function EXPLAIN.unknown(found)
  if not found.coverage.switches then
    return ": it has only CPU samples", "Record with `gcm record -- COMMAND`."
  elseif not found.coverage.wakeups then
    return ": the collector's threads were off the CPU, and the trace lacks wakeups",
      ("To tell a wait for a CPU from a disk or a stop, %s."):format(scheduler.RECORD_ALL)
  end
  return ": the collector's threads were asleep or frozen, or events were lost",
    "To see what they waited for, record with `gcm record -g` and run `gcm run blocked`."
end

local TOO_SHORT = "The pauses are shorter than the error of their file's clock, so the kernel's events "
  .. "cannot tell why they took this long. Add a trace on CLOCK_MONOTONIC, such as Go's execution trace."
-- A JVM's CPU times come in steps of 10 ms, so they say nothing about less pause time than this.
local ENOUGH_TICKS = 100000000
local RECORD = "To see where the time went, record with `gcm record -- COMMAND`."

---What the runtime's own file tells.
---@param found gcm.why.Findings
local function without_kernel(found)
  local function time(amount)
    return gcm.format(amount, "ns")
  end
  local lack = found.coverage.switches and "The scheduler's events show none of the collector's threads"
    or "The trace has no scheduler events"
  local cpu_time = found.thread_time or found.user_time and found.user_time + (found.system_time or 0)
  if not cpu_time or found.total < (found.thread_time and 1 or ENOUGH_TICKS) then
    return ("%s, so it cannot tell why the pauses took this long. %s"):format(lack, RECORD)
  end
  local evidence = found.thread_time
      and ("the pausing thread had %s of CPU time in %s of pauses"):format(time(cpu_time), time(found.total))
    or ("user %s and sys %s in %s of pauses"):format(
      time(found.user_time),
      time(found.system_time or 0),
      time(found.total)
    )
  local off = 1 - cpu_time / found.total
  if off >= BLAME then
    local who = found.thread_time and "that thread" or "the collector"
    return ("For about %s of pause time %s was not on a CPU: %s. %s"):format(
      percent(off),
      who,
      evidence,
      RECORD
    )
  elseif not found.thread_time and (found.system_time or 0) >= BLAME * cpu_time then
    return ("%s of the CPU time in pauses went to the kernel, as page faults do: %s. %s"):format(
      percent(found.system_time / cpu_time),
      evidence,
      RECORD
    )
  elseif found.thread_time then
    return ("The pauses were the collector's own work: %s."):format(evidence)
  end
  return ("The collector kept %.1f CPUs busy: %s. Any further threads were waiting. %s"):format(
    cpu_time / found.total,
    evidence,
    RECORD
  )
end

---@param found gcm.why.Findings
---@return string sentence
---@return string cause
function verdict.sentence(found)
  local cause = verdict.cause(found.parts, found.total)
  if cause == "unknown" and (found.too_short or 0) * 2 > (found.parts.unknown or 0) then
    return TOO_SHORT, cause
  elseif not found.traced and (cause == "running" or cause == "unknown") then
    return without_kernel(found), cause
  end
  local evidence, advice = EXPLAIN[cause](found)
  advice = runtime_advice(found, cause) or advice
  local of = cause == "safepoint" and "the time from asking for a pause to its end" or "pause time"
  local amount = percent(share(found.parts, found.total, cause))
  local phrase = verdict.PHRASES[cause]
  if cause == "io" and (found.major_faults or 0) > 0 then
    phrase = "waiting for a disk or swap"
  elseif cause == "io" and found.kernel_wait and found.kernel_wait.object then
    phrase = "waiting for " .. found.kernel_wait.object
  end
  return ("%s of %s was spent %s%s. %s"):format(amount, of, phrase, evidence, advice), cause
end

---What `why` has to say about a scope. Call it in `conclude`.
---@param evidence gcm.why.Evidence
---@param sums table<string, gcm.Instrument> by part
---@return string[]
function verdict.notes(evidence, sums)
  local totals = {}
  for part, sum in pairs(sums) do
    totals[part] = sum:value()
  end
  local found, longest = evidence:findings(totals)
  if not found or not longest then
    return {}
  elseif found.unlike then
    return { "The runs were not recorded alike, so no one cause can be named; run `why` on each kind." }
  end
  local sentence, cause = verdict.sentence(found)
  local notes = { sentence }
  if longest.cause ~= cause and found.traced then
    local exception = "The longest pause, %s, is an exception: there the time was spent %s."
    table.insert(notes, exception:format(gcm.format(longest.max, "ns"), verdict.PHRASES[longest.cause]))
  end
  if found.traced and found.coverage.estimated then
    table.insert(notes, "These are estimates from /proc, read every 10 ms; " .. scheduler.RECORD_ALL .. ".")
  end
  return notes
end

return verdict
