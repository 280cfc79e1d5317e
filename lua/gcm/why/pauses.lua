-- Explains each pause. The threads' states are read at once, while the history holds them; the
-- answer is given a little later, when the pause's phases and the next cpu.stat have come.
local gcm = require "gcm"
local Collectors = require "gcm.why.collectors"
local Quota = require "gcm.why.quota"
local Samples = require "gcm.why.samples"
local competitors = require "gcm.why.competitors"
local split = require "gcm.why.split"
local straggler = require "gcm.why.straggler"

---@class gcm.why.Explained
---@field pause gcm.Pause
---@field parts gcm.why.Parts
---@field traced boolean whether the kernel's trace shows any of the collector's threads
---@field too_short? boolean it is shorter than the error of its clock
---@field threads? integer how many of them were awake
---@field cpus? integer on how many CPUs they ran
---@field preemptions? integer
---@field waits gcm.why.ContestedWait[]
---@field competitors gcm.why.Competitor[] the greatest first
---@field rivals? gcm.why.Competitor[] the same
---@field straggler? gcm.why.Straggler
---@field counters table<string, integer>
---@field phase? {name: string, duration: integer} the longest, if it took a tenth of the pause

local PATIENCE = 1100000000
local KEPT_PHASES = 1000

---@param explained gcm.why.Explained
---@param states gcm.ThreadState[]
local function count_activity(explained, states)
  local pause, awake, used = explained.pause, {}, {}
  local threads, cpus, preemptions = 0, 0, 0
  for _, state in ipairs(states) do
    explained.traced = explained.traced or state.state ~= "unknown"
    if not awake[state.tid] and (state.state == "running" or state.state == "runnable") then
      awake[state.tid], threads = true, threads + 1
    end
    if state.state == "running" and state.cpu and not used[state.cpu] then
      used[state.cpu], cpus = true, cpus + 1
    end
    if state.state == "runnable" and state.switch == "preempted" and state.start > pause.start then
      preemptions = preemptions + 1
    end
  end
  if explained.traced then
    explained.threads, explained.cpus, explained.preemptions = threads, cpus > 0 and cpus or nil, preemptions
  end
end

---Without the kernel's trace, the CPU time that the runtime reports bounds the running time.
---@param explained gcm.why.Explained
local function use_reported_time(explained)
  local pause, parts = explained.pause, explained.parts
  local cpu_time = pause.thread_time or pause.user_time and pause.user_time + (pause.system_time or 0)
  parts.running = math.max(0, math.min(cpu_time or 0, parts.unknown))
  parts.unknown = parts.unknown - parts.running
end

---Notes a phase if it is the longest of this pause so far. The pause itself may come as a phase.
---@param explained gcm.why.Explained
---@param phase gcm.Phase
---@return boolean belongs
local function offer_phase(explained, phase)
  local pause = explained.pause
  if phase.domain ~= pause.domain or (phase.pid and pause.pid and phase.pid ~= pause.pid) then
    return false
  end
  local belongs = phase.collection == pause.collection
  if phase.start and pause.start then
    local middle = phase.start - pause.start + phase.duration / 2
    belongs = middle >= 0 and middle <= pause.duration
  end
  local work = pause.duration - (pause.suspension or 0)
  local is_part = phase.level > 0 or (phase.name ~= pause.name and phase.duration < 0.9 * work)
  local longest = explained.phase and explained.phase.duration or work / 10
  if belongs and is_part and phase.duration > longest then
    explained.phase = { name = phase.name, duration = phase.duration }
  end
  return belongs
end

---Calls `report` for each pause, in order, with the metric's adds booked to the pause.
---@param m gcm.Metric
---@param report fun(explained: gcm.why.Explained)
return function(m, report)
  m:states()
  local collectors, quota, samples = Collectors.follow(m), Quota.follow(m), Samples.follow(m)
  local pending, first, last = {}, 1, 0
  local early_phases = {}

  ---@param now integer? nil settles all
  local function settle(now)
    while first <= last and (not now or (pending[first].pause.time or -PATIENCE) + PATIENCE <= now) do
      local explained = pending[first]
      local pause, parts = explained.pause, explained.parts
      pending[first] = nil
      first = first + 1
      local throttled
      throttled, explained.competitors = competitors.blame(explained.waits, quota, pause.pid)
      explained.rivals = explained.competitors -- The released why.lua reads this name.
      parts.throttled = math.min(math.floor(throttled + 0.5), parts.cpu_wait)
      parts.cpu_wait = parts.cpu_wait - parts.throttled
      m:at { time = pause.start, pid = pause.pid, tid = pause.tid }
      report(explained)
    end
  end

  ---@param pause gcm.Pause
  local function examine(pause)
    -- The threads' states could as well be those of the time around such a pause.
    local too_short = pause.duration < m:clock_error()
    local states = pause.start and not too_short and collectors:states(pause) or {}
    local start = pause.start or 0
    local parts, waits = split(states, start, pause.duration, pause.suspension)
    local explained = { pause = pause, parts = parts, traced = false, too_short = too_short }
    explained.waits = competitors.find(m, waits, states)
    count_activity(explained, states)
    explained.counters = samples:sum(states, start, start + pause.duration)
    if explained.traced then
      explained.straggler = straggler(m, pause, collectors:process(pause), states)
    else
      use_reported_time(explained)
    end
    return explained
  end

  m:on("gc.pause", function(e)
    settle(e.time)
    if not e.duration or e.duration < 0 then
      return
    end
    local explained, unmatched = examine(gcm.copy(e)), {}
    for _, phase in ipairs(early_phases) do
      if not offer_phase(explained, phase) and phase.domain ~= e.domain then
        unmatched[#unmatched + 1] = phase
      end
    end
    early_phases = unmatched
    last = last + 1
    pending[last] = explained
  end)

  m:on("gc.phase", { concurrent = false }, function(e)
    if not e.duration or not e.level then
      return
    end
    for index = last, math.max(first, last - 16), -1 do
      if
        offer_phase(pending[index], e --[[@as gcm.Phase]])
      then
        return
      end
    end
    if #early_phases == KEPT_PHASES then
      early_phases = {}
    end
    table.insert(early_phases, gcm.copy(e))
  end)

  m:on("cgroup.cpu", function(e)
    settle(e.time)
  end)
  m:flush(settle)
end
