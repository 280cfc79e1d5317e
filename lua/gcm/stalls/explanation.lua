-- Divides a symptom's time among the causes, and finds the thread that is to blame.
local PauseLog = require "gcm.stalls.pause_log"
local Quota = require "gcm.why.quota"
local causes = require "gcm.causes"
local scheduler = require "gcm.scheduler"
local straggler = require "gcm.why.straggler"

---@class gcm.stalls.Part: gcm.Part, gcm.stalls.Thread
---@field cause string

---@class gcm.stalls.Explanation
---@field times? table<string, integer> by cause; they add up to the duration
---@field cause? string that has most of the time
---@field culprit? gcm.stalls.Thread at the end of the chains that have most of the time
---@field part? gcm.stalls.Part the culprit's longest
---@field operation? string the runtime's name for the stop that has most of the time
---@field behind? gcm.stalls.Thread who had the CPU that the culprit waited for
---@field hindrance? "cpu_wait"|"throttled"|"io" what made a stop long, where that was not the runtime's work
---@field is_halting? boolean it is a stop that mostly waited for the threads to reach a safepoint
---@field was_asleep? boolean its greatest part is a sleep
---@field has_quota? boolean whether throttling has been told from other waits for a CPU

---@class gcm.stalls.Explainer
---@field package m gcm.Metric
---@field package threads gcm.stalls.Threads
---@field package quota gcm.why.Quota
---@field package stops gcm.stalls.Stop[] the latest, in the order of their ends
---@field pauses gcm.stalls.PauseLog further stops
---@field package cpu_waits integer how many have been looked into
---@field package longest_cpu_wait integer
---@field package has_readings? boolean of cpu.stat
---@field package waiting gcm.stalls.Symptom[] for the next reading of cpu.stat
local Explainer = {}
Explainer.__index = Explainer

local NO_STOPS = {}
local KEPT_STOPS = 4096
-- Stops come in the order of their ends, give or take this much.
local DISORDER = 100000000
local MOST_CPU_WAITS = 1000
local CAUSE_OF_STATE = { runnable = "cpu_wait" }

-- A request that was not one thread's own cannot be blamed on whatever that thread happened to do.
local COINCIDENTAL = {
  interleaved = { running = true, sleeping = true, io = true, cpu_wait = true },
  moved = { running = true, sleeping = true },
}

---@param m gcm.Metric
---@param threads gcm.stalls.Threads
---@param patience integer how long after its end a throttling is surely reported
---@return gcm.stalls.Explainer
function Explainer.follow(m, threads, patience)
  m:explain()
  local self = { m = m, threads = threads, quota = Quota.follow(m), stops = {}, waiting = {} }
  self.pauses = PauseLog.new()
  self.cpu_waits, self.longest_cpu_wait = 0, 0
  setmetatable(self, Explainer)
  m:on("cgroup.cpu", function(e)
    self.has_readings = true
    local first = self.waiting[1]
    if first and e.time and first.start + first.duration + 2 * patience < e.time then
      local waiting = self.waiting
      self.waiting = {}
      for _, symptom in ipairs(waiting) do
        if symptom.start + symptom.duration + patience < e.time then
          self:conclude(symptom)
        else
          table.insert(self.waiting, symptom)
        end
      end
    end
  end)
  return self
end

