local gcm = require "gcm"
local Tally = require "gcm.why.findings"
local each_pause = require "gcm.why.pauses"
local rivals = require "gcm.why.rivals"
local scheduler = require "gcm.scheduler"
local verdict = require "gcm.why.verdict"

-- The parts add up to the pause, but for `safepoint`, which lies before it.
local PARTS = { "running", "cpu_wait", "throttled", "io", "stopped", "suspending", "unknown", "safepoint" }
local HELP = { throttled = "an estimate from cpu.stat", safepoint = "before the pause, outside the sum" }

-- Why this recording cannot tell a part from the others, or nil if it can.
local function lack(m, part)
  local basis = scheduler.basis(m)
  if part == "running" and not m:has("thread.interval") then
    return not (m:has("gc.pause", "user_time") or m:has("gc.pause", "thread_time"))
      and "the trace has no scheduler events; record with `gcm record -- COMMAND`"
  elseif (part == "cpu_wait" or part == "throttled") and not basis.switches then
    return "the trace has no scheduler events; record with `gcm record -- COMMAND`"
  elseif part == "throttled" and not m:has("cgroup.cpu") then
    return "the trace has no readings of cpu.stat, which `gcm record` takes; it is in why.cpu_wait"
  elseif (part == "io" or part == "stopped") and not basis.sleeps then
    return "the trace has no sched_switch, so it is in why.unknown; " .. scheduler.RECORD_ALL
  elseif part == "safepoint" and not m:has("gc.pause", "safepoint") then
    return "only a JVM reports it, with -Xlog:safepoint or in JFR"
  end
end

local function evidence(explained, cause)
  local pause, counters, last, phase =
    explained.pause, explained.counters, explained.straggler, explained.phase
  local others = {}
  for name, count in pairs(counters) do
    if name ~= "page-faults" and name ~= "major-faults" then
      table.insert(others, ("%s %s"):format(name, gcm.format(count, "count")))
    end
  end
  table.sort(others)
  return {
    start = pause.start,
    duration = pause.duration,
    cause = cause,
    behind = explained.rivals[1] and rivals.name(explained.rivals[1]),
    preemptions = explained.preemptions,
    last_to_halt = last and scheduler.label(last.comm, last.tid),
    page_faults = counters["page-faults"],
    major_faults = counters["major-faults"],
    longest_phase = phase and ("%s, %s"):format(phase.name, gcm.format(phase.duration, "ns")),
    counters = others[1] and table.concat(others, ", "),
  }
end

return gcm.metric("why", "Why the pauses were long: the collector's work, or what held it up", function(m)
  local sums, columns = {}, { "start:time", "pid", "duration:ns" }
  for _, part in ipairs(PARTS) do
    sums[part] = m:sum("why." .. part, "ns", { help = HELP[part] })
    table.insert(columns, part .. ":ns")
  end
  table.insert(columns, "cause")
  local all = m:table("why", { columns = columns })
  local worst = m:table("why.worst", {
    columns = {
      "start:time",
      "duration:ns",
      "cause",
      "behind",
      "preemptions:count",
      "last_to_halt",
      "page_faults:count",
      "major_faults:count",
      "longest_phase",
      "counters",
    },
    sort = "duration",
    top = m:param("worst", 5, "how many of the longest pauses to give evidence for"),
  })
  local tally = Tally.new(m)

  each_pause(m, function(explained)
    local pause, parts = explained.pause, explained.parts
    parts.safepoint = pause.safepoint
    local cause = verdict.cause(parts, pause.duration)
    local row = { start = pause.start, pid = pause.pid, duration = pause.duration, cause = cause }
    for _, part in ipairs(PARTS) do
      row[part] = (parts[part] ~= 0 or not lack(m, part)) and parts[part] or nil
      sums[part]:add(row[part])
    end
    all:add(row)
    worst:add(evidence(explained, cause))
    tally:add(explained, cause)
  end)

  m:finish(function()
    local totals = {}
    for _, part in ipairs(PARTS) do
      totals[part] = sums[part]:value()
      if lack(m, part) and m:has("gc.pause") then
        m:missing("why." .. part, lack(m, part))
      end
    end
    local found, longest = tally:findings(totals, scheduler.basis(m))
    if not found or not longest then
      return
    end
    local sentence, cause = verdict.sentence(found)
    m:note(sentence)
    if longest.cause ~= cause and found.traced then
      m:note(
        ("The longest pause, %s, differs: it went on for so long %s."):format(
          gcm.format(longest.max, "ns"),
          verdict.PHRASES[longest.cause]
        )
      )
    end
  end)
end)
