-- Explains each pause. The threads' states are read at once, while the history holds them; the
-- answer is given a little later, when the pause's phases and the next cpu.stat have come.
local Collectors = require "gcm.why.collectors"
local CpuTime = require "gcm.why.cpu_time"
local Phases = require "gcm.why.phases"
local Quota = require "gcm.why.quota"
local Samples = require "gcm.why.samples"
local competitors = require "gcm.why.competitors"
local scheduler = require "gcm.scheduler"
local split = require "gcm.why.split"
local straggler = require "gcm.why.straggler"
local waits = require "gcm.why.waits"

---@class gcm.why.Explained
---@field pause gcm.Pause
---@field parts gcm.why.Parts
---@field traced boolean whether the kernel's trace shows any of the collector's threads
---@field notable? boolean it may have more to tell than its parts, and waits for that
---@field too_short? boolean it is shorter than the error of its clock
---@field threads? integer how many of them were awake
---@field cpus? integer on how many CPUs they ran
---@field preemptions? integer
---@field waits? gcm.why.ContestedWait[]
---@field competitors gcm.why.Competitor[] the greatest first
---@field rivals gcm.why.Competitor[] the same, as the released why.lua calls them
---@field straggler? gcm.why.Straggler
---@field kernel_wait? gcm.why.KernelWait the longest uninterruptible one, if its stack is known
---@field counters table<string, integer>
---@field phase? {name: string, duration: integer} the longest, if it took a tenth of the pause

local PATIENCE = 1100000000
local NOTHING = {}

-- The fields of a pause, in the order of the handler's arguments.
local FIELDS = {
  "time",
  "pid",
  "tid",
  "start",
  "duration",
  "suspension",
  "safepoint",
  "name",
  "collection",
  "user_time",
  "system_time",
  "thread_time",
  "runtime",
  "domain",
}

---@param explained gcm.why.Explained
---@param states gcm.ThreadState[]
local function count_activity(explained, states)
  local pause, awake, used = explained.pause, {}, {}
  local threads, cpus, preemptions = 0, 0, 0
  for _, state in ipairs(states) do
    explained.traced = explained.traced or state.state ~= "unknown"
    if not awake[state.tid] and (state.state == "running" or state.state == "runnable") then
      awake[state.tid] = true
      threads = threads + 1
    end
    if state.state == "running" and state.cpu and not used[state.cpu] then
      used[state.cpu] = true
      cpus = cpus + 1
    end
    if state.state == "runnable" and state.switch == "preempted" and state.start > pause.start then
      preemptions = preemptions + 1
    end
  end
  if explained.traced then
    explained.threads = threads
    explained.cpus = cpus > 0 and cpus or nil
    explained.preemptions = preemptions
  end
end

---@param states gcm.ThreadState[]
---@return gcm.why.KernelWait?
local function longest_kernel_wait(states)
  local longest
  for _, state in ipairs(states) do
    if state.state == "io" and state.stack and (not longest or state.duration > longest.duration) then
      longest = state
    end
  end
  return longest and waits.describe(longest.stack:frames())
end

---@param m gcm.Metric
---@return fun(explained: gcm.why.Explained) adds what the kernel's trace tells
local function follow_kernel(m)
  m:states()
  local collectors, samples = Collectors.follow(m), Samples.follow(m)
  local coverage
  return function(explained)
    local pause = explained.pause
    coverage = coverage and coverage.switches and coverage or scheduler.coverage(m)
    -- The threads' states could as well be those of the time around such a pause.
    explained.too_short = pause.duration
      < math.max(m:clock_error(), not coverage.switches and coverage.resolution or 0)
    if explained.too_short or not pause.start then
      return
    end
    local states = collectors:states(pause)
    local parts, cpu_waits = split(states, pause.start, pause.duration, pause.suspension)
    explained.parts = parts
    explained.waits = competitors.find(m, cpu_waits, states)
    count_activity(explained, states)
    if coverage.resolution and not coverage.switches then
      explained.preemptions = nil
    end
    explained.counters = samples:sum(states, pause.start, pause.start + pause.duration)
    if explained.traced then
      explained.straggler = straggler(m, pause, collectors:process(pause), states)
      explained.kernel_wait = parts.io * 10 >= pause.duration and longest_kernel_wait(states) or nil
    end
  end
