local pushed = require "spec.stages.sched.pushed"
local simulator = require "spec.stages.sched.simulator"

local SEEDS, STEPS = tonumber(os.getenv("GCM_SEEDS")) or 8, 400

local function grouped(intervals, key)
  local groups = {}
  for _, interval in ipairs(intervals) do
    if interval[key] then
      groups[interval[key]] = groups[interval[key]] or {}
      table.insert(groups[interval[key]], interval)
    end
  end
  return groups
end

local function check(condition, what, interval)
  if not condition then
    error(("%s: tid %d, %s from %d"):format(what, interval.tid, interval.state, interval.start))
  end
end

local function check_tiling(intervals)
  for _, life in pairs(grouped(intervals, "thread")) do
    for i, interval in ipairs(life) do
      check(interval.duration >= 0, "negative", interval)
      check(i == 1 or interval.start == life[i - 1].start + life[i - 1].duration, "gap or overlap", interval)
    end
  end
  for _, of_cpu in pairs(grouped(intervals, "cpu")) do
    local free_at = 0
    for _, interval in ipairs(of_cpu) do
      if interval.state == "running" then
        check(interval.start >= free_at, "two threads on a CPU", interval)
        free_at = interval.start + interval.duration
      end
    end
  end
end

-- The time in which the interval's tid truly was in one of `states`.
local function truly(world, interval, states)
  local time = 0
  for _, thread in ipairs(world.threads) do
    for _, truth in ipairs(thread.tid == interval.tid and thread.truth or {}) do
      local finish = math.min(truth.finish, interval.start + interval.duration)
      local overlap = finish - math.max(truth.start, interval.start)
      time = time + (states[truth.state] and overlap > 0 and overlap or 0)
    end
  end
  return time
end

local OFF_CPU = { runnable = true, sleeping = true, io = true, stopped = true }

-- A recording that misses wakeups may count the wait for a CPU to the sleep before it. That it
-- follows only some threads shows after a few switches, and the others' waits are believed till then.
local function check_truth(world, intervals, exact)
  for _, interval in ipairs(intervals) do
    local believed = not exact and interval.tid % 2 == 1 and interval.start < world.happenings[50].time
    if interval.state ~= "unknown" and not interval.estimated and not believed then
      local asleep = OFF_CPU[interval.state] and interval.state ~= "runnable"
      local states = asleep and not exact and OFF_CPU or { [interval.state] = true }
      check(truly(world, interval, states) == interval.duration, "untrue", interval)
    end
  end
end

local function for_each_schedule(test)
  for seed = 1, SEEDS do
    local ok, problem = pcall(test, simulator.run(seed, STEPS))
    assert(ok, ("seed %d: %s"):format(seed, problem))
  end
end

describe("thread.interval on generated schedules", function()
  for view in pairs(simulator.views) do
    it("tiles each life and states nothing untrue, from " .. view, function()
      for_each_schedule(function(world)
        local intervals = pushed.intervals(simulator.record(world, view))
        assert(#intervals > 5)
        check_tiling(intervals)
        check_truth(world, intervals, view == "all CPUs")
      end)
    end)

    it("still tiles when events vanish, from " .. view, function()
      for_each_schedule(function(world)
        check_tiling(pushed.intervals(simulator.record(world, view, function(event)
          local luck = math.random(20)
          local gap = { event = "PERF_RECORD_LOST", time = event.time, cpu = event.cpu }
          return luck > 2 and (luck > 3 and event or gap)
        end)))
      end)
    end)
  end

  it("survives events that make no sense", function()
    local ODD = { 0, -1, 1, 101, 102, 32767, 2 ^ 31 - 1, math.maxinteger, math.mininteger, "R", "", true }
    for_each_schedule(function(world)
      local events = {}
      for _, view in ipairs({ "all CPUs", "per-task switch records", "samples" }) do
        local recorded = simulator.record(world, view)
        table.move(recorded, 1, #recorded, #events + 1, events)
      end
      for i, event in ipairs(events) do
        event.time = i < #events - 20 and i * 1000 or math.maxinteger - (#events - i)
        local field = ({ "prev_pid", "next_pid", "prev_state", "period", "out" })[math.random(12)]
        if event[field] ~= nil then
          event[field] = ODD[math.random(#ODD)]
        end
        event.tid = math.random(10) == 1 and math.random(-1, 3) or event.tid
        event.cpu = math.random(10) == 1 and math.random(-1, 3) * 20000 or event.cpu
      end
      check_tiling(pushed.intervals(events))
    end)
  end)

  it("knows all of every life from all CPUs", function()
    for_each_schedule(function(world)
      local known, lived = 0, 0
      for _, interval in ipairs(pushed.intervals(simulator.record(world, "all CPUs"))) do
        check(interval.state ~= "unknown", "not known", interval)
        known = known + interval.duration
      end
      local last = world.happenings[#world.happenings].time
      for _, thread in ipairs(world.threads) do
        lived = lived + math.min(thread.truth[#thread.truth].finish, last) - thread.truth[1].start
      end
      assert.equal(lived, known)
    end)
  end)
end)
