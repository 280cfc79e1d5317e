-- Explains each pause. The threads' states are read at once, while the history holds them; the
-- answer is given a little later, when the pause's phases and the next cpu.stat have come.
local Collectors = require "gcm.why.collectors"
local CpuTime = require "gcm.why.cpu_time"
local Phases = require "gcm.why.phases"
local Queue = require "gcm.why.queue"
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

---All that there is to tell of a pause that is not among the longest, in a trace without the kernel's
---events. Its table is used again.
---@class gcm.why.Brief: gcm.why.Parts
---@field start? integer
---@field pid? integer
---@field tid? integer
---@field duration integer
---@field runtime? string
---@field cause? string

---@class gcm.why.Shortcut
---@field is_notable fun(duration: integer): boolean, number? answers like t:admits
---@field report fun(brief: gcm.why.Brief) gets the other pauses

local NOTHING = {}
local take_last = table.remove

-- The fields of a pause, in the order of the handler's arguments.
-- stylua: ignore
local FIELDS = {
  "time", "pid", "tid", "start", "duration", "suspension", "safepoint", "name", "collection",
  "user_time", "system_time", "thread_time", "runtime", "domain",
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

---Divides the time as far as the pause itself tells.
---@param pause table the fields of a gc.pause
---@param suspending integer
---@return gcm.why.Explained
local function new_explained(pause, suspending)
  return {
    pause = pause,
    parts = {
      running = 0,
      cpu_wait = 0,
      throttled = 0,
      io = 0,
      stopped = 0,
      suspending = suspending,
      unknown = pause.duration - suspending,
      safepoint = pause.safepoint,
    },
    traced = false,
    competitors = NOTHING,
    rivals = NOTHING,
    counters = NOTHING,
  }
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

---Calls `report` for each pause, in order, with the metric's adds booked to the pause.
---@param m gcm.Metric
---@param report fun(explained: gcm.why.Explained)
---@param shortcut? gcm.why.Shortcut for a log, which has thousands of pauses with little to tell
return function(m, report, shortcut)
  local examine, quota = follow_kernel(m), Quota.follow(m)
  local phases, cpu_time = Phases.follow(m, shortcut and shortcut.is_notable), CpuTime.new()
  local report_brief = shortcut and shortcut.report --[[@as function]]
  local queue = Queue.new(m, cpu_time, function(explained)
    if explained.waits then
      blame_waits(explained, quota)
    end
    report(explained)
  end, report_brief)
  local has_kernel
  m:on("thread.name", function()
    has_kernel = true
  end)

  -- A log has many pauses, so these methods are not looked up for each.
  local passes_over, add_cpu_time, enqueue = Phases.passes_over, CpuTime.add, Queue.add
  local brief, spare = {}, queue.spare
  -- stylua: ignore
  m:on_fields("gc.pause", FIELDS, function(
    time, pid, tid, start, duration, suspension, safepoint, name, collection,
    user_time, system_time, thread_time, runtime, domain
  )
    if not duration or duration < 0 then
      return
    elseif has_kernel == nil then
      has_kernel = m:has("thread.interval")
    end
    local suspending = suspension and math.max(0, math.min(suspension, duration)) or 0
    local ticked = user_time and user_time + (system_time or 0)
    if not has_kernel and passes_over(phases, duration, suspension, domain) then
      brief.start, brief.pid, brief.tid = start, pid, tid
      brief.duration, brief.runtime, brief.safepoint = duration, runtime, safepoint
      brief.suspending, brief.unknown = suspending, duration - suspending
      add_cpu_time(cpu_time, brief, duration, thread_time, ticked)
      if queue.last == 0 and not cpu_time.first then
        return report_brief(brief)
      end
      enqueue(queue, brief, time or 0)
      brief = take_last(spare) or {}
      return
    end
    local explained = new_explained({
      time = time, pid = pid, tid = tid, start = start, duration = duration, suspension = suspension,
      safepoint = safepoint, name = name, collection = collection, user_time = user_time,
      system_time = system_time, thread_time = thread_time, runtime = runtime, domain = domain,
    }, suspending)
    if has_kernel then
      examine(explained)
    end
    if not explained.traced then
      cpu_time:add(explained.parts, duration, thread_time, ticked)
    end
    phases:add_pause(explained, has_kernel)
    queue:add(explained, time or 0)
  end)

  m:on("cgroup.cpu", function(e)
    queue:settle(e.time)
  end)
  local function settle_all()
    queue:settle(nil)
  end
  m:flush(settle_all)
  -- Under `gcm watch`, each interval ends with `finish`, and `flush` comes only after the last.
  m:finish(settle_all)
end
