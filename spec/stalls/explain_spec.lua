local Schedule = require "spec.stalls.schedule"
local events = require "spec.stages.sched.events"
local scripts = require "spec.support.scripts"

local SHOP, WORKER, SECOND, HOLDER, DB = 1, 2, 3, 4, 5

local function shop()
  return Schedule.new {
    [SHOP] = { "shop", SHOP },
    [WORKER] = { "worker", SHOP },
    [SECOND] = { "second", SHOP },
    [HOLDER] = { "holder", SHOP },
    [DB] = { "db", DB },
  }
end

local ASK = [[
  m:explain()
  m:on("ask", function()
    local total = 0
    for _, part in ipairs(m:explain(%d, %d, %d, %s)) do
      local names = {}
      for i, thread in ipairs(part.via) do names[i] = thread.comm end
      total = total + part.duration
      if part.duration >= 1e6 then
        m:note(("%%s: %%s %%.0f"):format(table.concat(names, ">"), part.state, part.duration / 1e6))
      end
    end
    assert(total == %d, "the parts do not add up")
  end)]]

-- The parts of a millisecond or more, as "chain: state ms".
local function explain(schedule, from, to, stops)
  local start, finish = events.time(from), events.time(to)
  local script = ASK:format(SHOP, start, finish, stops or "nil", finish - start)
  return schedule:add("ask", to + 1, SHOP):run(scripts.metric(script)).notes
end

