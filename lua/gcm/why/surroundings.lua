-- The table `why.threads`: what a process's threads did before, during and after its longest pauses, and
-- who else ran on the CPUs that its collector waited for.
local gcm = require "gcm"
local Collectors = require "gcm.why.collectors"
local charts = require "gcm.why.lanes"
local scheduler = require "gcm.scheduler"

local PAUSES, THREADS = 40, 24
local ROLE_ORDER = { collector = 1, rival = 2, application = 3 }
local COMPETITORS = 3
-- The share of a pause from which a wait or a competitor is shown.
local NOTABLE = 0.02
local LEAST_MARGIN, MOST_MARGIN = 100000, 100000000

---The threads that were awake: by role, then those that were awake the longest.
---@param states gcm.ThreadState[]
---@param pause gcm.Pause
---@param roles table<integer, string>
---@return gcm.why.Lane[]
local function lanes_of(states, pause, roles)
  local awake, of_thread = {}, {}
  for _, state in ipairs(states) do
    local lane = of_thread[state.tid] or { role = roles[state.tid] or "rival", awake = 0, stretches = {} }
    local is_awake = state.state ~= "sleeping" and state.state ~= "unknown" and state.duration > 0
    if is_awake and lane.awake == 0 then
      table.insert(awake, lane)
    end
    lane.awake = lane.awake + (is_awake and state.duration or 0)
    of_thread[state.tid], lane.thread = lane, scheduler.label(state.comm, state.tid)
    table.insert(lane.stretches, { state.start - pause.start, state.duration, state.state })
  end
  table.sort(awake, function(a, b)
    if a.role ~= b.role then
      return ROLE_ORDER[a.role] < ROLE_ORDER[b.role]
    end
    return a.awake > b.awake or a.awake == b.awake and a.thread < b.thread
  end)
  local lanes, competitors = {}, 0
  for _, lane in ipairs(awake) do
    competitors = competitors + (lane.role == "rival" and 1 or 0)
    local notable = competitors <= COMPETITORS and lane.awake > NOTABLE * pause.duration
    if #lanes < THREADS and (lane.role ~= "rival" or notable) then
      table.insert(lanes, lane)
    end
  end
  return lanes
end

---@param m gcm.Metric
---@param collectors gcm.why.Collectors
---@param pause gcm.Pause
---@param margin integer
---@return gcm.why.Lane[]
local function lanes_around(m, collectors, pause, margin)
  local from, to = pause.start - margin, pause.start + pause.duration + margin
  local during, pid, roles, contested = collectors:states(pause), collectors:process(pause), {}, {}
  for _, state in ipairs(during) do
    roles[state.tid] = "collector"
    if state.state == "runnable" and state.cpu and state.duration > NOTABLE * pause.duration then
      contested[state.cpu] = true
    end
  end
  local states = pid and m:states({ pid = pid }, from, to) or {}
  states = states[1] and states or during
  for _, state in ipairs(states) do
    roles[state.tid] = roles[state.tid] or "application"
  end
  for cpu in pairs(contested) do
    for _, turn in ipairs(m:states({ cpu = cpu }, from, to)) do
      if turn.state == "running" and turn.tid and not roles[turn.tid] then
        table.insert(states, turn)
      end
    end
  end
  local lanes = lanes_of(states, pause, roles)
  for _, lane in ipairs(lanes) do
    lane.stretches = charts.coarsen(lane.stretches, to - from)
  end
  return lanes
end

---@param m gcm.Metric
return function(m)
  local rows = m:table("why.threads", {
    columns = { "start:time", "duration:ns", "margin:ns", "lanes:table" },
    sort = "duration",
    top = PAUSES,
    timeline = "pause",
    help = "the threads' states around the longest pauses, for charts",
  })
  local collectors, waiting, longest = Collectors.follow(m), {}, {}

  local function settle(e)
    while waiting[1] and (not e or e.time >= waiting[1].due) do
      local first = table.remove(waiting, 1)
      local pause, lanes = first.pause, lanes_around(m, collectors, first.pause, first.margin)
      if lanes[1] then
        m:at { pid = pause.pid, tid = pause.tid, time = pause.start }
        rows:add { start = pause.start, duration = pause.duration, margin = first.margin, lanes = lanes }
      end
    end
  end

  local is_traced
  m:on("thread.name", function()
    is_traced = true
  end)
  m:on("gc.pause", function(e)
    settle(e)
    if is_traced == nil then
      is_traced = m:has("thread.interval")
    end
    if is_traced and e.start and e.duration and charts.is_among_longest(longest, e.duration, PAUSES) then
      local margin = math.max(e.safepoint or 0, math.min(e.duration // 4, MOST_MARGIN), LEAST_MARGIN)
      table.insert(waiting, { pause = gcm.copy(e), margin = margin, due = e.start + e.duration + margin })
    end
  end)
  m:on("thread.interval", settle)
  m:flush(function()
    settle()
    if not m:has("gc.pause") or not m:has("thread.interval") then
      m:missing(
        "why.threads",
        "it takes both pauses and scheduler events; record with `gcm record -- COMMAND`"
      )
    end
  end)
end