---@param stop gcm.stalls.Stop
---@return boolean is_new every thread of a stopped process tells of the same stop
function Explainer:add_stop(stop)
  local stops = self.stops
  local last = stops[#stops]
  local is_repeat = stop.cause == "stopped" and last and last.cause == "stopped" and last.pid == stop.pid
  if is_repeat and last.start + last.duration > stop.start then
    return false
  end
  stops[#stops + 1] = stop
  if #stops == 2 * KEPT_STOPS then
    self.stops = table.move(stops, KEPT_STOPS + 1, 2 * KEPT_STOPS, 1, {})
  end
  return true
end

---@package
---@param symptom gcm.stalls.Symptom
---@return gcm.stalls.Stop[]
function Explainer:stops_during(symptom)
  local found = {}
  for index = #self.stops, 1, -1 do
    local stop = self.stops[index]
    local ended = stop.start + stop.duration
    if ended + DISORDER < symptom.start then
      break
    elseif ended > symptom.start and stop.start < symptom.start + symptom.duration then
      table.insert(found, stop)
    end
  end
  self.pauses:find(found, symptom.start, symptom.start + symptom.duration, DISORDER)
  return found
end

---@param times table<string, integer>
---@return string
local function greatest_cause(times)
  local best = "unknown"
  for _, cause in ipairs(causes.of_stalls) do
    if (times[cause.name] or 0) > (times[best] or 0) then
      best = cause.name
    end
  end
  return best
end

---@package
---@param part gcm.Part
---@param symptom gcm.stalls.Symptom
---@return string
function Explainer:cause_of(part, symptom)
  local cause = CAUSE_OF_STATE[part.state] or part.state
  for index = 2, #part.via do
    if cause ~= "stopped" and self.threads:is_collector(part.via[index]) and self.m:has("gc.pause") then
      return "gc"
    end
  end
  if symptom.sharing and COINCIDENTAL[symptom.sharing][cause] then
    return "unknown"
  elseif symptom.overtaken and self.threads:may_be_a_client(part.via[2], part.via[1]) then
    -- It woke an idle event loop with a request of its own, and nobody had waited for that.
    return "unknown"
  elseif cause == "sleeping" and not scheduler.coverage(self.m).wakers then
    -- It may as well have waited for another thread, a disk or a CPU.
    return "unknown"
  end
  return cause
end

---The greatest part of the thread that has most of the time, if possible one with the given cause.
---@param parts gcm.stalls.Part[] longest first
---@param cause string
---@return gcm.stalls.Part?
local function part_to_blame(parts, cause)
  local totals, blamed = {}, nil
  for _, part in ipairs(parts) do
    if part.tid and part.cause ~= "unknown" then
      totals[part.tid] = (totals[part.tid] or 0) + part.duration
      if not blamed or totals[part.tid] > totals[blamed] then
        blamed = part.tid
      end
    end
  end
  local fallback
  for _, part in ipairs(parts) do
    if part.cause == cause and part.tid == blamed then
      return part
    elseif part.cause == cause then
      fallback = fallback or part
    end
  end
  return fallback
end

---@param stops gcm.stalls.Stop[]
---@param cause string
---@return gcm.stalls.Stop?
local function longest_stop(stops, cause)
  local longest
  for _, stop in ipairs(stops) do
    if stop.cause == cause and (not longest or stop.duration > longest.duration) then
      longest = stop
    end
  end
  return longest
end

---An overloaded machine has more long waits than anybody will read, so then only the longest get this.
---@package
---@param cpu integer?
---@param start integer
---@param duration integer
---@return gcm.stalls.Thread?
function Explainer:holder_of_cpu(cpu, start, duration)
  if not cpu or self.cpu_waits >= MOST_CPU_WAITS and duration <= self.longest_cpu_wait then
    return nil
  end
  self.cpu_waits = self.cpu_waits + 1
  self.longest_cpu_wait = math.max(self.longest_cpu_wait, duration)
  local holder = self.m:states({ cpu = cpu, top = 1 }, start, start + duration)[1]
  if holder and holder.state == "running" and holder.duration * 4 >= duration then
    return holder --[[@as gcm.stalls.Thread]]
  end
  return nil
end

---One thread's wait for a CPU needs no walk.
---@package
---@param symptom gcm.stalls.Symptom
function Explainer:explain_cpu_wait(symptom)
  symptom.times, symptom.cause = { cpu_wait = symptom.duration }, "cpu_wait"
  symptom.culprit = symptom
  symptom.behind = self:holder_of_cpu(symptom.cpu, symptom.start, symptom.duration)
  if self.has_readings then
    table.insert(self.waiting, symptom)
  end
end

---What the runtime's own threads mostly did in a stop, if that was not their work.
---@package
---@param symptom gcm.stalls.Symptom
---@param parts gcm.Part[] of the stop's thread, the longest first
function Explainer:find_hindrance(symptom, parts)
  local times, longest = { runnable = 0, io = 0 }, {}
  for _, part in ipairs(parts) do
    times[part.state] = (times[part.state] or 0) + part.duration
    longest[part.state] = longest[part.state] or part
  end
  if times.io * 2 > symptom.duration then
    symptom.hindrance = "io"
  elseif times.runnable * 2 > symptom.duration then
    local wait = longest.runnable
    symptom.hindrance = "cpu_wait"
    symptom.behind = self:holder_of_cpu(wait.cpu, wait.start, wait.longest)
    if self.has_readings then
      table.insert(self.waiting, symptom)
    end
  end
end

---@package
---@param symptom gcm.stalls.Symptom a stop that mostly waited for the threads to reach its safepoint
---@param halt integer
function Explainer:blame_last_to_halt(symptom, halt)
  symptom.is_halting = true
  symptom.culprit, symptom.part, symptom.hindrance = nil, nil, nil
  if self.threads.traced and symptom.start and symptom.tid then
    local pause = { start = symptom.start + halt, safepoint = halt, duration = symptom.duration - halt }
    symptom.culprit = straggler(self.m, pause, symptom.pid, { symptom }) --[[@as gcm.stalls.Thread?]]
  end
end

---A stop's time is its own, unless the process was stopped from outside meanwhile.
---@package
---@param symptom gcm.stalls.Symptom
---@param stop gcm.stalls.Stop
function Explainer:explain_stop(symptom, stop)
  local stopped, worker = 0, nil
  if self.threads.traced and symptom.tid and symptom.start then
    local parts = self.m:explain(symptom.tid, symptom.start, symptom.start + symptom.duration)
    self:find_hindrance(symptom, parts)
    for _, part in ipairs(parts) do
      if part.state == "stopped" then
        stopped = stopped + part.duration
      elseif not worker and (part.via[2] or symptom.kind == "stop" and part.state ~= "unknown") then
        worker = part --[[@as gcm.stalls.Part]]
      end
    end
  end
  local halt = math.min(stop.halt or 0, symptom.duration - stopped)
  if stopped == 0 and halt == 0 then
    symptom.times, symptom.cause = { [stop.cause] = symptom.duration }, stop.cause
  else
    symptom.times = { stopped = stopped, safepoint = halt }
    symptom.times[stop.cause] = (symptom.times[stop.cause] or 0) + symptom.duration - stopped - halt
    symptom.cause = greatest_cause(symptom.times)
  end
  symptom.operation = symptom.cause == stop.cause and stop.operation or nil
  symptom.culprit = worker or stop.by
  symptom.part = worker
  if halt * 2 > symptom.duration then
    self:blame_last_to_halt(symptom, halt)
  end
end

---Without the scheduler's events, only the stops of its process explain a span.
---@param symptom gcm.stalls.Symptom
---@param stops gcm.stalls.Stop[]
---@return table<string, integer>
local function times_in_stops(symptom, stops)
  table.sort(stops, function(a, b)
    return a.start < b.start
  end)
  local times, reached = { unknown = symptom.duration }, symptom.start
  for _, stop in ipairs(stops) do
    local same_process = not stop.pid or not symptom.pid or stop.pid == symptom.pid
    local from = math.max(stop.start, reached)
    local to = math.min(stop.start + stop.duration, symptom.start + symptom.duration)
    if same_process and (not stop.tid or stop.tid == symptom.tid) and to > from then
      times[stop.cause] = (times[stop.cause] or 0) + to - from
      times.unknown = times.unknown - (to - from)
      reached = to
    end
  end
  return times
end

---May be called again, when a stop within the symptom has become known.
---@param symptom gcm.stalls.Symptom
function Explainer:explain(symptom)
  if symptom.stop then
    return self:explain_stop(symptom, symptom.stop)
  elseif not symptom.start then
    symptom.times, symptom.cause = { unknown = symptom.duration }, "unknown"
    return
  end
  local stops = (self.stops[1] or self.pauses.count > 0) and self:stops_during(symptom) or NO_STOPS
  if symptom.cpu and not stops[1] then
    return self:explain_cpu_wait(symptom)
  end
  local parts = self.m:explain(symptom.tid or 0, symptom.start, symptom.start + symptom.duration, stops)
  ---@cast parts gcm.stalls.Part[]
  local times = {}
  for _, part in ipairs(parts) do
    part.cause = self:cause_of(part, symptom)
    times[part.cause] = (times[part.cause] or 0) + part.duration
  end
  if not parts[1] or not parts[1].tid then
    times = times_in_stops(symptom, stops)
  end
  -- The history may have dropped what the first explanation saw.
  if symptom.times and (times.unknown or 0) > (symptom.times.unknown or 0) then
    return
  elseif not symptom.times and times.cpu_wait and self.has_readings then
    table.insert(self.waiting, symptom)
  end
  local cause = greatest_cause(times)
  local part = cause ~= "unknown" and part_to_blame(parts, cause) or nil
  local stop = cause ~= "stopped" and (not part or part.state == cause) and longest_stop(stops, cause)
  symptom.times, symptom.cause, symptom.part = times, cause, part
  symptom.operation = stop and stop.operation or nil
  symptom.culprit = part
  local has_its_thread = not symptom.sharing and not symptom.overtaken
  symptom.was_asleep = has_its_thread and parts[1] and parts[1].state == "sleeping"
  if stop then
    symptom.culprit = stop.by
  end
  symptom.behind = part and cause == "cpu_wait" and self:holder_of_cpu(part.cpu, part.start, part.longest)
    or nil
end

---Tells throttling from other waits for a CPU, which needs the readings of cpu.stat that follow it.
---@param symptom gcm.stalls.Symptom
function Explainer:conclude(symptom)
  local times = symptom.times
  local has_waited = times and times.cpu_wait or symptom.hindrance == "cpu_wait"
  if not self.has_readings or symptom.has_quota or not times or not has_waited then
    return
  end
  symptom.has_quota = true
  local culprit = symptom.culprit or symptom
  local pid = culprit.local_pid or culprit.pid
  local throttled = self.quota:throttled(pid, symptom.start, symptom.start + symptom.duration)
  if not times.cpu_wait then
    if throttled * 4 > symptom.duration then
      symptom.hindrance, symptom.behind = "throttled", nil
    end
    return
  end
  times.throttled = math.min(times.cpu_wait, math.floor(throttled))
  times.cpu_wait = times.cpu_wait - times.throttled
  if symptom.cause == "cpu_wait" and times.throttled > times.cpu_wait then
    symptom.cause = "throttled"
    symptom.behind = nil
  end
end

return Explainer
