local gcm = require "gcm"
local Evidence = require "gcm.why.findings"
local each_pause = require "gcm.why.pauses"
local competitors = require "gcm.why.competitors"
local scheduler = require "gcm.scheduler"
local verdict = require "gcm.why.verdict"

-- The parts add up to the pause, but for `safepoint`, which lies before it.
local PARTS = { "running", "cpu_wait", "throttled", "io", "stopped", "suspending", "unknown", "safepoint" }
local HELP = { throttled = "an estimate from cpu.stat", safepoint = "before the pause, outside the sum" }

-- The parts that this recording cannot tell from the others, each with the reason.
local function find_lacks(m)
  local coverage, lacks = scheduler.coverage(m), {}
  if not m:has("gc.pause", "safepoint") then
    lacks.safepoint = "only a JVM reports it, with -Xlog:safepoint or in JFR"
  end
  if not coverage.waits then
    local why = "the trace has no scheduler events; record with `gcm record -- COMMAND`"
    lacks.cpu_wait, lacks.throttled, lacks.io, lacks.stopped = why, why, why, why
    local has_cpu_time = m:has("gc.pause", "user_time") or m:has("gc.pause", "thread_time")
    lacks.running = not (has_cpu_time or m:has("thread.interval")) and why or nil
    return lacks
  end
  if not m:has("cgroup.cpu") then
    lacks.throttled = "the trace has no readings of cpu.stat, which `gcm record` takes; it is in why.cpu_wait"
  end
  if not coverage.sleeps then
    lacks.io = "the trace has no sched_switch, so it is in why.unknown; " .. scheduler.RECORD_ALL
    lacks.stopped = lacks.io
  end
  return lacks
end

local function evidence(explained, cause)
  local pause, counters, last, phase =
    explained.pause, explained.counters, explained.straggler, explained.phase
  local competitor, others = explained.competitors[1], {}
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
    behind = competitor and competitor.time >= pause.duration / 50 and competitors.name(competitor) or nil,
    preemptions = explained.preemptions,
    last_to_halt = last and scheduler.label(last.comm, last.tid),
    page_faults = counters["page-faults"],
    major_faults = counters["major-faults"],
    longest_phase = phase and ("%s, %s"):format(phase.name, gcm.format(phase.duration, "ns")),
    counters = others[1] and table.concat(others, ", "),
  }
end

return gcm.metric("why", "Why the pauses were long: the collector's work, or what held it up", function(m)
  m:needs("gc.pause")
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
  local findings = Evidence.new(m)
  local lacks
  if m:charted() then
    require("gcm.why.surroundings")(m)
  end

  each_pause(m, function(explained)
    local pause, parts = explained.pause, explained.parts
    parts.safepoint = pause.safepoint
    lacks = lacks or find_lacks(m)
    local cause = verdict.cause(parts, pause.duration)
    local row = { start = pause.start, pid = pause.pid, duration = pause.duration, cause = cause }
    for _, part in ipairs(PARTS) do
      -- A zero is no measurement where the recording cannot show that part.
      local unmeasured = parts[part] == 0 and lacks[part] and part ~= "safepoint"
      if not unmeasured then
        row[part] = parts[part]
        sums[part]:add(parts[part])
      end
    end
    all:add(row)
    if worst:admits(pause.duration) then
      worst:add(evidence(explained, cause))
    end
    findings:add(explained, cause)
  end)

  m:finish(function()
    if m:has("gc.pause") then
      for part, why in pairs(find_lacks(m)) do
        m:missing("why." .. part, why)
      end
    end
    findings:add_coverage(scheduler.coverage(m))
  end)

  m:conclude(function()
    local totals = {}
    for _, part in ipairs(PARTS) do
      totals[part] = sums[part]:value()
    end
    local found, longest = findings:findings(totals)
    if not found or not longest then
      return
    elseif found.unlike then
      return m:note("The runs were not recorded alike, so no one cause can be named; run `why` on each kind.")
    end
    local sentence, cause = verdict.sentence(found)
    m:note(sentence)
    if longest.cause ~= cause and found.traced then
      m:note(
        ("The longest pause, %s, is an exception: there the time was spent %s."):format(
          gcm.format(longest.max, "ns"),
          verdict.PHRASES[longest.cause]
        )
      )
    end
  end)
end)