end

---@return gcm.why.Explained
local function new_explained()
  return {
    pause = {},
    parts = { cpu_wait = 0, throttled = 0, io = 0, stopped = 0 },
    traced = false,
    competitors = NOTHING,
    rivals = NOTHING,
    counters = NOTHING,
  }
end

---Divides the time as far as the pause itself tells.
---@param explained gcm.why.Explained
local function divide(explained)
  local pause, parts = explained.pause, explained.parts
  local suspending = pause.suspension and math.max(0, math.min(pause.suspension, pause.duration)) or 0
  parts.running = 0
  parts.suspending = suspending
  parts.unknown = pause.duration - suspending
  parts.safepoint = pause.safepoint
end

---@param explained gcm.why.Explained
---@param quota gcm.why.Quota
local function blame_waits(explained, quota)
  local parts = explained.parts
  local throttled, blamed = competitors.blame(explained.waits, quota, explained.pause.pid)
  explained.competitors, explained.rivals = blamed, blamed
  parts.throttled = math.min(math.floor(throttled + 0.5), parts.cpu_wait)
  parts.cpu_wait = parts.cpu_wait - parts.throttled
end

---Calls `report` for each pause, in order, with the metric's adds booked to the pause. A log has
---thousands of pauses with nothing to tell, so the table of one that is not `notable` is used again.
---@param m gcm.Metric
---@param report fun(explained: gcm.why.Explained)
---Without the kernel's trace, only those that `is_notable` accepts get a phase. It answers like t:admits.
---@param is_notable? fun(duration: integer): boolean, number?
return function(m, report, is_notable)
  local examine, quota, phases = follow_kernel(m), Quota.follow(m), Phases.follow(m, is_notable)
  local cpu_time = CpuTime.new()
  local pending, first, last = {}, 1, 0
  local spare, place = {}, {}
  local has_kernel
  m:on("thread.name", function()
    has_kernel = true
  end)

  ---@param now integer? nil settles all
  local function settle(now)
    if not now then
      cpu_time:share_out()
    end
    while first <= last do
      local explained = pending[first]
      local pause = explained.pause
      if now and explained == cpu_time.first then
        return
      elseif now and explained.notable and (pause.time or -PATIENCE) + PATIENCE > now then
        return
      end
      pending[first] = nil
      first = first + 1
      if explained.waits then
        blame_waits(explained, quota)
      end
      place.time, place.pid, place.tid = pause.start, pause.pid, pause.tid
      m:at(place)
      report(explained)
      if not explained.notable then
        spare[#spare + 1] = explained
      end
    end
    first, last = 1, 0
  end

  m:on_fields(
    "gc.pause",
    FIELDS,
    function(
      time,
      pid,
      tid,
      start,
      duration,
      suspension,
      safepoint,
      name,
      collection,
      user_time,
      system_time,
      thread_time,
      runtime,
      domain
    )
      if not duration or duration < 0 then
        return
      elseif has_kernel == nil then
        has_kernel = m:has("thread.interval")
      end
      local explained = spare[#spare] or new_explained()
      spare[#spare] = nil
      local pause = explained.pause
      pause.time, pause.pid, pause.tid = time, pid, tid
      pause.start, pause.duration = start, duration
      pause.suspension, pause.safepoint = suspension, safepoint
      pause.name, pause.collection = name, collection
      pause.user_time, pause.system_time, pause.thread_time = user_time, system_time, thread_time
      pause.runtime, pause.domain = runtime, domain
      divide(explained)
      if has_kernel then
        examine(explained)
      end
      if not explained.traced then
        cpu_time:add(explained)
      end
      explained.notable = phases:add_pause(explained, has_kernel) or has_kernel
      last = last + 1
      pending[last] = explained
      settle(time or 0)
    end
  )

  m:on("cgroup.cpu", function(e)
    settle(e.time)
  end)
  local function settle_all()
    settle(nil)
  end
  m:flush(settle_all)
  -- Under `gcm watch`, each interval ends with `finish`, and `flush` comes only after the last.
  m:finish(settle_all)
end
