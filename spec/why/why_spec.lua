local corpus = require "spec.support.corpus"
local events = require "spec.stages.sched.events"
local json = require "dkjson"
local pushed = require "spec.stages.sched.pushed"
local shell = require "spec.support.shell"

local PARTS = { "running", "cpu_wait", "throttled", "io", "stopped", "suspending", "unknown" }
local MS = events.MS

local function assert_rows_add_up(result)
  for _, row in ipairs(result.tables.why) do
    local sum = 0
    for _, part in ipairs(PARTS) do
      assert.equal("integer", math.type(row[part] or 0))
      sum = sum + (row[part] or 0)
    end
    assert.equal(row.duration, sum)
  end
end

local function value(result, name)
  return assert(result.values[name], result.missing[name]).value
end

describe("why, on real recordings", function()
  for _, folder in ipairs({ "joined", "usdt" }) do
    for _, trace in ipairs(corpus.traces(folder)) do
      local expected = trace.expected
      if expected.why then
        it("agrees with perf script on " .. trace.name, function()
          local result = shell.json("run", "why", trace.path).results[1]
          local slack = expected.gc.pause_total_ms * MS / 1000
          local running = value(result, "why.running") + value(result, "why.suspending")
          assert.near(expected.why.running_ms * MS, running, slack)
          assert.near(expected.why.preempted_ms * MS, value(result, "why.cpu_wait"), slack)
          assert.near(expected.why.asleep_ms * MS, value(result, "why.unknown"), slack)
          assert.equal(expected.gc.pause_count, #result.tables.why)
          for i, pause in ipairs(expected.pauses) do
            assert.near(pause.preempted_ms * MS, result.tables.why[i].cpu_wait, 2000)
          end
          assert_rows_add_up(result)
          local quiet = expected.why.preempted_ms < 1
          assert.matches(quiet and "collector's own work" or "waiting for a CPU", result.notes[1])
          assert.matches("sched_switch", result.missing["why.io"])
        end)
      end
    end
  end

  describe("with parallel workers and a JFR clock", function()
    local FOLDER = "spec/fixtures/jfr/g1-joined"
    local FILES = { FOLDER .. "/g1.jfr.gz", FOLDER .. "/g1.perf.data.gz", "spec/fixtures/joined/g1.log.gz" }
    local expected = json.decode(shell.read(FOLDER .. ".json")).pauses

    it("takes each pause from one file, and counts its preemptions as perf script does", function()
      local result = shell.json("run", "why", "--set", "worst=99", "--join", table.unpack(FILES)).results[1]
      local rows = result.tables["why.worst"]
      table.sort(rows, function(a, b)
        return a.start < b.start
      end)
      assert.equal(14, #rows)
      for i, pause in ipairs(expected) do
        assert.equal(pause.gc_thread_preemptions, rows[i].preemptions)
      end
      assert_rows_add_up(result)
    end)

    it("finds the collector's threads, though one begins under its creator's name", function()
      local in_pauses = {}
      for _, thread in ipairs(shell.dump("gc.thread", "--join", table.unpack(FILES))) do
        in_pauses[thread.tid] = thread.role == "pause" or nil
      end
      assert.same({ [25168] = true, [25173] = true, [25206] = true }, in_pauses)
    end)

    it("has the same samples in each pause as perf script", function()
      local samples = shell.dump("counter.sample", "--join", table.unpack(FILES))
      for i, pause in ipairs(shell.dump("gc.pause", "--join", table.unpack(FILES))) do
        local counts = {}
        for _, e in ipairs(samples) do
          if e.time >= pause.start and e.time <= pause.start + pause.duration then
            counts[e.comm] = (counts[e.comm] or 0) + 1
          end
        end
        assert.same(expected[i].perf_samples, counts)
      end
    end)
  end)

  it("gives the same total per window", function()
    local results =
      shell.json("run", "why", "spec/fixtures/joined/jvm-neighbour.data", "--by", "100ms").results
    local sum = 0
    for i = 2, #results do
      sum = sum + value(results[i], "why.cpu_wait")
    end
    assert.equal(value(results[1], "why.cpu_wait"), sum)
    assert.near(200.143449 * MS, sum, MS / 10)
  end)

  it("uses a JVM log's times when that is all there is", function()
    local result = shell.json("run", "why", "spec/fixtures/joined/jvm-neighbour.data/gc.log").results[1]
    assert.matches("^For about [56]%d %% of pause time the collector was not on a CPU: user", result.notes[1])
    assert.matches("gcm record", result.missing["why.cpu_wait"])
    assert_rows_add_up(result)
  end)

  it("draws no conclusion from less CPU time than a JVM can measure", function()
    local pause = { event = "gc.pause", start = 0, duration = 4 * MS, user_time = 0, system_time = 0 }
    assert.matches("cannot tell why", pushed.run({ "why" }, { pause }).notes[1])
  end)

  it("uses V8's thread time likewise", function()
    local result = shell.json("run", "why", "spec/fixtures/joined/node-neighbour.data/v8.json").results[1]
    assert.near(305 * MS, value(result, "why.running"), 6 * MS)
    assert.matches("that thread was not on a CPU", result.notes[1])
  end)

  it("says so when nothing can tell", function()
    local result =
      shell.json("run", "why", "spec/fixtures/joined/dotnet-neighbour.data/gc.nettrace").results[1]
    assert.matches("cannot tell why.*gcm record", result.notes[1])
    assert.is_string(result.missing["why.running"])
    assert_rows_add_up(result)
  end)
end)

describe("why, on made-up schedules", function()
  local switch, wake = events.switch, events.wake
  local VM, WORKER, SECOND, APP, COMPILER, BACKUP = 11, 12, 13, 14, 15, 812

  setup(function()
    events.names = { [VM] = "VM Thread", [WORKER] = "GC Thread#0", [SECOND] = "GC Thread#1" }
    events.names[APP], events.names[COMPILER], events.names[BACKUP] = "app", "C2", "backup"
    events.pids = { [VM] = 10, [WORKER] = 10, [SECOND] = 10, [APP] = 10, [COMPILER] = 10 }
  end)
  teardown(function()
    events.names, events.pids = {}, {}
  end)

  local function pause(from, to, fields)
    fields = fields or {}
    fields.start, fields.duration, fields.runtime = events.time(from), (to - from) * MS, "jvm"
    return events.of("gc.pause", to, nil, VM, fields)
  end

  -- The VM thread is on CPU 0 from time 0, and the process's other threads sleep.
  local function explain(trace)
    local all =
      { switch(-9, 0, 0, "R", WORKER), switch(-8, 0, WORKER, "S", SECOND), switch(-7, 0, SECOND, "S", 0) }
    table.insert(all, wake(-1, 0, 0, VM))
    table.insert(all, switch(0, 0, 0, "R", VM))
    local result = pushed.run({ "why" }, table.move(trace, 1, #trace, #all + 1, all))
    assert_rows_add_up(result)
    local parts = {}
    for _, part in ipairs(PARTS) do
      local amount = result.values["why." .. part]
      parts[part] = amount and amount.value > 0 and amount.value / MS or nil
    end
    return parts, table.concat(result.notes, "\n"), result
  end

  it("names the neighbour that had the CPU", function()
    local parts, note, result =
      explain({ switch(20, 0, VM, "R", BACKUP), switch(77, 0, BACKUP, "R", VM), pause(0, 100) })
    assert.same({ running = 43, cpu_wait = 57 }, parts)
    assert.matches(
      "57 % of pause time was spent waiting for a CPU, mostly behind `backup` (pid 812)",
      note,
      1,
      true
    )
    assert.equal(1, result.tables["why.worst"][1].preemptions)
  end)

  it("shares an instant among the threads that are awake, and sees too many of them", function()
    local parts, note = explain({
      wake(10, 0, VM, WORKER),
      wake(10, 0, VM, SECOND),
      switch(10, 0, VM, "S", WORKER),
      switch(50, 0, WORKER, "R", SECOND),
      switch(90, 0, SECOND, "S", WORKER),
      pause(0, 100),
    })
    assert.same({ running = 60, cpu_wait = 40 }, parts)
    assert.matches("other threads: 3 threads on 1 CPU. Try fewer .*ParallelGCThreads", note)
  end)

  it("names the kernel's lock that the collector waited for, and calls no such wait a disk", function()
    local function waiting(stack)
      local out = switch(10, 0, VM, "D", 0, { stack = stack })
      return select(2, explain({ out, wake(90, 0, 0, VM), switch(90, 0, 0, "R", VM), pause(0, 100) }))
    end
    local note = waiting({ "schedule", "rwsem_down_write_slowpath", "__x64_sys_munmap" })
    assert.matches("^80 %% of pause time was spent waiting for the lock .*mmap_lock%) in munmap", note)
    assert.matches("waiting for a disk or in the kernel", waiting(nil))
  end)

  it("shares a JVM's ticks of CPU time among pauses that are shorter than a tick", function()
    -- 4,000 pauses of 0.5 ms, on a CPU for four fifths of the time: every 25th catches a tick.
    local pauses = {}
    for i = 1, 4000 do
      pauses[i] = events.of("gc.pause", i + 0.5, nil, nil, { start = events.time(i), duration = MS // 2 })
      pauses[i].user_time = i % 25 == 0 and 10 * MS or 0
    end
    local result = pushed.run({ "why" }, pauses)
    assert.near(1600 * MS, value(result, "why.running"), 20 * MS)
    assert.near(0.4 * MS, result.tables.why[7].running, 0.02 * MS)
    assert_rows_add_up(result)
  end)

  it("rounds thirds so that they add up", function()
    local parts = explain({ wake(0, 0, VM, WORKER), wake(0, 0, VM, SECOND), pause(0, 1) })
    assert.same({ running = 0.333333, cpu_wait = 0.666667 }, parts)
  end)

  it("takes another JVM's collector for a neighbour", function()
    events.names[900] = "GC Thread#0"
    local parts, note = explain({ switch(1, 0, VM, "R", 900), switch(9, 0, 900, "R", VM), pause(0, 10) })
    assert.same({ running = 2, cpu_wait = 8 }, parts)
    assert.matches("(pid 900)", note, 1, true)
  end)

  it("names no one thread of a crowd", function()
    local trace = { switch(1, 0, VM, "R", 101) }
    for i = 1, 40 do
      table.insert(trace, switch(1 + i, 0, 100 + i, "R", i < 40 and 101 + i or VM))
    end
    table.insert(trace, pause(0, 42))
    assert.matches(
      "mostly behind a crowd of other threads. The CPUs are overloaded",
      (select(2, explain(trace)))
    )
  end)

  it("tells a competitor in the same process", function()
    local _, note =
      explain({ switch(1, 0, VM, "R", COMPILER), switch(9, 0, COMPILER, "R", VM), pause(0, 10) })
    assert.matches("behind `C2` of the same process", note)
  end)

  local function reading(ms, throttled_ms)
    return events.of("cgroup.cpu", ms, nil, 10, { throttled_time = throttled_ms * MS })
  end

  it("blames a quota for the waits that end as throttled_time rises", function()
    local parts, note = explain({
      reading(0, 500),
      switch(2, 0, VM, "R", BACKUP),
      switch(7, 0, BACKUP, "S", VM),
      reading(10, 500),
      switch(20, 0, VM, "R", 0),
      reading(85, 500),
      switch(90, 0, 0, "R", VM),
      pause(0, 100),
      reading(105, 570),
    })
    assert.same({ running = 25, cpu_wait = 5, throttled = 70 }, parts)
    assert.matches("70 %% .* quota, as estimated from cpu.stat", note)
  end)

  it("rules a quota out when cpu.stat stands still, though the competitor was not recorded", function()
    local record = events.record
    local result = pushed.run({ "why" }, {
      record(0, 0, VM, "in"),
      reading(0, 0),
      record(1, 0, VM, "preempted"),
      record(9, 0, VM, "in"),
      pause(0, 10),
      reading(10, 0),
    })
    assert.matches("^80 %% .* behind threads that were not recorded. To name them", result.notes[1])
  end)

  it("suspects a quota when the CPU was idle and cpu.stat was not read", function()
    local _, note, result = explain({ switch(2, 0, VM, "R", 0), switch(9, 0, 0, "R", VM), pause(0, 10) })
    assert.matches("while that CPU was idle. Look for a CPU quota", note)
    assert.matches("cpu.stat", result.missing["why.throttled"])
  end)

  it("tells swap by its major faults, and counts only the collector's", function()
    local function fault(ms, tid)
      return events.of("counter.sample", ms, 0, tid, { counter = "major-faults:u", period = 3 })
    end
    local parts, note = explain({
      fault(0.5, VM),
      fault(2, VM),
      switch(2, 0, VM, "D", BACKUP),
      fault(3, BACKUP),
      wake(9, 0, BACKUP, VM),
      switch(9, 0, BACKUP, "S", VM),
      pause(1, 11),
    })
    assert.same({ running = 3, io = 7 }, parts)
    assert.matches("disk or swap, with 3 major page faults", note)
  end)

  it("points out a longest pause that has a cause of its own", function()
    local trace = { switch(1, 0, VM, "T", 0), wake(21, 0, 0, VM), switch(21, 0, 0, "R", VM), pause(0, 22) }
    for i = 3, 12 do
      table.insert(trace, pause(10 * i, 10 * i + 9))
    end
    local parts, note = explain(trace)
    assert.same({ running = 92, stopped = 20 }, parts)
    assert.matches("own work.*\nThe longest pause, 22.0 ms, .*stopped", note)
  end)

  local function slow_to_halt(ending)
    return {
      switch(0, 1, 0, "R", APP),
      switch(0, 2, 0, "R", COMPILER),
      switch(1, 0, VM, "S", 0),
      switch(30, 1, APP, "S", 0),
      wake(30, 0, 0, VM),
      switch(30, 0, 0, "R", VM),
      switch(40, 2, COMPILER, "R", 0),
      ending,
    }
  end

  it("names the thread that was slow to reach a safepoint, outside the sum", function()
    local parts, note, result = explain(slow_to_halt(pause(30, 40, { safepoint = 30 * MS })))
    assert.same({ running = 10 }, parts)
    assert.equal(30 * MS, value(result, "why.safepoint"))
    assert.matches("^75 %% .* safepoint; `app` %(tid 14%) was last. That thread ran on", note)
  end)

  it("counts a suspension inside it", function()
    local parts, note = explain(slow_to_halt(pause(0, 40, { suspension = 30 * MS })))
    assert.same({ running = 10, suspending = 30 }, parts)
    assert.matches("to halt; `app`", note)
  end)

  it("does not guess when all of the collector's threads sleep", function()
    local parts, note =
      explain({ switch(1, 0, VM, "S", 0), wake(9, 0, 0, VM), switch(9, 0, 0, "R", VM), pause(0, 10) })
    assert.same({ running = 2, unknown = 8 }, parts)
    assert.matches("cannot tell.*gcm run blocked", note)
  end)

  it("finds the longest phase, whether it comes before or after its pause", function()
    local function phase(at, name, from, to, level)
      local fields = { name = name, start = events.time(from), duration = (to - from) * MS }
      fields.level, fields.concurrent = level, false
      return events.of("gc.phase", at, nil, VM, fields)
    end
    local _, note, result = explain({
      phase(7, "Mark", 1, 7, 1),
      pause(0, 10),
      phase(10, "GC Pause", 0, 10, 0),
      pause(20, 29),
      phase(30, "Sweep", 20, 23, 1),
      phase(30, "Compact", 23, 28, 1),
    })
    local worst = result.tables["why.worst"]
    assert.same({ "Mark, 6.00 ms", "Compact, 5.00 ms" }, { worst[1].longest_phase, worst[2].longest_phase })
    assert.matches("own work, most of all in `Mark`", note)
  end)
end)
