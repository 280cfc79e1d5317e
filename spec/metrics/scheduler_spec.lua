local events = require "spec.stages.sched.events"
local json = require "dkjson"
local pushed = require "spec.stages.sched.pushed"
local shell = require "spec.support.shell"

local MS = events.MS
local SCHED, STACKS = "spec/fixtures/perf/sched-6.1.data", "spec/fixtures/perf/stacks.data"

local function expected_total(path, key)
  local total = 0
  for _, thread in ipairs(json.decode(shell.read(path .. ".expected.json")).threads) do
    total = total + thread[key]
  end
  return total
end

local function run(...)
  return shell.json("run", ...).results[1]
end

describe("threads", function()
  it("divides its totals among windows", function()
    local results = shell.json("run", "threads", SCHED, "--by", "20ms").results
    for name, expected in pairs({
      ["threads.running"] = expected_total(SCHED, "run_ms") * MS,
      ["threads.blocked"] = expected_total(SCHED, "wait_ms") * MS,
      ["threads.switches"] = expected_total(SCHED, "switches"),
    }) do
      local sum = 0
      for i = 2, #results do
        sum = sum + results[i].values[name].value
      end
      assert.near(expected, sum, 0.5, name)
      assert.near(expected, results[1].values[name].value, 0.5, name)
    end
  end)

  it("leaves out what switch records cannot tell", function()
    local result = run("threads", "spec/fixtures/perf/switch-task.data")
    assert.is_nil(result.tables.threads[1].io)
    assert.matches("sched_switch", result.missing["threads.io"])
    assert.matches("no wakeups", result.notes[1])
  end)

  it("marks running time from samples as an estimate", function()
    local result = pushed.run(
      { "threads" },
      { events.sample(0, 0, 7, 1), events.sample(1, 0, 7, 1), events.sample(2, 0, 0, 1) }
    )
    assert.equal(2 * MS, result.tables.threads[1].running)
    assert.is_nil(result.tables.threads[1].blocked)
    assert.matches("estimate", result.notes[1])
  end)

  it("counts a thread that never wakes only when asked", function()
    local trace = { events.switch(0, 0, 7, "D", 0), events.switch(50, 0, 0, "R", 8) }
    assert.equal(0, pushed.run({ "threads" }, trace).values["threads.io"].value)
    assert.equal(
      50 * MS,
      pushed.run({ "threads" }, trace, { set = { open = true } }).values["threads.io"].value
    )
  end)

  it("says what to record for a trace without the scheduler", function()
    local ran = shell.gcm("run", "threads", "spec/fixtures/joined/jvm-quiet.data/gc.log")
    assert.equal(3, ran.status)
    assert.matches("perf sched record", ran.err .. ran.out)
  end)
end)

describe("sched-latency", function()
  it("agrees with the reference, and finds the CPU idle while a quota holds a thread back", function()
    local result = run("sched-latency", SCHED)
    assert.near(expected_total(SCHED, "delay_ms") * MS, result.values["sched.latency.total"].value, 1)
    local worst = result.tables["sched.worst"][1]
    assert.same({ "quota", 52673610, "(idle)" }, { worst.comm, worst.duration, worst.holder })
  end)

  it("names who held the CPU for most of a wait", function()
    local switch = events.switch
    local worst = pushed.run({ "sched-latency" }, {
      switch(0, 0, 7, "R", 8),
      switch(1, 0, 8, "S", 9),
      switch(4, 0, 9, "S", 7),
    }).tables["sched.worst"][1]
    assert.same({ 7, "preemption", "t9", 3 * MS }, { worst.tid, worst.after, worst.holder, worst.held })
  end)
end)

