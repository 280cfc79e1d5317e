local events = require "spec.stages.sched.events"
local pushed = require "spec.stages.sched.pushed"

local switch, wake, record, sample = events.switch, events.wake, events.record, events.sample

-- One thread's intervals, as "state from-to" with ? for an estimate and ... for an open one.
local function story(trace, tid)
  local parts = {}
  for _, e in ipairs(pushed.intervals(trace)) do
    if e.tid == tid and e.duration > 0 then
      local mark = (e.estimated and "?" or "") .. (e.open and "..." or "")
      parts[#parts + 1] = ("%s %g-%g%s"):format(
        e.state,
        events.ms(e.start),
        events.ms(e.start + e.duration),
        mark
      )
    end
  end
  return table.concat(parts, ", ")
end

describe("the thread-state machine", function()
  it("tells the kinds of sleep, by letter or by bit", function()
    local kinds =
      { S = "sleeping", I = "sleeping", D = "io", ["D|K"] = "io", ["D|N"] = "sleeping", T = "stopped" }
    kinds[1], kinds[2], kinds[8], kinds[0x80] = "sleeping", "io", "stopped", "sleeping"
    for state, kind in pairs(kinds) do
      local trace =
        { switch(0, 0, 0, state, 7), switch(1, 0, 7, state, 0), wake(3, 0, 0, 7), switch(4, 0, 0, state, 7) }
      assert.equal(("running 0-1, %s 1-3, runnable 3-4"):format(kind), story(trace, 7))
    end
  end)

  it("takes R, R+ and their bits for a preemption, and names the successor", function()
    for _, state in ipairs { "R", "R+", 0, 0x100 } do
      local trace = { switch(0, 0, 0, state, 7), switch(1, 0, 7, state, 8), switch(5, 0, 8, state, 7) }
      assert.equal("running 0-1, runnable 1-5", story(trace, 7))
      assert.equal(8, pushed.intervals(trace)[1].preempted_by)
    end
  end)

  it("ignores a wakeup of a running thread, and sched_wakeup beside sched_waking", function()
    assert.equal(
      "running 0-2, sleeping 2-5, runnable 5-7",
      story({
        switch(0, 0, 0, "R", 7),
        wake(1, 1, 0, 7),
        switch(2, 0, 7, "S", 0),
        wake(3, 1, 0, 7, "sched:sched_wakeup"),
        wake(5, 1, 0, 7),
        wake(6, 1, 0, 7),
        switch(7, 0, 0, "R", 7),
      }, 7)
    )
  end)

  it("uses sched_wakeup when it is alone", function()
    assert.equal(
      "sleeping 0-1, runnable 1-2",
      story({
        switch(0, 0, 7, "S", 0),
        wake(1, 0, 0, 7, "sched:sched_wakeup"),
        switch(2, 0, 0, "R", 7),
      }, 7)
    )
  end)

  it("does not blame an interrupt's wakeup on the thread that it interrupted", function()
    local by_timer = wake(3, 0, 8, 7)
    local by_thread = wake(3, 0, 8, 7)
    by_timer.common_flags, by_thread.common_flags = 0x08, 0x01
    for waker, event in pairs { [0] = by_timer, [8] = by_thread } do
      local intervals = pushed.intervals { switch(0, 0, 7, "S", 8), event, switch(4, 0, 8, "X", 7) }
      assert.same({ "runnable", waker }, { intervals[#intervals].state, intervals[#intervals].waker })
    end
  end)

  it("marks what the trace's edges cut as open", function()
    local trace = { switch(0, 1, 9, "S", 0), wake(1, 0, 7, 9), switch(3, 0, 7, "S", 8), sample(6, 0, 8, 1) }
    assert.equal("running 1-3..., sleeping 3-6...", story(trace, 7))
    assert.equal("running 3-6...", story(trace, 8))
  end)

  it("leaves time unknown when a per-task recording shows no switch-in", function()
    local trace = { switch(0, 0, 7, "S", 0), switch(9, 0, 7, "R", 8), switch(12, 0, 7, "X", 0) }
    assert.equal("unknown 0-9, unknown 9-12", story(trace, 7))
    assert.equal("unknown 9-12...", story(trace, 8))
  end)

  it("estimates that switch-in from a CPU sample", function()
    local trace = { switch(0, 0, 7, "D", 0), sample(6, 0, 7, 1), sample(7, 0, 7, 1), switch(8, 0, 7, "X", 0) }
    assert.equal("io 0-6?, running 6-8?", story(trace, 7))
  end)

  it("takes that switch-in from a switch record", function()
    assert.equal(
      "io 0-6, running 6-8",
      story({
        switch(0, 0, 7, "D", 0),
        record(0.01, 0, 7, "out"),
        record(6, 1, 7, "in"),
        switch(8, 1, 7, "X", 0),
      }, 7)
    )
  end)

  it("works from switch records, which end at an EXIT", function()
    assert.equal(
      "running 0-1, runnable 1-3, running 3-4, sleeping 4-8, running 8-9",
      story({
        record(0, nil, 7, "in"),
        record(1, nil, 7, "preempted"),
        record(3, nil, 7, "in"),
        record(4, nil, 7, "out"),
        record(8, nil, 7, "in"),
        events.of("PERF_RECORD_EXIT", 9, nil, 7),
        record(20, nil, 8, "in"),
      }, 7)
    )
  end)

  it("ends a sampled turn at another thread's sample, or a period after its last", function()
    local trace = {
      sample(0, 0, 7, 1),
      sample(1, 0, 7, 1),
      sample(2.5, 0, 8, 1),
      sample(30, 0, 7, 1),
      sample(31, 0, 0, 1),
    }
    assert.equal("running 0-2.5?, unknown 2.5-30, running 30-31?", story(trace, 7))
    assert.equal("running 2.5-3.5?, unknown 3.5-31...", story(trace, 8))
  end)

  it("forgets what lost events may hide, and keeps turns on other CPUs", function()
    local trace = {
      switch(0, 0, 9, "S", 7),
      switch(0, 1, 0, "R", 8),
      events.of("PERF_RECORD_LOST", 5, 0, 7),
      wake(6, 1, 8, 9),
      switch(7, 0, 7, "X", 9),
      switch(7, 1, 8, "X", 0),
    }
    assert.equal("unknown 0-7", story(trace, 7))
    assert.equal("running 0-7", story(trace, 8))
    assert.equal("unknown 0-6, runnable 6-7", story(trace, 9))
  end)

  it("sums a busy thread alike whether or not a script sees each interval", function()
    local trace = {}
    for i = 0, 99 do
      trace[#trace + 1] = switch(i * i, 0, 7 + i % 2, i % 3 == 0 and "D" or "R", 8 - i % 2)
    end
    local script = [[
      return require("gcm").metric("turns", "", function(m)
        local RUNNING = { state = "running", tid = 8, open = false }
        m:min("shortest", "ns"):observe("thread.interval", "duration", RUNNING)
        m:max("longest", "ns"):observe("thread.interval", "duration", RUNNING)
        m:sum("total", "ns"):observe("thread.interval", "duration", RUNNING)
        m:sum("turns", "count"):observe("thread.interval", 1, RUNNING)
        %s
      end)]]
    local of_long = 'm:on("thread.interval", { duration = { ">", 1000000000 } }, function() end)'
    for _, handler in ipairs({ "", 'm:on("thread.interval", function() end)', "m:states()", of_long }) do
      local values = pushed.run({ require("gcm").script("turns", script:format(handler)) }, trace).values
      assert.same(
        { 1e6, 197e6, 4950e6, 50 },
        { values.shortest.value, values.longest.value, values.total.value, values.turns.value }
      )
    end
  end)

  it("gives each subscriber the intervals that are long enough for it", function()
    -- The turns take 1, 3, 5 ... 197 ms.
    local trace = {}
    for i = 0, 99 do
      trace[#trace + 1] = switch(i * i, 0, 7 + i % 2, "R", 8 - i % 2)
    end
    local script = [[
      return require("gcm").metric("long", "", function(m)
        local function turns(sign, bound)
          return { state = "running", open = false, duration = { sign, bound } }
        end
        local handled = m:sum("handled", "count")
        m:on("thread.interval", turns(">=", 191000000), function()
          handled:add(1)
        end)
        m:sum("observed", "count"):observe("thread.interval", 1, turns(%s))
      end)]]
    local counts = { ['">", 101000000'] = 48, ['">=", 101000000'] = 49, ['"<", 101000000'] = 50 }
    for condition, count in pairs(counts) do
      local values = pushed.run({ require("gcm").script("long", script:format(condition)) }, trace).values
      assert.same({ 4, count }, { values.handled.value, values.observed.value })
    end
  end)

  it("gives each life of a tid its own row, under its last name", function()
    local rows = pushed.run({ "threads" }, {
      switch(0, 0, 0, "R", 7),
      switch(1, 0, 7, "R", 0),
      switch(2, 0, 0, "R", 7),
      switch(4, 0, 7, "Z", 0, { prev_comm = "old" }),
      wake(9, 0, 0, 7, "sched:sched_wakeup_new"),
      switch(10, 0, 0, "R", 7),
      switch(11, 0, 7, "X", 0, { prev_comm = "new" }),
    }).tables.threads
    assert.same({ 2, "old", 3e6, 1e6 }, { #rows, rows[1].comm, rows[1].running, rows[1].blocked })
    assert.same({ "new", 1e6, 0 }, { rows[2].comm, rows[2].running, rows[2].blocked })
  end)
end)

describe("m:states", function()
  local function states(trace, which, from, to)
    local parts = {}
    for _, row in ipairs(pushed.states(trace, which, events.time(from), events.time(to))) do
      parts[#parts + 1] = ("%s %s %g-%g"):format(
        row.tid or "-",
        row.state,
        events.ms(row.start),
        events.ms(row.start + row.duration)
      )
    end
    return table.concat(parts, ", ")
  end

  local trace = {
    switch(0, 0, 0, "R", 7),
    switch(2, 0, 7, "R", 8),
    switch(4, 0, 8, "D", 0),
    switch(5, 0, 0, "R", 7),
    wake(6, 0, 7, 8),
    sample(8, 0, 7, 1),
  }

  it("cuts intervals to the range and includes open ones, but not the future", function()
    assert.equal("8 running 3-4, 8 io 4-6, 8 runnable 6-8, 8 unknown 8-9", states(trace, "{8}", 3, 9))
  end)

  it("knows nothing of the time before a thread appears, or of one that never does", function()
    assert.equal("7 unknown -1-0, 7 running 0-1, 99 unknown -1-1", states(trace, "{7, 99}", -1, 1))
  end)

  it("tells who had a CPU", function()
    assert.equal("7 running 1-2, 8 running 2-4, 0 idle 4-5, 7 running 5-7", states(trace, "{cpu = 0}", 1, 7))
    assert.equal("- unknown 1-7", states(trace, "{cpu = 3}", 1, 7))
  end)

  it("sums a CPU's time by thread", function()
    assert.equal(
      "7 running -1-3, - running -1-1, 0 idle -1-0, - unknown -1-0",
      states(trace, "{cpu = 0, top = 1}", -1, 7)
    )
  end)

  it("takes the ids of a pid namespace", function()
    local inside = {
      switch(0, 0, 0, "R", 107),
      switch(1, 0, 107, "S", 108, { pid = 1, tid = 1 }),
      switch(2, 0, 108, "R", 2, { pid = 1, tid = 2 }),
      switch(3, 0, 2, "S", 108, { pid = 0, tid = 0 }),
    }
    assert.equal("108 running 1-2, 108 runnable 2-3", states(inside, "{2}", 1, 3))
    assert.equal("107 sleeping 1-2, 108 running 1-2", states(inside, "{pid = 1}", 1, 2))
  end)

  it("refuses what is no list of tids", function()
    assert.error_matches(function()
      states(trace, "{core = 1}", 0, 1)
    end, "a list of tids, {pid = n} or {cpu = n}", nil, true)
  end)

  it("drops a busy thread's past before a quiet one's", function()
    local busy = { switch(0, 1, 9, "D", 0), switch(1, 1, 0, "R", 9), switch(2, 1, 9, "S", 0) }
    for i = 0, 90000 do
      busy[#busy + 1] = switch(3 + i, 0, 7 + i % 2, "R", 8 - i % 2)
    end
    assert.equal("9 io 0-1, 7 unknown 0-1", states(busy, "{9, 7}", 0, 1))
  end)
end)