describe("m:explain", function()
  it("follows wakers across threads and processes", function()
    local schedule = shop():sleep(SHOP, 10, 100, { waker = DB }):sleep(DB, 15, 95, { waker = HOLDER })
    schedule:sleep(HOLDER, 20, 70, { state = "D" })
    local parts =
      { "shop>db>holder: io 50", "shop>db>holder: running 30", "shop>db: running 10", "shop: running 5" }
    assert.same(parts, explain(schedule, 5, 100))
  end)

  it("does not blame the thread that an interrupt found on its CPU", function()
    for _, flags in ipairs { 0x08, 0x10 } do
      assert.same(
        { "shop: sleeping 90" },
        explain(shop():sleep(SHOP, 10, 100, { waker = DB, flags = flags }), 10, 100)
      )
    end
  end)

  it("follows a packet that the waker itself sent to this machine", function()
    local schedule = shop():add("net:netif_rx", 99.99, DB, { common_flags = 0x80 })
    schedule:sleep(SHOP, 10, 100, { waker = DB, flags = 0x11 })
    assert.same({ "shop>db: running 90" }, explain(schedule, 10, 100))
  end)

  it("follows an uninterruptible wait only within the process", function()
    local function woken_by(waker)
      return explain(shop():sleep(SHOP, 10, 100, { state = "D", waker = waker }), 10, 100)
    end
    assert.same({ "shop>holder: running 90" }, woken_by(HOLDER))
    assert.same({ "shop: io 90" }, woken_by(DB))
  end)

  it("gives a series of timed retries to the thread that ends it", function()
    local schedule = shop():sleep(SHOP, 10, 11):sleep(SHOP, 11.01, 19):sleep(SHOP, 19.01, 83)
    schedule:sleep(SHOP, 83.01, 200, { waker = HOLDER })
    assert.same({ "shop>holder: running 190" }, explain(schedule, 10, 200))
  end)

  it("does not take a long sleep before a short wait for a retry", function()
    local schedule = shop():sleep(SHOP, 10, 310):sleep(SHOP, 310.01, 313, { waker = HOLDER })
    assert.same({ "shop: sleeping 300", "shop>holder: running 3" }, explain(schedule, 10, 313))
  end)

  it("does take it for one if it is in the same system call", function()
    local schedule = shop():poll(SHOP, 9.99, 310.01, 0):poll(SHOP, 310.3, 313.01, 1)
    schedule:sleep(SHOP, 10, 310):sleep(SHOP, 310.31, 313, { waker = DB })
    assert.same({ "shop>db: running 303" }, explain(schedule, 10, 313))
  end)

  it("passes through waiters that came later and were served first", function()
    local schedule = shop():sleep(HOLDER, 5, 399.9):sleep(SHOP, 10, 400.2, { waker = WORKER })
    schedule:sleep(WORKER, 1, 150):sleep(WORKER, 151, 400.1, { waker = SECOND })
    schedule:sleep(SECOND, 1, 350):sleep(SECOND, 351, 400, { waker = HOLDER })
    assert.same({ "shop>worker>second>holder: sleeping 390" }, explain(schedule, 10, 400.2))
  end)

  it("does not pass through a holder that waited a moment before it let go", function()
    local schedule = shop():sleep(SHOP, 10, 400, { waker = HOLDER })
    schedule:sleep(HOLDER, 5, 397):sleep(HOLDER, 397.5, 399.9, { waker = WORKER })
    assert.equal("shop>holder: sleeping 387", explain(schedule, 10, 400)[1])
  end)

  it("gives the time before a thread began to its creator", function()
    local schedule = shop()
    schedule.threads[9] = { "child", 9 }
    schedule:add("sched:sched_wakeup_new", 60, DB, { args = { pid = 9, comm = "child" } })
    schedule:switch(60, 9, 0, "R", 9):sleep(SHOP, 10, 90, { waker = 9 })
    assert.same({ "shop>child>db: running 50", "shop>child: running 30" }, explain(schedule, 10, 90))
  end)

  it("follows a wait for a child's exit, whose wakeup a recording of some processes lacks", function()
    local function child_until(ms)
      local schedule = shop()
      schedule.threads[9] = { "child", 9 }
      schedule:add("sched:sched_wakeup_new", 9, SHOP, { args = { pid = 9, comm = "child" } })
      schedule:switch(9, 9, 0, "R", 9):add("PERF_RECORD_EXIT", ms, 9, { args = { pid = 9, tid = 9 } })
      return schedule:switch(10, SHOP, SHOP, "S", 0):switch(90, SHOP, 0, "R", SHOP)
    end
    assert.matches("^shop>child: running", explain(child_until(89), 10, 90)[1])
    assert.same({ "shop: sleeping 80" }, explain(child_until(50), 10, 90))
  end)

  it("gives the time in a stop to its cause, however the thread slept", function()
    local schedule = shop():sleep(SHOP, 10, 100, { waker = DB })
    local stops = ('{{start = %d, duration = 60e6, cause = "gc", pid = %d}}'):format(events.time(20), DB)
    assert.same({ "shop>db: gc 60", "shop>db: running 30" }, explain(schedule, 10, 100, stops))
  end)

  it("calls a thread that the trace lacks unknown, and refuses what is no span", function()
    local body = 'm:explain() m:on("x", function() m:note(m:explain(7, 0, 5)[1].state) end)'
    assert.same({ "unknown" }, scripts.run(body, { { event = "x", time = 9 } }).results[1].notes)
    for _, call in ipairs { "m:explain(7, 0)", "m:explain(7, 0, 5, {{}})", "m:explain(7, 0, 5, 6)" } do
      local wrong = ('m:explain() m:on("x", function() %s end)'):format(call)
      assert.matches("m:explain takes", scripts.failure(wrong, { { event = "x", time = 9 } }))
    end
  end)
end)

describe("a wakeup that comes just before the switch-out", function()
  local function early()
    local schedule = shop():add("sched:sched_waking", 9.995, DB, { args = { pid = SHOP, comm = "shop" } })
    return schedule
  end

  it("starts a wait for a CPU", function()
    local schedule = early():switch(10, SHOP, SHOP, "S", 0):switch(40, SHOP, 0, "R", SHOP)
    assert.same({ "shop: runnable 30" }, explain(schedule, 10, 40))
  end)

  it("was for nothing if another follows", function()
    assert.same(
      { "shop>holder: running 30" },
      explain(early():sleep(SHOP, 10, 40, { waker = HOLDER }), 10, 40)
    )
  end)
end)