describe("blocked", function()
  local function by_tag(rows)
    local totals = {}
    for _, row in ipairs(rows) do
      totals[row.frames[3]] = (totals[row.frames[3]] or 0) + row.value
    end
    return totals
  end

  local function lines(result)
    local found = {}
    for _, row in ipairs(result.tables.blocked) do
      found[table.concat(row.frames, ";")] = row.value / MS
    end
    return found
  end

  it("has all blocked time, and the periods of the busy samples, from a binary as from its text", function()
    local busy = 0
    for _, sample in ipairs(shell.dump("cpu-clock*", STACKS)) do
      busy = busy + ((sample.tid or 0) > 0 and 2 * MS or 0)
    end
    for _, path in ipairs({ STACKS, "spec/fixtures/perftext/stacks.fields.txt.gz" }) do
      local totals = by_tag(run("blocked", path).tables.blocked)
      assert.near(expected_total(STACKS, "wait_ms") * MS, totals.BLOCKED_TIME, 1)
      assert.equal(busy, totals.CPU_TIME)
    end
  end)

  it("gives a process one name, though its main thread never runs", function()
    local function switch(ms, from, to)
      return events.switch(ms, 0, from, "S", to, { pid = from > 0 and 6 or 0 })
    end
    local processes = {}
    local trace = { switch(0, 0, 7), switch(1, 7, 8), switch(2, 8, 7), switch(3, 7, 8), switch(4, 8, 0) }
    for _, row in ipairs(pushed.run({ "blocked" }, trace).tables.blocked) do
      processes[row.frames[1]] = true
    end
    assert.same({ ["t7 (6)"] = true }, processes)
  end)

  it("labels a thread, its process and a waker by their names at the time", function()
    local trace = {}
    local function sleep(from, to)
      table.insert(trace, events.switch(from, 0, 7, "S", 8))
      table.insert(trace, events.wake(to, 0, 8, 7))
      table.insert(trace, events.switch(to, 0, 8, "S", 7))
    end
    finally(function()
      events.names = {}
    end)
    sleep(0, 2)
    events.names = { [7] = "server", [8] = "timer" }
    sleep(3, 8)
    local found = lines(pushed.run({ "blocked" }, trace))
    assert.equal(2, found["t7 (7);t7 (7);BLOCKED_TIME;sleeping;woken by t8 (8)"])
    assert.equal(5, found["server (7);server (7);BLOCKED_TIME;sleeping;woken by timer (8)"])
  end)

  it("books a wait to the stack that left the CPU, with its waker", function()
    assert.same(
      {
        ["t7 (7);t7 (7);CPU_TIME"] = 1,
        ["t7 (7);t7 (7);BLOCKED_TIME;io;woken by t8 (8);main;read"] = 4,
        ["t7 (7);t7 (7);BLOCKED_TIME;runnable;woken by t8 (8);main;read"] = 2,
        ["t8 (8);t8 (8);CPU_TIME"] = 6,
      },
      lines(pushed.run({ "blocked" }, {
        events.switch(0, 0, 0, "R", 7),
        events.switch(1, 0, 7, "D", 8, { stack = { "read", "main" } }),
        events.wake(5, 0, 8, 7),
        events.switch(7, 0, 8, "S", 7, { stack = { "poll" } }),
      }))
    )
  end)

  it("shares a turn among its samples of cycles", function()
    local function cycles(ms, period, name)
      return events.of(
        "counter.sample",
        ms,
        0,
        7,
        { counter = "cycles:P", period = period, stack = { name } }
      )
    end
    assert.same(
      { ["t7 (7);t7 (7);CPU_TIME;parse"] = 6, ["t7 (7);t7 (7);CPU_TIME;hash"] = 2 },
      lines(pushed.run({ "blocked" }, {
        events.switch(0, 0, 0, "R", 7),
        cycles(3, 300, "parse"),
        cycles(7, 100, "hash"),
        events.switch(8, 0, 7, "S", 0),
      }))
    )
  end)
end)

describe("gc-cpu", function()
  it("counts an application thread during its pauses", function()
    local result = run("gc-cpu", "spec/fixtures/joined/dotnet-neighbour.data")
    assert.near(147.206733 * MS, result.values["gc.cpu_time"].value, 1000)
  end)

  it("leaves out the collector of a process that has no pauses", function()
    local switch = events.switch
    local result = pushed.run({ "gc-cpu" }, {
      switch(0, 0, 0, "R", 7),
      switch(5, 0, 7, "S", 8, { prev_comm = "GC Thread#0" }),
      events.of("gc.pause", 8, 0, 8, { start = events.time(6), duration = 2 * MS }),
    })
    assert.equal(2 * MS, result.values["gc.cpu_time"].value)
  end)

  it("counts a collector's own threads at all times, and nobody else", function()
    local switch = events.switch
    local result = pushed.run({ "gc-cpu" }, {
      switch(0, 0, 0, "R", 7),
      switch(5, 0, 7, "S", 8, { prev_comm = "G1 Conc#0" }),
      switch(9, 0, 8, "S", 0),
    })
    assert.equal(5 * MS, result.values["gc.cpu_time"].value)
  end)
end)

describe("the scheduler's examples", function()
  local switch, wake = events.switch, events.wake

  it("count migrations", function()
    local result = pushed.run({ "examples/migrations.lua" }, {
      switch(0, 0, 7, "R", 0),
      switch(1, 1, 0, "R", 7),
      switch(2, 1, 7, "R", 0),
      switch(3, 1, 0, "R", 7),
      switch(4, 1, 7, "X", 0),
    })
    assert.equal(1, result.values.migrations.value)
  end)

  it("follow wakeup chains", function()
    local result = pushed.run({ "examples/wakeup-chains.lua" }, {
      switch(0, 0, 7, "S", 8),
      switch(1, 0, 8, "S", 9),
      wake(2, 0, 9, 8),
      switch(3, 0, 9, "S", 8),
      wake(6, 0, 8, 7),
      switch(7, 0, 8, "S", 7),
    })
    assert.same({ "t7 < t8 < t9", 6 * MS }, { result.tables.slept[1].chain, result.tables.slept[1].value })
  end)

  it("give each CPU the time that the reference does not call idle", function()
    local idle = json.decode(shell.read(SCHED .. ".expected.json")).idle_ms
    local cpus = run("examples/cpu-utilisation.lua", SCHED).tables.cpus
    assert.equal(2, #cpus)
    for _, row in ipairs(cpus) do
      assert.near(1 - idle[tostring(row.cpu)] / 347.75, row.utilisation, 0.03)
    end
  end)

  it("time futex waits but not wakes", function()
    local function call(from, to, op)
      return events.of("syscalls:sys_enter_futex", from, 0, 7, { op = op, uaddr = 0x1000 }),
        events.of("syscalls:sys_exit_futex", to, 0, 7)
    end
    local trace = { call(0, 5, 128) }
    table.move({ call(6, 7, 129) }, 1, 2, 3, trace)
    local row = pushed.run({ "examples/futex-waits.lua" }, trace).tables["futex.wait"][1]
    assert.same({ "0x1000", 1, 5 * MS }, { row.address, row.count, row.total })
  end)
end)
