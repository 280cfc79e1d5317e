-- An explained pause as rows of the tables `why` and `why.worst`.
local competitors = require "gcm.why.competitors"
local gcm = require "gcm"
local scheduler = require "gcm.scheduler"

local rows = {}

rows.WORST_COLUMNS = {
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
}

local NO_SCHEDULER = "the trace has no scheduler events; record with `gcm record -- COMMAND`"

---The parts that this recording cannot tell from the others, each with the reason.
---@param m gcm.Metric
---@return table<string, string>
function rows.lacks(m)
  local coverage, lacks = scheduler.coverage(m), {}
  if not m:has("gc.pause", "safepoint") then
    lacks.safepoint = "only a JVM reports it, with -Xlog:safepoint or in JFR"
  end
  if not coverage.waits then
    for _, part in ipairs { "cpu_wait", "throttled", "io", "stopped" } do
      lacks[part] = NO_SCHEDULER
    end
    local has_cpu_time = m:has("gc.pause", "user_time") or m:has("gc.pause", "thread_time")
    lacks.running = not (has_cpu_time or m:has("thread.interval")) and NO_SCHEDULER or nil
    return lacks
  end
  if not m:has("cgroup.cpu") then
    lacks.throttled = scheduler.NO_QUOTA .. "; any throttling is in why.cpu_wait"
  end
  if not coverage.sleeps then
    lacks.io = "the trace has no sched_switch, so it is in why.unknown; " .. scheduler.RECORD_ALL
    lacks.stopped = lacks.io
  end
  return lacks
end

---Returns two functions that add a pause's parts to their sums. The first gives a row that holds them,
---and the second makes a brief pause its own row. A zero is no measurement where the recording cannot show
---that part, so it is left out.
---@param m gcm.Metric
---@param sums table<string, gcm.Instrument> by part
---@return fun(explained: gcm.why.Explained): table
---@return fun(brief: gcm.why.Brief)
function rows.fillers(m, sums)
  local lacks
  local function fill(explained)
    lacks = lacks or rows.lacks(m)
    local row, parts = { pid = explained.pause.pid }, explained.parts
    parts.safepoint = explained.pause.safepoint
    for part, sum in pairs(sums) do
      if parts[part] ~= 0 or not lacks[part] or part == "safepoint" then
        row[part] = parts[part]
        sum:add(parts[part])
      end
    end
    return row
  end

  local running, suspending, unknown, safepoint = sums.running, sums.suspending, sums.unknown, sums.safepoint
  local function fill_brief(brief)
    lacks = lacks or rows.lacks(m)
    local own, halting, rest = brief.running, brief.suspending, brief.unknown
    if own > 0 then
      running:add(own)
    elseif lacks.running then
      brief.running = nil
    end
    if halting > 0 then
      suspending:add(halting)
    end
    if rest > 0 then
      unknown:add(rest)
    end
    if brief.safepoint then
      safepoint:add(brief.safepoint)
    end
  end
  return fill, fill_brief
end

---Sets what both tables have.
---@param row table
---@param explained gcm.why.Explained
---@param cause string
---@return table row
function rows.describe(row, explained, cause)
  local pause, last, first = explained.pause, explained.straggler, explained.competitors[1]
  row.start, row.duration, row.cause = pause.start, pause.duration, cause
  row.behind = first and first.time >= pause.duration / 50 and competitors.name(first) or nil
  row.last_to_halt = last and scheduler.label(last.comm, last.tid)
  return row
end

---@param explained gcm.why.Explained
---@param cause string
---@return table
function rows.worst(explained, cause)
  local counters, phase, others = explained.counters, explained.phase, {}
  for name, count in pairs(counters) do
    if name ~= "page-faults" and name ~= "major-faults" then
      table.insert(others, ("%s %s"):format(name, gcm.format(count, "count")))
    end
  end
  table.sort(others)
  return rows.describe({
    preemptions = explained.preemptions,
    page_faults = counters["page-faults"],
    major_faults = counters["major-faults"],
    longest_phase = phase and ("%s, %s"):format(phase.name, gcm.format(phase.duration, "ns")),
    counters = others[1] and table.concat(others, ", "),
  }, explained, cause)
end

return rows
