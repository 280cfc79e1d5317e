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

---Returns a function that adds a pause's parts to their sums, and gives a row that holds them. The row
---is used again.
---@param m gcm.Metric
---@param sums table<string, gcm.Instrument> by part
---@return fun(explained: gcm.why.Explained): table
function rows.filler(m, sums)
  local row, shown, hidden = {}, {}, {}
  local function sort_parts()
    local lacks = rows.lacks(m)
    for part in pairs(sums) do
      table.insert(lacks[part] and part ~= "safepoint" and hidden or shown, part)
    end
  end
  local has_hidden = false
  return function(explained)
    local parts = explained.parts
    parts.safepoint = explained.pause.safepoint
    if not shown[1] then
      sort_parts()
    end
    row.pid = explained.pause.pid
    for index = 1, #shown do
      local part = shown[index]
      local time = parts[part]
      row[part] = time
      if time then
        sums[part]:add(time)
      end
    end
    -- A zero is no measurement where the recording cannot show that part.
    local may_have_hidden = explained.notable or (parts.running > 0 and not row.running)
    if may_have_hidden or has_hidden then
      for _, part in ipairs(hidden) do
        row[part] = parts[part] ~= 0 and parts[part] or nil
        if row[part] then
          sums[part]:add(row[part])
        end
      end
    end
    has_hidden = may_have_hidden
    return row
  end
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
